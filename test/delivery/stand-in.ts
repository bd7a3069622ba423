import { chmodSync } from "node:fs";
import { Project, shell } from "../support/project.js";
import { DELIVERY, type Hub, hubFor, serve, TOKEN } from "./hub.js";

export const WRITE = shell("write", "echo written > new.txt", { scope: ["new.txt"] });
export const DELIVER = { id: "deliver", kind: "delivery", needs: ["write"], instructions: "{{task}}" };

export interface Call {
  /** As in `pr create`. */
  command: string;
  args: string[];
  token?: string;
}

/** Takes the place of gh, and hands each call to the test's own process. */
const program = (url: string) => `#!${process.execPath}
const call = { args: process.argv.slice(2), token: process.env.GH_TOKEN };
require("http").request("${url}", { method: "POST" }, (response) => {
  process.exitCode = response.statusCode === 200 ? 0 : 1;
  response.pipe(process.exitCode ? process.stderr : process.stdout);
}).end(JSON.stringify(call));
`;

function answer(hub: Hub, { command, args }: Call): string {
  const option = (name) => args[args.indexOf(`--${name}`) + 1];
  const number = Number(args[2]);
  switch (command) {
    case "pr list":
      return JSON.stringify(hub.list(option("head")));
    case "pr view":
      return JSON.stringify({
        ...hub.describe(hub.pulls[number - 1]),
        statusCheckRollup: hub.lookAtChecks(),
      });
    case "pr create":
      return hub.create({
        branch: option("head"),
        base: option("base"),
        title: option("title"),
        body: option("body"),
      }).url;
    case "pr merge":
      hub.merge(number, option("match-head-commit"), `${option("subject")}\n\n${option("body")}`);
      return "";
    case "run list":
      return JSON.stringify(hub.runs(option("commit")));
    default:
      throw new Error(`unknown command ${command}`);
  }
}

/** A project with delivery enabled, a bare origin, and a recording stand-in for gh. */
export async function deliveryProject(
  settings = {},
  files?: Record<string, string>,
  project = new Project(files),
) {
  const hub = hubFor((...args) => project.git(...args), project.path("../origin.git"));
  const executable = (file, content) => {
    chmodSync(project.write(file, content), 0o755);
    return project.path(file);
  };
  const rig = {
    project,
    hub,
    executable,
    calls: [] as Call[],
    /** Stands around each call. What it throws is gh's error. */
    intercept: (_call: Call, proceed: () => string): string | Promise<string> => proceed(),
    run: (code = 0, keys = {}) => project.run([WRITE, { ...DELIVER, ...keys }], { code }),
    resume: (code = 0) => project.json(["resume", "last"], code),
  };
  const url = await serve(async (_request, body, response) => {
    const sent = JSON.parse(body);
    const call = { ...sent, command: sent.args.slice(0, 2).join(" ") };
    rig.calls.push(call);
    try {
      response.end(await rig.intercept(call, () => answer(hub, call)));
    } catch (error) {
      response.writeHead(500).end((error as Error).message);
    }
  });
  project.env.GH_TOKEN = TOKEN;
  project.settings({
    delivery: { ...DELIVERY, program: executable("../bin/gh", program(url)), ...settings },
  });
  return rig;
}

export const errorOf = (summary): string => summary.steps.find((step) => step.name === "deliver").error;
