// One seat's turn, as a card. The live debate fills it in piece by piece, and the result all at once.

import { fill, h, prose } from "../dom.js";
import { seatColour, title } from "../format.js";
import { said } from "../words.js";
import { seatName } from "./widgets.js";

// Of a reply that is still coming, what a person can read: its prose, and the prose inside its JSON.
/** @param {string} text */
function readable(text) {
  const [before] = text.split(/```json|(?:```\s*)?\{\s*(?:"|$)/, 1);
  const inside = [...text.slice(before.length).matchAll(/"(?:tldr|recommendation|paper)"\s*:\s*"((?:[^"\\]|\\.)*)/g)];
  const unescape = (_, code, letter) =>
    code ? String.fromCharCode(parseInt(code, 16)) : letter === "n" ? "\n" : letter;
  const parts = inside.map(([, words]) => words.replace(/\\(?:u([0-9a-f]{4})|(.))/gi, unescape));
  return [before.trimEnd(), ...parts].filter(Boolean).join("\n\n");
}

/** @param {{ role: string, model?: string, phase: string, members: string[] }} seat */
export function speechCard({ role, model, phase, members }) {
  const [status, time, key, foot] = [h("small.status"), h("small.time"), h("p.key"), h("footer")];
  const body = h("div.words", { tabindex: 0, role: "group", "aria-label": `${role}, ${phase}` });
  const element = h(
    "article.speech",
    { vars: seatColour(role, members), "data-role": role },
    h("header", seatName(role, model), h("span", status, time)),
    key,
    body,
    foot,
  );
  const stream = h("div.stream", { dir: "auto" });
  let [written, frame] = ["", 0];

  return {
    element,
    time,
    get state() {
      return element.dataset.state ?? "";
    },
    /** @param {string} state @param {string} [note] */
    setState(state, note) {
      element.dataset.state = status.textContent = state;
      fill(foot, note && h("p.trouble", said(note)));
    },
    // The scorer saw only letters.
    /** @param {string[]} authors */
    nameAuthors(authors) {
      key.textContent = authors.map((author, at) => `${String.fromCharCode(65 + at)}: ${title(author)}`).join(" · ");
    },
    clear() {
      written = "";
      fill(body);
    },
    /** @param {string} text */
    write(text) {
      if (!written) fill(body, fill(stream));
      written += text;
      frame ||= requestAnimationFrame(() => {
        frame = 0;
        stream.textContent = readable(written);
      });
    },
    /** @param {{ html?: string, vote?: string | null, ready?: boolean, needs?: string[] }} reply @param {string} [earlierVote] */
    finish({ html = "", vote, ready, needs = [] }, earlierVote) {
      written = "";
      fill(body, prose(html));
      const moved = vote && earlierVote && vote.toLowerCase() !== earlierVote.toLowerCase();
      const verb = role === "chair" ? "Decides" : moved ? "Now votes" : "Votes";
      if (vote) foot.append(h("p.vote", h("small", verb), h("b", vote), moved && h("small", `was ${earlierVote}`)));
      if (ready === false)
        foot.append(h("p.trouble.needs", `Not ready${needs.length ? `, without: ${needs.join("; ")}` : ""}`));
    },
  };
}

/** @param {string} heading @param {{ element: Node }[]} cards */
export function phaseSection(heading, cards) {
  // Rows of equal length: six seats sit three and three, not four and two.
  const across = Math.ceil(cards.length / Math.ceil(cards.length / 4));
  const elements = cards.map((card) => card.element);
  return h("section.phase", h("h2", heading), h("div.floor", { vars: { across } }, elements));
}
