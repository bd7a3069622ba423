import { refuseWorker } from "../operations/operation-access.js";
import { parseArguments } from "./arguments.js";
import { EXIT, type Invocation } from "./invocation.js";
import { version } from "./version.js";

/** Returns the exit code. */
export async function main(argv: string[]): Promise<number> {
  let printsJson: Invocation | undefined;
  try {
    if (argv[0] === "own")
      return await (await import("./commands/run.js")).ownInBackground(
        argv[1]!,
        argv[3]!,
        argv[4] === "--follow",
      );
    if (argv[0] === "own-call") return await (await import("./commands/own-call.js")).ownCall();
    const parsed = parseArguments(argv, version);
    if (!parsed) return EXIT.fine;
    if (!/^(call|mcp)\b/.test(parsed.spec.usage)) refuseWorker(process.env);
    // Asked now, so that a bad --format is refused before anything starts.
    if (!parsed.spec.raw && parsed.invocation.wantsJson) printsJson = parsed.invocation;
    return await (await parsed.spec.load())(parsed.invocation);
  } catch (error) {
    return (await import("./explain.js")).explain(error, printsJson);
  }
}
