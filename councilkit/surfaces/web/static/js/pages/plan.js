// What the run will cost and send, and the one button that spends.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { explain, isComplete, modes, questionBody, update } from "../draft.js";
import { count, seatColour, title, usd, when } from "../format.js";
import { card, notice, seatName } from "../parts/widgets.js";

const back = () => h("a.button.large", { href: "#/new" }, "Change something");

export async function planPage(_, signal) {
  if (!isComplete()) return location.replace("#/new");
  if (!modes.size) for (const row of (await get("models", signal)).modes) modes.set(row.name, row); // after a reload
  const question = questionBody();
  const page = h("div");

  function draw(plan, change) {
    const problem = h("div");
    const label = plan.estimate_usd ? `Convene for about ${usd(plan.estimate_usd)}` : "Convene";
    const confirm = h("button.button.primary.large", { disabled: Boolean(plan.refusal), onclick: start }, label);

    async function start() {
      confirm.disabled = true;
      fill(problem, h("p.muted", { role: "status" }, "Reading the keys. 1Password may ask you to approve."));
      try {
        const run = await post("runs", { ...question, confirmation: plan.confirmation });
        update({ run: run.id });
        if (!signal.aborted) location.replace(`#/run/${run.id}`); // so that Back does not lead to this button again
      } catch (error) {
        if (error.plan) {
          draw(error.plan, error.message).querySelector("[role=alert]").focus();
        } else {
          const heading = error.status ? "The run did not start" : "Look in the history before you try again";
          fill(problem, notice("bad", heading, explain(error)));
          confirm.disabled = false;
        }
      }
    }

    const changed = change && notice("bad", "Look again before you confirm", change);
    changed?.setAttribute("tabindex", -1);
    return fill(
      page,
      h("header.heading", h("p.label", "The plan"), h("h1", { dir: "auto" }, plan.topic), h("p", `Goal: ${plan.goal}`)),
      changed,
      plan.refusal && notice("bad", "This run cannot go ahead", plan.refusal),
      plan.warnings.length && notice("warn", "Before you confirm", plan.warnings),
      h(
        "div.columns",
        h("div.stack", seats(plan), sent(plan)),
        card("The cost", cost(plan), h("div.stack.confirm", problem, confirm, back())),
      ),
    );
  }

  try {
    return draw(await post("plan", question));
  } catch (error) {
    if (![413, 422].includes(error.status)) throw error;
    return h(
      "div.narrow",
      h("header.heading", h("h1", "This cannot be planned yet")),
      notice("bad", "Nothing was sent", explain(error)),
      back(),
    );
  }
}

function seats(plan) {
  const members = plan.seats.map((seat) => seat.role);
  function row(seat) {
    const price = plan.cost_by_seat[seat.role];
    return h(
      "tr",
      { vars: seatColour(seat.role, members) },
      h("th", { scope: "row" }, seatName(seat.role)),
      h("td", seat.model, h("small", [seat.family, seat.effort && `${seat.effort} effort`].filter(Boolean).join(", "))),
      h("td.align-right", price === undefined ? "price unknown" : price ? usd(price) : "no charge"),
    );
  }
  return card(
    `${title(plan.mode)}, ${plan.tier} tier`,
    plan.reason && h("p.muted", `Picked automatically: ${plan.reason}.`),
    h(
      "ol.steps",
      plan.phases.map((phase) => h("li", h("span", title(phase)))),
    ),
    h("table.rows", h("tbody", [...plan.seats, plan.chair].filter(Boolean).map(row))),
    plan.options.length &&
      h(
        "p.chips",
        h("span.muted", "Voting on"),
        plan.options.map((option) => h("span.chip", option)),
      ),
  );
}

function sent(plan) {
  const row = (name, amount) => h("tr", h("td", name), h("td.align-right.muted", amount));
  const list = (heading, items) =>
    items.length && [
      h("h3.name", heading),
      h(
        "ul.plain",
        items.map((item) => h("li", item)),
      ),
    ];
  return card(
    "What leaves this machine",
    plan.hosts.length
      ? h(
          "p.chips",
          h("span.muted", "Sent to"),
          plan.hosts.map((host) => h("code.chip", host)),
        )
      : h("p", "The models run here, so this is sent to no provider."),
    h(
      "table.rows",
      h(
        "tbody",
        row("The question, the goal and the roles"),
        plan.sources.map((source) => row(source.name, count(source.tokens, "token"))),
      ),
    ),
    plan.search && h("p", `The search “${plan.search.query}” goes to ${plan.search.host}.`),
    list("Earlier decisions that the seats will see", plan.prior),
    list("Left out", plan.left_out),
  );
}

function cost(plan) {
  const fact = (name, value) => h("div", h("dt", name), h("dd", value));
  const unpriced = [...plan.seats, plan.chair].some((seat) => seat && !(seat.role in plan.cost_by_seat));
  return [
    h("p.figure", usd(plan.estimate_usd), h("small", unpriced ? "estimated, without the unpriced seats" : "estimated")),
    h("div.meter", { vars: { share: (plan.spent_usd + plan.estimate_usd) / plan.ceiling_usd } }),
    h(
      "dl.facts",
      fact("Ceiling", usd(plan.ceiling_usd)),
      fact("Calls planned", String(plan.calls - plan.reused)),
      (plan.reused || plan.spent_usd) &&
        fact("Already paid", `${usd(plan.spent_usd)}, ${count(plan.reused, "call")} reused`),
      fact("Prices of", when(plan.prices_dated)),
      plan.packet && fact("Packet", plan.packet.split(/[\\/]/).slice(-2).join("/")),
    ),
  ];
}
