// The router.

import { hasToken, takeTokenFromAddress } from "./api.js";
import { fill, h } from "./dom.js";
import { composePage } from "./pages/compose.js";
import { decisionsPage, historyPage } from "./pages/lists.js";
import { livePage } from "./pages/live.js";
import { planPage, resumePage } from "./pages/plan.js";
import { referencePage } from "./pages/reference.js";
import { resultPage } from "./pages/result.js";
import { settingsPage } from "./pages/settings.js";
import { unlockPage } from "./pages/unlock.js";
import { empty } from "./parts/widgets.js";
import { dropOldForms } from "./storage.js";

// name -> the page, and the entry of the menu that it belongs under
/** @type {Map<string, [Page, string]>} */
const ROUTES = new Map([
  ["new", [composePage, "new"]],
  ["plan", [planPage, "new"]],
  ["run", [livePage, "history"]],
  ["resume", [resumePage, "history"]],
  ["history", [historyPage, "history"]],
  ["decisions", [decisionsPage, "decisions"]],
  ["packet", [resultPage, "decisions"]],
  ["settings", [settingsPage, "settings"]],
  ["api", [referencePage, "api"]],
]);
const [main] = document.getElementsByTagName("main");
let visit = new AbortController();

async function show() {
  takeTokenFromAddress();
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [path, query] = location.hash.split("?");
  const [, name = location.pathname === "/docs" ? "api" : "new", ...rest] = path.split("/");
  const [page, section] = ROUTES.get(name) ?? [composePage, "new"];
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#/${section}` ? "page" : null;
  }
  main.ariaBusy = "true";
  main.inert = true; // the page that is being left must not take a second click
  let content;
  try {
    const argument = decodeURIComponent(rest.join("/"));
    content = hasToken() ? await page(argument, signal, new URLSearchParams(query)) : unlockPage(show);
  } catch (error) {
    content = error.status === 401 ? unlockPage(show, { refused: true }) : failure(error);
  }
  if (signal.aborted || !content) return;
  fill(main, content);
  main.ariaBusy = "false";
  main.inert = false;
  const [heading] = main.getElementsByTagName("h1");
  document.title = `${heading.textContent} · council`;
  heading.tabIndex = -1;
  /** @type {HTMLElement} */ (main.querySelector("[data-first]") ?? heading).focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** @param {import("./api.js").ApiError} error */
function failure(error) {
  if (error.status === 404) {
    return empty("h1", "Not here", error.message, h("a.button", { href: "#/history" }, "Open the history"));
  }
  return empty("h1", "That did not work", error.message, h("button.button", { onclick: show }, "Try again"));
}

addEventListener("hashchange", show);
// A dropped file must not replace the console. A page that takes files allows the drop again.
addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  event.dataTransfer.dropEffect = "none";
});
addEventListener("drop", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
dropOldForms();
show();
