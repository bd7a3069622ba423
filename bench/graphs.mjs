import { join } from "node:path";
import { stringify } from "yaml";
import { program } from "../scripts/programs.mjs";
import { node, write } from "./measure.mjs";

const WIDTH = 100;

/** Layers of 100 steps, each needing two of the layer before. */
export function layered(count) {
  return Array.from({ length: count }, (_, i) => {
    const above = i - (i % WIDTH) - WIDTH;
    return {
      id: `s${i}`,
      needs: above < 0 ? [] : [`s${above + (i % WIDTH)}`, `s${above + ((i + 7) % WIDTH)}`],
    };
  });
}

export const commandSteps = (graph, argvOf, keys = {}) =>
  graph.map((step) => ({ ...step, kind: "command", command: argvOf(step.id), ...keys }));

/** Writes a layered graph for each peer, with the target `all`. Returns how each is run. */
export function peersFor(folder, graph, argvOf) {
  const last = graph.slice(-WIDTH).map(({ id }) => id);
  const each = (entry) =>
    Object.fromEntries(graph.map(({ id, needs }) => [id, entry(argvOf(id).join(" "), needs)]));
  const wireit = {
    ...each((command, dependencies) => ({ command, dependencies })),
    all: { dependencies: last },
  };
  const scripts = Object.fromEntries(Object.keys(wireit).map((name) => [name, "wireit"]));
  write(join(folder, "package.json"), JSON.stringify({ scripts, wireit }, null, 2));
  const tasks = { ...each((command, deps) => ({ cmds: [command], deps })), all: { deps: last } };
  write(join(folder, "Taskfile.yml"), stringify({ version: "3", run: "once", silent: true, tasks }));
  const rules = graph.map(({ id, needs }) => `${id}: ${needs.join(" ")}\n\t@${argvOf(id).join(" ")}\n`);
  write(join(folder, "Makefile"), `all: ${last.join(" ")}\n${rules.join("")}`);
  const asNpmWould = {
    npm_lifecycle_event: "all",
    npm_command: "run-script",
    npm_package_json: join(folder, "package.json"),
    npm_config_user_agent: "npm/10.0.0",
  };
  return {
    analysis: node(join(import.meta.dirname, "peers/wireit-analysis.mjs")),
    wireit: [
      "env",
      ...Object.entries({ ...asNpmWould, WIREIT_PARALLEL: 4, WIREIT_LOGGER: "quiet-ci" }).map((pair) =>
        pair.join("="),
      ),
      ...node(join(import.meta.dirname, "node_modules/wireit/bin/wireit.js")),
    ],
    task: [program("task"), "all"],
    make: [program("make"), "-r", "all"],
  };
}
