// Who sits, on which models, and how they deliberate.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { draft, hasRounds, lineupBody, mode, modes, sitting, update, usualLineup } from "../draft.js";
import { seatColour, title } from "../format.js";
import { ask, field, options, radios, seatName } from "./widgets.js";

const EFFORTS = [["", "Usual"], ...["low", "medium", "high", "max"].map((level) => [level, title(level)])];
const titled = (names) => names.map((name) => [name, title(name)]);

// `offer` joins the server's models, roles and presets.
export function lineupPanel(offer) {
  const [choices, seats, limits, saved] = [h("div.stack"), h("div"), h("div.limits"), h("small", { role: "status" })];
  const about = h("p.hint");
  const presets = h("select", { name: "preset", onchange: () => usePreset(offer.presets[presets.value] ?? {}) });
  const modelOf = (name) => offer.models.find((model) => model.name === name || model.aliases.includes(name));
  const shortName = (name) => (modelOf(name)?.name ?? name).replace(/^[^:]*:/, "");
  const drawPresets = (chosen) => fill(presets, options([["", "None"], ...titled(Object.keys(offer.presets))], chosen));

  function usePreset(preset) {
    // A ceiling that the person typed stays; one that came with a preset goes with it.
    const max_cost = draft.max_cost === draft.presetCost ? "" : draft.max_cost;
    update({ ...usualLineup(), members: offer.default_members, max_cost, ...preset, presetCost: preset.max_cost });
    drawAll();
  }

  function change(changes) {
    update(changes);
    presets.value = "";
    saved.textContent = "";
  }

  function modelPicker(role, at) {
    const tier = offer.tiers[draft.tier];
    const usual = role === "chair" ? tier.chair : tier.members[at % tier.members.length];
    const chosen = modelOf(draft.assign[role])?.name ?? draft.assign[role] ?? "";
    const groups = [...Map.groupBy(offer.models, (model) => model.family)].map(([family, models]) => {
      const label = models[0].provisioned || offer.backend === "gateway" ? family : `${family} (not set up)`;
      return h(
        "optgroup",
        { label },
        options(
          models.map((model) => [model.name, shortName(model.name)]),
          chosen,
        ),
      );
    });
    const unlisted = chosen && !modelOf(chosen) ? [[chosen, chosen]] : [];
    const onchange = (event) => change({ assign: { ...draft.assign, [role]: event.target.value } });
    const first = [
      h("optgroup", { label: "As the tier has it" }, options([["", shortName(usual)]], chosen)),
      options(unlisted, chosen),
    ];
    return h("select", { "aria-label": `Model for ${role}`, onchange }, first, groups);
  }

  function seatMembers(members) {
    change({ members });
    drawSeats();
    seats.querySelector(".add").focus();
  }

  function seatRow(role, at) {
    const onclick = () => seatMembers(draft.members.filter((other) => other !== role));
    const removable = draft.members.includes(role) && draft.members.length > 1;
    return h(
      "li",
      { vars: seatColour(role, draft.members), title: offer.roles.find((known) => known.name === role)?.summary },
      seatName(role),
      modelPicker(role, at),
      removable && h("button.remove", { type: "button", "aria-label": `Remove ${role}`, onclick }, "×"),
    );
  }

  function addMember() {
    const free = offer.roles.filter((role) => !["chair", "advisor", ...draft.members].includes(role.name));
    const choice = (role) =>
      h(
        "label",
        h("input", { type: "checkbox", name: role.name }),
        h("span", h("b", title(role.name)), h("small", role.summary)),
      );
    ask({
      heading: "Add members",
      text: "Each role argues from one point of view, and each adds to the cost.",
      fields: h("div.checks", free.map(choice)),
      action: "Add",
      submit: (picked) => setTimeout(seatMembers, 0, [...draft.members, ...Object.keys(picked)]), // once the dialog has let go of the focus
    });
  }

  function savePreset() {
    ask({
      heading: "Save this line-up",
      text: "It keeps the mode, tier, members and models, for the console and for --preset.",
      fields: field(
        "Name",
        h("input", { name: "name", required: true, maxlength: 40, pattern: "[A-Za-z0-9][\\w \\-]*" }),
      ),
      action: "Save preset",
      async submit(form) {
        const { name, preset } = await post(`presets/${encodeURIComponent(form.name)}`, lineupBody(), "PUT");
        offer.presets[name] = preset;
        drawPresets(name);
        saved.textContent = `Saved as ${name}.`;
      },
    });
  }

  function drawSeats() {
    about.textContent = mode().help;
    const add = !mode().alone && h("button.link.add", { type: "button", onclick: addMember }, "+ Add members");
    fill(seats, h("span.name", "Seats"), h("ul.seats", sitting().map(seatRow)), add);
    const number = (name, range) =>
      h("input", {
        type: "number",
        name,
        value: draft[name],
        ...range,
        oninput: (event) => update({ [name]: event.target.value }),
      });
    const effort = h(
      "select",
      { name: "effort", onchange: () => change({ effort: effort.value }) },
      options(EFFORTS, draft.effort),
    );
    fill(
      limits,
      field("Effort", effort),
      hasRounds() && field("Rounds", number("rounds", { min: 1, max: 10, placeholder: "Usual" })),
      field("Ceiling, $", number("max_cost", { min: 0.001, step: "any", placeholder: "Usual" })),
    );
  }

  function drawAll() {
    function choose(changes) {
      change(changes);
      drawSeats();
    }
    // A hosted model that was picked earlier must not slip into a run that is meant to stay on this machine.
    const chooseTier = (tier) => choose({ tier, assign: tier === "local" ? {} : draft.assign });
    fill(
      choices,
      h(
        "div.modes",
        radios("Mode", titled([...modes.keys()]), draft.mode, (name) => choose({ mode: name })),
        about,
      ),
      radios("Tier", titled(Object.keys(offer.tiers)), draft.tier, chooseTier),
    );
    drawSeats();
  }

  update({ members: draft.members ?? offer.default_members });
  drawPresets("");
  drawAll();
  const save = h("button.button", { type: "button", onclick: savePreset }, "Save as preset");
  return h(
    "section.card.stack",
    h("h2.label", "The council"),
    h("div.preset", field("Preset", presets), save),
    saved,
    choices,
    seats,
    limits,
  );
}
