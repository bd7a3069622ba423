import { mkdirSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Database, Statement } from "better-sqlite3";
import type { Json } from "../plan/plan.js";

/** What another process asks of a task's owner. */
export type Request =
  | { kind: "cancel" }
  /** `token` is the hash of the worker's token. */
  | { kind: "worker"; token: string; operation: string; input: unknown }
  | { kind: "decision"; step?: string; approved: boolean; note?: string; by: string }
  | { kind: "answer"; question: string; answer: string; by: string }
  | { kind: "add_steps"; steps: unknown[] };

export type Answer = { value: Json } | { refusal: { message: string; hint: string } };

const BELL = "bell";
const POLL_MS = 100;

/** Only a task's owner may change it. Others post requests here, and the owner answers them. */
export class Inbox {
  readonly #open: Statement;
  readonly #answer: Statement;

  constructor(
    private readonly database: Database,
    private readonly task: number,
    private readonly folder: string,
  ) {
    this.#open = database.prepare(
      "SELECT id, request FROM inbox WHERE task = ? AND answer IS NULL ORDER BY id",
    );
    this.#answer = database.prepare("SELECT answer FROM inbox WHERE id = ?").pluck();
  }

  post(request: Request): number {
    const { lastInsertRowid } = this.database
      .prepare("INSERT INTO inbox (task, request) VALUES (?, ?)")
      .run(this.task, JSON.stringify(request));
    mkdirSync(join(this.folder, BELL), { recursive: true });
    writeFileSync(join(this.folder, BELL, "ring"), "");
    return Number(lastInsertRowid);
  }

  answerTo(id: number): Answer | undefined {
    const answer = this.#answer.get(id) as string | null | undefined;
    return answer ? JSON.parse(answer) : undefined;
  }

  withdraw(id: number): void {
    this.database.prepare("DELETE FROM inbox WHERE id = ?").run(id);
  }

  open(): { id: number; request: Request }[] {
    return (this.#open.all(this.task) as { id: number; request: string }[]).map(({ id, request }) => ({
      id,
      request: JSON.parse(request),
    }));
  }

  /** What `handle` journals and its answer reach the disk together, so no request is carried out twice. */
  answer(id: number, handle: () => Answer): void {
    const answer = (): void => {
      const isOpen = this.database.prepare("SELECT 1 FROM inbox WHERE id = ? AND answer IS NULL").get(id);
      if (isOpen)
        this.database.prepare("UPDATE inbox SET answer = ? WHERE id = ?").run(JSON.stringify(handle()), id);
    };
    this.database.transaction(answer).immediate();
  }

  /** Calls `look` whenever there may be a request. Returns the function that stops that. */
  listen(look: () => void): () => void {
    const timer = setInterval(look, POLL_MS);
    let bell: ReturnType<typeof watch> | undefined;
    try {
      mkdirSync(join(this.folder, BELL), { recursive: true });
      bell = watch(join(this.folder, BELL), look).on("error", () => {});
    } catch {
      // The system has no watches left. The timer alone is only slower.
    }
    return () => {
      clearInterval(timer);
      bell?.close();
    };
  }
}
