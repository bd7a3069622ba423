import { HORDE, horde, node, race, repository, template, timed } from "../measure.mjs";

const isStep = process.argv[1] === import.meta.filename;

/** A token is good only while its step runs, so this file is also that step's program. */
if (isStep) {
  const { env } = process;
  let count = 0;
  const call = (operation, input) => timed(horde("call", operation, JSON.stringify(input)), { env }).ms;
  const [reading, writing, bare] = race(21, [
    () => call("list_workers", {}),
    () => call("put_artifact", { name: `note-${count++}`, content: `note ${count}` }),
    () => timed(node("-e", "0"), { env }).ms,
  ]);
  console.log(JSON.stringify({ reading, writing, bare }));
}

export function* call() {
  const cwd = repository("call", [["README.md", "start\n"]]);
  const command = ["env", `HORDE_UNDER_TEST=${HORDE}`, ...node(import.meta.filename)];
  template(cwd, "calls", [{ id: "calls", kind: "command", command }]);
  const { steps } = JSON.parse(timed(horde("run", "calls"), { cwd }).stdout);
  const { reading, writing, bare } = JSON.parse(steps[0].result);
  for (const [operation, ours] of [
    ["list_workers", reading],
    ["put_artifact", writing],
  ])
    yield { name: `call ${operation}, from a running step`, ours, peer: "node -e 0", theirs: bare, bar: 4 };
}
