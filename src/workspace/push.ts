import { isAbsolute, join, resolve } from "node:path";
import { originUrl, remoteAddress } from "./origin.js";
import type { Repository } from "./repository.js";
import { overriddenSetting } from "./user-config.js";

/** The variables with which git finds the user's configuration and credentials. */
export const GIT_ACCESS =
  /^(GIT_(SSH\w*|ASKPASS|CONFIG_\w+|SSL_\w+|PROXY_\w+|EXEC_PATH|ALLOW_PROTOCOL)|SSH_\w+|GCM_\w+|GNUPGHOME|GPG_TTY)$/;

/**
 * The argv that pushes `commit` from one of horde's worktrees as if from the user's checkout, hooks included.
 * It replaces nothing but `expected`, the commit that origin was seen to have there.
 */
export async function pushCommand(
  repository: Repository,
  commit: string,
  branch: string,
  expected = "",
): Promise<string[]> {
  const { root, commonDirectory, git } = repository;
  const [hooks, url] = await Promise.all([
    overriddenSetting(git, "core.hooksPath", "path"),
    originUrl(repository),
  ]);
  // Relative paths mean the checkout: a tool such as husky keeps its hooks in an ignored folder there.
  const settings = [
    `core.hooksPath=${hooks === undefined ? join(commonDirectory, "hooks") : resolve(root, hooks)}`,
  ];
  if (!remoteAddress(url) && !isAbsolute(url) && !/^(file:|~)/.test(url))
    settings.push(`url.${resolve(root, url)}.insteadOf=${url}`);
  const ref = `refs/heads/${branch}`;
  return [
    "git",
    ...settings.flatMap((setting) => ["-c", setting]),
    "push",
    "--no-follow-tags",
    "--no-recurse-submodules",
    `--force-with-lease=${ref}:${expected}`,
    "origin",
    `${commit}:${ref}`,
  ];
}
