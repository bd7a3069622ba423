import type { Runner } from "../process/runner.js";

const MOST_CHARACTERS = 600;

/** What an agent said and did, for people. The events file keeps what is cut here. */
export class Transcript {
  constructor(private readonly runner: Pick<Runner, "log" | "masker">) {}

  say(text: string): void {
    this.runner.log(text);
  }

  note(label: string, detail: string): void {
    // Masked before the cut, which could leave half a secret.
    const text = this.runner.masker.text(detail).trim();
    const shown = text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)} [...]` : text;
    if (shown) this.runner.log(`[${label}] ${shown.replaceAll("\n", "\n  ")}`);
  }
}
