// A run as it happens. All of it is drawn from the run's events, so a reload only replays them.

import { ApiError, events, get, post } from "../api.js";
import { download, fill, h, pause, refresh } from "../dom.js";
import { address, callsSaved, title, usd } from "../format.js";
import { Floor } from "../parts/floor.js";
import { relayForm } from "../parts/relay.js";
import { badge, notice, ownWords } from "../parts/widgets.js";
import { said } from "../words.js";

/** @type {Page} */
export async function livePage(id, signal) {
  /** @type {Run | null} */
  const run = await get(`runs/${encodeURIComponent(id)}`, signal).catch((error) =>
    error.status === 404 ? null : Promise.reject(error),
  );
  // It ended long ago, or before a restart. That page leads on to its result, if it has one.
  if (!run?.plan) return location.replace(address("resume", run?.run ?? id));
  history.replaceState(null, "", address("run", run.run)); // this id outlasts the server
  return view(run, run.plan, signal);
}

/** @param {Run} run @param {Plan} plan @param {AbortSignal} signal */
function view(run, plan, signal) {
  const [path, floor] = [`runs/${run.id}`, new Floor(plan)];
  const [status, money, action] = [h("span", { role: "status" }), h("span.money"), h("span")];
  const [notes, outcome, turns] = [h("div"), h("div"), h("div.stack.turns")];
  const showState = (now) => status.textContent === title(now) || fill(status, badge(now));
  const saved = () => callsSaved(floor.saved);
  let spent = 0;
  let wake = () => {};
  for (const kind of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(kind, () => (floor.following = false), { signal, passive: true });
  }
  const ticking = setInterval(() => floor.showTimes(), 1000);
  signal.addEventListener("abort", () => clearInterval(ticking));

  function showMoney(now) {
    spent = Math.max(spent, now);
    fill(money, h("b", usd(spent)), ` of about ${usd(plan.spent_usd + plan.estimate_usd)}`);
  }

  function cancel() {
    post(`${path}/cancel`).then(
      () => wake(),
      (error) => fill(outcome, notice("bad", "Not cancelled", error.message)),
    );
  }

  // A form that someone may be writing in stays as it is.
  const forms = new Map();
  /** @param {WaitingSeat[]} waiting */
  function showTurns(waiting) {
    const wanted = new Map(waiting.map((seat) => [`${seat.role}/${seat.phase}`, seat]));
    for (const [key, form] of forms) if (!wanted.has(key) && forms.delete(key)) form.remove();
    const wasEmpty = !forms.size;
    for (const [key, seat] of wanted) {
      if (!forms.has(key)) forms.set(key, turns.appendChild(relayForm(run, plan, seat, () => wake())));
    }
    if (wasEmpty && forms.size) turns.scrollIntoView();
  }

  function close(state) {
    floor.close(state);
    showState(state);
    showTurns([]);
    fill(action);
  }

  /** @param {Run} ended */
  function end(ended) {
    const { state, record } = ended;
    close(state);
    if (record?.degraded.length) showState("degraded");
    if (record) fill(action, h("a.button.primary", { href: address("packet", record.run) }, "Read the result"));
    else if (!ended.markdown)
      fill(action, h("a.button.primary", { href: address("resume", ended.run) }, "Plan the rest"));
    fill(outcome, ending(ended, saved()));
    if (floor.following || !record) scrollTo(0, 0);
  }

  // Once a server answers again, this page shows the run as that server knows it.
  async function serverGone() {
    close("stopped");
    const tell = (next) =>
      fill(outcome, notice("bad", "The server has stopped, and the run with it", `${saved()}. ${next}`));
    tell("Start it again with `council serve`. You can then resume the run, and pay only for the rest.");
    scrollTo(0, 0);
    let told = false;
    for (await pause(1); !signal.aborted; await pause(1)) {
      const answer = await get("runs", signal).then(
        () => 200,
        (error) => error.status,
      );
      if (answer === 200) return refresh();
      if (answer === 401 && !told)
        tell("It has been started again: open the address that it printed, and resume the run there.");
      told ||= answer === 401;
    }
  }

  async function watch() {
    let last = "-1";
    while (true) {
      /** @type {RunEvent | undefined} */
      let event;
      for await (event of events(run.id, last, signal)) {
        last = event.id;
        if (event.spent_usd > spent) showMoney(event.spent_usd);
        if (event.kind === "note") notes.append(notice("info", title(event.role || "note"), event.text));
        else if (event.kind !== "ended") {
          showState("running");
          floor.take(event);
        }
      }
      if (event?.kind !== "ended" || event.server_stopping) return serverGone();
      const woken = new Promise((resolve) => (wake = () => resolve(null)));
      /** @type {Run} */
      const now = await get(path, signal);
      if (event.state !== "waiting") return end(now);
      // The reply may also come from another tab, or from a program.
      showState("waiting");
      showTurns(now.waiting ?? []);
      if (now.waiting) await Promise.race([woken, pause(3)]);
    }
  }

  showState(run.state);
  showMoney(plan.spent_usd);
  fill(action, h("button.button", { onclick: cancel }, "Cancel the run"));
  watch().catch((error) => {
    if (signal.aborted) return;
    if (!(error instanceof ApiError)) throw error;
    return error.status === 404 ? refresh() : serverGone();
  });
  return [
    h("header.heading", h("p.label", `${title(plan.mode)}, ${plan.tier} tier`), h("h1", { dir: "auto" }, plan.topic)),
    h("div.bar", floor.steps, h("div.actions", status, money, action)),
    outcome,
    notes,
    floor.element,
    turns,
  ];
}

/** @param {RunRecord["findings"]} findings */
function reproduced(findings) {
  const shown = findings.filter((one) => one.reproduced);
  const row = ({ file, line, experiment, message }) => `${file}${line ? `:${line}` : ""}, by ${experiment}: ${message}`;
  return ownWords([`${shown.length} of ${findings.length} reproduced.`, ...shown.map(row)]);
}

/** @param {Run} run @param {string} saved */
function ending({ state, record, error, markdown }, saved) {
  if (record) {
    const vote = ownWords(record.vote);
    return [
      record.degraded.length && notice("warn", "Degraded", record.degraded),
      !record.ready && notice("warn", "The council is not ready to decide", ownWords(record.needs)),
      record.against_majority && notice("warn", "The chair decided against the majority", vote),
      record.experiments?.length && record.findings.length && notice("info", "Findings", reproduced(record.findings)),
      record.decision && notice("info", `Decision: ${record.decision}`, vote),
    ];
  }
  if (markdown) {
    const save = h("button.link", { onclick: () => download("packet.md", markdown) }, "Download the packet");
    return notice(
      "bad",
      "The debate finished, but its packet could not be written",
      h("span", said(`${error} `), save),
    );
  }
  if (state === "failed") return notice("bad", "The run failed", error);
  return notice("warn", "The run was cancelled", `${saved}. Resuming it pays only for the rest.`);
}
