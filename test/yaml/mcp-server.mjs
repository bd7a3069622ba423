import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const server = new Server({ name: "sums", version: "1" }, { capabilities: { tools: {} } });
server.setRequestHandler(CallToolRequestSchema, ({ params: { name, arguments: given } }) =>
  name === "add"
    ? { content: [{ type: "text", text: "added" }], structuredContent: { sum: given.a + given.b } }
    : { content: [{ type: "text", text: "out of order" }], isError: true },
);
await server.connect(new StdioServerTransport());
