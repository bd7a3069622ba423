import { AUDITING } from "./specs/auditing.js";
import { AUTHORING } from "./specs/authoring.js";
import { REVIEW } from "./specs/review.js";
import { RUNNING } from "./specs/running.js";
import { SERVING } from "./specs/serving.js";
import type { CommandSpec } from "./specs/spec.js";
import { TOOLS } from "./specs/tools.js";
import { TRIAL } from "./specs/trial.js";
import { WATCHING } from "./specs/watching.js";

export const COMMANDS: CommandSpec[] = [
  ...AUTHORING,
  ...TRIAL,
  ...RUNNING,
  ...WATCHING,
  ...AUDITING,
  ...REVIEW,
  ...SERVING,
  ...TOOLS,
];
