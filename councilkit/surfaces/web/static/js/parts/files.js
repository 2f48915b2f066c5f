// A draft's files: uploads, which are dropped, pasted or chosen, and paths in the repository.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { filesBody } from "../draft.js";
import { count, size } from "../format.js";
import { said } from "../words.js";
import { ask, field, notice, tick } from "./widgets.js";

/** @import { Draft } from "../draft.js" */

const PATTERN = /[*?]|:\d+(-\d+)?$/;
const MAX_BYTES = 50 * 2 ** 20; // the server has the real limits; this only spares the tab a file that cannot fit

/** @param {File} file @returns {Promise<string>} */
export function read(file) {
  return new Promise((resolve, reject) => {
    if (file.size > MAX_BYTES) return reject(new Error(`It is over the limit of ${size(MAX_BYTES)}.`));
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(new Error("It cannot be read. Add files, not folders."));
    reader.readAsDataURL(file);
  });
}

// A file is in the draft at once, while it is still being read. It takes the place of one of the same name.
/** @param {Draft} draft @param {DraftFile[]} added */
function add(draft, added) {
  const { files } = draft.value;
  const marked = added.map((file) => ({
    ...file,
    replaced: files.some((old) => old.name === file.name && (old.content || old.inRepository)),
  }));
  draft.update({ files: [...files.filter((old) => !added.some((file) => file.name === old.name)), ...marked] });
}

// Two files that come together are two files, whatever they are called. So are two pasted pictures.
/** @param {Draft} draft @param {Iterable<File>} files */
function upload(draft, files, { pasted = false } = {}) {
  const taken = new Set(pasted ? draft.value.files.map((file) => file.name) : []);
  const uploads = [...files].map((file) => {
    let name = file.name;
    for (let copy = 2; taken.has(name); copy++) name = file.name.replace(/(\.[^.]*)?$/, ` (${copy})$1`);
    taken.add(name);
    const content = read(file);
    content.catch(() => {}); // its row says why
    return { name, size: file.size, content };
  });
  add(draft, uploads);
}

// Anywhere in the window.
/** @param {Draft} draft @param {AbortSignal} signal @param {() => void} then */
export function takeDrops(draft, signal, then) {
  const allow = ({ dataTransfer }) => dataTransfer?.types.includes("Files") && (dataTransfer.dropEffect = "copy");
  function drop({ dataTransfer }) {
    if (!dataTransfer?.files.length) return;
    upload(draft, dataTransfer.files);
    then();
  }
  addEventListener("dragover", allow, { signal });
  addEventListener("drop", drop, { signal });
}

/** @param {DraftFile} file @returns {Promise<string | undefined>} */
async function problemWith(file) {
  if (!file.inRepository && !file.content) return "It could not be kept through the reload: add it again.";
  try {
    return (await post("files/check", await filesBody([file]))).problems[0]?.detail;
  } catch (error) {
    return error.status === 0 || error.status === 401 ? undefined : error.message; // the plan says that the server is gone
  }
}

/** @param {Draft} draft @param {AbortSignal} signal */
export function filesField(draft, signal) {
  const list = h("ul.files");
  /** @type {WeakMap<DraftFile, Promise<string | undefined>>} */
  const problems = new WeakMap();

  /** @param {DraftFile} file */
  function tried(file) {
    if (!problems.has(file)) problems.set(file, problemWith(file));
    return problems.get(file);
  }

  /** @param {DraftFile} file */
  function row(file) {
    function onclick() {
      draft.update({ files: draft.value.files.filter((other) => other !== file) });
      draw();
      input.focus();
    }
    const about = h("small", "Reading…");
    const uploaded = `${size(file.size ?? 0)}, uploaded${file.replaced ? " in place of the earlier one" : ""}`;
    tried(file)?.then((problem) => {
      about.classList.toggle("lost", Boolean(problem));
      fill(about, problem ? said(problem) : file.inRepository ? "From the repository" : uploaded);
    });
    const remove = h("button.remove", { type: "button", "aria-label": `Remove ${file.name}`, onclick }, "×");
    return h("li", h("span", file.name, about), remove);
  }

  function draw() {
    fill(list, draft.value.files.map(row));
    unwatched.hidden = draft.value.files.every((file) => file.inRepository);
  }

  function onchange() {
    upload(draft, input.files ?? []);
    input.value = "";
    draw();
  }

  // Text copied from a word processor comes with a picture of itself, which nobody means to attach.
  function paste({ clipboardData }) {
    if (!clipboardData?.files.length || clipboardData.getData("text")) return;
    upload(draft, clipboardData.files, { pasted: true });
    draw();
  }

  function picked(names) {
    const files = names.map((name) => ({ name, inRepository: true }));
    add(draft, files);
    draw();
  }

  const input = h("input.unseen", { type: "file", multiple: true, name: "attachments", onchange });
  const unwatched = h(
    "p.hint",
    "An upload is never watched: if its file changes, the decision is not marked as needing a look.",
  );
  const pick = h(
    "button.drop",
    { type: "button", onclick: () => picker(picked) },
    h("u", "Pick from the repository"),
    h("small", "Watched for changes"),
  );
  const zone = h(
    "label.drop",
    input,
    h("span", "Drop files, or ", h("u", "upload them")),
    h("small", "Text, documents and images"),
  );
  takeDrops(draft, signal, draw);
  addEventListener("paste", paste, { signal });
  draw();
  return {
    element: h("div", h("span.name", "Files"), h("div.pair", pick, zone), list, unwatched),
    // Once all have been read: why they cannot be sent, if they cannot.
    async trouble() {
      for (const file of draft.value.files) if (file.inRepository) problems.delete(file); // it may have been mended
      draw();
      const bad = (await Promise.all(draft.value.files.map(tried))).filter(Boolean).length;
      return bad && `${count(bad, "file")} cannot be sent. See the list of files.`;
    },
  };
}

/** @param {(paths: string[]) => void} then */
function picker(then) {
  const [list, tally, picked] = [h("div.checks"), h("small", { role: "status" }), new Set()];
  let latest = 0;

  async function find() {
    const [turn, typed] = [++latest, search.value.trim()];
    const { paths, more } = await get(`files?q=${encodeURIComponent(typed)}`);
    if (turn !== latest) return;
    const isPattern = PATTERN.test(typed);
    const row = (path) =>
      tick(path, { checked: picked.has(path), onchange: () => picked.delete(path) || picked.add(path) });
    fill(list, [...new Set([...paths, ...picked])].map(row));
    tally.textContent = more
      ? "There are more. Type to narrow the list."
      : isPattern
        ? `Add takes ${typed} as it is typed.`
        : paths.length
          ? ""
          : "No file matches.";
  }

  const draw = () => find().catch((error) => fill(list, notice("bad", "The files cannot be listed", error.message)));
  const search = h("input", { type: "search", oninput: draw, autocomplete: "off" });
  draw();
  ask({
    heading: "Files from the repository",
    text: "Pick files or folders. You can also type a pattern, such as src/*.py, or lines, such as app.py:10-80.",
    fields: [field("Find", search), list, tally],
    action: "Add",
    async submit() {
      // What is typed counts if it is a pattern or a whole path. Other words only narrow the list.
      const typed = search.value.trim();
      const { paths } = await get(`files?q=${encodeURIComponent(typed)}`);
      const named = PATTERN.test(typed) ? typed : paths.find((path) => [typed, `${typed}/`].includes(path));
      if (named && (PATTERN.test(typed) || !picked.size)) picked.add(named);
      if (!picked.size) throw new Error("Tick a file, or type a pattern or a whole path.");
      return [...picked];
    },
    then,
  });
}
