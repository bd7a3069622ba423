export type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: never) => unknown)>;

/** Strings become text nodes. Nothing in the page parses markup, so untrusted text stays text. */
export function fill(parent: Element, ...children: Child[]): void {
  const fragment = document.createDocumentFragment();
  const add = (child: Child): void => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child || child === 0) fragment.append(typeof child === "number" ? String(child) : child);
  };
  add(children);
  parent.replaceChildren(fragment);
}

function build<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function")
      element.addEventListener(name.slice("on".length), value as EventListener);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  fill(element, children);
  return element;
}

export const h = <K extends keyof HTMLElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
) => build(document.createElement(tag), attributes, children);

export const svg = <K extends keyof SVGElementTagNameMap>(
  tag: K,
  attributes: Attributes = {},
  ...children: Child[]
) => build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
