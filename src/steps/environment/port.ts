import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Expr } from "../../plan/plan.js";

const PLACEHOLDER = "${PORT}";

/** Given out, but perhaps not bound yet, so the system could offer them again. */
const taken = new Set<number>();

export async function withFreePort<T>(use: (port: number) => Promise<T>): Promise<T> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  if (taken.has(port)) return withFreePort(use);
  taken.add(port);
  try {
    return await use(port);
  } finally {
    taken.delete(port);
  }
}

/**
 * Fills the port into an expression's own text. Outputs of steps are not in it yet, and what the compiler
 * hands to a shell is skipped. The plan holds inputs as text, so the objective is known by its content.
 */
export function fillPort(expr: Expr, port: number, objective: string): Expr {
  const fill = (part: Expr): Expr => fillPort(part, port, objective);
  const isShellValue = (part: Expr | undefined): boolean =>
    typeof part === "string" && /^HORDE_VALUE_\d+=/.test(part);
  if (typeof expr === "string") {
    if (isShellValue(expr)) return expr;
    const isQuoted = objective.includes(PLACEHOLDER) && objective !== PLACEHOLDER;
    return (isQuoted ? expr.split(objective) : [expr])
      .map((text) => text.replaceAll(PLACEHOLDER, String(port)))
      .join(objective);
  }
  if (typeof expr !== "object" || expr === null || "step" in expr || "var" in expr) return expr;
  if (Array.isArray(expr)) return expr.map(fill);
  if ("map" in expr)
    return { map: Object.fromEntries(Object.entries(expr.map).map(([key, part]) => [key, fill(part)])) };
  return expr.op === "text" && !isShellValue(expr.args[0]) ? { ...expr, args: expr.args.map(fill) } : expr;
}
