import { cac } from "cac";
import { quote, Refusal, suggest } from "../operations/errors.js";
import { COMMANDS } from "./catalogue.js";
import { Invocation } from "./invocation.js";
import { outliving, writeResult } from "./output.js";
import { type CommandSpec, formatOptions, PLACE_OPTIONS } from "./specs/spec.js";

/** Put before every value. cac would make `007` a number and `-x` an option, and no argument can hold this. */
const AS_TEXT = "\0";

const nameOf = ({ usage }: CommandSpec): string => usage.split(" ")[0]!;
const optionsOf = (spec: CommandSpec) => [
  ...(spec.options ?? []),
  ...(spec.raw ? [] : formatOptions(spec.formats)),
  ...PLACE_OPTIONS,
];
const spellingsOf = (flags: string): string[] => flags.split(/,? /).filter((word) => word.startsWith("-"));

/** Sorts the words into operands and options, and marks each value as text. */
function separate(argv: string[], specs: CommandSpec[]): { operands: string[]; options: string[] } {
  const known = specs.flatMap(optionsOf).map(([flags]) => flags);
  const valued = new Set(known.filter((flags) => flags.includes("<")).flatMap(spellingsOf));
  const spellings = new Set(known.flatMap(spellingsOf));
  const [operands, options]: [string[], string[]] = [[], []];
  const words = [...argv];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, flag, inline] = /^(--?[A-Za-z][\w.-]*)(?:=(.*))?$/s.exec(word) ?? [];
    if (word === "--") operands.push(...words.splice(0));
    else if (flag === undefined) operands.push(word);
    else if (!valued.has(flag)) options.push(word);
    else if (inline !== undefined || (words.length > 0 && !spellings.has(words[0]!)))
      options.push(`${flag}=${AS_TEXT}${inline ?? words.shift()}`);
    else
      throw new Refusal(
        `${flag} needs a value`,
        `write it as ${known.find((flags) => spellingsOf(flags).includes(flag))}`,
      );
  }
  return { operands, options };
}

function checkUsage(spec: CommandSpec, operands: string[], options: string[]): void {
  const name = nameOf(spec);
  const help = `see \`horde ${name} --help\``;
  const spellings = optionsOf(spec).flatMap(([flags]) => spellingsOf(flags));
  for (const option of options) {
    const flag = option.split("=")[0]!;
    if (!spellings.includes(flag))
      throw new Refusal(`horde ${name} has no option ${flag}`, suggest(flag, spellings, help));
    if (flag !== option && !option.includes(AS_TEXT)) throw new Refusal(`${flag} takes no value`, help);
  }
  const expected = spec.usage.split(" ").slice(1);
  const missing = expected[operands.length];
  if (missing?.startsWith("<"))
    throw new Refusal(
      `horde ${spec.usage} is missing its ${missing.slice(1, -1)}`,
      `for example: ${spec.examples[0]}`,
    );
  const extra = operands[expected.length];
  if (extra !== undefined)
    throw new Refusal(
      `horde ${spec.usage} has no use for ${quote(extra)}`,
      `quote text that has spaces, as in: ${spec.examples[0]}`,
    );
}

/** Undefined once help or the version has been printed. */
export function parseArguments(
  argv: string[],
  version: () => string,
): { spec: CommandSpec; invocation: Invocation } | undefined {
  // Options may stand before the command, and then any command's may be meant.
  const leading = COMMANDS.filter((candidate) => nameOf(candidate) === argv[0]);
  const first = separate(argv, leading.length > 0 ? leading : COMMANDS);
  const asksForHelp =
    first.operands[0] === "help" || first.options.some((option) => option === "--help" || option === "-h");
  const name = first.operands[first.operands[0] === "help" ? 1 : 0];
  const spec = COMMANDS.find((candidate) => nameOf(candidate) === name);
  if (name !== undefined && !spec)
    throw new Refusal(
      `there is no command ${quote(name)}`,
      suggest(name, COMMANDS.map(nameOf), "see `horde --help`"),
    );
  if (!spec && !asksForHelp && first.options.length > 0) {
    if (!["--version", "-v", "-V"].includes(first.options[0]!))
      throw new Refusal("a command is missing", "see `horde --help`");
    return void writeResult(`${version()}\n`);
  }

  const cli = cac("horde");
  for (const each of spec ? [spec] : COMMANDS) {
    const command = cli.command(each.usage, each.description);
    for (const [flags, description] of optionsOf(each)) command.option(flags, description);
    for (const example of each.examples) command.example(`  ${example}`);
  }
  if (!spec || asksForHelp) {
    const about =
      spec?.description ?? "Compile a workflow template into a hashed plan, and run it with coding agents";
    const closing =
      'A <task> is an id, the start of one, or "last". `horde <command> --help` has options and examples.';
    cli.help((sections) => [
      { body: about },
      ...sections.slice(1).filter(({ title }) => !title?.startsWith("For more")),
      ...(spec ? [] : [{ body: closing }]),
    ]);
    outliving(process.stdout);
    (spec ? cli.commands[0]! : cli.globalCommand).outputHelp();
    return undefined;
  }

  const words = separate(argv, [spec]);
  const operands = words.operands.slice(1);
  checkUsage(spec, operands, words.options);
  const { options } = cli.parse(["", "", name!, ...words.options], { run: false });
  const values = Object.entries(options).map(([key, value]) => {
    const given = [value].flat();
    return [key, given.includes(true) ? true : given.map((text: string) => text.slice(AS_TEXT.length))];
  });
  return { spec, invocation: new Invocation(operands, Object.fromEntries(values), spec.formats) };
}
