import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Usage } from "../plan/usage.js";
import { Lines } from "../process/capture.js";
import { codexUsageOf } from "./codex-turn.js";
import { contentOf, type Fields, fieldsOf, numberOf, parseEvent, textOf } from "./events.js";
import { isTransient, type Unavailable, unavailableUntil } from "./failure.js";

/** What Codex keeps in its session file but leaves out of its events. */
export interface Session {
  model?: string;
  cliVersion?: string;
  /** Also for a turn that did not complete. */
  usage?: Usage;
  /** The lines with which the sandbox refused a command or a patch. */
  denials: string[];
  /** When the subscription's limits that have been reached end. */
  resetsAt?: number;
  unavailable?: Unavailable;
}

const DAY_MS = 86_400_000;
const DENIAL = /Read-only file system|Operation not permitted|patch rejected/;

/** Sessions are filed by local date, and Codex's time zone may not be ours. */
async function findSession(home: string, thread: string, began: number): Promise<string | undefined> {
  for (const days of [0, -1, 1]) {
    const date = new Date(began + days * DAY_MS).toISOString().slice(0, 10);
    const folder = join(home, "sessions", ...date.split("-"));
    const names = await readdir(folder).catch(() => []);
    const name = names.find((name) => name.endsWith(`${thread}.jsonl`));
    if (name) return join(folder, name);
  }
  return undefined;
}

function resetOf({ primary, secondary }: Fields): number | undefined {
  const full = [primary, secondary].map(fieldsOf).filter((window) => Number(window.used_percent) >= 100);
  return Math.max(0, ...full.map((window) => numberOf(window.resets_at) ?? 0)) || undefined;
}

/** `kind` is a name, or an object of one name with its details. */
function unavailableOf(kind: unknown, resetsAt: number | undefined): Unavailable {
  // Exhausted credit has this name too, but no time at which it ends.
  if (kind === "usage_limit_exceeded") return resetsAt ? unavailableUntil(resetsAt) : undefined;
  if (kind === "internal_server_error" || kind === "server_overloaded") return {};
  const [details] = Object.values(fieldsOf(kind));
  return isTransient(numberOf(fieldsOf(details).http_status_code)) ? {} : undefined;
}

function take(session: Session, record: Fields): void {
  const payload = fieldsOf(record.payload);
  if (record.type === "session_meta") session.cliVersion = textOf(payload.cli_version);
  else if (record.type === "turn_context") session.model = textOf(payload.model);
  else if (payload.type === "token_count") {
    session.usage = codexUsageOf(fieldsOf(payload.info).total_token_usage) ?? session.usage;
    session.resetsAt = resetOf(fieldsOf(payload.rate_limits));
  } else if (payload.type === "task_complete") {
    session.unavailable = unavailableOf(fieldsOf(payload.error).codex_error_info, session.resetsAt);
  } else if (payload.type === "function_call_output" || payload.type === "custom_tool_call_output") {
    const output = contentOf(payload.output);
    if (output.includes("Process exited with code 0")) return;
    const denial = output.split("\n").find((line) => DENIAL.test(line));
    if (denial) session.denials.push(denial);
  }
}

/** Knows nothing if there is no such file, as after `--ephemeral`. */
export async function readSession(home: string, thread: string | undefined, began: number): Promise<Session> {
  const session: Session = { denials: [] };
  const file = thread && (await findSession(home, thread, began));
  if (!file) return session;
  const lines = new Lines((line) => take(session, parseEvent(line) ?? {}));
  try {
    for await (const chunk of createReadStream(file)) lines.add(chunk);
  } catch {
    // The agent's answer stands without these details.
  }
  lines.end();
  return session;
}
