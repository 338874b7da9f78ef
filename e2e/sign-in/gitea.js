// A real Gitea, from the script that the black-box checks use.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseEnv, promisify } from "node:util";

import { ROOT } from "../manual/programs.js";

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** Starts a Gitea. Its `token` is an admin's, and `ask` calls its API with that unless told otherwise. */
export async function startGitea() {
  const folder = await mkdtemp(join(tmpdir(), "gitea-"));
  const script = join(ROOT, "../shared/checks/start-gitea.sh");
  const { stdout } = await promisify(execFile)(script, [folder, `${await freePort()}`]);
  const { GITEA_URL: url, GITEA_PID: pid, GITEA_FULL_TOKEN: token } = parseEnv(stdout);
  return {
    url,
    token,
    async ask(method, path, body, authorization = `token ${token}`) {
      const headers = { authorization, "content-type": "application/json" };
      const response = await fetch(`${url}/api/v1${path}`, { method, headers, ...(body && { body: JSON.stringify(body) }) });
      assert.ok(response.ok, `${method} ${path}: ${response.status}`);
      return response.status === 204 ? null : response.json();
    },
    async stop() {
      process.kill(Number(pid), "SIGKILL");
      await rm(folder, { recursive: true, maxRetries: 5 });
    },
  };
}
