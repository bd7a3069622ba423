import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { PROJECT_FOLDER } from "../formats/catalog.js";
import { LOCK_FILE } from "../formats/lock-file.js";
import { Refusal } from "./errors.js";
import { stampOf } from "./file-stamp.js";
import { checkInput, type Place, placeOf } from "./operation.js";
import { Project } from "./project.js";
import { promptFilesOf } from "./prompt-files.js";
import { REPOSITORY_FILES, userSettingsPath } from "./settings.js";
import { type ValidateInput, type Validation, validate, validateInput } from "./validate.js";

/** Paths are polled: unlike a watcher, that outlasts renames, folders that come and go, and network mounts. */
const POLL_MS = 100;

function filesRead(place: Place, { template, objectiveFile, varFile, argsFile }: ValidateInput): string[] {
  const project = new Project(place);
  const named = template === undefined ? [] : [resolve(template), resolve(place.repo, template)];
  const given = template === undefined ? undefined : project.pathOf(template);
  const templates = [...project.catalog.project.map(({ path }) => path), ...(given ? [given] : [])];
  return [
    userSettingsPath(place),
    ...[...REPOSITORY_FILES, LOCK_FILE].map((name) => join(place.repo, name)),
    ...[objectiveFile, varFile, argsFile].flatMap((file) => (file === undefined ? [] : resolve(file))),
    ...named,
    ...templates,
    ...templates.flatMap((path) => promptFilesOf(place.repo, path)),
  ];
}

/** Validates now, and after each change to a file that it reads, until `signal`. A later refusal is yielded. */
export async function* watchValidation(
  raw: ValidateInput,
  signal: AbortSignal,
): AsyncGenerator<Validation | Refusal> {
  const input = checkInput(validateInput, raw);
  const place = placeOf(input);
  let files: string[] = [];
  let validated: string | undefined;
  const stampAll = (): string => stampOf([join(place.repo, PROJECT_FOLDER), ...files]);
  while (!signal.aborted) {
    const folder = stampOf([join(place.repo, PROJECT_FOLDER)]);
    const isFirst = validated === undefined;
    let seen = stampAll();
    try {
      files = filesRead(place, input);
      // A template that arrived during the listing is missing from it.
      if (folder !== stampOf([join(place.repo, PROJECT_FOLDER)])) continue;
      seen = stampAll();
      // An editor's swap file changes the folder and nothing else.
      const stamp = stampOf(files);
      if (stamp !== validated) {
        validated = stamp;
        yield await validate(input);
      }
    } catch (error) {
      if (isFirst || !(error instanceof Refusal)) throw error;
      yield error;
    }
    // A save may take several steps, so a change counts once two looks agree on it.
    for (let before = seen; !signal.aborted; ) {
      await sleep(POLL_MS);
      const now = stampAll();
      if (now !== seen && now === before) break;
      before = now;
    }
  }
}
