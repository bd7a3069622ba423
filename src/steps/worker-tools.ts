import * as z from "zod/mini";
import type { WorkerTool } from "../agents/agent.js";
import { roleOf } from "../plan/action.js";
import {
  checkWorkerInput,
  PLANNER,
  WORKER_OPERATIONS,
  type WorkerOperation,
} from "../plan/worker-operations.js";
import type { Attempt } from "./context.js";

export function workerToolsOf({ step, colleagues, runner }: Attempt): WorkerTool[] {
  const names = (Object.keys(WORKER_OPERATIONS) as WorkerOperation[]).filter(
    (name) => name !== "propose_steps" || roleOf(step) === PLANNER,
  );
  return names.map((name) => ({
    name,
    description: WORKER_OPERATIONS[name].description,
    // Only an agent in this process reads it, so the others do not pay for working it out.
    get inputSchema() {
      return z.toJSONSchema(WORKER_OPERATIONS[name].input, { target: "draft-7" });
    },
    call: (input) => colleagues.call(name, runner.masker.json(checkWorkerInput(name, input))),
  }));
}
