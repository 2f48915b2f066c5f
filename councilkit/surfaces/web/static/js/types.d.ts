// For `tsc` only. The shapes are the API's, as far as the console reads them: see answers.py.

type Tag<Selector> = Selector extends `${infer Name}.${string}` ? Name : Selector;
type Builder = <Selector extends string>(
  selector: Selector,
  ...children: unknown[]
) => Tag<Selector> extends keyof HTMLElementTagNameMap ? HTMLElementTagNameMap[Tag<Selector>] : SVGElement;

// With no content, the page has sent the reader on. The signal aborts when the reader leaves.
type Page = (argument: string, signal: AbortSignal, query: URLSearchParams) => Promise<Node | unknown[] | void>;

interface Window {
  trustedTypes?: { createPolicy(name: string, rules: object): { createHTML(html: string): string } };
}

// An upload has `content`, as base64, unless a reload has lost it.
type DraftFile = { name: string; inRepository?: boolean; size?: number; content?: Promise<string>; replaced?: boolean };

// Only what the person chose. The server fills in the rest, from the preset and their defaults.
interface Choices {
  preset?: string;
  mode?: string;
  tier?: string;
  members?: string[];
  effort?: string;
  rounds?: string;
  max_cost?: string;
  no_chair?: boolean;
  assign: Record<string, string>;
  kept: Record<string, string>; // the tier's models, held in place while other members come and go
  parked: Record<string, Record<string, string>>; // the models picked under another kind of tier
}

interface DraftValue {
  earlier?: { how: string; name: string };
  texts: Record<string, string>;
  switches: Record<string, boolean>;
  answers: Record<string, string>; // by question
  files: DraftFile[];
  lineup: Choices;
}

type Mode = {
  name: string;
  help: string;
  chair: string;
  rounds: number[] | null;
  fewest_members: number;
  alone: boolean;
};
type Model = { name: string; aliases: string[]; family: string; provisioned: boolean };

interface Offer {
  models: Model[];
  modes: Mode[];
  tiers: Record<string, { members: string[] }>;
  families: { family: string; label: string; provisioned: boolean; offers: string[] }[];
  backend: string;
  ceiling_usd: number;
  allow_urls: boolean;
  allow_experiments: boolean;
  roles: { name: string; summary: string }[];
  default_members: string[];
  presets: Record<string, Record<string, any>>;
}

interface Seating {
  mode: string;
  held_as: string;
  tier: string;
  effort: string | null;
  rounds: number;
  ceiling_usd: number;
  members: string[];
  assign: Record<string, string>;
  seats: { role: string; wanted: string; assigned: boolean; seated: string | null }[];
  warnings: string[];
  problem: string | null;
  no_way_in: boolean;
}

type Seat = { role: string; model: string; family: string; effort: string | null };

interface Plan {
  topic: string;
  goal: string;
  options: string[];
  criteria: Record<string, number>;
  answers: { question: string; answer: string }[];
  mode: string;
  reason: string;
  tier: string;
  phases: string[];
  seats: Seat[];
  chair: Seat | null;
  origins: { setting: string; value: string; from: string }[];
  calls: number;
  reused: number;
  estimate_usd: number;
  spent_usd: number;
  ceiling_usd: number;
  cost_by_seat: Record<string, number>;
  deadlines: Record<string, number>;
  prices_dated: string;
  hosts: string[];
  sources: { name: string; tokens: number; remark?: string }[];
  urls: string[];
  explore: { folder: string; rounds: number; tokens: number; experiments: { tokens: number } | null } | null;
  search: { query: string; host: string } | null;
  prior: string[];
  left_out: string[];
  supersedes: string | null;
  packet: string | null;
  warnings: string[];
  refusal: string | null;
  confirmation: string;
}

interface Review {
  standings: { role: string; place: number; score: number }[];
  scores: Record<string, Record<string, number>>;
  agreement: number | null;
  low: boolean;
}

interface Speech {
  role: string;
  vote: string | null;
  cut: boolean;
  labels?: Record<string, string>;
  ballot: { ready?: boolean; needs?: string[] } | null;
}

interface RunRecord {
  run: string;
  decision: string | null;
  vote: string;
  against_majority: boolean;
  ready: boolean;
  needs: string[];
  degraded: string[];
  seats: Seat[];
  chair: Seat | null;
  rounds: { phase: string; voted: boolean; speeches: Speech[] }[];
  reviews: Review[];
  experiments?: Experiment[];
  findings: { file: string; line: number | null; message: string; experiment: string | null; reproduced: boolean }[];
  bill: { role: string; basis: string }[];
  cost_by_seat: Record<string, number>;
  cost_usd: number;
  earlier_cost_usd?: number;
  estimate_usd: number;
}

type WaitingSeat = Record<"role" | "phase" | "declared" | "form" | "prompt", string> & {
  labels: string[];
  must_decide: boolean;
  given: { name: string; html: string }[];
  problem?: string;
  earlier_reply?: string;
  earlier?: { html: string; values: Record<string, string> };
};

interface Run {
  id: string;
  run: string;
  state: string;
  topic: string;
  spent_usd: number;
  error: string | null;
  plan: Plan | null;
  record: RunRecord | null;
  waiting?: WaitingSeat[];
  markdown?: string;
}

type RunEvent = Record<"id" | "kind" | "role" | "phase" | "text" | "state", string> & {
  at: number;
  spent_usd: number;
  authors?: string[];
  refused?: boolean;
  experiment?: Experiment;
  html?: string;
  vote?: string | null;
  readable?: boolean;
  ready?: boolean;
  needs?: string[];
  server_stopping?: boolean;
};

type PacketNow = { path: string; status: string; decision: string | null };

type PastRun = Record<"id" | "started" | "state" | "topic" | "mode" | "cwd", string> & {
  decision: string | null;
  saved_calls: number;
  cost_usd: number;
  here: boolean;
  packet: string | null;
  filed: PacketNow | null;
  resumable: boolean;
  why_not: string | null;
};

type Pending = { option: string | null; scope: string[]; by: string[] };
type Finding = { packet: string; kind: string; level: string; message: string; path: string | null };

type Experiment = Record<"id" | "claim" | "command" | "output" | "doubt", string> & {
  asked_by: string[];
  files: Record<string, string>;
  exit: number | null;
  before: { exit: number; output: string } | null;
  reproduces: boolean;
  earlier: boolean;
};

interface Rulebook {
  file: string;
  problem: string | null;
  only_for: string | null;
  overruled: boolean;
  directives: string[];
  rules: (Record<"id" | "message" | "level" | "kind" | "pattern", string> & {
    within: string[];
    matches: number | null;
    debt: string[];
    unchecked: number;
  })[];
  waivers: { id: string; reason: string; file: string; line: number }[];
  tripwires: (Record<"id" | "action" | "count" | "metric" | "limit", string> & {
    value: number | null;
    fired: boolean;
    unchecked: number;
  })[];
}

type Front = Record<string, any>; // people edit it

interface Packet {
  front: Front;
  kind: "packet" | "adr";
  version: string;
  in_repository: boolean;
  changes: string[];
  diff: string;
  revisit_due: boolean;
  related: (PacketNow & { relation: string; title: string })[];
  scope: string[];
  evidence: { name: string; path: string | null; lines: string | null }[];
  approvals: number;
  pending: Pending | null;
  open_questions: string[];
  experiments: Experiment[];
  rulebooks?: Rulebook[];
  markdown: string;
  record: RunRecord | null;
  resumable: boolean;
  html: {
    preface: string;
    lead: string;
    against_majority: string;
    whole: string;
    sections: { title: string; html: string }[];
    speeches: string[][];
  };
}
