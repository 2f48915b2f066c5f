// A packet or an ADR, as its file now is: what needs attention first, then the decision, its pictures and the debate.
// The run's record, which a teammate does not have, only adds pictures and the debate side by side.

import { asksForALook, getFindings, getPacket } from "../api.js";
import { download, fill, h, prose } from "../dom.js";
import { NOTHING, address, approvalsSoFar, choiceOf, rows, title, usd, when } from "../format.js";
import { costBars, scoreGrid, voteChart } from "../parts/charts.js";
import { decide, preface } from "../parts/decide.js";
import { experimentCard } from "../parts/experiment.js";
import { rulesSection } from "../parts/rules.js";
import { phaseSection, speechCard } from "../parts/speech.js";
import { badge, card, notice, ownWords } from "../parts/widgets.js";
import { aboutFinding, withCode } from "../words.js";

const RELATIONS = {
  follows: "Follows",
  followed_by: "Followed up by",
  supersedes: "Supersedes",
  superseded_by: "Superseded by",
  amends: "Amends",
  amended_by: "Amended by",
  challenged_by: "Reopened by",
};
const REMEDIES = {
  link: "In the front matter of this file, correct that path or remove its line. Or bring back the file that it names.",
  broken: "Correct the file that is named.",
};
const SIGNED = { accept: "accepted", reject: "rejected", object: "objected" };

/** @type {Page} */
export async function resultPage(name, signal) {
  const page = h("div");
  /** @param {HTMLElement | null} news */
  async function load(news) {
    const [packet, findings] = await Promise.all([getPacket(name, signal, { rules: true }), getFindings(signal)]);
    const own = findings.filter((finding) => finding.packet === packet.front.path && asksForALook(finding));
    return fill(page, view(packet, name, [news, fired(own, packet), faults(own, packet, reload)], reload));
  }
  /** @param {HTMLElement | null} news */
  async function reload(news) {
    await load(news).catch((error) => page.prepend(notice("bad", "The packet cannot be read again", error.message)));
    /** @type {HTMLElement} */ (news ?? page.querySelector(".decision")).focus();
  }
  return load(null);
}

/** @param {Packet} packet @param {string} name @param {unknown} news @param {(news: HTMLElement | null) => void} reload */
function view(packet, name, news, reload) {
  const { front, record, html, kind } = packet;
  const members = rows(front.seats).flatMap((seat) => seat.role ?? []);
  const facts = [
    when(front.date),
    kind === "adr" ? "ADR" : title(front.mode ?? ""),
    usd(front.cost_usd),
    ["proposed", "accepted"].includes(front.status) && front.revisit && `revisit by ${when(front.revisit)}`,
    packet.in_repository && front.path,
  ];
  const answer = html.sections.find((section) => section.title === "Answer");
  const sections = html.sections.filter((section) => section.title !== "TL;DR" && section !== answer);
  const section = ({ title, html }) => h(title === "Findings" ? "section.findings" : "section", h("h2", title), prose(html));
  const reading = kind === "adr" ? [h("section", prose(html.whole))] : sections.map(section);
  return [
    h(
      "header.heading",
      h("p.muted.about", facts.filter(Boolean).join(" · ")),
      h("h1", { dir: "auto" }, withCode(String(front.topic ?? front.title ?? front.path))),
      h("div.split", h("p", front.goal && `Goal: ${front.goal}`), actions(packet, name, reload)),
    ),
    news,
    cautions(packet, reload),
    h(
      "div.columns.result",
      summary(packet, answer?.html),
      h("aside.stack", relatives(packet), signoffs(front), pictures(packet, members), evidence(packet)),
      h("div.reading", reading, canContinue(packet) && h("p.next", continueLink(packet)), rulesSection(packet)),
    ),
    experiments(packet),
    record &&
      !answer &&
      h("details", h("summary", "The debate, side by side"), transcript(record, html.speeches, members)),
    kind === "packet" && h("details", h("summary", "The whole packet"), h("div.reading.whole", prose(html.whole))),
  ];
}

/** @param {Packet} packet */
const canContinue = ({ front, kind, in_repository }) =>
  in_repository && kind === "packet" && front.status === "proposed";

/** @param {Packet} packet */
const continueLink = ({ front, open_questions }) =>
  h(
    "a.button",
    { href: address("new", `continue/${front.path}`) },
    open_questions.length ? "Answer the questions and continue" : "Tell the council more",
  );

/** @param {Packet} packet @param {(news: HTMLElement | null) => void} reload */
const acceptAgain = (packet, reload) =>
  h("button.button", { onclick: () => decide("accept", packet, reload) }, "Accept again");

/** @param {Front} front */
const supersedeLink = (front) => h("a.button", { href: address("new", `supersede/${front.path}`) }, "Supersede");

/** @param {Packet} packet @param {string} name @param {(news: HTMLElement | null) => void} reload */
function actions(packet, name, reload) {
  const { front, markdown, in_repository, kind } = packet;
  const save = () => download(in_repository ? front.path.split("/").pop() : `${name}.md`, markdown);
  const button = (verb, label, selector = "button.button") =>
    h(selector, { onclick: () => decide(verb, packet, reload) }, label);
  const open = in_repository && kind === "packet" && front.status !== "superseded";
  const decided = open && choiceOf(front) != null;
  return h(
    "div.actions",
    h("button.button", { onclick: save }, "Download"),
    h("a.button", { href: address("new", `follow/${in_repository ? front.path : name}`) }, "Follow up"),
    front.status === "accepted" && h("a.button", { href: address("new", `amend/${front.path}`) }, "Amend"),
    front.status === "accepted" && !needsALook(packet) && supersedeLink(front),
    decided && front.status !== "rejected" && [button("object", "Object"), button("reject", "Reject")],
    decided && front.status !== "accepted" && button("accept", "Accept", "button.button.primary"),
    decided && front.status === "accepted" && !needsALook(packet) && button("accept", "Add your approval"),
    packet.resumable &&
      front.status === "proposed" &&
      h("a.button.primary", { href: address("resume", packet.record?.run ?? name) }, "Ask the chair again"),
    open && !decided && front.mode !== "quick" && button("accept", "Record your own decision"),
  );
}

/** @param {Packet} packet */
const needsALook = ({ front, changes, revisit_due }) =>
  front.status === "accepted" && (changes.length > 0 || revisit_due);

/** @param {Packet} packet @param {(news: HTMLElement | null) => void} reload */
function cautions(packet, reload) {
  const { front, html, changes, diff, in_repository } = packet;
  const degraded = rows(front.degraded).map(String);
  const due = packet.revisit_due && `It was to be revisited by ${when(front.revisit)}.`;
  const heading = needsALook(packet) ? "This decision needs a look" : "The evidence has changed since the debate";
  const stale = (changes.length || due) && notice("warn", heading, ownWords(changes), due);
  if (stale && diff)
    stale.append(h("details", { open: needsALook(packet) }, h("summary", "What changed"), difference(diff)));
  if (stale && needsALook(packet)) {
    const again = acceptAgain(packet, reload);
    stale.append(
      h("div.actions", "If it still holds:", again, "If it may not, hold a new debate:", supersedeLink(front)),
    );
  }
  const needs = ownWords(front.needs);
  const unready = needs.length && canContinue(packet) && notice("warn", "Some seats would first find out", needs);
  if (unready) unready.append(h("div.actions", continueLink(packet)));
  return [
    preface(packet),
    degraded.length && notice("warn", "Degraded", degraded),
    html.against_majority && notice("warn", "The chair decided against the majority", prose(html.against_majority)),
    stale,
    unready,
    !in_repository &&
      notice(
        "info",
        "From your history",
        "This repository has no packet of this run that can be read, so this is the copy that was kept when it ended. A broken one is listed under Decisions.",
      ),
  ];
}

/** @param {Packet} packet */
function experiments({ experiments }) {
  const about = "The seats wrote these commands, and each ran in a sandbox. Read one before you run it yourself.";
  const cards = experiments.map((one) => experimentCard(one));
  return cards.length && h("section.experiments", h("h2", "Experiments"), h("p.muted", about), cards);
}

/** @param {Finding[]} findings @param {Packet} packet */
function fired(findings, { front }) {
  const wires = findings.filter(({ kind }) => kind === "tripwire");
  if (!wires.length) return null;
  const box = notice("warn", "A limit that it set has been passed", wires.map(aboutFinding));
  box.append(h("div.actions", "To hold a new debate:", supersedeLink(front)));
  return box;
}

// What the list of decisions says of this one, apart from its evidence, its date and its tripwires.
/** @param {Finding[]} findings @param {Packet} packet @param {(news: HTMLElement | null) => void} reload */
function faults(findings, packet, reload) {
  const { changes, front } = packet;
  const rest = findings.filter(({ kind, message }) => !["revisit", "tripwire"].includes(kind) && !changes.includes(message));
  const row = (finding) => h("span", aboutFinding(finding), h("small.line", REMEDIES[finding.kind]));
  if (!rest.length) return null;
  const box = notice("warn", "To be mended", rest.map(row));
  if (front.supersedes && front.status === "accepted" && rest.some(({ path }) => path === front.supersedes))
    box.append(h("div.actions", "To mark that one as superseded:", acceptAgain(packet, reload)));
  return box;
}

/** @param {string} diff */
function difference(diff) {
  const line = (text) => h(text.startsWith("+") ? "ins" : text.startsWith("-") ? "del" : "span", `${text}\n`);
  const kept = diff
    .trimEnd()
    .split("\n")
    .filter((text) => !/^(diff --git |index \w+\.\.|--- a\/)/.test(text));
  return h(
    "pre.prompt",
    { tabindex: 0 },
    kept.map((text) => (text.startsWith("+++ b/") ? h("b", `${text.slice(6)}\n`) : line(text))),
  );
}

/** @param {Packet} packet @param {string | undefined} answer */
function summary(packet, answer) {
  const { front, html, kind, pending } = packet;
  const choice = choiceOf(front);
  const decided = front.decided_by && `by ${front.decided_by}, ${when(front.decided_on)}`;
  const label = choice != null || kind === "adr" ? "Decision" : answer ? "Answer" : "In short";
  // A lone seat's summary may be only the start of its answer.
  const [lead, said] = [prose(html.lead), prose(answer ?? "").textContent];
  for (const part of [...lead.children]) if (said.startsWith(part.textContent.replace(/…$/, ""))) part.remove();
  return h(
    "section.card.decision",
    { tabindex: -1 },
    h(
      "div.actions",
      h("span.label", label),
      (label === "Decision" || front.status !== "proposed") && badge(front.status),
      front.status !== "superseded" && decided && h("small", decided),
      pending && h("small", `${approvalsSoFar(packet)}: ${pending.option}, by ${pending.by.join(" and ")}`),
    ),
    choice != null && h(kind === "adr" ? "p" : "h2", { dir: "auto" }, withCode(String(choice))),
    kind === "adr" && h("p.hint", "The repository's own record. To change its status, edit the file."),
    front.accepted_option &&
      front.decision &&
      h("p.hint", `The owner's choice. The council chose ${front.decision}, for these reasons:`),
    answer && prose(answer),
    lead,
    rows(front.notes).map((note) =>
      h("div.part", h("span.name", `Note${note.by ? ` from ${note.by}` : ""}`), h("p", String(note.note ?? note))),
    ),
  );
}

/** @param {Packet} packet */
function relatives({ related }) {
  const row = ({ relation, path, title, status }) =>
    h(
      "li",
      h("span", h("small", RELATIONS[relation]), h("a", { href: address("packet", path), dir: "auto" }, title)),
      badge(status),
    );
  return related.length && card("Before and after", h("ul.listing", related.map(row)));
}

/** @param {Front} front */
function signoffs(front) {
  const measured = (readings) => Object.entries(readings ?? {}).map(([name, value]) => `${name} was ${value}`);
  const row = ({ by, action, option, note, date, readings }) =>
    h(
      "li",
      h("span", h("b", String(by)), h("small", [when(date), option, note, ...measured(readings)].filter(Boolean).join(" · "))),
      badge(SIGNED[action] ?? String(action)),
    );
  return rows(front.signoffs).length && card("Sign-offs", h("ul.listing", rows(front.signoffs).map(row)));
}

/** @param {Packet} packet */
function evidence({ evidence, scope, front }) {
  const governed = scope.join() === NOTHING ? "no file" : scope.join(", ");
  const row = ({ name, path, lines }) =>
    h("li", h("span", lines ? `${name}:${lines}` : name), h("small", path ? "watched" : "not watched"));
  return (
    (evidence.length || scope.length) &&
    card(
      "Evidence",
      h("ul.listing", evidence.map(row)),
      evidence.some(({ path }) => !path) && h("p.hint", "An upload, a diff or a web page is never watched for changes."),
      scope.length &&
        h("p.hint", `${front.status === "accepted" ? "It governs" : "If accepted, it governs"} ${governed}.`),
    )
  );
}

// What the chart says of each chosen option, the one that counts first. Only a person decides.
/** @param {Front} front @returns {Map<string, string>} */
function verdicts(front) {
  const marks = new Map();
  if (["accepted", "superseded"].includes(front.status) && choiceOf(front)) marks.set(String(choiceOf(front)), "decided");
  if (front.decision && !marks.has(String(front.decision))) marks.set(String(front.decision), "council's choice");
  return marks;
}

/** @param {Packet} packet @param {string[]} members */
function pictures({ front, record }, members) {
  /** @type {(phase: string, voters: any[], key: string) => { phase: string, votes: Map<string, string> }} */
  const ballots = (phase, voters, key) => ({
    phase,
    votes: new Map(voters.filter((one) => one[key]).map((one) => [one.role, String(one[key])])),
  });
  const rounds = record
    ? record.rounds.filter((round) => round.voted).map((round) => ballots(round.phase, round.speeches, "vote"))
    : ["first", "final"].map((key) => ballots(key, rows(front.seats), key));
  const voted = members.length > 1 && rounds.some((round) => round.votes.size);
  const review = record?.reviews.at(-1);
  return [
    voted &&
      card(
        rounds.length > 1 ? "How the votes moved" : "The votes",
        voteChart(rounds, members, verdicts(front)),
      ),
    review?.standings.length && card("Review scores", scoreGrid(review, members)),
    record && card("Cost per seat", costBars(record, members)),
  ];
}

/** @param {RunRecord} record @param {string[][]} html @param {string[]} members */
function transcript(record, html, members) {
  const votes = new Map();
  return record.rounds.map(({ phase, speeches, voted }, round) => {
    const cards = speeches.map(({ role, vote, cut, ballot, labels }, at) => {
      const model = (record.seats.find((seat) => seat.role === role) ?? record.chair)?.model;
      const speech = speechCard({ role, model, phase, members });
      if (voted && !ballot) speech.setState("unreadable", "No vote could be read in this reply, so none is counted.");
      else if (cut) speech.setState("flawed", "This reply was cut short.");
      speech.nameAuthors(Object.values(labels ?? {}));
      speech.finish({ ...ballot, html: html[round][at], vote }, votes.get(role));
      if (vote) votes.set(role, vote);
      return speech;
    });
    return phaseSection(title(phase), cards);
  });
}
