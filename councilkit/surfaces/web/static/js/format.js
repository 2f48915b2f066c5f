// Numbers and names as people read them.

// As the command writes it: more places where cents would show a real cost as nothing.
/** @param {unknown} amount */
export function usd(amount) {
  if (typeof amount !== "number") return "";
  return amount > 0 && amount < 0.01 ? `$${Math.max(amount, 0.0001).toFixed(4)}` : `$${amount.toFixed(2)}`;
}

/** @type {(number: number, noun: string, plural?: string) => string} */
export const count = (number, noun, plural = `${noun}s`) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

export const title = (name) => String(name).charAt(0).toUpperCase() + String(name).slice(1).replaceAll("-", " ");

/** @param {number} bytes */
export function size(bytes) {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

// A date alone would be read as UTC, and so be a day early in the Americas.
/** @param {string | undefined} iso */
export function when(iso) {
  if (!iso) return "";
  const timed = iso.includes("T");
  /** @type {Intl.DateTimeFormatOptions} */
  const style = { dateStyle: "medium", timeStyle: timed ? "short" : undefined };
  return new Date(timed ? iso : `${iso}T12:00`).toLocaleString(undefined, style);
}

// Each seat keeps one colour on every page.
/** @param {string} role @param {string[]} members */
export function seatColour(role, members) {
  const at = members.indexOf(role);
  return { seat: at < 0 ? "var(--accent)" : `var(--seat-${at % 6})` };
}

/** @param {number} seconds */
export const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** @param {string} text */
export const lines = (text) => text.split("\n").flatMap((line) => line.trim() || []);

// People edit packets by hand, so a key may hold one value, several or none.
/** @param {unknown} value @returns {any[]} */
export const rows = (value) => [value ?? []].flat().filter(Boolean);

/** @param {string} page @param {string} name */
export const address = (page, name) => `#/${page}/${encodeURIComponent(name)}`;
