// Who sits, on which models, and how they deliberate. The draft holds the choices; the server says what they come to.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { getSeating, noChoices, number } from "../draft.js";
import { seatColour, title, usd } from "../format.js";
import { EFFORTS, memberRoles, modelPicker, shortName } from "./models.js";
import { ask, field, notice, options, radios, seatName, tick, titled } from "./widgets.js";

/** @import { Draft } from "../draft.js" */

const MAX_MEMBERS = 16;
/** @param {Seating} seating */
const lacksChair = ({ seats }) => !seats.some((seat) => seat.role === "chair");
const kindOf = (tier) => (["local", "relay"].includes(tier) ? tier : "hosted");

/** @param {Offer} offer @param {string | undefined} value @param {number} usual @param {(value: string) => void} change */
export function ceilingField(offer, value, usual, change) {
  const range = { min: 0.001, max: offer.ceiling_usd, step: "any", placeholder: usual.toFixed(2) };
  const box = h("input", { type: "number", name: "max_cost", value, ...range, oninput: () => change(box.value) });
  return field("Ceiling", box, `up to ${usd(offer.ceiling_usd)}`);
}

/** @param {Offer} offer @param {Record<string, any>} saved */
export const usualCeiling = (offer, saved) => Math.min(saved.max_cost ?? Infinity, offer.ceiling_usd);

// A council that the server refuses, as it was asked for, so that the controls to mend it can still be drawn.
/** @param {Choices} choices @param {Offer} offer @param {Record<string, any>} defaults @returns {Seating} */
function unseated(choices, offer, defaults) {
  const preset = offer.presets[choices.preset ?? ""] ?? {};
  /** @type {Record<string, any>} */
  const saved = preset.exact ? { max_cost: defaults.max_cost, ...preset } : { ...defaults, ...preset };
  const mode = choices.mode ?? saved.mode ?? "debate";
  const named = choices.members ?? saved.members;
  const members = named && !named.includes("auto") ? named : offer.default_members;
  const seat = (role) => ({ role, wanted: saved.assign?.[role] ?? "The usual model", assigned: false, seated: null });
  return {
    mode,
    held_as: mode,
    tier: choices.tier ?? saved.tier ?? "standard",
    effort: saved.effort ?? null,
    rounds: saved.rounds ?? 1,
    ceiling_usd: usualCeiling(offer, saved),
    members,
    assign: {},
    seats: (choices.no_chair ? members : [...members, "chair"]).map(seat),
    warnings: [],
    problem: null,
    no_way_in: false,
  };
}

/** @param {Draft} draft @param {Offer} offer @param {Record<string, any>} defaults */
export async function lineupPanel(draft, offer, defaults) {
  const [controls, trouble, wayIn, saved] = [h("div.stack"), h("div"), h("div"), h("small", { role: "status" })];
  const choices = () => draft.value.lineup;
  let seating = unseated(choices(), offer, defaults);
  let refused = "";
  let latest = Promise.resolve();
  let drawn = "";

  function load() {
    const turn = (latest = getSeating(draft.value).then(
      (answer) => settle(answer, answer.problem ?? ""),
      (error) => settle(unseated(choices(), offer, defaults), error.message),
    ));
    function settle(answer, problem) {
      if (turn !== latest) return; // a slow answer must not replace a newer one
      [seating, refused] = [answer, problem];
      draw();
    }
    return turn;
  }

  /** @param {Partial<Choices>} changes */
  const set = (changes) => draft.update({ lineup: { ...choices(), ...changes } });

  /** @param {Partial<Choices>} changes */
  function change(changes) {
    set(changes);
    saved.textContent = "";
    return load();
  }

  // A hosted model must not slip into a run that is meant to stay on this machine. It comes back with a hosted tier.
  function chooseTier(tier) {
    const parked = { ...choices().parked, [kindOf(choices().tier ?? seating.tier)]: choices().assign };
    return change({ tier, parked, assign: parked[kindOf(tier)] ?? {}, kept: {} });
  }

  function usePreset(preset) {
    draft.update({ lineup: { ...noChoices(), max_cost: choices().max_cost } });
    return change({ preset: preset || undefined });
  }

  // A tier deals its models out by position, so those who stay are held to theirs.
  /** @param {Seating} now @param {string} role */
  async function remove(now, role) {
    const members = (choices().members ?? now.members).filter((other) => other !== role);
    const moving = now.seats.filter(
      (seat, at) => at > now.members.indexOf(role) && members.includes(seat.role) && !seat.assigned,
    );
    const held = offer.tiers[now.tier].members.length > 1 ? moving.map((seat) => [seat.role, seat.wanted]) : [];
    await change({ members, kept: { ...Object.fromEntries(held), ...choices().kept } });
    /** @type {HTMLElement | null} */ (controls.querySelector(".add"))?.focus();
  }

  /** @param {Seating} now */
  function addMembers(now) {
    const free = memberRoles(offer).filter((role) => !now.members.includes(role.name));
    ask({
      heading: "Add members",
      text: "Each role argues from one point of view, and each adds to the cost.",
      fields: h(
        "div.checks",
        free.map((role) => tick(title(role.name), { name: role.name }, role.summary)),
      ),
      action: "Add",
      submit(picked) {
        const members = [...now.members, ...Object.keys(picked)];
        if (members.length > MAX_MEMBERS) throw new Error(`A council has at most ${MAX_MEMBERS} members.`);
        return members;
      },
      then: (members) => change({ members }),
    });
  }

  /** @param {Seating} now @param {Mode} mode */
  function seatRows(now, mode) {
    return now.seats.map(({ role, wanted, seated }) => {
      const picked = choices().assign[role];
      function pick(model) {
        const { [role]: _, ...others } = choices().assign;
        change({ assign: model ? { ...others, [role]: model } : others });
      }
      const removable = now.members.includes(role) && now.members.length > mode.fewest_members;
      const onclick = () => remove(now, role);
      const instead = seated && (shortName(seated) === shortName(wanted) ? "the same model" : shortName(seated));
      return h(
        "li",
        { vars: seatColour(role, now.members), title: offer.roles.find((known) => known.name === role)?.summary },
        seatName(role),
        modelPicker(offer, { role, usual: picked ? "The usual model" : shortName(wanted), picked, pick }),
        removable && h("button.remove", { type: "button", "aria-label": `Remove ${role}`, onclick }, "×"),
        seated &&
          seated !== wanted &&
          h("small.trouble", `Not set up. Replaced by ${instead}, from ${seated.split(":")[0]}.`),
      );
    });
  }

  /** @param {Seating} now */
  function limits(now) {
    const mode = offer.modes.find((row) => row.name === now.mode);
    const { effort, rounds, max_cost } = choices();
    const usual = !effort && now.effort ? title(now.effort) : "Usual";
    const efforts = h(
      "select",
      { name: "effort", onchange: () => change({ effort: efforts.value || undefined }) },
      options([["", usual], ...titled(EFFORTS)], effort),
    );
    const [min, , max] = mode?.rounds ?? [];
    const box = h("input", {
      type: "number",
      name: "rounds",
      value: rounds,
      min,
      max,
      placeholder: now.rounds,
      oninput: () => set({ rounds: box.value }),
    });
    const checked = lacksChair(now);
    // Naming the mode brings back a chair that the preset leaves out.
    const chairless = { name: "no_chair", checked, onchange: () => change({ mode: now.mode, no_chair: !checked }) };
    return [
      mode?.chair === "optional" && tick("No chair", chairless, "Stop at the ranking"),
      h(
        "div.limits",
        field("Effort", efforts),
        max && field("Rounds", box),
        ceilingField(offer, max_cost, now.ceiling_usd, (value) => set({ max_cost: value })),
      ),
    ];
  }

  /** @param {Seating} now */
  function details(now) {
    const rowOf = (name) => offer.modes.find((row) => row.name === name) ?? offer.modes[0];
    const mode = rowOf(now.held_as);
    const chooseMode = (name) => change({ mode: name, rounds: undefined, no_chair: undefined });
    const modes = radios("Mode", titled(offer.modes.map((row) => row.name)), choices().mode ?? now.mode, chooseMode);
    for (const input of modes.querySelectorAll("input"))
      input.disabled = now.members.length === 1 && rowOf(input.value).fewest_members > 1;
    return [
      h("div.modes", modes, h("p.hint", rowOf(now.mode).help)),
      h("div.modes", radios("Tier", titled(Object.keys(offer.tiers)), choices().tier ?? now.tier, chooseTier)),
      h(
        "div",
        h("span.name", "Seats"),
        h("ul.seats", seatRows(now, mode)),
        !mode.alone && h("button.link.add", { type: "button", onclick: () => addMembers(now) }, "+ Add members"),
      ),
      limits(now),
    ];
  }

  function draw() {
    const { rounds, max_cost, ...shown } = choices();
    const state = JSON.stringify([seating, refused, shown, offer.presets]);
    if (state === drawn) return;
    drawn = state;
    const nameOf = (element) =>
      element.ariaLabel ?? (element.type === "radio" ? element.value : element.name || element.textContent);
    const focused = controls.contains(document.activeElement) && nameOf(document.activeElement);
    const presets = h(
      "select",
      { name: "preset", onchange: () => usePreset(presets.value) },
      options([["", "None"], ...titled(Object.keys(offer.presets))], shown.preset),
    );
    const save = h("button.button", { type: "button", onclick: savePreset }, "Save as preset");
    fill(controls, h("div.preset", field("Preset", presets), save), saved, details(seating));
    const again = [...controls.querySelectorAll("input, select, button")].find(
      (element) => nameOf(element) === focused,
    );
    /** @type {HTMLElement | undefined} */ (again)?.focus();
    const stuck = seating.no_way_in && refused === seating.problem;
    const reset = h("button.link", { type: "button", onclick: () => usePreset("") }, "Go back to the usual council");
    const chose = Object.values(shown).some((value) => value && Object.keys(value).length);
    fill(wayIn, stuck && waysIn(seating));
    fill(
      trouble,
      refused && !stuck
        ? [notice("bad", "This council cannot sit", refused), chose && reset]
        : seating.warnings.length && notice("warn", "About this council", seating.warnings),
    );
  }

  /** @param {Seating} now */
  function waysIn(now) {
    const offered = offer.families
      .filter((family) => family.provisioned)
      .map(({ family, label, offers }) => {
        const models = offers.filter((model) => !model.includes("embed"));
        const assign = Object.fromEntries(
          now.seats.map((seat, at) => [seat.role, `${family}:${models[at % models.length]}`]),
        );
        const use = h("button.link", { type: "button", onclick: () => change({ assign }) }, "Seat its models");
        return models.length && h("span", `${label} is running here, with ${models.slice(0, 4).join(", ")}. `, use);
      });
    const relay = h("button.link", { type: "button", onclick: () => chooseTier("relay") }, "Answer the seats yourself");
    return notice(
      "warn",
      "No model can be reached for these seats yet",
      offered,
      "With one key: set `OPENROUTER_API_KEY` or `ANTHROPIC_API_KEY`, then start the server again. `council doctor` lists every other way.",
      "With a subscription: run `claude auth login` or `codex login`, then reload this page.",
      h("span", "With neither: ", relay),
    );
  }

  function savePreset() {
    ask({
      heading: "Save this line-up",
      text: "It keeps the council as it is shown, whatever your defaults become, for the console and the command.",
      fields: field(
        "Name",
        h("input", { name: "name", required: true, maxlength: 40, pattern: "[A-Za-z0-9][\\w \\-]*" }),
      ),
      action: "Save preset",
      submit: ({ name }) =>
        store(name, false).then(
          () => "",
          (error) => (error.status === 409 ? name : Promise.reject(error)),
        ),
      then: (taken) =>
        taken &&
        ask({
          heading: "Replace that preset?",
          text: `There is already a preset named “${taken}”, in this or another letter case. Its line-up would be lost.`,
          fields: [],
          action: "Replace it",
          submit: () => store(taken, true),
        }),
    });
  }

  async function store(typed, replace) {
    await latest;
    if (refused && !seating.problem) throw new Error(refused);
    const { mode, tier, members, seats, effort, rounds } = seating;
    const row = offer.modes.find(({ name }) => name === mode);
    const assign = Object.fromEntries(seats.filter((seat) => seat.assigned).map((seat) => [seat.role, seat.wanted]));
    const body = {
      mode,
      tier,
      members: members.length ? members : undefined,
      assign,
      effort,
      rounds: row?.rounds ? (number(choices().rounds) ?? rounds) : undefined,
      no_chair: row?.chair === "optional" && lacksChair(seating),
      exact: true,
    };
    const { name, preset } = await post(`presets/${encodeURIComponent(typed)}?replace=${replace}`, body, "PUT");
    offer.presets[name] = preset;
    saved.textContent = `Saved as ${name}.`;
    // Not drawn afresh, so that the dialog can hand the focus back to its button.
    const menu = controls.querySelector("select");
    if (![...(menu?.options ?? [])].some((option) => option.value === name)) menu?.append(...options(titled([name])));
  }

  await load();
  return {
    element: h("section.card.stack", h("h2.label", "The council"), controls, trouble),
    wayIn,
    load,
    async trouble() {
      await load();
      return refused && (seating.no_way_in ? "No model can be reached. See the top of the page." : refused);
    },
  };
}
