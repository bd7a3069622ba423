import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished } from "vitest";
import { BIN, type Project, shell } from "../support/project.js";

/** The SDK's own client, connected to `horde mcp`. Anything but protocol on stdout fails the test. */
export async function connect(project: Project, env: Record<string, string> = {}) {
  const client = new Client({ name: "test", version: "1" });
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [BIN, "mcp"],
      cwd: project.repo,
      env: { ...project.env, ...env },
    }),
  );
  onTestFinished(async () => {
    await client.close();
    expect(errors).toEqual([]);
  });
  const text = async (name: string, input = {}, isError = false): Promise<string> => {
    const result = await client.callTool({ name, arguments: input });
    const [{ text }] = result.content as [{ text: string }];
    expect(result.isError ?? false, text).toBe(isError);
    return text;
  };
  return {
    client,
    text,
    json: async (name: string, input = {}) => JSON.parse(await text(name, input)),
    refusal: async (name: string, input = {}) => JSON.parse(await text(name, input, true)),
  };
}

/** Starts a task whose step waits, and returns what that step has in its environment. */
export async function runningStep(project: Project) {
  const [started, go] = [project.flag("started"), project.flag("go")];
  const file = project.path("../step.env");
  project.template("flow", [shell("hold", `env | grep ^HORDE_ > '${file}'; ${started.set}; ${go.wait}`)]);
  const run = project.start(["run", "flow"]);
  await started.raised();
  const env = Object.fromEntries(project.lines("../step.env").map((line) => line.split(/=(.*)/s, 2)));
  const finish = async () => {
    go.raise();
    return JSON.parse((await run.ended).stdout);
  };
  return { env, finish };
}
