import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { shellWord } from "../../src/cli/terminal.js";
import { BIN, Project, shell } from "../support/project.js";

const HOSTILE =
  "\x1b[2J\x1b]0;title\x07\x1b[8m\x1b[35m\x1bc\x9b2J\x9d0;t\x9c\r\b\x7f\u202e\u2066\u200f\u061c";
/** The live view's own redrawing, and the terminal's line ends. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it is there to find
const OURS = /\r\x1b\[\d+A\x1b\[J|\r\n/g;
const controlsIn = (text) => text.replace(OURS, "").match(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu);

/** What a pseudo-terminal receives. */
function onTerminal(project, args) {
  const command = [process.execPath, BIN, ...args].map(shellWord).join(" ");
  return spawnSync("script", ["--quiet", "--command", command, "/dev/null"], {
    cwd: project.repo,
    env: { ...project.env, TERM: "xterm", NO_COLOR: "1" },
    stdio: ["ignore", "pipe", "pipe"],
    encoding: "utf8",
  }).stdout;
}

test.runIf(process.platform === "linux")(
  "no control in an output, error, id or objective reaches a terminal",
  async () => {
    const project = new Project();
    const id = `id${HOSTILE}mark`;
    const text = project.write("../text", `${HOSTILE}mark${HOSTILE}`);
    project.agent("agent", `cat '${text}'; sleep 0.2`);
    const steps = [
      { id: "agent", instructions: "{{task}}" },
      shell(id, `cat '${text}'; touch "$(cat '${text}')"`),
      shell("bad", `cat '${text}' >&2; false`, { needs: [id] }),
    ];
    project.template("flow", steps, { outputs: { [id]: "agent.result" }, description: id });
    project.write(
      ".horde/templates/broken.toml",
      `name = "mark\u202e"\n"\\u001b\\u009b" = "\u202e" # ${HOSTILE}\n`,
    );
    const flow = ["flow", "--objective-file", text];
    const commands = [
      ["run", ...flow, "-v"],
      ["run", ...flow, "--dry-run"],
      ...["watch", "events", "inspect", "summary", "metrics", "plan", "graph", "audit"].map((name) => [
        name,
        "last",
      ]),
      ...["watch", "inspect"].map((name) => [name, "last", "--json"]),
      ["logs", "last", "bad"],
      ["call", "inspect", '{"task":"last"}'],
      ["validate", ...flow],
      ["validate", "--json"],
      ["list"],
      ["templates"],
    ];
    for (const args of commands) {
      const shown = onTerminal(project, args);
      expect(shown, args.join(" ")).toContain("mark");
      expect.soft(controlsIn(shown), args.join(" ")).toBeNull();
    }
    expect(JSON.parse(onTerminal(project, ["summary", "last", "--json"])).outputs[id]).toContain(HOSTILE);
    expect((await project.horde("logs", "last", "bad")).stdout).toBe(project.read(text));
    expect((await project.horde("plan", "last")).stdout).toContain("\u202e");
  },
);
