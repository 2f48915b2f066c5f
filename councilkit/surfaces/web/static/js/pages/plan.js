// What a run, or the rest of one, will cost and send; and the one button that spends.

import { get, getOffer, getPastRun, post } from "../api.js";
import { fill, h } from "../dom.js";
import { draftFor, isComplete, number, questionBody } from "../draft.js";
import { address, count, title, usd } from "../format.js";
import { takeDrops } from "../parts/files.js";
import { ceilingField } from "../parts/lineup.js";
import { modelPicker, shortName } from "../parts/models.js";
import { cost, seats, sent } from "../parts/plan.js";
import { ask, card, empty, field, notice } from "../parts/widgets.js";

const REFUSALS = [402, 413, 422];

/** @type {Page} */
export async function planPage(key, signal) {
  const draft = draftFor(key);
  const { value } = draft;
  if (!isComplete(value)) return location.replace(draft.form);
  takeDrops(draft, signal, () => location.assign(draft.form));
  const back = () => h("a.button.large", { href: draft.form }, "Change something");
  const continued =
    value.earlier?.how === "continue" && (await get(`packets/${encodeURIComponent(value.earlier.name)}`, signal));
  try {
    const question = await questionBody(value, continued ? continued.open_questions : []);
    async function start(confirmation) {
      const run = await post("runs", { ...question, confirmation });
      draft.handOver(value, run.run);
      return run;
    }
    return planView(await post("plan", question), { label: "The plan", verb: "Convene", start, back, signal });
  } catch (error) {
    if (!REFUSALS.includes(error.status)) throw error;
    return h(
      "div.narrow",
      h("header.heading", h("h1", "This cannot be planned yet")),
      notice("bad", "Nothing was sent", error.message),
      back(),
    );
  }
}

// From the request that the server saved, so it works in any tab and after a restart.
/** @type {Page} */
export async function resumePage(id, signal) {
  const path = `runs/${encodeURIComponent(id)}`;
  const [past, live] = await Promise.all([getPastRun(id, signal), get(path, signal).catch(() => null)]);
  if (["queued", "running", "waiting"].includes(live?.state)) return location.replace(address("run", id));
  if (past && ["finished", "degraded"].includes(past.state)) return location.replace(address("packet", id));
  const draft = draftFor(`sent/${id}`);
  const edit = () => !draft.isNew && h("a.button.large", { href: draft.form }, "Edit the question");
  const leave = h("div.actions", edit(), h("a.button.large", { href: "#/history" }, "Open the history"));
  if (!past)
    return empty("h1", "No such run is saved", "If it was stopped before its first call, nothing was spent.", leave);

  const page = h("div");
  const calls = past.saved_calls;
  const saved = `${count(calls, "finished call")} ${calls === 1 ? "is" : "are"} saved, for ${usd(past.cost_usd)}.`;
  /** @param {Plan} plan @param {Record<string, any>} changes */
  function draw(plan, changes) {
    const start = (confirmation) => post(`${path}/resume`, { ...changes, confirmation });
    const onclick = async () => adjust(await getOffer(signal), plan, changes, path, draw);
    const back = () => [h("button.button.large", { onclick }, "Change a model or a limit"), edit()];
    const reuse =
      plan.reused < calls
        ? `This plan can reuse ${plan.reused || "none"} of them.`
        : "Resuming pays only for the rest.";
    const intro = notice(plan.reused < calls ? "warn" : "info", "This run stopped before the end", `${saved} ${reuse}`);
    return fill(page, planView(plan, { label: "The rest of the run", verb: "Resume", start, back, signal, intro }));
  }
  try {
    return draw(await post(`${path}/plan`), {});
  } catch (error) {
    if (!REFUSALS.includes(error.status)) throw error;
    return h(
      "div.narrow",
      h("header.heading", h("h1", { dir: "auto" }, past.topic), h("p", saved)),
      notice("warn", "It cannot be resumed from here", error.message),
      leave,
    );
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
