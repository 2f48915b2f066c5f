// A plan's three cards.

import { h } from "../dom.js";
import { count, seatColour, title, usd, when } from "../format.js";
import { LABELS, said, withCode } from "../words.js";
import { shortName } from "./models.js";
import { card, fact, seatName } from "./widgets.js";

/** @param {Plan} plan */
export function seats(plan) {
  const members = plan.seats.map((seat) => seat.role);
  const criteria = Object.entries(plan.criteria);
  const origin = ({ setting, value, from }) => {
    const [name, role] = setting.split(".");
    return from === "auto"
      ? `${title(role)}: ${value}.`
      : `${role ? title(role) : (LABELS[name] ?? title(name))}: ${value}, from ${from}.`;
  };
  function row(seat) {
    const price = plan.cost_by_seat[seat.role];
    return h(
      "tr",
      { vars: seatColour(seat.role, members) },
      h("th", { scope: "row" }, seatName(seat.role)),
      h(
        "td",
        shortName(`${seat.family}:${seat.model}`),
        h("small", [seat.family, seat.effort && `${seat.effort} effort`].filter(Boolean).join(", ")),
      ),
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
    criteria.length &&
      h(
        "p.chips",
        h("span.muted", "Scored on"),
        criteria.map(([name, weight]) => h("span.chip", `${name} × ${weight}`)),
      ),
    plan.origins.length && h("p.hint", plan.origins.map(origin).join(" ")),
  );
}

/** @param {Plan} plan */
export function sent(plan) {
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
      : h("p", "This is sent to no provider."),
    h(
      "table.rows",
      h(
        "tbody",
        row("The question, the goal and the roles"),
        plan.sources.map((source) =>
          row([source.name, source.remark && h("small", source.remark)], count(source.tokens, "token")),
        ),
        plan.urls.map((url) => row(url, "to be fetched")),
      ),
    ),
    plan.search && h("p", `The search “${plan.search.query}” goes to ${plan.search.host}.`),
    list(
      "Your answers",
      plan.answers.map(({ question, answer }) => `${question} ${answer}`),
    ),
    list("Earlier decisions that the seats will see", plan.prior.map(withCode)),
    list("Left out", plan.left_out.map(said)),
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
