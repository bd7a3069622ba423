/** What a commit's message says about where it came from. Anyone can write these lines. */
export interface Claims {
  tasks: string[];
  plans: string[];
  attempts: { step: string; attempt: number }[];
}

/** A squash keeps the trailers in the middle of its message, perhaps indented. An agent's report is quoted with `>`. */
const TRAILER = /^[ \t]*Horde-(Task|Plan|Step|Attempt):[ \t]*(.*?)[ \t\r]*$/gm;

function stepIn(value: string): string {
  try {
    return value.startsWith('"') ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

export function claimsIn(message: string): Claims {
  const trailers = [...message.matchAll(TRAILER)];
  const values = (key: string): string[] =>
    trailers.filter((match) => match[1] === key).map((match) => match[2]!);
  const numbers = values("Attempt").map(Number);
  return {
    tasks: [...new Set(values("Task"))],
    plans: [...new Set(values("Plan"))],
    attempts: values("Step").map((step, at) => ({ step: stepIn(step), attempt: numbers[at] ?? 0 })),
  };
}
