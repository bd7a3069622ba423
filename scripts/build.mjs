// Builds dist/: the command as CommonJS bundles, which start fastest, and the library as an ES module with types.
import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { build as buildPage } from "vite";
import { writeCodeCaches } from "./code-caches.mjs";

process.chdir(join(import.meta.dirname, ".."));
rmSync("dist", { recursive: true, force: true });

/** Large and often not needed, so each is a bundle of its own that is read on first use. */
const LATE = {
  ai: "generateText, jsonSchema, streamText",
  "@ai-sdk/anthropic": "createAnthropic",
  "@ai-sdk/openai-compatible": "createOpenAICompatible",
  "@agentclientprotocol/sdk": "client, PROTOCOL_VERSION",
  "@modelcontextprotocol/sdk/client/index.js": "Client",
  ajv: "Ajv",
  execa: "execa",
  tinyglobby: "glob",
  yaml: "isAlias, isCollection, isMap, isNode, isPair, isScalar, isSeq, parseDocument",
  "toml-eslint-parser": "parseTOML",
  "@dagrejs/dagre": "Graph, layout",
  hono: "Hono",
  "@hono/node-server": "getRequestListener",
};

const exportsOf = (name) => ({ contents: `export { ${LATE[name]} } from "${name}"`, resolveDir: "." });

const common = {
  absWorkingDir: process.cwd(),
  bundle: true,
  platform: "node",
  target: "node20.19",
  external: ["better-sqlite3", "minijinja-js", "@temporalio/*"],
  metafile: true,
  logLevel: "warning",
};
const commonJs = {
  ...common,
  format: "cjs",
  supported: { "dynamic-import": false },
  // A library that asks for its URL only makes a `require` of it, which takes a path as well.
  define: { "import.meta.dirname": "__dirname", "import.meta.url": "__dirname" },
};
const lateBundles = {
  name: "late-bundles",
  setup({ onResolve }) {
    onResolve({ filter: new RegExp(`^(${Object.keys(LATE).join("|")})$`) }, ({ path }) => ({
      path: `./${path}.cjs`,
      external: true,
    }));
    onResolve({ filter: /^\.\/sdk\.js$/ }, ({ resolveDir }) =>
      resolveDir === join(process.cwd(), "src/mcp") ? { path: "./mcp-sdk.cjs", external: true } : undefined,
    );
  },
};

/** Of a CommonJS package that is imported late, the library's chunk would offer only a default export. */
const namedExports = {
  name: "named-exports",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /.*/ }, ({ path, kind }) =>
      kind === "dynamic-import" && Object.hasOwn(LATE, path) ? { path, namespace: "late" } : undefined,
    );
    onLoad({ filter: /.*/, namespace: "late" }, ({ path }) => exportsOf(path));
  },
};

/** The command bundles better-sqlite3's JavaScript, and names its addon outright in place of searching for it. */
const sqliteAddon = {
  name: "sqlite-addon",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^bindings$/ }, ({ path }) => ({ path, namespace: "addon" }));
    onLoad({ filter: /.*/, namespace: "addon" }, () => ({
      contents: 'module.exports = () => require("better-sqlite3/build/Release/better_sqlite3.node");',
    }));
  },
};

/** The launcher's `OWN_BUNDLE`, each with the file in src/cli/commands that has its handler. */
const OWN_BUNDLE = {
  validate: "validate",
  "validate-yaml": "validate",
  list: "list",
  summary: "task",
  audit: "audit",
  call: "call",
};

/** Leaves out the other commands, and the YAML formats where the launcher has seen no such file. */
const onlyFor = (bundle) => ({
  name: "one-command",
  setup({ onResolve }) {
    onResolve({ filter: /\/(commands\/[\w-]+|workflow-files)\.js$/ }, ({ path }) => {
      const isKept = path.includes("/commands/")
        ? path.endsWith(`/${OWN_BUNDLE[bundle]}.js`)
        : bundle !== "validate";
      return isKept ? undefined : { path, external: true };
    });
  },
});

const results = await Promise.all([
  ...["main", ...Object.keys(OWN_BUNDLE)].map((name) =>
    build({
      ...commonJs,
      entryPoints: ["src/cli/main.ts"],
      outfile: `dist/cli/${name}.cjs`,
      plugins: [lateBundles, sqliteAddon, ...(name === "main" ? [] : [onlyFor(name)])],
      external: ["*.node", "minijinja-js", "@temporalio/*"],
      minifySyntax: true,
      minifyWhitespace: true,
      minifyIdentifiers: name.startsWith("validate"),
      legalComments: "none",
    }),
  ),
  build({ ...commonJs, entryPoints: ["src/cli/bin.ts"], outfile: "dist/cli/horde.cjs" }),
  build({ ...commonJs, entryPoints: ["src/process/deputy-main.ts"], outfile: "dist/cli/deputy.cjs" }),
  build({ ...commonJs, entryPoints: ["src/mcp/sdk.ts"], outfile: "dist/cli/mcp-sdk.cjs", minify: true }),
  ...Object.keys(LATE).map((name) =>
    build({
      ...commonJs,
      stdin: exportsOf(name),
      outfile: `dist/cli/${name}.cjs`,
      minify: true,
    }),
  ),
  // Temporal's sandbox has nothing of Node, so an import of that fails here.
  build({
    ...common,
    format: "esm",
    platform: "neutral",
    entryPoints: ["src/engine/temporal/workflow/workflow.ts"],
    outfile: "dist/temporal/workflow.js",
  }),
  build({
    ...common,
    format: "esm",
    splitting: true,
    entryPoints: ["src/index.ts"],
    outdir: "dist/lib",
    plugins: [namedExports],
    banner: {
      js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
    },
  }),
]);
chmodSync("dist/cli/horde.cjs", 0o755);
await buildPage({ configFile: "web/vite.config.ts", logLevel: "warn" });

// The launcher reads a bundle a byte per character, which is faster than decoding it.
const bundles = ["main", "mcp-sdk", ...Object.keys(OWN_BUNDLE), ...Object.keys(LATE)].map(
  (name) => `${name}.cjs`,
);
for (const file of bundles.map((name) => join("dist/cli", name))) {
  const escaped = (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const source = readFileSync(file, "utf8").replace(/[\u0080-\uffff]/g, escaped);
  writeFileSync(file, `(function (module, require, __dirname) {${source}\n})`);
}

const warmUp = join(process.cwd(), "dist/cli/warm-up.cjs");
await build({ ...commonJs, entryPoints: ["scripts/warm-up.mjs"], outfile: warmUp });
writeCodeCaches(warmUp);
rmSync(warmUp);

const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const bundled = [
  ...new Set(inputs.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [])),
].sort();
const notices = bundled.map((folder) => {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), "utf8") : ""}`;
});
writeFileSync("dist/THIRD-PARTY-LICENSES.txt", notices.join(`\n${"-".repeat(80)}\n`));

if (!process.argv.includes("--no-types")) {
  const options = ["--noEmit", "false", "--declaration", "--emitDeclarationOnly", "--outDir", "dist/types"];
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", ...options], { stdio: "inherit" });
}
