import { templates } from "../../operations/templates.js";
import { EXIT, type Handler } from "../invocation.js";
import { brief, fittedTable, plain, shellWord } from "../terminal.js";

export const templatesCommand: Handler = async (invocation) => {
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
