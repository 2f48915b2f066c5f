// Questions being composed. Each way in has a draft of its own, so a follow-up never touches a new question.
// A draft outlasts a reload. So do its uploads, as far as the tab's storage has room; the form names any that did not.

import { post } from "./api.js";
import { address, lines } from "./format.js";
import { recall, store } from "./storage.js";

const IMAGE = /\.(png|jpe?g|gif|webp)$/i;
const LISTS = ["options", "criteria", "urls", "scope"];
const LINKS = { follow: "follow", supersede: "supersedes", amend: "amends" }; // a way in, and its field
const UPLOADS_KEPT = 1.5 * 2 ** 20; // bytes for each draft; a tab can store about 5 MB in all

/** @returns {Choices} */
export const noChoices = () => ({ assign: {}, kept: {}, parked: {} });
/** @returns {DraftValue} */
const blank = () => ({ texts: {}, switches: {}, answers: {}, files: [], lineup: noChoices() });
/** @param {string | undefined} typed */
export const number = (typed) => (typed ? Number(typed) : undefined);

/** @type {Map<string, Draft>} */
const drafts = new Map();

// The key is "" for a new question; follow/, supersede/, amend/ or continue/ and a packet; or sent/ and a run.
/** @param {string} key @returns {Draft} */
export function draftFor(key) {
  const draft = drafts.get(key) ?? new Draft(key);
  drafts.set(key, draft);
  return draft;
}

/** @param {string} key */
function discard(key) {
  drafts.delete(key);
  for (const kind of ["draft", "uploads"]) store(`${kind}/${key}`, null);
}

// It fires "change" at each update.
export class Draft extends EventTarget {
  // What the form has just had planned, for the next page to take.
  /** @type {Awaited<ReturnType<typeof planOf>> | undefined} */
  planned;

  /** @param {string} key */
  constructor(key) {
    super();
    this.key = key;
    this.form = key ? address("new", key) : "#/new";
    const [kept, uploads] = [recall(`draft/${key}`), new Map(recall(`uploads/${key}`))];
    const [, how, name] = /^(follow|supersede|amend|continue)\/(.+)/s.exec(key) ?? [];
    this.isNew = !kept;
    // A value is replaced and never changed, so whoever holds one has what was there at the time.
    /** @type {DraftValue} */
    this.value = kept ?? { ...blank(), earlier: how && { how, name } };
    for (const file of this.value.files)
      if (uploads.has(file.name)) file.content = Promise.resolve(uploads.get(file.name));
  }

  /** @param {Partial<DraftValue>} changes */
  update(changes) {
    this.value = { ...this.value, ...changes };
    this.isNew = false;
    store(`draft/${this.key}`, { ...this.value, files: this.value.files.map(({ content, ...rest }) => rest) });
    if (changes.files) this.#keepUploads(changes.files);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {DraftFile[]} files */
  async #keepUploads(files) {
    store(`uploads/${this.key}`, null); // at once, so that no reload can bring back a version that was replaced
    const kept = [];
    let room = UPLOADS_KEPT;
    for (const { name, size = 0, content } of files) {
      const read = size <= room ? await content?.catch(() => undefined) : undefined;
      if (read === undefined) continue;
      kept.push([name, read]);
      room -= size;
    }
    if (drafts.get(this.key)?.value.files === files) store(`uploads/${this.key}`, kept);
  }

  // What was sent now belongs to its run. The next question starts from the defaults, unless it is already begun.
  /** @param {DraftValue} sent @param {string} run */
  handOver(sent, run) {
    if (this.value === sent) discard(this.key);
    discard(`sent/${lastRun()}`); // only the latest can be edited and sent again, so that storage never fills
    draftFor(`sent/${run}`).update(sent);
    store("last-run", run);
  }
}

export const lastRun = () => recall("last-run");

/** @param {DraftValue} value */
export function isComplete({ earlier, texts, answers, files }) {
  const written = earlier?.how === "continue" ? [...Object.values(texts), ...Object.values(answers)] : [texts.topic];
  const asks = written.some((text) => text?.trim()) || (earlier?.how === "continue" && files.length > 0);
  return asks && files.every((file) => file.inRepository || file.content);
}

/** @param {DraftFile[]} files */
export async function filesBody(files) {
  const paths = files.filter((file) => file.inRepository).map((file) => file.name);
  const uploads = files.filter((file) => !file.inRepository);
  return {
    context_files: paths.filter((path) => !IMAGE.test(path)),
    images: paths.filter((path) => IMAGE.test(path)),
    attachments: await Promise.all(uploads.map(async ({ name, content }) => ({ name, base64: await content }))),
  };
}

/** @param {Choices} lineup */
const chosen = ({ assign, kept, parked, rounds, max_cost, ...rest }) => rest;

/** @param {DraftValue} value @returns {Promise<Seating>} */
export function getSeating({ texts, files, lineup }) {
  return post("lineup", {
    ...chosen(lineup),
    assign: { ...lineup.kept, ...lineup.assign },
    topic: texts.topic,
    goal: texts.goal,
    options: lines(texts.options ?? ""),
    git_ref: texts.git_ref?.trim() || undefined,
    context_files: files.map((file) => file.name),
  });
}

/** @param {DraftValue} value @returns {Promise<{ value: DraftValue, question: object, plan: Plan }>} */
export async function planOf(value) {
  const question = await questionBody(value);
  return { value, question, plan: await post("plan", question) };
}

/** @param {DraftValue} value */
async function questionBody(value) {
  const { earlier, texts, switches, answers, files, lineup } = value;
  const written = Object.entries(texts).filter(([, text]) => text.trim());
  const common = {
    ...Object.fromEntries(written.map(([name, text]) => [name, LISTS.includes(name) ? lines(text) : text])),
    ...switches,
    ...(await filesBody(files)),
    timeout: number(texts.timeout),
    temperature: number(texts.temperature),
    max_cost: number(lineup.max_cost),
  };
  if (earlier?.how === "continue") {
    // Each goes with its question, since the packet may have been continued elsewhere and ask others by now.
    return { ...common, continues: earlier.name, questions: Object.keys(answers), answers: Object.values(answers) };
  }
  return {
    ...common,
    ...chosen(lineup),
    assign: (await getSeating(value)).assign,
    rounds: number(lineup.rounds),
    ...(earlier && { [LINKS[earlier.how]]: earlier.name }),
  };
}
