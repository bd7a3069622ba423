import { expect } from "vitest";
import { eventually } from "../support/project.js";

/** Starts `horde serve` for a project. It ends with the test. */
export async function serve(project, { args = [] as string[], env = {} } = {}) {
  const process = project.start(["serve", "--port", "0", ...args], { env });
  const { url, token } = JSON.parse(await eventually(() => /^.*\n/.exec(process.output.stdout)?.[0]));
  /** A GET, or with a body a POST. Text is sent as it is. */
  const ask = async (path, body?, { bearer = token, headers = {} } = {}) => {
    const response = await fetch(url + path, {
      method: body === undefined ? "GET" : "POST",
      headers: { ...(bearer && { authorization: `Bearer ${bearer}` }), ...headers },
      body: typeof body === "string" || body === undefined ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, text, json: isJson ? JSON.parse(text) : undefined };
  };
  const ok = async (path, body?, options?) => {
    const { status, text, json } = await ask(path, body, options);
    expect(status, text).toBe(200);
    return json ?? text;
  };
  const until = (id, status) =>
    eventually(async () => {
      const run = await ok(`/v1/workflows/runs/${id}`);
      return run.status === status && run;
    });
  const start = async (name, input = {}, options?) =>
    (await ok(`/v1/workflows/${name}/run`, { input }, options)).run_id;
  return { ...process, url, token, ask, ok, until, start };
}

/** An agent-os workflow whose one step has its name. */
export const flowFile = (project, name, more = "") =>
  project.write(
    `config/workflows/${name}.yaml`,
    `name: ${name}\n${more}\nsteps: [{ id: ${name}, type: agent, template: worker, prompt: "{{ input.title }}." }]\n`,
  );

/** The project's tasks, once none is running. */
export const idle = (project) =>
  eventually(async () => {
    const tasks = await project.json(["list"]);
    return tasks.every(({ status }) => status !== "running") && tasks;
  });
