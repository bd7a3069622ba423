type Tone = "good" | "bad" | "busy" | "wait" | "idle";

/** Each state has a sign and a word as well as a colour. Only what went well is green. */
const LOOKS = new Map<string, [Tone, string]>(
  Object.entries({
    success: ["good", "✓"],
    succeeded: ["good", "✓"],
    done: ["good", "✓"],
    valid: ["good", "✓"],
    verified: ["good", "✓"],
    enabled: ["good", "✓"],
    added: ["good", "+"],
    error: ["bad", "✕"],
    failed: ["bad", "✕"],
    timeout: ["bad", "✕"],
    invalid: ["bad", "✕"],
    "not verified": ["bad", "✕"],
    removed: ["bad", "−"],
    running: ["busy", "●"],
    claimed: ["busy", "◐"],
    waiting: ["wait", "?"],
    interrupted: ["wait", "!"],
    escalated: ["wait", "!"],
    warning: ["wait", "!"],
    compensated: ["wait", "↺"],
    changed: ["wait", "~"],
    skipped: ["idle", "»"],
    cancelled: ["idle", "■"],
  }),
);

export function lookOf(state: string): { tone: Tone; label: string } {
  const [tone, sign] = LOOKS.get(state) ?? ["idle", "○"];
  return { tone, label: `${sign} ${state}` };
}
