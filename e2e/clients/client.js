// Lists and calls a server's tools with the official TypeScript client.
// generator/tests/it/clients.rs gives the plan and judges the report.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

/** @type {{revision: string, url?: string, command?: string[], calls: {name: string, arguments: object}[]}} */
const plan = JSON.parse(process.argv[2]);

const mode = plan.revision === "2025-11-25" ? "legacy" : { pin: plan.revision };
const client = new Client({ name: "toolsmith-e2e", version: "1" }, { versionNegotiation: { mode } });
await client.connect(
  plan.url
    ? new StreamableHTTPClientTransport(new URL(plan.url))
    : new StdioClientTransport({ command: plan.command[0], args: plan.command.slice(1) }),
);

const tools = (await client.listTools()).tools.map((tool) => tool.name);
const results = [];
for (const call of plan.calls) {
  results.push(await client.callTool(call));
}
console.log(JSON.stringify({ revision: client.getNegotiatedProtocolVersion(), tools, results }));
await client.close();
