import type { CommandSpec } from "./spec.js";

export const REVIEW: CommandSpec[] = [];
