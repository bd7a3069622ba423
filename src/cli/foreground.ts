import type { Announcement, RunHooks } from "../operations/drive.js";
import type { Summary } from "../operations/summary.js";
import { colorsFor } from "./colors.js";
import { EXIT, type Invocation } from "./invocation.js";
import { outliving, writeLines } from "./output.js";
import { plain } from "./terminal.js";
import { printDiagnostics } from "./views/diagnostics.js";
import { describeEvent } from "./views/events.js";
import { LiveView } from "./views/live.js";
import { shortId } from "./views/states.js";
import { summaryLines } from "./views/summary.js";

const EXIT_CODES: Record<string, number> = {
  succeeded: EXIT.fine,
  waiting: EXIT.waiting,
  interrupted: EXIT.interrupted,
  running: EXIT.interrupted,
};
/** Events that the live view keeps above itself, since its next frame would not show them. */
const LASTING = /^(executor\.|question\.|workflow\.|step\.(checkpoint|rate_limited))/;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** `npm run` passes on a Ctrl-C that the terminal has delivered as well. */
const SAME_KEYPRESS_MS = 500;

/** Aborts at the first signal to stop. A later Ctrl-C exits at once, which a resume can also recover from. */
export function stopSignal(onStop: () => void = () => {}): AbortSignal {
  const controller = new AbortController();
  let askedAt = Infinity;
  for (const name of STOP_SIGNALS) {
    process.on(name, () => {
      if (name === "SIGINT" && Date.now() - askedAt > SAME_KEYPRESS_MS) process.exit(EXIT.interrupted);
      if (controller.signal.aborted) return;
      askedAt = Date.now();
      onStop();
      controller.abort();
    });
  }
  return controller.signal;
}

export function printAnnouncement({
  task,
  template,
  plan_hash,
  temporal,
  agents,
  warnings,
  diagnostics,
}: Announcement): void {
  const colors = colorsFor(process.stderr);
  const roles = new Map<string, string[]>();
  for (const { role, provider, kind, model } of agents) {
    const agent = (provider === "default" ? kind : provider) + (model ? ` (${model})` : "");
    roles.set(agent, [...(roles.get(agent) ?? []), role]);
  }
  printDiagnostics(diagnostics);
  writeLines(process.stderr, [
    ...warnings.map((warning) => `${colors.yellow("warning")}: ${plain(warning)}`),
    `Task ${shortId(task)} runs ${plain(template)}, plan ${plan_hash.slice(0, 19)}${temporal ? `, on Temporal at ${temporal}` : ""}`,
    ...[...roles].map(([agent, names]) => plain(`Agent for ${names.join(", ")}: ${agent}`)),
  ]);
}

/** Shows a task while it runs in this process, then prints its summary. Returns the exit code. */
export async function inForeground(
  invocation: Invocation,
  start: (hooks: RunHooks) => Promise<Summary>,
): Promise<number> {
  const stderr = outliving(process.stderr);
  let live: LiveView | undefined;
  let task: string | undefined;
  let isAway = false;
  let pending: string[] = [];
  const flush = (): void => {
    writeLines(stderr, pending);
    pending = [];
  };
  const say = (line: string): void => {
    if (live) live.say(line);
    else if (pending.push(line) === 1) queueMicrotask(flush);
  };
  const summary = await start({
    signal: stopSignal(() =>
      say(
        isAway
          ? `The task goes on without this command. To stop it: ${invocation.horde("cancel", shortId(task!))}`
          : "Stopping, and saving the work in progress",
      ),
    ),
    onWarning: (message) => say(`${colorsFor(stderr).yellow("warning")}: ${plain(message)}`),
    onStart(announcement, progress) {
      [task, isAway] = [announcement.task, announcement.temporal !== undefined];
      printAnnouncement(announcement);
      if (stderr.isTTY && process.env.TERM !== "dumb") live = new LiveView(stderr, progress);
    },
    onTrace: invocation.flag("verbose")
      ? (step, trace) => trace && say(plain(`=== ${step}\n${trace.trimEnd()}`))
      : undefined,
    onEvent(event) {
      const staysAbove =
        (LASTING.test(event.kind) && !("worker" in event.data)) ||
        (event.kind === "step.finished" && event.data.state === "failed");
      const words = (!live || staysAbove) && describeEvent(event);
      if (words) say(words);
    },
  })
    .finally(() => live?.stop())
    .catch((error) => {
      if (task)
        writeLines(stderr, [
          `Task ${shortId(task)} ${isAway ? "is no longer followed" : "has stopped"}. Once the cause below is fixed: ${invocation.horde("resume", shortId(task))}`,
        ]);
      throw error;
    });
  await invocation.print(summary, async (colors) => [
    "",
    ...(await summaryLines(summary, invocation, colors)),
  ]);
  return EXIT_CODES[summary.status] ?? EXIT.failed;
}
