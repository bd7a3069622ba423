import { get, post, runPath } from "../api";
import { type Child, h } from "../dom";
import { asText, count, date, dollars, duration, headline, shortHash } from "../format";
import { isGroup } from "../graph/layout";
import { graphView } from "../graph/view";
import { region, rows } from "../live";
import { poll } from "../poll";
import { link, remember, runLink, type Visit } from "../routes";
import { lookOf } from "../states";
import type { Question, Run, RunGraph } from "../types";
import { action, badge, button, facts, note, panel, textBlock } from "../widgets";
import { artifactsView } from "./artifacts";
import { questionForm, type Steer } from "./questions";
import { type Selection, stepView } from "./step";
import { timelineView } from "./timeline";

const isLive = (status: string): boolean => status === "running" || status === "waiting";

type Standing = { status: string; isAsking: boolean };

function controls({ status, isAsking }: Standing, outlet: Element, steer: Steer): Child {
  const cancel = async (): Promise<void> => {
    if (confirm("Cancel this task? Its running steps are stopped.")) await steer("cancel");
  };
  return [
    !isAsking &&
      status !== "running" &&
      status !== "success" &&
      button(
        "Resume",
        action(outlet, () => steer("resume")),
        "primary",
      ),
    (isLive(status) || status === "interrupted") && button("Cancel task", action(outlet, cancel), "danger"),
  ];
}

const identity = ({
  id,
  workflow,
  branch,
  plan_hash,
  created,
}: Pick<Run, "id" | "workflow" | "branch" | "plan_hash" | "created">) =>
  facts({
    Template: workflow,
    Task: h("code", {}, id),
    Branch: branch && h("code", {}, branch),
    Plan: h("a", { href: link("compare", { from: id }) }, h("code", {}, shortHash(plan_hash))),
    Started: date(created),
  });

function usage(run: Run, graph: RunGraph): Record<string, string> {
  const steps = graph.nodes.filter((node) => !isGroup(node));
  const inState = (state: string): number => steps.filter((step) => step.state === state).length;
  const skipped = inState("skipped") > 0 ? `, ${count(inState("skipped"))} skipped` : "";
  // A total of zero would say that the work was free.
  const isReported = (key: "tokens" | "cost_usd"): boolean =>
    graph.attempts.some((each) => each[key] !== null) || graph.attempts.every(({ role }) => role === null);
  return {
    Steps: `${count(inState("succeeded"))} of ${count(steps.length)} succeeded${skipped}`,
    Duration: duration(run.duration_ms),
    Tokens: isReported("tokens") ? count(run.tokens) : "not reported",
    Cost: isReported("cost_usd") ? dollars(run.cost_usd) : "not reported",
  };
}

function fold(title: string, value: unknown): Child {
  const isEmpty = value == null || Object.keys(value).length === 0;
  return !isEmpty && h("details", { class: "panel" }, h("summary", {}, title), textBlock(asText(value)));
}

/** The step that a visitor most likely came for. */
function firstLook({ nodes }: RunGraph): Selection | undefined {
  const steps = nodes.filter((node) => !isGroup(node));
  const urgent = ["failed", "running", "waiting"].map((state) => steps.find((step) => step.state === state));
  const step = urgent.find(Boolean) ?? steps[0];
  return step && { step: step.id };
}

export function runPage({ id, query, signal }: Visit): Child {
  const asked = query.get("step");
  let selection: Selection | undefined = asked
    ? { step: asked, attempt: Number(query.get("attempt")) || undefined }
    : undefined;
  let latest: { run: Run; graph: RunGraph } | undefined;

  function select(step: string, attempt?: number): void {
    selection = { step, attempt };
    remember(runLink(id, { step, attempt }));
    picture.select(step);
    if (latest) inspector.show(latest.run, latest.graph, selection);
  }
  const steer: Steer = (verb, body) => post(`${runPath(id)}/${verb}`, body).then(refresh);

  const [picture, timeline, inspector] = [graphView(select), timelineView(select), stepView(id, select)];
  const stack = (): HTMLElement => h("div", { class: "stack" });
  const [title, status, buttons] = [h("h1"), h("span", { role: "status" }), h("div", { class: "line" })];
  const [names, totals, outlet] = [h("div"), h("div"), h("div")];
  const [problems, questions, values] = [stack(), stack(), stack()];
  const showTitle = region<string>(title, (text) => text);
  const showStatus = region(status, badge);
  const showButtons = region<Standing>(buttons, (now) => controls(now, outlet, steer));
  const [showNames, showTotals] = [region(names, identity), region(totals, facts)];
  const showProblems = region<Pick<Run, "status" | "error" | "warnings">>(
    problems,
    ({ status, error, warnings }) => [
      error && note(lookOf(status).tone === "bad" ? "bad" : "wait", error),
      warnings.map((warning) => note("wait", warning)),
    ],
  );
  const showQuestions = rows<Question>(questions, (question) => questionForm(question, steer));
  const showValues = region<Record<string, unknown>>(values, (all) =>
    Object.entries(all).map(([name, value]) => fold(name, value)),
  );
  const artifacts = artifactsView(id);

  const content = h(
    "div",
    { class: "stack", hidden: true },
    h("div", { class: "line spread" }, h("div", { class: "line" }, title, status), buttons),
    h("div", { class: "line totals" }, names, totals),
    outlet,
    problems,
    questions,
    h(
      "div",
      { class: "run" },
      panel("Graph", picture.element),
      inspector.element,
      panel("Timeline", timeline.element),
    ),
    values,
    artifacts.element,
  );

  const { notice, refresh } = poll(signal, async () => {
    // In this order, a task that has ended is never shown with the steps of a moment before.
    const run = await get<Run>(runPath(id));
    const graph = await get<RunGraph>(`${runPath(id)}/graph`);
    const isFirst = !latest;
    const name = headline(run.objective) || run.workflow;
    latest = { run, graph };
    content.hidden = false;
    if (!signal.aborted) document.title = `${run.status}: ${name} · horde`;
    showTitle(name);
    showStatus(run.status);
    showNames({
      id: run.id,
      workflow: run.workflow,
      branch: run.branch,
      plan_hash: run.plan_hash,
      created: run.created,
    });
    showTotals(usage(run, graph));
    // A task that waits gives its question as the reason, and the form shows that already.
    const isAsking = run.status === "waiting" && run.questions.length > 0;
    showProblems({ status: run.status, error: isAsking ? null : run.error, warnings: run.warnings });
    showButtons({ status: run.status, isAsking });
    showQuestions(run.questions);
    showValues({
      Objective: name === run.objective.trim() ? null : run.objective,
      Input: run.input,
      Outputs: run.outputs,
    });
    picture.show(graph);
    timeline.show(graph, isLive(run.status));
    selection ??= firstLook(graph);
    if (isFirst && selection) picture.select(selection.step);
    inspector.show(run, graph, selection);
    await artifacts.show(Boolean(run.workspace) && !isLive(run.status));
    // A task that has ended can still be resumed from elsewhere.
    return isLive(run.status) ? 1000 : 5000;
  });
  return [notice, content];
}
