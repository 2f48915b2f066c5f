// A relay seat's turn, as a form. What a person fills in is sent in the shape that a model's reply has.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { lines, title } from "../format.js";
import { field, notice, oneOf, options, remember, valuesOf } from "./widgets.js";

/** @typedef {{ fields: unknown[], data?: (values: Record<string, string>) => object }} Questions */

const MARKED_ON = ["accuracy", "completeness", "practicality", "insight"];
const box = (name, label, hint, more = {}) =>
  field(label, h("textarea", { name, rows: 2, dir: "auto", ...more }), hint);
const words = (label, required = true) => box("prose", label, "", { rows: 6, required });
const same = (names) => names.map((name) => [name, name]);

/** @param {string} legend @param {Plan} plan */
function choice(legend, plan, required = true) {
  if (!plan.options.length)
    return field(legend, h("input", { name: "option", required, maxlength: 200 }), "In a few words");
  return oneOf(legend, "option", [...same(plan.options), ...(required ? [] : [["", "No winner"]])]);
}

/** @param {string[]} subjects @param {string[]} criteria @param {number} most @param {(subject: string) => unknown} [show] */
function marks(subjects, criteria, most, prefix = "", show) {
  const name = (row, column) => `mark-${row}-${column}`;
  const mark = (row) => (criterion, column) =>
    field(title(criterion), h("input", { type: "number", name: name(row, column), min: 1, max: most, required: true }));
  const sheet = (values, row) =>
    Object.fromEntries(criteria.map((criterion, column) => [criterion, Number(values[name(row, column)])]));
  return {
    fields: subjects.map((subject, row) =>
      h(
        "fieldset.group",
        h("legend.name", `${prefix}${subject}: from 1 (worst) to ${most}`),
        show?.(subject),
        h("div.marks", criteria.map(mark(row))),
      ),
    ),
    read: (values) => Object.fromEntries(subjects.map((subject, row) => [subject, sheet(values, row)])),
  };
}

/** @param {Plan} plan @param {boolean} ranked @returns {Questions} */
function ballot(plan, ranked) {
  const criteria = Object.keys(plan.criteria);
  const scores = marks(criteria.length ? plan.options : [], criteria, 5);
  const next = (name, label) =>
    field(
      label,
      plan.options.length
        ? h("select", { name }, options([["", "None"], ...same(plan.options)]))
        : h("input", { name }),
    );
  return {
    fields: [
      words("Your case"),
      choice(ranked ? "Your first choice" : "Your vote", plan),
      ranked && h("div.pair", next("second", "Second"), next("third", "Third")),
      scores.fields,
      h(
        "div.pair",
        box("objection", "Objection", "If it goes against you"),
        box("would_change", "Would change if", "What would change your vote"),
      ),
      box("needs", "Not ready without", "Facts that you would not decide without, one a line"),
    ],
    data: (values) => ({
      ...(ranked
        ? { ranking: [...new Set([values.option, values.second, values.third].filter(Boolean))] }
        : { option: values.option }),
      objection: values.objection,
      would_change: values.would_change,
      ready: !values.needs.trim(),
      needs: lines(values.needs),
      scores: scores.read(values),
    }),
  };
}

/** @param {WaitingSeat} seat @param {Plan} plan @returns {Questions} */
function questionsFor({ form, labels, must_decide, prompt }, plan) {
  if (form === "ballot" || form === "ranking") return ballot(plan, form === "ranking");
  if (form === "scores") {
    const fenced = (label) =>
      new RegExp(`<<<(\\w+): answer ${label}>>>\\n(.*?)\\n<<<end \\1>>>`, "s").exec(prompt)?.[2];
    const scores = marks(labels, MARKED_ON, 10, "Answer ", (label) => h("p.quoted", { dir: "auto" }, fenced(label)));
    return {
      fields: [words("Your comments", false), scores.fields],
      data: (values) => ({ scores: scores.read(values) }),
    };
  }
  if (form === "requests") {
    return {
      fields: [
        box("read", "Files to read", "One a line. Leave all three empty to ask for nothing"),
        box("grep", "Words to search for"),
        box("list", "Folders to list"),
      ],
      data: ({ read, grep, list }) => ({ read: lines(read), grep: lines(grep), list: lines(list) }),
    };
  }
  if (["verdict", "comparison", "synthesis", "report"].includes(form)) {
    return {
      fields: [
        choice("Your decision", plan, must_decide),
        box("tldr", "In short", "Your conclusion and its main reason", { required: true }),
        box("recommendation", "Your reasons", "", { rows: 6, required: true }),
        h("div.pair", box("next_step", "Next step"), box("questions", "Open questions", "One a line")),
      ],
      data: ({ option, questions, ...rest }) => ({
        ...rest,
        decision: option || null,
        open_questions: lines(questions),
      }),
    };
  }
  const hints = {
    options: "For each option, a line that starts “Option:”, then any that start “For:” or “Against:”",
    findings: "“Findings: none”, or lines like “Finding: file:line | high | decision | its words | why”",
  };
  return { fields: [box("prose", "Your reply", hints[form], { rows: 8, required: true })] };
}

/** @param {Run} run @param {Plan} plan @param {WaitingSeat} seat @param {() => void} answered */
export function relayForm(run, plan, seat, answered) {
  const { role, phase, prompt, problem } = seat;

  /** @param {string} key @param {string} action @param {Questions} questions */
  function replyForm(key, action, { fields, data }) {
    const [refusal, send] = [h("div"), h("button.button.primary", action)];
    async function onsubmit(event) {
      event.preventDefault();
      const values = valuesOf(form);
      const text = (values.prose ?? "") + (data ? `\n\n\`\`\`json\n${JSON.stringify(data(values))}\n\`\`\`` : "");
      send.disabled = true;
      try {
        await post(`runs/${run.id}/replies`, { role, phase, text, from_person: key === "own" });
        forget();
        answered();
      } catch (error) {
        fill(refusal, notice("bad", "The reply was not taken", error.message));
        send.disabled = false;
      }
    }
    const form = h("form.stack", { onsubmit }, fields, refusal, h("div.actions", send));
    const forget = remember(form, [run.run, role, phase, key].join("/"));
    return form;
  }

  const copy = h(
    "button.button",
    { type: "button", onclick: () => navigator.clipboard.writeText(prompt).then(() => (copy.textContent = "Copied")) },
    "Copy the prompt",
  );
  const pasted = {
    fields: [h("div.actions", copy), box("prose", "The model's whole reply", "", { rows: 6, required: true })],
  };
  const heading = `${title(role)}: ${phase}`;
  return h(
    "section.card.relay",
    { "aria-label": heading },
    h("h2", heading),
    problem && notice("warn", "An earlier reply could not be read", problem),
    h("details", h("summary", "What this seat is shown"), h("pre.prompt", { tabindex: 0, dir: "auto" }, prompt)),
    replyForm("own", `Send as the ${role}`, questionsFor(seat, plan)),
    h("details", h("summary", "Or have a model elsewhere answer"), replyForm("pasted", "Send its reply", pasted)),
  );
}
