import { fallbackCycle } from "../plan/fallbacks.js";
import { suggest } from "../plan/nearest.js";
import type { Fallbacks } from "../plan/plan.js";
import { quote } from "../plan/refusal.js";
import type { Finding, Report } from "./diagnostic.js";

export function unknownRole(role: string, roles: readonly string[]): Finding {
  return {
    code: "unknown-role",
    message: `no role is named ${quote(role)}`,
    hint: suggest(role, roles, `add [executors.${role}] to your settings, or use one of ${roles.join(", ")}`),
  };
}

/** Checks one file's `[fallbacks]`. `effective` is that table over those that it inherits. */
export function checkFallbacks(
  own: Fallbacks,
  effective: Fallbacks,
  roles: readonly string[],
  report: Report,
): void {
  const onReportedCycle = new Set<string>();
  for (const [from, to] of Object.entries(own)) {
    const path = ["fallbacks", from];
    if (!roles.includes(from)) report({ path, key: true }, unknownRole(from, roles));
    if (!roles.includes(to)) report({ path }, unknownRole(to, roles));
    const cycle = onReportedCycle.has(from) ? undefined : fallbackCycle(from, effective);
    if (!cycle) continue;
    for (const role of cycle) onReportedCycle.add(role);
    report(
      { path },
      {
        code: "fallback-cycle",
        message: `fallbacks go in a circle: ${cycle.join(" -> ")}`,
        hint: "remove one of these entries, here or in your settings; the last role of a chain keeps the remaining attempts",
      },
    );
  }
}

export function unknownSkill(skill: string, skills: readonly string[]): Finding {
  return {
    code: "invalid-value",
    message: `no skill is named ${quote(skill)}`,
    hint: suggest(skill, skills, `add ${skill} = "FOLDER" under [skills] in your settings`),
  };
}
