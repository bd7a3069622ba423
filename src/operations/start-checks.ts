import { failure, someOf } from "../plan/refusal.js";
import type { Repository } from "../workspace/repository.js";

export function checkExpectedHash(hash: string, expected: string | undefined): void {
  if (expected === undefined || [hash, hash.replace("sha256:", "")].includes(expected)) return;
  throw failure(
    `the plan's hash is ${hash}, not ${expected}`,
    "a template or an input has changed; review it with `horde validate`",
  );
}

export async function uncommittedWarning(repository: Repository): Promise<string[]> {
  // Templates and settings are read from the checkout and pinned, so they are not left out. `.hydra/` is our own.
  const files = (await repository.uncommitted()).filter(
    (path) => !/^\.(horde\/|horde\.toml$|hydra\/)/.test(path),
  );
  return files.length === 0
    ? []
    : [`the task starts from HEAD, without your uncommitted changes to ${someOf(files, 5)}`];
}
