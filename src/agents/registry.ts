import type { ProviderKind } from "../settings/schema.js";
import { acp } from "./acp/acp.js";
import type { Agent } from "./agent.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { command } from "./command.js";
import { native } from "./native/agent.js";
import { simulated } from "./simulated.js";

export const AGENTS: Record<ProviderKind, Agent> = {
  acp,
  claude,
  codex,
  command,
  simulated,
  tuara: native,
  anthropic: native,
};
