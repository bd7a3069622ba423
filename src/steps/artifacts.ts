import { accessSync, constants, createReadStream, existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { isWithin } from "../plan/paths.js";
import type { Masker } from "../process/masking.js";
import type { Attempt } from "./context.js";
import type { Draft } from "./report.js";

async function* masked(path: string, masker: Masker): AsyncIterable<Buffer> {
  const mask = masker.stream();
  for await (const chunk of createReadStream(path)) yield mask.write(chunk);
  yield mask.end();
}

function faultOf(path: string, directory: string, largestMib = Infinity): string | undefined {
  if (!existsSync(path)) return "is missing; the step must write it, or artifacts must not list it";
  if (!isWithin(realpathSync(path), realpathSync(directory)))
    return "is a link that leaves the workspace; copy the file instead";
  if (!statSync(path).isFile()) return "is not a file; list a folder's files, or archive it";
  if (statSync(path).size > largestMib * 2 ** 20)
    return `is larger than ${largestMib} MiB, and cannot travel through origin; have the step upload it elsewhere`;
  try {
    accessSync(path, constants.R_OK);
    return undefined;
  } catch {
    return "cannot be read; check its permissions";
  }
}

/** The artifacts that are sound files. Git takes none that lies behind a linked folder. */
export function committable(artifacts: readonly string[], directory: string): string[] {
  return artifacts.filter((name) => {
    const path = join(directory, name);
    return (
      !faultOf(path, directory) &&
      realpathSync(dirname(path)) === dirname(join(realpathSync(directory), name))
    );
  });
}

export function storeFile({ task, runner }: Attempt, path: string): Promise<string> {
  return task.blobs.putStream(masked(path, runner.masker));
}

/** Stores the files that the step lists in `artifacts`. */
export async function storeArtifacts(attempt: Attempt, directory: string): Promise<Draft> {
  if (!attempt.action.artifacts) return {};
  const stored: [string, string][] = [];
  const faults: string[] = [];
  for (const name of attempt.action.artifacts) {
    const fault = faultOf(join(directory, name), directory, attempt.task.largestArtifactMib);
    if (fault) faults.push(`the artifact ${name} ${fault}`);
    else stored.push([name, await storeFile(attempt, join(directory, name))]);
  }
  return { artifacts: Object.fromEntries(stored), ...(faults.length > 0 && { error: faults.join("\n") }) };
}
