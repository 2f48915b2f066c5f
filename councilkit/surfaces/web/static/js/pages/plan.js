// What a run, or the rest of one, will cost and send; and the one button that spends.

import { getOffer, getRuns, post } from "../api.js";
import { fill, h, refresh } from "../dom.js";
import { draftFor, isComplete, number, planOf } from "../draft.js";
import { address, callsSaved, hasResult, title, usd } from "../format.js";
import { takeDrops } from "../parts/files.js";
import { ceilingField } from "../parts/lineup.js";
import { modelPicker, shortName } from "../parts/models.js";
import { cost, seats, sent } from "../parts/plan.js";
import { ask, card, empty, field, notice } from "../parts/widgets.js";

/** @type {Page} */
export async function planPage(key, signal) {
  const draft = draftFor(key);
  const { value, planned } = draft;
  draft.planned = undefined; // a later visit plans afresh
  if (!isComplete(value)) return location.replace(draft.form);
  takeDrops(draft, signal, () => location.assign(draft.form));
  const back = () => h("a.button.large", { href: draft.form }, "Change something");
  async function start(confirmation, question) {
    const run = await post("runs", { ...question, confirmation });
    draft.handOver(value, run.run);
    if (document.querySelector("form.compose")) refresh(); // it was opened meanwhile, and may still offer this question
    return run;
  }
  try {
    const { question, plan } = planned?.value === value ? planned : await planOf(value);
    const convene = (confirmation) => start(confirmation, question);
    return planView(plan, { label: "The plan", verb: "Convene", start: convene, back, signal });
  } catch (error) {
    return refused(error, h("h1", "This cannot be planned yet"), "Nothing was sent", back());
  }
}

/** @param {import("../api.js").ApiError} error @param {unknown} heading @param {string} outcome @param {Node} leave @param {unknown} [advice] */
function refused(error, heading, outcome, leave, advice) {
  if (![402, 413, 422].includes(error.status)) throw error;
  return h("div.narrow", h("header.heading", heading), notice("bad", outcome, error.message, advice), leave);
}

// From the request that the server saved, so it works in any tab and after a restart.
/** @type {Page} */
export async function resumePage(id, signal) {
  const path = `runs/${encodeURIComponent(id)}`;
  const runs = await getRuns(signal);
  const past = runs.past.find((run) => run.id === id);
  if (runs.going.some((run) => run.run === id)) return location.replace(address("run", id));
  if (hasResult(past) && !past?.resumable) return location.replace(address("packet", id));
  const draft = draftFor(`sent/${id}`);
  const edit = () => !draft.isNew && h("a.button.large", { href: draft.form }, "Edit the question");
  const leave = h("div.actions", edit(), h("a.button.large", { href: "#/history" }, "Open the history"));
  if (!past)
    return empty("h1", "No such run is saved", "If it was stopped before its first call, nothing was spent.", leave);

  const page = h("div");
  const calls = past.saved_calls;
  const saved = `${callsSaved(calls)}, for ${usd(past.cost_usd)}.`;
  /** @param {Plan} plan @param {Record<string, any>} changes */
  function draw(plan, changes) {
    const start = (confirmation) => post(`${path}/resume`, { ...changes, confirmation });
    const onclick = async () => adjust(await getOffer(signal), plan, changes, path, draw);
    const back = () => [h("button.button.large", { onclick }, "Change a model or a limit"), edit()];
    const reuse =
      plan.reused < calls
        ? `This plan can reuse ${plan.reused || "none"} of them.`
        : "Resuming pays only for the rest.";
    const what = hasResult(past) ? "This run ended with no verdict" : "This run stopped before the end";
    const intro = notice(plan.reused < calls ? "warn" : "info", what, `${saved} ${reuse}`);
    return fill(page, planView(plan, { label: "The rest of the run", verb: "Resume", start, back, signal, intro }));
  }
  try {
    return draw(await post(`${path}/plan`), {});
  } catch (error) {
    const terminal = `In a terminal, \`council resume ${id}\` can give it other models, files and limits.`;
    const heading = [h("h1", { dir: "auto" }, past.topic), h("p", saved)];
    return refused(error, heading, "It cannot be resumed from here", leave, !error.message.includes(id) && terminal);
  }
}

/** @param {Offer} offer @param {Plan} plan @param {Record<string, any>} changes @param {string} path @param {(plan: Plan, changes: object) => void} draw */
function adjust(offer, plan, changes, path, draw) {
  const assign = { ...changes.assign };
  const models = [...plan.seats, ...(plan.chair ? [plan.chair] : [])].map(({ role, family, model }) => {
    const pick = (name) => (name ? (assign[role] = name) : delete assign[role]);
    const usual = assign[role] ? "As it was" : shortName(`${family}:${model}`);
    return h("li", h("b", title(role)), modelPicker(offer, { role, usual, picked: assign[role], pick }));
  });
  const timeout = h("input", { type: "number", name: "timeout", min: 1, value: changes.timeout });
  ask({
    heading: "Change a model or a limit",
    text: "A member with another model makes its calls again, and so do the phases that heard it. You see the new cost first.",
    fields: [
      h("ul.seats", models),
      h(
        "div.limits",
        ceilingField(offer, changes.max_cost, plan.ceiling_usd, () => {}),
        field("Time limit", timeout, "seconds a call"),
      ),
    ],
    action: "See the plan",
    async submit(typed) {
      const wanted = { assign, max_cost: number(typed.max_cost), timeout: number(typed.timeout) };
      return { wanted, plan: await post(`${path}/plan`, wanted) };
    },
    then: ({ plan, wanted }) => draw(plan, wanted),
  });
}

/**
 * @param {Plan} first
 * @param {{ label: string, verb: string, start: (confirmation: string) => Promise<Run>, back: () => unknown,
 *   signal: AbortSignal, intro?: Node }} how
 */
function planView(first, { label, verb, start, back, signal, intro }) {
  const page = h("div");

  /** @param {Plan} plan @param {HTMLElement} [changed] */
  function draw(plan, changed) {
    const problem = h("div");
    const price = plan.estimate_usd ? ` for about ${usd(plan.estimate_usd)}` : "";
    const confirm = h("button.button.primary.large", { disabled: Boolean(plan.refusal), onclick }, verb + price);

    async function onclick() {
      confirm.disabled = true;
      fill(problem, h("p.muted", { role: "status" }, "Reading the keys. 1Password may ask you to approve."));
      try {
        const run = await start(plan.confirmation);
        if (!signal.aborted) location.replace(address("run", run.run)); // so that Back does not lead to this button again
      } catch (error) {
        if (error.plan) return draw(error.plan, notice("bad", "Look again before you confirm", error.message));
        const heading = error.status ? "The run did not start" : "Look in the history before you try again";
        fill(problem, notice("bad", heading, error.message));
        confirm.disabled = false;
      }
    }

    fill(
      page,
      h(
        "header.heading",
        h("p.label", label),
        h("h1", { dir: "auto" }, plan.topic),
        plan.goal && h("p", `Goal: ${plan.goal}`),
      ),
      intro,
      changed,
      plan.refusal && notice("bad", "This run cannot go ahead", plan.refusal),
      plan.warnings.length && notice("warn", "Before you confirm", plan.warnings),
      h(
        "div.columns",
        h("div.stack", seats(plan), sent(plan)),
        card("The cost", cost(plan), h("div.stack.confirm", problem, confirm, back())),
      ),
    );
    changed?.focus();
  }

  draw(first);
  return page;
}
