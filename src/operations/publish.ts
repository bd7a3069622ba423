import { existsSync } from "node:fs";
import { Archive } from "../audit/archive.js";
import { REMOTE } from "../audit/published.js";
import { planHashesOf } from "../audit/record.js";
import { publishRecord } from "../audit/redaction.js";
import { failure } from "../plan/refusal.js";
import { Repository } from "../workspace/repository.js";
import { findFollowed } from "./follow.js";
import { type TaskInput, taskInput, withStore } from "./lookup.js";
import { checkInput, placeOf } from "./operation.js";

/** What was sent. */
export interface Publication {
  task: string;
  remote: string;
  ref: string;
  /** Each with its objective, inputs, instructions and commands. */
  plans: string[];
  /** How many attempts are described, and how many commits have their diff's digest there. */
  attempts: number;
  commits: number;
  files: { name: string; bytes: number }[];
}

/** Pushes a task's record to origin, so that any clone can audit its commits. */
export async function publish(raw: TaskInput): Promise<Publication> {
  const input = checkInput(taskInput, raw);
  const place = placeOf(input);
  return withStore(place, async (store) => {
    const row = await findFollowed(store, place, input.task);
    if (store.hasOwner(row.id))
      throw failure(`task ${row.id} is still running`, "wait for it with `horde watch`");
    const open = (root: string): Promise<Repository> => Repository.open(root, place.env);
    const repository = await open(existsSync(row.repo) ? row.repo : place.repo);
    const record = (await new Archive(store, repository, open).record(row.id))!;
    const sent = await publishRecord(repository, record, store.blobs);
    return {
      task: row.id,
      remote: REMOTE,
      plans: planHashesOf(record),
      attempts: record.attempts.length,
      commits: record.commits.length,
      ...sent,
    };
  });
}
