/** Keeps the page current without disturbing focus, selection or typed text: what has not changed is not touched. */
import { type Child, fill } from "./dom";

const FOCUSABLE = "a, button, input, select, textarea, summary";

function keepingFocus(container: Element, change: () => void): void {
  const focused = document.activeElement;
  const position = container.contains(focused)
    ? [...container.querySelectorAll(FOCUSABLE)].indexOf(focused!)
    : -1;
  change();
  if (position < 0 || document.activeElement === focused) return;
  const controls = container.querySelectorAll<HTMLElement>(FOCUSABLE);
  const successor = focused!.isConnected ? (focused as HTMLElement) : controls[position];
  // Another action may now stand in that place, and a second Enter must not set it off.
  const isSafe = successor?.tagName !== "BUTTON" || successor.textContent === focused!.textContent;
  (successor && isSafe ? successor : container.closest<HTMLElement>("[tabindex]"))?.focus({
    preventScroll: true,
  });
}

/** Draws into `container` whenever the data differs from the last. */
export function region<T>(container: Element, render: (data: T) => Child): (data: T) => void {
  let shown: string | undefined;
  return (data) => {
    const json = JSON.stringify([data]);
    if (json === shown) return;
    shown = json;
    keepingFocus(container, () => fill(container, render(data)));
  };
}

/** Like `region`, for each item of a list by itself. */
export function rows<T>(container: Element, render: (item: T) => Element): (items: T[]) => void {
  let shown = new Map<string, Element>();
  return (items) =>
    keepingFocus(container, () => {
      const next = new Map<string, Element>();
      for (const item of items) {
        const json = JSON.stringify(item);
        next.set(json, shown.get(json) ?? render(item));
      }
      for (const [json, element] of shown) if (!next.has(json)) element.remove();
      let cursor = container.firstElementChild;
      for (const element of next.values()) {
        if (element === cursor) cursor = cursor.nextElementSibling;
        else container.insertBefore(element, cursor);
      }
      shown = next;
    });
}
