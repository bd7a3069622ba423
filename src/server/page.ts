/** The page is one response, since a browser sends no token for the files that a page names. */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";

/** Sources and bundles both lie two folders below the package. */
const FOLDER = join(import.meta.dirname, "../../dist/web");

const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

export function readPage(): { html: string; policy: string } {
  const style = readFileSync(join(FOLDER, "app.css"), "utf8");
  const script = readFileSync(join(FOLDER, "app.js"), "utf8").replace(/<(?=\/script|!--)/gi, "\\x3c");
  return {
    html: `<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1"><title>horde</title><link rel="icon" href="data:,"><style>${style}</style></head><body><script type="module">${script}</script></body></html>`,
    policy: `default-src 'none'; connect-src 'self'; img-src data:; script-src ${hashOf(script)}; style-src ${hashOf(style)}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`,
  };
}
