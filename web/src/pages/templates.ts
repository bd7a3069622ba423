import { ApiError, get, post } from "../api";
import { type Child, h } from "../dom";
import { rows } from "../live";
import { poll } from "../poll";
import { go, link, runLink, type Visit } from "../routes";
import type { Diagnostic, Workflow } from "../types";
import { action, badge, diagnostic, facts, field } from "../widgets";

function parseInput(json: string): object {
  try {
    return JSON.parse(json.trim() || "{}");
  } catch (error) {
    throw new ApiError(
      0,
      `The input is not JSON: ${(error as Error).message}`,
      'write an object, such as {"name": "value"}',
    );
  }
}

function startForm({ name, format, inputs }: Workflow): HTMLElement {
  const names = format === "toml" ? [...new Set(["task", ...inputs])] : inputs;
  const boxes = names.map((input) => ({
    input,
    box: input === "task" ? h("textarea", { rows: 3 }) : h("input"),
  }));
  // The other formats take values of any type, and need not declare them.
  const json = format === "toml" ? undefined : h("textarea", { rows: 2, placeholder: "{}" });
  const outlet = h("div");
  const onsubmit = action(outlet, async () => {
    const typed = Object.fromEntries(
      boxes.filter(({ box }) => box.value).map(({ input, box }) => [input, box.value]),
    );
    const input = { ...parseInput(json?.value ?? ""), ...typed };
    const { run_id } = await post<{ run_id: string }>(`/v1/workflows/${encodeURIComponent(name)}/run`, {
      input,
    });
    go(runLink(run_id));
  });
  return h(
    "details",
    {},
    h("summary", {}, "Start a task"),
    h(
      "form",
      { class: "stack", onsubmit },
      boxes.map(({ input, box }) => field(input === "task" && format === "toml" ? "Objective" : input, box)),
      json && field("Input as JSON", json),
      outlet,
      h("div", {}, h("button", { class: "primary" }, "Start")),
    ),
  );
}

function templateCard(workflow: Workflow): HTMLElement {
  const { name, triggers } = workflow;
  return h(
    "section",
    { class: "panel stack", "aria-label": name },
    h(
      "div",
      { class: "line" },
      h("h2", {}, name),
      badge(workflow.ok ? "valid" : "invalid"),
      workflow.ok &&
        workflow.format === "toml" &&
        h("a", { href: link("compare", { from: name }) }, "Show plan"),
    ),
    workflow.description && h("p", {}, workflow.description),
    facts({
      Format: workflow.format,
      Source: h("code", {}, workflow.source),
      Inputs: workflow.inputs.join(", "),
      Templates: workflow.templates.join(", "),
      "Cron (UTC)": triggers.cron?.map(({ schedule }) => schedule).join(", "),
      Webhook: triggers.webhook && "on",
    }),
    workflow.diagnostics.map(diagnostic),
    workflow.ok && startForm(workflow),
  );
}

export function templatesPage({ signal }: Visit): Child {
  const [general, list] = [h("div", { class: "stack" }), h("div", { class: "tiles" })];
  const [showGeneral, showList] = [rows(general, diagnostic), rows(list, templateCard)];
  const { notice } = poll(signal, async () => {
    const { workflows, diagnostics } = await get<{ workflows: Workflow[]; diagnostics: Diagnostic[] }>(
      "/v1/workflows",
    );
    showGeneral(diagnostics);
    showList(workflows.toSorted((a, b) => Number(a.ok) - Number(b.ok)));
    return 3000;
  });
  return [h("h1", {}, "Templates"), notice, general, list];
}
