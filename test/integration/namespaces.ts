import { createServer, request as forward } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/**
 * Codex takes a call to an MCP tool only with the server as its `namespace`, a field that the mock
 * cannot send. Returns the address of a relay to the mock that splits `mcp__server__tool` so.
 */
export async function withNamespaces(mockUrl) {
  const relay = createServer((request, response) => {
    const { method, headers, url } = request;
    const onward = forward(`${mockUrl}${url}`, { method, headers }, async (answer) => {
      const body = await text(answer).catch(() => "");
      response.writeHead(answer.statusCode, { "content-type": answer.headers["content-type"] });
      response.end(body.replace(/"name":"(mcp__[a-z]+)__(\w+)"/g, '"namespace":"$1","name":"$2"'));
    });
    request.pipe(onward.on("error", () => response.destroy()));
  });
  await new Promise((resolve) => relay.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => void relay.close());
  return `http://127.0.0.1:${relay.address().port}`;
}
