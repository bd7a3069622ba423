import fc from "fast-check";
import { expect, test } from "vitest";
import { writerOf, writersOfAddedLines } from "../../src/audit/lines";
import { Git } from "../../src/workspace/git";
import { patchesOf } from "../../src/workspace/patch";
import { Project } from "../support/project";

const edit = fc.record({ at: fc.nat(12), remove: fc.nat(3), add: fc.nat(3) });

test("each line of a squash is traced to the commit that wrote it", async () => {
  const project = new Project();
  const git = Git.in(project.repo, project.env);
  const commit = (lines) => {
    project.write("file", lines.map((line) => `${line}\n`).join(""));
    project.git("add", "file");
    project.git("commit", "--quiet", "--allow-empty", "--message", "edit");
    return project.git("rev-parse", "HEAD");
  };
  const property = fc.asyncProperty(
    fc.array(fc.array(edit, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 4 }),
    async (history) => {
      // Lines are unique, name their writer, and look like a patch's own headers.
      const lines = Array.from({ length: 8 }, (_, i) => `base ${i}`);
      const base = commit(lines);
      let serial = 0;
      const commits = history.map((edits, writer) => {
        for (const { at, remove, add } of edits)
          lines.splice(
            at,
            remove,
            ...Array.from({ length: add }, () => `@@ -1 +${serial++} @@ by ${writer}`),
          );
        return commit(lines);
      });
      const patches = await patchesOf(git, [
        ...commits.map((each) => ({ commit: each })),
        { commit: commits.at(-1), from: base },
      ]);
      const whole = patches.pop();
      const record = {
        commits: commits.map((each) => ({ commit: each })),
        lines: writersOfAddedLines(patches, whole),
      };
      expect(lines.map((_, at) => writerOf(record, whole, "file", at + 1))).toEqual(
        lines.map((line) => commits[line.split(" by ")[1]]),
      );
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 40 });
});
