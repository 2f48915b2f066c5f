// Small pieces that several pages use.

import { fill, h, list } from "../dom.js";
import { rows, title } from "../format.js";
import { keepForm, keptForm } from "../storage.js";
import { said } from "../words.js";

/** @param {string} state */
export const badge = (state) => h("span.badge", { "data-state": state }, title(state));

/** @param {string} heading @param {unknown[]} content */
export const card = (heading, ...content) => h("section.card", h("h2.label", heading), content);

/** @param {"h1" | "h2"} level @param {string} heading @param {string} text @param {Node} [action] */
export const empty = (level, heading, text, action) =>
  h(
    "div.empty",
    h("img", { src: "/static/mark.svg", alt: "", width: 44, height: 44 }),
    h(level, heading),
    h("p", said(text)),
    action,
  );

// A string is a message, and is put in the console's terms. Anyone's own words come inside an element.
/** @param {"info" | "warn" | "bad"} tone @param {string} heading @param {unknown[]} lines */
export function notice(tone, heading, ...lines) {
  const items = lines
    .flat()
    .filter(Boolean)
    .map((line) => (typeof line === "string" ? said(line) : line));
  const body = items.length > 1 ? list("ul", items) : h("div", items);
  return h(`div.notice.${tone}`, { role: tone === "bad" ? "alert" : "note", tabindex: -1 }, h("strong", heading), body);
}

/** @param {unknown} texts */
export const ownWords = (texts) => rows(texts).map((text) => h("span", String(text)));

/** @param {string} label @param {Node} control @param {string} [hint] */
export const field = (label, control, hint) =>
  h("label.field", h("span.name", label, hint && h("small", hint)), control);

/** @param {string} label @param {object} attributes @param {string} [hint] */
export const tick = (label, attributes, hint) =>
  h("label.tick", h("input", { type: "checkbox", ...attributes }), h("span", h("b", label), hint && h("small", hint)));

/** @param {string} name @param {unknown} value */
export const fact = (name, value) => h("div", h("dt", name), h("dd", value));

/** @param {string[]} names */
export const titled = (names) => names.map((name) => [name, title(name)]);

// `choices` are [value, label] pairs.
/** @param {string[][]} choices @param {string} [chosen] */
export const options = (choices, chosen) =>
  choices.map(([value, label]) => h("option", { value, selected: value === chosen }, label));

/** @param {string} legend @param {string[][]} choices @param {string} chosen @param {(value: string) => void} choose */
export function radios(legend, choices, chosen, choose) {
  const radio = (value) =>
    h("input", { type: "radio", name: legend, value, checked: value === chosen, onchange: () => choose(value) });
  const labels = choices.map(([value, label]) => h("label", radio(value), h("span", label)));
  return h("fieldset.radios", h("legend.name", legend), h("div", labels));
}

// One a line, so that long options can be read to their ends, which a menu would cut off.
/** @param {string} legend @param {string} name @param {string[][]} choices @param {string} [chosen] */
export function oneOf(legend, name, choices, chosen) {
  const row = (/** @type {string[]} */ [value, label]) =>
    tick(label, { type: "radio", name, value, checked: value === chosen, required: true });
  return h("fieldset.group", h("legend.name", legend), choices.map(row));
}

/** @param {string} role @param {string} [model] */
export const seatName = (role, model) => h("span.seat", h("b", title(role)), model && h("small", model));

/** @param {HTMLFormElement} form */
export const valuesOf = (form) => /** @type {Record<string, string>} */ (Object.fromEntries(new FormData(form)));

// Keeps what is filled in on a form, for any tab, until the function that this returns is called.
/** @param {HTMLFormElement} form @param {string} key @param {Record<string, string>} [first] */
export function remember(form, key, first) {
  for (const [name, value] of Object.entries({ ...first, ...keptForm(key) })) {
    const control = /** @type {HTMLInputElement | null} */ (form.elements.namedItem(name));
    if (control) control.value = value;
    control?.dispatchEvent?.(new Event("input", { bubbles: true })); // as if typed; a group of radio buttons cannot be told
  }
  form.addEventListener("input", () => keepForm(key, valuesOf(form)));
  return () => keepForm(key, null);
}

/**
 * A modal form. It stays open, with the reason, if `submit` throws. `then` runs once it has let go of the focus.
 * `watch` is given the values at the start, and at each change.
 * @template Result
 * @param {{ heading: string, text: unknown, fields: unknown, action: string, keep?: string,
 *   watch?: (values: Record<string, string>) => void,
 *   submit: (values: Record<string, string>, forget: () => void) => Result | Promise<Result>,
 *   then?: (result: Result) => unknown }} about
 */
export function ask({ heading, text, fields, action, keep, watch, submit, then }) {
  const problem = h("div");
  const button = h("button.button.primary", action);
  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    try {
      const result = await submit(valuesOf(form), forget);
      dialog.close();
      then?.(result);
    } catch (error) {
      fill(problem, notice("bad", "Not saved", error.message));
      button.disabled = false;
      button.focus();
    }
  }
  const cancel = h("button.button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = h("div.actions.end", cancel, button);
  const form = h("form.stack", { onsubmit }, h("h2", heading), h("p.muted", text), fields, problem, buttons);
  form.addEventListener("input", () => fill(problem));
  const forget = keep ? remember(form, keep) : () => {};
  form.addEventListener("input", () => watch?.(valuesOf(form)));
  watch?.(valuesOf(form));
  const dialog = h("dialog", { "aria-label": heading, onclose: () => dialog.remove() }, form);
  addEventListener("hashchange", () => dialog.close(), { once: true });
  document.body.append(dialog);
  dialog.showModal();
  // Chromium would pick a list that scrolls.
  /** @type {HTMLElement} */ (form.querySelector("input:not([type=radio]), input:checked, textarea, button")).focus();
}
