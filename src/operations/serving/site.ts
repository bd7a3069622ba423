import type { Runs } from "../../store/runs.js";
import type { Store } from "../../store/store.js";
import type { WorkItems } from "../../store/work-items.js";
import { stampOf } from "../file-stamp.js";
import { withStore } from "../lookup.js";
import { type Place, type PlaceInput, placeOf } from "../operation.js";
import { type Offering, readOffering, sourcesOf } from "./offering.js";

export interface Bounds {
  /** Work items that run at once. The others wait in the queue. */
  maxItems: number;
  /** Tasks that run at once. A request for another is refused. */
  maxRuns: number;
}

export const DEFAULT_BOUNDS: Bounds = { maxItems: 4, maxRuns: 64 };

/** One repository as it is served: an open store, and its files as they were last read. */
export class Site {
  readonly runs: Runs;
  readonly items: WorkItems;
  /** The ids of the tasks that this process is about to store. */
  readonly starting = new Set<string>();
  offering!: Offering;
  #reading: { stamp: string; done: Promise<void> } | undefined;

  constructor(
    readonly place: Place,
    readonly store: Store,
    readonly bounds: Bounds,
  ) {
    this.runs = store.runs(place.repo);
    this.items = store.workItems(place.repo);
  }

  /** What the other operations take to work in the same place. */
  get input(): Required<PlaceInput> {
    return { repo: this.place.start, dataDir: this.place.dataDir, env: this.place.env };
  }

  /** Reads the files again if any has changed. */
  async refresh(): Promise<Offering> {
    const stamp = stampOf(sourcesOf(this.place));
    if (this.#reading?.stamp !== stamp) {
      const read = async (): Promise<void> => {
        this.offering = await readOffering(this.place, this.offering);
      };
      this.#reading = { stamp, done: (this.#reading?.done ?? Promise.resolve()).then(read, read) };
    }
    await this.#reading.done;
    return this.offering;
  }
}

export function withSite<T>(
  input: PlaceInput,
  work: (site: Site) => T | Promise<T>,
  bounds: Bounds,
): Promise<T> {
  const place = placeOf(input);
  return withStore(place, async (store) => {
    const site = new Site(place, store, bounds);
    await site.refresh();
    return work(site);
  });
}
