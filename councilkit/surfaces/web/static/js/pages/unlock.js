// Shown when the console has no token, or the wrong one.

import { keepTypedToken } from "../api.js";
import { h } from "../dom.js";
import { field, notice } from "../parts/widgets.js";

/** @param {() => void} retry */
export function unlockPage(retry, { refused = false } = {}) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    autocomplete: "off",
    "data-first": true,
  });
  function onsubmit(event) {
    event.preventDefault();
    keepTypedToken(input.value.trim().replace(/^.*#token=/, "")); // people paste the whole address
    retry();
  }
  return h(
    "form.narrow.stack",
    { onsubmit },
    h(
      "header.heading",
      h("h1", "Open the console"),
      h(
        "p",
        "Use the address that ",
        h("code", "council serve"),
        " printed, or enter the value of ",
        h("code", "COUNCIL_HTTP_TOKEN"),
        ".",
      ),
    ),
    refused &&
      notice(
        "bad",
        "That token was not accepted",
        "Unless you chose one, the server makes a new token each time it starts. Open the address that it printed last.",
      ),
    field("Token", input),
    h("div.actions", h("button.button.primary.large", "Open")),
  );
}
