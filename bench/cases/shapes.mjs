// Each feature on a shape that nothing was tuned to, at two sizes. Ten times the input may take twelve times as long.
import { horde, race, repository, template, timed } from "../measure.mjs";

const range = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const shell = (id, script, keys) => ({ id, kind: "command", command: ["sh", "-c", script], ...keys });
const simulated = (id, keys) => ({ id, kind: "simulated", instructions: `do ${id}`, ...keys });

const OF_PLANS = [
  ["validate", "main"],
  ["graph", "main", "--format", "mermaid"],
  ["diff", "main", "simulated"],
  ["run", "main", "--dry-run"],
];
const OF_TASKS = [
  ["run", "main"],
  ["summary", "last"],
  ["inspect", "last"],
  ["metrics", "last"],
  ["graph", "last"],
  ["audit", "last"],
];

const SHAPES = [
  {
    name: "levels of inclusion, 20 steps each",
    size: 6,
    commands: [...OF_PLANS, ...OF_TASKS],
    write(cwd, levels) {
      const own = range(20, (at) => simulated(`s${at}`, { needs: at > 0 ? [`s${at - 1}`] : [] }));
      for (let level = 0; level < levels; level++) {
        const inner =
          level + 1 < levels ? [{ id: "inner", template: `level${level + 1}`, needs: ["s19"] }] : [];
        template(cwd, level === 0 ? "main" : `level${level}`, [...own, ...inner]);
      }
    },
  },
  {
    name: "steps that one step reads",
    size: 500,
    commands: [...OF_PLANS, ...OF_TASKS],
    write(cwd, width) {
      const needs = range(width, (at) => `s${at}`);
      const instructions = needs.map((id) => `\${${id}.result}`).join(" ");
      template(cwd, "main", [...needs.map((id) => simulated(id)), simulated("all", { needs, instructions })]);
    },
  },
  {
    name: "template files",
    size: 200,
    commands: [["validate"], ["templates"], ["lock"], ["diff", "--base", "HEAD"], ["validate", "t7"]],
    write(cwd, files) {
      for (let at = 0; at < files; at++)
        template(cwd, `t${at}`, [
          ...range(5, (step) => simulated(`s${step}`)),
          ...(at > 0 ? [{ id: "common", template: "t0" }] : []),
        ]);
    },
  },
  {
    name: "passes of a loop",
    size: 500,
    commands: OF_TASKS,
    write: (cwd, max) =>
      template(cwd, "main", [simulated("again", { loop: { until: `iteration == ${max}`, max } })]),
  },
  {
    name: "files in a step's diff",
    size: 500,
    commands: [
      ["run", "main"],
      ["audit", "last"],
      ["rerun", "last"],
      ["summary", "last", "--format", "text"],
    ],
    write: (cwd, files) =>
      template(cwd, "main", [
        shell("write", `mkdir out; seq ${files * 50} | split -l 50 -a 4 - out/`, { scope: ["out"] }),
      ]),
  },
];

export function* shapes() {
  for (const [index, { name, size, commands, write }] of SHAPES.entries()) {
    const folders = [size * 10, size].map((count) => {
      const cwd = repository(`shape-${index}-${count}`, [["README.md", "start\n"]]);
      // Half of it is committed, for `diff --base`.
      write(cwd, count / 2);
      timed(["sh", "-c", "git add -A && git commit -qm half"], { cwd });
      write(cwd, count);
      return cwd;
    });
    const rows = commands.map((args) => {
      const [ours, theirs] = race(
        3,
        folders.map((cwd) => () => timed(horde(...args), { cwd }).ms),
      );
      return {
        name: `${(size * 10).toLocaleString("en")} ${name}: ${args.join(" ")}`,
        ours,
        theirs,
        peer: "a tenth",
        bar: 12,
      };
    });
    const steepest = rows.reduce((worst, row) =>
      row.ours / row.theirs > worst.ours / worst.theirs ? row : worst,
    );
    yield* process.env.BENCH_ALL
      ? rows
      : [{ ...steepest, name: `${steepest.name}, the steepest of ${rows.length} commands` }];
  }
}
