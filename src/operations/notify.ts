import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { startOf } from "../plan/attempt.js";
import { suggest } from "../plan/nearest.js";
import { messageOf, quote } from "../plan/refusal.js";
import { childEnv, type Env } from "../process/environment.js";
import type { Masker } from "../process/masking.js";
import { Pipes } from "../process/pipes.js";
import { Runner } from "../process/runner.js";
import type { Settings } from "../settings/schema.js";
import { maskerFor } from "../steps/secrets.js";
import type { Summary } from "./summary.js";

const DEFAULT_SECONDS = 15;
const HEADLINE_CHARACTERS = 120;

/** For each status, the names in `events` that ask for it. The first is the event's own. */
const NAMES: Record<string, string[]> = {
  succeeded: ["task.finished", "task.succeeded"],
  failed: ["task.finished", "task.failed"],
  cancelled: ["task.cancelled"],
  interrupted: ["task.interrupted"],
  waiting: ["task.waiting", "task.blocked"],
};

interface Message {
  json: string;
  seconds: number;
  masker: Masker;
}

const lateBy = (seconds: number): string => `took more than ${seconds} s; raise notify.timeout_seconds`;

async function runCommand(argv: string[], env: Env, message: Message): Promise<string | undefined> {
  const { json, seconds, masker } = message;
  const directory = mkdtempSync(join(tmpdir(), "horde-notify-"));
  const pipes = new Pipes(join(directory, "pipes"));
  try {
    const stdin = join(directory, "message.json");
    writeFileSync(stdin, `${json}\n`);
    const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
    const runner = new Runner({ directory, env, masker, signal, pipes });
    // Not in the repository, which must not decide what a relative path in the user's settings means.
    const { fault, tail } = await runner.run({ argv, stdin, cwd: env.HOME ?? homedir() });
    if (fault === undefined) return undefined;
    if (signal.aborted) return `notify.command ${lateBy(seconds)}`;
    return `notify.command ${fault}${tail && `: ${tail}`}; check it in your settings`;
  } finally {
    pipes.remove();
    rmSync(directory, { recursive: true, force: true });
  }
}

/** A webhook's address is its password, so no message has any of it. `name` says where it is set. */
async function post(address: string, name: string, { json, seconds }: Message): Promise<string | undefined> {
  if (!/^https?:\/\//.test(address) || !URL.canParse(address))
    return `${name} holds no http or https URL; set it to the webhook's address`;
  const url = new URL(address);
  const signal = AbortSignal.timeout(Math.ceil(seconds * 1000));
  try {
    const headers: Env = { "content-type": "application/json" };
    if (url.username || url.password) {
      const login = decodeURIComponent(`${url.username}:${url.password}`);
      headers.authorization = `Basic ${Buffer.from(login).toString("base64")}`;
      url.username = url.password = "";
    }
    const { ok, status, body } = await fetch(url, {
      method: "POST",
      headers,
      body: json,
      redirect: "manual",
      signal,
    });
    await body?.cancel();
    if (ok) return undefined;
    const hint = status < 400 ? "redirects are not followed, so set the final address" : "check the address";
    return `the webhook in ${name} answered with status ${status}; ${hint}`;
  } catch (error) {
    if (signal.aborted) return `the webhook in ${name} ${lateBy(seconds)}`;
    const code = ((error as Error).cause as NodeJS.ErrnoException | undefined)?.code;
    return `the webhook in ${name} could not be reached${code ? ` (${code})` : ""}; check the address`;
  }
}

function unknownEvents(events: string[]): string[] {
  const known = [...new Set(Object.values(NAMES).flat())];
  return events
    .filter((name) => !known.includes(name))
    .map(
      (name) =>
        `notify.events has ${quote(name)}, which is never sent; ${suggest(name, known, `use ${known.join(", ")}`)}`,
    );
}

/** Tells the user's command and webhooks that a task has ended or waits. Returns warnings, and never throws. */
export async function notify(
  settings: Settings,
  hostEnv: NodeJS.ProcessEnv,
  summary: Summary,
): Promise<string[]> {
  if (!settings.notify) return [];
  const {
    command,
    webhook,
    webhook_env,
    events,
    timeout_seconds: seconds = DEFAULT_SECONDS,
  } = settings.notify;
  // A task that still runs is announced only because a step has a question.
  const status = summary.status === "running" ? "waiting" : summary.status;
  const names = NAMES[status]!;
  const warnings = unknownEvents(events ?? []);
  if (events && !names.some((name) => events.includes(name))) return warnings;

  const secretAddress = (webhook_env && hostEnv[webhook_env]?.trim()) || "";
  const masker = maskerFor(settings, hostEnv).with(webhook ?? "", secretAddress);
  // Outputs may be megabytes.
  const { outputs: _, ...task } = masker.json(summary);
  const headline = startOf(task.objective.trim().split("\n")[0]!, HEADLINE_CHARACTERS);
  const text = `horde task ${task.task} (${task.template}) ${status}${headline && `: ${headline}`}`;
  const message = { json: JSON.stringify({ event: names[0], text, ...task }), seconds, masker };
  const env = { ...childEnv(hostEnv, settings.pass_env), HORDE_TASK_ID: task.task, HORDE_EVENT: names[0]! };
  const sent = await Promise.allSettled([
    command?.length ? runCommand(command, env, message) : undefined,
    webhook && post(webhook, "notify.webhook", message),
    webhook_env && post(secretAddress, `$${webhook_env}`, message),
  ]);
  const faults = sent.map((each) =>
    each.status === "fulfilled"
      ? each.value
      : `a notification failed: ${messageOf(each.reason)}; check [notify]`,
  );
  return [...warnings, ...faults.flatMap((fault) => (fault ? masker.text(fault) : []))];
}
