// The user's settings. The line-up and the language can be changed here; keys, endpoints and limits cannot.

import { get, getOffer, post } from "../api.js";
import { download, fill, h, refresh } from "../dom.js";
import { draftFor, noChoices } from "../draft.js";
import { title, usd } from "../format.js";
import { read } from "../parts/files.js";
import { EFFORTS, memberRoles, modelPicker } from "../parts/models.js";
import { ask, card, fact, field, notice, options, tick, titled, valuesOf } from "../parts/widgets.js";
import { aboutFiles, said } from "../words.js";

/** @type {Page} */
export async function settingsPage(_, signal) {
  const [offer, settings] = await Promise.all([getOffer(signal), get("settings", signal)]);
  return [
    h(
      "header.heading",
      h("h1", "Settings"),
      h("p", "Your own, for every repository and for the command too. A preset or a question's own choices beat them."),
    ),
    settings.warnings.length && notice("warn", "About your settings", settings.warnings.map(aboutFiles)),
    h(
      "div.columns",
      defaultsForm(offer, settings.defaults),
      h("div.stack", limits(offer, settings), families(offer, settings), transfer()),
    ),
  ];
}

/** @param {Offer} offer @param {Record<string, any>} saved */
function defaultsForm(offer, saved) {
  const [seats, outcome] = [h("ul.seats"), h("div", { role: "status" })];
  const assign = { ...saved.assign };
  /** @type {string[]} */
  let members = saved.members ?? [];

  function drawSeats() {
    const sitting = members.length && !members.includes("auto") ? members : offer.default_members;
    const row = (role) => {
      const pick = (model) => (model ? (assign[role] = model) : delete assign[role]);
      return h(
        "li",
        h("b", title(role)),
        modelPicker(offer, { role, usual: "As the tier has it", picked: assign[role], pick }),
      );
    };
    fill(seats, [...new Set([...sitting, "chair", ...Object.keys(assign)])].map(row));
  }

  function member(role) {
    function onchange({ target }) {
      const others = members.filter((other) => other !== role && other !== "auto" && role !== "auto");
      members = target.checked ? [...others, role] : others;
      for (const box of roles.querySelectorAll("input")) box.checked = members.includes(box.value);
      drawSeats();
    }
    return tick(role === "auto" ? "Picked for each question" : title(role), {
      value: role,
      checked: members.includes(role),
      onchange,
    });
  }

  // Only what was changed here is sent, so that a change made elsewhere meanwhile stays.
  async function onsubmit(event) {
    event.preventDefault();
    const shown = (value) => JSON.stringify(value && Object.keys(value).length ? value : null);
    const changes = Object.entries({ ...valuesOf(form), members, assign }).filter(
      ([name, value]) => shown(value) !== shown(saved[name]),
    );
    try {
      ({ defaults: saved } = await post("settings", Object.fromEntries(changes), "PATCH"));
      const next = draftFor("");
      if (!next.value.texts.topic?.trim()) next.update({ lineup: noChoices() }); // unless it is already begun
      fill(outcome, notice("info", "Saved", "New questions start from these."));
    } catch (error) {
      fill(outcome, notice("bad", "Not saved", error.message));
    }
  }

  const select = (name, names) =>
    field(title(name), h("select", { name }, options([["", "Usual"], ...titled(names)], saved[name])));
  const roles = h(
    "div.ticks",
    [...new Set([...memberRoles(offer).map((role) => role.name), ...members, "auto"])].map(member),
  );
  const form = h(
    "form.card.stack",
    { onsubmit, oninput: () => fill(outcome) },
    h("h2.label", "Your defaults"),
    h(
      "div.limits",
      select(
        "mode",
        offer.modes.map((mode) => mode.name),
      ),
      select("tier", Object.keys(offer.tiers)),
      select("effort", EFFORTS),
    ),
    field("Language", h("input", { name: "language", value: saved.language, maxlength: 60 }), "Of the answers"),
    h("fieldset.group", h("legend.name", "Members ", h("small", "With none ticked, the usual four sit")), roles),
    h("div", h("span.name", "Models"), seats),
    outcome,
    h("div.actions", h("button.button.primary", "Save")),
  );
  drawSeats();
  return form;
}

/** @param {Offer} offer @param {Record<string, any>} settings */
function limits(offer, { defaults, monthly_budget, spent_this_month_usd, prompts, file }) {
  const tests = offer.allow_experiments && defaults.experiments;
  return card(
    "Limits and habits",
    monthly_budget && h("div.meter", { vars: { share: spent_this_month_usd / monthly_budget } }),
    h(
      "dl.facts",
      fact("Spent this month", usd(spent_this_month_usd)),
      fact("Monthly budget", usd(monthly_budget) || "None"),
      fact("Your ceiling for a run", usd(defaults.max_cost) || "None"),
      fact("This server's ceiling", usd(offer.ceiling_usd)),
      fact("Explore the repository", defaults.explore || tests ? "Always" : "When asked"),
      fact("Run experiments", tests ? "Always" : offer.allow_experiments ? "When asked" : "Not on this server"),
      fact("File an ADR", defaults.adr ? "Always" : "When asked"),
      prompts.length && fact("Your own prompts", prompts.join(", ")),
    ),
    h(
      "p.hint",
      "No page can change a limit, a key or an endpoint. Use ",
      h("code", "council config"),
      ", or edit ",
      h("code", file),
      ".",
    ),
  );
}

/** @param {Offer} offer @param {Record<string, any>} settings */
function families({ families, backend }, { disabled, endpoints, aliases, prices }) {
  const row = ({ family, label, provisioned }) =>
    fact(label, [
      disabled.includes(family) ? "Disabled" : provisioned ? "Ready" : "Not set up",
      endpoints[family] && h("small.line", endpoints[family].url),
    ]);
  const [ours, others] = [true, false].map((wanted) =>
    families.filter(
      ({ family, provisioned }) =>
        !["relay", "gateway"].includes(family) &&
        wanted === (provisioned || disabled.includes(family) || family in endpoints),
    ),
  );
  const named = Object.entries(aliases).map(([alias, model]) => `${alias} is ${model}`);
  return card(
    "Ways to reach a model",
    h("dl.facts", backend === "gateway" && fact("The gateway", "Takes every call"), ours.map(row)),
    others.length &&
      h(
        "p.hint",
        `Not set up: ${others.map((family) => family.label).join(", ")}. `,
        said("`council doctor` says what each needs."),
      ),
    named.length && h("p.hint", `Your aliases: ${named.join("; ")}.`),
    Object.keys(prices).length && h("p.hint", `You set the prices of ${Object.keys(prices).join(", ")}.`),
  );
}

function transfer() {
  const outcome = h("div", { role: "status" });

  /** @param {string} failure @param {() => Promise<void>} work */
  async function attempt(failure, work) {
    fill(outcome);
    try {
      await work();
    } catch (error) {
      fill(outcome, notice("bad", failure, error.message));
    }
  }

  async function save() {
    const { text, masked } = await get("settings/export");
    download("council-settings.yaml", text);
    const names = masked.map((name) => h("code", name));
    fill(outcome, names.length && notice("warn", "What looks like a key was masked in", names));
  }

  async function load() {
    const [file] = input.files ?? [];
    if (!file) return;
    // As bytes, since a shell on Windows saves an export as UTF-16.
    const sent = { name: file.name, base64: await read(file).finally(() => (input.value = "")) };
    const { changes, left_out, confirmation } = await post("settings/import", sent);
    const rest = left_out.length && [
      notice(
        "warn",
        "Not taken from this file",
        left_out.map((what) => h("span", what)),
      ),
      h("p.hint", "To import all of it, use ", h("code", "council config import"), "."),
    ];
    if (!changes.length) {
      const same = notice("info", "Nothing would change", "It has no other line-up or language.");
      fill(outcome, h("div.stack", same, rest));
      return;
    }
    const row = ({ setting, before, after }) => fact(setting, [inWords(after), h("small.line", `was ${inWords(before)}`)]);
    ask({
      heading: "Import these changes?",
      text: `From ${file.name}. They hold for every repository, and for the command too.`,
      fields: [h("dl.facts", changes.map(row)), rest],
      action: "Import",
      submit: () => post("settings/import", { ...sent, confirmation }),
      then: refresh,
    });
  }

  const input = h("input", { type: "file", hidden: true, onchange: () => attempt("Not imported", load) });
  return card(
    "Another machine",
    h(
      "div.stack",
      h(
        "p.muted",
        "An export holds your settings, presets, roles and prompts, and no key. An import here takes only line-ups " +
          "and the language, and asks first.",
      ),
      h(
        "div.actions",
        h("button.button", { type: "button", onclick: () => attempt("Not exported", save) }, "Export"),
        h("button.button", { type: "button", onclick: () => input.click() }, "Import a file"),
        input,
      ),
      outcome,
    ),
  );
}

/** @param {any} value @returns {string} */
function inWords(value) {
  if (value == null) return "not set";
  if (Array.isArray(value)) return value.join(", ");
  if (typeof value !== "object") return String(value);
  return Object.entries(value)
    .map(([name, inner]) => `${name}: ${inWords(inner)}`)
    .join("; ");
}
