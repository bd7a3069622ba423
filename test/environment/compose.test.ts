import { expect, test } from "vitest";
import { environmentFault } from "../../src/steps/environment/environment.js";
import { begin, kill } from "../run/support.js";
import { Project } from "../support/project.js";
import { composeStep, dockerCalls, FETCH, standInDocker } from "./support.js";

const MODEL = { name: "p", services: { web: { ports: [{ target: 80, host_ip: "127.0.0.1" }] }, job: {} } };

function withDocker(cases = "", model: object = MODEL) {
  const project = new Project({ "compose.yaml": "" });
  standInDocker(project, `echo '${JSON.stringify(model)}'`, cases);
  return project;
}

const projectsOf = (project, verb) => dockerCalls(project, verb).map((call) => call.split(" ")[1]);
const errorOf = async (project, test = "true") =>
  (await project.run([composeStep(test)], { code: 1 })).steps[0].error;

function expectRemoved(project, count = 1) {
  expect(new Set(projectsOf(project, "up")).size).toBe(count);
  expect(projectsOf(project, "down")).toEqual(projectsOf(project, "up"));
}

test("up, test, down; a service that exits with 0 is no failure", async () => {
  const project = withDocker(`*" ps "*) echo '{"Service":"job","State":"exited","ExitCode":0}' ;;`);
  const script = `${FETCH}; echo "$HORDE_COMPOSE_PROJECT $(basename "$HORDE_COMPOSE_FILE")"`;
  const { outputs } = await project.run([composeStep(script, { services: ["web"], docker_context: "ci" })], {
    top: { outputs: { id: "app.environment", said: "app.process.stdout" } },
  });
  expect(outputs.said).toBe(`up\n${outputs.id} compose.yaml\n`);
  expect(dockerCalls(project, "up")[0]).toMatch(
    /compose\.yaml --file \S+override\.yaml up --detach --build -- web$/,
  );
  expect(dockerCalls(project, "down")[0]).toContain(
    `--project-name ${outputs.id} down --volumes --remove-orphans`,
  );
  expect(project.lines("../docker-calls-context")).toEqual(["ci"]);
  expect((await project.horde("logs", "last", "app")).stdout).toContain("web-1 | serving");
});

test.each([
  ["the test fails", "", "exit 5", /exited with code 5/],
  [
    "up fails",
    '*" up "*) echo no such image >&2; exit 1 ;; *" logs "*) ;;',
    "true",
    /compose up.*\nno such image/,
  ],
  [
    "a service dies",
    `*" ps "*) echo '{"Service":"job","State":"exited","ExitCode":7}' ;; *" logs "*) echo job-1 bad schema ;;`,
    "true",
    /service "job" exited with code 7.*\njob-1 bad schema/,
  ],
])("it is removed when %s", async (_, cases, script, message) => {
  const project = withDocker(cases);
  expect(await errorOf(project, script)).toMatch(message);
  expectRemoved(project);
});

test("a teardown that fails fails the step, and gives the command to run", async () => {
  const project = withDocker('*" down "*) echo engine is gone >&2; exit 1 ;;');
  expect(await errorOf(project)).toMatch(
    /could not be torn down: engine is gone; run `.*--project-name horde-\w+ down/,
  );
});

test("a Compose that leaves a port open to the network starts nothing", async () => {
  const project = withDocker("", { name: "p", services: { web: { ports: [{ target: 80 }] } } });
  expect(await errorOf(project)).toContain("cannot keep ports on loopback");
  expectRemoved(project, 0);
});

test.each(["Ctrl-C", "cancel", "resume"])("it is removed by %s", async (how) => {
  const project = withDocker();
  const [testing, go] = [project.flag("testing"), project.flag("go")];
  const owner = begin(project, [composeStep(`${testing.set}; ${go.wait}`)]);
  await testing.raised();
  if (how === "Ctrl-C") {
    owner.child.kill("SIGINT");
    expect((await owner.ended).code).toBe(130);
  } else {
    await kill(owner);
    expect(dockerCalls(project, "down")).toEqual([]);
    go.raise();
    await project.json([how, "last"]);
  }
  expectRemoved(project, how === "resume" ? 2 : 1);
});

test("without Compose the step is refused beforehand", () => {
  const step = (runner) => ({
    id: "app",
    do: { kind: "environment" as const, with: { environment: { map: runner } } },
  });
  expect(environmentFault(step({ runner: "compose" }), { PATH: "" })?.hint).toContain(
    "install Docker Compose",
  );
  expect(environmentFault(step({}), { PATH: "" })).toBeUndefined();
});
