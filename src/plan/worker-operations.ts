import * as z from "zod/mini";
import { Refusal } from "./refusal.js";

const name = z.string().check(z.minLength(1));
const operation = <Shape extends z.core.$ZodShape>(description: string, shape: Shape) => ({
  description,
  input: z.strictObject(shape),
});

/** What a running step may ask of its task. The descriptions are written for the agents that read them. */
export const WORKER_OPERATIONS = {
  claim_paths: operation(
    "Widen your scope to these repository paths, all or none. Refused if a running step holds one; ask it to transfer its claim.",
    {
      paths: z.array(name).check(z.minLength(1), z.maxLength(1000)),
    },
  ),
  transfer_claim: operation(
    "Hand a path that you hold, exactly as list_workers shows it, to another running step. Undo your own edits there first.",
    { to: name, path: name },
  ),
  list_workers: operation("List the task's running steps with the paths that each holds.", {}),
  send_message: operation(
    'Send a message to another step by its name, or to all with the destination "task". Sending an id again sends nothing.',
    {
      destination: name,
      body: name,
      id: z.optional(name),
      refs: z.optional(z.json()),
      actionable: z.optional(z.boolean()),
    },
  ),
  read_messages: operation("Read the messages to you that you have not acknowledged, oldest first.", {
    after: z.optional(z.int().check(z.gte(0))),
    limit: z.optional(z.int().check(z.gte(1), z.lte(1000))),
  }),
  acknowledge_messages: operation("Mark messages as read, by id.", { ids: z.array(name) }),
  request_question: operation(
    "Ask the user, only if you cannot go on without the answer. Then end your turn: your files are kept, and you are started again with the answer.",
    {
      question: name,
    },
  ),
  put_artifact: operation("Store text under a name, for other steps and the user. Returns its hash.", {
    name,
    content: z.string(),
  }),
  get_artifact: operation("Read an artifact of this task by its name or its hash.", {
    name: z.optional(name),
    hash: z.optional(name),
  }),
  list_skills: operation("List the skills that your step was given.", {}),
  read_skill: operation("Read a skill's SKILL.md, or another of its files by path.", {
    name,
    path: z.optional(name),
  }),
  propose_steps: operation(
    "For planners: add 1 to 32 steps, which run after you and before your successors. Each is an object with a template step's keys, such as id, kind, role, instructions, scope, needs and command. All are added or none.",
    { steps: z.array(z.record(z.string(), z.unknown())).check(z.minLength(1), z.maxLength(32)) },
  ),
};

export type WorkerOperation = keyof typeof WORKER_OPERATIONS;
export type WorkerInput<Name extends WorkerOperation> = z.infer<(typeof WORKER_OPERATIONS)[Name]["input"]>;

/** Only this role may propose steps. */
export const PLANNER = "planner";

export { WORKER_TOKEN } from "./worker-token.js";

export function checkWorkerInput(operation: WorkerOperation, input: unknown): unknown {
  const schema = WORKER_OPERATIONS[operation].input;
  const { data, error } = (schema as z.ZodMiniType).safeParse(input ?? {});
  if (!error) return data;
  const faults = error.issues.map((issue) => {
    if (issue.code === "unrecognized_keys") return `it has no argument ${issue.keys.join(", ")}`;
    const where = issue.path.join(".") || "its input";
    if (issue.code === "invalid_type") return `${where} must be of type ${issue.expected}`;
    return `${where} is ${issue.code === "too_big" ? `over its limit of ${issue.maximum}` : "empty or not valid"}`;
  });
  const names = Object.keys(schema.shape);
  throw new Refusal(
    `${operation}: ${faults.join("; ")}`,
    names.length > 0 ? `its arguments are ${names.join(", ")}` : "it takes no arguments",
  );
}
