import type { Git } from "./git.js";

/** The user's value of a setting that horde's own git calls override. */
export async function overriddenSetting(
  git: Git,
  key: string,
  type: "bool" | "path",
): Promise<string | undefined> {
  const values = (await git.text(["config", "--null", `--type=${type}`, "--get-all", key])).split("\0");
  // The list ends with horde's own value and its terminator.
  return values.at(-3);
}
