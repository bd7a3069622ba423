import { existsSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { programFolder } from "../../scripts/programs.mjs";
import { Project, shell, stepOf } from "../support/project.js";

test("files in LFS are whole in every workspace, and land as pointers whose content the user has", async () => {
  const project = new Project();
  project.env.PATH += `:${programFolder("git-lfs")}`;
  project.git("lfs", "install");
  project.commit({ ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "old.bin": "large\n" });
  const summary = await project.run([
    shell("a", "cat old.bin old.bin > new.bin", { scope: ["new.bin"] }),
    shell("b", "echo more >> old.bin; git commit -qam mine", { scope: ["old.bin"] }),
    shell("c", "cat new.bin old.bin", { needs: ["a", "b"] }),
  ]);
  expect(stepOf(summary, "c").result).toBe("large\nlarge\nlarge\nmore");
  expect(project.git("diff", "--name-only", "main", summary.branch)).toBe("new.bin\nold.bin");
  expect(project.show(summary.branch, "new.bin")).toMatch(/^version .*git-lfs/);
  await project.json(["gc"]);
  project.git("merge", "-q", summary.branch);
  expect([project.read("new.bin"), project.read("old.bin"), existsSync(project.path("dev"))]).toEqual([
    "large\nlarge\n",
    "large\nmore\n",
    false,
  ]);
});

test("a step's `git lfs prune` deletes nothing that only the user's stash holds", async () => {
  const project = new Project();
  project.env.PATH += `:${programFolder("git-lfs")}`;
  project.git("lfs", "install");
  project.commit({ ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "a.bin": "one\n" });
  project.git("init", "-q", "--bare", "../origin.git");
  project.git("remote", "add", "origin", `file://${project.path("../origin.git")}`);
  project.git("push", "-qu", "origin", "main");
  project.write("a.bin", "stashed\n");
  project.git("stash", "-q");
  await project.run([shell("a", "git lfs prune; true")]);
  project.git("stash", "pop", "-q");
  expect(project.read("a.bin")).toBe("stashed\n");
});

test("a repository whose refs are in a reftable is as safe as any other", async () => {
  const project = new Project();
  project.env.PATH = `${programFolder("git")}:${project.env.PATH}`;
  rmSync(project.path(".git"), { recursive: true });
  project.git("init", "-q", "--ref-format=reftable", "--initial-branch=main");
  project.commit({ "README.md": "start\n" });
  project.write("README.md", "stashed\n");
  project.git("stash", "-q");
  const steps = [
    shell("a", "git stash pop; git switch -q main && echo x > a && git add a && git commit -qm mine", {
      scope: ["a"],
    }),
    shell("b", "cat a", { needs: ["a"] }),
  ];
  for (const _ of ["cold", "warm"]) expect(stepOf(await project.run(steps), "b").result).toBe("x");
  expect([
    project.git("stash", "list").split("\n").length,
    project.git("rev-list", "--count", "main"),
  ]).toEqual([1, "1"]);

  const { task, branch } = await project.run([shell("a", "false")], { code: 1 });
  project.git("switch", "-q", branch);
  expect((await project.horde("resume", task)).stderr).toContain("is checked out");
});
