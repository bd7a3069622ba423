import assert from "node:assert/strict";
import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { commandSteps, layered, peersFor } from "../graphs.mjs";
import { horde, node, race, repository, scratch, template, timed } from "../measure.mjs";

const IN_CHECKOUT = { workspace: "checkout" };
/** By its path, or go-task would run its own `true` and start no process. */
const nothing = () => ["/bin/true"];

function* thousand() {
  const cwd = repository("commands", [[".gitignore", "*\n!.gitignore\n"]]);
  template(cwd, "many", commandSteps(layered(1000), nothing, IN_CHECKOUT));
  const { wireit, task, make } = peersFor(cwd, layered(1000), nothing);
  const contenders = [
    horde("run", "many", "--concurrency", "4"),
    wireit,
    [...task, "--concurrency", "4"],
    [...make, "-j4"],
    node(join(import.meta.dirname, "../peers/spawn-only.cjs"), "1000"),
  ];
  const [ours, ...theirs] = race(
    7,
    contenders.map((command) => () => timed(command, { cwd }).ms),
  );
  for (const [at, [peer, bar]] of [["wireit", 0.75], ["go-task"], ["make"], ["Node's spawn alone"]].entries())
    yield { name: "1,000 commands in the checkout, four at a time", ours, peer, theirs: theirs[at], bar };
}

/** A chain of ten beside thirty loose steps, listed last, fills four slots for exactly ten seconds. */
function* lowerBound() {
  const cwd = repository("bound", [["README.md", "start\n"]]);
  const graph = Array.from({ length: 40 }, (_, at) => ({
    id: `s${at}`,
    needs: at > 30 ? [`s${at - 1}`] : [],
  }));
  const writers = commandSteps(graph, (id) => ["sh", "-c", `sleep 1; echo > ${id}`]).map((step) => ({
    ...step,
    scope: [step.id],
  }));
  for (const [what, steps] of [
    ["commands", commandSteps(graph, () => ["sleep", "1"])],
    ["scoped writers", writers],
  ]) {
    template(cwd, "bound", steps);
    const [ours] = race(3, [() => timed(horde("run", "bound", "--concurrency", "4"), { cwd }).ms]);
    yield {
      name: `40 ${what} of 1 s on four slots`,
      ours,
      peer: "the graph's lower bound",
      theirs: 10_000,
      bar: 1.1,
    };
  }
}

function* resuming() {
  const cwd = repository("resuming", [[".gitignore", "*\n!.gitignore\n"]]);
  const [kept, data] = ["kept", "data"].map((name) => join(scratch, `resuming-${name}`));
  const options = { cwd, env: { HORDE_DATA_DIR: data } };
  const graph = layered(10_000);
  const last = { id: "last", needs: graph.slice(-100).map(({ id }) => id) };
  const stamp = () => ["sh", "-c", "date +%s%3N >> started; test $HORDE_ATTEMPT = 2"];
  template(cwd, "long", [
    ...commandSteps(graph, nothing, IN_CHECKOUT),
    ...commandSteps([last], stamp, IN_CHECKOUT),
  ]);
  timed(["sh", "-c", '! "$@"', "sh", ...horde("run", "long")], options);
  cpSync(data, kept, { recursive: true, filter: (path) => !path.endsWith("/steps") });
  const untilItStarts = () => {
    for (const path of [data, join(cwd, "started")]) rmSync(path, { recursive: true });
    cpSync(kept, data, { recursive: true });
    timed(["sync"]);
    const began = Date.now();
    assert.equal(JSON.parse(timed(horde("resume", "last"), options).stdout).status, "succeeded");
    return Number(readFileSync(join(cwd, "started"), "utf8")) - began;
  };
  const [ours, theirs] = race(7, [untilItStarts, () => timed(horde("validate", "long"), options).ms]);
  yield {
    name: "resume after 10,000 commands, until the next starts",
    ours,
    peer: "validating it",
    theirs,
    bar: 3,
  };
}

export function* commands() {
  yield* thousand();
  yield* lowerBound();
  yield* resuming();
}
