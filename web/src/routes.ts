import { type Query, withQuery } from "./api";

export interface Visit {
  /** The second part of the path, as in #/runs/ID. */
  id: string;
  query: URLSearchParams;
  /** Aborts when the visitor leaves the page. */
  signal: AbortSignal;
}

export const link = (page: string, query?: Query): string => withQuery(`#/${page}`, query);
export const runLink = (id: string, query?: Query): string => link(`runs/${encodeURIComponent(id)}`, query);

export function go(address: string): void {
  if (location.hash === address) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = address;
}

/** Records a choice in the address without drawing the page again. */
export const remember = (address: string): void => history.replaceState(null, "", address);

export function currentRoute(): { page: string; id: string; query: URLSearchParams } {
  const [, page, id = "", query] = /^#\/([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this takes a stray percent sign.
  return {
    page: page || "runs",
    id: new URLSearchParams(`id=${id}`).get("id")!,
    query: new URLSearchParams(query),
  };
}
