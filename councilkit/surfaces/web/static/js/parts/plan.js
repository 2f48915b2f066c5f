// A plan's three cards.

import { h, list } from "../dom.js";
import { count, seatColour, title, usd, when } from "../format.js";
import { LABELS, said, withCode } from "../words.js";
import { shortName } from "./models.js";
import { card, fact, seatName } from "./widgets.js";

/** @param {Plan} plan */
export function seats(plan) {
  const members = plan.seats.map((seat) => seat.role);
  const criteria = Object.entries(plan.criteria).map(([name, weight]) => `${name} × ${weight}`);
  const origin = ({ setting, value, from }) => {
    const [name, role] = setting.split(".");
    return from === "auto"
      ? `${title(role)}: ${value}.`
      : `${role ? title(role) : (LABELS[name] ?? title(name))}: ${value}, from ${from}.`;
  };
  function row(seat) {
    const price = plan.cost_by_seat[seat.role];
    const free = plan.reused ? "no more to pay" : "no charge";
    const how = h("small", [seat.family, seat.effort && `${seat.effort} effort`].filter(Boolean).join(", "));
    return h(
      "tr",
      { vars: seatColour(seat.role, members) },
      h("th", { scope: "row" }, seatName(seat.role)),
      h("td", shortName(`${seat.family}:${seat.model}`), how),
      h("td.align-right", price === undefined ? "price unknown" : price ? usd(price) : free),
    );
  }
  const phases = plan.phases.map((phase) => h("span", title(phase)));
  return card(
    `${title(plan.mode)}, ${plan.tier} tier`,
    plan.reason && h("p.muted", `Picked automatically: ${plan.reason}.`),
    list("ol.steps", phases),
    h("table.rows", h("tbody", [...plan.seats, plan.chair].filter(Boolean).map(row))),
    chips("Voting on", plan.options),
    chips("Scored on", criteria),
    plan.origins.length && h("p.hint", plan.origins.map(origin).join(" ")),
  );
}

/** @param {string} label @param {string[]} names */
const chips = (label, names, chip = "span.chip") =>
  names.length && h("p.chips", h("span.muted", label), ...names.map((name) => h(chip, name)));

/** @param {Plan} plan */
export function sent(plan) {
  const row = (name, amount) => h("tr", h("td", name), h("td.align-right.muted", amount));
  const named = (heading, items) => items.length && [h("h3.name", heading), list("ul.plain", items)];
  const { explore } = plan;
  const rows = [
    row("The question, the goal and the roles"),
    plan.sources.map(({ name, remark, tokens }) => row([name, remark && h("small", remark)], count(tokens, "token"))),
    explore &&
      row(
        [`Exploring ${explore.folder}`, h("small", "A map of its files, and any of them that the seats ask for")],
        `up to ${count(explore.tokens, "token")}`,
      ),
    explore?.experiments &&
      row(
        ["Experiments", h("small", "The output of commands that the seats write, run here in a sandbox")],
        `up to ${count(explore.experiments.tokens, "token")}`,
      ),
    plan.urls.map((url) => row(url, "to be fetched")),
  ];
  const answers = plan.answers.map(({ question, answer }) => `${question} ${answer}`);
  return card(
    "What leaves this machine",
    chips("Sent to", plan.hosts, "code.chip") || h("p", "This is sent to no provider."),
    h("table.rows", h("tbody", rows)),
    plan.search && h("p", `The search “${plan.search.query}” goes to ${plan.search.host}.`),
    named("Your answers", answers),
    named("Earlier decisions that the seats will see", plan.prior.map(withCode)),
    named("Left out", plan.left_out.map(said)),
  );
}

/** @param {Plan} plan */
export function cost(plan) {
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
      plan.supersedes && fact("Once accepted, replaces", plan.supersedes),
      plan.packet && fact("Packet", plan.packet.split(/[\\/]/).slice(-2).join("/")),
    ),
  ];
}
