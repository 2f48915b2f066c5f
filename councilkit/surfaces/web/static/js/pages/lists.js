// The two searchable lists: the repository's decisions, and this user's runs. A search is kept in the address.

import { asksForALook, get, getFindings, getRuns } from "../api.js";
import { fill, h } from "../dom.js";
import { address, approvalsSoFar, choiceOf, count, hasResult, title, usd, when } from "../format.js";
import { badge, empty, notice, radios, titled } from "../parts/widgets.js";
import { aboutFinding, said, withCode } from "../words.js";

const STATUSES = [["", "All"], ...titled(["proposed", "accepted", "rejected", "superseded"])];

/** @type {Page} */
export async function decisionsPage(_, signal, query) {
  const search = async (asked) => (await get(`packets?adrs=true&${asked}`, signal)).packets;
  const [findings, packets] = await Promise.all([getFindings(signal), search("")]);
  const troubled = Map.groupBy(findings.filter(asksForALook), (finding) => finding.packet);
  const reported = Map.groupBy(findings, (finding) => finding.packet);
  const row = (packet) => packetRow(packet, reported.get(packet.path) ?? []);
  // A file that cannot be read has no status and no page.
  const unread = [...troubled.keys()].filter((path) => !packets.some((packet) => packet.path === path));
  return listPage(query, signal, {
    heading: "Decisions",
    about: "The packets and ADRs in this repository. New debates are told of the accepted ones.",
    nothing: ["No decisions yet", "Each debate leaves a packet here, for you to accept or reject."],
    statuses: STATUSES,
    async load() {
      const found = query.size ? await search(query) : packets;
      const broken = query.has("status") ? [] : unread.filter((path) => hasWords(path, query));
      const urgent = [
        ...broken.map((path) => entry({ topic: path, findings: troubled.get(path), state: "broken", facts: [] })),
        ...found.filter(({ path }) => troubled.has(path)).map(row),
      ];
      return { urgent, rows: found.filter(({ path }) => !troubled.has(path)).map(row) };
    },
  });
}

/** @param {string} text @param {URLSearchParams} query */
const hasWords = (text, query) =>
  (query.get("q") ?? "")
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.toLowerCase().includes(word));

/** @type {Page} */
export function historyPage(_, signal, query) {
  return listPage(query, signal, {
    heading: "History",
    about: "Your runs on this machine, finished or not.",
    nothing: ["No runs yet", "Every run is kept here, with what it cost."],
    async load() {
      const { going, past, problems } = await getRuns(signal, `${query}`);
      const live = going.filter((run) => hasWords(run.topic, query));
      return { rows: [...live.map(liveRow), ...past.map(runRow)], problems };
    },
  });
}

/**
 * @param {URLSearchParams} query
 * @param {AbortSignal} signal
 * @param {{ heading: string, about: string, nothing: [string, string], statuses?: string[][],
 *   load: () => Promise<{ rows: Node[], urgent?: Node[], problems?: string[] }> }} list
 */
async function listPage(query, signal, { heading, about, nothing, statuses, load }) {
  const [results, tally] = [h("div"), h("p.hint", { role: "status" })];
  let [latest, timer] = [0, 0];

  async function draw() {
    const turn = ++latest;
    const { rows, urgent = [], problems = [] } = await load();
    if (turn !== latest) return; // a slow answer must not replace a newer one
    const none = query.size
      ? empty("h2", "Nothing matches", "Try fewer words.")
      : empty("h2", ...nothing, h("a.button.primary", { href: "#/new" }, "Ask the council"));
    const total = urgent.length + rows.length;
    tally.textContent = total ? count(total, "entry", "entries") : "";
    fill(
      results,
      problems.length && notice("warn", "Some could not be read", problems),
      urgent.length && h("section.look", h("h2", "Need a look"), h("ul.entries", urgent)),
      rows.length && h("section", urgent.length && h("h2.rest", "The rest"), h("ul.entries", rows)),
      !total && none,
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
  return [h("header.heading", h("h1", heading), h("p", about)), h("div.filters", search, filter), results, tally];
}

/** @param {{ href?: string, topic: unknown, outcome?: unknown, aside?: string, findings?: Finding[], state: string, facts: unknown[] }} row */
function entry({ href, topic, outcome, aside, findings = [], state, facts }) {
  const words = h("div", h("b", { dir: "auto" }, withCode(String(topic))), outcome && h("p", outcome));
  words.append(...findings.map((finding) => h("p", h("span.trouble", aboutFinding(finding)))));
  if (aside) words.append(h("p", title(aside)));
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

/** @param {Front} packet @param {Finding[]} findings */
function packetRow(packet, findings) {
  const choice = choiceOf(packet);
  const signed = approvalsSoFar(packet);
  const revisit = packet.status === "accepted" && packet.revisit && `revisit by ${when(packet.revisit)}`;
  const [debt, unwatched] = ["rule", "unwatched"].map((kind) => findings.filter((one) => one.kind === kind).length);
  const upkeep = [debt && `debt in ${count(debt, "place")}`, unwatched && `${count(unwatched, "tripwire")} unwatched`];
  return entry({
    href: address("packet", packet.path),
    topic: packet.topic ?? packet.title ?? packet.path,
    outcome: [choice && withCode(`→ ${choice}`), packet.degraded?.length && h("span.trouble", " (degraded)")],
    aside: upkeep.filter(Boolean).join(" · "),
    findings: findings.filter(asksForALook),
    state: packet.status,
    facts: [when(packet.date), packet.kind === "adr" ? "ADR" : packet.mode, usd(packet.cost_usd), revisit, signed],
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
