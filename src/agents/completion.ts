import type { Json } from "../plan/plan.js";
import { parseEvent } from "./events.js";

type Completion = Record<string, Json>;

/** Text that sets out to be an object, or a list of them, whether or not it is valid JSON. */
interface Span {
  start: number;
  end: number;
  closed: boolean;
}

const FENCE = "```";
const REFUSAL = /\baccepted\\?["']?\s*:\s*["']?(?:false\b|f(?:a(?:ls?)?)?\s*$)/i;
const VERDICT_KEY = /\baccepted["']?\s*:/;

/** Whether the text says `"accepted": false`, even loosely quoted or cut off. */
export function mentionsRefusal(text: string): boolean {
  return REFUSAL.test(text);
}

/**
 * The completion object in an agent's last message: the last top-level object with an `accepted` key,
 * else an object that is the whole message or its closing fenced block.
 */
export function parseCompletion(text: string): Completion | undefined {
  const whole = parseObject(text.trim());
  if (whole) return whole;

  const spans = topLevelSpans(text);
  // A later verdict that cannot be read must not leave an earlier example standing as a pass.
  let overruled = false;
  let proseEnd = text.length;
  for (const span of spans.toReversed()) {
    const source = text.slice(span.start, span.end);
    overruled ||= !span.closed || mentionsRefusal(text.slice(span.end, proseEnd));
    proseEnd = span.start;
    if (!VERDICT_KEY.test(source)) continue;
    const object = isMemberValue(text, span) ? undefined : parseObject(source);
    if (!object) overruled = true;
    else if ("accepted" in object) return overruled && object.accepted !== false ? undefined : object;
  }
  return mentionsRefusal(text) ? undefined : closingFencedObject(text, spans.at(-1));
}

const parseObject = (source: string) => parseEvent(source) as Completion | undefined;

function closingFencedObject(text: string, last: Span | undefined): Completion | undefined {
  if (!last || text.slice(last.end).trim() !== FENCE) return undefined;
  const opened = /```\w*$/.test(text.slice(0, last.start).trimEnd().slice(-20));
  return opened ? parseObject(text.slice(last.start, last.end)) : undefined;
}

/** A stray quote can end a broken object early, so that its later members look top-level. */
function isMemberValue(text: string, { start }: Span): boolean {
  return /":\s*$/.test(text.slice(Math.max(0, start - 40), start));
}

function topLevelSpans(text: string): Span[] {
  // A brace without a key after it is prose or code, and need not be balanced.
  const opening = /(?:\[\s*)?\{\s*(?:["']|\/[/*]|\w+\s*:|$)/g;
  const spans: Span[] = [];
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    const span = spanAt(text, found.index);
    spans.push(span);
    opening.lastIndex = span.end;
  }
  return spans;
}

/** Runs to the matching bracket. A fragment quoted as Markdown code ends where its quoting does. */
function spanAt(text: string, start: number): Span {
  const inlineCode = text[start - 1] === "`";
  const [open, close] = text[start] === "[" ? "[]" : "{}";
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (inString) {
      if (char === "\\") at++;
      else if (char === '"') inString = false;
    } else if (char === '"') inString = true;
    else if (char === open) depth++;
    else if (char === close && --depth === 0) return { start, end: at + 1, closed: true };
    else if (char === "`" && (inlineCode || text.startsWith(`\n${FENCE}\n`, at - 1))) {
      return { start, end: at, closed: false };
    }
  }
  return { start, end: text.length, closed: false };
}
