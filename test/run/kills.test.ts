import { expect, test } from "vitest";
import { Project, reply, shell } from "../support/project.js";
import { agent, begin, landed } from "./support.js";

test("killed after every few events, a task still lands each step once", async () => {
  const project = new Project();
  for (const id of ["a", "b"]) project.agent(id, `echo ${id} > ${id}; ${reply()}`);
  let owner = begin(project, [
    agent("a", { scope: ["a"], checks: [["true"]] }),
    agent("b", { scope: ["b"] }),
    shell("edit", "echo edited > README.md"),
    shell("c", "cat a b README.md > c", { scope: ["c"], needs: ["a", "b", "edit"] }),
    shell("last", "cp c README.md", { needs: ["c"] }),
  ]);
  // Each owner may report a little more progress than the one before it.
  for (let lines = 2; ; lines++) {
    const { child, output, ended } = owner;
    child.stderr.on("data", () => output.stderr.split("\n").length > lines && child.kill("SIGKILL"));
    if ((await ended).code !== null) break;
    owner = project.start(["resume", "last"]);
  }
  const summary = await project.json(["resume", "last"]);
  expect(landed(project, summary).sort()).toEqual(["a", "b", "c", "edit", "last"]);
  expect(project.show(summary.branch, "README.md")).toBe("a\nb\nedited");
  expect(summary.steps.map(({ attempts }) => attempts)).toEqual([1, 1, 1, 1, 1]);
});
