import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "../../plan/refusal.js";
import { type App, type Launch, portOf } from "./app.js";

const POLL_MS = 50;
const CONNECT_MS = 1000;

/** Or else the test would run against someone else's server. */
export async function refuseIfOccupied(url: URL): Promise<void> {
  const socket = connect(portOf(url), url.hostname.replace(/^\[|\]$/g, ""));
  const isOccupied = await once(socket, "connect", { signal: AbortSignal.timeout(CONNECT_MS) }).then(
    () => true,
    () => false,
  );
  socket.destroy();
  if (!isOccupied) return;
  throw new Refusal(
    `something listens on ${url.host} before the app has started`,
    "stop it, or use ${PORT} in ready_url",
  );
}

/** The status, or why there is none. Follows no redirect and uses no proxy. */
async function probe(url: URL, signal: AbortSignal): Promise<number | string> {
  const { get } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  return new Promise((resolve) => {
    // An app on loopback signs its own certificate.
    get(url, { agent: false, rejectUnauthorized: false, signal }, (response) => {
      resolve(response.statusCode!);
      response.destroy();
    }).on("error", (error: NodeJS.ErrnoException) => resolve(error.code ?? error.message));
  });
}

/** Returns once the app answers with 2xx. Refuses if it ends, or takes too long. */
export async function waitUntilReady(app: App, { url, spec, signal }: Launch): Promise<void> {
  const deadline = Date.now() + spec.readiness_seconds * 1000;
  const done = new AbortController();
  let last: number | string = "no answer";
  let isReady = false;
  // On its own, so that a slow first page is waited for while the app is still watched.
  const probing = (async () => {
    while (!done.signal.aborted) {
      const answer = await probe(url, done.signal);
      isReady = typeof answer === "number" && answer >= 200 && answer < 300;
      if (isReady || done.signal.aborted) return;
      last = typeof answer === "number" ? `status ${answer}` : answer;
      await sleep(POLL_MS);
    }
  })();
  try {
    while (!isReady) {
      const ending = await app.ended();
      signal.throwIfAborted();
      if (ending) throw new Refusal(`the app ended before it was ready: ${ending}`, "see the step's logs");
      if (!isReady && Date.now() > deadline) {
        throw new Refusal(
          `the app was not ready after ${spec.readiness_seconds} s: ${url} gave ${last}`,
          "have it listen on $PORT and answer ready_url with 2xx, or raise readiness_seconds",
        );
      }
      await Promise.race([probing, sleep(POLL_MS)]);
    }
  } finally {
    done.abort();
  }
}
