// The two searchable lists: the repository's decisions, and this user's runs. A search is kept in the address.

import { get, getRuns } from "../api.js";
import { fill, h } from "../dom.js";
import { address, choiceOf, count, hasResult, usd, when } from "../format.js";
import { badge, empty, notice, radios, titled } from "../parts/widgets.js";
import { said, withCode } from "../words.js";

const STATUSES = [["", "All"], ...titled(["proposed", "accepted", "rejected", "superseded"])];

/** @type {Page} */
export async function decisionsPage(_, signal, query) {
  const [{ findings, warnings = [] }, { packets }] = await Promise.all([
    get("check", signal),
    get("packets?adrs=true", signal),
  ]);
  return listPage(query, signal, {
    heading: "Decisions",
    about: "The packets and ADRs in this repository. New debates are told of the accepted ones.",
    nothing: ["No decisions yet", "Each debate leaves a packet here, for you to accept or reject."],
    above: needingALook([...findings, ...warnings], packets),
    statuses: STATUSES,
    async load() {
      const found = query.size ? (await get(`packets?adrs=true&${query}`, signal)).packets : packets;
      return { rows: found.map(packetRow), problems: [] };
    },
  });
}

/** @param {{ packet: string, message: string }[]} findings @param {Front[]} packets */
function needingALook(findings, packets) {
  const rows = [...Map.groupBy(findings, (finding) => finding.packet)].map(([path, found]) => {
    const front = packets.find((packet) => packet.path === path); // a broken one has no page
    const outcome = found.map(({ message }) => h("span.line", said(message)));
    return entry({
      href: front && address("packet", path),
      topic: front?.topic ?? front?.title ?? path,
      outcome,
      state: "needs a look",
      facts: [],
    });
  });
  return rows.length && h("section.look", h("h2", "Need a look"), h("ul.entries", rows));
}

/** @type {Page} */
export function historyPage(_, signal, query) {
  return listPage(query, signal, {
    heading: "History",
    about: "Your runs on this machine, finished or not.",
    nothing: ["No runs yet", "Every run is kept here, with what it cost."],
    async load() {
      const { going, past, problems } = await getRuns(signal, `${query}`);
      const words = (query.get("q") ?? "").toLowerCase().split(/\s+/);
      const live = going.filter((run) => words.every((word) => run.topic.toLowerCase().includes(word)));
      return { rows: [...live.map(liveRow), ...past.map(runRow)], problems };
    },
  });
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @param {{ heading: string, about: string, nothing: [string, string], above?: unknown, statuses?: string[][],
 *   load: () => Promise<{ rows: Node[], problems: string[] }> }} list
 */
async function listPage(query, signal, { heading, about, nothing, above, statuses, load }) {
  const [results, tally] = [h("div"), h("p.hint", { role: "status" })];
  let [latest, timer] = [0, 0];

  async function draw() {
    const turn = ++latest;
    const { rows, problems } = await load();
    if (turn !== latest) return; // a slow answer must not replace a newer one
    const none = query.size
      ? empty("h2", "Nothing matches", "Try fewer words.")
      : empty("h2", ...nothing, h("a.button.primary", { href: "#/new" }, "Ask the council"));
    tally.textContent = rows.length ? count(rows.length, "entry", "entries") : "";
    fill(
      results,
      problems.length && notice("warn", "Some could not be read", problems),
      rows.length ? h("ul.entries", rows) : none,
    );
  }

  function choose(name, value) {
    if (value) query.set(name, value);
    else query.delete(name);
    if (!signal.aborted) history.replaceState(null, "", location.hash.split("?")[0] + (query.size ? `?${query}` : ""));
    clearTimeout(timer);
    timer = setTimeout(
      () => draw().catch((error) => fill(results, notice("bad", "The search failed", error.message))),
      150,
    );
  }

  await draw();
  const search = h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: "Search",
    value: query.get("q"),
    oninput: () => choose("q", search.value),
  });
  const filter =
    statuses && radios("Status", statuses, query.get("status") ?? "", (status) => choose("status", status));
  return [
    h("header.heading", h("h1", heading), h("p", about)),
    above,
    h("div.filters", search, filter),
    results,
    tally,
  ];
}

/** @param {{ href?: string, topic: unknown, outcome?: unknown, state: string, facts: unknown[] }} row */
function entry({ href, topic, outcome, state, facts }) {
  const words = h("div", h("b", { dir: "auto" }, withCode(String(topic))), outcome && h("p", outcome));
  return h(
    "li",
    h(
      href ? "a.entry" : "div.entry",
      { href: href || null },
      words,
      h("small", facts.filter(Boolean).join(" · ")),
      badge(state),
    ),
  );
}

/** @param {Front} packet */
function packetRow(packet) {
  const choice = choiceOf(packet);
  const revisit = packet.status === "accepted" && packet.revisit && `revisit by ${when(packet.revisit)}`;
  return entry({
    href: address("packet", packet.path),
    topic: packet.topic ?? packet.title ?? packet.path,
    outcome: [choice && withCode(`→ ${choice}`), packet.degraded?.length && h("span.trouble", " (degraded)")],
    state: packet.status,
    facts: [when(packet.date), packet.kind === "adr" ? "ADR" : packet.mode, usd(packet.cost_usd), revisit],
  });
}

/** @param {Run} run */
const liveRow = (run) =>
  entry({ href: address("run", run.run), topic: run.topic, state: run.state, facts: [`${usd(run.spent_usd)} so far`] });

/** @param {PastRun} run */
function runRow(run) {
  const { id, topic, state, filed, here, resumable, why_not } = run;
  const facts = [when(run.started), run.mode, usd(run.cost_usd), !here && `in ${run.cwd.split(/[\\/]/).pop()}`];
  const row = (page, ...outcome) => entry({ href: page && address(page, id), topic, outcome, state, facts });
  if (hasResult(run)) {
    const choice = filed ? filed.decision : run.decision;
    const place = filed ? `${filed.status}, in ${filed.path}` : here && run.packet && "its packet is gone";
    const again = resumable && "no verdict: the chair can be asked again";
    return row("packet", [choice && `→ ${choice}`, place, again].filter(Boolean).join(" · "));
  }
  const saved = `${count(run.saved_calls, "call")} saved. `;
  if (resumable) return row("resume", saved, h("u", "Resume"));
  return why_not ? row("", saved, "It cannot be resumed from here. ", said(why_not)) : row("");
}
