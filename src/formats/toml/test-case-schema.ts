import * as z from "zod/mini";
import { type JsonSchema, jsonSchemaOf, under } from "./json-schema.js";
import { testCaseKeys } from "./test-case.js";

const descriptions = {
  description: "For people.",
  template: "The template under test: its name or its file.",
  objective: "The input {{task}}.",
  inputs: "The template's other inputs.",
  steps: "What each step is scripted to do, by its name. Quote a name that has a dot.",
  ...under("steps", {
    outcomes: "One for each attempt. The last holds for all later ones.",
    outputs: "The outputs that the step gives.",
    error: "The error of a failed attempt.",
  }),
  expect: "What must hold at the end.",
  ...under("expect", {
    status: "How the task ends.",
    outputs: "The values of the template's outputs.",
    steps: "What must hold for each step, by its name.",
  }),
  ...under("expect.steps", {
    state: "How it ends, or why it is skipped.",
    attempts: "How many attempts it takes.",
    roles: "The role of each attempt, in order.",
    outputs: "The values of its outputs.",
    instructions_contain: "Texts that its instructions must hold.",
    command_contains: "Texts that its command must hold.",
    error_contains: "Texts that its error must hold.",
  }),
};

export const testCaseSchema = (): JsonSchema =>
  jsonSchemaOf("horde test case", z.strictObject(testCaseKeys), { descriptions });
