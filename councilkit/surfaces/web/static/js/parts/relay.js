// A relay seat's turn, as a form. What a person fills in is sent in the shape that a model's reply has.

import { post } from "../api.js";
import { fill, h, prose } from "../dom.js";
import { address, lines, title } from "../format.js";
import { field, notice, oneOf, options, remember, titled, valuesOf } from "./widgets.js";

/** @typedef {{ fields: unknown[], data?: (values: Record<string, string>) => object }} Questions */

const MARKED_ON = ["accuracy", "completeness", "practicality", "insight"];
const box = (name, label, hint, more = {}) =>
  field(label, h("textarea", { name, rows: 2, dir: "auto", ...more }), hint);
const words = (label, required = true) => box("prose", label, "", { rows: 6, required });
const quoted = (html, name) => h("div.quoted", name && h("b", title(name)), prose(html));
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

// As many entries as are wanted: the style sheet offers one more each time that the last is begun.
// The first of an entry's controls is needed as soon as any of them has text.
/** @param {string} legend @param {number} most @param {(control: (name: string) => object, at: number) => unknown} fields */
function entries(legend, most, fields) {
  function oninput({ currentTarget }) {
    const boxes = [...currentTarget.querySelectorAll("input, textarea")];
    boxes[0].required = boxes.some((box) => box.value.trim());
  }
  const places = [...Array(most).keys()];
  const controlOf = (at) => (name) => ({ name: `${name}-${at}`, placeholder: " ", dir: "auto" });
  const entry = (at) =>
    h(
      "fieldset.group.stack.one-of-many",
      { oninput },
      h("legend.name", `${legend} ${at + 1}`),
      fields(controlOf(at), at),
    );
  return {
    fields: places.map(entry),
    /** @param {Record<string, string>} values @param {string[]} names */
    read: (values, names) =>
      places
        .map((at) => Object.fromEntries(names.map((name) => [name, values[`${name}-${at}`]])))
        .filter((row) => row[names[0]].trim()),
  };
}

/** @param {Plan} plan @returns {Questions} */
function prosAndCons(plan) {
  const { fields, read } = entries("Option", 16, (control, at) => [
    field("Name", h("input", { ...control("name"), value: plan.options[at], required: at === 0, maxlength: 200 })),
    h("div.pair", box("", "For", "One a line", control("pros")), box("", "Against", "One a line", control("cons"))),
  ]);
  const option = (row) => ({ name: row.name, pros: lines(row.pros), cons: lines(row.cons) });
  return { fields, data: (values) => ({ options: read(values, ["name", "pros", "cons"]).map(option) }) };
}

/** @returns {Questions} */
function findings() {
  const { fields, read } = entries("Finding", 10, (control) => [
    box("", "What is wrong", "", control("message")),
    h(
      "div.marks",
      field("File", h("input", control("file"))),
      field("Line", h("input", { ...control("line"), type: "number", min: 1 })),
      field("Severity", h("select", control("severity"), options(titled(["high", "medium", "low"])))),
    ),
    field("The decision that it goes against", h("input", control("decision")), "Its path"),
    box("", "That decision's own words", "", control("quote")),
  ]);
  return {
    fields: [words("Does the change keep to each decision?"), fields],
    data: (values) => ({ findings: read(values, ["message", "file", "line", "severity", "decision", "quote"]) }),
  };
}

/** @param {WaitingSeat} seat @param {Plan} plan @returns {Questions} */
function questionsFor({ form, labels, must_decide, given }, plan) {
  if (form === "ballot" || form === "ranking") return ballot(plan, form === "ranking");
  if (form === "options") return prosAndCons(plan);
  if (form === "findings") return findings();
  if (form === "scores") {
    const answer = (label) => given.filter(({ name }) => name === `answer ${label}`).map(({ html }) => quoted(html));
    const scores = marks(labels, MARKED_ON, 10, "Answer ", answer);
    return {
      fields: [words("Your comments", false), scores.fields],
      data: (values) => ({ scores: scores.read(values) }),
    };
  }
  if (form === "requests") {
    return {
      fields: [
        box("read", "Files to read", "One a line. Leave them all empty to ask for nothing"),
        box("grep", "Words to search for"),
        box("list", "Folders to list"),
        plan.explore?.experiments && [
          box("command", "A command to run", "By sh, in the sandbox. It exits 0 if the behaviour is right"),
          box("claim", "What it tests"),
        ],
      ],
      data: ({ read, grep, list, command, claim }) => ({
        read: lines(read),
        grep: lines(grep),
        list: lines(list),
        run: command?.trim() ? [{ claim, command }] : undefined,
      }),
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
  return { fields: [words("Your reply")] };
}

/** @param {Run} run @param {Plan} plan @param {WaitingSeat} seat @param {() => void} answered */
export function relayForm(run, plan, seat, answered) {
  const { role, phase, prompt, problem, earlier } = seat;

  /** @param {string} text @param {boolean} from_person */
  async function deliver(text, from_person) {
    try {
      await post(`runs/${run.id}/replies`, { role, phase, text, from_person });
      answered();
    } catch (error) {
      if (error.status !== 402) throw error;
      // The reply is saved, but the run cannot go on as it was planned.
      await post(`runs/${run.id}/cancel`);
      location.assign(address("resume", run.run));
    }
  }

  /** @param {string} key @param {string} action @param {Questions} questions @param {Record<string, string>} [first] */
  function replyForm(key, action, { fields, data }, first) {
    const [refusal, send] = [h("div"), h("button.button.primary", action)];
    async function onsubmit(event) {
      event.preventDefault();
      const values = valuesOf(form);
      const text = (values.prose ?? "") + (data ? `\n\n\`\`\`json\n${JSON.stringify(data(values))}\n\`\`\`` : "");
      send.disabled = true;
      try {
        await deliver(text, key === "own");
        forget();
      } catch (error) {
        fill(refusal, notice("bad", "The reply was not taken", error.message));
        send.disabled = false;
      }
    }
    const form = h("form.stack", { onsubmit, oninput: () => fill(refusal) }, fields, refusal, h("div.actions", send));
    // Not by the run's id, which changes when its evidence does.
    const forget = remember(form, [plan.topic, role, phase, key].join("/"), first);
    return form;
  }

  const again =
    earlier &&
    replyForm("earlier", "Send it again", {
      fields: [
        notice("info", "The prompt has changed since this seat replied", "If the reply still holds, send it again."),
        quoted(earlier.html),
        h("input", { type: "hidden", name: "prose", value: seat.earlier_reply }),
      ],
    });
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
    again,
    seat.form !== "scores" && seat.given.map(({ name, html }) => quoted(html, name)),
    h(
      "details",
      h("summary", "The whole prompt, with the evidence"),
      h("pre.prompt", { tabindex: 0, dir: "auto" }, prompt),
    ),
    replyForm("own", `Send as the ${role}`, questionsFor(seat, plan), earlier?.values),
    h("details", h("summary", "Or have a model elsewhere answer"), replyForm("pasted", "Send its reply", pasted)),
  );
}
