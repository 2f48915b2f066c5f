// The server's messages in the console's terms. They name a field as code, and in a packet they may name a flag.

import { h } from "./dom.js";

export const LABELS = {
  topic: "Question",
  goal: "Goal",
  options: "Options",
  current: "In force now",
  criteria: "Criteria",
  context: "Context",
  context_files: "Files",
  attachments: "Files",
  images: "Files",
  explore: "Explore",
  experiments: "Experiments",
  explore_in: "Only this folder",
  git_ref: "Changes",
  urls: "Web pages",
  search: "Search the web",
  language: "Language",
  scope: "Governs",
  adr: "File an ADR",
  timeout: "Time limit",
  temperature: "Temperature",
  fresh: "Start afresh",
  no_prior: "Leave out earlier decisions",
  preset: "Preset",
  mode: "Mode",
  tier: "Tier",
  members: "Seats",
  assign: "Seats",
  effort: "Effort",
  rounds: "Rounds",
  no_chair: "No chair",
  max_cost: "Ceiling",
  follow: "Follow up",
  supersedes: "Supersede",
  amends: "Amend",
  answers: "Answers",
  by: "Your name",
  note: "Note",
  option: "Option",
};

/** @type {[RegExp, string][]} */
const PHRASES = [
  [/To ask the chair again and reuse .*? may help\./g, "Asking the chair again reuses the members' calls."],
  [
    /([Uu]se |[Cc]hoose another with |[Cc]hoose its model with )?(`assign`|--assign) (\S+)=MODEL/g,
    "choose another model for the $3",
  ],
  [/(^|\. )choose another model/g, "$1Choose another model"],
  [/with (`images`|--image)(?![\w-])/g, "as a PNG, JPEG, GIF or WebP file"],
  [/with `by` NAME/g, "under `by`"],
  [/a higher --total-cost/g, "a higher total cap"],
  [/(server with a higher) --max-cost/g, "$1 ceiling"],
  [/pass --allow-unpriced/g, "start the server so that it allows unpriced models"],
  [/with --allow-urls/g, "with leave to fetch pages"],
  [/with --allow-experiments/g, "with leave to run experiments"],
  [/--(allow-secrets|repo-access): /g, ""],
  [/The same command pays/g, "Resuming it pays"],
  [/ See `council show [\w-]+`\./g, ""],
  [/use `council continue`/g, "open it and answer its open questions"],
  [/`council check` reports this/g, "It needs a look"],
  [/^Warning: /, ""],
];

/** @param {string} message */
const rephrased = (message) => PHRASES.reduce((text, [pattern, words]) => text.replace(pattern, words), message);

// For a message about a request. Its fields become the form's labels.
/** @param {string} message */
export function said(message) {
  const label = (whole, name) => {
    const field = name.replaceAll("-", "_");
    return Object.hasOwn(LABELS, field) ? `“${LABELS[field]}”` : whole;
  };
  const worded = rephrased(message)
    .replace(/`(\w+)`/g, label)
    .replace(/(?<![\w-])--([a-z-]+)/g, label)
    .replace(/^t(?=he )|^[a-z](?=[a-z]* the )/, (letter) => letter.toUpperCase());
  return withCode(worded);
}

// For a message about a packet or a settings file. Its keys stay as they must be written there.
/** @param {string} message */
export const aboutFiles = (message) => h("span", withCode(rephrased(message)));

// What `check` found. A tripwire's is in its owner's words, and ends with a command for which the page has a button.
/** @param {Finding} finding */
export const aboutFinding = ({ kind, message }) =>
  kind === "tripwire" ? h("span", message.replace(/^t(.*) To reopen it: council .*$/s, "T$1")) : aboutFiles(message);

/** @param {string} [text] */
export const withCode = (text = "") => text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code", part) : part));
