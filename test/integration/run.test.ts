import { stringify } from "smol-toml";
import { describe, expect, test } from "vitest";
import { hordeIn } from "./horde.js";
import { CLIS, coordinates, createWorld, fails, KEY, NO_RETRIES, PASS } from "./world.js";

const positive = expect.toSatisfy((value) => value > 0);

const WRITER = stringify({
  name: "writer",
  version: "1",
  steps: [{ id: "write", scope: ["new.txt"], instructions: "{{task}}", acceptance: ["It is written"] }],
});

describe.each(Object.entries(CLIS))("horde run with %s", (kind, { version, runs, completes }) => {
  test("puts uncommitted work on the branch, and records the model, version, tokens and cost", async () => {
    const world = await createWorld(kind, {
      ".horde/templates/writer.toml": WRITER,
      "AGENTS.md": "MARK_guide",
    });
    const horde = hordeIn(world, { default: world.provider });
    world.script(runs("echo written > new.txt"), completes(PASS));

    const { branch, plan_hash } = (await horde("run", "writer", "--objective", "MARK_goal")).json();
    expect(world.git("show", `${branch}:new.txt`)).toBe("written\n");
    expect(world.git("log", "-1", "--format=%B", branch)).toContain(`Horde-Plan: ${plan_hash}`);
    expect(world.git("status", "--porcelain")).toBe("");
    expect(world.sent()).toMatch(/MARK_guide.*MARK_goal/);

    const inspection = await horde("inspect", "last");
    expect(inspection.stdout).not.toContain(KEY);
    const [attempt] = inspection.json().attempts;
    expect(attempt).toMatchObject({
      model: world.requests[0].model,
      cli_version: version,
      usage: { input_tokens: 200, output_tokens: 40 },
    });
    const cost = (await horde("metrics", "last")).json().reported_api_cost_usd;
    if (kind === "claude")
      expect([attempt.usage.cost_usd, cost]).toEqual([expect.closeTo(cost, 7), positive]);
    else expect([attempt.usage.cost_usd, cost]).toEqual([undefined, null]);
  });

  test("claims a path through MCP and writes there, and is told of a refused call", async () => {
    const world = await createWorld(kind, { ".horde/templates/writer.toml": WRITER });
    const horde = hordeIn(world, { default: world.provider });
    world.script(
      coordinates("claim_paths", { paths: ["../outside.txt"] }),
      coordinates("claim_paths", { paths: ["extra.txt"] }),
      runs("echo claimed > extra.txt"),
      completes(PASS),
    );
    const { branch } = (await horde("run", "writer", "--objective", "Write")).json();
    expect(world.git("show", `${branch}:extra.txt`)).toBe("claimed\n");
    const told = world.requests[1].messages.findLast(({ role }) => role === "tool");
    expect(JSON.stringify(told.content)).toContain("outside.txt");
    const { stdout } = await horde("logs", "last", "write");
    expect(stdout.match(/\[tool error\].*/g)).toEqual([expect.stringContaining("outside.txt")]);
  });

  test.each([429, 503])("waits out HTTP %i without spending the step's only attempt", async (status) => {
    const world = await createWorld(kind, { ".horde/templates/writer.toml": WRITER });
    const horde = hordeIn(world, { default: { ...world.provider, args: NO_RETRIES[kind] } });
    world.script(fails(status, "Not now"), runs("echo written > new.txt"), completes(PASS));
    const { branch } = (await horde("run", "writer", "--objective", "Write")).json();
    expect(world.git("show", `${branch}:new.txt`)).toBe("written\n");
    expect((await horde("inspect", "last")).stdout).toContain(`${kind} failed`);
  });

  test("runs the built-in local-implementation", async () => {
    const world = await createWorld(kind);
    const horde = hordeIn(world, { default: world.provider });
    world.script(
      completes({ ...PASS, result: "MARK_plan" }),
      runs("echo written > new.txt"),
      completes(PASS),
      runs("echo reviewed >> new.txt"),
      completes({ ...PASS, result: "fit to merge" }),
    );
    const { branch, outputs } = (await horde("run", "--objective", "Add a file")).json();
    expect(outputs).toEqual({ result: "fit to merge" });
    expect(world.git("show", `${branch}:new.txt`)).toBe("written\nreviewed\n");
    expect(world.git("log", "--format=%s", `HEAD..${branch}`)).toBe(
      "review: Add a file\nimplement: Add a file\n",
    );
    expect(JSON.stringify(world.requests[1])).toContain("MARK_plan");
  });

  test("finds the default provider on PATH, prints it and pins it", async () => {
    const world = await createWorld(kind, { ".horde/templates/writer.toml": WRITER });
    const { base_url, api_key_env } = world.provider;
    const horde = hordeIn(world, { [kind]: { base_url, api_key_env } });
    world.script(completes(PASS));
    expect((await horde("run", "writer", "--objective", "look")).stderr).toContain(
      `Agent for worker: ${kind}`,
    );
    const { task, attempts } = (await horde("inspect", "last")).json();
    expect(task.settings.providers.default.kind).toBe(kind);
    expect(attempts[0].cli_version).toBe(version);
  });
});
