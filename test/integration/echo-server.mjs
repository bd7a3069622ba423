// An MCP server for adapters that run without a task. Its tool tells what token it was started with.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "echo", version: "1" });
server.registerTool("reverse_token", { description: "The token, backwards." }, () => ({
  content: [{ type: "text", text: [...process.env.HORDE_WORKER_TOKEN].reverse().join("") }],
}));
await server.connect(new StdioServerTransport());
