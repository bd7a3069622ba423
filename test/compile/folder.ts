import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { stringify } from "smol-toml";
import { onTestFinished } from "vitest";
import { compile } from "../../src/operations/compile.js";
import { validate } from "../../src/operations/validate.js";
import { evaluate, refName } from "../../src/plan/expr.js";

export const USER_SETTINGS = "../config/horde/config.toml";
export const fileOf = (name) => `.horde/templates/${name}.toml`;
export const toml = (name, steps, keys = {}) => stringify({ name, version: "1", ...keys, steps });

/** Templates and settings in a temporary folder. Compiling needs no git, so this is cheaper than a Project. */
export class Folder {
  root = realpathSync(mkdtempSync(join(tmpdir(), "horde-compile-")));
  repo = join(this.root, "repo");
  place = { repo: this.repo, env: { HOME: this.root, XDG_CONFIG_HOME: join(this.root, "config") } };

  constructor(files = {}) {
    onTestFinished(() => rmSync(this.root, { recursive: true, force: true }));
    mkdirSync(join(this.repo, ".git"), { recursive: true });
    for (const [file, content] of Object.entries(files)) this.write(file, content);
  }

  write(file, content) {
    mkdirSync(dirname(join(this.repo, file)), { recursive: true });
    writeFileSync(join(this.repo, file), content);
    return this;
  }

  template(name, steps, keys = {}) {
    return this.write(fileOf(name), toml(name, steps, keys));
  }

  validate(template = "main", values = {}) {
    return validate({ ...this.place, template, ...values });
  }

  validateAll() {
    return validate(this.place);
  }

  async plan(template = "main", values = {}) {
    return (await compile({ ...this.place, template, ...values })).plan;
  }

  async codes(template = "main", values = {}) {
    return (await this.validate(template, values)).diagnostics.map(({ code }) => code);
  }
}

const SKILLS = stringify({ skills: { db: "db", style: "style", inner: "inner", outer: "outer" } });

/** A folder whose settings name some skills. */
export const withSkills = (files = {}) => new Folder({ [USER_SETTINGS]: SKILLS, ...files });

/** A folder whose template `main` has these steps. */
export const withSteps = (steps, keys = {}) => withSkills().template("main", steps, keys);

/** What a step is given when it runs. By default an output reads as its name in brackets. */
export const actionOf = (plan, id, read = (ref) => `[${refName(ref)}]`) =>
  evaluate({ map: plan.steps.find((step) => step.id === id).do.with }, read);

/** Text without its `‸` marks, and the line and column of each. */
export function marked(text) {
  const parts = text.split("‸");
  const places = parts.slice(1).map((_, index) => {
    const lines = parts
      .slice(0, index + 1)
      .join("")
      .split("\n");
    return { line: lines.length, column: lines.at(-1).length + 1 };
  });
  return { text: parts.join(""), places };
}
