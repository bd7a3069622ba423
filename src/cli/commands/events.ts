import { EVENTS_PER_PAGE, events, type TaskEvent, watch } from "../../operations/events.js";
import type { TaskStatus } from "../../operations/types.js";
import { colorsFor } from "../colors.js";
import { EXIT, type Handler } from "../invocation.js";
import { writeLines } from "../output.js";
import { fittedTable, plain } from "../terminal.js";
import { clockTime, describeEvent } from "../views/events.js";
import { summaryLines } from "../views/summary.js";

/** The original Horde's codes. A task is still `running` when time has run out. */
const WATCH_EXIT: Record<TaskStatus, number> = {
  succeeded: 0,
  failed: 1,
  cancelled: 2,
  running: 3,
  waiting: 3,
  interrupted: 4,
};

export const watchCommand: Handler = async (invocation) => {
  const { wantsJson } = invocation;
  const format = invocation.choice("summary", ["auto", "text", "json"]) ?? "auto";
  const [after, intervalMs, timeoutSecs] = ["after", "intervalMs", "timeoutSecs"].map((name) =>
    invocation.number(name),
  );
  const onEvent = (event: TaskEvent): void => {
    const words = describeEvent(event);
    writeLines(
      process.stdout,
      wantsJson ? [JSON.stringify(event)] : words ? [`${clockTime(event.created)} ${words}`] : [],
    );
  };
  const summary = await watch({ ...invocation.task, after, intervalMs, timeoutSecs }, onEvent, (message) =>
    writeLines(process.stderr, [`warning: ${plain(message)}`]),
  );
  const closing = (kind: string, data: unknown): string =>
    JSON.stringify({ seq: null, task: summary.task, kind, data, created: Math.floor(Date.now() / 1000) });
  if (wantsJson && !summary.terminal) {
    const error =
      summary.status === "running"
        ? "time ran out; the task goes on"
        : summary.status === "waiting"
          ? `the task waits: ${summary.reason}`
          : `the task is interrupted; run ${invocation.horde("resume", summary.task)}`;
    writeLines(process.stdout, [closing("watch.error", { status: summary.status, error })]);
  }
  const asJson = format === "auto" ? wantsJson : format === "json";
  writeLines(
    process.stdout,
    asJson
      ? [closing("task.summary", summary)]
      : ["", ...(await summaryLines(summary, invocation, colorsFor(process.stdout)))],
  );
  return WATCH_EXIT[summary.status];
};

export const eventsCommand: Handler = async (invocation) => {
  if (invocation.flag("follow")) return watchCommand(invocation);
  const page = await events({ ...invocation.task, after: invocation.number("after") });
  await invocation.print(page, (colors) =>
    fittedTable(
      page.map((event) => [
        colors.dim(String(event.seq)),
        clockTime(event.created),
        event.kind,
        describeEvent(event) ?? JSON.stringify(event.data),
      ]),
    ),
  );
  const last = page[EVENTS_PER_PAGE - 1];
  if (last)
    writeLines(process.stderr, [
      `There may be more: ${invocation.horde("events", last.task, "--after", String(last.seq))}`,
    ]);
  return EXIT.fine;
};
