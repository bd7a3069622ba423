import type { CommandSpec } from "./spec.js";

export const TRIAL: CommandSpec[] = [];
