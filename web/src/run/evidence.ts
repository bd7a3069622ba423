import { getText, runPath } from "../api";
import { fill, h } from "../dom";
import { count, withoutAnsi } from "../format";
import type { Attempt } from "../types";
import { button, diffBlock, failure, muted, textBlock } from "../widgets";

const KINDS = {
  Log: "This attempt has written no log.",
  Prompt: "This attempt had no prompt.",
  Diff: "This attempt committed no change.",
};
type Kind = keyof typeof KINDS;

/** More than this makes the browser slow, and the end of a log is what tells why it failed. */
const LOG_TAIL = 300_000;

/** The log, prompt or diff of one attempt. The log follows a running attempt. */
export function evidenceView(runId: string) {
  const content = h("div");
  const tabs = (Object.keys(KINDS) as Kind[]).map((name) =>
    button(name, () => {
      kind = name;
      void load();
    }),
  );
  const element = h("div", { class: "stack" }, h("div", { class: "tabs" }, tabs), content);
  let kind: Kind = "Log";
  let attempt: Attempt | undefined;
  let shown = { subject: "", text: "", isFinal: false };
  let requests = 0;

  function draw(text: string): void {
    const pre = content.querySelector("pre");
    if (kind === "Log" && pre && shown.text && text.startsWith(shown.text)) {
      const wasAtEnd = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 8;
      pre.append(text.slice(shown.text.length));
      if (wasAtEnd) pre.scrollTop = pre.scrollHeight;
      return;
    }
    fill(content, text ? (kind === "Diff" ? diffBlock : textBlock)(text) : muted(KINDS[kind]));
    if (kind === "Log") content.querySelector("pre")?.scrollTo(0, text.length * 100);
  }

  async function textOf({ step, number, has_prompt }: Attempt): Promise<string> {
    if (kind === "Prompt" && !has_prompt) return "";
    const isLog = kind === "Log";
    const text = await getText(`${runPath(runId)}/${kind.toLowerCase()}`, { step, attempt: number });
    if (!isLog) return text;
    const cut =
      text.length > LOG_TAIL ? `[The last ${count(LOG_TAIL)} characters. \`horde logs\` has all.]\n` : "";
    return cut + withoutAnsi(text.slice(-LOG_TAIL));
  }

  async function load(): Promise<void> {
    element.hidden = !attempt;
    if (!attempt) return;
    for (const tab of tabs) tab.ariaPressed = String(tab.textContent === kind);
    const subject = JSON.stringify([attempt.step, attempt.number, kind]);
    if (subject !== shown.subject) {
      shown = { subject, text: "", isFinal: false };
      fill(content, muted("Loading…"));
    }
    if (shown.isFinal) return;
    const [request, isFinal] = [++requests, attempt.finished_ms !== null];
    try {
      const text = await textOf(attempt);
      if (request !== requests) return;
      if (text !== shown.text || !text) draw(text);
      shown = { subject, text, isFinal };
    } catch (error) {
      if (request !== requests) return;
      shown.text = "";
      fill(content, failure(error));
    }
  }

  return {
    element,
    show(current: Attempt | undefined): void {
      attempt = current;
      void load();
    },
  };
}
