import { quote, Refusal } from "../operations/errors.js";
import { parseArgs } from "../operations/parse-args.js";
import type { Values } from "../operations/values.js";
import { isOnTerminal, printLines } from "./output.js";
import { type Colors, shellWord } from "./terminal.js";

export const EXIT = { fine: 0, failed: 1, invalid: 2, waiting: 3, interrupted: 130 } as const;

const flagOf = (name: string): string =>
  `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

/** A parsed command line. All its values are text, exactly as typed. */
export class Invocation {
  constructor(
    readonly args: string[],
    private readonly options: Record<string, string[] | true>,
    private readonly otherFormats: string[] = [],
  ) {}

  flag(name: string): boolean {
    return this.options[name] === true;
  }

  texts(name: string): string[] {
    const values = this.options[name];
    return Array.isArray(values) ? values : [];
  }

  text(name: string): string | undefined {
    if (this.texts(name).length > 1)
      throw new Refusal(`${flagOf(name)} is given more than once`, "give it once");
    return this.texts(name)[0];
  }

  number(name: string): number | undefined {
    const text = this.text(name);
    if (text === undefined || /^-?\d+(\.\d+)?$/.test(text))
      return text === undefined ? undefined : Number(text);
    throw new Refusal(`${flagOf(name)} takes a number, not ${quote(text)}`, "give a number");
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[]): Choice | undefined {
    const text = this.text(name) as Choice | undefined;
    if (text === undefined || choices.includes(text)) return text;
    throw new Refusal(`${flagOf(name)} cannot be ${quote(text)} here`, `use one of ${choices.join(", ")}`);
  }

  get place(): { repo?: string; dataDir?: string } {
    return { repo: this.text("repo"), dataDir: this.text("dataDir") };
  }

  get task(): { repo?: string; dataDir?: string; task: string } {
    return { ...this.place, task: this.args[0]! };
  }

  /** What a template is compiled with. */
  get values(): Values {
    const inputs = new Map<string, string>();
    const args = this.text("args");
    for (const [flag, pair] of ["input", "var"].flatMap((name) =>
      this.texts(name).map((text) => [name, text] as const),
    )) {
      const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
      if (name === undefined)
        throw new Refusal(
          `--${flag} ${quote(pair)} is not of the form NAME=VALUE`,
          `write it as in --${flag} env=staging`,
        );
      if (flag === "input" && inputs.has(name))
        throw new Refusal(`the input ${quote(name)} is given more than once`, "give it once");
      inputs.set(name, value!);
    }
    return {
      objective: this.text("objective"),
      objectiveFile: this.text("objectiveFile"),
      varFile: this.text("varFile"),
      args: args === undefined ? undefined : parseArgs(args),
      argsFile: this.text("argsFile"),
      inputs: inputs.size > 0 ? Object.fromEntries(inputs) : undefined,
    };
  }

  get format(): string {
    const format = this.choice("format", ["text", "json", ...this.otherFormats]);
    if (format && format !== "json" && this.flag("json"))
      throw new Refusal(`--json and --format ${format} contradict each other`, "use one of them");
    return format ?? (this.flag("json") || !isOnTerminal() ? "json" : "text");
  }

  get wantsJson(): boolean {
    return this.format === "json";
  }

  /** A horde command to suggest, for the same data folder as this one. */
  horde(...words: string[]): string {
    const dataDir = this.text("dataDir");
    return ["horde", ...words, ...(dataDir === undefined ? [] : ["--data-dir", dataDir])]
      .map(shellWord)
      .join(" ");
  }

  /** Prints a result: as JSON when piped, as text on a terminal. */
  async print(result: unknown, asText: (colors: Colors) => string[] | Promise<string[]>): Promise<void> {
    if (this.wantsJson) return printLines([JSON.stringify(result, null, 2)]);
    const { colorsFor } = await import("./colors.js");
    printLines(await asText(colorsFor(process.stdout)));
  }
}

/** Returns the exit code. */
export type Handler = (invocation: Invocation) => Promise<number>;
