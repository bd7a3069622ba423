import type { CommandSpec } from "./spec.js";

export const AUDITING: CommandSpec[] = [];
