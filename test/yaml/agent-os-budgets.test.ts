import { expect, test } from "vitest";
import { call, serve } from "../native/endpoint.js";
import { eventually, outcomes, stepOf } from "../support/project.js";
import { agent, Folder, tool } from "./support.js";

/** Each request to the model takes 110 tokens. */
async function withModel(turns) {
  const { requests, base_url } = await serve("tuara", turns, []);
  const folder = new Folder({ t: "" }, { providers: { default: { kind: "tuara", base_url, model: "m" } } });
  return { folder, requests };
}

test("max_total fails the step that passes it, and a raised budget does not pay for that step again", async () => {
  const { folder, requests } = await withModel([{ text: "said" }]);
  const run = await folder.flow(
    { budget: { max_total: 200 }, steps: [agent("a"), agent("b", "p", { retry: { max: 3 } }), agent("c")] },
    1,
  );
  expect([outcomes(run), stepOf(run, "b").error]).toEqual([
    { a: "succeeded", b: "failed", c: "blocked" },
    expect.stringContaining("220 of 200 tokens"),
  ]);
  await folder.json(["resume", "last"], 1);
  await folder.json(["resume", "last", "--budget-tokens", "330"]);
  expect(requests.map(({ messages }) => messages.at(-1).content)).toEqual(["p", "p", "p"]);
  expect(requests[0].tools.map((offer) => offer.function.name)).not.toContain("complete_step");
});

test.each([
  [110, 0, 3],
  [109, 1, 1],
])("max_per_turn %i counts each request by itself", async (max_per_turn, code, count) => {
  const { folder, requests } = await withModel([
    call("read_file", { path: "flow.yaml" }),
    call("search", { pattern: "x" }),
    { text: "said" },
  ]);
  await folder.flow({ budget: { max_per_turn }, steps: [agent("a")] }, code);
  expect(requests).toHaveLength(count);
});

test("max_per_minute holds up the next agent, and no tool", async () => {
  const { folder, requests } = await withModel([{ text: "said" }]);
  const owner = folder.start([
    "run",
    folder.file({
      budget: { max_per_minute: 200 },
      steps: [agent("a"), agent("b"), tool("t", "t"), agent("c")],
    }),
  ]);
  await eventually(() => owner.output.stderr.includes("t: succeeded"));
  const summary = await folder.json(["summary", "last"]);
  expect([summary.status, outcomes(summary).c, requests.length]).toEqual(["running", "pending", 2]);
});
