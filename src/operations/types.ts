export type { Expr, Json, Plan, Step } from "../plan/plan.js";
export type { Usage } from "../plan/usage.js";
export type { StepStatus, TaskStatus } from "../scheduler/state.js";
