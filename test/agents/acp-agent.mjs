// An ACP agent that follows the script in its first argument, and replies with what it was told.
import { writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk/unstable";

const script = JSON.parse(process.argv[2]);
const sessionId = "session";
const seen = { answers: [] };
const options = (script.options ?? ["allow_always", "allow_once", "reject_always", "reject_once"]).map(
  (kind) => ({ kind, name: kind, optionId: kind }),
);

async function claim({ command, args, env }, paths) {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const client = new Client({ name: "scripted", version: "1" });
  const variables = Object.fromEntries(env.map(({ name, value }) => [name, value]));
  await client.connect(new StdioClientTransport({ command, args, env: variables }));
  await client.callTool({ name: "claim_paths", arguments: { paths } });
  await client.close();
}

console.log("A banner that is not JSON");
agent({ name: "scripted" })
  .onRequest("initialize", () => ({
    protocolVersion: script.version ?? PROTOCOL_VERSION,
    agentInfo: { name: "scripted", version: "1.2.3" },
    authMethods: [{ id: "browser", name: "Browser login" }],
  }))
  .onRequest("session/new", ({ params }) => {
    if (script.error) throw new RequestError(...script.error);
    seen.session = params;
    return { sessionId, configOptions: script.configOptions };
  })
  .onRequest("session/set_config_option", ({ params }) => {
    seen.config = params;
    return { configOptions: script.configOptions };
  })
  .onRequest("session/prompt", async ({ params, client }) => {
    const send = (update) => client.notify("session/update", { sessionId, update });
    seen.prompt = params.prompt;
    if (script.claims) await claim(seen.session.mcpServers[0], script.claims);
    for (const update of script.updates ?? []) await send(update);
    for (const [index, call] of (script.asks ?? []).entries()) {
      const toolCallId = `ask-${index}`;
      await send({ sessionUpdate: "tool_call", toolCallId, title: "A call", ...call });
      const { outcome } = await client.request("session/request_permission", {
        sessionId,
        toolCall: { toolCallId },
        options,
      });
      seen.answers.push(outcome.optionId ?? outcome.outcome);
      if (script.writes && outcome.optionId === "allow_once")
        writeFileSync(call.locations[0].path, "written");
    }
    if (script.exits) process.exit(script.exits);
    if (script.pidFile) {
      setInterval(() => {}, 1000);
      writeFileSync(script.pidFile, String(process.pid));
    }
    if (script.hangs) await new Promise(() => {});
    if (!script.updates) {
      const text = JSON.stringify({ result: "done", accepted: true, ...seen });
      await send({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    }
    return { stopReason: script.stopReason ?? "end_turn", usage: script.usage };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
