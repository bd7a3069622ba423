import type { CommandSpec, Option } from "./spec.js";

const options = (port: string): Option[] => [
  ["--port <number>", `The port; 0 takes a free one (default: ${port})`],
  ["--host <address>", "The address to listen on (default: 127.0.0.1)"],
  ["--allow-host <name>", "Another name that requests may have as their Host; may be repeated"],
  ["--max-items <count>", "How many work items run at once (default: 4)"],
  ["--max-runs <count>", "With this many tasks running, no other is started (default: 64)"],
];

const commands = () => import("../commands/serve.js");

export const SERVING: CommandSpec[] = [
  {
    usage: "serve",
    description: "Serve the web page, the HTTP API, triggers and work items",
    options: options("7878"),
    examples: ["horde serve", "horde serve --port 0"],
    raw: true,
    load: async () => (await commands()).serveCommand,
  },
  {
    usage: "start",
    description: "Start the server in the background, and print its address",
    options: options("0"),
    examples: ["horde start"],
    load: async () => (await commands()).startCommand,
  },
  {
    usage: "stop",
    description: "Stop the server that start or daemon began; its tasks go on",
    examples: ["horde stop"],
    load: async () => (await commands()).stopCommand,
  },
  {
    usage: "daemon",
    description: "Like start, in the foreground",
    options: options("0"),
    examples: ["horde daemon --port 7878"],
    raw: true,
    load: async () => (await commands()).daemonCommand,
  },
];
