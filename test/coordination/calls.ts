import { eventually } from "../support/project";

/** A shell line that makes a worker call. Its answer goes to `to`, by default the log. */
export const call = (operation, input = {}, to = "&2") =>
  `"$HORDE_BIN" call ${operation} '${JSON.stringify(input)}' >${to}`;

/** The summary, once a task that went on in the background has stopped. */
export async function settled(project, task) {
  await project.horde("watch", task);
  return eventually(async () => {
    const summary = await project.json(["summary", task]);
    return summary.status !== "running" && summary;
  });
}
