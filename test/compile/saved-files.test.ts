import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { actionOf, Folder, fileOf, toml, withSteps } from "./folder.js";

const PROMPT = ".horde/templates/prompt.md";
const withPrompt = (file = "prompt.md") => withSteps([{ id: "a", instructions_file: file }]);
const onWindows = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;

test("a prompt file loses its BOM and CRLF, and is substituted", async () => {
  const plan = await withPrompt().write(PROMPT, onWindows("Café\n{{task}}\n")).plan();
  expect(actionOf(plan, "a").instructions).toBe("Café\nexample task\n");
});

test("an empty prompt file is refused, rather than starting an agent with nothing to do", async () => {
  expect(await withPrompt().write(PROMPT, onWindows("\n")).codes()).toEqual(["invalid-value"]);
});

test("an objective file loses its BOM, CRLF and last line break", async () => {
  const folder = new Folder({ "goal.md": onWindows("one\n\ntwo\n") });
  const plan = await folder.plan("simulated", { objectiveFile: join(folder.repo, "goal.md") });
  expect(plan.inputs.task).toBe("one\n\ntwo");
});

test("a BOM and CRLF move no position", async () => {
  const text = `nmae = "x"\n${toml("main", [{ id: "a", role: "nobody" }])}`;
  const diagnosticsOf = async (content) =>
    (await new Folder({ [fileOf("main")]: content }).validate()).diagnostics;
  const plain = await diagnosticsOf(text);
  expect(plain).toHaveLength(2);
  expect(await diagnosticsOf(onWindows(text))).toEqual(plain);
});

describe("text that is not UTF-8", () => {
  const LATIN1 = Buffer.from('name = "main"\n# café\n', "latin1");

  test("is refused in a template, at the first bad byte", async () => {
    expect((await new Folder({ [fileOf("main")]: LATIN1 }).validate()).diagnostics).toMatchObject([
      { code: "syntax", line: 2, column: 6, hint: "save it as UTF-8" },
    ]);
  });

  test.each([
    ["Latin-1", LATIN1],
    ["UTF-16", Buffer.from("\uFEFFDo it", "utf16le")],
  ])("is refused in a prompt or an objective: %s", async (_, bytes) => {
    const folder = withPrompt().write(PROMPT, bytes);
    expect(await folder.codes()).toEqual(["syntax"]);
    await expect(folder.plan("simulated", { objectiveFile: join(folder.repo, PROMPT) })).rejects.toThrow(
      "UTF-8",
    );
  });
});

test("a prompt may lie anywhere in the repository, but not outside it, even through a link", async () => {
  const codesFor = (file) => {
    const folder = withPrompt(file).write("docs/inside.md", "x").write("../outside.md", "x");
    symlinkSync(join(folder.root, "outside.md"), join(folder.repo, PROMPT));
    return folder.codes();
  };
  expect(await codesFor("../../docs/inside.md")).toEqual([]);
  for (const file of ["../../../outside.md", "prompt.md", "../../docs"])
    expect(await codesFor(file)).toEqual(["invalid-value"]);
});
