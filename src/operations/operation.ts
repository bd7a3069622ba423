import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import * as z from "zod/mini";
import { readValue } from "../formats/table.js";
import { Refusal } from "../plan/refusal.js";
import { refuseWorker } from "./operation-access.js";

/** The input that every operation takes. */
export const placeKeys = {
  /** A folder in the repository. The default is the current one. */
  repo: z.optional(z.string()),
  dataDir: z.optional(z.string().check(z.minLength(1))),
  /** In place of `process.env`. */
  env: z.optional(z.record(z.string(), z.optional(z.string()))),
};

export type PlaceInput = z.infer<z.ZodMiniObject<typeof placeKeys>>;

/** Where an operation happens. */
export interface Place {
  /** The top of the repository, or the given folder if it is in none. */
  repo: string;
  /** The given folder itself. */
  start: string;
  inRepository: boolean;
  dataDir: string;
  configDir: string;
  env: NodeJS.ProcessEnv;
}

/** Like git, passes over a `.git` folder that holds no repository. Sandboxes leave empty ones behind. */
function isTop(folder: string): boolean {
  const git = join(folder, ".git");
  return existsSync(git) && (statSync(git).isFile() || existsSync(join(git, "HEAD")));
}

export function placeOf(input: PlaceInput): Place {
  const env = input.env ?? process.env;
  refuseWorker(env);
  const given = resolve(input.repo ?? ".");
  if (!existsSync(given) || !statSync(given).isDirectory())
    throw new Refusal(`there is no folder ${given}`, "check --repo");
  const start = realpathSync(given);
  let top = start;
  while (!isTop(top) && top !== dirname(top)) top = dirname(top);
  const inRepository = isTop(top);
  const home = env.HOME || homedir();
  return {
    repo: inRepository ? top : start,
    start,
    inRepository,
    dataDir: resolve(
      input.dataDir ??
        (env.HORDE_DATA_DIR || join(env.XDG_DATA_HOME || join(home, ".local/share"), "horde-plan")),
    ),
    configDir: join(env.XDG_CONFIG_HOME || join(home, ".config"), "horde"),
    env,
  };
}

/** An operation's input, checked. Every face goes through this, so all refuse the same things in the same words. */
export function checkInput<T>(schema: z.ZodMiniType<T>, input: unknown): T {
  const plain =
    typeof input === "object" && input && "env" in input && input.env
      ? { ...input, env: { ...input.env } }
      : input;
  return readValue(schema, plain, ["the input"], (_site, { message, hint }) => {
    throw new Refusal(message, typeof hint === "string" ? hint : hint());
  })!;
}
