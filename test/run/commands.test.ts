// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are horde's own references
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { outcomes, Project, shell, stepOf, whenFailed } from "../support/project.js";
import { attemptsOf, check, isAlive } from "./support.js";

test("typed outputs come from $HORDE_OUTPUT, else from stdout", async () => {
  const output_types = { n: "integer" };
  const summary = await new Project().run(
    [
      shell("file", `echo '{"n":1}' > "$HORDE_OUTPUT"; echo '{"n":9}'`, { output_types }),
      shell("out", `echo '{"n":2}'`, { output_types }),
      shell("wrong", `echo '{"n":1.5}'`, { output_types }),
      shell("text", "echo words", { output_types }),
      shell("sum", "echo ${file.n}+${out.n}; echo", { needs: ["file", "out"] }),
    ],
    { code: 1 },
  );
  expect(stepOf(summary, "sum").result).toBe("1+2");
  expect(stepOf(summary, "wrong").error).toMatch(/n must be integer/);
  expect(stepOf(summary, "text").error).toMatch(/stdout is not JSON/);
});

test("a failed step offers its result, process and error", async () => {
  const summary = await new Project().run([
    shell("bad", "echo said; exit 7"),
    shell("repair", 'echo "${bad.result}|${bad.process.exit_code}|${bad.error}"', whenFailed("bad")),
  ]);
  expect(stepOf(summary, "repair").result).toBe("said|7|sh exited with code 7\nsaid");
});

test("artifacts are stored by their content", async () => {
  const project = new Project();
  await project.run([shell("make", "echo content > a", { scope: ["a"], artifacts: ["a"] })]);
  const [{ artifacts }] = await attemptsOf(project);
  expect(readFileSync(artifacts[0].file, "utf8")).toBe("content\n");
});

test("output past 8 MiB fails only a step that refers to it", async () => {
  const summary = await new Project().run(
    [
      shell("big", "yes | head -c 8388609"),
      shell("reads", 'echo "${big.result}"', { needs: ["big"] }),
      shell("ignores", 'echo "${big.process.exit_code}"', { needs: ["big"] }),
    ],
    { code: 1 },
  );
  expect(outcomes(summary)).toEqual({ big: "succeeded", reads: "failed", ignores: "succeeded" });
  expect(stepOf(summary, "reads").error).toMatch(/larger than 8 MiB/);
  expect(stepOf(summary, "big").result).toHaveLength(400);
});

test("writing to /dev/stderr and /dev/stdout works and truncates nothing", async () => {
  const project = new Project();
  await project.run([shell("say", "set -e; echo a >&2; echo b > /dev/stderr; echo c; echo d > /dev/stdout")]);
  const [{ result }] = await attemptsOf(project);
  expect(result.process).toMatchObject({ stdout: "c\nd\n", stderr: "a\nb\n" });
});

test("a program that does not exist fails its step with advice", async () => {
  const summary = await new Project().run([{ id: "x", kind: "command", command: ["npm test"] }], { code: 1 });
  expect(stepOf(summary, "x").error).toMatch(/not found.*not a shell line/);
});

test("a timeout ends a command or a check, even one that exits 0 when it is told to stop", async () => {
  const summary = await new Project().run(
    [
      shell("command", "trap 'exit 0' TERM; sleep 600 & wait", { timeout_seconds: 1 }),
      shell("check", "true", { scope: ["a"], timeout_seconds: 1, checks: check("sleep 600") }),
    ],
    { code: 1 },
  );
  for (const step of summary.steps) expect(step.error).toMatch(/timed out after 1 s; raise timeout_seconds/);
});

test("a retry starts no sooner than its backoff ends", async () => {
  const project = new Project();
  await project.run([shell("flaky", "test $HORDE_ATTEMPT = 2", { attempts: 2, backoff_seconds: 1 })]);
  const [first, second] = await attemptsOf(project);
  expect(second.started).toBeGreaterThanOrEqual(first.finished + 1);
});

test("what a step leaves running ends with it", async () => {
  const leave = "sleep 600 & echo $!; (trap '' TERM; exec sleep 600) & echo $!";
  const summary = await new Project().run([shell("leave", leave)]);
  expect(stepOf(summary, "leave").result.split("\n").map(isAlive)).toEqual([false, false]);
});

test.runIf(process.platform === "linux")("a daemon that left the process group ends too", async () => {
  const project = new Project();
  const gone = project.flag("gone");
  const daemon = `setsid sh -c "${gone.set}; exec sleep 600" & echo $!; ${gone.wait}`;
  const summary = await project.run([shell("leave", daemon)]);
  expect(stepOf(summary, "leave").result.split("\n").map(isAlive)).toEqual([false]);
});
