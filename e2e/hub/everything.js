// Runs the MCP reference server on a free loopback port, and prints its URL.
// It ends when its standard input closes.

import { Server } from "node:net";

// The package has no setting for its host, and would offer its `get-env` tool to the network.
const { listen } = Server.prototype;
Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => {
    console.log(`http://127.0.0.1:${this.address().port}/mcp`);
  });
};

process.stdin.resume().on("end", () => process.exit());
await import("@modelcontextprotocol/server-everything/dist/transports/streamableHttp.js");
