import { h } from "../dom";
import { duration } from "../format";
import { region, rows } from "../live";
import { lookOf } from "../states";
import type { Attempt, RunGraph } from "../types";
import { muted } from "../widgets";

/** A shorter wait is the scheduler's own work, and says nothing. */
const NOTABLE_WAIT_MS = 50;

export function waitOf({ waited, started_ms }: Attempt): string | undefined {
  if (!waited || started_ms - waited.from_ms < NOTABLE_WAIT_MS) return undefined;
  return `${waited.why} (${duration(started_ms - waited.from_ms)})`;
}

/** Bars are placed by CSS from these numbers, so the passing of time changes one property and no row. */
function placed(style: string, from: number, to: number | null, text?: string): HTMLElement {
  const element = h("span", { class: style }, text);
  element.style.setProperty("--from", String(from));
  element.style.setProperty("--to", to === null ? "var(--span)" : String(to));
  return element;
}

export function timelineView(onSelect: (step: string, attempt: number) => void) {
  const [axis, list] = [h("div", { class: "axis" }), h("div", { class: "attempts" })];
  const empty = muted("No step has started.");
  let origin = 0;

  const showAxis = region<number>(axis, (span) =>
    [0, span / 2, span].map((ms) => h("span", {}, ms ? duration(ms) : "0")),
  );
  const showRows = rows<Attempt>(list, (attempt) => {
    const { step, number, started_ms, finished_ms, waited } = attempt;
    const { tone, label } = lookOf(attempt.state);
    const wait = waitOf(attempt);
    return h(
      "button",
      { type: "button", class: `attempt ${tone}`, tabindex: -1, onclick: () => onSelect(step, number) },
      h("code", { title: step }, step, number > 1 && ` #${number}`),
      h(
        "span",
        { class: "track" },
        wait && placed("bar idle-time", waited!.from_ms - origin, started_ms - origin),
        placed("bar work", started_ms - origin, finished_ms === null ? null : finished_ms - origin),
      ),
      h(
        "span",
        { class: "outcome" },
        label,
        finished_ms !== null && ` ${duration(finished_ms - started_ms)}`,
      ),
      wait && placed("why", waited!.from_ms - origin, null, wait),
    );
  });

  // One tab stop for the whole list.
  list.addEventListener("keydown", (event) => {
    const current = event.target as Element;
    const next = {
      ArrowDown: current.nextElementSibling,
      ArrowUp: current.previousElementSibling,
      Home: list.firstElementChild,
      End: list.lastElementChild,
    }[event.key];
    if (!next) return;
    event.preventDefault();
    (next as HTMLElement).focus();
  });
  list.addEventListener("focusin", ({ target }) => {
    if (target === list) return;
    list.querySelector('[tabindex="0"]')?.setAttribute("tabindex", "-1");
    (target as HTMLElement).tabIndex = 0;
  });

  return {
    element: h("div", { class: "timeline" }, axis, list, empty),
    show({ attempts, started_ms, now_ms }: RunGraph, isRunning: boolean): void {
      origin = started_ms;
      const end = attempts.reduce(
        (last, each) => Math.max(last, each.finished_ms ?? (isRunning ? now_ms : each.started_ms)),
        origin + 1,
      );
      list.style.setProperty("--span", String(end - origin));
      empty.hidden = attempts.length > 0;
      axis.hidden = !empty.hidden;
      showAxis(end - origin);
      showRows(attempts.toSorted((a, b) => a.started_ms - b.started_ms));
      if (!list.querySelector('[tabindex="0"]')) list.firstElementChild?.setAttribute("tabindex", "0");
    },
  };
}
