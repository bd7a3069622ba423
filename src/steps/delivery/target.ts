import { quote, Refusal } from "../../plan/refusal.js";
import { findProgram } from "../../process/environment.js";
import type { Settings } from "../../settings/schema.js";
import { originUrl, type RemoteAddress, remoteAddress } from "../../workspace/origin.js";
import type { Repository } from "../../workspace/repository.js";

const WHERE = "under [delivery] in your own settings, ~/.config/horde/config.toml";

/** Where a task is delivered, and with what. */
export interface Target {
  /** As gh takes it: `[HOST/]OWNER/NAME`. */
  repository: string;
  base: string;
  program: string;
}

/** Undefined leaves the choice to gh. */
function hostOf({ host, ssh }: RemoteAddress, hostEnv: NodeJS.ProcessEnv): string | undefined {
  if (!ssh) return host;
  if (hostEnv.GH_HOST || !host.includes(".")) return undefined;
  return /^(ssh\.)?github\.com([-_].*)?$/.test(host) ? "github.com" : host;
}

/** The repository's name for gh, if it is the one that `url` points to. */
export function matchOrigin(repository: string, url: string, hostEnv: NodeJS.ProcessEnv): string {
  const [, host, path] = /^(?:(\w[\w.:-]*)\/)?(\w[\w.-]*\/[\w.-]+)$/.exec(repository) ?? [];
  if (!path)
    throw new Refusal(
      `delivery.repository is ${quote(repository)}`,
      "write it as owner/name or host/owner/name",
    );
  const origin = remoteAddress(url);
  if (!origin) return repository;
  const isOtherHost = host !== undefined && !origin.ssh && host.toLowerCase() !== origin.host;
  if (isOtherHost || path.toLowerCase() !== origin.path.toLowerCase())
    throw new Refusal(
      `delivery.repository is ${repository}, but origin is ${origin.host}/${origin.path}`,
      `correct repository ${WHERE}, or run horde in a clone of ${repository}`,
    );
  return [host ?? hostOf(origin, hostEnv), path].filter(Boolean).join("/");
}

/** Refuses settings with which nothing could be delivered. */
export async function targetOf(
  { delivery = {} }: Settings,
  repository: Repository,
  hostEnv: NodeJS.ProcessEnv,
): Promise<Target> {
  const { enabled, base, program: name = "gh" } = delivery;
  if (!enabled)
    throw new Refusal(
      "the plan has a delivery step, and delivery is not enabled",
      `set enabled = true, repository = "owner/name" and base = "main" ${WHERE}`,
    );
  if (!delivery.repository)
    throw new Refusal("delivery has no repository", `set repository = "owner/name" ${WHERE}`);
  if (!base)
    throw new Refusal("delivery has no base", `set base to the branch that pull requests target, ${WHERE}`);
  const matched = matchOrigin(delivery.repository, await originUrl(repository), hostEnv);
  const program = findProgram(name, hostEnv.PATH, repository.root);
  if (!program)
    throw new Refusal(
      `delivery needs the program ${quote(name)}, which was not found`,
      `install the GitHub CLI and run \`gh auth login\`, or set program ${WHERE}`,
    );
  return { repository: matched, base, program };
}
