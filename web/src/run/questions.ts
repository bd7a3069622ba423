import { h } from "../dom";
import type { Question } from "../types";
import { action, button, field } from "../widgets";

/** Posts to one of the task's routes, then brings the page up to date. */
export type Steer = (verb: string, body?: object) => Promise<void>;

export function questionForm({ id, sort, text, step }: Question, steer: Steer): HTMLElement {
  const outlet = h("div");
  const frame = (title: string, controls: HTMLElement): HTMLElement =>
    h(
      "section",
      { class: "panel stack question wait", "aria-label": title },
      h("h2", {}, title),
      h("p", { class: "prose" }, text),
      controls,
      outlet,
    );

  if (sort === "question") {
    const answer = h("textarea", { rows: 2, required: true });
    const onsubmit = action(outlet, () => steer("answer", { question: id, answer: answer.value }));
    return frame(
      step ? `${step} has a question` : "The task has a question",
      h(
        "form",
        { class: "stack", onsubmit },
        field("Your answer", answer),
        h("div", {}, h("button", { class: "primary" }, "Answer")),
      ),
    );
  }

  const remark = h("input", { placeholder: "optional", size: 40 });
  const decide = (verb: string) =>
    action(outlet, () => steer(verb, { step, note: remark.value || undefined }));
  return frame(
    step ? `${step} needs approval` : "The task needs approval to start",
    h(
      "div",
      { class: "line" },
      field("Note", remark),
      button("Approve", decide("approve"), "primary"),
      button("Reject", decide("reject"), "danger"),
    ),
  );
}
