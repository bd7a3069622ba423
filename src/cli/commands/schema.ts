import { type SchemaInput, schema } from "../../operations/schema.js";
import { EXIT, type Handler } from "../invocation.js";
import { printLines } from "../output.js";

export const schemaCommand: Handler = async (invocation) => {
  const kind = invocation.args[0] as SchemaInput["kind"];
  printLines([JSON.stringify(await schema({ kind }), null, 2)]);
  return EXIT.fine;
};
