import { InvalidFiles, Refusal } from "../../operations/errors.js";
import { callOperation, operationsFor } from "../../operations/registry.js";
import { EXIT, type Handler } from "../invocation.js";
import { isOnTerminal, printLines, writeResult } from "../output.js";
import { plain } from "../terminal.js";

async function argumentsOf(given = "{}"): Promise<unknown> {
  // The decoder of `text` drops a BOM.
  const json = given === "-" ? await (await import("node:stream/consumers")).text(process.stdin) : given;
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new Refusal(
      `the arguments are not JSON: ${(error as Error).message}`,
      `give one object in single quotes, as in '{"task": "last"}', or - to read it from stdin`,
    );
  }
}

export const callCommand: Handler = async (invocation) => {
  const [name, json] = invocation.args;
  const { env } = process;
  if (name === undefined) {
    const listed = [...(await operationsFor(env))].map(([name, { description }]) => ({ name, description }));
    printLines([JSON.stringify(listed, null, 2)]);
    return EXIT.fine;
  }
  try {
    const { text, raw } = await callOperation(name, await argumentsOf(json), { ...invocation.place, env });
    // Piped text gets no line break, which would change a plan's hash.
    writeResult(isOnTerminal() ? `${plain(text)}\n` : raw ? text : `${text}\n`);
    return EXIT.fine;
  } catch (error) {
    // A script needs one code for "refused, and nothing changed".
    if (error instanceof Refusal && !(error instanceof InvalidFiles))
      throw new Refusal(error.message, error.hint);
    throw error;
  }
};
