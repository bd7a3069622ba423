import type { Usage } from "../plan/usage.js";
import { type Env, pick } from "../process/environment.js";
import type { AgentReply, AgentRequest, Thread } from "./agent.js";
import { signInAdvice, type Vendor } from "./auth.js";
import { type Fields, noiseOr, parseEvent } from "./events.js";
import { describeExit, describeFailure, type Failure, shortened, type Unavailable } from "./failure.js";
import { writePrompt } from "./prompt.js";
import { usageRecorder } from "./usage.js";

/** How long a CLI may take to exit after its closing event. */
const LINGER_MS = 3000;

/** What is known of a turn from the events so far. */
export interface Turn {
  reply: Omit<AgentReply, "error" | "unavailable">;
  /** Set by the closing event. Exit codes do not tell: both CLIs exit 0 on some failures. */
  ending?: "completed" | Failure;
  /** The error that the CLI is retrying. */
  retrying?: string;
  /** Set while the latest word from the provider is a rate limit or an outage. */
  unavailable?: Unavailable;
  /** The CLI's id for the conversation, once that has begun. */
  thread?: string;
  /** The CLI's counters at the end, which include the conversation that was forked. */
  total?: Usage;
  context?: Thread["context"];
  /** Matches the start of an event that cannot hold the answer. */
  dispensable: RegExp;
  take(event: Fields): void;
}

export interface Launch {
  vendor: Vendor;
  argv: [string, ...string[]];
  env: Env;
}

/** Runs a CLI that reports in JSON lines through one turn. */
export async function runTurn(request: AgentRequest, launch: Launch, turn: Turn): Promise<AgentReply> {
  const { runner, executor } = request;
  const { vendor, argv } = launch;
  const lingered = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const record = usageRecorder(request);
  const exit = await runner
    .run({
      argv,
      cwd: request.cwd,
      env: {
        ...request.env,
        ...pick(request.hostEnv, vendor.switches),
        ...request.coordination.env,
        ...launch.env,
      },
      stdin: writePrompt(request),
      signal: lingered.signal,
      canSkip: noiseOr(turn.dispensable),
      onLine(line) {
        const event = parseEvent(line);
        if (!event) return runner.log(line);
        turn.take(event);
        record(turn.reply.usage);
        if (turn.ending) timer ??= setTimeout(() => lingered.abort(), LINGER_MS);
      },
    })
    .finally(() => clearTimeout(timer));

  const { ending, retrying, unavailable, thread: id, total, context } = turn;
  if (ending === "completed")
    return request.session && id ? { ...turn.reply, thread: { id, total, context } } : turn.reply;
  // Neither CLI has an event for a conversation that it cannot find: it ends before one has begun.
  const reply = request.thread && !id ? { ...turn.reply, threadLost: true } : turn.reply;
  if (ending)
    return { ...reply, unavailable, error: describeFailure(argv[0], ending, signInAdvice(vendor, executor)) };
  const fault = exit.fault ?? "exited without finishing its turn";
  return {
    ...reply,
    unavailable,
    error: describeExit(argv[0], retrying ? `${fault} while retrying (${shortened(retrying)})` : fault, exit),
  };
}
