import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { AGENTS } from "../../src/agents/registry.js";
import { TOOLS } from "../../src/plan/action.js";
import { childEnv, pick } from "../../src/process/environment.js";
import { Masker } from "../../src/process/masking.js";
import { Pipes } from "../../src/process/pipes.js";
import { Runner } from "../../src/process/runner.js";
import { DEFAULT_SETTINGS } from "../../src/settings/schema";

/** A folder that is removed when the test ends. */
export function scratch(parent = tmpdir()) {
  const folder = realpathSync(mkdtempSync(join(parent, "horde-agents-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  return folder;
}

export function writeFiles(folder, files) {
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: text.startsWith("#!") ? 0o755 : 0o644 });
  }
  return folder;
}

/** Runs an adapter as a step would. Returns its reply and what it recorded. */
export async function attempt(settings, { signal = new AbortController().signal, ...request } = {}) {
  const executor = { role: "worker", provider: "tested", ...settings };
  const agent = AGENTS[executor.kind];
  const folder = scratch();
  const hostEnv = { PATH: process.env.PATH, HOME: folder, ...request.hostEnv };
  const runner = new Runner({
    directory: join(folder, "attempt"),
    env: childEnv(hostEnv, []),
    masker: new Masker(Object.values(pick(hostEnv, agent.secretNames(executor)))),
    pipes: new Pipes(join(folder, "pipes")),
    signal,
  });
  const defaults = {
    prompt: "Do the task.",
    cwd: folder,
    env: {},
    tools: TOOLS,
    outputTypes: {},
    workerTools: [],
    coordination: { command: "true", args: [], env: {} },
    writeFault: () => undefined,
    recordUsage: () => {},
    isOutOfBudget: () => false,
  };
  const reply = await agent.run({
    ...defaults,
    ...request,
    limits: { ...DEFAULT_SETTINGS, ...request.limits },
    executor,
    hostEnv,
    runner,
    signal,
  });
  const read = (name) => (existsSync(runner.file(name)) ? readFileSync(runner.file(name), "utf8") : "");
  return { ...reply, log: read("log"), events: read("events"), prompt: read("prompt") };
}
