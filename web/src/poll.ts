import { ApiError } from "./api";
import { fill, h } from "./dom";
import { region } from "./live";
import { failure } from "./widgets";

interface Poll {
  /** Says so when what is on the page could not be brought up to date. */
  notice: HTMLElement;
  refresh(): Promise<void>;
}

const RETRY_MS = 2000;

/** Calls `load` until `signal` aborts, one call at a time. It returns the milliseconds until the next. */
export function poll(signal: AbortSignal, load: () => Promise<number>): Poll {
  const notice = h("div");
  const report = region<ApiError | null>(notice, (error) => error && failure(error));
  let timer: number | undefined;
  let latest = Promise.resolve();

  async function once(): Promise<void> {
    clearTimeout(timer);
    if (signal.aborted) return;
    let delay = RETRY_MS;
    try {
      delay = await load();
      report(null);
    } catch (error) {
      if (!(error instanceof ApiError)) return fill(notice, failure(error));
      report(error);
      if (error.status === 401 || error.status === 403) return;
    }
    timer = window.setTimeout(() => document.hidden || refresh(), delay);
  }

  function refresh(): Promise<void> {
    latest = latest.then(once);
    return latest;
  }

  document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  void refresh();
  return { notice, refresh };
}
