/** What starts a workflow under `horde serve`. TOML templates and agent-os files spell it alike. */
import { Cron } from "croner";
import * as z from "zod/mini";

/** The first tick after `time`. Both are in milliseconds since the epoch. */
export function nextTick(schedule: string, time: number): number | undefined {
  return new Cron(schedule.trim(), { utcOffset: 0 }).nextRun(new Date(time))?.getTime();
}

function isSchedule(text: string): boolean {
  if (!/^\s*[\w*?,/#-]+(\s+[\w*?,/#-]+){5,6}\s*$/.test(text)) return false;
  try {
    nextTick(text, 0);
    return true;
  } catch {
    return false;
  }
}

export const cronEntries = () =>
  z.array(
    z.strictObject({
      schedule: z
        .string()
        .check(z.refine(isSchedule, "six fields, each in its range: sec min hour dom month dow")),
      input: z.optional(z.json()),
    }),
  );
export const webhookTable = () => z.strictObject({ token_env: z.optional(z.string().check(z.minLength(1))) });
