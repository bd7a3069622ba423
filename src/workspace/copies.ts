/** The files of the user's checkout, such as `.env`, that every worktree gets although git does not have them. */
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { isWithin, normalizePath } from "../plan/paths.js";
import { quote, Refusal, someOf } from "../plan/refusal.js";
import type { Repository } from "./repository.js";

const INCLUDE_FILE = ".worktreeinclude";
const MOST = { files: 1000, bytes: 64 * 2 ** 20 };
const ASSIGNMENT = /^[ \t]*(?:export[ \t]+)?[^\s=#]+[ \t]*=[ \t]*(["']?)(.*?)\1[ \t]*$/gm;
/** Most such files have some of these, and masking them would garble addresses and words that steps hand on. */
const KNOWN_TO_ALL =
  /^(development|production|disabled|postgres(ql)?|(https?:\/\/)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?\/?)$/i;

export interface Copy {
  path: string;
  bytes: Buffer;
  mode: number;
}

export const GLOBS = { env: { GIT_LITERAL_PATHSPECS: "0" } };

export const pathsIn = (listing: string): string[] => listing.split("\0").filter(Boolean);

/** As a line of a `.gitignore` that matches this path alone. */
export const anchored = (path: string): string =>
  `/${path.replace(/[\\*?[ ]/g, "\\$&").replaceAll("\n", "?")}`;

/** Those that `.worktreeinclude` matches and git ignores. */
async function includedFiles({ git, root }: Repository): Promise<string[]> {
  if (!existsSync(join(root, INCLUDE_FILE))) return [];
  const input = await git.text(["ls-files", "-z", "--others", "--ignored", `--exclude-from=${INCLUDE_FILE}`]);
  return input
    ? pathsIn(await git.text(["check-ignore", "-z", "--stdin"], { ...GLOBS, input, allow: [1] }))
    : [];
}

/** Read now, so that all steps of one run get the same. Warns of what `patterns` name in vain. */
export async function findCopies(
  repository: Repository,
  patterns: readonly string[],
): Promise<{ copies: Copy[]; warnings: string[] }> {
  const { git, root } = repository;
  const warnings: string[] = [];
  const named = patterns.map(async (pattern) => {
    const paths = pathsIn(
      await git.text(["ls-files", "-z", "--others", "--", `:(glob)${normalizePath(pattern)}`], GLOBS),
    );
    if (paths.length === 0)
      warnings.push(`workspace.copy names ${quote(pattern)}, and the checkout has no such untracked file`);
    return paths;
  });
  const found = [...new Set((await Promise.all([includedFiles(repository), ...named])).flat())].sort();
  const isOwnFile = (path: string): boolean =>
    existsSync(join(root, path)) &&
    isWithin(realpathSync(join(root, path)), root) &&
    statSync(join(root, path)).isFile();
  const paths = found.length > MOST.files ? found : found.filter(isOwnFile);
  if (
    paths.length > MOST.files ||
    paths.reduce((sum, path) => sum + statSync(join(root, path)).size, 0) > MOST.bytes
  )
    throw new Refusal(
      `workspace.copy and ${INCLUDE_FILE} name more than ${MOST.files} files or 64 MB: ${someOf(paths, 3)}`,
      "name fewer, and let workspace.setup install dependencies",
    );
  const passedOver = found.filter((path) => !paths.includes(path));
  if (passedOver.length > 0)
    warnings.push(`${someOf(passedOver, 5)} is not copied, since it is no file inside the checkout`);
  const copies = paths.map((path) => ({
    path,
    bytes: readFileSync(join(root, path)),
    mode: statSync(join(root, path)).mode,
  }));
  return { copies, warnings };
}

/** The values of the assignments in them: as a dotenv reader takes them, and as they are written. */
export function secretsIn(copies: readonly Copy[]): string[] {
  return copies.flatMap(({ bytes }) => {
    const text = isUtf8(bytes) ? new TextDecoder().decode(bytes).replaceAll("\r\n", "\n") : "";
    return [
      ...(Object.values(parseEnv(text)) as string[]),
      ...[...text.matchAll(ASSIGNMENT)].map((match) => match[2]!),
    ].filter((value) => !KNOWN_TO_ALL.test(value));
  });
}
