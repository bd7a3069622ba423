import { expect, test } from "vitest";
import { call, complete, serve } from "../native/endpoint.js";
import { Project, shell } from "../support/project.js";
import { FLOODER, MIB, measured, withAgent } from "./support.js";

/** By default, enough to pass the bound if it were kept, and for the shapes that differ most. FLOOD_MIB tries them all. */
const BYTES = Number(process.env.FLOOD_MIB ?? 150) * MIB;
const MOST_MB = 200;
const options = { timeout: 60_000 * Math.ceil(BYTES / (150 * MIB)) };
const RAW = ["lines", "endless", "binary", "stderr"];
const CASES = process.env.FLOOD_MIB
  ? ["claude", "codex", "acp"].flatMap((kind) => [...RAW, "messages", "tools"].map((shape) => [kind, shape]))
  : [
      ["claude", "messages"],
      ["codex", "lines"],
      ["acp", "messages"],
      ["acp", "tools"],
    ];

async function bounded(project, ...args) {
  const { stdout, peakMb } = await measured(project, ...args);
  if (process.env.FLOOD_MIB)
    console.log(`${expect.getState().currentTestName}: ${args[0]} ${Math.round(peakMb)} MB`);
  expect(peakMb).toBeLessThan(MOST_MB);
  expect(stdout.length).toBeLessThan(200_000);
  return stdout;
}

async function stepAfter(project, step = { id: "a" }) {
  project.template("flow", [step]);
  return JSON.parse(await bounded(project, "run", "flow")).steps[0];
}

test.for(process.env.FLOOD_MIB ? RAW : ["stderr"])("a command prints %s", options, async (shape) => {
  const project = withAgent("command", "");
  const step = shell("a", `${FLOODER} command ${shape} ${BYTES}`);
  expect((await stepAfter(project, step)).state).toBe("succeeded");
  const { process } = JSON.parse(await bounded(project, "inspect", "last")).attempts[0].result;
  expect(shape === "stderr" ? process.stderr : process.stdout).toMatch(/cut: more than 8 MiB in all\]$/);
  await bounded(project, "summary", "last");
  expect(await bounded(project, "call", "logs", '{"task":"last","step":"a"}')).toMatch(
    /^\[\d{9,} earlier bytes are left out/,
  );
});

test.for(CASES)("a %s agent prints %s, and then answers", options, async ([kind, shape]) => {
  const project = withAgent(kind, `exec ${FLOODER} ${kind} ${shape} ${BYTES}`);
  expect(await stepAfter(project)).toMatchObject({ state: "succeeded", result: "the end" });
});

test("a command agent that floods its reply fails", options, async () => {
  const project = withAgent("command", `exec ${FLOODER} command endless ${BYTES}`);
  expect((await stepAfter(project)).error).toContain("more than 8 MiB");
});

async function nativeStep(turns, stream) {
  const project = new Project();
  const { base_url } = await serve("tuara", turns, []);
  project.env.MODEL_KEY = "dummy-key-for-tests";
  project.settings({
    providers: { default: { kind: "tuara", model: "m", api_key_env: "MODEL_KEY", base_url, stream } },
  });
  return stepAfter(project);
}

const endlessly = (piece) => async (response) => {
  response.writeHead(200, { "content-type": "text/event-stream" });
  while (!response.destroyed) await new Promise((sent) => response.write(piece, sent));
};
const delta = (content) => `data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`;

test.for([
  ["body", false, "x".repeat(65_536), "more than 8 MiB"],
  ["event", true, "x".repeat(65_536), "more than 8 MiB"],
  ["text", true, delta("x".repeat(65_536)), "more than 32 MiB"],
  ...(process.env.FLOOD_MIB
    ? [["run of tokens", true, delta("word").repeat(1000), "more than 400000 lines"]]
    : []),
])("the native agent refuses an endless %s", options, async ([, stream, piece, error]) => {
  expect((await nativeStep([endlessly(piece)], stream)).error).toContain(error);
});

test("the native agent's command floods", options, async () => {
  const flood = call("command", { argv: ["sh", "-c", `yes | head -c ${BYTES}`] });
  expect((await nativeStep([flood, complete], false)).state).toBe("succeeded");
});
