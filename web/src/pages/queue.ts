import { get, isForbidden, post } from "../api";
import { type Child, h } from "../dom";
import { date, headline, NONE } from "../format";
import { region, rows } from "../live";
import { poll } from "../poll";
import { link, remember, runLink, type Visit } from "../routes";
import type { Harness, WorkItem } from "../types";
import { action, badge, button, choice, field, muted, note, panel, row, table, textBlock } from "../widgets";
import { PAGE_SIZE, pager } from "./paging";

const ITEMS = "/v1/harness/work-items";
const HARNESSES = "/v1/harness/harnesses";
const STATUSES = ["new", "claimed", "running", "done", "failed", "escalated"];

/** Makes a button that posts `body` to `path`. */
type Command = (label: string, path: string, body?: object) => HTMLElement;

function itemRow(item: WorkItem, command: Command): HTMLElement {
  const path = `${ITEMS}/${encodeURIComponent(item.id)}`;
  const title = headline(item.title) || item.external_id;
  const isOpen = item.status !== "running" && item.status !== "done";
  return row(
    [badge(item.status), item.queued && muted("queued")],
    [
      item.body ? h("details", {}, h("summary", {}, title), textBlock(item.body)) : title,
      muted(
        `${item.source} · ${item.external_id} · ${date(item.created)}`,
        item.priority ? ` · priority ${item.priority}` : null,
      ),
      item.error && note("bad", item.error),
    ],
    item.harness_id ?? NONE,
    item.run_id ? h("a", { href: runLink(item.run_id) }, "Open task") : NONE,
    h(
      "div",
      { class: "line" },
      isOpen && !item.queued && command("Run", `${path}/run`),
      item.status === "new" && command("Claim", `${path}/claim`),
      isOpen && item.status !== "escalated" && command("Escalate", `${path}/status`, { status: "escalated" }),
      isOpen && command("Mark done", `${path}/status`, { status: "done" }),
    ),
  );
}

function harnessRow(
  { id, title, description, workflow, enabled, source }: Harness,
  command: Command,
): HTMLElement {
  const hasFilter = Object.keys(source.filter ?? {}).length > 0;
  return row(
    badge(enabled ? "enabled" : "disabled"),
    [title || id, description && muted(description)],
    workflow,
    [
      `${source.kind}, ${source.auto_run ? "runs at once" : "runs on request"}`,
      hasFilter && muted(h("code", {}, JSON.stringify(source.filter))),
    ],
    command(enabled ? "Disable" : "Enable", `${HARNESSES}/${encodeURIComponent(id)}/toggle`, {
      enabled: !enabled,
    }),
  );
}

function addForm(refresh: () => Promise<void>): HTMLElement {
  const [source, id, title] = [
    h("input", { required: true, value: "manual" }),
    h("input", { required: true }),
    h("input", { required: true }),
  ];
  const [body, outlet] = [h("textarea", { rows: 3 }), h("div")];
  const onsubmit = action(outlet, async () => {
    await post(ITEMS, { source: source.value, external_id: id.value, title: title.value, body: body.value });
    for (const box of [id, title, body]) box.value = "";
    await refresh();
  });
  return h(
    "details",
    { class: "panel" },
    h("summary", {}, "Add a work item"),
    h(
      "form",
      { class: "stack", onsubmit },
      field("Source", source),
      field("External id", id),
      field("Title", title),
      field("Body", body),
      outlet,
      h("div", {}, h("button", { class: "primary" }, "Add")),
    ),
  );
}

export function queuePage({ query, signal }: Visit): Child {
  const filter = { status: query.get("status"), before: query.get("before") };
  const [outlet, items, footer, harnesses, noHarness] = [
    h("div"),
    h("tbody"),
    h("div"),
    h("tbody"),
    h("div"),
  ];
  const command: Command = (label, path, body) =>
    button(
      label,
      action(outlet, () => post(path, body).then(refresh)),
    );
  const showItems = rows<WorkItem>(items, (item) => itemRow(item, command));
  const showHarnesses = rows<Harness>(harnesses, (harness) => harnessRow(harness, command));
  const showFooter = region<{ isEmpty: boolean; next: string | null; filter: typeof filter }>(
    footer,
    ({ isEmpty, next }) => [
      isEmpty && muted(filter.status ? "No work item has this status." : "No work items yet."),
      pager("queue", filter, next),
    ],
  );
  const showNoHarness = region<boolean>(
    noHarness,
    (isEmpty) => isEmpty && muted("No harness is registered, so no work item is routed to a template."),
  );

  const { notice, refresh } = poll(signal, async () => {
    const [{ work_items, next }, registry] = await Promise.all([
      get<{ work_items: WorkItem[]; next: string | null }>(ITEMS, { ...filter, limit: PAGE_SIZE }),
      get<{ harnesses: Harness[] }>(HARNESSES),
    ]).catch((error) => {
      if (isForbidden(error)) content.hidden = true;
      throw error;
    });
    showItems(work_items);
    showFooter({ isEmpty: work_items.length === 0, next, filter });
    showHarnesses(registry.harnesses);
    showNoHarness(registry.harnesses.length === 0);
    return 2000;
  });

  const status = choice(STATUSES, filter.status);
  status.addEventListener("change", () => {
    Object.assign(filter, { status: status.value, before: null });
    remember(link("queue", filter));
    void refresh();
  });
  const content = h(
    "div",
    { class: "stack list" },
    panel(
      "Work items",
      h("div", { class: "line" }, field("Status", status)),
      table(["Status", "Item", "Harness", "Task", "Actions"], items),
      footer,
    ),
    addForm(refresh),
    panel("Harnesses", table(["State", "Harness", "Template", "Source", "Actions"], harnesses), noHarness),
  );
  return [h("h1", {}, "Queue"), notice, outlet, content];
}
