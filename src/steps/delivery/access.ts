import { type Env, pick } from "../../process/environment.js";

export const GITHUB_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

/** How gh finds its login, also as git's credential helper. A keyring is reached over the session bus. */
export const githubAccess = (hostEnv: NodeJS.ProcessEnv): Env =>
  pick(hostEnv, [
    ...GITHUB_TOKENS,
    "GH_HOST",
    "GH_CONFIG_DIR",
    "GH_TELEMETRY",
    "DO_NOT_TRACK",
    "DBUS_SESSION_BUS_ADDRESS",
  ]);
