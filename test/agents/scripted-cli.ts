import { join } from "node:path";
import { attempt, scratch, writeFiles } from "./attempt.js";

/** Runs an adapter on a program that prints these events and then runs `after`. */
export function replay(settings, events, after = "", request = {}) {
  const folder = writeFiles(scratch(), {
    events: events.map((event) => `${typeof event === "string" ? event : JSON.stringify(event)}\n`).join(""),
    cli: `#!/bin/sh\ncat "$(dirname "$0")/events"\n${after}\n`,
  });
  return attempt({ ...settings, program: join(folder, "cli") }, request);
}
