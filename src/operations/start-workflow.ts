import { resolve } from "node:path";
import { workflowNamed } from "../formats/workflow.js";
import type { Json } from "../plan/plan.js";
import { failure } from "../plan/refusal.js";
import { prepare } from "./prepare.js";
import { Project } from "./project.js";
import type { Owned } from "./session.js";
import { submitPrepared } from "./submit.js";
import { rootsOf } from "./workflow-files.js";

/** A workflow that starts itself must not go on spending for ever. */
const DEEPEST = 8;

/** For a tool step: starts another workflow in the background, where its parent was started. */
export async function startWorkflow(
  { task: { row, submission }, store, place: owners }: Owned,
  name: string,
  args: Json,
): Promise<string> {
  const depth = (submission.depth ?? 0) + 1;
  if (depth > DEEPEST)
    throw failure(
      `workflows have started one another ${DEEPEST} deep`,
      "see that they do not go in a circle",
    );
  const place = { ...owners, dataDir: store.directory, start: submission.origin! };
  const template = await workflowNamed(rootsOf(resolve(row.repo, submission.source), place), name);
  const prepared = await prepare({ template, args }, new Project(place));
  prepared.submission.depth = depth;
  return (await submitPrepared(prepared)).id;
}
