import { stringify } from "smol-toml";
import { config, configPath, models, providers } from "../../operations/config.js";
import { defaultConfig } from "../../operations/config-defaults.js";
import { addProvider, type ConfigChange, initConfig, setConfig } from "../../operations/config-write.js";
import { quote, Refusal, suggest } from "../../operations/errors.js";
import { EXIT, type Handler, type Invocation } from "../invocation.js";
import { writeLines } from "../output.js";
import { plain, table } from "../terminal.js";

const PROVIDER_OPTIONS = {
  kind: "kind",
  auth_mode: "authMode",
  base_url: "baseUrl",
  api_key_env: "apiKeyEnv",
  model: "model",
  program: "program",
};

/** Text even when piped, for `horde config > file` and `$(horde config path)`. */
function printText(invocation: Invocation, key: string, text: string): void {
  const isAsked = invocation.flag("json") || invocation.text("format") === "json";
  writeLines(process.stdout, [isAsked ? JSON.stringify({ [key]: text }, null, 2) : text.trimEnd()]);
}

async function printSetting(invocation: Invocation, key?: string): Promise<void> {
  const value = await config({ ...invocation.place, key });
  const isTable = typeof value === "object" && value !== null && !Array.isArray(value);
  const text = isTable ? stringify(value).trim() : typeof value === "string" ? value : JSON.stringify(value);
  await invocation.print(value, () => [value === null ? `${key} is not set.` : plain(text)]);
}

const printChange = (invocation: Invocation, change: ConfigChange, unchanged: string): Promise<void> =>
  invocation.print(change, () => [change.written ? `Wrote ${change.file}` : `${change.file} ${unchanged}`]);

const printTable = (
  invocation: Invocation,
  result: unknown,
  titles: string[],
  rows: string[][],
): Promise<void> =>
  invocation.print(result, (colors) => table([titles.map(colors.dim), ...rows.map((row) => row.map(plain))]));

/** By usage. A word in capitals is an operand. */
const ACTIONS: Record<string, (invocation: Invocation, ...operands: string[]) => void | Promise<void>> = {
  init: (invocation) =>
    printChange(invocation, initConfig(invocation.place), "exists, and was left as it is."),
  show: (invocation) => printSetting(invocation),
  path: (invocation) => printText(invocation, "file", configPath(invocation.place)),
  "get KEY": printSetting,
  "set KEY VALUE": async (invocation, key, value) =>
    printChange(invocation, await setConfig({ ...invocation.place, key, value }), "has that value already."),
  async "provider add NAME"(invocation, name) {
    const given = Object.entries(PROVIDER_OPTIONS).map(([key, option]) => [key, invocation.text(option)]);
    const change = await addProvider({ ...invocation.place, name, provider: Object.fromEntries(given) });
    await invocation.print(change, (colors) => [
      `Wrote ${change.file}`,
      `Give it a role with ${colors.cyan(invocation.horde("config", "set", "executors.worker.provider", name))}`,
    ]);
  },
  async "provider list"(invocation) {
    const listed = await providers(invocation.place);
    const rows = listed.map(({ name, kind, model, base_url, program, api_key_env, key_is_set }) => [
      name,
      kind ?? "none found",
      model ?? "",
      base_url ?? program ?? "",
      api_key_env ? `${api_key_env} is ${key_is_set ? "set" : "not set"}` : "",
    ]);
    await printTable(invocation, listed, ["PROVIDER", "KIND", "MODEL", "AT", "KEY"], rows);
  },
  async models(invocation) {
    const listed = await models(invocation.place);
    const rows = listed.map(({ role, provider, kind, model }) => [
      role,
      provider,
      kind ?? "none found",
      model ?? "the provider's choice",
    ]);
    await printTable(invocation, listed, ["ROLE", "PROVIDER", "KIND", "MODEL"], rows);
  },
};

const wordsOf = (usage: string): string[] => usage.split(" ").filter((word) => /^[a-z]/.test(word));

export const configCommand: Handler = async (invocation) => {
  const { args } = invocation;
  const usages = Object.keys(ACTIONS);
  const usage = usages.find((each) => wordsOf(each).every((word, at) => word === args[at]));
  if (
    usage !== "provider add NAME" &&
    Object.values(PROVIDER_OPTIONS).some((option) => invocation.text(option))
  )
    throw new Refusal(
      "those options describe a new provider",
      "use them with `horde config provider add NAME`",
    );
  if (args.length === 0) printText(invocation, "defaults", defaultConfig());
  else if (usage === undefined) {
    const typed = args.slice(0, args[0] === "provider" ? 2 : 1).join(" ");
    const names = usages.map((each) => wordsOf(each).join(" "));
    throw new Refusal(
      `horde config has no action ${quote(typed)}`,
      suggest(typed, names, `use one of ${names.join(", ")}`),
    );
  } else if (args.length !== usage.split(" ").length)
    throw new Refusal(
      `horde config ${wordsOf(usage).join(" ")} was given the wrong number of words`,
      `write it as: horde config ${usage}`,
    );
  else await ACTIONS[usage]!(invocation, ...args.slice(wordsOf(usage).length));
  return EXIT.fine;
};
