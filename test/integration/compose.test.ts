import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { programFolder } from "../../scripts/programs.mjs";
import { appsOf, composeStep, dockerCalls, FETCH, standInDocker } from "../environment/support.js";
import { Project } from "../support/project.js";

let real: string;
beforeAll(() => {
  real = join(programFolder("docker-compose"), "docker-compose");
}, 600_000);

/**
 * The real Compose answers `config`, which needs no engine. Every other call it only parses:
 * with --help added it rejects an unknown flag, and does nothing.
 */
function withCompose(yaml, files = {}) {
  const project = new Project({ "compose.yaml": yaml, ...files });
  const parse = `'${real}' $(echo "$*" | sed -E 's/ (up|ps|logs|down) / \\1 --help /') > /dev/null || exit 64`;
  standInDocker(project, `'${real}' "$@" > '${project.root}/model' && cat '${project.root}/model'`);
  const script = project.read("../bin/docker");
  project.write(
    "../bin/docker",
    script.replace("case", () => `case " $* " in *" config "*|" version ") ;; *) ${parse} ;; esac\ncase`),
  );
  return project;
}

const modelOf = (project) => JSON.parse(project.read("../model"));
const errorOf = async (project, keys = {}) =>
  (await project.run([composeStep("true", keys)], { code: 1 })).steps[0].error;

test("the override sets limits and keeps every port on loopback", async () => {
  const yaml = `
name: fixed
services:
  web:
    image: web
    restart: always
    ports: ["8080:80", "0.0.0.0:9229:9229", "53:53/udp", "7000-7001:7000-7001"]
    environment: { TOKEN: "\${TOKEN}" }
    volumes: ["./src:/src:ro", "data:/data"]
    deploy: { resources: { limits: { memory: 4g, cpus: "0.5" } } }
    depends_on: [db]
  db: { image: db, mem_limit: 128m, ports: ["5432"] }
  unused: { image: other, privileged: true }
volumes: { data: {} }
`;
  const project = withCompose(yaml, { "test.env": "TOKEN=very-secret-1\n" });
  const keys = { services: ["web"], ready_service: "web", memory_mb: 512, cpus: 1.5, env_file: "test.env" };
  await project.run([composeStep(FETCH, keys)]);
  const { name, services } = modelOf(project);
  const { web, db } = services;
  expect(name).toMatch(/^horde-/);
  expect(Object.keys(services)).toEqual(["db", "web"]);
  expect(web).toMatchObject({
    restart: "no",
    mem_limit: String(512 << 20),
    cpus: 0.5,
    environment: { TOKEN: "very-secret-1" },
  });
  expect(db).toMatchObject({ mem_limit: String(128 << 20), cpus: 1.5 });
  expect(
    [...web.ports, ...db.ports].map((port) => `${port.host_ip}:${port.published ?? ""}:${port.target}`),
  ).toEqual(
    [`${appsOf(project)[0].port}:80`, "9229:9229", "53:53", "7000:7000", "7001:7001", ":5432"].map(
      (port) => `127.0.0.1:${port}`,
    ),
  );
  expect(dockerCalls(project, "down")).toHaveLength(1);
  expect((await project.horde("logs", "last", "app")).stdout).not.toContain("very-secret-1");
});

test("a service that publishes ${PORT} is the one that is waited for, also in a profile", async () => {
  const project = withCompose(
    'services:\n  db: { image: db, ports: ["5432"] }\n  web: { image: web, profiles: [e2e], ports: ["81", "${PORT}:80"] }\n',
  );
  await project.run([composeStep(FETCH, { services: ["db", "web"] })]);
  const published = String(appsOf(project)[0].port);
  expect(modelOf(project).services.web.ports).toMatchObject([{ target: 81 }, { target: 80, published }]);
});

test("docker-compose is used where docker has no Compose plugin", async () => {
  const project = new Project({ "compose.yaml": "services:\n  web: { image: web, privileged: true }\n" });
  chmodSync(project.write("../bin/docker", "#!/bin/sh\nexit 1\n"), 0o755);
  project.write(
    "../bin/only-config",
    `#!/bin/sh\ncase " $* " in *" config "*|" version ") exec '${real}' "$@" ;; esac\nexit 1\n`,
  );
  chmodSync(project.path("../bin/only-config"), 0o755);
  symlinkSync("only-config", project.path("../bin/docker-compose"));
  project.env.PATH = `${project.path("../bin")}:${project.env.PATH}`;
  expect(await errorOf(project)).toContain('service "web" sets privileged');
});

test("forbidden keys are found behind extends, and no key allows them", async () => {
  const project = withCompose("services:\n  web: { extends: { file: base.yaml, service: base } }\n", {
    "base.yaml":
      "services:\n  base: { image: web, container_name: one, network_mode: host, privileged: true }\n",
  });
  expect(await errorOf(project, { allow_external_resources: true })).toMatch(
    /sets container_name.*sets network_mode.*sets privileged/,
  );
  expect(dockerCalls(project, "up")).toEqual([]);
});

test("what reaches outside the project needs allow_external_resources", async () => {
  const project = withCompose(`
services:
  web:
    image: web
    expose: ["80"]
    devices: ["/dev/null:/dev/x"]
    networks: [outer]
    volumes: ["./src:/src", "kept:/a", "named:/b", "bound:/c"]
networks: { outer: { external: true } }
volumes:
  kept: { external: true }
  named: { name: shared }
  bound: { driver_opts: { type: none, o: bind, device: /srv } }
`);
  const error = await errorOf(project);
  const faults = [
    "writable bind",
    "uses devices",
    "outer is external",
    "kept is external",
    'name "shared"',
    "mounts /srv",
  ];
  for (const fault of faults) expect(error).toContain(fault);
  expect(dockerCalls(project, "up")).toEqual([]);
  await project.run([composeStep(FETCH, { allow_external_resources: true })]);
});

test.each([
  ["services:\n  web: { imagee: web }\n", {}, /Compose rejects compose.yaml.*imagee/],
  ["services:\n  web: { image: web }\n", { services: ["wbe"] }, /no such service: wbe/],
  ["services:\n  web: { image: web }\n", {}, /service "web" has no TCP port/],
  ["services:\n  a: { image: a }\n  b: { image: b }\n", {}, /set ready_service to one of a, b/],
  ["", { compose_file: "other.yaml" }, /"other.yaml" is not in the workspace/],
])("a mistake is named: %j %j", async (yaml, keys, message) => {
  expect(await errorOf(withCompose(yaml), keys)).toMatch(message);
});
