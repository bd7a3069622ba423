export const NONE = "–";

export function duration(ms: number | null): string {
  if (ms === null) return NONE;
  if (ms < 1000) return `${Math.max(0, Math.round(ms))} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  return `${Math.floor(seconds / 3600)} h ${Math.floor(seconds / 60) % 60} min`;
}

export const dollars = (usd: number | null): string =>
  usd === null ? NONE : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

export const count = (number: number | null): string => number?.toLocaleString("en-US") ?? NONE;

const DATE = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
});
export const date = (seconds: number): string => DATE.format(seconds * 1000);

export const shortHash = (hash: string): string => hash.replace(/^sha256:/, "").slice(0, 12);

export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1)}…` : text;

export const headline = (text: string): string => clip(text.trim().split("\n", 1)[0]!, 160);

export const asText = (value: unknown): string =>
  typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "");

// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal sequences are made of them
const TERMINAL_SEQUENCE = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])/g;
export const withoutAnsi = (text: string): string => text.replace(TERMINAL_SEQUENCE, "");
