import { StringDecoder } from "node:string_decoder";
import { GRAPH_FORMATS, graph } from "../../operations/graph/graph.js";
import { logs } from "../../operations/logs.js";
import { plan } from "../../operations/plan.js";
import { EXIT, type Handler } from "../invocation.js";
import { escaped, isOnTerminal, outliving, writeResult } from "../output.js";
import { plain } from "../terminal.js";

export const logsCommand: Handler = async (invocation) => {
  const stdout = outliving(process.stdout);
  const decoder = new StringDecoder();
  const write = (chunk: Uint8Array): Promise<void> =>
    new Promise((resolve) => {
      // Nobody is reading any more, as after `| head`. Any other error is reported first, and sets the code.
      stdout.write(stdout.isTTY ? plain(decoder.write(chunk)) : chunk, (error) =>
        error ? setImmediate(() => process.exit(EXIT.fine)) : resolve(),
      );
    });
  const options = {
    attempt: invocation.number("attempt"),
    follow: invocation.flag("follow"),
    prompt: invocation.flag("prompt"),
  };
  await logs({ ...invocation.task, step: invocation.args[1]!, ...options }, write);
  return EXIT.fine;
};

export const planCommand: Handler = async (invocation) => {
  const bytes = await plan({ ...invocation.place, ...invocation.values, target: invocation.args[0]! });
  // A line break would change the hash, so only a terminal gets one.
  writeResult(isOnTerminal() ? `${escaped(bytes)}\n` : bytes);
  return EXIT.fine;
};

export const graphCommand: Handler = async (invocation) => {
  const format = invocation.choice("format", GRAPH_FORMATS);
  const drawn = await graph({
    ...invocation.place,
    ...invocation.values,
    target: invocation.args[0]!,
    format,
  });
  writeResult(plain(drawn));
  return EXIT.fine;
};
