import { decode } from "./git.js";
import type { Repository } from "./repository.js";

const LINK = "120000";
const MOST_LINKS = 40;

/** Reads a commit's regular files as a checkout of it would show them, following links that stay inside it. */
export async function committedFiles(
  { git }: Repository,
  commit: string,
): Promise<(path: string) => Promise<{ path: string; bytes: Buffer } | undefined>> {
  const listing = await git.text(["ls-tree", "-r", "-z", "--full-tree", commit]);
  const blobs = new Map<string, { mode: string; object: string }>();
  for (const [, mode, object, path] of listing.matchAll(/(?<=^|\0)(\d+) blob (\w+)\t([^\0]+)/g))
    blobs.set(path!, { mode: mode!, object: object! });
  const read = async (object: string): Promise<string> => (await git.run(["cat-file", "blob", object])).bytes;

  return async (wanted) => {
    if (wanted.startsWith("/")) return undefined;
    const [reached, ahead]: [string[], string[]] = [[], wanted.split("/")];
    let links = 0;
    for (let part = ahead.shift(); part !== undefined; part = ahead.shift()) {
      if (part === "" || part === ".") continue;
      if (part === "..") {
        if (reached.pop() === undefined) return undefined;
        continue;
      }
      const entry = blobs.get([...reached, part].join("/"));
      if (entry?.mode !== LINK) {
        reached.push(part);
        continue;
      }
      const target = decode(await read(entry.object));
      if (target.startsWith("/") || ++links > MOST_LINKS) return undefined;
      ahead.unshift(...target.split("/"));
    }
    const path = reached.join("/");
    const entry = blobs.get(path);
    return entry && { path, bytes: Buffer.from(await read(entry.object), "latin1") };
  };
}
