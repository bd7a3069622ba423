import { FREE } from "../plan/usage.js";
import type { Agent } from "./agent.js";

/** Accepts every step at once, so that a template can be tried without a model. */
export const simulated: Agent = {
  secretNames: () => [],
  meters: () => ({ cost: true, tokens: true }),
  run: async ({ plain }) => ({
    text: plain ? "simulated executor" : JSON.stringify({ result: "simulated executor", accepted: true }),
    usage: FREE,
  }),
};
