import type { ProviderKind } from "../settings/schema.js";
import type { Agent } from "./agent.js";
import { claude } from "./claude.js";
import { codex } from "./codex.js";
import { command } from "./command.js";
import { simulated } from "./simulated.js";

export const AGENTS: Record<ProviderKind, Agent> = { claude, codex, command, simulated };
