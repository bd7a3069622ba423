import { chmodSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";

/** A server that notes its process and port in the file that is its first argument. */
export const APP = `
const { appendFileSync } = require("node:fs");
console.log("app says", process.env.GREETING ?? "hello");
require("node:http")
  .createServer((request, response) => {
    if (request.url === "/moved") response.writeHead(302, { location: "/" });
    response.end("up");
  })
  .listen(process.env.PORT, "127.0.0.1", () => appendFileSync(process.argv[2], process.pid + " " + process.env.PORT + "\\n"));
`;

export const FETCH = `node -e 'fetch(process.env.HORDE_APP_URL).then((r) => r.text()).then(console.log)'`;

export function appStep(project, id, test, environment = {}, keys = {}) {
  const start = ["node", project.write("../app.cjs", APP), project.path("../apps")];
  return {
    id,
    kind: "environment",
    environment: { start, test: ["sh", "-c", test], ...environment },
    ...keys,
  };
}

export const appsOf = (project) =>
  project.lines("../apps").map((line) => ({ pid: line.split(" ")[0], port: Number(line.split(" ")[1]) }));

export const listens = (port) =>
  new Promise((resolve) => {
    const socket = connect(port, "127.0.0.1", () => resolve(Boolean(socket.destroy())));
    socket.on("error", () => resolve(false));
  });

/**
 * Puts a recording `docker` first on PATH, so that no engine is ever reached. `config` is the shell line that
 * answers that call; `cases` are further branches, which come before the defaults.
 */
export function standInDocker(project, config, cases = "") {
  const [app, apps, calls] = [
    project.write("../app.cjs", APP),
    project.path("../apps"),
    project.path("../docker-calls"),
  ];
  const script = `#!/bin/sh
shift
echo "$*" >> '${calls}'
case " $* " in
${cases}
*" config "*) ${config} ;;
*" logs "*) echo "web-1 | serving"; exec node '${app}' '${apps}' ;;
*" down "*) echo "$DOCKER_CONTEXT" >> '${calls}-context' ;;
esac
`;
  chmodSync(project.write("../bin/docker", script), 0o755);
  project.env.PATH = `${join(project.root, "bin")}:${project.env.PATH}`;
}

export const dockerCalls = (project, verb) =>
  project.lines("../docker-calls").filter((call) => call.split(" ").includes(verb));

export const composeStep = (test, environment = {}) => ({
  id: "app",
  kind: "environment",
  environment: { runner: "compose", test: ["sh", "-c", test], ...environment },
});
