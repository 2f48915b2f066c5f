// The question, its evidence and the line-up; or, to continue a packet, the answers to its open questions.

import { get, getOffer, getPacket, getRuns } from "../api.js";
import { fill, h, list } from "../dom.js";
import { draftFor, isComplete, lastRun, planOf } from "../draft.js";
import { NOTHING, address, choiceOf, count, hasResult, lines, rows } from "../format.js";
import { filesField } from "../parts/files.js";
import { ceilingField, lineupPanel, usualCeiling } from "../parts/lineup.js";
import { card, field, notice, ownWords, tick } from "../parts/widgets.js";
import { LABELS } from "../words.js";

/** @import { Draft } from "../draft.js" */

const HEADINGS = {
  new: [
    "What needs deciding?",
    "Models of several families argue it in fixed roles. You get the decision, and the dissent.",
  ],
  follow: ["Follow up", "A new question, and a packet of its own. The seats read the earlier verdict first."],
  supersede: ["Decide it again", "The earlier decision stands until you accept the new one, which then replaces it."],
  amend: ["Change a part of it", "Once you accept the amendment, both are in force and are read together."],
  continue: [
    "Answer the open questions",
    "The same seats hear your answers and vote again. The new verdict goes in the same packet.",
  ],
};

const STRAY = "The packet no longer asks this. Your answer is still sent, unless you empty it";

/** @type {Page} */
export async function composePage(key, signal) {
  const draft = draftFor(key);
  const { earlier } = draft.value;
  /** @type {[Offer, { defaults: Record<string, any> }, Packet | undefined]} */
  const [offer, { defaults }, packet] = await Promise.all([
    getOffer(signal),
    get("settings", signal),
    earlier && getPacket(earlier.name, signal),
  ]);
  const continuing = earlier?.how === "continue";
  if (packet && draft.isNew && !continuing) draft.update(carriedOver(packet, earlier?.how === "supersede"));
  const [files, problem] = [filesField(draft, signal), h("div")];
  const lineup = continuing ? null : await lineupPanel(draft, offer, defaults);
  draft.addEventListener("change", () => fill(problem), { signal }); // its cause may be what was changed

  async function onsubmit(event) {
    event.preventDefault();
    fill(problem, h("p.muted", { role: "status" }, draft.value.files.length ? "Reading the files…" : "Checking…"));
    const found = (await Promise.all([files.trouble(), lineup?.trouble()])).filter(Boolean);
    if (!found.length && !isComplete(draft.value))
      found.push(continuing ? "Give an answer, or a file." : "Write the question.");
    if (found.length) return fill(problem, notice("bad", "Not ready", found));
    try {
      const planned = await planOf(draft.value);
      if (signal.aborted) return;
      draft.planned = planned;
      location.hash = key ? address("plan", key) : "#/plan";
    } catch (error) {
      fill(problem, notice("bad", "Not ready", error.message));
      const box = form.elements.namedItem(error.field?.split("[")[0] ?? "");
      if (!(box instanceof HTMLElement)) return;
      more.open ||= more.contains(box);
      box.focus();
    }
  }

  const tests = offer.allow_experiments && defaults.experiments; // which implies exploring
  const usual = continuing ? {} : { ...defaults, explore: defaults.explore || tests, experiments: tests };
  const [text, onOff] = [textField.bind(null, draft), switchField.bind(null, draft, usual)];
  const explore = onOff("explore", "The seats may ask for any file in the repository before they answer");
  const experiments =
    offer.allow_experiments &&
    onOff("experiments", "The seats may also run commands on this machine, in a sandbox, to test their claims");
  if (experiments) together(draft, explore, experiments);
  else if (draft.value.switches.experiments) draft.update({ switches: { ...draft.value.switches, experiments: false } });
  const folder = text("explore_in", "input", "To explore. It counts only while Explore is ticked", "src");
  folder.addEventListener("input", () => {
    const [box] = explore.getElementsByTagName("input");
    if (draft.value.texts.explore_in && !box.checked) box.click();
  });
  const criteria = text("criteria", "textarea", "What to score them on, with weights", "Running cost = 3\nSimplicity");
  const inherits = ["supersede", "amend"].includes(earlier?.how ?? "") ? ". If empty, those of the earlier one" : "";
  const governs = `The paths that the decision is about, one a line${inherits}`;
  const more = h(
    "details.more",
    h("summary", "More choices"),
    h(
      "div.stack",
      continuing ? criteria : text("current", "input", "The option that you have today"),
      folder,
      text("git_ref", "input", "A diff: uncommitted, staged, a revision or a range", "uncommitted"),
      offer.allow_urls && text("urls", "textarea", "One address a line"),
      text("language", "input", "Of the answers", defaults.language),
      !continuing && text("scope", "textarea", governs, "src/queue/**"),
      text("timeout", "input", "Seconds for each call; the chair gets twice that", "", { type: "number", min: 1 }),
      text("temperature", "input", "For the models that take one", "", { type: "number", min: 0, max: 2, step: "any" }),
      onOff("search", "Once, for the question"),
      !continuing && onOff("adr", "Beside the packet, in the repository's own form"),
      onOff("no_prior", "The seats are otherwise told of the accepted ones"),
      onOff("fresh", "Do not reuse the calls of an unfinished run"),
    ),
  );
  // What will be sent is never folded away.
  more.open = [...more.querySelectorAll("input, textarea")].some((/** @type {any} */ box) =>
    box.type === "checkbox" ? box.checked : box.value,
  );
  const topic = { required: true, "data-first": true, onchange: lineup?.load };
  const goal = { required: true, pattern: ".*\\S.*" };
  const choices = text(
    "options",
    "textarea",
    "One a line, or let the seats propose them",
    "Stay on Redis\nMove to Postgres",
  );
  const question = h(
    "section.stack",
    continuing && packet
      ? answerFields(draft, packet)
      : [
          text("topic", "textarea.topic", "", "Should we move the job queue to Postgres?", topic),
          text("goal", "input", "What the decision is for", "Halve on-call pages by March", goal),
          h("div.pair", choices, criteria),
          text("context", "textarea", "Constraints, and what was tried", "", { rows: 3 }),
        ],
    files.element,
    explore,
    experiments,
    more,
  );
  function sameCouncil() {
    const seats = rows(packet?.front.seats).map((seat) => `${seat.role}: ${seat.model}`);
    const change = (max_cost) => draft.update({ lineup: { ...draft.value.lineup, max_cost } });
    const ceiling = ceilingField(offer, draft.value.lineup.max_cost, usualCeiling(offer, defaults), change);
    return card("The council", list("ul.plain", seats), h("div.limits", ceiling));
  }
  const council = lineup?.element ?? sameCouncil();
  const go = h(
    "div.actions",
    h("button.button.primary.large", "See the plan"),
    h("span.muted", "Nothing is spent until you confirm."),
  );
  const form = h("form.compose", { onsubmit }, h("div.columns", question, council), h("div.stack.go", problem, go));
  function onkeydown({ key, ctrlKey, metaKey }) {
    if (key === "Enter" && (ctrlKey || metaKey) && !document.querySelector("dialog[open]")) form.requestSubmit();
  }
  addEventListener("keydown", onkeydown, { signal });

  const [heading, about] = HEADINGS[earlier?.how ?? "new"];
  const named = String(packet?.front.topic ?? packet?.front.title ?? earlier?.name);
  const link = earlier && h("a", { href: address("packet", earlier.name), dir: "auto" }, named);
  return [
    h("header.heading", h("h1", heading), link && h("p", link), h("p", about)),
    !key && (await activity(signal)),
    lineup?.wayIn,
    form,
  ];
}

/** @param {Packet} packet @param {boolean} superseding @returns {Partial<DraftValue>} */
function carriedOver({ front, kind, evidence, scope }, superseding) {
  const goal = String(front.goal ?? "");
  if (!superseding) return { texts: { goal } };
  const weights = Object.entries(front.criteria?.weights ?? {});
  const files = evidence.flatMap(({ path, lines }) => (path && lines ? `${path}:${lines}` : (path ?? [])));
  return {
    texts: {
      goal,
      topic: String(front.topic ?? front.title ?? ""),
      current: kind === "adr" ? "" : String(choiceOf(front) ?? ""),
      options: rows(front.options).join("\n"),
      criteria: weights.map(([name, weight]) => `${name} = ${weight}`).join("\n"),
      scope: scope.filter((glob) => glob !== NOTHING).join("\n"),
    },
    files: [...new Set(files)].map((name) => ({ name, inRepository: true })),
  };
}

/** @param {Draft} draft @param {keyof typeof LABELS} name @param {"input" | "textarea" | "textarea.topic"} selector @param {string} hint */
function textField(draft, name, selector, hint, placeholder = "", attributes = {}) {
  function check() {
    const lone = name === "options" && new Set(lines(box.value.toLowerCase())).size === 1;
    box.setCustomValidity(lone ? "One option leaves nothing to choose. Give another, or none." : "");
  }
  function oninput() {
    draft.update({ texts: { ...draft.value.texts, [name]: box.value } });
    check();
  }
  const box = h(selector, { name, dir: "auto", rows: selector !== "input" && 2, placeholder, ...attributes, oninput });
  box.value = draft.value.texts[name] ?? "";
  check();
  return field(LABELS[name], box, hint);
}

/** @param {Draft} draft @param {Record<string, any>} defaults @param {keyof typeof LABELS} name @param {string} hint */
function switchField(draft, defaults, name, hint) {
  const onchange = ({ target }) => draft.update({ switches: { ...draft.value.switches, [name]: target.checked } });
  return tick(LABELS[name], { name, checked: draft.value.switches[name] ?? defaults[name] ?? false, onchange }, hint);
}

// Experiments need exploring. Once either box is touched both are sent, so that no default can differ from the screen.
/** @param {Draft} draft @param {HTMLElement[]} fields */
function together(draft, ...fields) {
  const [explore, experiments] = fields.map((field) => field.getElementsByTagName("input")[0]);
  function settle({ target }) {
    if (target === experiments) explore.checked ||= experiments.checked;
    else experiments.checked &&= explore.checked;
    draft.update({ switches: { ...draft.value.switches, explore: explore.checked, experiments: experiments.checked } });
  }
  for (const box of [explore, experiments]) box.addEventListener("change", settle);
}

/** @param {Draft} draft @param {Packet} packet */
function answerFields(draft, { front, open_questions }) {
  const { answers } = draft.value;
  const stray = Object.keys(answers).filter((asked) => asked && answers[asked] && !open_questions.includes(asked));
  function box(question, at) {
    const oninput = ({ target }) => draft.update({ answers: { ...draft.value.answers, [question]: target.value } });
    const answer = h("textarea", { rows: 3, dir: "auto", oninput, "data-first": !at }, answers[question]);
    return field(question || "Anything else that the council should know", answer, stray.includes(question) ? STRAY : "");
  }
  const needs = ownWords(front.needs);
  return [needs.length && notice("info", "The seats would like to know", needs), [...open_questions, ...stray, ""].map(box)];
}

// What became of earlier questions, so that none is paid for twice.
/** @param {AbortSignal} signal */
async function activity(signal) {
  const { going, past } = await getRuns(signal);
  const link = (page, id, topic) => h("a", { href: address(page, id), dir: "auto" }, topic);
  const group = (heading, links) => links.length && notice("info", heading, links);
  const links = (waiting) =>
    going.filter((run) => (run.state === "waiting") === waiting).map((run) => link("run", run.run, run.topic));
  const last = past.find((run) => run.id === lastRun() && hasResult(run));
  const stopped = past
    .filter((run) => run.here)
    .slice(0, 3)
    .filter((run) => run.resumable && !hasResult(run))
    .map((run) =>
      h("span", link("resume", run.id, run.topic), ` ${count(run.saved_calls, "call")} saved. Open it to resume.`),
    );
  return [
    group("Waiting for a reply", links(true)),
    group("Under way", links(false)),
    last && group("Your last question was answered", [link("packet", last.id, last.topic)]),
    group("Stopped before the end", stopped),
  ];
}
