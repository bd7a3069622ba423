import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { Project, reply, shell, stepOf } from "../support/project";
import { call } from "./calls";

const read = (project, file) => JSON.parse(project.read(`../${file}`));

test("a claim widens the scope, holds back an overlapping step, and lasts for the retry", async () => {
  const project = new Project();
  const claimed = project.flag("claimed");
  project.agent(
    "a",
    `if [ $HORDE_ATTEMPT = 1 ]; then ${call("claim_paths", { paths: ["./notes/"] })}; ${claimed.set}; mkdir notes; echo a > notes/f; sleep 0.3; exit 1; fi; ${reply()}`,
  );
  const run = await project.run([
    { id: "a", scope: ["src"], attempts: 2 },
    shell("gate", claimed.wait),
    shell("b", "echo b >> notes/f", { scope: ["notes"], needs: ["gate"] }),
  ]);
  expect(project.show(run.branch, "notes/f")).toBe("a\nb");
});

test("claims are all or none, and never lift protect", async () => {
  const project = new Project();
  const [held, asked] = [project.flag("held"), project.flag("asked")];
  project.agent("holder", `${held.set}; ${asked.wait}; ${reply()}`);
  const tries = [["free", "src/x"], ["tests"], [".horde/templates"], ["../out"]].map(
    (paths) => `${call("claim_paths", { paths })}; echo $? >> ${project.path("../codes")}`,
  );
  project.agent("asker", `${held.wait}; ${tries.join("; ")}; ${asked.set}; echo x > free; ${reply()}`);
  const run = await project.run(
    [
      { id: "holder", scope: ["src"] },
      { id: "asker", protect: ["tests"] },
    ],
    { code: 1 },
  );
  expect(project.lines("../codes")).toEqual(["2", "2", "2", "2"]);
  expect(stepOf(run, "asker").error).toMatch(/outside declared scope.*free/);
  expect((await project.horde("logs", "last", "asker")).stdout).toMatch(/claim conflict.*"holder"/);
});

test("a step asks by message, and the holder transfers its claim", async () => {
  const project = new Project();
  const [sent, given, done] = ["sent", "given", "done"].map((name) => project.flag(name));
  const message = { id: "please", destination: "holder", body: "give me shared" };
  project.agent(
    "asker",
    `${call("send_message", message)}; ${call("send_message", message)}; ${sent.set}; ${given.wait}; echo mine > shared; ${done.set}; ${reply()}`,
  );
  project.agent(
    "holder",
    [
      sent.wait,
      call("read_messages", {}, project.path("../first")),
      call("acknowledge_messages", { ids: ["please"] }),
      call("read_messages", {}, project.path("../second")),
      call("transfer_claim", { to: "asker", path: "shared" }),
      call("list_workers", {}, project.path("../workers")),
      given.set,
      done.wait,
      reply(),
    ].join("; "),
  );
  const run = await project.run([
    { id: "holder", scope: ["own", "shared"] },
    { id: "asker", scope: ["other"] },
  ]);
  expect(read(project, "first")).toEqual([
    { id: "please", from: "asker", to: "holder", body: "give me shared", seq: 1 },
  ]);
  expect(read(project, "second")).toEqual([]);
  expect(read(project, "workers").map(({ claims }) => claims)).toEqual([["own"], ["other", "shared"]]);
  expect(project.show(run.branch, "shared")).toBe("mine");
});

test("a later step gets messages in its prompt, and artifacts by name", async () => {
  const project = new Project();
  project.agent(
    "a",
    `${call("put_artifact", { name: "schema", content: "v1" })}; ${call("send_message", { destination: "task", body: "see schema" })}; echo file > out; ${reply()}`,
  );
  project.agent(
    "b",
    `${call("get_artifact", { name: "schema" }, project.path("../put"))}; ${call("get_artifact", { name: "out" }, project.path("../file"))}; ${reply()}`,
  );
  await project.run([
    { id: "a", scope: ["out"], artifacts: ["out"] },
    { id: "b", needs: ["a"] },
  ]);
  expect([read(project, "put").content, read(project, "file").content]).toEqual(["v1", "file\n"]);
  expect(project.prompt("b")).toContain("see schema");
});

test("a skill is read as it was when the task started, and only by a step that has it", async () => {
  const project = new Project();
  const skill = project.write("skills/style/SKILL.md", "---\ndescription: How we write\n---\nTabs.\n");
  project.write(".horde.toml", '[skills]\nstyle = "skills/style"\n');
  project.agent(
    "with",
    `echo changed > ${skill}; ${call("read_skill", { name: "style" }, project.path("../skill"))}; ${reply()}`,
  );
  project.agent("without", `${call("read_skill", { name: "style" })} || ${reply()}`);
  await project.run([
    { id: "with", skills: ["style"] },
    { id: "without", acceptance: ["refused"] },
  ]);
  expect(read(project, "skill").content).toContain("Tabs.");
  expect(project.prompt("with")).toContain("style: How we write");
  expect(stepOf(await project.json(["rerun", "last"]), "with").rerun_reason).toMatch(/settings/);
  project.template("flow", [{ id: "a", skills: ["stile"] }]);
  expect((await project.json(["validate", "flow"], 2)).diagnostics[0].hint).toContain('"style"');
});

test("a token ends with its attempt, and neither it nor a secret is stored", async () => {
  const project = new Project();
  project.settings({ pass_env: ["API_SECRET"] });
  project.env.API_SECRET = "a-very-secret-value";
  const send = `"$HORDE_BIN" call send_message "{\\"destination\\":\\"task\\",\\"body\\":\\"$API_SECRET $HORDE_WORKER_TOKEN\\"}"`;
  await project.run([
    shell("a", `echo $HORDE_WORKER_TOKEN | tee ${project.path("../token")}; ${send}`),
    shell("b", `HORDE_WORKER_TOKEN=$(cat ${project.path("../token")}) ${call("list_workers")}; test $? = 2`, {
      needs: ["a"],
    }),
  ]);
  expect((await project.json(["inspect", "last"])).messages[0].body).toBe("*** ***");
  const search = [
    "-rlF",
    "-D",
    "skip",
    "-e",
    project.read("../token").trim(),
    "-e",
    project.env.API_SECRET,
    project.dataDir,
  ];
  expect(() => execFileSync("grep", search)).toThrow(expect.objectContaining({ status: 1 }));
});
