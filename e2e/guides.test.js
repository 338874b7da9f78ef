// Follows each guide from an empty folder: node --test guides.test.js
//
// A guide's `sh` blocks run in order in one shell. A `text` block right after one is what it must
// print, where … stands for any text in a line, or by itself for any lines.
// Each port is replaced by a free one. A guide that uses $GITEA_URL gets a real Gitea.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, globSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";

import { PROGRAMS, ROOT } from "./manual/programs.js";
import { startGitea } from "./sign-in/gitea.js";

const GUIDES = [...globSync("docs/guides/*.md", { cwd: ROOT }), "docs/embedding.md"];
const STEP = /^```sh\n([^]*?)^```\n(?:\n```text\n([^]*?)^```$)?/gm;

async function withFreePorts(text) {
  const ports = new Set(text.match(/(?<=127\.0\.0\.1:)\d+/g));
  // All are held until the last is chosen, so that no two are the same.
  const servers = new Map([...ports].map((port) => [port, createServer().listen(0, "127.0.0.1")]));
  await Promise.all([...servers.values()].map((server) => once(server, "listening")));
  const replaced = text.replace(/\b\d{4}\b/g, (port) => servers.get(port)?.address().port ?? port);
  await Promise.all([...servers.values()].map((server) => once(server.close(), "close")));
  return replaced;
}

/** A reader takes a moment between blocks. In its place, this waits for each server that a block starts. */
function waitForServers(commands) {
  const ports = [...commands.matchAll(/(?:--port |--listen 127\.0\.0\.1:)(\d+).*&$/gm)].map(([, port]) => port);
  return ports.map((port) => `curl -so /dev/null --retry 60 --retry-delay 1 --retry-connrefused 127.0.0.1:${port}\n`).join("");
}

function environment(bin) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("TOOLSMITH"));
  return {
    ...Object.fromEntries(inherited),
    PATH: `${bin}:${process.env.PATH}`,
    CARGO_TARGET_DIR: resolve(process.env.CARGO_TARGET_DIR ?? join(ROOT, "target")),
    // As in the workspace, so that dependencies compiled there are used again.
    CARGO_PROFILE_DEV_DEBUG: "false",
    GIT_AUTHOR_NAME: "Reader",
    GIT_COMMITTER_NAME: "Reader",
    EMAIL: "reader@example.com",
  };
}

function pattern(expected) {
  const escaped = expected.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
  return new RegExp(`^${escaped.replace(/^…\n/gm, "(?:.*\n)*").replaceAll("…", ".*")}$`);
}

for (const guide of GUIDES) {
  test(guide, { timeout: 20 * 60_000 }, async (t) => {
    const folder = mkdtempSync(join(tmpdir(), "guide-"));
    const [bin, cwd] = [join(folder, "bin"), join(folder, "empty")];
    for (const path of [bin, cwd]) mkdirSync(path);
    for (const [name, path] of Object.entries(PROGRAMS)) symlinkSync(path, join(bin, name));

    const text = await withFreePorts(readFileSync(join(ROOT, guide), "utf8"));
    const steps = [...text.matchAll(STEP)].map(([, commands, expected], index) => {
      return { commands, expected, output: join(folder, `${index}.out`) };
    });
    assert.ok(steps.some((step) => step.expected), "the guide shows nothing that a command prints");
    const script = steps.map(({ commands, output }) => `{\n${commands}${waitForServers(commands)}} >'${output}' 2>&1\n`);

    const env = environment(bin);
    if (text.includes("$GITEA_URL")) {
      const gitea = await startGitea();
      t.after(gitea.stop);
      Object.assign(env, { GITEA_URL: gitea.url, GITEA_TOKEN: gitea.token });
    }

    // The shell leads a process group of its own, so that its servers can be ended with it.
    const options = { cwd, env, detached: true, stdio: "ignore" };
    const shell = spawn("bash", ["-e", "-o", "pipefail", "-c", script.join("")], options);
    t.after(() => {
      try {
        process.kill(-shell.pid, "SIGKILL");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
      rmSync(folder, { recursive: true, maxRetries: 5 });
    });
    const [status] = await once(shell, "exit");

    const started = steps.filter((step) => existsSync(step.output));
    for (const step of started) {
      const printed = readFileSync(step.output, "utf8").replaceAll("\r", "").replace(/\n*$/, "\n");
      const report = `${step.commands}\nprinted:\n${printed}`;
      if (step === started.at(-1)) assert.equal(status, 0, `failed with status ${status}:\n${report}`);
      if (step.expected) assert.match(printed, pattern(step.expected), `${report}\n\nbut the guide shows:\n${step.expected}`);
    }
  });
}
