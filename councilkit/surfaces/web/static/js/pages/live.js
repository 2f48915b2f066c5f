// A run as it happens. All of it is drawn from the run's events, so a reload only replays them.

import { events, get, post } from "../api.js";
import { download, fill, h } from "../dom.js";
import { draft, labelled, newQuestion } from "../draft.js";
import { title, usd } from "../format.js";
import { phaseSection, speechCard } from "../parts/speech.js";
import { badge, notice } from "../parts/widgets.js";

const AT_WORK = ["waiting", "thinking", "writing", "retrying"];

export async function livePage(id, signal) {
  const path = `runs/${encodeURIComponent(id)}`;
  const { plan, state, record } = await get(path, signal);
  if (!plan) return location.replace(record ? `#/packet/${record.run}` : "#/history"); // it ended long ago
  const floor = new Floor(plan);
  const [status, money, action] = [h("span", { role: "status" }), h("span.money"), h("span")];
  const [notes, connection, outcome] = [h("div"), h("div"), h("div")];
  const showState = (now) => status.firstChild?.dataset.state === now || fill(status, badge(now));
  let spent = 0;
  // The page moves down to each new phase, until the reader takes over.
  for (const kind of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(kind, () => (floor.following = false), { signal, passive: true });
  }

  function showMoney(now) {
    spent = Math.max(spent, now);
    fill(money, h("b", usd(spent)), ` of about ${usd(plan.spent_usd + plan.estimate_usd)}`);
  }

  async function cancel() {
    await post(`${path}/cancel`).catch((error) => fill(connection, notice("bad", "Not cancelled", error.message)));
  }

  async function end(how) {
    floor.close(how);
    showState(how);
    fill(action);
    const run = await get(path, signal).catch(() => ({ id, state: how })); // the server may have just stopped
    fill(outcome, ending(run));
    if (!signal.aborted && (floor.following || !run.record)) scrollTo(0, 0);
    if (run.record) {
      if (run.record.degraded.length) showState("degraded");
      if (draft.run === id) newQuestion();
      fill(action, h("a.button.primary", { href: `#/packet/${run.record.run}` }, "Read the result"));
    }
  }

  async function watch() {
    for await (const event of events(encodeURIComponent(id), signal)) {
      if (event.spent_usd > spent) showMoney(event.spent_usd);
      if (event.kind === "connected") fill(connection);
      else if (event.kind === "disconnected")
        fill(connection, notice("warn", "The connection is lost", "Trying again."));
      else if (event.kind === "ended") await end(event.state);
      else if (event.kind === "note") notes.append(notice("info", title(event.role || "note"), event.text));
      else {
        showState("running");
        floor.take(event);
      }
    }
  }

  showState(state);
  showMoney(plan.spent_usd);
  fill(action, h("button.button", { onclick: cancel }, "Cancel the run"));
  watch().catch((error) => {
    if (signal.aborted) return;
    floor.close("cancelled");
    showState("unfinished");
    fill(action, h("a.button", { href: "#/history" }, "Open the history"));
    fill(connection, notice("bad", "This run can no longer be followed", error.message));
  });
  return [
    h("header.heading", h("p.label", `${title(plan.mode)}, ${plan.tier} tier`), h("h1", { dir: "auto" }, plan.topic)),
    h("div.bar", floor.steps, h("div.actions", status, money, action)),
    connection,
    outcome,
    notes,
    floor.element,
  ];
}

function ending({ id, state, record, error, markdown }) {
  if (record) {
    return [
      record.degraded.length && notice("warn", "Degraded", record.degraded),
      record.against_majority && notice("warn", "The chair decided against the majority", record.vote),
      record.decision && notice("info", `Decision: ${record.decision}`, record.vote),
    ];
  }
  if (markdown) {
    const save = h("button.link", { onclick: () => download("packet.md", markdown) }, "Download the packet");
    return notice("bad", "The debate finished, but its packet could not be written", h("span", `${error} `, save));
  }
  const resume = draft.run === id && h("a", { href: "#/plan" }, "Plan the rest");
  if (state === "failed") return notice("bad", "The run failed", h("span", `${labelled(error ?? "")} `, resume));
  if (state === "finished") return notice("info", "The run finished", "Its result is in the history.");
  return notice(
    "warn",
    "The run was cancelled",
    h("span", "Finished calls are saved, and the same question pays only for the rest. ", resume),
  );
}

// The phases, and in each a card for every seat that has been called.
class Floor {
  following = true;
  #plan;
  #phases = new Map(); // phase -> role -> card
  #votes = new Map();
  #steps = new Map();

  constructor(plan) {
    this.#plan = plan;
    this.steps = h(
      "ol.steps",
      { "aria-label": "Phases" },
      plan.phases.map((phase) => this.#step(phase)),
    );
    this.element = h(
      "div.live",
      h("p.muted.idle", "Waiting for the first call. Runs beyond the server's limit take their turn."),
    );
  }

  take({ kind, role, phase, text, html, vote }) {
    const card = this.#card(phase, role);
    if (kind === "text") {
      if (card.state !== "writing") card.setState("writing");
      card.write(text);
    } else if (kind === "started") {
      card.setState("thinking");
      card.clear(); // of what a failed try had written
    } else if (kind === "done" || kind === "reused") {
      card.setState(text ? "flawed" : kind, text && `This reply ${text}.`);
      card.finish(html, vote, this.#votes.get(role));
      if (vote) this.#votes.set(role, vote);
    } else {
      card.setState(kind === "retry" ? "retrying" : kind, text);
    }
  }

  close(state) {
    this.element.querySelector(".idle")?.remove();
    this.#leaveStep(state === "finished" ? "done" : "stopped");
    for (const cards of this.#phases.values()) {
      for (const card of cards.values()) if (AT_WORK.includes(card.state)) card.setState("stopped");
    }
  }

  #step(phase) {
    const step = h("li", h("span", title(phase)));
    this.#steps.set(phase, step);
    return step;
  }

  #leaveStep(state) {
    const step = this.steps.querySelector("[aria-current]");
    if (!step) return;
    step.ariaCurrent = null;
    step.dataset.state = state;
  }

  #card(phase, role) {
    if (!this.#phases.has(phase)) this.#open(phase, role);
    return this.#phases.get(phase).get(role);
  }

  // A phase is the chair's or the members'. One who was lost is not called again.
  #open(phase, firstRole) {
    const { seats, chair } = this.#plan;
    const members = seats.map((seat) => seat.role);
    const isLost = ({ role }) => [...this.#phases.values()].some((cards) => cards.get(role)?.state === "lost");
    const called = firstRole === "chair" ? [chair] : seats.filter((seat) => !isLost(seat));
    const cards = new Map(called.map((seat) => [seat.role, speechCard({ ...seat, phase, members })]));
    for (const card of cards.values()) card.setState("waiting");
    this.#phases.set(phase, cards);
    this.element.querySelector(".idle")?.remove();
    const section = phaseSection(title(phase), [...cards.values()]);
    this.element.append(section);
    if (this.following && this.#phases.size > 1) section.scrollIntoView();
    if (!this.#steps.has(phase)) this.steps.append(this.#step(phase));
    this.#leaveStep("done");
    this.#steps.get(phase).ariaCurrent = "step";
  }
}
