import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { COMMANDS } from "../../src/cli/catalogue.js";
import { stepKeys, templateKeys } from "../../src/formats/toml/schema.js";
import { settingsKeys } from "../../src/settings/schema.js";
import { Project } from "../support/project.js";
import { Folder } from "../yaml/support.js";

const CHECKOUT = join(import.meta.dirname, "../..");
const PAGES = ["README.md", ...readdirSync(join(CHECKOUT, "docs")).map((name) => `docs/${name}`)];
/** Their blocks are wrong on purpose, or are not templates. test/trial/docs.test.ts runs them. */
const RUN_AS_EXAMPLES = ["docs/diagnostics.md", "docs/testing.md"];

const textOf = (page) => readFileSync(join(CHECKOUT, page), "utf8");
const tomlOf = (page) => [...textOf(page).matchAll(/^```toml\n(.*?)^```/gms)].map(([, block]) => block);

/** Each block is a template, or names the settings file that it is on its first line. */
test.each(PAGES.filter((page) => tomlOf(page).length > 0 && !RUN_AS_EXAMPLES.includes(page)))(
  "the TOML in %s validates",
  async (page) => {
    const project = new Project();
    for (const [index, block] of tomlOf(page).entries()) {
      const settingsFile = /^# (~\/\.config\/horde\/config\.toml|\.horde\.toml)\n/.exec(block)?.[1];
      project.write(settingsFile?.replace("~", "../home") ?? `.horde/templates/${index}.toml`, block);
    }
    expect((await project.json(["validate"])).diagnostics).toEqual([]);
  },
);

test.each(["docs/hydra.md", "docs/agent-os.md"])("the YAML in %s validates", async (page) => {
  const folder = new Folder({ run_tests: "", open_ticket: "", reserve: "", release: "", charge: "" });
  const blocks = [...textOf(page).matchAll(/^```yaml\n(.*?)^```/gms)].map(([, block]) => block);
  expect(blocks.length).toBeGreaterThan(1);
  for (const block of blocks) expect(await folder.problems(block)).toEqual([]);
});

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const targets = [...textOf(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(targets.filter((target) => !existsSync(join(CHECKOUT, dirname(page), target)))).toEqual([]);
});

test.each([
  ["docs/templates.md", Object.keys({ ...templateKeys, ...stepKeys })],
  ["docs/settings.md", Object.keys(settingsKeys)],
  ["docs/commands.md", COMMANDS.map(({ usage }) => usage.split(" ")[0])],
])("%s names all that there is", (page, names) => {
  expect(names.filter((name) => !new RegExp(`\`\\[*${name}\\b`).test(textOf(page)))).toEqual([]);
});
