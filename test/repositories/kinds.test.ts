import { chmodSync, mkdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { BIN, Project, shell, stepOf } from "../support/project.js";

const FILES = { "in/a": "a\n", "out/b": "b\n" };

/** Two writers side by side, one of which commits, and then an edit in the shared workspace. */
const STEPS = [
  shell("x", "cat out/b > x; git add x; git commit -qm mine", { scope: ["x"] }),
  shell("y", "echo more >> out/b", { scope: ["out"] }),
  shell("z", "cat x >> in/a; git log -1 --format=%s", { needs: ["x", "y"] }),
];

async function expectToWork(project, options = {}) {
  const status = project.git("status", "--short");
  const ended = await project.start(["run", project.template("flow", STEPS)], options).ended;
  expect(ended.code, ended.stderr + ended.stdout).toBe(0);
  const { branch, integrated_head } = JSON.parse(ended.stdout);
  expect(["x", "out/b", "in/a"].map((file) => project.show(branch, file))).toEqual(["b", "b\nmore", "a\nb"]);
  expect(project.git("diff", "--name-only", "HEAD", branch)).toBe("in/a\nout/b\nx");
  expect((await project.json(["audit", integrated_head])).verified).toBe(true);
  expect(project.git("status", "--short").replace(/\n?\?\? .horde\//, "")).toBe(status);
  project.git("fsck", "--no-dangling");
}

/** Makes the project's repository a clone of what it was. */
function cloned(project, ...options) {
  project.commit({ later: "later\n" });
  project.git("config", "uploadpack.allowFilter", "true");
  project.git("clone", "-q", ...options, `file://${project.repo}`, "../clone");
  project.repo = project.path("../clone");
}

test.each([
  ["a sparse checkout", (project) => project.git("sparse-checkout", "set", "in")],
  ["a sparse index", (project) => project.git("sparse-checkout", "set", "--sparse-index", "in")],
  ["a shallow clone", (project) => cloned(project, "--depth=1")],
  ["a partial clone", (project) => cloned(project, "--filter=blob:none", "--sparse")],
  [
    "a SHA-256 repository",
    (project) => {
      rmSync(project.path(".git"), { recursive: true });
      project.git("init", "-q", "--object-format=sha256");
      project.commit(FILES);
    },
  ],
  [
    "a repository with no identity",
    (project) => project.write("../home/.gitconfig", "[user]\n\tuseConfigOnly = true\n"),
  ],
  [
    "a repository that signs",
    (project) =>
      project.write(
        "../home/.gitconfig",
        "[user]\nname = T\nemail = t@example.invalid\n[commit]\ngpgSign\n[gpg]\nprogram = false\n",
      ),
  ],
  ["a split index", (project) => project.git("config", "core.splitIndex", "true")],
  [
    "a repository whose hooks refuse everything",
    (project) => {
      for (const hook of [
        "pre-commit",
        "commit-msg",
        "post-checkout",
        "reference-transaction",
        "post-index-change",
      ])
        chmodSync(
          project.write(`.git/hooks/${hook}`, `#!/bin/sh\ncase $PWD in */data/*) exit 1;; esac\n`),
          0o755,
        );
    },
  ],
  [
    "a linked worktree",
    (project) => {
      project.git("worktree", "add", "-q", "../linked");
      project.repo = project.path("../linked");
    },
  ],
  [
    "a worktree of a bare repository",
    (project) => {
      project.git("clone", "-q", "--bare", ".", "../bare.git");
      project.git("-C", "../bare.git", "worktree", "add", "-q", "../linked", "main");
      project.repo = project.path("../linked");
    },
  ],
  [
    "a submodule",
    (project) => {
      project.git("init", "-q", "../outer");
      project.git(
        "-C",
        "../outer",
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "-q",
        "add",
        project.repo,
        "inner ü",
      );
      project.repo = project.path("../outer/inner ü");
    },
  ],
])("a task runs in %s", async (_, arrange) => {
  const project = new Project(FILES);
  arrange(project);
  await expectToWork(project);
});

test("a task runs from a subfolder", async () => {
  const project = new Project(FILES);
  await expectToWork(project, { cwd: project.path("in") });
});

test("a task started by a git hook leaves that commit's index alone", () => {
  const project = new Project(FILES);
  project.template("flow", STEPS);
  chmodSync(
    project.write(
      ".git/hooks/pre-commit",
      `#!/bin/sh\n'${process.execPath}' '${BIN}' run flow > ../summary.json\n`,
    ),
    0o755,
  );
  project.write("in/a", "mine\n");
  project.git("commit", "-qam", "by the user");
  const { branch } = JSON.parse(project.read("../summary.json"));
  expect([project.git("diff", "--name-only", "HEAD~", "HEAD"), project.show(branch, "in/a")]).toEqual([
    "in/a",
    "a\nb",
  ]);
});

test.each([
  ["autocrlf", (project) => project.git("config", "core.autocrlf", "true")],
  [
    "attributes that came after the files",
    (project) => project.commit({ ".gitattributes": "* text eol=crlf\n" }),
  ],
])("with %s, a step changes only the lines that it wrote", async (_, arrange) => {
  const project = new Project({ lf: "a\n", crlf: "a\r\n", edited: "a\n" });
  arrange(project);
  const summary = await project.run([
    shell("own", "printf 'b\\r\\n' >> edited", { scope: ["edited"] }),
    shell("shared", "touch lf crlf", { needs: ["own"] }),
  ]);
  expect([
    project.git("diff", "--name-only", "main", summary.branch),
    project.show(summary.branch, "edited"),
  ]).toEqual(["edited", "a\nb"]);
});

test("odd names, modes and links arrive as they are", async () => {
  const project = new Project({ "was-folder/f": "f\n", "was-file": "f\n", script: "s\n" });
  const names = ["-rf", "a b", "new\nline", "tab\t", 'q"uote', "*", ":(glob)x", "名前", "back\\slash"];
  const script = `for name; do echo x > "./$name"; done; echo x > "$(printf '\\377')"; chmod +x script; ln -s /absent link
rm -r was-folder was-file; ln -s script was-folder; mkdir was-file; echo x > was-file/f`;
  const summary = await project.run([
    { id: "a", kind: "command", scope: ["."], command: ["sh", "-c", script, "sh", ...names] },
    shell("b", "test -x script -a -L link && cat ./-rf", { scope: ["b"], needs: ["a"] }),
  ]);
  expect(project.tree(summary.branch).sort()).toEqual(
    [...names, "\uFFFD", "link", "script", "was-file/f", "was-folder"].sort(),
  );
  expect(
    project.git("ls-tree", "--format=%(objectmode)", summary.branch, "link", "script", "was-folder"),
  ).toBe("120000\n100755\n120000");
  expect((await project.json(["audit", summary.integrated_head])).verified).toBe(true);
});

/** `lib` has a submodule `deep`, and a commit that was never pushed. Their origins are gone. `unused` is not checked out. */
function withSubmodules() {
  const project = new Project();
  const git = (folder, ...args) => project.git("-C", folder, "-c", "protocol.file.allow=always", ...args);
  for (const name of ["deep", "lib"]) {
    mkdirSync(project.path(`../${name}`));
    git(`../${name}`, "init", "-q");
    project.write(`../${name}/f`, `${name}\n`);
    if (name === "lib") git("../lib", "submodule", "-q", "add", project.path("../deep"), "deep");
    git(`../${name}`, "add", "-A");
    git(`../${name}`, "commit", "-qm", "start");
  }
  git(".", "submodule", "-q", "add", project.path("../lib"), "vendor/lib");
  git(".", "submodule", "-q", "add", project.path("../deep"), "unused");
  git(".", "submodule", "-q", "update", "--init", "--recursive");
  const advance = (text) => {
    project.write("vendor/lib/f", `${text}\n`);
    git("vendor/lib", "commit", "-qam", text);
    git(".", "commit", "-qam", text);
  };
  advance("unpushed");
  git(".", "submodule", "-q", "deinit", "-f", "unused");
  for (const name of ["deep", "lib"]) rmSync(project.path(`../${name}`), { recursive: true });
  return { project, advance };
}

test("submodules are checked out as the user has them, and follow the commit when a worktree is reused", async () => {
  const { project, advance } = withSubmodules();
  const config = project.read(".git/config");
  const read = "cat vendor/lib/f vendor/lib/deep/f; ls unused; git -C vendor/lib remote get-url origin";
  const results = async () =>
    (await project.run([shell("a", read, { scope: ["a"] }), shell("b", read, { needs: ["a"] })])).steps.map(
      ({ result }) => result,
    );
  expect(await results()).toEqual(Array(2).fill(`unpushed\ndeep\n${project.path("../lib")}`));
  advance("later");
  expect(await results()).toEqual(Array(2).fill(expect.stringMatching(/^later\ndeep/)));
  expect([project.read(".git/config"), (await project.json(["gc"])).kept]).toEqual([config, []]);
});

test.each([
  ["an edit", "echo mine > vendor/lib/f"],
  ["a commit", "echo mine > vendor/lib/f; git -C vendor/lib commit -qam mine"],
])("%s inside a submodule fails the step, and is kept", async (_, script) => {
  const { project } = withSubmodules();
  const summary = await project.run([shell("a", script, { scope: ["vendor"] })], { code: 1 });
  const { kept } = await project.json(["gc"]);
  expect([stepOf(summary, "a").error, project.read(`${kept[0].directory}/vendor/lib/f`)]).toEqual([
    expect.stringContaining("the submodule vendor/lib"),
    "mine\n",
  ]);
});

test("a step may move a submodule to a commit that it has", async () => {
  const { project } = withSubmodules();
  const summary = await project.run([
    shell("a", "git -C vendor/lib checkout -q HEAD~", { scope: ["vendor"] }),
    shell("b", "cat vendor/lib/f", { needs: ["a"] }),
  ]);
  expect(stepOf(summary, "b").result).toBe("lib");
});

test("files in a submodule that is not checked out fail the step, and are kept", async () => {
  const { project } = withSubmodules();
  await project.run([shell("a", "echo mine > unused/f", { scope: ["."] })], { code: 1 });
  const { kept } = await project.json(["gc"]);
  expect(project.read(`${kept[0].directory}/unused/f`)).toBe("mine\n");
});

test("an edit to a submodule counts in the shared workspace, whatever git is told to ignore", async () => {
  const { project } = withSubmodules();
  project.git("config", "submodule.vendor/lib.ignore", "dirty");
  const summary = await project.run([shell("a", "echo mine > vendor/lib/f")], { code: 1 });
  expect(stepOf(summary, "a").error).toContain("the submodule vendor/lib");
});

test("what a step leaves in submodules reaches no later step, and undoes no commit", async () => {
  const { project } = withSubmodules();
  const leaves = [
    `git clone -q '${project.path("vendor/lib/deep")}' unused`,
    "cd vendor/lib",
    "echo stashed > f; git stash -q",
    "git update-index --skip-worktree f; echo hidden > f",
  ];
  await project.run([shell("a", leaves.join("; "), { scope: ["."] })]);
  project.git(
    "update-index",
    "--cacheinfo",
    `160000,${project.git("-C", "vendor/lib", "rev-parse", "HEAD")},unused`,
  );
  project.git("commit", "-qm", "move it");
  const look = "ls -A unused; git -C vendor/lib stash list; cat vendor/lib/f";
  const summary = await project.run([shell("b", look, { scope: ["."] })]);
  expect([stepOf(summary, "b").result, summary.integrated_head]).toEqual(["unpushed", summary.base]);
});
