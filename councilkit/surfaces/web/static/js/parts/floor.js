// A live run's phases, and in each a card for every seat that has been called.

import { h } from "../dom.js";
import { clock, title } from "../format.js";
import { experimentCard } from "./experiment.js";
import { shortName } from "./models.js";
import { phaseSection, speechCard } from "./speech.js";
import { card, notice } from "./widgets.js";

/** @typedef {ReturnType<typeof speechCard> & { since?: number, began?: number }} Card */

const AT_WORK = ["waiting", "thinking", "writing", "retrying"];

export class Floor {
  following = true; // the page moves down to each new phase, until the reader takes over
  saved = 0; // calls
  #plan;
  /** @type {Map<string, Map<string, Card>>} */
  #phases = new Map();
  #votes = new Map();
  #steps = new Map();
  /** @type {HTMLElement | undefined} */
  #found;
  /** @type {Map<string, { experiment: Experiment, element: HTMLElement }>} */
  #experiments = new Map();

  /** @param {Plan} plan */
  constructor(plan) {
    this.#plan = plan;
    this.steps = h("ol.steps", { "aria-label": "Phases" }, ...plan.phases.map((phase) => this.#step(phase)));
    // A member who reads the others first has no view of its own to add, and cannot score or reconsider blind.
    const show = h("button.link", { onclick: () => this.unveil() }, "Show it anyway");
    const why = "Whoever answers a relay seat sees only what a model in that seat would. ";
    this.element = h(
      "div.live",
      plan.seats.some((seat) => seat.family === "relay") &&
        h("div.veil", notice("info", "What the members say is hidden until the last has spoken", h("span", why, show))),
      h("p.muted.idle", "Waiting for the first call. Runs beyond the server's limit take their turn."),
    );
  }

  unveil() {
    this.element.querySelector(".veil")?.remove();
  }

  /** @param {RunEvent} event */
  take(event) {
    const { kind, role, phase, text, at } = event;
    if (event.experiment) return this.#show(event.experiment);
    if (kind === "found") return this.#list(event);
    const card = (this.#phases.get(phase) ?? this.#open(phase, role, at)).get(role);
    if (!card) return;
    if (event.authors) card.nameAuthors(event.authors);
    if (kind === "text") {
      if (card.state !== "writing") card.setState("writing");
      card.write(text);
    } else if (kind === "started") {
      card.began ??= at; // the deadline covers all its tries
      card.setState("thinking");
      card.clear(); // of what a failed try had written
    } else if (kind === "done" || kind === "reused") {
      this.saved++;
      const unread =
        role === "chair"
          ? "This reply could not be read."
          : "No vote or score could be read in this reply, so none is counted.";
      if (event.readable) card.setState(text ? "flawed" : kind, text && `This reply ${text}.`);
      else card.setState("unreadable", unread);
      card.finish(event, this.#votes.get(role));
      if (event.vote) this.#votes.set(role, event.vote);
    } else {
      card.setState(kind === "retry" ? "retrying" : kind, text);
    }
    if (kind !== "text") this.showTimes();
  }

  showTimes() {
    const now = Date.now() / 1000;
    for (const [role, card] of [...this.#phases.values()].flatMap((cards) => [...cards])) {
      const deadline = this.#plan.deadlines[role];
      const spent = clock(Math.max(now - (card.began ?? card.since ?? now), 0));
      const limit = deadline ? `${card.began ? " of" : ", then up to"} ${clock(deadline)}` : ", no deadline";
      card.time.textContent = AT_WORK.includes(card.state) ? spent + limit : "";
    }
  }

  /** @param {string} state */
  close(state) {
    this.element.querySelector(".idle")?.remove();
    if (state === "finished") {
      this.unveil();
      for (const [phase, step] of this.#steps) if (!this.#phases.has(phase)) step.remove(); // it was not needed
    }
    this.#leaveStep(state === "finished" ? "done" : "stopped");
    for (const cards of this.#phases.values()) {
      for (const card of cards.values()) if (AT_WORK.includes(card.state)) card.setState("stopped");
    }
    for (const { experiment } of this.#experiments.values()) if (experiment.exit === null) this.#show(experiment, true);
    this.showTimes();
  }

  // It comes as it starts, and again with its result.
  /** @param {Experiment} experiment */
  #show(experiment, stopped = false) {
    const [shown, element] = [this.#experiments.get(experiment.id), experimentCard(experiment, stopped)];
    if (shown) shown.element.replaceWith(element);
    else this.element.append(element);
    this.#experiments.set(experiment.id, { experiment, element });
  }

  /** @param {RunEvent} event */
  #list({ text, refused }) {
    if (!this.#found) {
      this.#found = h("ul.plain.found", { "aria-live": "polite" });
      this.element.append(card("Evidence, as it is read", this.#found));
    }
    this.#found.append(h(refused ? "li.trouble" : "li", text.charAt(0).toUpperCase() + text.slice(1)));
  }

  /** @param {string} phase */
  #step(phase) {
    const step = h("li", h("span", title(phase)));
    this.#steps.set(phase, step);
    return step;
  }

  /** @param {string} state */
  #leaveStep(state) {
    const step = this.steps.querySelector("[aria-current]");
    step?.removeAttribute("aria-current");
    step?.setAttribute("data-state", state);
  }

  // A phase is the chair's or the members'. One who was lost is not called again.
  /** @param {string} phase @param {string} firstRole @param {number} since */
  #open(phase, firstRole, since) {
    const { seats, chair } = this.#plan;
    const members = seats.map((seat) => seat.role);
    const isLost = ({ role }) => [...this.#phases.values()].some((cards) => cards.get(role)?.state === "lost");
    const called = firstRole === "chair" && chair ? [chair] : seats.filter((seat) => !isLost(seat));
    /** @type {Map<string, Card>} */
    const cards = new Map();
    for (const { role, family, model } of called) {
      const card = Object.assign(speechCard({ role, model: shortName(`${family}:${model}`), phase, members }), {
        since,
      });
      card.setState("waiting");
      cards.set(role, card);
    }
    this.#phases.set(phase, cards);
    this.#found = undefined;
    if (firstRole === "chair" && phase === this.#plan.phases.at(-1)) this.unveil();
    this.element.querySelector(".idle")?.remove();
    const section = phaseSection(title(phase), [...cards.values()]);
    this.element.append(section);
    if (this.following && this.#phases.size > 1) section.scrollIntoView();
    if (!this.#steps.has(phase)) this.steps.append(this.#step(phase));
    this.#leaveStep("done");
    this.#steps.get(phase).ariaCurrent = "step";
    return cards;
  }
}
