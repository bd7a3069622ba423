import { get, isForbidden } from "../api";
import { type Child, h } from "../dom";
import { count, date, dollars, duration, headline, NONE, shortHash } from "../format";
import { region, rows } from "../live";
import { poll } from "../poll";
import { link, remember, runLink, type Visit } from "../routes";
import type { ListedRun, Summary } from "../types";
import { badge, choice, field, muted, row, table } from "../widgets";
import { PAGE_SIZE, pager } from "./paging";

const STATUSES = ["running", "waiting", "interrupted", "success", "error", "timeout", "cancelled"];
const DAY_SECS = 86_400;

const card = (name: string, value: string, detail: string): HTMLElement =>
  h("div", { class: "panel card" }, h("span", {}, name), h("strong", {}, value), h("span", {}, detail));

function cards(summary: Summary): Child {
  const { running = 0, waiting = 0, success = 0, error = 0, timeout = 0 } = summary.by_status;
  const rate = summary.success_rate === null ? NONE : `${Math.floor(summary.success_rate * 100 + 1e-9)}%`;
  return [
    card("Tasks, last 24 h", count(summary.total), `${running} running, ${waiting} waiting`),
    card("Success rate", rate, `${success} succeeded, ${error + timeout} failed`),
    card("Mean duration", duration(summary.avg_duration_ms), "for each task"),
    card("Reported cost", dollars(summary.total_cost_usd), `${count(summary.total_tokens)} tokens`),
    card("Queue", count(summary.queue_depth), summary.queue_depth === 1 ? "work item" : "work items"),
  ];
}

const taskRow = (run: ListedRun): HTMLElement =>
  row(
    badge(run.status),
    h("a", { href: runLink(run.id) }, headline(run.objective) || run.id),
    run.workflow,
    h("code", {}, shortHash(run.plan_hash)),
    date(run.created),
  );

export function tasksPage({ query, signal }: Visit): Child {
  const filter = {
    status: query.get("status"),
    workflow: query.get("workflow"),
    before: query.get("before"),
  };
  const [summary, body, footer] = [
    h("section", { class: "cards", "aria-label": "Summary" }),
    h("tbody"),
    h("div"),
  ];
  const showCards = region(summary, cards);
  const showRuns = rows(body, taskRow);
  const showFooter = region<{ isEmpty: boolean; next: string | null; filter: typeof filter }>(
    footer,
    ({ isEmpty, next }) => [
      isEmpty &&
        (filter.status || filter.workflow
          ? muted("No task matches this filter.")
          : muted("No tasks yet. Start one from ", h("a", { href: link("templates") }, "a template"), ".")),
      pager("runs", filter, next),
    ],
  );

  const list = poll(signal, async () => {
    const { runs, next } = await get<{ runs: ListedRun[]; next: string | null }>("/v1/workflows/runs", {
      ...filter,
      limit: PAGE_SIZE,
    });
    showRuns(runs);
    showFooter({ isEmpty: runs.length === 0, next, filter });
    return 2000;
  });
  const totals = poll(signal, async () => {
    try {
      showCards(await get("/v1/harness/summary", { window_secs: DAY_SECS }));
    } catch (error) {
      // A scoped token may see its tasks but not the totals.
      if (isForbidden(error)) totals.notice.hidden = true;
      throw error;
    }
    return 5000;
  });

  const status = choice(STATUSES, filter.status);
  const workflow = h("input", { value: filter.workflow, placeholder: "all" });
  const onchange = (): void => {
    Object.assign(filter, { status: status.value, workflow: workflow.value.trim(), before: null });
    remember(link("runs", filter));
    void list.refresh();
  };
  return [
    h(
      "div",
      { class: "line spread" },
      h("h1", {}, "Tasks"),
      h("div", { class: "line", onchange }, field("Status", status), field("Template", workflow)),
    ),
    list.notice,
    totals.notice,
    summary,
    h(
      "div",
      { class: "panel list" },
      table(["Status", "Objective", "Template", "Plan", "Started"], body),
      footer,
    ),
  ];
}
