import { expect, test } from "vitest";
import { matchOrigin } from "../../src/steps/delivery/target.js";
import { DELIVER, deliveryProject, WRITE } from "./stand-in.js";

const RUN = ["run", "flow", "--objective", "the goal"];

test.each([
  ["https://github.com/Acme/Shop.git", "github.com/acme/shop"],
  ["https://user:secret@git.example:8443/acme/shop/", "git.example:8443/acme/shop"],
  ["ssh://git@ssh.github.com:443/acme/shop.git", "github.com/acme/shop"],
  ["git@git.example:acme/shop.git", "git.example/acme/shop"],
  ["work:acme/shop", "acme/shop"],
  ["/srv/git/any:thing.git", "acme/shop"],
  ["file:///srv/git/other.git", "acme/shop"],
])("the origin %s is %s for gh", (url, expected) => {
  expect(matchOrigin("acme/shop", url, {})).toBe(expected);
});

test.each([
  ["acme/shop", "https://user:secret@git.example/acme/shop-2.git"],
  ["acme/shop", "git@git.example:other/acme/shop.git"],
  ["other.example/acme/shop", "https://git.example/acme/shop"],
])("%s is not %s", (repository, url) => {
  expect(() => matchOrigin(repository, url, {})).toThrow(/but origin is git\.example\/[\w/-]+$/);
});

test.each([
  [{ enabled: false }, "not enabled"],
  [{ base: undefined }, "has no base"],
  [{ base: "trunk" }, 'no branch "trunk"'],
  [{ repository: undefined }, "has no repository"],
  [{ repository: "acme/other" }, "origin is github.localhost/acme/shop"],
  [{ program: "no-such-gh" }, "was not found"],
])("%o is refused before anything starts, and a dry run warns", async (settings, message) => {
  const { project } = await deliveryProject(settings);
  project.template("flow", [WRITE, DELIVER]);
  expect(await project.horde(...RUN)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  expect(project.git("branch", "--list", "horde/*")).toBe("");
  expect((await project.json([...RUN, "--dry-run"])).warnings.join()).toContain(message);
});

test("unpushed commits are delivered only with --base", async () => {
  const { project, hub } = await deliveryProject();
  project.commit({ "private.txt": "mine\n" });
  project.template("flow", [WRITE, DELIVER]);
  expect(await project.horde(...RUN)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("origin lacks"),
  });
  await project.json([...RUN, "--base", "HEAD"]);
  expect(hub.git("show", "main:private.txt")).toBe("mine");
});

test("a clone that is behind origin is accepted, and its refs stay", async () => {
  const { project, hub, run } = await deliveryProject();
  hub.git(
    "update-ref",
    "refs/heads/main",
    hub.git("commit-tree", "-p", "main", "-m", "newer", "main^{tree}"),
  );
  await run();
  expect([hub.merges.length, project.git("rev-parse", "origin/main")]).toEqual([
    1,
    project.git("rev-parse", "main"),
  ]);
});
