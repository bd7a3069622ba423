import { resolve } from "node:path";
import type { Access, Server } from "../../engine/temporal/server.js";
import { readTextFile, withoutBom } from "../../formats/text-file.js";
import { messageOf, quote, Refusal } from "../../plan/refusal.js";
import type { Submission } from "../../store/task-row.js";
import { projectOf } from "../../workspace/exchange.js";
import type { Repository } from "../../workspace/repository.js";
import type { Place } from "../operation.js";
import { hostEnvOf, userSettingsPath, validSettings } from "../settings.js";

export type Fleet = NonNullable<Submission["temporal"]>;

const PACKAGES = ["client", "worker", "workflow", "activity"].map((name) => `@temporalio/${name}@^1.28`);
const IS_GLOBAL = import.meta.dirname.includes("/lib/node_modules/");
const DEFAULT_PORT = 7233;

/** For the import of a module that uses Temporal's packages. */
export async function withPackages<T>(load: () => Promise<T>, isWorker = false): Promise<T> {
  try {
    return await load();
  } catch (error) {
    if (
      !/MODULE_NOT_FOUND/.test(String((error as NodeJS.ErrnoException).code)) ||
      !messageOf(error).includes("@temporalio/")
    )
      throw error;
    throw new Refusal(
      `--temporal needs Temporal's packages, which horde does not install by itself`,
      `install them beside horde: npm install ${IS_GLOBAL ? "-g " : ""}${PACKAGES.slice(0, isWorker ? undefined : 1).join(" ")}`,
    );
  }
}

function addressOf(given: string): string {
  const [, host, port = DEFAULT_PORT] = /^([\w.-]+|\[[\da-f:]+\])(?::(\d+))?$/i.exec(given) ?? [];
  if (host && Number(port) >= 1 && Number(port) <= 65_535) return `${host}:${port}`;
  throw new Refusal(
    `--temporal ${quote(given)} is not an address`,
    `give HOST:PORT, as in localhost:${DEFAULT_PORT}`,
  );
}

/** From the user's settings as they are now, so that a key can be replaced while a task runs. */
async function accessTo(address: string, place: Place, pinnedNamespace?: string): Promise<Access> {
  const {
    namespace = "default",
    tls,
    api_key_env,
    server_name,
    ...files
  } = (await validSettings(place)).temporal ?? {};
  const inSettings = `correct [temporal] in ${userSettingsPath(place)}`;
  const read = (key: keyof typeof files): Buffer | undefined => {
    if (files[key] === undefined) return undefined;
    const { text, fault } = readTextFile(resolve(place.configDir, files[key]));
    if (!fault && text.includes("-----BEGIN ")) return Buffer.from(withoutBom(text));
    throw new Refusal(`temporal.${key}: ${fault?.message ?? "the file is not PEM"}`, inSettings);
  };
  const [ca, crt, key] = [read("ca_file"), read("cert_file"), read("key_file")];
  if (!crt !== !key) throw new Refusal("temporal.cert_file and temporal.key_file go together", inSettings);
  const apiKey = api_key_env && hostEnvOf(place)[api_key_env];
  if (api_key_env && !apiKey)
    throw new Refusal(
      `${api_key_env}, which temporal.api_key_env names, is not set`,
      "export it, or put it in credentials.env",
    );
  const secured = {
    serverRootCACertificate: ca,
    clientCertPair: crt && key && { crt, key },
    serverNameOverride: server_name,
  };
  return {
    address: addressOf(address),
    namespace: pinnedNamespace ?? namespace,
    tls: (tls ?? Boolean(apiKey || ca || crt || server_name)) && secured,
    apiKey,
  };
}

export async function reachServer(
  { address, namespace }: Pick<Fleet, "address"> & Partial<Fleet>,
  place: Place,
): Promise<Server> {
  const access = await accessTo(address, place, namespace);
  const { Server } = await withPackages(() => import("../../engine/temporal/server.js"));
  return Server.reach(access);
}

/** Makes sure of the server and of origin. The caller closes the server. */
export async function reachFleet(
  address: string,
  place: Place,
  repository: Repository,
): Promise<{ fleet: Fleet; server: Server }> {
  const [reached, named] = await Promise.allSettled([reachServer({ address }, place), projectOf(repository)]);
  if (reached.status === "rejected") throw reached.reason;
  const server = reached.value;
  if (named.status === "rejected") return server.close().then(() => Promise.reject(named.reason));
  return {
    server,
    fleet: { address: server.access.address, namespace: server.access.namespace, project: named.value },
  };
}
