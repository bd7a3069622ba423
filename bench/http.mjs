import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { ENV } from "./measure.mjs";

export async function listening([program, ...args], { cwd, env } = {}) {
  const child = spawn(program, args, { cwd, env: { ...ENV, ...env }, stdio: ["ignore", "pipe", "inherit"] });
  process.on("exit", () => child.kill());
  const { url, token } = JSON.parse((await once(child.stdout, "data"))[0]);
  const ask = async (path, body) => {
    const headers = { authorization: `Bearer ${token}` };
    const response = await fetch(url + path, {
      method: body ? "POST" : "GET",
      headers,
      body: JSON.stringify(body),
    });
    assert.equal(response.status, 200);
    return response.json();
  };
  return { url, token, ask, stop: () => child.kill() && once(child, "exit") };
}
