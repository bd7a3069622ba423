import "./styles/base.css";
import "./styles/run.css";
import { type Child, fill, h } from "./dom";
import { comparePage } from "./pages/compare";
import { queuePage } from "./pages/queue";
import { searchPage } from "./pages/search";
import { signInPage } from "./pages/sign-in";
import { tasksPage } from "./pages/tasks";
import { templatesPage } from "./pages/templates";
import { currentRoute, go, link, type Visit } from "./routes";
import { runPage } from "./run/page";
import { session } from "./session";
import { button, muted, submit } from "./widgets";

const PAGES = new Map<string, { title: string; draw: (visit: Visit) => Child }>([
  ["runs", { title: "Tasks", draw: (visit) => (visit.id ? runPage(visit) : tasksPage(visit)) }],
  ["queue", { title: "Queue", draw: queuePage }],
  ["templates", { title: "Templates", draw: templatesPage }],
  ["compare", { title: "Compare", draw: comparePage }],
  ["search", { title: "Search", draw: searchPage }],
]);

const search = h("input", {
  type: "search",
  required: true,
  "aria-label": "Search",
  "aria-keyshortcuts": "/",
  placeholder: "Commit, FILE:LINE, task or plan hash",
});
const tabs = [...PAGES]
  .filter(([page]) => page !== "search")
  .map(([page, { title }]) => h("a", { href: link(page) }, title));
const main = h("main", { tabindex: -1, class: "stack" });
const header = h(
  "header",
  {},
  h("strong", { class: "brand" }, "horde"),
  h("nav", {}, tabs),
  h(
    "form",
    { role: "search", onsubmit: submit(() => go(link("search", { q: search.value.trim() }))) },
    search,
  ),
  button("Sign out", () => session.end()),
);

let leave = new AbortController();

function draw(signedOutBecause?: string): void {
  leave.abort();
  leave = new AbortController();
  header.hidden = !session.token();
  if (header.hidden) {
    fill(main, signInPage(signedOutBecause));
    main.querySelector("input")?.focus();
    return;
  }
  const { page, id, query } = currentRoute();
  const found = PAGES.get(page);
  for (const tab of tabs) tab.ariaCurrent = tab.hash === link(page) ? "page" : null;
  document.title = `${found?.title ?? "Not found"} · horde`;
  fill(
    main,
    found?.draw({ id, query, signal: leave.signal }) ?? [
      h("h1", {}, "No such page"),
      muted("Choose one above."),
    ],
  );
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", () => draw());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey) return;
  if ((event.target as Element).matches("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
  search.select();
});
document.documentElement.lang = "en";
document.head.append(h("link", { rel: "icon", href: "data:," }));
document.body.append(header, main);
session.open(draw);
