// The result's pictures. Each also says in words or numbers what it shows in colour.

import { h, list } from "../dom.js";
import { seatColour, title, usd } from "../format.js";

const [LANE_HEAD, ROW, LANE_GAP] = [34, 30, 12]; // pixels
const SHORT_NAME = 17; // characters

// A lane for each option, and a line for each seat through the rounds.
/** @param {{ phase: string, votes: Map<string, string> }[]} rounds @param {string[]} members @param {Map<string, string>} marks */
export function voteChart(rounds, members, marks) {
  const [decision] = marks.keys();
  const voters = (round, option) => members.filter((role) => (round.votes.get(role) ?? null) === option);
  const cast = new Set(rounds.flatMap((round) => members.map((role) => round.votes.get(role) ?? null)));
  for (const option of marks.keys()) cast.add(option);
  const rank = (option) =>
    option === null ? -1 : option === decision ? members.length + 1 : voters(rounds.at(-1), option).length;
  const order = [...cast].sort((one, other) => rank(other) - rank(one));

  // A lane has room for only the start of a long name, so the lanes are then numbered, and named in full below.
  const named = order.filter((option) => option !== null);
  const numbered = named.some((option) => option.length > SHORT_NAME);
  /** @type {Record<string, number[]>} */
  const heights = Object.fromEntries(members.map((role) => [role, []])); // of each seat's pill, round by round
  let top = 0;
  const lanes = order.map((option) => {
    const rows = Math.max(...rounds.map((round) => voters(round, option).length));
    rounds.forEach((round, at) => {
      voters(round, option).forEach((role, row) => (heights[role][at] = top + LANE_HEAD + (row + 0.5) * ROW));
    });
    const height = LANE_HEAD + rows * ROW + (rows ? 8 : 0);
    const tally = rounds.map((round) => voters(round, option).length).join(" → ");
    const chosen = option !== null && option === decision;
    const name = h("b", option === null ? "No vote" : numbered ? `${named.indexOf(option) + 1}. ${option}` : option);
    const labels = [name, option !== null && marks.has(option) && h("small", marks.get(option)), h("span", tally)];
    const lane = h("div.lane", { vars: { top, height }, "data-chosen": chosen }, labels);
    top += height + LANE_GAP;
    return lane;
  });

  const x = (at) => ((at + 0.5) / rounds.length) * 100;
  function line(role) {
    const ys = heights[role];
    const curves = ys.slice(1).map((y, at) => `C${x(at + 0.5)},${ys[at]} ${x(at + 0.5)},${y} ${x(at + 1)},${y}`);
    return h("path", { d: `M${x(0)},${ys[0]} ${curves.join(" ")}`, vars: seatColour(role, members) });
  }
  const pills = (role) =>
    heights[role].map((y, at) => h("span.pill", { vars: { x: x(at), y, ...seatColour(role, members) } }, title(role)));
  const story = (role) =>
    `${title(role)}: ${rounds.map((round) => round.votes.get(role) ?? "no vote").join(", then ")}.`;
  const height = top - LANE_GAP;
  const about = { role: "img", "aria-label": members.map(story).join(" "), vars: { rounds: rounds.length, height } };
  const phases = rounds.map((round) => h("span", title(round.phase)));
  const lines = h("svg", { viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none" }, members.map(line));
  const plot = h("div.plot", lanes, lines, members.map(pills));
  const chart = h("div.scrolls", { tabindex: 0 }, h("div.votes", about, h("div.rounds", phases), plot));
  const whole = named.map((option) => h("bdi", option));
  return [chart, numbered && list("ol.legend", whole)];
}

// The standings come best first, by mean place. The mean score only breaks a tie.
/** @param {Review} review @param {string[]} members */
export function scoreGrid({ standings, scores, agreement, low }, members) {
  const scorers = Object.keys(scores);
  function cell(score) {
    return score === undefined
      ? h("td.blank", { "aria-label": "not scored" }, "–")
      : h("td", { vars: { share: score / 10 } }, score.toFixed(1));
  }
  function row({ role, place, score }) {
    const level = standings.filter((other) => other.place === place && other.score === score);
    const rank = `${standings.indexOf(level[0]) + 1}${level.length > 1 ? " (tied)" : ""}`;
    const name = h("th", { scope: "row", vars: seatColour(role, members) }, h("span.seat", h("b", title(role))));
    return h(
      "tr",
      name,
      h("td.mean.rank", rank),
      scorers.map((scorer) => cell(scores[scorer][role])),
      h("td.mean", place.toFixed(1)),
      h("td.mean", score.toFixed(1)),
    );
  }
  const head = ["Answer of", "Rank", ...scorers.map(title), "Mean place", "Mean score"].map((name) =>
    h("th", { scope: "col" }, name),
  );
  const agreed =
    agreement === null
      ? "Agreement could not be measured."
      : `Agreement is ${agreement.toFixed(2)} of 1${low ? ": so low that the order means little" : ""}.`;
  return [
    h("div.scrolls", { tabindex: 0 }, h("table.scores", h("thead", h("tr", head)), h("tbody", standings.map(row)))),
    h("p.hint", `A shaded column is one member's blind marks, out of 10. The rank goes by mean place. ${agreed}`),
  ];
}

/** @param {RunRecord} record @param {string[]} members */
export function costBars(record, members) {
  const most = Math.max(...Object.values(record.cost_by_seat));
  const has = (basis, role) => record.bill.some((charge) => charge.basis === basis && (!role || charge.role === role));
  function row(role) {
    const cost = record.cost_by_seat[role];
    const vars = { ...seatColour(role, members), share: most && cost / most };
    const amount = h("span.align-right", has("unknown", role) ? "unknown" : usd(cost));
    return h("li", { vars }, h("span", title(role)), h("div.meter"), amount);
  }
  const total =
    usd(record.cost_usd) +
    (has("estimated") ? ", partly estimated" : "") +
    (has("unknown") ? ", plus calls of unknown cost" : "");
  return [
    h("ul.costs", [...members, "chair"].filter((role) => role in record.cost_by_seat).map(row)),
    h(
      "p.hint",
      `${record.earlier_cost_usd ? "For the last round" : "In all"} ${total}. The estimate was ${usd(record.estimate_usd)}.`,
    ),
  ];
}
