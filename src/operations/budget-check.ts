import { AGENTS } from "../agents/registry.js";
import type { Budget } from "../plan/budget.js";
import { quote, Refusal } from "../plan/refusal.js";
import { executorOf } from "../settings/executor.js";
import type { Settings } from "../settings/schema.js";

/** Refuses a budget that would never stop anything. Returns warnings for the roles that it cannot see. */
export function checkBudget(budget: Budget, settings: Settings, roles: string[]): string[] {
  return roles.flatMap((role) => {
    const executor = executorOf(settings, role);
    const { cost, tokens } = AGENTS[executor.kind].meters?.(executor) ?? {};
    if (budget.usd !== undefined && budget.tokens === undefined && !cost) {
      throw new Refusal(
        `the budget is in usd, and the agent of the role ${quote(role)} reports no cost that horde can count on`,
        "add tokens to the budget, or give the role another provider",
      );
    }
    return budget.tokens !== undefined && !tokens
      ? `the agent of the role ${quote(role)} may report no tokens, and the budget counts only what is reported`
      : [];
  });
}
