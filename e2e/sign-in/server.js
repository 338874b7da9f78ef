// `toolsmith serve`, with a store of its own.

import { spawn } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

import { PROGRAMS } from "../manual/programs.js";

/** Serves for the length of one test, and gives the MCP URL. */
export async function serveSigningIn(t, source, flags, env = {}) {
  const data = await mkdtemp(join(tmpdir(), "sign-ins-"));
  const listen = flags.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
  const server = spawn(PROGRAMS.toolsmith, ["serve", source, "--data", data, ...listen, ...flags], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe"],
  });
  t.after(() => server.kill("SIGKILL"));
  t.after(() => rm(data, { recursive: true }));
  const log = [];
  return new Promise((resolve, reject) => {
    createInterface(server.stderr).on("line", (line) => {
      if (line.includes('"listening"')) resolve(JSON.parse(line).url);
      log.push(line);
    });
    server.on("close", () => reject(new Error(`the server did not start:\n${log.join("\n")}`)));
  });
}
