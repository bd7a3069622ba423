import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, onTestFailed } from "vitest";
import { programFolder } from "../../scripts/programs.mjs";
import { eventually, Project } from "../support/project.js";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as { port: number };
  await promisify(server.close.bind(server))();
  return port;
}

/** A real Temporal server on loopback, whose database outlives a restart. */
export class TemporalServer {
  folder = mkdtempSync(join(tmpdir(), "horde-temporal-"));
  port = 0;
  #child;

  /** `limits` are keys of its dynamic configuration. */
  constructor(private readonly limits: Record<string, number> = {}) {}

  get address() {
    return `127.0.0.1:${this.port}`;
  }

  get #command() {
    return { program: join(programFolder("temporal"), "temporal"), env: { HOME: this.folder } };
  }

  async start() {
    this.port ||= await freePort();
    const { program, env } = this.#command;
    const flags = ["--ip", "127.0.0.1", "--port", String(this.port), "--headless", "--namespace", "team"];
    const limits = Object.entries(this.limits).flatMap(([key, value]) => [
      "--dynamic-config-value",
      `${key}=${value}`,
    ]);
    this.#child = spawn(
      program,
      ["server", "start-dev", ...flags, "--db-filename", join(this.folder, "db"), ...limits],
      { env, stdio: ["ignore", "pipe", "ignore"] },
    );
    // It prints its address once it serves.
    await once(this.#child.stdout, "data");
    this.#child.stdout.resume();
  }

  async kill() {
    if (this.#child.exitCode !== null || this.#child.signalCode !== null) return;
    this.#child.kill("SIGKILL");
    await once(this.#child, "exit");
  }

  async ask(...args) {
    const { program, env } = this.#command;
    const all = [...args, "--address", this.address, "--output", "json"];
    const { stdout } = await promisify(execFile)(program, all, { env, maxBuffer: 2 ** 28 });
    return stdout.trim() && JSON.parse(stdout);
  }

  /** The history of each workflow execution of the task, oldest first. */
  async histories(task) {
    const found = [];
    await eventually(async () => {
      found.splice(
        0,
        Infinity,
        ...(await this.ask("workflow", "list", "--query", `WorkflowId STARTS_WITH "horde-${task}"`)),
      );
      return found.length > 0 && found.every(({ closeTime }) => closeTime);
    });
    const histories = [];
    for (const { execution } of found.reverse()) {
      const history = await this.ask(
        "workflow",
        "show",
        "--workflow-id",
        execution.workflowId,
        "--run-id",
        execution.runId,
        "--no-json-shorthand-payloads",
      );
      histories.push({ workflowId: execution.workflowId, history });
    }
    return histories;
  }

  async dispose() {
    await this.kill();
    rmSync(this.folder, { recursive: true, force: true });
  }
}

/** A server for all tests of a file. Each repository has queues of its own on it. */
export function serverForFile(limits?) {
  const server = new TemporalServer(limits);
  // The first run installs it.
  beforeAll(() => server.start(), 600_000);
  afterAll(() => server.dispose());
  return server;
}

/** A project whose repository has an origin, and workers that share nothing else with it. */
export class Fleet extends Project {
  origin = join(this.root, "origin.git");
  #count = 0;

  constructor(
    readonly server: TemporalServer,
    files?,
  ) {
    super(files);
    this.git("init", "--quiet", "--bare", "--initial-branch=main", this.origin);
    this.git("remote", "add", "origin", this.origin);
    this.git("push", "--quiet", "origin", "main");
  }

  get flags() {
    return ["--temporal", this.server.address];
  }

  /** In a new clone with a new data folder, unless it takes over those of `again`. */
  async worker({
    args = ["--concurrency", "1"],
    env = {},
    again = undefined as { label: string } | undefined,
  } = {}) {
    const label = again?.label ?? `w${++this.#count}`;
    const cwd = join(this.root, label, "clone");
    if (!again) this.git("clone", "--quiet", this.origin, cwd);
    const started = this.start(["worker", ...this.flags, ...args], {
      cwd,
      env: { HORDE_DATA_DIR: join(this.root, label, "data"), ...env },
    });
    // What a worker said is the first thing to read when a test fails.
    onTestFailed(() => console.error(started.output.stderr));
    await Promise.race([
      eventually(() => started.output.stdout.includes("\n")),
      started.ended.then(({ stderr }) => Promise.reject(new Error(stderr))),
    ]);
    return { ...started, label, cwd, name: JSON.parse(started.output.stdout).worker };
  }

  workers(count, options?) {
    return Promise.all(Array.from({ length: count }, () => this.worker(options)));
  }

  runThere(steps, { args = [] as string[], ...options } = {}) {
    return this.run(steps, { ...options, args: [...this.flags, ...args] });
  }

  async submit(steps, { top = {}, args = [] as string[] } = {}) {
    this.template("flow", steps, top);
    return (await this.json(["submit", "the goal", "--template", "flow", ...this.flags, ...args])).id;
  }

  /** The summary, once `watch` has ended with that code. */
  async watched(task, code = 0) {
    const { stdout, stderr, code: actual } = await this.horde("watch", task);
    expect(actual, stderr + stdout.slice(-2000)).toBe(code);
    return JSON.parse(stdout.trimEnd().split("\n").at(-1)!).data;
  }

  async attempts(task, step) {
    return (await this.json(["inspect", task])).attempts.filter((attempt) => attempt.step === step);
  }

  /** The one among `workers` that has the step's latest attempt. */
  async holderOf(task, step, workers) {
    const name = await eventually(async () => (await this.attempts(task, step)).at(-1)?.worker);
    return workers.find((worker) => worker.name === name);
  }

  originRefs() {
    return this.git("ls-remote", "origin")
      .split("\n")
      .map((line) => line.split("\t")[1]);
  }
}
