import { init } from "../../operations/init.js";
import { EXIT, type Handler } from "../invocation.js";

export const initCommand: Handler = async (invocation) => {
  const made = await init({ ...invocation.place, name: invocation.args[0] });
  const repo = invocation.text("repo");
  const where = repo === undefined ? [] : ["--repo", repo];
  const next = invocation.horde("run", made.name, ...where, "--objective", "What to change");
  await invocation.print({ ...made, next }, (colors) => [
    `${colors.green("✓")} Wrote ${made.file} (${made.toolchain})`,
    `Next: ${next}`,
  ]);
  return EXIT.fine;
};
