import { type Child, h } from "../dom";
import { asText, count, dollars, duration, shortHash } from "../format";
import { detailOf } from "../graph/layout";
import { region } from "../live";
import { link } from "../routes";
import { lookOf } from "../states";
import type { Attempt, GraphNode, Run, RunGraph } from "../types";
import { badge, facts, muted, note, textBlock } from "../widgets";
import { evidenceView } from "./evidence";
import { waitOf } from "./timeline";

export interface Selection {
  step: string;
  /** Left open, it follows the latest. */
  attempt?: number;
}

function attemptFacts(attempt: Attempt): Child {
  const { role, commit, finished_ms, tokens, cost_usd } = attempt;
  const wait = waitOf(attempt);
  return [
    facts({
      Attempt: `#${attempt.number} ${attempt.state}`,
      Role: role,
      Model: attempt.model,
      Fallback: attempt.fallback_from && `from ${attempt.fallback_from} to ${role}`,
      Took: finished_ms !== null && duration(finished_ms - attempt.started_ms),
      Tokens: tokens !== null && count(tokens),
      Cost: cost_usd === null ? role && "not reported" : dollars(cost_usd),
      Commit: commit && h("a", { href: link("search", { q: commit }) }, h("code", {}, shortHash(commit))),
    }),
    wait && muted(`Before it started: ${wait}`),
    attempt.error && note("bad", attempt.error),
  ];
}

export function stepView(runId: string, onSelect: (step: string, attempt: number) => void) {
  const [head, picker, details, result] = [
    h("div", { class: "stack" }),
    h("div", { class: "line" }),
    h("div", { class: "stack" }),
    h("div"),
  ];
  const evidence = evidenceView(runId);
  const showHead = region<{ node?: GraphNode; needs: string[] }>(head, ({ node, needs }) =>
    node
      ? [
          h("div", { class: "line" }, h("h2", {}, node.id), node.state && badge(node.state)),
          needs.length > 0 &&
            !node.why &&
            muted(
              `Needs ${needs.slice(0, 12).join(", ")}`,
              needs.length > 12 && ` and ${needs.length - 12} more`,
            ),
          node.detail && detailOf(node) !== node.detail && muted(node.detail),
          node.why && note("wait", node.why),
          node.error && note("bad", node.error),
        ]
      : muted("Choose a step to see its attempts."),
  );
  const showPicker = region<{ attempts: Attempt[]; chosen?: number }>(
    picker,
    ({ attempts, chosen }) =>
      attempts.length > 1 &&
      attempts.map(({ step, number, state }) =>
        h(
          "button",
          {
            type: "button",
            "aria-pressed": String(number === chosen),
            onclick: () => onSelect(step, number),
          },
          `#${number} ${lookOf(state).label}`,
        ),
      ),
  );
  const showDetails = region<Attempt | undefined>(details, (attempt) => attempt && attemptFacts(attempt));
  const showResult = region<unknown>(
    result,
    (output) =>
      output != null && h("details", {}, h("summary", {}, "Output of the step"), textBlock(asText(output))),
  );

  return {
    element: h(
      "section",
      { class: "panel stack", "aria-label": "Step" },
      head,
      picker,
      details,
      evidence.element,
      result,
    ),
    show(run: Run, graph: RunGraph, selection: Selection | undefined): void {
      const id = selection?.step;
      const node = graph.nodes.find((each) => each.id === id);
      const attempts = graph.attempts.filter(({ step }) => step === id);
      const attempt = attempts.find(({ number }) => number === selection?.attempt) ?? attempts.at(-1);
      showHead({
        node: node && { ...node, error: node.error === attempt?.error ? undefined : node.error },
        needs: graph.edges.filter(({ to }) => to === id).map(({ from }) => from),
      });
      showPicker({ attempts, chosen: attempt?.number });
      showDetails(attempt);
      evidence.show(attempt);
      showResult(run.steps.find((step) => step.id === id)?.output);
    },
  };
}
