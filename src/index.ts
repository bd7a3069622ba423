export { type AddStepsInput, addSteps, type Revision } from "./operations/add-steps.js";
export {
  type Audit,
  type AuditInput,
  attest,
  audit,
  type PlanAudit,
  type ResultAudit,
} from "./operations/auditing/audit.js";
export { type Cancellation, cancel } from "./operations/cancel.js";
export { type Compiled, type CompileInput, compile } from "./operations/compile.js";
export {
  type ConfigInput,
  config,
  configPath,
  type ListedProvider,
  models,
  providers,
  type RoleModel,
} from "./operations/config.js";
export { defaultConfig } from "./operations/config-defaults.js";
export {
  type AddProviderInput,
  addProvider,
  type ConfigChange,
  initConfig,
  type SetConfigInput,
  setConfig,
} from "./operations/config-write.js";
export {
  type AnswerInput,
  answer,
  approve,
  type Decision,
  type DecisionInput,
  reject,
} from "./operations/decide.js";
export { type Diff, type DiffInput, diff, type PlanDiff, type RevisionDiff } from "./operations/diff/diff.js";
export { type Check, type Diagnosis, doctor } from "./operations/doctor.js";
export type { Announcement, RunHooks } from "./operations/drive.js";
export { type DryRun, dryRun, type ForeseenAgent, type ForeseenStep } from "./operations/dry-run.js";
export { type Ejected, type EjectInput, eject } from "./operations/eject.js";
export { type Diagnostic, InvalidFiles, Refusal } from "./operations/errors.js";
export { type EventsInput, events, type TaskEvent, type WatchInput, watch } from "./operations/events.js";
export { type Collected, type GcInput, gc } from "./operations/gc.js";
export { type GraphInput, graph } from "./operations/graph/graph.js";
export { type InitInput, type Initialised, init } from "./operations/init.js";
export {
  type AttemptView,
  type ChangedFile,
  changedFiles,
  type Inspection,
  inspect,
} from "./operations/inspect.js";
export { type ListedTask, type ListInput, list } from "./operations/list.js";
export { type LockInput, type Locking, lock } from "./operations/lock.js";
export { type LogsInput, logs } from "./operations/logs.js";
export type { TaskInput } from "./operations/lookup.js";
export { type Metrics, metrics } from "./operations/metrics.js";
export { type PlanInput, plan } from "./operations/plan.js";
export type { RunInput } from "./operations/prepare.js";
export type { Progress } from "./operations/progress.js";
export { type Publication, publish } from "./operations/publish.js";
export { type RerunInput, rerun } from "./operations/rerun.js";
export { resume } from "./operations/resume.js";
export { run } from "./operations/run.js";
export { type SchemaInput, schema } from "./operations/schema.js";
export type { StepSummary } from "./operations/step-summary.js";
export { type Submitted, submit } from "./operations/submit.js";
export { type Summary, summary } from "./operations/summary.js";
export { type TemplateInfo, templates } from "./operations/templates.js";
export {
  type WorkerHooks,
  type WorkerInput,
  type WorkerReady,
  worker,
} from "./operations/temporal/worker.js";
export { type CaseResult, type TestInput, type TestReport, test } from "./operations/test/test.js";
export type { Expr, Json, Plan, Step, StepStatus, TaskStatus, Usage } from "./operations/types.js";
export { type PlannedStep, type ValidateInput, type Validation, validate } from "./operations/validate.js";
export { watchValidation } from "./operations/validate-watch.js";
