import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect, createSecureServer } from "node:http2";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { programFolder } from "../../scripts/programs.mjs";
import { shell, stepOf } from "../support/project.js";
import { Fleet, freePort, serverForFile } from "./fleet.js";

const server = serverForFile();
const KEY = "key-of-the-team";

async function listening(listener) {
  onTestFinished(() => void listener.close());
  await once(listener.listen(0, "127.0.0.1"), "listening");
  return listener.address().port;
}

/** Stands before the server as a hosted one's front does: it wants a client's certificate and an API key. */
async function guardedAddress(fleet) {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => fleet.path(`../home/.config/horde/${name}`));
  const subject = [
    "-subj",
    "/CN=temporal.test",
    "-addext",
    "subjectAltName=DNS:temporal.test",
    "-addext",
    "basicConstraints=CA:FALSE",
  ];
  execFileSync(
    "openssl",
    ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject],
    { stdio: "ignore" },
  );
  const pem = { key: fleet.read(key), cert: fleet.read(cert) };
  const upstream = connect(`http://${server.address}`);
  onTestFinished(() => upstream.destroy());
  const front = createSecureServer({ ...pem, ca: pem.cert, requestCert: true }).on(
    "stream",
    (stream, headers) => {
      stream.on("error", () => {});
      if (headers.authorization !== `Bearer ${KEY}`)
        return stream.respond(
          { "content-type": "application/grpc", "grpc-status": 16, "grpc-message": "wrong key" },
          { endStream: true },
        );
      const request = upstream.request({ ...headers, ":scheme": "http" }).on("error", () => {});
      const trailers = {};
      stream.on("close", () => request.close()).pipe(request);
      request.on("trailers", (given) => Object.assign(trailers, given));
      request.on("response", (answer) => {
        if (stream.destroyed) return;
        const isOnlyStatus = "grpc-status" in answer;
        stream.respond(answer, { waitForTrailers: !isOnlyStatus, endStream: isOnlyStatus });
        if (!isOnlyStatus) request.pipe(stream.on("wantTrailers", () => stream.sendTrailers(trailers)));
      });
    },
  );
  return `127.0.0.1:${await listening(front)}`;
}

test("the namespace, TLS and the API key come from the user's settings, and no step gets the key", async () => {
  const fleet = new Fleet(server);
  const address = await guardedAddress(fleet);
  Object.defineProperty(fleet, "flags", { value: ["--temporal", address] });
  const pem = fleet.read("../home/.config/horde/cert.pem");
  fleet.write("../home/.config/horde/notepad.pem", `\uFEFF${pem.replaceAll("\n", "\r\n")}`);
  const files = {
    ca_file: "notepad.pem",
    cert_file: "cert.pem",
    key_file: "key.pem",
    server_name: "temporal.test",
  };
  fleet.settings({ temporal: { namespace: "team", api_key_env: "TEAM_KEY", ...files } });
  fleet.env.TEAM_KEY = "another";
  expect((await fleet.horde("worker", ...fleet.flags)).stderr).toContain("wrong key");
  fleet.env.TEAM_KEY = KEY;
  const worker = await fleet.worker();
  const summary = await fleet.runThere([shell("look", `echo "[$TEAM_KEY]" ${KEY}`)]);
  worker.child.kill();
  await worker.ended;
  expect(stepOf(summary, "look").result).toBe("[] ***");
  const run = await server.ask(
    "workflow",
    "describe",
    "--namespace",
    "team",
    "--workflow-id",
    `horde-${summary.task}-1`,
  );
  expect(run.workflowExecutionInfo.status).toMatch(/COMPLETED/);
});

test("what cannot be reached is named, and no task is stored", async () => {
  const fleet = new Fleet(server);
  fleet.template("flow", [shell("a", "true")]);
  const refusal = async (address = server.address) => {
    const results = await Promise.all(
      [["run", "flow"], ["worker"]].map((command) => fleet.horde(...command, "--temporal", address)),
    );
    expect(results[1].stderr.slice(0, 30)).toBe(results[0].stderr.slice(0, 30));
    return `${results[0].code} ${results[0].stderr}`;
  };
  const mute = await listening(createServer((socket) => socket.on("error", () => {}).resume()));

  expect(await refusal(`127.0.0.1:${await freePort()}`)).toMatch(
    /^1 .*Temporal at 127.0.0.1:\d+ cannot be reached: .*ECONNREFUSED/,
  );
  expect(await refusal(`127.0.0.1:${mute}`)).toMatch(/^1 .*cannot be reached/);
  expect(await refusal("http://127.0.0.1:1")).toMatch(/^2 .*is not an address/);
  fleet.settings({ temporal: { namespace: "nobody" } });
  expect(await refusal()).toMatch(/^1 .*has no namespace "nobody"/);
  fleet.settings();
  fleet.git("remote", "set-url", "origin", `git://127.0.0.1:${mute}/repo`);
  expect(await refusal()).toMatch(/^1 .*origin cannot be reached: no answer within 8 s/);
  fleet.git("remote", "remove", "origin");
  expect(await refusal()).toMatch(/no remote named origin/);
  expect(await fleet.json(["list"])).toEqual([]);
});

test("a worker that allows no commands runs none, and a repository cannot say how to reach Temporal", async () => {
  const fleet = new Fleet(server);
  fleet.write(
    "../strict/horde/config.toml",
    'allow_commands = false\n[providers.default]\nkind = "simulated"\n',
  );
  await fleet.worker({ env: { XDG_CONFIG_HOME: fleet.path("../strict") } });
  const summary = await fleet.runThere([{ id: "a", instructions: "a", checks: [["true"]] }], { code: 130 });
  expect(summary.reason).toMatch(/a was cut short 5 times, .* allow_commands = false/);
  fleet.write(".horde.toml", '[temporal]\napi_key_env = "GITHUB_TOKEN"\n');
  expect((await fleet.horde("run", "flow", ...fleet.flags)).stderr).toContain(
    "may not say how to reach Temporal",
  );
});

test("files in Git LFS reach the other workers and the client", async () => {
  const fleet = new Fleet(server, { ".gitattributes": "*.bin filter=lfs -text\n" });
  fleet.env.PATH += `:${programFolder("git-lfs")}`;
  fleet.git("lfs", "install", "--skip-repo");
  fleet.git("remote", "set-url", "origin", `file://${fleet.origin}`);
  fleet.origin = `file://${fleet.origin}`;
  fleet.agent("make", "echo large > model.bin; echo made");
  fleet.agent("use", "cat model.bin");
  await Promise.all(["worker", "reviewer"].map((role) => fleet.worker({ args: ["--roles", role] })));
  const summary = await fleet.runThere([
    { id: "make", instructions: "make", scope: ["model.bin"] },
    { id: "use", role: "reviewer", instructions: "use", needs: ["make"] },
  ]);
  expect(stepOf(summary, "use").result).toBe("large");
  fleet.git("merge", "--quiet", summary.branch);
  expect(fleet.read("model.bin")).toBe("large\n");
});
