/** What the page reads of the API's answers. `created` is in Unix seconds. */

export interface Diagnostic {
  severity: string;
  code: string;
  message: string;
  file: string | null;
  line: number | null;
  column: number | null;
  hint: string | null;
  excerpt?: string;
}

export interface Workflow {
  name: string;
  format: string;
  source: string;
  description: string | null;
  inputs: string[];
  templates: string[];
  triggers: { cron?: { schedule: string }[]; webhook?: object };
  ok: boolean;
  diagnostics: Diagnostic[];
}

export interface ListedRun {
  id: string;
  workflow: string;
  objective: string;
  status: string;
  plan_hash: string;
  created: number;
}

export interface Question {
  id: string;
  sort: "start" | "approval" | "question";
  text: string;
  step?: string;
}

export interface Run extends ListedRun {
  error: string | null;
  input: unknown;
  branch: string | null;
  duration_ms: number | null;
  tokens: number | null;
  cost_usd: number | null;
  workspace: unknown;
  outputs: Record<string, unknown> | null;
  questions: Question[];
  warnings: string[];
  steps: { id: string; output: unknown }[];
}

export interface GraphNode {
  id: string;
  parent?: string;
  /** The role or kind. A group has none. */
  detail?: string;
  state?: string;
  why?: string;
  error?: string;
}

export interface Edge {
  from: string;
  to: string;
  label?: string;
}

export interface Graph {
  nodes: GraphNode[];
  edges: Edge[];
}

export interface Attempt {
  step: string;
  number: number;
  state: string;
  role: string | null;
  model: string | null;
  fallback_from?: string;
  started_ms: number;
  finished_ms: number | null;
  waited?: { from_ms: number; why: string };
  tokens: number | null;
  cost_usd: number | null;
  commit: string | null;
  error: string | null;
  has_prompt: boolean;
}

export interface RunGraph extends Graph {
  now_ms: number;
  started_ms: number;
  attempts: Attempt[];
}

export type Audit = { plan_hash: string; drift: string[] } & (
  | { kind: "plan"; tasks: string[] }
  | {
      kind: "task" | "commit" | "line";
      task: string;
      objective: string;
      step: string | null;
      attempt: number | null;
      role: string | null;
      model: string | null;
      verified: boolean;
      reason: string | null;
      commit: string;
    }
);

type Fields = Record<string, unknown>;

export interface StepChanges {
  added: string[];
  removed: string[];
  changed: { step: string; fields: string[]; before: Fields; after: Fields }[];
}

export type PlanDiff = StepChanges & {
  differs: boolean;
  reordered: boolean;
  inclusions: StepChanges;
  definitions: Record<"added" | "removed", Record<string, Fields>>;
} & Record<"from" | "to", { target: string; plan_hash: string }> &
  Record<
    "pins" | "inputs" | "outputs" | "fallbacks" | "budget",
    { name: string; before: string | null; after: string | null }[]
  >;

export interface Summary {
  total: number;
  by_status: Record<string, number>;
  success_rate: number | null;
  avg_duration_ms: number | null;
  total_tokens: number;
  total_cost_usd: number;
  queue_depth: number;
}

export interface Harness {
  id: string;
  title: string | null;
  description: string | null;
  workflow: string;
  enabled: boolean;
  source: { kind: string; auto_run: boolean; filter: unknown };
}

export interface WorkItem {
  id: string;
  source: string;
  external_id: string;
  title: string;
  body: string | null;
  priority: string | number | null;
  status: string;
  harness_id: string | null;
  run_id: string | null;
  queued: boolean;
  error: string | null;
  created: number;
}
