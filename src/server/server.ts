import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { messageOf, Refusal } from "../operations/errors.js";
import type { PlaceInput } from "../operations/operation.js";
import { type Bounds, DEFAULT_BOUNDS, withSite } from "../operations/serving/site.js";
import { keepUp, type Reporter } from "../operations/serving/upkeep.js";
import { appFor } from "./app.js";

const LOOPBACK = ["localhost", "127.0.0.1", "::1"];
/** For requests that are under way when it stops. */
const GRACE_MS = 2000;

export interface ServeOptions extends Partial<Bounds>, Reporter {
  place: PlaceInput;
  port: number;
  host?: string;
  allowedHosts: string[];
  version: string;
  signal: AbortSignal;
  onListening(address: { url: string; token: string }): void;
}

/** Serves until the signal. */
export function serve(options: ServeOptions): Promise<void> {
  const {
    port,
    host = "127.0.0.1",
    signal,
    version,
    say,
    maxItems = DEFAULT_BOUNDS.maxItems,
    maxRuns = DEFAULT_BOUNDS.maxRuns,
  } = options;
  return withSite(
    options.place,
    async (site) => {
      const token = site.place.env.HORDE_SERVER_TOKEN || randomBytes(32).toString("base64url");
      const names = [...LOOPBACK, host, ...options.allowedHosts].map((name) => name.toLowerCase());
      const app = appFor(site, { token, names, isLoopback: LOOPBACK.includes(host), version, say });
      const server = createServer(getRequestListener(app.fetch));
      await once(server.listen({ port, host, backlog: 4096 }), "listening").catch((error) => {
        throw new Refusal(
          `cannot listen on ${host} port ${port}: ${messageOf(error)}`,
          "choose another --port or --host; --port 0 takes a free one",
          "failed",
        );
      });
      const shown = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
      options.onListening({ url: `http://${shown}:${(server.address() as AddressInfo).port}`, token });
      await keepUp(site, signal, options);
      const cutOff = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await once(server.close(), "close");
      clearTimeout(cutOff);
    },
    { maxItems, maxRuns },
  );
}
