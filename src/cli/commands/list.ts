import { list, listAsJson } from "../../operations/list.js";
import { EXIT, type Handler } from "../invocation.js";
import { printLines } from "../output.js";
import { brief, fittedTable, plain } from "../terminal.js";
import { painted, shortId } from "../views/states.js";

function localMinute(unixSeconds: number): string {
  const offset = new Date(unixSeconds * 1000).getTimezoneOffset() * 60;
  return new Date((unixSeconds - offset) * 1000).toISOString().slice(0, 16).replace("T", " ");
}

export const listCommand: Handler = async (invocation) => {
  const input = { ...invocation.place, limit: invocation.number("limit") };
  if (invocation.wantsJson) {
    printLines([await listAsJson(input)]);
    return EXIT.fine;
  }
  const tasks = await list(input);
  await invocation.print(tasks, (colors) => {
    if (tasks.length === 0) return ['No tasks yet. Try: horde run simulated --objective "try it"'];
    const isOneRepository = tasks.every(({ repo }) => repo === tasks[0]!.repo);
    const rows = tasks.map(({ id, status, created, template, repo, objective }) => [
      shortId(id),
      painted(status, colors),
      localMinute(created),
      brief(template, 24),
      isOneRepository ? "" : plain(repo.slice(repo.lastIndexOf("/") + 1)),
      objective,
    ]);
    return fittedTable([
      ["TASK", "STATUS", "STARTED", "TEMPLATE", isOneRepository ? "" : "REPO", "OBJECTIVE"].map(
        (title) => title && colors.dim(title),
      ),
      ...rows,
    ]);
  });
  return EXIT.fine;
};
