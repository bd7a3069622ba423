import { attest, audit } from "../../operations/auditing/audit.js";
import { publish } from "../../operations/publish.js";
import { EXIT, type Handler } from "../invocation.js";
import { printLines, writeLines } from "../output.js";
import { counted, plain } from "../terminal.js";
import { auditLines } from "../views/audit.js";
import { shortId } from "../views/states.js";

export const auditCommand: Handler = async (invocation) => {
  const input = {
    ...invocation.place,
    target: invocation.args[0]!,
    fetch: invocation.flag("fetch"),
    prompt: invocation.flag("prompt"),
    task: invocation.text("task"),
  };
  if (invocation.flag("attest")) {
    printLines([JSON.stringify(await attest(input), null, 2)]);
    return EXIT.fine;
  }
  const result = await audit(input);
  await invocation.print(result, (colors) => auditLines(result, colors));
  if (result.kind !== "plan" && result.reason && invocation.wantsJson)
    writeLines(process.stderr, [`not verified: ${plain(result.reason)}`]);
  return result.verified ? EXIT.fine : EXIT.failed;
};

export const publishCommand: Handler = async (invocation) => {
  const sent = await publish(invocation.task);
  await invocation.print(sent, (colors) => [
    `Pushed the record of task ${shortId(sent.task)} to ${sent.remote} as ${sent.ref}. It holds:`,
    `  ${counted(sent.plans.length, "plan")}, with the objective, inputs, instructions and commands`,
    `  the role, model and checks of ${counted(sent.attempts, "attempt")}`,
    `  file names and diff digests of ${counted(sent.commits, "commit")}`,
    `It holds no logs, outputs or code. In any clone: ${colors.cyan("horde audit FILE:LINE --fetch")}`,
  ]);
  return EXIT.fine;
};
