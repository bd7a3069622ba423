import { serve } from "../../mcp/server.js";
import { EXIT, type Handler } from "../invocation.js";
import { outliving, writeLines } from "../output.js";
import { version } from "../version.js";

export const mcpCommand: Handler = async (invocation) => {
  outliving(process.stdout);
  if (process.stdin.isTTY)
    writeLines(process.stderr, [
      "Waiting for an MCP client on stdin. Ctrl-D ends this; to try a tool by hand, use `horde call`.",
    ]);
  await serve({ ...invocation.place, env: process.env }, version());
  return EXIT.fine;
};
