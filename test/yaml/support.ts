import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { stringify } from "yaml";
import { validate } from "../../src/index.js";
import { Project } from "../support/project.js";

/** Keeps each prompt, and runs the step's script with `N` as the number of the call. Without one it says what it is. */
const AGENT = `
root=$1; id=$HORDE_STEP_ID
echo "$id" >> "$root/calls"
N=$(grep -cxF "$id" "$root/calls"); export N
cat > "$root/prompts/$id.$N"
if [ -e "$root/agents/$id" ]; then exec sh "$root/agents/$id"; fi
printf '%s' "$id $N"`;

/** A folder that is in no repository, with a scripted agent in every role. */
export class Folder extends Project {
  constructor(tools: Record<string, string> = {}, more = {}) {
    super();
    this.repo = join(this.root, "plain");
    mkdirSync(this.repo);
    this.configure(tools, more);
  }

  /** Each tool is a shell script, whose arguments are kept first. `N` is the number of the call. */
  configure(tools: Record<string, string>, more = {}) {
    const script = (name, body) =>
      `IFS= read -r ARGS; printf '%s %s\\n' ${name} "$ARGS" >> '${this.root}/used'; N=$(grep -c '^${name} ' '${this.root}/used'); ${body}`;
    const scripted = { kind: "command", program: "sh", args: ["-c", AGENT, "agent", this.root] };
    this.settings({
      providers: { default: scripted, claude: scripted },
      tools: Object.fromEntries(
        Object.entries(tools).map(([name, body]) => [name, { command: ["sh", "-c", script(name, body)] }]),
      ),
      ...more,
    });
  }

  agents(scripts: Record<string, string>) {
    for (const [step, script] of Object.entries(scripts)) this.agent(step, script);
  }

  /** The tool calls so far, as `name {"json":1}`. */
  used() {
    return this.lines("../used");
  }

  order() {
    return this.calls().join(" ");
  }

  file(content, name = "flow.yaml") {
    return this.write(
      name,
      typeof content === "string"
        ? content
        : stringify(Array.isArray(content) ? { steps: content } : content),
    );
  }

  flow(content, code = 0, ...args: string[]) {
    return this.json(["run", this.file(content), ...args], code);
  }

  check(content, values = {}) {
    return validate({ ...this.place, template: this.file(content), ...values });
  }

  /** Each problem as `code@line`, a warning with a `?` before it. */
  async problems(content, values = {}) {
    const { diagnostics } = await this.check(content, values);
    for (const { hint } of diagnostics) expect(hint).not.toBe("");
    return diagnostics.map(
      ({ severity, code, line }) => `${severity === "warning" ? "?" : ""}${code}@${line}`,
    );
  }
}

export const ask = (id, keys = {}) => ({ id, prompt: `do ${id}`, ...keys });
export const routed = (id, keys = {}) => ask(id, { trigger: "route", ...keys });
export const routes = (table) => ({ routes: Object.entries(table).map(([on, goto]) => ({ if: on, goto })) });
export const gate = { check: { success_pattern: "^pass" } };
/** A script that says these in turn, and the last from then on. */
export const says = (...replies) =>
  `case $N in ${replies.map((reply, at) => `${at === replies.length - 1 ? "*" : at + 1}) printf '%s' '${reply}';;`).join(" ")} esac`;

export const agent = (id, prompt = "p", keys = {}) => ({
  id,
  type: "agent",
  template: "worker",
  prompt,
  ...keys,
});
export const tool = (id, name, args = {}, keys = {}) => ({ id, type: "tool", tool: name, args, ...keys });
