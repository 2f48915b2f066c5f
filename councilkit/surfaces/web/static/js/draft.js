// The question being composed. It outlasts a reload, except for the content of its files, which storage is too small for.

const KEY = "council-draft";

const noQuestion = () => ({ topic: "", goal: "", options: [], context: "", files: [], follow: null, run: null });
export const usualLineup = () => ({
  mode: "debate",
  tier: "standard",
  members: null,
  assign: {},
  effort: "",
  rounds: "",
});

export const draft = { ...noQuestion(), ...usualLineup(), max_cost: "", ...JSON.parse(sessionStorage.getItem(KEY)) };

export function update(changes) {
  Object.assign(draft, changes);
  const files = draft.files.map(({ name, size }) => ({ name, size }));
  try {
    sessionStorage.setItem(KEY, JSON.stringify({ ...draft, files }));
  } catch {
    sessionStorage.removeItem(KEY); // too long to store; an older draft must not come back in its place
  }
}

// The line-up stays: people tend to ask the same council again.
export const newQuestion = (fields = {}) => update({ ...noQuestion(), ...fields });

export const isComplete = () => Boolean(draft.topic.trim()) && draft.files.every((file) => file.base64 !== undefined);
export const modes = new Map(); // the server's rows, by name
export const mode = () => modes.get(draft.mode) ?? {};
export const hasRounds = () => Boolean(mode().rounds);

export function sitting() {
  if (mode().alone) return draft.members.length === 1 ? draft.members : ["advisor"];
  return mode().chair === "never" ? draft.members : [...draft.members, "chair"];
}

export function lineupBody() {
  return {
    mode: draft.mode,
    tier: draft.tier,
    members: mode().alone && draft.members.length > 1 ? undefined : draft.members,
    assign: Object.fromEntries(
      Object.entries(draft.assign).filter(([role, model]) => model && sitting().includes(role)),
    ),
    effort: draft.effort || undefined,
    rounds: hasRounds() && draft.rounds ? Number(draft.rounds) : undefined,
  };
}

export function questionBody() {
  return {
    ...lineupBody(),
    topic: draft.topic,
    goal: draft.goal,
    options: draft.options,
    context: draft.context,
    attachments: draft.files.map(({ name, base64 }) => ({ name, base64 })),
    follow: draft.follow?.name,
    max_cost: draft.max_cost ? Number(draft.max_cost) : undefined,
  };
}

// The server writes a field's name as code. These are the console's labels for them.
const LABELS = { max_cost: "the Ceiling", effort: "the Effort", rounds: "Rounds", mode: "Mode", options: "Options" };
export const labelled = (message) => message.replace(/`(\w+)`/g, (code, field) => LABELS[field] ?? code);

// The server names an upload by its position, never by what was sent. Here its name is safe to show.
export function explain(error) {
  return labelled(error.message).replace(/`?attachments\[(\d+)\]`?/g, (field, at) => draft.files[at]?.name ?? field);
}
