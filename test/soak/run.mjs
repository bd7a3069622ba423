// The soak shares the tests' TypeScript, which Node 20 cannot run as it is.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";

const here = import.meta.dirname;
const folder = mkdtempSync(join(tmpdir(), "horde-soak-"));
try {
  symlinkSync(join(here, "../../node_modules"), join(folder, "node_modules"));
  await build({
    entryPoints: [join(here, "soak.ts"), join(here, "plan-worker.ts")],
    bundle: true,
    platform: "node",
    format: "esm",
    packages: "external",
    // The bundled files that ask for it all lie as deep in the checkout as this one.
    define: { "import.meta.dirname": JSON.stringify(here) },
    outdir: folder,
    outExtension: { ".js": ".mjs" },
  });
  const args = [join(folder, "soak.mjs"), ...process.argv.slice(2)];
  process.exitCode = spawnSync(process.execPath, args, { stdio: "inherit" }).status ?? 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
