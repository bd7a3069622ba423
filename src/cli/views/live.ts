import type { Progress, StepProgress } from "../../operations/progress.js";
import { colorsFor } from "../colors.js";
import { escaped } from "../output.js";
import { brief, type Colors, columnsOf, duration, table, widthOf } from "../terminal.js";
import { markOf, spending } from "./states.js";

const FRAME_MS = 100;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const NAME_WIDTH = 40;
/** When not all steps fit, these are the ones to keep. */
const URGENCY = ["running", "waiting", "failed", "pending", "succeeded", "skipped", "cancelled"];

function detailOf({ state, role, attempt, attempts, why }: StepProgress): string {
  return [state !== "pending" && role, attempt > 1 && `attempt ${attempt} of ${attempts}`, why]
    .filter(Boolean)
    .join(", ");
}

export function frameOf(
  progress: Progress,
  size: { rows: number; columns: number },
  tick: number,
  colors: Colors,
): string[] {
  const { steps } = progress;
  const room = Math.max(1, size.rows - 3);
  const kept = new Set(
    steps.toSorted((a, b) => URGENCY.indexOf(a.state) - URGENCY.indexOf(b.state)).slice(0, room),
  );
  const shown = steps.filter((step) => kept.has(step));
  const names = shown.map(({ name }) => brief(name, Math.min(NAME_WIDTH, size.columns >> 1)));
  const detailWidth = Math.max(2, size.columns - Math.max(...names.map(widthOf)) - 15);
  const rows = shown.map((step, index) => [
    `${step.state === "running" ? colors.cyan(SPINNER[tick % SPINNER.length]) : markOf(step.state, colors)} ${names[index]}`,
    step.elapsed_ms > 0 ? duration(step.elapsed_ms) : "",
    colors.dim(brief(detailOf(step), detailWidth)),
  ]);
  const count = (state: string): number => steps.filter((step) => step.state === state).length;
  const [running, waiting] = [count("running"), count("pending") + count("waiting")];
  const footer = `${steps.length - running - waiting} of ${steps.length} ended, ${running} running, ${waiting} waiting; ${spending(progress)}`;
  return [...table(rows, " "), colors.bold(brief(footer, size.columns - 1))];
}

/** A block at the bottom of the terminal that is redrawn in place. */
export class LiveView {
  readonly #timer = setInterval(() => this.#draw(), FRAME_MS);
  #drawn: string[] = [];
  #tick = 0;

  constructor(
    private readonly stream: NodeJS.WriteStream,
    private readonly progress: () => Progress,
  ) {}

  /** Prints a line that stays, above the block. */
  say(line: string): void {
    this.stream.write(`${this.#erase()}${escaped(line)}\n`);
  }

  stop(): void {
    clearInterval(this.#timer);
    this.stream.write(this.#erase());
  }

  #draw(): void {
    const size = { rows: this.stream.rows || 24, columns: columnsOf(this.stream) };
    const lines = frameOf(this.progress(), size, this.#tick++, colorsFor(this.stream));
    this.stream.write(`${this.#erase()}${lines.join("\n")}\n`);
    this.#drawn = lines;
  }

  #erase(): string {
    // Lines wrap if the window has been narrowed since they were drawn.
    const height = this.#drawn
      .splice(0)
      .reduce((rows, line) => rows + Math.max(1, Math.ceil(widthOf(line) / columnsOf(this.stream))), 0);
    return height > 0 ? `\r\x1b[${height}A\x1b[J` : "";
  }
}
