/** The API's answers, as the server declares them. */

export type { Harness } from "../../src/formats/agent-os/served.js";
export type { Audit } from "../../src/operations/auditing/audit.js";
export type { PlanDiff, StepChanges } from "../../src/operations/diff/diff.js";
export type { Diagnostic } from "../../src/operations/errors.js";
export type { Figures as Summary } from "../../src/operations/serving/figures.js";
export type {
  PictureAttempt as Attempt,
  PictureNode as GraphNode,
  RunPicture as RunGraph,
} from "../../src/operations/serving/picture.js";
export type { Run } from "../../src/operations/serving/runs.js";
export type { Workflow } from "../../src/operations/serving/workflows.js";
export type { Question } from "../../src/scheduler/exchange.js";
export type { ListedRun } from "../../src/store/runs.js";
export type { WorkItem } from "../../src/store/work-items.js";

import type { Picture } from "../../src/operations/serving/picture.js";

export type Graph = Pick<Picture, "nodes" | "edges">;
export type Edge = Graph["edges"][number];
