// The official conformance suite, against a server made from conformance/: node --test conformance.test.js
//
// The suite itself fails on a failure that is not in the revision's list, and on a listed one that passes.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { startApi } from "./conformance/api.js";

const TOOLSMITH = process.env.TOOLSMITH ?? join(import.meta.dirname, "../target/debug/toolsmith");
const FIXTURE = join(import.meta.dirname, "conformance");
const SUITE = join(import.meta.dirname, "node_modules/.bin/conformance");

/** Starts the API and the server for the length of one test, and gives the MCP endpoint's URL. */
async function serve(t) {
  const api = await startApi();
  t.after(api.close);
  const command = ["serve", join(FIXTURE, "toolsmith.toml"), "--base-url", api.url, "--listen", "127.0.0.1:0"];
  const server = spawn(TOOLSMITH, command, { stdio: ["ignore", "ignore", "pipe"] });
  t.after(() => server.kill("SIGKILL"));
  const [line] = await once(createInterface(server.stderr), "line");
  assert.match(line, /"listening"/);
  return JSON.parse(line).url;
}

for (const revision of ["2026-07-28", "2025-11-25"]) {
  test(`revision ${revision} fails only what it is expected to`, { timeout: 600_000 }, async (t) => {
    const expected = join(FIXTURE, `expected-failures-${revision}.yaml`);
    const command = ["server", "--url", await serve(t), "--requirements", revision, "--expected-failures", expected];
    const suite = spawn(SUITE, command, { stdio: ["ignore", "pipe", "inherit"], signal: t.signal });
    const [report, [status]] = await Promise.all([text(suite.stdout), once(suite, "close")]);
    console.log(status === 0 ? report.slice(report.indexOf("=== SUMMARY")) : report);
    assert.equal(status, 0);
  });
}
