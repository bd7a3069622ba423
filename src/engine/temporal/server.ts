import {
  Client,
  Connection,
  type DataConverter,
  defaultGrpcRetryOptions,
  makeGrpcRetryInterceptor,
  NamespaceNotFoundError,
  type TLSConfig,
} from "@temporalio/client";
import { failure, Refusal } from "../../plan/refusal.js";

/** Where a Temporal server is, and how to be let in. */
export interface Access {
  address: string;
  namespace: string;
  tls?: TLSConfig | boolean;
  apiKey?: string;
}

const CONNECT_MS = 4000;
const CALL_MS = 5000;
/** gRPC's RESOURCE_EXHAUSTED. */
const BUSY = 8;
const RETRY_MS = { first: 10, last: 1000 };
const QUEUE_TYPES = { workflow: 1, activity: 2 } as const;

/** Trying again may help. */
export class Unanswered extends Refusal {}

/** The SDK wraps the error that says what happened. */
export function causeOf(error: unknown): string {
  const { cause, details, message } = error as Error & { details?: string };
  return cause ? causeOf(cause) : (details ?? message).replace(/\.? Resolution note: *$/, "");
}

/**
 * A busy workflow takes one query at a time and turns the others down, so those come again soon. The SDK would
 * wait a second, and would also try a server that is away until the call's time is up, and then report only that.
 */
function retrying(): ReturnType<typeof makeGrpcRetryInterceptor> {
  const { retryableDecider: mayPass } = defaultGrpcRetryOptions();
  return makeGrpcRetryInterceptor({
    retryableDecider: (attempt, status) => status.code === BUSY || (attempt < 3 && mayPass(attempt, status)),
    delayFunction: (attempt) =>
      Math.min(RETRY_MS.first * 1.5 ** attempt, RETRY_MS.last) * (0.5 + Math.random()),
  });
}

/** A connection to Temporal. */
export class Server {
  private constructor(
    readonly access: Access,
    private readonly connection: Connection,
  ) {}

  static async reach(access: Access): Promise<Server> {
    const { address, tls, apiKey } = access;
    // By default a channel waits up to two minutes before it tries a server that has restarted.
    const channelArgs = { "grpc.max_reconnect_backoff_ms": 1000, "grpc.max_receive_message_length": -1 };
    const server = new Server(
      access,
      Connection.lazy({
        address,
        tls,
        apiKey,
        channelArgs,
        interceptors: [retrying()],
        connectTimeout: CONNECT_MS,
      }),
    );
    try {
      await server.pollersOf("horde", "workflow");
      return server;
    } catch (error) {
      await server.close();
      throw error;
    }
  }

  /** A query of a closed run has a worker replay all of it, so that is refused unless it is asked for. */
  clientWith(dataConverter: DataConverter, asksClosedRuns = false): Client {
    const { connection, access } = this;
    return new Client({
      connection,
      namespace: access.namespace,
      dataConverter,
      workflow: { queryRejectCondition: asksClosedRuns ? undefined : "NOT_OPEN" },
    });
  }

  /** How many workers have asked this queue for work in the last minutes. */
  async pollersOf(queue: string, type: keyof typeof QUEUE_TYPES): Promise<number> {
    const request = {
      namespace: this.access.namespace,
      taskQueue: { name: queue },
      taskQueueType: QUEUE_TYPES[type],
    };
    try {
      const { pollers } = await this.promptly(() =>
        this.connection.workflowService.describeTaskQueue(request),
      );
      return pollers.length;
    } catch (error) {
      throw this.unanswered(error);
    }
  }

  promptly<T>(call: () => Promise<T>, withinMs = CALL_MS): Promise<T> {
    return this.connection.withDeadline(Date.now() + withinMs, call);
  }

  unanswered(error: unknown): Refusal {
    const { address, namespace } = this.access;
    if (error instanceof NamespaceNotFoundError || /^Namespace .* not found/.test(causeOf(error)))
      return failure(
        `Temporal at ${address} has no namespace ${JSON.stringify(namespace)}`,
        "create it, or set temporal.namespace in your settings",
      );
    return new Unanswered(
      `Temporal at ${address} cannot be reached: ${causeOf(error)}`,
      "check the address, that the server runs, and [temporal] in your settings",
      "failed",
    );
  }

  close(): Promise<void> {
    return this.connection.close();
  }
}
