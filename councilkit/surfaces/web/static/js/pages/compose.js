// The question, its evidence and the line-up.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { draft, isComplete, modes, update } from "../draft.js";
import { filesField } from "../parts/files.js";
import { lineupPanel } from "../parts/lineup.js";
import { field, notice } from "../parts/widgets.js";

export async function composePage(_, signal) {
  const answers = await Promise.all(["models", "roles", "presets", "runs"].map((path) => get(path, signal)));
  const offer = Object.assign({}, ...answers);
  for (const row of offer.modes) modes.set(row.name, row);
  const problem = h("div");

  function onsubmit(event) {
    event.preventDefault();
    if (isComplete()) location.hash = "#/plan";
    else
      fill(
        problem,
        notice(
          "bad",
          "Not ready",
          draft.topic.trim() ? "Add the lost files again, or remove them." : "Write the question.",
        ),
      );
  }
  function onkeydown(event) {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  }
  function text(selector, name, attributes) {
    const control = h(selector, { name, dir: "auto", ...attributes, oninput: () => update({ [name]: control.value }) });
    control.value = draft[name];
    return control;
  }
  function optionsBox() {
    const oninput = () => update({ options: box.value.split("\n").filter((line) => line.trim()) });
    const box = h(
      "textarea",
      { name: "options", rows: 2, dir: "auto", placeholder: "Stay on Redis\nMove to Postgres", oninput },
      draft.options.join("\n"),
    );
    return box;
  }

  const form = h("form.columns.compose", { onsubmit, onkeydown });
  const topic = {
    rows: 2,
    required: true,
    "data-first": true,
    placeholder: "Should we move the job queue to Postgres?",
  };
  const question = h(
    "section.stack",
    draft.follow && following(),
    field("Question", text("textarea.topic", "topic", topic)),
    field(
      "Goal",
      text("input", "goal", { required: true, placeholder: "Halve on-call pages by March" }),
      "What the decision is for",
    ),
    field("Options", optionsBox(), "One a line, or let the seats propose them"),
    field("Context", text("textarea", "context", { rows: 4 }), "Constraints, and what was tried"),
    filesField(form),
  );
  const go = h(
    "div.actions",
    h("button.button.primary.large", "See the plan"),
    h("span.muted", "Nothing is spent until you confirm."),
  );
  return [
    h(
      "header.heading",
      h("h1", "What needs deciding?"),
      h("p", "Models of several families argue it in fixed roles. You get the decision, and the dissent."),
    ),
    underWay(offer.runs),
    nothingSetUp(offer),
    fill(form, question, lineupPanel(offer), h("div.stack.go", problem, go)),
  ];
}

function following() {
  function onclick() {
    update({ follow: null });
    note.remove();
  }
  const stop = h("button.link", { type: "button", onclick }, "Ask without it");
  const note = notice("info", "Following up", h("span", `The seats will read “${draft.follow.topic}”. `, stop));
  return note;
}

function underWay(runs) {
  const links = runs
    .filter((run) => ["queued", "running"].includes(run.state))
    .map((run) => h("a", { href: `#/run/${run.id}` }, run.topic));
  return links.length && notice("info", "Under way", links);
}

function nothingSetUp({ backend, families }) {
  const ready = backend === "gateway" || families.some((family) => family.provisioned);
  return (
    !ready &&
    notice(
      "warn",
      "No model can be reached yet",
      "Run `council doctor` to see each way in, then start the server again.",
    )
  );
}
