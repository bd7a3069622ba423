import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { DELIVER, deliveryProject, WRITE } from "../delivery/stand-in.js";
import { eventually, reply, shell, simulated, stepOf, whenFailed } from "../support/project.js";
import { Fleet, serverForFile } from "./fleet.js";

const server = serverForFile();

const writer = (id, keys = {}) => shell(id, `mkdir ${id}; echo ${id} > ${id}/file`, { scope: [id], ...keys });
const agent = (id, keys = {}) => ({ id, instructions: `do ${id}`, ...keys });
const LONG = "seq 5000 | tr '\\n' ' '";

/** What must not depend on the engine. */
function essence(fleet, { status, plan_hash, branch, base, outputs, left_out, steps }) {
  return {
    ...{ status, plan_hash, outputs, left_out },
    steps: steps.map(({ name, state, reason, attempts, result }) => ({
      name,
      state,
      reason,
      attempts,
      result,
    })),
    tree: fleet.git("rev-parse", `${branch}^{tree}`),
    landed: fleet
      .git("log", "--format=%(trailers:key=Horde-Step,valueonly,separator=%x20)", `${base}..${branch}`)
      .split(/\s/)
      .sort(),
  };
}

const SCENARIOS = {
  "writers side by side, and a test of all their work in the shared workspace": {
    steps: [
      ...["a", "b", "c", "d"].map((id) => writer(id)),
      shell("install", "mkdir node_modules; echo tool > node_modules/tool; echo log > stray.log"),
      shell("format", "echo tidy >> README.md", { needs: ["install"] }),
      shell("test", "cat a/file b/file c/file d/file node_modules/tool README.md", {
        needs: ["a", "b", "c", "d", "format"],
      }),
    ],
    top: { outputs: { all: "test.result" } },
  },
  "a failure that is repaired, one that blocks, and work outside its scope": {
    code: 1,
    steps: [
      shell("check", "echo broken; exit 1"),
      shell("repair", "echo ${check.result} > fixed", { scope: ["fixed"], ...whenFailed("check") }),
      shell("stray", "echo x > elsewhere", { scope: ["mine"], attempts: 2 }),
      simulated("after", { needs: ["stray"] }),
    ],
  },
  "conditions and items that come from outputs too large for the journal": {
    steps: [
      shell("list", `printf '{"items":["x","y","z"],"pad":"%s"}' "$(${LONG})"`, {
        output_types: { items: "array", pad: "string" },
      }),
      shell("each", `mkdir {{item}}; echo {{item}} > {{item}}/f; ${LONG}`, {
        needs: ["list"],
        scope: ["{{item}}"],
        for_each: { over: "${list.items}", as: "item" },
      }),
      shell("long", "echo ${list.pad} | wc -w", { needs: ["list"], if: "'4999' in steps.list.pad" }),
      simulated("never", { needs: ["list"], if: "'nothing' in steps.list.pad" }),
      shell("again", "true", { needs: ["each"], for_each: { over: "${each.results}", as: "text" } }),
    ],
  },
  "steps that are undone after a failure": {
    code: 1,
    steps: [
      shell("create", "echo id-7", { compensate: ["sh", "-c", "echo undone ${create.result} >> README.md"] }),
      shell("use", "exit 3", { needs: ["create"] }),
    ],
  },
  "a conversation, with a check and an artifact": {
    agents: { first: `echo 1 > notes; ${reply({ result: "noted" })}` },
    steps: [
      agent("first", {
        session: "talk",
        scope: ["notes"],
        artifacts: ["notes"],
        checks: [["test", "-s", "notes"]],
      }),
      agent("second", { session: "talk", needs: ["first"] }),
    ],
  },
};

describe("both engines end alike:", () => {
  test.for(Object.entries(SCENARIOS))("%s", async ([, { steps, agents = {}, ...options }]) => {
    const fleet = new Fleet(server);
    for (const [step, script] of Object.entries(agents)) fleet.agent(step, script);
    const here = await fleet.run(steps, options);
    await fleet.workers(2);
    const there = await fleet.runThere(steps, options);
    expect(essence(fleet, there)).toEqual(essence(fleet, here));
    expect(there.warnings).toEqual([]);
  });
});

test("parallel writers, a fallback and a loop end alike although one of three workers is killed", async () => {
  const fleet = new Fleet(server);
  const [slow, begun] = [fleet.flag("slow"), fleet.flag("begun")];
  fleet.settings({ executors: { senior: {} }, fallbacks: { worker: "senior" } });
  fleet.agent("hard", `echo $HORDE_ROLE > hard; test $HORDE_ROLE = senior && ${reply()}`);
  const steps = [
    ...["a", "b", "c"].map((id) => writer(id)),
    shell("victim", `echo v > victim; if ${slow.test} && ! ${begun.test}; then ${begun.set}; sleep 20; fi`, {
      scope: ["victim"],
    }),
    agent("hard", { scope: ["hard"], attempts: 2 }),
    shell("count", "echo {{iteration}} >> count; wc -l < count", {
      scope: ["count"],
      needs: ["a", "hard"],
      loop: { until: "steps.count.result == '3'", max: 5 },
    }),
    shell("sum", "cat a/file b/file c/file victim hard count", { needs: ["b", "c", "victim", "count"] }),
  ];
  const here = await fleet.run(steps);
  slow.raise();
  const workers = await fleet.workers(3);
  const running = fleet.runThere(steps);
  await begun.raised();
  const victim = await fleet.holderOf("last", "victim", workers);
  victim.child.kill("SIGKILL");
  const there = await running;

  expect(essence(fleet, there)).toEqual(essence(fleet, here));
  expect(stepOf(there, "sum").result).toBe("a\nb\nc\nv\nsenior\n1\n2\n3");
  expect(await fleet.attempts(there.task, "victim")).toMatchObject([
    { state: "interrupted", worker: victim.name, error: expect.stringContaining("stopped answering") },
    { state: "succeeded" },
  ]);
}, 120_000);

test("the client gets logs, prompts, artifacts and failed work, and any clone can audit the result", async () => {
  const fleet = new Fleet(server);
  fleet.commit({ "unpushed.txt": "only here\n" });
  fleet.agent("write", `cat unpushed.txt > copy; echo said >&2; ${reply()}`);
  await fleet.worker();
  const { task, branch, integrated_head } = await fleet.runThere(
    [
      agent("write", { scope: ["copy"], artifacts: ["copy"] }),
      shell("bad", "echo lost > bad; exit 1", { scope: ["bad"] }),
    ],
    { code: 1 },
  );

  expect(fleet.show(branch, "copy")).toBe("only here");
  expect((await fleet.horde("logs", task, "write")).stdout).toContain("said");
  expect((await fleet.horde("logs", task, "write", "--prompt")).stdout).toBe(fleet.prompt("write"));
  expect(fleet.read((await fleet.attempts(task, "write"))[0].artifacts[0].file)).toBe("only here\n");
  expect(fleet.show(`refs/horde/attempts/${task}/bad/1`, "bad")).toBe("lost");
  expect(await fleet.json(["audit", integrated_head])).toMatchObject({ task, step: "write", verified: true });
  expect(fleet.originRefs()).toEqual([
    "HEAD",
    `refs/heads/${branch}`,
    "refs/heads/main",
    "refs/horde/project",
    `refs/horde/records/${task}`,
  ]);
  expect(fleet.git("for-each-ref", "refs/horde/transit")).toBe("");

  fleet.git("clone", "--quiet", fleet.origin, "../auditor");
  const audited = await fleet.json([
    "audit",
    integrated_head,
    "--fetch",
    "--repo",
    "../auditor",
    "--data-dir",
    "../other",
  ]);
  expect(audited).toMatchObject({ task, verified: true });
});

test("a file that a worker's clone lacks is named in the summary", async () => {
  const fleet = new Fleet(server);
  fleet.settings({ workspace: { copy: [".env"] } });
  const { name } = await fleet.worker();
  const { warnings } = await fleet.runThere([shell("a", "true")]);
  expect(warnings).toEqual([expect.stringContaining(`on the worker ${name}, workspace.copy names ".env"`)]);
});

test("a worker lets go of a task that has succeeded, and keeps the workspace of one that can be resumed", async () => {
  const fleet = new Fleet(server);
  const first = await fleet.worker();
  await fleet.runThere([shell("a", "true")]);
  const steps = [
    shell("make", "echo kept > made"),
    shell("use", "test $HORDE_ATTEMPT = 2 && cat made", { needs: ["make"] }),
  ];
  const { task } = await fleet.runThere(steps, { code: 1 });
  first.child.kill();
  await first.ended;
  const { output, cwd } = await fleet.worker({ again: first });
  const tasks = join(JSON.parse(output.stdout).data_dir, "tasks");
  await eventually(
    () =>
      readdirSync(tasks).join() === task && fleet.git("-C", cwd, "for-each-ref", "refs/horde/transit") === "",
  );
  expect(stepOf(await fleet.json(["resume", task]), "use").result).toBe("kept");
});

test("a worker delivers and merges", async () => {
  const fleet = new Fleet(server);
  fleet.git("remote", "remove", "origin");
  rmSync(fleet.origin, { recursive: true });
  const { hub } = await deliveryProject({ merge: true }, undefined, fleet);
  await fleet.worker();
  const { task, delivery, branch } = await fleet.runThere([WRITE, DELIVER]);
  expect(delivery.outcome).toBe("merged");
  expect(hub.git("rev-parse", "main^{tree}")).toBe(fleet.git("rev-parse", `${branch}^{tree}`));
  expect(fleet.originRefs()).toContain(`refs/horde/records/${task}`);
});

test("each worker takes only its roles, with its own provider, and a conversation stays with one", async () => {
  const fleet = new Fleet(server);
  const configured = (name) => {
    const provider = `[providers.default]\nkind = "command"\nprogram = "sh"\nargs = ["-c", "cat > /dev/null; echo ${name}"]\n`;
    fleet.write(`../${name}/horde/config.toml`, provider);
    return { XDG_CONFIG_HOME: fleet.path(`../${name}`) };
  };
  await Promise.all(
    [
      ["one", "worker"],
      ["two", "worker"],
      ["judge", "reviewer"],
    ].map(([name, roles]) =>
      fleet.worker({ args: ["--concurrency", "1", "--roles", roles], env: configured(name) }),
    ),
  );
  fleet.write(
    "../home/.config/horde/config.toml",
    '[providers.default]\nkind = "command"\nprogram = "not-installed"\n',
  );
  const talk = [0, 1, 2, 3, 4].map((at) => agent(`t${at}`, { session: "talk" }));
  const summary = await fleet.runThere([...talk, agent("review", { role: "reviewer" })]);
  expect(stepOf(summary, "review").result).toBe("judge");
  expect([["one"], ["two"]]).toContainEqual([...new Set(talk.map(({ id }) => stepOf(summary, id).result))]);
});
