import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { program } from "../scripts/programs.mjs";
import { ENV, horde, scratch, timed } from "./measure.mjs";

/** Resolves once the process has printed something, with the function that stops it. */
async function started([command, ...args], options) {
  const child = spawn(command, args, {
    ...options,
    env: { ...ENV, ...options?.env },
    stdio: ["ignore", "pipe", "ignore"],
  });
  process.on("exit", () => child.kill());
  await once(child.stdout, "data");
  child.stdout.resume();
  return () => (child.kill() ? once(child, "exit") : undefined);
}

export async function temporalServer() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const port = String(probe.address().port);
  probe.close();
  const stop = await started([
    program("temporal"),
    "server",
    "start-dev",
    "--ip",
    "127.0.0.1",
    "--port",
    port,
    "--headless",
  ]);
  return { address: `127.0.0.1:${port}`, stop };
}

let clones = 0;

/** Each in a new clone of `origin`. Returns the function that stops them. */
export async function workers(address, origin, count, slots) {
  const stops = await Promise.all(
    Array.from({ length: count }, () => {
      const cwd = join(scratch, `worker${++clones}`);
      timed(["git", "clone", "-q", origin, cwd]);
      return started(horde("worker", "--temporal", address, "--concurrency", String(slots)), { cwd });
    }),
  );
  return () => Promise.all(stops.map((stop) => stop()));
}
