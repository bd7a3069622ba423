import { expect, test } from "vitest";
import { Project, simulated, whenFailed } from "../support/project.js";

const ODD = 'end "x" \\ <b>\n-->';

function branching() {
  const project = new Project();
  project.template("inner", [simulated("leaf")]);
  project.template("flow", [{ id: "part", template: "inner" }, simulated(ODD, whenFailed("part"))]);
  return project;
}

const drawn = async (project, ...args) =>
  (await project.horde("graph", ...args)).stdout.trimEnd().split("\n");

test("text shows the stages", async () => {
  expect(await drawn(new Project(), "simulated")).toEqual([
    "1   plan [simulated]",
    "2   left [simulated] <- plan",
    "    right [simulated] <- plan",
    "3   verify [simulated] <- left, right",
  ]);
});

test("a task is drawn with its steps' states", async () => {
  const project = branching();
  await project.json(["run", "flow"]);
  expect(await drawn(project, "last")).toEqual([
    "1   part.leaf [simulated, succeeded]",
    '2   end "x" \\ <b> --> [simulated, skipped] <- part.leaf (if failed)',
  ]);
});

test("Mermaid nests an inclusion and escapes an odd id", async () => {
  expect(await drawn(branching(), "flow", "--format", "mermaid")).toEqual([
    "flowchart TD",
    '  subgraph n0["part"]',
    '    n1["part.leaf<br>simulated"]',
    "  end",
    '  n2["end #34;x#34; #92; #60;b#62; --#62;<br>simulated"]',
    "  n1 -. if failed .-> n2",
  ]);
});

test("DOT nests an inclusion and escapes an odd id", async () => {
  expect(await drawn(branching(), "flow", "--format", "dot")).toEqual([
    "digraph plan {",
    "  node [shape=box, style=rounded];",
    '  subgraph cluster_n0 { label="part";',
    '    n1 [label="part.leaf\\nsimulated"];',
    "  }",
    String.raw`  n2 [label="end \"x\" \\ <b> -->\nsimulated"];`,
    '  n1 -> n2 [label="if failed", style=dashed];',
    "}",
  ]);
});
