import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { Project } from "../support/project.js";

const STORES = join(import.meta.dirname, "../../fixtures/stores");

test("the format that this version writes has a fixture", async () => {
  const project = new Project();
  await project.json(["list"]);
  const database = new Database(join(project.dataDir, "store/horde.db"));
  expect(readdirSync(STORES)).toContain(`format-${database.pragma("user_version", { simple: true })}`);
  database.close();
});

test.each(readdirSync(STORES))(
  "a store of %s opens whole, and its interrupted task resumes",
  async (name) => {
    const project = new Project();
    cpSync(join(STORES, name, "store"), join(project.dataDir, "store"), { recursive: true });
    project.git(
      "fetch",
      "-q",
      join(STORES, name, "repo.bundle"),
      "refs/heads/horde/*:refs/heads/horde/*",
      "refs/horde/*:refs/horde/*",
    );
    const answers = JSON.parse(readFileSync(join(STORES, name, "answers.json"), "utf8"));
    const inThisStore = (answer) =>
      JSON.parse(
        JSON.stringify(answer).replace(/\/tmp\/horde-fixture\/data(?=\/(store|tasks))/g, project.dataDir),
      );
    for (const { args, answer } of answers)
      expect(await project.json(args), args.join(" ")).toMatchObject(inThisStore(answer));

    new Database(join(project.dataDir, "store/horde.db"))
      .exec(`UPDATE tasks SET repo = '${project.repo}'`)
      .close();
    const { branch, integrated_head } = await project.json(["resume", "last"]);
    expect([project.show(branch, "first"), project.show(branch, "second")]).toEqual(["x", "x"]);
    const succeeded = (await project.json(["list"])).find(({ template }) => template === "succeeds");
    for (const target of [integrated_head, `horde/${succeeded.id}`])
      expect((await project.json(["audit", target])).verified).toBe(true);
  },
);
