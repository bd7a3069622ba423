/** Runs asynchronous jobs one at a time, in the order they were asked for. */
export class Turns {
  #last: Promise<unknown> = Promise.resolve();

  take<T>(job: () => Promise<T>): Promise<T> {
    const result = this.#last.then(job);
    this.#last = result.catch(() => {});
    return result;
  }
}

/** Runs a job one at a time, each time for all who have asked since it last began. */
export class Rounds<Item, Result> {
  readonly #turns = new Turns();
  #next: { items: Item[]; result: Promise<Result> } | undefined;

  constructor(private readonly job: (items: Item[]) => Promise<Result>) {}

  join(item: Item): Promise<Result> {
    const items = this.#next?.items ?? [];
    items.push(item);
    this.#next ??= {
      items,
      result: this.#turns.take(() => {
        this.#next = undefined;
        return this.job(items);
      }),
    };
    return this.#next.result;
  }
}
