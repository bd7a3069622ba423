import { templates } from "../../operations/templates.js";
import { EXIT, type Handler } from "../invocation.js";
import { brief, plain, table } from "../terminal.js";

export const templatesCommand: Handler = async (invocation) => {
  const found = await templates(invocation.place);
  await invocation.print(found, (colors) => {
    const rows = found.map(({ name, version, source, overrides, description, broken }) => [
      plain(name),
      brief(version ?? "", 20),
      plain(source) + (overrides ? " (overrides the built-in)" : ""),
      broken ? colors.red(`has errors: ${invocation.horde("validate", name)}`) : brief(description ?? "", 80),
    ]);
    return table([["NAME", "VERSION", "SOURCE", "DESCRIPTION"].map(colors.dim), ...rows]);
  });
  return EXIT.fine;
};
