import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { shell } from "../support/project.js";
import { checkRun } from "./hub.js";
import { DELIVER, deliveryProject, errorOf, WRITE } from "./stand-in.js";

function signWithSsh(project) {
  const key = project.path("../key");
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
  project.git("config", "gpg.format", "ssh");
  project.git("config", "user.signingkey", key);
  project.git("config", "commit.gpgsign", "true");
  project.git(
    "config",
    "gpg.ssh.allowedSignersFile",
    project.write("../signers", `* ${project.read("../key.pub")}`),
  );
}

test("a pre-push hook can refuse, and then nothing leaves", async () => {
  const { hub, executable, run } = await deliveryProject();
  executable(".git/hooks/pre-push", '#!/bin/sh\necho "refusing $(cat new.txt)"; exit 1\n');
  expect(errorOf(await run(1))).toContain("refusing written");
  expect([hub.git("for-each-ref", "--format=%(refname)"), hub.pulls]).toEqual(["refs/heads/main", []]);
});

test("an ignored hooks folder and a relative origin work, and the hook finds installed packages", async () => {
  const { project, hub, executable } = await deliveryProject();
  executable(
    "node_modules/hooks/pre-push",
    `#!/bin/sh\ncat new.txt node_modules/tool > ${project.root}/seen; touch litter\n`,
  );
  project.git("config", "core.hooksPath", "node_modules/hooks");
  project.git("remote", "set-url", "origin", "../origin.git");
  const install = shell("install", "mkdir node_modules; echo installed > node_modules/tool", {
    needs: ["write"],
  });
  await project.run([WRITE, install, { ...DELIVER, needs: ["install"] }]);
  expect(project.lines("../seen")).toEqual(["written", "installed"]);
  expect([project.git("status", "--porcelain"), hub.merges.length]).toEqual(["?? .horde/", 1]);
});

test("signed copies are pushed, the same ones each time, and the task's branch stays", async () => {
  const { project, hub, resume } = await deliveryProject();
  signWithSsh(project);
  hub.checks = [[checkRun("FAILURE")]];
  const more = shell("more", "echo more > more.txt", { scope: ["more.txt"], needs: ["write"] });
  const { branch, integrated_head } = await project.run([WRITE, more, { ...DELIVER, needs: ["more"] }], {
    code: 1,
  });
  const pushed = hub.tip(branch);
  const log = (format, head) => project.git("log", `--format=${format}`, `main..${head}`);
  expect([log("%G?", pushed), log("%G?", branch)]).toEqual(["G\nG", "N\nN"]);
  expect(log("%T %an %ae %ad %B", pushed)).toBe(log("%T %an %ae %ad %B", integrated_head));
  hub.checks = [[checkRun("SUCCESS")]];
  await resume();
  expect(hub.pulls).toMatchObject([{ state: "MERGED", head: pushed }]);
  expect((await project.json(["audit", pushed])).verified).toBe(true);
});

test("signing that is turned on later replaces the unsigned push, once the key works", async () => {
  const { project, hub, run, resume } = await deliveryProject();
  hub.checks = [[checkRun("FAILURE")]];
  await run(1);
  hub.checks = [[checkRun("SUCCESS")]];
  signWithSsh(project);
  project.git("config", "user.signingkey", project.path("../missing"));
  expect(errorOf(await resume(1))).toContain("could not sign");
  project.git("config", "user.signingkey", project.path("../key"));
  await resume();
  expect(project.git("log", "-1", "--format=%G?", hub.pulls[0].head)).toBe("G");
});

test("commits that a person merged in from the base are not signed again", async () => {
  const { project, hub, run, resume } = await deliveryProject();
  signWithSsh(project);
  hub.checks = [[checkRun("FAILURE")]];
  const { branch } = await run(1);
  const newer = hub.git("commit-tree", "-p", "main", "-m", "newer", "main^{tree}");
  hub.git("update-ref", "refs/heads/main", newer);
  project.git("switch", "--quiet", branch);
  project.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main");
  project.git("switch", "--quiet", "main");
  hub.checks = [[checkRun("SUCCESS")]];
  await resume();
  expect(hub.git("rev-parse", `${hub.pulls[0].head}^2`)).toBe(newer);
  expect(project.git("log", "--format=%G?", `${newer}..${hub.pulls[0].head}`)).toBe("G\nG");
});

test("an origin that refuses the record fails the step before a pull request is opened", async () => {
  const { hub, run, resume } = await deliveryProject();
  hub.git("config", "receive.hideRefs", "refs/horde");
  expect(errorOf(await run(1))).toContain("record could not be published");
  expect(hub.pulls).toEqual([]);
  hub.git("config", "--unset", "receive.hideRefs");
  await resume();
  expect(hub.merges).toHaveLength(1);
});
