import type { Runner } from "../process/runner.js";
import { shortened } from "./failure.js";

const MOST_CHARACTERS = 600;

/** What an agent said and did, for people. The events file keeps what is cut here. */
export class Transcript {
  constructor(private readonly runner: Pick<Runner, "log" | "masker">) {}

  say(text: string): void {
    this.runner.log(text);
  }

  note(label: string, detail: string): void {
    const shown = shortened(this.runner.masker.text(detail).trim(), MOST_CHARACTERS);
    if (shown) this.runner.log(`[${label}] ${shown.replaceAll("\n", "\n  ")}`);
  }
}
