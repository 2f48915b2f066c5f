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
/** @param {unknown} typed */
export function when(typed) {
  const iso = String(typed ?? "");
  const timed = iso.includes("T");
  const date = new Date(timed ? iso : `${iso}T12:00`);
  if (!/^\d{4}-\d\d-\d\d/.test(iso) || isNaN(+date)) return iso; // someone's edit
  /** @type {Intl.DateTimeFormatOptions} */
  const style = { dateStyle: "medium", timeStyle: timed ? "short" : undefined };
  return date.toLocaleString(undefined, style);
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

/** @param {Front} front */
export const choiceOf = (front) => front.accepted_option ?? front.decision;

/** @param {{ pending?: Pending | null, approvals?: number }} packet */
export const approvalsSoFar = ({ pending, approvals }) => pending && `${pending.by.length} of ${approvals} approvals`;

// The scope that stands for none.
export const NOTHING = "!**";

/** @type {(run?: { state: string } | null) => boolean} */
export const isGoing = (run) => ["queued", "running", "waiting"].includes(run?.state ?? "");
/** @type {(run?: { state: string }) => boolean} */
export const hasResult = (run) => ["finished", "degraded"].includes(run?.state ?? "");

/** @param {number} calls */
export const callsSaved = (calls) => `${count(calls, "finished call")} ${calls === 1 ? "is" : "are"} saved`;

/** @param {string} page @param {string} name */
export const address = (page, name) => `#/${page}/${encodeURIComponent(name)}`;
