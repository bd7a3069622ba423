/** What a reply amounts to: a value that fits a schema, a match, or a verdict. */
import { runInNewContext } from "node:vm";
import type { ReplyCheck } from "../../plan/action.js";
import type { Outputs } from "../../plan/attempt.js";
import { schemaTest } from "../../plan/json-schema.js";
import type { Json } from "../../plan/plan.js";
import { quote } from "../../plan/refusal.js";
import { exactJson } from "../exact-json.js";

/** A pattern can take longer than the universe on the wrong text. */
const MATCH_MS = 5000;

export interface Reading {
  outputs: Outputs;
  error?: string;
}

/** The whole reply, else the fenced block or the lines that it ends with. */
function jsonIn(reply: string): string | undefined {
  const text = reply.trim();
  const body = text.endsWith("```") ? text.slice(0, -3) : text;
  const starts = [...body.matchAll(/^[[{]/gm)].slice(-20).map(({ index }) => index);
  return [text, ...starts.map((start) => body.slice(start))].find((each) => exactJson(each) !== undefined);
}

export async function readStructured(reply: string, schema: Json): Promise<Reading> {
  const json = jsonIn(reply);
  // A number too large to keep is tested as a number, and handed on as text.
  const fault =
    json === undefined
      ? `it is not JSON: ${quote(reply.trim())}`
      : (await schemaTest(schema))(JSON.parse(json));
  if (fault === undefined) return { outputs: { result: exactJson(json!)! } };
  return {
    outputs: { result: reply.trim() },
    error: `the reply does not fit its schema: ${fault}; see that the prompt asks for what the schema wants`,
  };
}

function verdictIn(line: string, words: string[]): Reading {
  const spans = words.flatMap((word) => {
    const escaped = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    const pattern = new RegExp(`(?<![\\p{L}\\p{N}_])${escaped}(?![\\p{L}\\p{N}_])`, "giu");
    return [...line.matchAll(pattern)].map(({ index, 0: found }) => ({
      word,
      start: index,
      end: index + found.length,
    }));
  });
  // "NOT OK" does not also say "OK".
  const own = spans.filter(
    (span) => !spans.some((other) => other !== span && other.start <= span.start && other.end >= span.end),
  );
  const found = [...new Set(own.map(({ word }) => word))];
  if (found.length === 1) return { outputs: { verdict: found[0]! } };
  return {
    outputs: {},
    error: `its last line must hold exactly one of ${words.join(", ")}, and is ${quote(line)}; say so in the prompt, or allow more retries`,
  };
}

export function readChecked(reply: string, check: ReplyCheck): Reading {
  const text =
    check.in === "reply"
      ? reply
      : (
          reply
            .trim()
            .split(/\r\n?|\n/)
            .at(-1) ?? ""
        ).trim();
  if (check.words) return verdictIn(text, check.words);
  const patterns = check.patterns!;
  const wanted = patterns.map((pattern) => quote(pattern.text)).join(" or ");
  const search = "patterns.findIndex(({ source, flags }) => new RegExp(source, flags).test(text))";
  let match: number;
  try {
    match = runInNewContext(search, { patterns, text }, { timeout: MATCH_MS });
  } catch {
    return {
      outputs: {},
      error: `matching ${wanted} took more than ${MATCH_MS / 1000} s; simplify the pattern`,
    };
  }
  if (match >= 0) return { outputs: { match } };
  const tested = check.in === "reply" ? "the reply" : "the last line";
  return {
    outputs: {},
    error: `the check failed: ${tested}, ${quote(text.trim())}, does not match ${wanted}`,
  };
}
