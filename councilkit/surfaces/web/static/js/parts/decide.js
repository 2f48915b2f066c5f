// Accepting a packet, rejecting it or objecting to it, in a person's name.

import { post } from "../api.js";
import { h, prose } from "../dom.js";
import { NOTHING, approvalsSoFar, choiceOf, count, lines, rows, title } from "../format.js";
import { aboutFiles, withCode } from "../words.js";
import { rulesToAccept } from "./rules.js";
import { ask, field, notice, oneOf, ownWords } from "./widgets.js";

const NAME = "council-decider";
const RULES_LISTED = /^(In force with it, from | {2})/; // the dialog showed them, and the page does

// `done` is given what to tell the person, on the packet as it then is.
/** @param {"accept" | "reject" | "object"} verb @param {Packet} packet @param {(news: HTMLElement | null) => void} done */
export function decide(verb, packet, done) {
  const { front, version, pending } = packet;
  // Approvals add up only if they are of the same option and scope.
  const proposed = pending?.scope.length ? pending.scope : undefined;
  const scope = (proposed ?? packet.scope).filter((glob) => glob !== NOTHING).join("\n");
  const name = h("input", { name: "by", autocomplete: "name", value: localStorage.getItem(NAME) });
  const note = h("textarea", { name: "note", rows: 3, dir: "auto", required: verb === "object" });
  const [option, rules] = [optionField(front, pending?.option), rulesToAccept(packet)];
  ask({
    heading: `${verb === "object" ? "Object to" : title(verb)} this decision`,
    text: `This is written to ${front.path}, for you to commit.`,
    fields: [
      preface(packet),
      consequences(verb, packet),
      verb === "accept" && [option, rules.element],
      field("Your name", name, "Empty for git's user.name"),
      field("Note", note, verb === "object" ? "What you object to" : "Debates that follow this one will see it"),
      verb === "accept" && field("Governs", h("textarea", { name: "scope", rows: 2 }, scope), "Paths, one a line. Empty for none"),
    ],
    action: title(verb),
    keep: `${verb}/${version}`,
    watch: (typed) => rules.choose(typed.option ?? ""),
    async submit(typed, forget) {
      const by = typed.by.trim();
      const governs = lines(typed.scope ?? scope);
      const body = {
        version,
        by: by || undefined,
        note: typed.note,
        option: typed.option,
        scope: verb !== "accept" ? undefined : governs.join("\n") === scope ? proposed : governs,
      };
      try {
        const { notices, also_changed } = await post(`packets/${encodeURIComponent(front.path)}/${verb}`, body);
        localStorage.setItem(NAME, by);
        forget();
        const unseen = notices.filter((line) => !RULES_LISTED.test(line));
        const news = [...unseen.map(aboutFiles), ...ownWords(also_changed.map((path) => `${path} was updated too.`))];
        return news.length ? notice("warn", "Recorded", news) : null;
      } catch (error) {
        if (error.status !== 409) throw error;
        const yours = ownWords(typed.note && `Your note was: ${typed.note}`);
        return notice("bad", "The packet has changed", error.message, yours);
      }
    },
    then: done,
  });
}

/** @param {Packet} packet */
export const preface = ({ html }) => html.preface && notice("warn", "Written under the title", prose(html.preface));

/** @param {string} verb @param {Packet} packet */
function consequences(verb, packet) {
  const { front, related, changes, approvals, pending } = packet;
  const old = related.find((other) => other.relation === "supersedes");
  const named = old ? `“${old.title}” (${old.status}${old.decision ? `: ${old.decision}` : ""})` : front.supersedes;
  const again = front.status === "accepted";
  const objections = rows(front.signoffs).flatMap((row) => (row.action === "object" ? `${row.by}: ${row.note}` : []));
  if (verb === "object") {
    return notice(
      "info",
      "The status stays as it is",
      "Your objection is listed in the packet, and shown to whoever accepts it.",
    );
  }
  if (verb === "reject") {
    return (
      again &&
      named &&
      notice("warn", "The decision that it replaced will stand again", h("span", withCode(`${named}`)))
    );
  }
  const renewal = "No model is asked. Today's files become its evidence, and its date to revisit moves on.";
  const replaced = h("span", withCode(`${named} will be marked as superseded.`));
  const quorum = [
    "It is accepted once that many people have accepted the same option and scope.",
    pending && ownWords(`${approvalsSoFar(packet)} so far: ${pending.option}, by ${pending.by.join(" and ")}.`),
  ].flat();
  return [
    !again && named && notice("warn", "This replaces an earlier decision", replaced),
    again && notice("info", "Accepting again says that it still holds", renewal, ownWords(changes)),
    objections.length && notice("warn", "Objections", ownWords(objections)),
    !again && approvals > 1 && notice("info", `This repository asks for ${count(approvals, "approval")}`, quorum),
  ];
}

// Where options were given, only one of them can be accepted. Otherwise the owner may name any.
/** @param {Front} front @param {string | null} [backed] */
function optionField(front, backed) {
  const current = String(backed ?? choiceOf(front) ?? "");
  const hint = front.decision && `The council chose ${front.decision}`;
  if (!rows(front.options).length)
    return field("Option", h("input", { name: "option", value: current, required: true, maxlength: 200 }), hint);
  const names = [...new Set([front.decision, current, ...rows(front.options)].filter(Boolean).map(String))];
  const choices = names.map((name) => [
    name,
    name === String(front.decision) ? `${name} (the council's choice)` : name,
  ]);
  return oneOf("Option", "option", choices, current);
}
