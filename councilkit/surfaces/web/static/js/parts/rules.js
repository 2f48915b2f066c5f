// A decision's rules files. People and models wrote all that is in them, so none of it is reworded.

import { h, list } from "../dom.js";
import { count } from "../format.js";
import { withCode } from "../words.js";
import { badge, notice, ownWords } from "./widgets.js";

const KINDS = {
  forbid: "Forbids lines that match",
  forbid_code: "Forbids code like",
  require: "Each file needs a line that matches",
  forbid_files: "Forbids the files",
  together_with: "A change must also touch",
};
const STANDING = { accepted: "In force", proposed: "In force once it is accepted" };

/** @param {Packet} packet */
export function rulesSection({ rulebooks = [], front }) {
  const standing = (/** @type {Rulebook} */ { overruled, problem }) =>
    (!overruled && !problem && STANDING[front.status]) || "Not in force";
  const book = (/** @type {Rulebook} */ one) => [
    h("p.hint", `${standing(one)}: `, h("code", one.file)),
    one.overruled ? h("p", onlyFor(one)) : contents(one, front.status === "accepted"),
  ];
  return rulebooks.length && h("section.rules", h("h2", "Rules"), rulebooks.map(book));
}

// For the Accept dialog. `choose` is told each option that the person picks.
/** @param {Packet} packet */
export function rulesToAccept({ rulebooks = [], front }) {
  const books = rulebooks.map((book) => {
    const held = h("div", contents(book, front.status === "accepted"));
    const dropped = h("p", onlyFor(book));
    return { book, held, dropped, parts: [h("p.hint", h("code", book.file)), held, dropped] };
  });
  const fold = (text) => text.trim().replace(/\s+/g, " ").toLowerCase();
  /** @param {string} option */
  function choose(option) {
    for (const { book, held, dropped } of books) {
      held.hidden = book.only_for !== null && fold(option) !== fold(book.only_for);
      dropped.hidden = !held.hidden;
      if (book.overruled) held.replaceChildren("With the council's option, the chair's rules are in force again.");
    }
  }
  const parts = books.map(({ parts }) => parts);
  return { element: books.length && h("section.rules", h("h3.name", "Rules that come with it"), parts), choose };
}

/** @param {Rulebook} book */
const onlyFor = ({ only_for }) => `The chair proposed these rules for ${only_for}, so they do not hold for another option.`;

/** @param {Rulebook} book @param {boolean} inForce */
function contents({ problem, directives, rules, waivers, tripwires }, inForce) {
  if (problem) return notice("warn", "None of these rules is applied until the file is mended", ownWords(problem));
  const group = (heading, items) => items.length && [h("h3.name", heading), list("ul.entries", items)];
  return [
    group("Directives", directives.map(words)),
    group(
      "Checked on every change",
      rules.map((one) => rule(one, inForce)),
    ),
    group("Waivers", waivers.map(waiver)),
    group("Tripwires", tripwires.map(tripwire)),
  ];
}

/** @param {string} text */
const words = (text) => h("p", { dir: "auto" }, withCode(text));
/** @param {string} id @param {unknown} mark */
const named = (id, mark) => h("div.actions", h("b", id), mark);
/** @param {number} files */
const unread = (files) => files && h("p.trouble", `${count(files, "file")} could not be checked.`);

/** @param {Rulebook["rules"][number]} rule @param {boolean} inForce */
function rule({ id, message, level, kind, pattern, within, matches, debt, unchecked }, inForce) {
  const places = matches && [
    h("summary", `${inForce ? "Debt" : "It would start with debt"}: ${count(matches, "place")}`),
    list("ul.plain", debt),
    matches > debt.length && h("p.muted", withCode(`And ${matches - debt.length} more, which \`council check\` lists.`)),
    h("p.muted", "What is there already fails no change."),
  ];
  return [
    named(id, h("span.badge", level === "error" ? "Fails a change" : "Warns")),
    words(message),
    h("p.muted", `${KINDS[kind]} `, h("code", pattern), within.length && [" in ", h("code", within.join(", "))]),
    places ? h("details", places) : matches === 0 && !unchecked && h("p.muted", "Nothing breaks it today."),
    unread(unchecked),
  ];
}

/** @param {Rulebook["waivers"][number]} waiver */
const waiver = ({ id, reason, file, line }) => [
  named(id, h("span.muted", `${file}:${line}`)),
  reason ? words(reason) : h("p.trouble", "It gives no reason, so it does not count."),
];

/** @param {Rulebook["tripwires"][number]} tripwire */
function tripwire({ id, action, count: pattern, metric, limit, value, fired, unchecked }) {
  const today = value === null ? withCode("`council check --metric` gives it a value.") : `Today: ${value}.`;
  return [
    named(id, badge(fired ? "fired" : value === null ? "unwatched" : "watched")),
    words(action),
    h("p.muted", metric ? "If " : "If the count of ", h("code", metric || pattern), ` is ${limit}. `, today),
    unread(unchecked),
  ];
}
