import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/integration/**", "test/browser/**", "**/node_modules/**"],
    // Most tests drive real processes and real git, on machines that may be busy.
    testTimeout: 60_000,
  },
});
