import { type Dirent, existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { BUILTIN_PREFIX, type Loaded, type Loader } from "../compiler/template.js";
import { messageOf, quote, Refusal } from "../plan/refusal.js";
import { displayPath, readTextFile, type TextFile } from "./text-file.js";
import { nameIn, parseToml } from "./toml/document.js";
import { readTemplate } from "./toml/template.js";

/** Sources and bundles both lie two folders below the package. */
const BUILTIN_FOLDER = join(import.meta.dirname, "../../templates");
export const PROJECT_FOLDER = ".horde/templates";

export interface CatalogEntry {
  name: string;
  path: string;
  /** As diagnostics name it. */
  file: string;
  builtin: boolean;
  content?: TextFile;
  loaded?: Loaded;
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    throw new Refusal(`cannot list the templates: ${messageOf(error)}`, "check the folder's permissions");
  }
}

export function tomlFiles(folder: string): string[] {
  if (!existsSync(`${folder}/`)) return [];
  // Editors and archivers leave hidden companions such as `.#a.toml` and `._a.toml`.
  const files = entriesOf(folder).filter(
    (entry) => !entry.isDirectory() && /^[^.].*\.toml$/i.test(entry.name),
  );
  return files.map((entry) => join(folder, entry.name)).sort();
}

const stem = (path: string): string => basename(path).replace(/\.toml$/i, "");

/** The templates that a repository can use. A file is parsed when it is first needed, so a broken one fails only its users. */
export class Catalog implements Loader {
  readonly builtins = new Map<string, CatalogEntry>();
  readonly project: CatalogEntry[];
  readonly #byName = new Map<string, CatalogEntry[]>();

  constructor(private readonly repo: string) {
    for (const path of tomlFiles(BUILTIN_FOLDER)) {
      this.builtins.set(stem(path), {
        name: stem(path),
        path,
        file: BUILTIN_PREFIX + stem(path),
        builtin: true,
      });
    }
    this.project = tomlFiles(join(repo, PROJECT_FOLDER)).map((path) => this.#entryAt(path));
    for (const entry of this.project) {
      if (!this.#byName.has(entry.name)) this.#byName.set(entry.name, []);
      this.#byName.get(entry.name)!.push(entry);
    }
  }

  /** The project's templates, then the built-ins that they do not replace. */
  entries(): CatalogEntry[] {
    return [...this.project, ...[...this.builtins.values()].filter(({ name }) => !this.#byName.has(name))];
  }

  names(): string[] {
    return [...new Set([...this.#byName.keys(), ...this.builtins.keys()])];
  }

  load(name: string): Loaded | undefined {
    const builtin = this.builtins.get(
      name.startsWith(BUILTIN_PREFIX) ? name.slice(BUILTIN_PREFIX.length) : name,
    );
    const entry = this.#byName.get(name)?.[0] ?? builtin;
    return entry && this.read(entry);
  }

  loadFile(path: string): Loaded {
    const own = this.project.find((entry) => entry.path === path);
    // A path says which file is meant, even where two have one name.
    return own && this.#byName.get(own.name)!.length === 1
      ? this.read(own)
      : this.#parse(this.#entryAt(path));
  }

  read(entry: CatalogEntry): Loaded {
    if (entry.loaded) return entry.loaded;
    const rival = entry.builtin ? undefined : this.#byName.get(entry.name)!.find((other) => other !== entry);
    entry.loaded = this.#parse(entry, rival);
    return entry.loaded;
  }

  #entryAt(path: string): CatalogEntry {
    const content = readTextFile(path);
    return {
      name: nameIn(content.text) ?? stem(path),
      path,
      file: displayPath(path, this.repo),
      builtin: false,
      content,
    };
  }

  #parse(entry: CatalogEntry, rival?: CatalogEntry): Loaded {
    const document = parseToml(entry.file, entry.content ?? readTextFile(entry.path));
    if (rival) {
      const message = `${quote(entry.name)} is the name of both ${entry.file} and ${rival.file}`;
      document.report(
        { path: ["name"] },
        { code: "duplicate-template", message, hint: "change the name in one of them, or delete it" },
      );
    }
    return readTemplate(document, entry.path, this.repo);
  }
}
