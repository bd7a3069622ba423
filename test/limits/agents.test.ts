import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { replay } from "../agents/scripted-cli.js";
import { Project, reply, shell, stepOf } from "../support/project.js";
import { FLOODER, MIB, SECRET, storedFilesWith, withAgent } from "./support.js";

function isAlive(pid) {
  try {
    return !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
  } catch {
    return false;
  }
}

/** One server in the agent's process group and one in a session of its own. Both hold its output open. */
const SERVERS =
  'for start in "" setsid; do $start sleep 600 & echo $! >> "$HOME/pids"; done; echo $$ >> "$HOME/pids"';
const survivors = (project) => project.lines("../home/pids").map(isAlive);

// Claude and Codex share the code that stops them.
test.runIf(process.platform === "linux").for(["codex", "acp"])(
  "a %s agent that leaves servers and hangs after its answer succeeds, and nothing survives",
  async (kind) => {
    const project = withAgent(kind, `${SERVERS}; exec ${FLOODER} ${kind} lines 0 lingers`);
    await project.run([{ id: "a" }]);
    expect(survivors(project)).toEqual([false, false, false]);
  },
);

test.runIf(process.platform === "linux")(
  "a command agent that hangs after its answer times out, and is told of",
  async () => {
    const project = withAgent("command", `${reply()}; ${SERVERS}; wait`);
    const summary = await project.run([{ id: "a", timeout_seconds: 1 }], { code: 1 });
    expect(summary.steps[0].error).toMatch(/timed out.*had given a verdict but did not finish/s);
    expect(survivors(project)).toEqual([false, false, false]);
  },
);

test.for(["claude", "codex", "acp"])(
  "a refusal that is too long leaves no earlier pass of %s standing",
  async (kind) => {
    const project = withAgent(kind, `exec ${FLOODER} ${kind} long-refusal ${8 * MIB}`);
    expect((await project.run([{ id: "a" }], { code: 1 })).steps[0].error).toContain("more than 8 MiB");
  },
);

test.for(["claude", "codex", "acp"])("a tool's output that is too long does not fail %s", async (kind) => {
  const project = withAgent(kind, `exec ${FLOODER} ${kind} long-tool ${8 * MIB}`);
  await project.run([{ id: "a" }]);
  expect((await project.horde("logs", "last", "a")).stdout).toContain("a line of more than 8 MiB is only in");
});

test("an ACP agent's stray response goes to the log, not to the terminal", async () => {
  const stray = JSON.stringify({ jsonrpc: "2.0", id: "\x1b[2J", result: {} });
  const project = withAgent("acp", `printf '%s\\n' '${stray}'; exec ${FLOODER} acp lines 0`);
  project.template("flow", [{ id: "a" }]);
  const { code, stderr } = await project.horde("run", "flow");
  expect([code, stderr.includes("\x1b")]).toEqual([0, false]);
  expect((await project.horde("logs", "last", "a")).stdout).toContain(stray);
});

test("JSON that is nested without end fails its own step alone", async () => {
  const project = new Project();
  const print = (depth) =>
    `cat '${project.write(`../${depth}`, `{"accepted":true,"result":"","deep":${"[".repeat(depth)}${"]".repeat(depth)}}`)}'`;
  project.agent("agent", print(100_000));
  const output_types = { deep: "array" };
  const steps = [
    { id: "agent", output_types },
    shell("command", print(100_000), { output_types }),
    shell("inside", print(199), { output_types }),
  ];
  const summary = await project.run(steps, { code: 1 });
  expect(summary.steps.map(({ state }) => state)).toEqual(["failed", "failed", "succeeded"]);
  expect(stepOf(summary, "command").error).toContain("more than 200 levels");
});

test("a secret in an event is stored in no spelling, even if it comes in two writes", async () => {
  const event = JSON.stringify({ type: "item.completed", item: { type: "agent_message", text: SECRET } });
  const events = [event, event.replace("/", "\\/"), event.replace("&", "\\u0026")];
  const script = events.map((text) => {
    const [start, rest] = text.split("value");
    return `printf %s '${start}'; sleep 0.05; printf 'value%s\\n' '${rest}'`;
  });
  const project = withAgent("codex", `${script.join("\n")}\necho '{"type":"turn.completed"}'`);
  expect((await project.run([{ id: "a" }])).steps[0].result).toBe("***");
  expect(storedFilesWith(project, '0123456789"')).toEqual([]);
  expect(storedFilesWith(project, SECRET)).toEqual([]);
});

test("the file that gives Claude its MCP servers, with their secrets, lasts only as long as Claude", async () => {
  const plain = { mcpServers: { db: { command: "db", env: { TOKEN: SECRET } } } };
  const naming = 'for word; do case $word in *mcp.json) grep -l TOKEN "$word";; esac; done';
  const file = (await replay({ kind: "claude" }, [], naming, { plain })).log.trim();
  expect(file).toMatch(/mcp\.json$/);
  expect(existsSync(file)).toBe(false);
});
