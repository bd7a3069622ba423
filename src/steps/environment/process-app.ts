import { programOf } from "../command.js";
import type { App, Launch } from "./app.js";
import { Background } from "./background.js";

export function processApp({ spec, cwd, env, envFile, runner }: Launch): App {
  const argv = spec.start ?? [];
  let app: Background | undefined;
  return {
    async start() {
      app = new Background(runner, { argv, cwd, env: { ...envFile?.variables, ...env } });
      return {};
    },
    async ended() {
      if (!app?.exit) return undefined;
      return `${programOf(argv)} ${app.exit.fault ?? "exited with code 0, but start must stay in the foreground"}`;
    },
    stop: async () => ({ output: (await app?.stop())?.tail ?? "" }),
  };
}
