// Building the page. A string always becomes text; `prose` is the only way in for HTML, and the server made that.

const policy = window.trustedTypes?.createPolicy("rendered", { createHTML: (html) => html });
const SVG_TAGS = new Set(["svg", "path"]);

// h("p.note", { onclick, vars: { share: 0.5 } }, "text", child). `vars` sets CSS custom properties.
/** @type {Builder} */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  /** @type {any} */
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = /** @type {any} */ (children[0]?.constructor === Object ? children.shift() : {});
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "vars") {
      for (const [key, setting] of Object.entries(value)) element.style.setProperty(`--${key}`, setting);
    } else if (name.startsWith("on")) {
      element.addEventListener(name.slice(2), value);
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(element, children);
}

// Replace the children. Anything falsy is left out, so that `condition && node` reads well.
/** @type {<Parent extends Element>(element: Parent, ...children: any[]) => Parent} */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** @param {string} selector @param {unknown[]} items */
export const list = (selector, items) => h(selector, ...items.map((item) => h("li", item)));

/** @param {string} html */
export function prose(html) {
  const element = h("div.prose", { dir: "auto" });
  element.innerHTML = policy ? policy.createHTML(html) : html;
  for (const wide of element.querySelectorAll("table, pre")) wide.setAttribute("tabindex", "0"); // keys can scroll it
  return element;
}

/** @param {string} name @param {string} text */
export function download(name, text) {
  const address = URL.createObjectURL(new Blob([text], { type: "text/markdown" }));
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 10_000);
}

// Draw the page that is showing afresh.
export const refresh = () => dispatchEvent(new HashChangeEvent("hashchange"));

/** @param {number} seconds @returns {Promise<void>} */
export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));
