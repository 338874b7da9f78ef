// What `--print-config` prints works when a client is given it: node --test printed-configs.test.js

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { connectOver } from "./oauth/clients.js";
import { TOOLSMITH, deploy } from "./oauth/deployment.js";

const TRANSPORTS = {
  key: ({ url, headers }) => new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }),
  stdio: (config, cwd) => new StdioClientTransport({ ...config, cwd, stderr: "ignore" }),
  "mcp-remote": ({ command, args: [yes, program, ...args], env }, folder) => {
    // The pinned copy stands in for the one that npx would download.
    assert.deepEqual([command, yes], ["npx", "-y"]);
    return new StdioClientTransport({
      command: join(import.meta.dirname, "node_modules/.bin", program),
      args,
      env: { ...env, MCP_REMOTE_CONFIG_DIR: folder },
      stderr: "ignore",
    });
  },
};

for (const [kind, transportOf] of Object.entries(TRANSPORTS)) {
  test(`the ${kind} configuration brings its key to the API`, { timeout: 60_000 }, async (t) => {
    const { command, folder } = await deploy(t);
    const printed = execFileSync(TOOLSMITH, [...command, "--print-config", kind], { encoding: "utf8" });
    const [config] = Object.values(JSON.parse(printed.replace("YOUR_API_KEY", "my-key")).mcpServers);

    const client = await connectOver(t, transportOf(config, folder));
    assert.deepEqual(await client.toolNames(), ["notes_create", "notes_list", "profile_get"]);
    assert.equal((await client.headersAtApi()).authorization, "Bearer my-key");
  });
}
