import { rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { stringify } from "smol-toml";
import { describe, expect, onTestFinished, test } from "vitest";
import { hordeIn } from "./horde.js";
import { CLIS, createWorld, fails, NO_RETRIES, PASS } from "./world.js";

const step = (id, keys = {}) => ({ id, session: "s", instructions: `ASK_${id}`, ...keys });
const flow = (...steps) => ({
  ".horde/templates/flow.toml": stringify({ name: "flow", version: "1", steps }),
});
const TRANSCRIPT = "The conversation so far";

describe.each(Object.entries(CLIS))("a session with %s", (kind, { runs, writes, completes }) => {
  const answers = (result, fields = {}) => completes({ ...PASS, result, ...fields });

  test("is forked by each attempt, and each is charged its own share", async () => {
    const world = await createWorld(
      kind,
      flow(
        step("a"),
        step("b", { needs: ["a"], attempts: 2, scope: ["b.txt"] }),
        step("c", { needs: ["b"], output_types: { count: "integer" } }),
      ),
    );
    const horde = hordeIn(world, { default: world.provider });
    world.script(
      runs("echo SEEN_a"),
      answers("first"),
      runs("echo SEEN_failure"),
      answers("no", { accepted: false }),
      runs("echo written > b.txt"),
      answers("second"),
      runs("true"),
      answers("third", { count: 1 }),
    );
    const { branch } = (await horde("run", "flow", "--objective", "Go")).json();
    expect(world.git("show", `${branch}:b.txt`)).toBe("written\n");
    const last = JSON.stringify(world.requests.at(-1));
    expect(last).toMatch(/ASK_a.*SEEN_a.*another worktree.*ASK_b.*ASK_c/);
    expect(last).not.toMatch(new RegExp(`SEEN_failure|${TRANSCRIPT}`));
    const usages = (await horde("inspect", "last")).json().attempts.map(({ usage }) => usage);
    expect(usages).toMatchObject(Array(4).fill({ input_tokens: 200, output_tokens: 40 }));
    if (kind === "claude")
      for (const { cost_usd } of usages) expect(cost_usd).toBeCloseTo(usages[0].cost_usd, 8);
  });

  test("goes on in another directory, and a failed fork is charged its own share", async () => {
    const world = await createWorld(kind);
    const other = join(world.root, "other");
    world.git("worktree", "add", "-q", "--detach", other);
    world.script(
      completes(PASS),
      writes(kind === "claude" ? join(other, "new.txt") : "new.txt"),
      completes(PASS),
      runs("true"),
      fails(400, "No"),
    );
    const { thread } = await world.run({ session: "s" });
    const second = await world.run({ session: "s", thread, cwd: other });
    expect([world.read("other/new.txt"), world.read("worktree/new.txt")]).toEqual(["written\n", undefined]);
    expect(second.usage).toMatchObject({ input_tokens: 200, output_tokens: 40 });
    expect(second.thread.id).not.toBe(thread.id);
    const third = await world.run({
      session: "s",
      thread: second.thread,
      executor: { args: NO_RETRIES[kind] },
    });
    expect(third).toMatchObject({
      error: expect.any(String),
      usage: { input_tokens: 100, output_tokens: 20 },
    });
    expect(third.threadLost).toBeUndefined();
  });

  test("continues a reused step's conversation, or its transcript once the CLI has lost it", async () => {
    const world = await createWorld(kind, flow(step("a"), step("b", { needs: ["a"] })));
    const horde = hordeIn(world, { default: world.provider });
    world.script(runs("echo SEEN_a"), answers("SAID_a"), answers("later"));
    await horde("run", "flow", "--objective", "Go");
    await horde("rerun", "last", "--from", "b");
    expect(world.requests).toHaveLength(4);
    expect(JSON.stringify(world.requests[3])).toMatch(/SEEN_a.*ASK_b/);

    rmSync(join(world.home, kind === "claude" ? ".claude/projects" : ".codex/sessions"), { recursive: true });
    await horde("rerun", "last", "--from", "b");
    expect(world.requests).toHaveLength(5);
    expect(JSON.stringify(world.requests[4])).toMatch(new RegExp(`${TRANSCRIPT}.*ASK_a.*SAID_a.*ASK_b`));
    expect((await horde("logs", "last", "b")).stdout).toContain(
      `[session] ${kind} could not open conversation`,
    );
    expect((await horde("inspect", "last")).json().attempts.at(-1).usage).toMatchObject({
      input_tokens: 100,
    });
  });
});

test("Claude's cost cap holds for a fork's own share", async () => {
  const { runs, completes } = CLIS.claude;
  const world = await createWorld("claude");
  world.script(
    runs("true"),
    runs("true"),
    runs("true"),
    completes(PASS),
    runs("true"),
    completes(PASS),
    runs("true"),
  );
  const { thread, usage } = await world.run({ session: "s" });
  const fork = () =>
    world.run({ session: "s", thread, executor: { max_api_cost_usd: usage.cost_usd * 0.7 } });
  expect((await fork()).error).toBeUndefined();
  expect(await fork()).toMatchObject({
    error: expect.stringContaining("max_api_cost_usd"),
    usage: { cost_usd: expect.closeTo(usage.cost_usd * 0.75, 8) },
  });
});

test("a fork by Codex has the sandbox of its own step", async () => {
  const { writes, completes } = CLIS.codex;
  const world = await createWorld("codex");
  world.script(completes(PASS), writes("new.txt"), completes(PASS));
  const { thread } = await world.run({ session: "s" });
  const { error } = await world.run({ session: "s", thread, tools: ["read_file"] });
  expect([error, world.requests.length, world.read("worktree/new.txt")]).toEqual([undefined, 3, undefined]);
});

test("a fork by Codex has the output schema of its own step", async () => {
  const world = await createWorld("codex");
  world.script(CLIS.codex.completes(PASS));
  const { thread } = await world.run({ session: "s" });
  // The mock model does not keep this part of a request.
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(Buffer.concat(await request.toArray()).toString());
    response.writeHead(400).end();
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const executor = { base_url: `http://127.0.0.1:${server.address().port}/v1`, args: NO_RETRIES.codex };
  await world.run({ session: "s", thread, executor, outputTypes: { count: "integer" } });
  expect(JSON.parse(bodies.at(-1)).text.format.schema.required).toContain("count");
});
