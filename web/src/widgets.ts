import { ApiError } from "./api";
import { type Child, fill, h } from "./dom";
import { withoutAnsi } from "./format";
import { lookOf } from "./states";
import type { Diagnostic } from "./types";

export function badge(state: string): HTMLElement {
  const { tone, label } = lookOf(state);
  return h("span", { class: `badge ${tone}` }, label);
}

export const muted = (...text: Child[]): HTMLElement => h("p", { class: "muted" }, text);

/** Focusable, so that the keyboard can scroll it. */
export const textBlock = (text: string): HTMLElement => h("pre", { tabindex: 0 }, withoutAnsi(text));

export const note = (tone: "bad" | "wait", text: string): HTMLElement =>
  h("div", { class: `note ${tone}` }, withoutAnsi(text));

export function diagnostic({
  severity,
  code,
  message,
  file,
  line,
  column,
  hint,
  excerpt,
}: Diagnostic): HTMLElement {
  return h(
    "div",
    { class: `note ${lookOf(severity).tone}` },
    h("strong", {}, `${severity}[${code}]: `),
    message,
    file && h("div", {}, h("code", {}, [file, line, column].filter(Boolean).join(":"))),
    excerpt && textBlock(excerpt),
    hint && h("div", {}, `Hint: ${hint}`),
  );
}

export function failure(error: unknown): HTMLElement {
  const known = error instanceof ApiError ? error : new ApiError(0, String(error), "reload the page");
  return h(
    "div",
    { role: "alert" },
    h(
      "div",
      { class: "note bad" },
      h("strong", {}, known.error),
      known.hint && h("div", {}, `Hint: ${known.hint}`),
    ),
    known.diagnostics.map(diagnostic),
  );
}

/** Shows what `load` gives once it has, or why it failed. */
export function loaded(load: () => Promise<Child>): HTMLElement {
  const holder = h("div", { class: "stack" }, muted("Loading…"));
  load().then(
    (content) => fill(holder, content),
    (error) => fill(holder, failure(error)),
  );
  return holder;
}

/** A handler that ignores repeats while it is under way, and shows a refusal in `outlet`. */
export function action(outlet: Element, act: () => Promise<unknown>): (event: Event) => Promise<void> {
  let isBusy = false;
  return async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    fill(outlet);
    try {
      await act();
    } catch (error) {
      fill(outlet, failure(error));
      outlet.scrollIntoView({ block: "nearest" });
    }
    isBusy = false;
  };
}

export function submit(act: () => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    act();
  };
}

export const button = (label: string, onclick: (event: Event) => unknown, style?: "primary" | "danger") =>
  h("button", { type: "button", class: style, onclick }, label);

export const field = (label: string, control: HTMLElement): HTMLElement =>
  h("label", { class: "field" }, h("span", {}, label), control);

export const choice = (values: string[], chosen: string | null): HTMLSelectElement =>
  h(
    "select",
    {},
    h("option", { value: "" }, "all"),
    values.map((value) => h("option", { selected: value === chosen }, value)),
  );

/** Entries without a value are left out. */
export const facts = (entries: Record<string, Child>): HTMLElement =>
  h(
    "dl",
    { class: "facts" },
    Object.entries(entries).map(([name, value]) =>
      value ? h("div", {}, h("dt", {}, name), h("dd", {}, value)) : null,
    ),
  );

export const panel = (title: string, ...content: Child[]): HTMLElement =>
  h("section", { class: "panel stack", "aria-label": title }, h("h2", {}, title), content);

export const table = (headings: string[], body: HTMLElement): HTMLElement =>
  h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        headings.map((heading) => h("th", { scope: "col" }, heading)),
      ),
    ),
    body,
  );

export const row = (...cells: Child[]): HTMLElement =>
  h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );

export function diffBlock(diff: string): HTMLElement {
  const toneOf = (line: string): string | undefined =>
    /^(diff |index |new file |deleted file |--- |\+\+\+ |@@)/.test(line)
      ? "muted"
      : { "+": "added", "-": "removed" }[line[0]!];
  const lines = diff.split(/(?<=\n)/);
  // An element for each line of a generated file would stall the page.
  if (lines.length > 5000) return textBlock(diff);
  return h(
    "pre",
    { tabindex: 0 },
    lines.map((line) => h("span", { class: toneOf(line) }, line)),
  );
}
