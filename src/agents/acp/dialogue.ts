import { readFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import type { ClientContext, InitializeResponse, McpServer } from "@agentclientprotocol/sdk";
import { OVER_LIMIT } from "../../process/capture.js";
import type { AgentReply, AgentRequest } from "../agent.js";
import { SERVER } from "../coordination.js";
import { fieldsOf } from "../events.js";
import { writePrompt } from "../prompt.js";
import { Transcript } from "../transcript.js";
import { usageRecorder } from "../usage.js";
import { connect } from "./connection.js";
import { failureOf, Halt, haltFor } from "./failure.js";
import { selectModel } from "./model.js";
import { outcomeOf, refusalOf } from "./permission.js";
import { AcpTurn, describeCall } from "./turn.js";

function serverOf({ coordination: { command, args, env } }: AgentRequest): McpServer {
  return { name: SERVER, command, args, env: Object.entries(env).map(([name, value]) => ({ name, value })) };
}

/** One process, one session and one prompt. */
export async function runDialogue(request: AgentRequest): Promise<AgentReply> {
  const { client, PROTOCOL_VERSION } = await import("@agentclientprotocol/sdk");
  const { executor, runner, cwd } = request;
  const transcript = new Transcript(runner);
  const turn = new AcpTurn(transcript, usageRecorder(request));
  const text = readFileSync(writePrompt(request), "utf8");
  let greeting: InitializeResponse | undefined;
  let model: string | undefined;

  const horde = client({ name: "horde" })
    .onNotification("session/update", ({ params }) => turn.take(params.update))
    .onRequest("session/request_permission", ({ params }) => {
      const call = turn.callOf(params.toolCall);
      const refusal = refusalOf(call, request);
      const outcome = outcomeOf(params.options, !refusal);
      if (refusal || outcome.outcome === "cancelled") {
        transcript.note(
          "denied",
          `${describeCall(call)}: ${refusal ?? "the agent offered no way to allow it once"}`,
        );
      }
      return { outcome };
    });

  async function converse(agent: ClientContext): Promise<void> {
    // No files or terminals are offered: an agent's own work in the worktree needs no editor.
    greeting = await agent.request("initialize", {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    if (greeting.protocolVersion !== PROTOCOL_VERSION) {
      throw new Halt(
        `speaks version ${greeting.protocolVersion} of ACP; use a release of it that speaks version ${PROTOCOL_VERSION}`,
      );
    }
    const session = await agent.request("session/new", {
      cwd,
      mcpServers: request.plain ? [] : [serverOf(request)],
    });
    model = await selectModel(agent, session, executor.model);
    const response = await agent.request("session/prompt", {
      sessionId: session.sessionId,
      prompt: [{ type: "text", text }],
    });
    turn.takeTokens(fieldsOf(response).usage);
    if (response.stopReason !== "end_turn") throw haltFor(response.stopReason);
  }

  const connection = connect(request);
  const failed = await horde
    // A response can overtake the handlers of the updates that came just before it.
    .connectWith(connection.stream, (agent) => converse(agent).finally(() => setImmediate()))
    .then(
      () => undefined,
      (thrown: unknown) => ({ thrown }),
    );
  const exit = await connection.close();
  turn.endMessage();
  return {
    text: runner.masker.text(turn.text),
    usage: turn.usage,
    model,
    cliVersion: greeting?.agentInfo?.version,
    ...(turn.isTooLong && {
      error: `${executor.program} replied with ${OVER_LIMIT}; have it write large results to a file`,
    }),
    ...(failed && failureOf(failed.thrown, executor, greeting && (greeting.authMethods ?? []), exit)),
  };
}
