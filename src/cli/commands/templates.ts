import { eject } from "../../operations/eject.js";
import { quote, Refusal } from "../../operations/errors.js";
import { templates } from "../../operations/templates.js";
import { EXIT, type Handler } from "../invocation.js";
import { brief, fittedTable, plain, shellWord } from "../terminal.js";

const ejectCommand: Handler = async (invocation) => {
  const [action, name] = invocation.args;
  const hint = "to copy a built-in, write as in: horde templates eject nextjs";
  if (action !== "eject") throw new Refusal(`horde templates has no action ${quote(action!)}`, hint);
  if (name === undefined) throw new Refusal("horde templates eject is missing its name", hint);
  const ejected = await eject({ ...invocation.place, name });
  await invocation.print(ejected, (colors) => [
    `${colors.green("✓")} Wrote ${ejected.file}, which now overrides the built-in`,
    `Edit it, raise its version, then: horde validate ${ejected.name}`,
  ]);
  return EXIT.fine;
};

export const templatesCommand: Handler = async (invocation) => {
  if (invocation.args.length > 0) return ejectCommand(invocation);
  const found = await templates(invocation.place);
  await invocation.print(found, (colors) => {
    const rows = found.map(({ name, version, source, overrides, description, broken }) => [
      plain(name),
      brief(version ?? "", 20),
      plain(source) + (overrides ? " (overrides the built-in)" : ""),
      broken ? `has errors: see horde validate ${shellWord(name)}` : (description ?? ""),
    ]);
    return fittedTable([["NAME", "VERSION", "SOURCE", "DESCRIPTION"].map(colors.dim), ...rows]);
  });
  return EXIT.fine;
};
