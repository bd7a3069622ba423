import type { Query } from "../api";
import { h } from "../dom";
import { link } from "../routes";

export const PAGE_SIZE = 50;

/** Links between the pages of a list whose address holds the cursor as `before`. */
export const pager = (page: string, filter: Query, next: string | null): HTMLElement =>
  h(
    "div",
    { class: "line" },
    filter.before && h("a", { href: link(page, { ...filter, before: null }) }, "← Newest"),
    next && h("a", { href: link(page, { ...filter, before: next }) }, "Older →"),
  );
