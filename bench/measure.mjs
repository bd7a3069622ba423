import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import Database from "better-sqlite3";

export const HORDE = process.env.HORDE_UNDER_TEST ?? join(import.meta.dirname, "../dist/cli/horde.cjs");

// Each process that is started in the background is stopped at the exit.
process.setMaxListeners(0);

export const scratch = realpathSync(mkdtempSync(join(tmpdir(), "horde-bench-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** Nothing is inherited but PATH. NODE_EXTRA_CA_CERTS, for one, adds tens of milliseconds to every start of Node. */
export const ENV = {
  PATH: process.env.PATH,
  HOME: join(scratch, "home"),
  HORDE_DATA_DIR: join(scratch, "data"),
};

export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

write(join(ENV.HOME, ".gitconfig"), "[user]\nname = bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n");

/** Runs a command that must succeed. */
export function timed([program, ...args], { cwd = scratch, env = {} } = {}) {
  const start = performance.now();
  const result = spawnSync(program, args, { cwd, env: { ...ENV, ...env }, maxBuffer: 2 ** 30 });
  const ms = performance.now() - start;
  if (result.status !== 0)
    throw new Error(`${program} ${args.join(" ")} failed:\n${result.error ?? result.stderr}`);
  return { ms, stdout: result.stdout.toString() };
}

export const node = (...args) => [process.execPath, ...args];
export const horde = (...args) => node(HORDE, ...args);

export const median = (times) => times.sort((a, b) => a - b)[times.length >> 1];

/** Each contender's median. They take turns, so that a slow moment of the machine hits all of them. */
export function race(rounds, contenders) {
  const samples = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, contender] of contenders.entries()) samples[index].push(contender());
  }
  return samples.map(median);
}

export function peakMegabytes(args, cwd) {
  const [probe, report] = [join(scratch, "probe.cjs"), join(scratch, "peak")];
  write(
    probe,
    `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(report)}, String(process.resourceUsage().maxRSS)))`,
  );
  timed(node("--require", probe, HORDE, ...args), { cwd });
  return Number(readFileSync(report, "utf8")) / 1024;
}

const inline = (value) =>
  typeof value === "object" && !Array.isArray(value)
    ? `{ ${Object.entries(value)
        .map(([key, item]) => `${key} = ${inline(item)}`)
        .join(", ")} }`
    : JSON.stringify(value);

export function template(folder, name, steps) {
  const tables = steps.map(
    (step) =>
      `[[steps]]\n${Object.entries(step)
        .map(([key, value]) => `${key} = ${inline(value)}\n`)
        .join("")}`,
  );
  write(
    join(folder, ".horde/templates", `${name}.toml`),
    `name = "${name}"\nversion = "1"\n${tables.join("\n")}`,
  );
}

export function repository(name, files) {
  const cwd = join(scratch, name);
  for (const [path, content] of files) write(join(cwd, path), content);
  for (const args of [
    ["init", "-q", "-b", "main"],
    ["add", "-A"],
    ["commit", "-qm", "start"],
    ["gc", "-q"],
  ])
    timed(["git", ...args], { cwd });
  return cwd;
}

export function journalKilobytes(dataDir) {
  const database = new Database(join(dataDir, "store/horde.db"));
  const query =
    "SELECT sum(length(data) + length(kind) + length(coalesce(step, ''))) FROM events WHERE task = 1";
  const bytes = database.prepare(query).pluck().get();
  database.close();
  return bytes / 1000;
}
