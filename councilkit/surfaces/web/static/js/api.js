// The REST API, and the token that opens it.

import { isGoing } from "./format.js";

const TOKEN = "council-token";
const NO_ANSWER = "The server does not answer. Is `council serve` still running?";

export class ApiError extends Error {
  /** @param {number} status @param {{ detail?: string, field?: string, plan?: Plan }} body */
  constructor(status, body) {
    const restarted = "The server was started again, and has a new address. Open the one that it printed.";
    super(status === 401 ? restarted : (body.detail ?? `The server answered ${status}.`));
    this.status = status; // 0 if there was no answer
    this.field = body.field;
    this.plan = body.plan;
  }
}

// A token from the address dies with the server, so new tabs may share it. A typed one may outlive it, so it stays in its tab.
export function takeTokenFromAddress() {
  const token = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!token) return;
  localStorage.setItem(TOKEN, token);
  sessionStorage.removeItem(TOKEN);
  history.replaceState(null, "", location.pathname);
}

/** @param {string} token */
export const keepTypedToken = (token) => sessionStorage.setItem(TOKEN, token);
const token = () => sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN);
export const hasToken = () => Boolean(token());
export const tokenFromAddress = () => (sessionStorage.getItem(TOKEN) ? null : token());

/** @param {string} path @param {RequestInit} options */
async function send(path, { headers, ...options }) {
  let response;
  try {
    response = await fetch(`/api/${path}`, { ...options, headers: { ...headers, Authorization: `Bearer ${token()}` } });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new ApiError(0, { detail: NO_ANSWER });
  }
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => ({})));
  return response;
}

/** @param {string} path @param {AbortSignal} [signal] */
export const get = async (path, signal) => (await send(path, { signal })).json();

/** @param {string} path @param {object} body */
export async function post(path, body = {}, method = "POST") {
  const headers = { "Content-Type": "application/json" };
  return (await send(path, { method, headers, body: JSON.stringify(body) })).json();
}

/** @param {AbortSignal} signal @returns {Promise<Offer>} */
export async function getOffer(signal) {
  return Object.assign({}, ...(await Promise.all(["models", "roles", "presets"].map((path) => get(path, signal)))));
}

/** @param {string} name @param {AbortSignal} [signal] @returns {Promise<Packet>} */
export const getPacket = (name, signal, { rules = false } = {}) =>
  get(`packets/${encodeURIComponent(name)}?html=true&rules=${rules}`, signal);

// All that `council check` reports.
/** @param {AbortSignal} signal @returns {Promise<Finding[]>} */
export async function getFindings(signal) {
  const { findings, warnings = [] } = await get("check", signal);
  return [...findings, ...warnings];
}

// A note asks nothing of anyone, and nor does debt, which fails no change.
/** @param {Finding} finding */
export const asksForALook = ({ level, kind }) => level !== "note" && kind !== "rule";

// The runs that this server has going, and the rest of the history.
/** @param {AbortSignal} signal @returns {Promise<{ going: Run[], past: PastRun[], problems: string[] }>} */
export async function getRuns(signal, query = "") {
  const [live, { runs, problems }] = await Promise.all([get("runs", signal), get(`history?${query}`, signal)]);
  const going = live.runs.filter(isGoing);
  return { going, past: runs.filter((run) => !going.some((other) => other.run === run.id)), problems };
}

// A run's events after the one with the id `last`. EventSource cannot send the token, so the stream is read with fetch.
/** @param {string} run @param {string} last @param {AbortSignal} signal @returns {AsyncGenerator<RunEvent>} */
export async function* events(run, last, signal) {
  const { body } = await send(`runs/${run}/events?html=true`, { signal, headers: { "Last-Event-ID": last } });
  const reader = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  const next = () => reader.read().catch(() => Promise.reject(new ApiError(0, { detail: NO_ANSWER })));
  for (let chunk = await next(); !chunk.done; chunk = await next()) {
    const frames = (rest + chunk.value).split("\n\n");
    rest = frames.pop() ?? "";
    for (const frame of frames) {
      const [id, , data] = frame.split("\n");
      yield { id: id.slice("id: ".length), ...JSON.parse(data.slice("data: ".length)) };
    }
  }
}
