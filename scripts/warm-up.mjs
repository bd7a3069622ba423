// Bundled into dist/cli by the build. Runs one command like the bin does, then saves the code that V8 compiled for it.
import { writeFileSync } from "node:fs";
import { compiled, launch } from "../src/cli/launcher.ts";

launch(process.argv.slice(2)).then(() => {
  for (const [cache, script] of compiled) writeFileSync(cache, script.createCachedData());
});
