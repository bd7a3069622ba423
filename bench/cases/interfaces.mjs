// The same operations through each face. One that is already running should beat the command, which starts Node.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { audit, graph, inspect, run, summary, validate } from "../../dist/lib/index.js";
import { layered } from "../graphs.mjs";
import { listening } from "../http.mjs";
import { ENV, horde, median, repository, template, timed } from "../measure.mjs";

async function milliseconds(work) {
  const samples = [];
  for (let round = 0; round < 7; round++) {
    const start = performance.now();
    await work();
    samples.push(performance.now() - start);
  }
  return median(samples);
}

async function mcpIn(cwd) {
  const [command, ...args] = horde("mcp");
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command, args, cwd, env: ENV }));
  const call = async (name, input) => {
    const { isError, content } = await client.callTool({ name, arguments: input });
    assert(!isError, content[0].text);
    return content[0].text;
  };
  return { call, close: () => client.close() };
}

/** For each operation, its call through the command and then through each other face that has it. */
function operations(cwd, task, mcp, http) {
  const place = { repo: cwd, env: ENV };
  const command =
    (...args) =>
    () =>
      timed(horde(...args), { cwd });
  const runOverHttp = async () => {
    const { run_id } = await http.ask("/v1/workflows/flow/run", { input: {} });
    while ((await http.ask("/v1/workflows/runs?limit=1&status=running")).runs.length > 0) await sleep(5);
    return http.ask(`/v1/workflows/runs/${run_id}`);
  };
  const succeeding = (start) => async () => assert.match((await start()).status, /^(succeeded|success)$/);
  const reading = (name, operation, key, target, path) => ({
    command: command(name, target),
    library: () => operation({ ...place, [key]: target }),
    MCP: () => mcp.call(name, { [key]: target }),
    ...(path && { HTTP: () => http.ask(path) }),
  });
  return {
    validate: reading("validate", validate, "template", "flow"),
    graph: reading("graph", graph, "target", "flow", "/v1/plans/graph?target=flow"),
    summary: reading("summary", summary, "task", task, `/v1/workflows/runs/${task}`),
    inspect: reading("inspect", inspect, "task", task),
    audit: reading("audit", audit, "target", task, `/v1/audit?target=${task}`),
    run: {
      command: command("run", "flow"),
      library: succeeding(() => run({ ...place, template: "flow" })),
      MCP: succeeding(async () => JSON.parse(await mcp.call("run", { template: "flow" }))),
      HTTP: succeeding(runOverHttp),
    },
  };
}

export async function* interfaces() {
  for (const size of [20, 2000]) {
    const cwd = repository(`faces-${size}`, [["README.md", "start\n"]]);
    template(
      cwd,
      "flow",
      layered(size).map((step) => ({ ...step, kind: "simulated" })),
    );
    const { task } = JSON.parse(timed(horde("run", "flow"), { cwd }).stdout);
    const [mcp, http] = await Promise.all([mcpIn(cwd), listening(horde("serve", "--port", "0"), { cwd })]);
    for (const [operation, { command, ...faces }] of Object.entries(operations(cwd, task, mcp, http))) {
      const theirs = await milliseconds(command);
      const times = [];
      for (const [face, call] of Object.entries(faces)) times.push([face, await milliseconds(call)]);
      const listed = times.map(([face, ms]) => `${face} ${ms.toFixed(0)}`).join(", ");
      const name = `${operation}, ${size.toLocaleString("en")} steps: ${listed}`;
      // A task that a server starts gets a process of its own, and is then polled.
      yield {
        name,
        ours: Math.max(...times.map(([, ms]) => ms)),
        peer: "the command",
        theirs,
        bar: operation === "run" ? 2 : 1,
      };
    }
    await Promise.all([mcp.close(), http.stop()]);
  }
}
