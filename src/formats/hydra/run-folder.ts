/** `.hydra/runs/`, written from the journal. Nothing reads it back. */
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { asText } from "../../plan/expr.js";
import type { Happening, View, ViewedTask } from "../yaml/lowering.js";
import { BACK, EXHAUSTED, GOTO } from "./version-1.js";

const timeOf = (milliseconds: number): string => new Date(milliseconds).toISOString();

/** An id must not lead out of `steps/`. */
const folderNameOf = (id: string): string =>
  id.replace(/^\.+$|[/\\%]/g, (text) => Buffer.from(text).toString("hex").replace(/../g, "%$&"));

class RunFolder {
  readonly #root: string;
  /** By the author's id: the plan's steps that have run as it, in order. */
  readonly #executions = new Map<string, Map<string, number>>();

  constructor({ id, name, created, folder, inputs }: ViewedTask) {
    const stamp = timeOf(created)
      .replace(/\.\d+Z|[-:]/g, "")
      .replace("T", "-");
    this.#root = join(folder, ".hydra", "runs", `${stamp}-${id.slice(0, 6)}`);
    this.#write("meta.json", {
      pipeline_name: name,
      inputs,
      started_at: timeOf(created),
      workdir: folder,
      task: id,
    });
    for (const file of ["events.jsonl", "agent-trace.log"]) this.#write(file, "");
  }

  take(happening: Happening): void {
    const { at } = happening;
    const log = (event: string, fields: object): void =>
      this.#append("events.jsonl", `${JSON.stringify({ ts: timeOf(at), event, ...fields })}\n`);
    if (happening.kind === "ended") {
      const status = happening.succeeded ? "success" : "failure";
      log("pipeline_done", { status, reason: happening.reason });
      this.#write("result.json", { status, finished_at: timeOf(at) });
      return;
    }
    const step = happening.step.name!;
    const iteration = this.#executionOf(step, happening.step.id);
    switch (happening.kind) {
      case "started":
        // The run has gone on, so it has no result yet.
        rmSync(join(this.#root, "result.json"), { force: true });
        log("step_start", { step, iteration, attempt: happening.attempt });
        break;
      case "retried":
        log("retry", { step, attempt: happening.attempt });
        break;
      case "compacted":
        log("compact", { step, pre_tokens: happening.before, post_tokens: happening.after });
        break;
      case "finished":
        this.#finished(happening, iteration, log);
        break;
      case "set": {
        const { [GOTO]: goto, [BACK]: isBack, [EXHAUSTED]: exhausted } = happening.values;
        if (typeof goto === "string")
          log(isBack ? "back_jump" : "route", {
            step,
            goto: goto.split(", "),
            ...(isBack === true && { iteration, exhausted }),
          });
      }
    }
  }

  #finished(
    { step: { name: step }, attempt, outputs, reply, trace }: Extract<Happening, { kind: "finished" }>,
    iteration: number,
    log: (event: string, fields: object) => void,
  ): void {
    const { state, error, usage, turns, session_id, started, finished, number } = attempt;
    const status = state === "succeeded" ? "success" : state === "failed" ? "failure" : state;
    const folder = join("steps", folderNameOf(step!), iteration > 1 ? `run-${iteration}` : "");
    const measured = {
      status,
      duration_ms: finished! - started,
      cost_usd: usage?.cost_usd ?? null,
      num_turns: turns ?? null,
    };
    this.#append("agent-trace.log", `=== ${step}, execution ${iteration}, attempt ${number}\n${trace}\n`);
    this.#write(join(folder, "output.md"), reply ?? asText(outputs.result ?? ""));
    if (outputs.check !== undefined) {
      this.#write(join(folder, "check.txt"), asText(outputs.check));
      log("check", { step, passed: state === "succeeded", verdict: outputs.verdict });
    }
    this.#write(join(folder, "meta.json"), { ...measured, session_id: session_id ?? null, iteration, error });
    log("step_result", { step, iteration, attempt: number, ...measured, error });
  }

  #executionOf(step: string, id: string): number {
    const known = this.#executions.get(step) ?? new Map<string, number>();
    if (!known.has(id)) this.#executions.set(step, known.set(id, known.size + 1));
    return known.get(id)!;
  }

  #pathOf(file: string): string {
    mkdirSync(dirname(join(this.#root, file)), { recursive: true });
    return join(this.#root, file);
  }

  #write(file: string, content: string | object): void {
    writeFileSync(
      this.#pathOf(file),
      typeof content === "string" ? content : `${JSON.stringify(content, null, 2)}\n`,
    );
  }

  #append(file: string, text: string): void {
    appendFileSync(this.#pathOf(file), text);
  }
}

export const view: View = (task) => {
  const folder = new RunFolder(task);
  return (happening) => folder.take(happening);
};
