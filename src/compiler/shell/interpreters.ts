/** Which words of a command line are run as a program, in which a value would be code. */

/** Stands for a value inside a word. No argument can hold this character itself. */
export const HOLE = "\0";

const SHELL = /^(sh|bash|zsh|dash|ash|ksh)$/;
const SHELL_OPTION_WITH_VALUE = /^([-+][a-zA-Z]*[oO]|--rcfile|--init-file)$/;

interface Language {
  name: RegExp;
  /** The option whose value is program text. */
  flag: RegExp;
  /** Other options that take a value. */
  valued?: RegExp;
}

const LANGUAGES: Language[] = [
  {
    name: /^(node|nodejs|bun|tsx|ts-node)$/,
    flag: /^(-[ep]+$|--eval\b|--print\b)/,
    valued: /^(-r|-C|--require|--import|--loader|--input-type|--conditions|--env-file)$/,
  },
  { name: /^deno$/, flag: /^eval$/ },
  { name: /^(python|pypy)[\d.]*$/, flag: /^-[BdEiIOqsSuv]*c/, valued: /^-[WX]$/ },
  { name: /^perl[\d.]*$/, flag: /^-[0-9alnpstTw]*(i[.\w~]*?)?[eE]/, valued: /^-I$/ },
  { name: /^ruby[\d.]*$/, flag: /^-[alnpsw]*e/, valued: /^-[IrC]$/ },
  { name: /^php[\d.]*$/, flag: /^-[rBRE]/, valued: /^-[dc]$/ },
  { name: /^(lua[\d.]*|Rscript|osascript|julia|elixir)$/, flag: /^(-e|--eval\b)/ },
  { name: /^(fish|csh|tcsh|nu)$/, flag: /^(-[il]*c|--command\b)/ },
  { name: /^(pwsh|powershell)$/, flag: /^-c(ommand)?$/i },
  { name: /^npx$/, flag: /^(-c|--call\b)/, valued: /^(-p|--package)$/ },
  { name: /^env$/, flag: /^(-[iv]*S|--split-string\b)/ },
];

/** These join their arguments, or the one after `-c`, into a line for another shell. */
const RUNS_ARGUMENTS = /^(ssh|trap|watch|parallel)$/;
const RUNS_DASH_C = /^(su|runuser|flock|script)$/;
const AWK = /^[gmn]?awk$/;

/** These run the rest of their command line as it is. */
const WRAPPER = /^(env|exec|command|builtin|time|timeout|nice|nohup|setsid|stdbuf|sudo|busybox)$/;
const WRAPPER_OPTION_WITH_VALUE = /^(-[uCgsk]|--unset|--chdir|--signal|--user)$/;
const WRAPPER_ARGUMENT = /^(-|[A-Za-z_]\w*\+?=|[\d.]+[smhd]?$)/;

const nameOf = (word: string): string => word.slice(word.lastIndexOf("/") + 1);

/** The position of the program that is finally run, past assignments and wrappers such as `env`. */
export function programAt(words: readonly string[]): number {
  let at = 0;
  while (at < words.length && (WRAPPER.test(nameOf(words[at]!)) || WRAPPER_ARGUMENT.test(words[at]!))) {
    // A duration may be a value too.
    const takesNext =
      WRAPPER_OPTION_WITH_VALUE.test(words[at]!) || (words[at] === "timeout" && words[at + 1] === HOLE);
    at += takesNext ? 2 : 1;
  }
  return at;
}

interface Program {
  /** The words that are program text. */
  text: number[];
  readsStdin?: boolean;
}

function shellProgram(words: readonly string[], from: number): Program {
  let at = from;
  while (/^[-+]/.test(words[at] ?? "")) at += SHELL_OPTION_WITH_VALUE.test(words[at]!) ? 2 : 1;
  const hasFlag = (flag: RegExp): boolean => words.slice(from, at).some((word) => flag.test(word));
  if (hasFlag(/^-[a-zA-Z]*c[a-zA-Z]*$/)) return { text: [at] };
  return { text: [], readsStdin: at >= words.length || hasFlag(/^-[a-zA-Z]*s/) };
}

function languageProgram({ flag, valued }: Language, words: readonly string[], from: number): Program {
  const text: number[] = [];
  let at = from;
  for (; at < words.length && words[at] !== "-" && words[at] !== "--"; at++) {
    const word = words[at]!;
    const found = flag.exec(word);
    if (found && found[0] !== word) text.push(at);
    else if (found) {
      while (/^--?[a-z][\w=-]*$/.test(words[at + 1] ?? "")) at++;
      text.push(++at);
    } else if (valued?.test(word)) at++;
    else if (!word.startsWith("-") || word === "-m") return { text };
  }
  return { text, readsStdin: text.length === 0 };
}

function awkProgram(words: readonly string[], from: number): Program {
  let at = from;
  for (; words[at]?.startsWith("-"); at += /^-[Fv]$/.test(words[at]!) ? 2 : 1) {
    if (words[at]!.startsWith("-f")) return { text: [] };
  }
  return { text: [at] };
}

function programOf(words: readonly string[], at: number, isCommand: boolean): Program | undefined {
  const name = nameOf(words[at]!);
  // A program that is itself a value could be any shell.
  if (SHELL.test(name) || (isCommand && name === HOLE && words.length > at + 1))
    return shellProgram(words, at + 1);
  const language = LANGUAGES.find((candidate) => candidate.name.test(name));
  if (language) return languageProgram(language, words, at + 1);
  if (!isCommand) return undefined;
  if (AWK.test(name)) return awkProgram(words, at + 1);
  const rest = words.map((_, index) => index).slice(at + 1);
  if (RUNS_DASH_C.test(name)) return { text: rest.filter((index) => /^-\w*c$/.test(words[index - 1]!)) };
  return RUNS_ARGUMENTS.test(name) ? { text: name === "trap" ? [at + 1] : rest } : undefined;
}

export interface ValueInProgram {
  /** The interpreter's name and position, and the position of its program text. */
  name: string;
  at: number;
  text: number;
  /** A POSIX shell that is run directly, so that variables set in front of it reach its script. */
  isOwnShell: boolean;
}

/** The first place where a value would be read as code. Interpreters are also found behind `xargs` and the like. */
export function findValueInProgram(words: readonly string[]): ValueInProgram | undefined {
  const command = programAt(words);
  for (let at = 0; at < words.length; at++) {
    const text = programOf(words, at, at === command)?.text.find((index) => words[index]?.includes(HOLE));
    if (text === undefined) continue;
    const name = nameOf(words[at]!);
    return {
      name: name === HOLE ? "a program that is itself a value" : name,
      at,
      text,
      isOwnShell: at === command && SHELL.test(name),
    };
  }
  return undefined;
}

/** The interpreter's name, if this command runs its standard input. */
export function stdinInterpreter(words: readonly string[]): string | undefined {
  const at = programAt(words);
  return at < words.length && programOf(words, at, true)?.readsStdin ? nameOf(words[at]!) : undefined;
}
