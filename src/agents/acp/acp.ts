import type { Agent } from "../agent.js";
import { secretNames, unmetProgram } from "../own-program.js";
import { runDialogue } from "./dialogue.js";

/** Any agent that speaks the Agent Client Protocol on its standard input and output. */
export const acp: Agent = {
  secretNames,
  unmet: unmetProgram,
  // Reporting either is optional in the protocol, so no budget can rest on it.
  meters: () => ({ cost: false, tokens: false }),
  run: runDialogue,
};
