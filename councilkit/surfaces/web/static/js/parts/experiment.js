// One experiment, live or in a result. A model wrote its claim, its files and its command, and so chose its output.

import { h } from "../dom.js";
import { withCode } from "../words.js";
import { badge } from "./widgets.js";

/** @param {Experiment} experiment @param {boolean} [stopped] the run ended while this was running */
export function experimentCard(experiment, stopped = false) {
  const { id, asked_by, claim, command, files, exit, output, before, doubt, earlier } = experiment;
  const text = (label, content) => h("pre.prompt", { tabindex: 0, role: "group", "aria-label": `${id}: ${label}` }, content);
  /** @param {string} label @param {{ exit: number, output: string }} ran */
  const side = (label, ran) =>
    h(
      "div",
      h("p", h("b", label), ": ", h(ran.exit ? "span.fails" : "span", ran.exit ? `fails (exit ${ran.exit})` : "passes")),
      ran.output.trim() ? text(label, ran.output) : h("p.muted", "No output."),
    );
  const file = ([name, content]) => h("details", h("summary", name), text(name, content));
  return h(
    "article.card.experiment",
    h(
      "div.actions",
      h("h3", id),
      badge(exit === null && stopped ? "stopped" : outcome(experiment)),
      h("small", `Asked by the ${asked_by.join(" and the ")}${earlier ? ", in an earlier round" : ""}`),
    ),
    h("p", { dir: "auto" }, withCode(claim)),
    doubt && h("p.trouble", withCode(`It does not count: ${doubt}.`)),
    text("Command", command),
    Object.entries(files).map(file),
    exit !== null &&
      h("div.sides", before && side("Before", before), side(before ? "After" : "Result", { exit, output })),
  );
}

/** @param {Experiment} experiment */
function outcome({ exit, before, reproduces, doubt }) {
  if (exit === null) return "running";
  if (reproduces) return "reproduces a fault";
  if (doubt) return "ruled out";
  if (!before) return exit ? "fails" : "passes";
  if (before.exit) return exit ? "fails before too" : "passes only after";
  return exit ? "fails only after" : "passes on both sides";
}
