import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { quote, Refusal } from "../../plan/refusal.js";
import { childEnv, type Env } from "../../process/environment.js";
import type { TaskContext } from "../context.js";
import { type App, type Launch, portOf } from "./app.js";
import { Background } from "./background.js";
import { ask, dockerEnv, findCompose } from "./compose-cli.js";
import type { ComposeModel } from "./compose-model.js";
import { overrideFor, readyServiceOf } from "./compose-override.js";
import { checkModel } from "./compose-rules.js";
import { recordProject, removeProject } from "./teardown.js";

const LOOK_EVERY_MS = 1000;
const LOOK_MS = 10_000;
/** For the log's follower to deliver a container's last words. */
const LAST_OUTPUT_MS = 500;

interface Container {
  Service: string;
  State: string;
  ExitCode: number;
}

function parsed<T>(json: string, command: string): T {
  try {
    return JSON.parse(json);
  } catch {
    throw new Refusal(`\`compose ${command}\` did not print JSON`, "install Docker Compose 2.24.4 or later");
  }
}

export function composeApp(launch: Launch, { hostEnv, settings }: TaskContext): App {
  const { id, spec, cwd, url, envFile, runner, signal } = launch;
  const engine = dockerEnv(hostEnv, spec.docker_context);
  const env = { ...childEnv(hostEnv, settings.pass_env), ...engine, ...launch.env };
  const file = resolve(cwd, spec.compose_file);
  const override = join(runner.directory, "override.yaml");
  const services = spec.services ? ["--", ...spec.services] : [];
  let compose: string[] = [];
  let readyService = "";
  let output = "";
  let logs: Background | undefined;
  let lookedAt = 0;

  async function readModel(): Promise<ComposeModel> {
    const argv = [...compose, "config", "--format", "json", ...services];
    const { stdout, fault } = await ask({ argv, cwd, env, signal });
    if (fault === undefined) return parsed(stdout, "config");
    throw new Refusal(`Compose rejects ${spec.compose_file}: ${fault}`, "correct the file, or services");
  }

  async function start(): Promise<Env> {
    if (!existsSync(file)) {
      throw new Refusal(
        `compose_file ${quote(spec.compose_file)} is not in the workspace`,
        "commit it, or set compose_file to its path from the repository's root",
      );
    }
    if (spec.start) runner.log('[horde] start is not run with runner = "compose"');
    const program = await findCompose({ cwd, env, signal });
    const variables = envFile ? ["--env-file", envFile.path] : [];
    compose = [...program, "--project-name", id, ...variables, "--file", file];
    const model = await readModel();
    checkModel(model, spec.compose_file, spec.allow_external_resources);
    readyService = readyServiceOf(model, spec, portOf(url));
    writeFileSync(override, overrideFor(model, spec, readyService, portOf(url)));
    compose.push("--file", override);
    // A Compose that is too old for `!override` would keep the author's ports open to the network.
    const ports = Object.values((await readModel()).services).flatMap((service) => service.ports ?? []);
    if (!ports.every(({ host_ip = "" }) => /^(127\.|::1$)/.test(host_ip)))
      throw new Refusal("this Compose cannot keep ports on loopback", "install 2.24.4 or later");

    recordProject(runner.directory, program, id, env);
    const up = await runner.run({
      argv: [...compose, "up", "--detach", "--build", ...services],
      cwd,
      env,
      signal,
    });
    if (up.fault !== undefined) {
      // A service that another one waits for may have said why.
      if (!signal.aborted) await runner.run({ argv: [...compose, "logs", "--no-color"], cwd, env, signal });
      output = up.tail;
      throw new Refusal(
        `\`compose up\` ${up.fault}`,
        "check that Docker is running, and see the step's logs",
      );
    }
    logs = new Background(runner, { argv: [...compose, "logs", "--follow", "--no-color"], cwd, env });
    return {
      ...engine,
      HORDE_COMPOSE_PROJECT: id,
      HORDE_COMPOSE_FILE: file,
      COMPOSE_PROJECT_NAME: id,
      COMPOSE_FILE: [file, override].join(delimiter),
    };
  }

  async function ended(): Promise<string | undefined> {
    if (Date.now() - lookedAt < LOOK_EVERY_MS) return undefined;
    const argv = [...compose, "ps", "--all", "--format", "json"];
    const { stdout } = await ask({ argv, cwd, env, signal, timeoutMs: LOOK_MS });
    lookedAt = Date.now();
    const containers = stdout
      .split("\n")
      .flatMap((line) => (line.trim() ? parsed<Container>(line, "ps") : []));
    // Another service may well exit with 0, as a migration does.
    const gone = containers.find(
      ({ Service, State, ExitCode }) =>
        (State === "exited" || State === "dead") && (ExitCode !== 0 || Service === readyService),
    );
    if (!gone) return undefined;
    if (!logs?.exit) await sleep(LAST_OUTPUT_MS);
    return `service ${quote(gone.Service)} exited with code ${gone.ExitCode}`;
  }

  async function stop(): ReturnType<App["stop"]> {
    const fault = await removeProject(runner.directory);
    return { output: (await logs?.stop())?.tail ?? output, fault };
  }

  return { start, ended, stop };
}
