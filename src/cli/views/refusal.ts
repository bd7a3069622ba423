import { colorsFor } from "../colors.js";
import { writeLines } from "../output.js";
import { plain } from "../terminal.js";

export function printRefusal(message: string, hint: string): void {
  const colors = colorsFor(process.stderr);
  writeLines(process.stderr, [
    `${colors.red("error")}: ${plain(message)}`,
    `  ${colors.cyan("hint")}: ${plain(hint)}`,
  ]);
}
