import { InvalidFiles, Refusal } from "../operations/errors.js";
import { EXIT, type Invocation } from "./invocation.js";
import { writeLines } from "./output.js";
import { printDiagnostics } from "./views/diagnostics.js";
import { printRefusal } from "./views/refusal.js";

const LINGER_MS = 1000;

const SYSTEM_HINTS: Record<string, string> = {
  ENOSPC: "free some disk space",
  SQLITE_FULL: "free some disk space",
  SQLITE_CORRUPT: "the store is damaged: restore it from a backup, or choose another --data-dir",
  DEPUTY_GONE: "resume the task",
  EACCES: "check the permissions of that path",
  MODULE_NOT_FOUND:
    "better-sqlite3 was installed without its addon; let npm run its install script: npm rebuild better-sqlite3",
  ERR_DLOPEN_FAILED: "the SQLite module was built for another Node.js; install horde again",
};

/** Prints an error with what to do next, and returns the exit code. */
export async function explain(error: unknown, invocation: Invocation | undefined): Promise<number> {
  if (error instanceof InvalidFiles) {
    printDiagnostics(error.diagnostics);
    await invocation?.print({ ok: false, diagnostics: error.diagnostics }, () => []);
    return EXIT.invalid;
  }
  const { message = String(error), code = "", stack } = error as NodeJS.ErrnoException;
  const isRefusal = error instanceof Refusal;
  const hint = isRefusal
    ? error.hint
    : (SYSTEM_HINTS[code] ??
      "if the cause is not clear, run it again with HORDE_DEBUG=1 and report what it prints");
  printRefusal(message, hint);
  if (process.env.HORDE_DEBUG && stack) writeLines(process.stderr, [stack]);
  const exit = isRefusal && error.kind === "invalid" ? EXIT.invalid : EXIT.failed;
  // Whatever a fault has left open must not keep alive a command that has given up.
  setTimeout(() => process.exit(exit), LINGER_MS).unref();
  return exit;
}
