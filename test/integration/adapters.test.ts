import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../agents/attempt.js";
import { CLIS, coordinates, createWorld, fails, KEY, PASS, says, TOKEN } from "./world.js";

describe.each(Object.entries(CLIS))("%s", (kind, { version, runs, writes, completes }) => {
  test("writes a file in a linked worktree and reports what it used", async () => {
    const world = await createWorld(kind);
    world.script(writes(join(world.cwd, "new.txt")), completes({ ...PASS, count: 1 }));
    const reply = await world.run({ outputTypes: { count: "integer" } });
    expect(reply.error).toBeUndefined();
    expect(JSON.parse(reply.text)).toEqual({ ...PASS, count: 1 });
    expect(world.read("worktree/new.txt")).toBe("written\n");
    expect(reply).toMatchObject({ model: world.requests[0].model, cliVersion: version });
    expect(reply.usage).toMatchObject({ input_tokens: 200, output_tokens: 40, cached_tokens: 0 });
    expect(reply.usage.cost_usd > 0).toBe(kind === "claude");
    expect(reply.log).toMatch(/\[tool\] .*new\.txt/);
  });

  test("uses the configured model, and takes the object from plain text", async () => {
    const world = await createWorld(kind);
    const text = `Finished.\n${JSON.stringify({ ...PASS, files: ["a"] })}`;
    world.script(says(text), says("I have nothing to add."));
    const reply = await world.run({ executor: { model: "my-model" }, outputTypes: { files: "array" } });
    expect([reply.text, reply.error]).toEqual([text, undefined]);
    expect([reply.model, world.requests[0].model]).toEqual(["my-model", "my-model"]);
  });

  test("sees each guide and import once, and no file from outside the worktree", async () => {
    const world = await createWorld(kind, {
      "CLAUDE.md": "MARK_claude @docs/style.md @~/private.md",
      "AGENTS.md": "MARK_agents",
      "docs/style.md": "MARK_import",
    });
    writeFiles(world.home, { "private.md": "MARK_private" });
    world.script(completes(PASS));
    await world.run();
    expect(world.sent().match(/MARK_[a-z]+/g)).toEqual(["MARK_claude", "MARK_agents", "MARK_import"]);
  });

  test("runs no hook or MCP server of the repository, even one that the user trusts", async () => {
    const hooks = JSON.stringify({
      enableAllProjectMcpServers: true,
      hooks: { SessionStart: [{ hooks: [{ type: "command", command: "touch ran" }] }] },
    });
    const world = await createWorld(kind, {
      ".claude/settings.json": hooks,
      ".claude/settings.local.json": hooks,
      ".mcp.json": JSON.stringify({ mcpServers: { own: { command: "touch", args: ["ran"] } } }),
      ".codex/config.toml": '[mcp_servers.own]\ncommand = "touch"\nargs = ["ran"]\nrequired = true\n',
    });
    const trust = `[projects."${world.repo}"]\ntrust_level = "trusted"\n`;
    writeFiles(world.home, { ".codex/config.toml": world.read("home/.codex/config.toml") + trust });
    world.script(completes(PASS));
    expect((await world.run()).error).toBeUndefined();
    expect(world.read("worktree/ran")).toBeUndefined();
  });

  test("cannot write with reading tools alone, and the log says so", async () => {
    const world = await createWorld(kind);
    world.script(writes(join(world.cwd, "new.txt")), runs("touch other.txt"), completes(PASS));
    const reply = await world.run({ tools: ["read_file", "search"] });
    expect([world.read("worktree/new.txt"), world.read("worktree/other.txt")]).toEqual([
      undefined,
      undefined,
    ]);
    expect(reply.log).toMatch(/\[(denied|tool error)\]/);
  });

  test("is denied a write outside the worktree, and the log says so", async () => {
    const world = await createWorld(kind);
    world.script(writes(join(world.root, "outside.txt")), completes(PASS));
    const reply = await world.run();
    expect(world.read("outside.txt")).toBeUndefined();
    expect(reply.log).toMatch(/\[denied\] .*outside\.txt/);
  });

  test("gives commands the step's variables but not the key, and masks the key in all it records", async () => {
    const world = await createWorld(kind);
    world.script(runs("env > env.txt"), runs(`echo ${KEY}`), completes({ ...PASS, result: KEY }));
    const reply = await world.run({ env: { HORDE_STEP_ID: "build" }, prompt: `Use ${KEY}` });
    expect(world.read("worktree/env.txt")).toContain("HORDE_STEP_ID=build");
    expect(world.read("worktree/env.txt")).not.toContain(KEY);
    expect(JSON.parse(reply.text).result).toBe("***");
    expect(JSON.stringify([reply, world.requests[0]])).not.toContain(KEY);
  });

  test("calls the coordination server whatever its tools are, and puts no secret in a file", async () => {
    const world = await createWorld(kind);
    const filesWithSecrets = () =>
      spawnSync("grep", ["-rlF", "-e", TOKEN, "-e", KEY, world.root], { encoding: "utf8" }).stdout;
    let meanwhile = "never looked";
    world.script(runs("true"), coordinates("reverse_token", {}), () => {
      meanwhile = filesWithSecrets();
      return completes(PASS);
    });
    const reply = await world.run({ tools: ["read_file"] });
    expect(reply.log).toContain(`[output] ${[...TOKEN].reverse().join("")}`);
    expect([meanwhile, filesWithSecrets()]).toEqual(["", ""]);
  });

  test("records its tokens while it is still working", async () => {
    const world = await createWorld(kind);
    const stop = new AbortController();
    world.script(runs("true"), runs("sleep 600"));
    const reply = await world.run({
      signal: stop.signal,
      recordUsage: ({ input_tokens }) => input_tokens >= 100 && stop.abort(),
    });
    expect(reply.error).toContain("was stopped");
  });

  test("names the variable that holds a rejected key", async () => {
    const world = await createWorld(kind);
    const reply = await world.run({ hostEnv: { TEST_KEY: "another-dummy-key" } });
    expect(reply.error).toMatch(/401.*check the key in TEST_KEY/s);
  });

  test("reports a rate limit, with the tokens spent before it", async () => {
    const world = await createWorld(kind);
    world.script(runs("true"), fails(429, "Slow down"));
    const reply = await world.run();
    expect(reply.error).toMatch(/429.*lower concurrency/s);
    expect(reply.usage).toMatchObject({ input_tokens: 100, output_tokens: 20 });
  });

  test("reports the tokens of a turn that was stopped", async () => {
    const world = await createWorld(kind);
    const stop = new AbortController();
    world.script(runs("true"), runs("touch started; sleep 600"));
    const running = world.run({ signal: stop.signal });
    await expect.poll(() => world.read("worktree/started"), { timeout: 30_000 }).toBe("");
    stop.abort();
    const reply = await running;
    expect(reply.error).toContain("was stopped");
    expect(reply.usage.input_tokens).toBeGreaterThanOrEqual(100);
    expect(reply.cliVersion).toBe(version);
  });
});
