import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

// One script and one stylesheet, which the server inlines into its page.
export default defineConfig({
  root: fileURLToPath(new URL(".", import.meta.url)),
  publicDir: false,
  logLevel: "warn",
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    lib: {
      entry: "src/main.ts",
      name: "horde",
      formats: ["iife"],
      fileName: () => "app.js",
      cssFileName: "app",
    },
  },
});
