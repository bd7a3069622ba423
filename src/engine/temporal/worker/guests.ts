import { RunOver } from "../link.js";
import { seqOf, taskOf } from "../protocol.js";
import { Guest } from "./guest.js";
import type { Host } from "./host.js";

/** The runs that a worker has in memory. It keeps one for each task. */
export class Guests {
  readonly #byTask = new Map<string, { run: string; guest: Promise<Guest> }>();

  constructor(
    private readonly host: Host,
    /** Resolves once no attempt of that run is left here. */
    private readonly emptied: (run: string) => Promise<void>,
  ) {}

  of(run: string, brief: string): Promise<Guest> {
    const task = taskOf(run);
    const known = this.#byTask.get(task);
    if (known?.run === run) return known.guest;
    if (known && seqOf(known.run) > seqOf(run)) return Promise.reject(new RunOver());
    const guest = this.close(known?.run).then(() => Guest.open(this.host, run, brief));
    this.#byTask.set(task, { run, guest });
    guest.catch(() => this.#byTask.get(task)?.guest === guest && this.#byTask.delete(task));
    return guest;
  }

  has(task: string): boolean {
    return this.#byTask.has(task);
  }

  async close(run: string | undefined): Promise<void> {
    const known = run === undefined ? undefined : this.#byTask.get(taskOf(run));
    if (!known || known.run !== run) return;
    this.#byTask.delete(taskOf(run));
    const guest = await known.guest.catch(() => undefined);
    await this.emptied(run);
    guest?.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#byTask.values()].map(({ run }) => this.close(run)));
  }
}
