import * as z from "zod/mini";
import type { Route } from "./route.js";

const schemaOf = (schema: z.ZodMiniType) => {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: "input" });
  return rest;
};

const ERROR = z.object({
  error: z.string(),
  hint: z.string(),
  diagnostics: z.optional(z.array(z.unknown())),
});

function operationOf({ path, summary, alsoFor, query, body, type }: Route): object {
  const { properties = {}, required = [] } = query ? schemaOf(query) : {};
  return {
    summary,
    description: alsoFor ? `For admins, and for ${alsoFor} within their scope.` : "For admins.",
    parameters: [
      ...(path.includes(":id")
        ? [{ name: "id", in: "path", required: true, schema: { type: "string" } }]
        : []),
      ...Object.entries(properties).map(([name, schema]) => ({
        name,
        in: "query",
        required: required.includes(name),
        schema,
      })),
    ],
    requestBody: body && { content: { "application/json": { schema: schemaOf(body) } } },
    responses: {
      200: { description: "Done", content: { [type ?? "application/json"]: {} } },
      default: {
        description: "Refused",
        content: { "application/json": { schema: { $ref: "#/components/schemas/Error" } } },
      },
    },
  };
}

export function openApiOf(routes: Route[], version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) {
    const path = route.path.replace(":id", "{id}");
    paths[path] = { ...paths[path], [route.method.toLowerCase()]: operationOf(route) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "horde", version },
    security: [{ token: [] }],
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer" } },
      schemas: { Error: schemaOf(ERROR) },
    },
    paths,
  };
}
