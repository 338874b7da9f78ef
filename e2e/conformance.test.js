// The official conformance suite, against a server made from conformance/: node --test conformance.test.js
//
// The suite itself fails on a failure that is not in the revision's list, and on a listed one that passes.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { globSync, readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { startApi } from "./conformance/api.js";
import { freePort } from "./sign-in/gitea.js";
import { serveSigningIn } from "./sign-in/server.js";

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

/** A person's way from an authorization URL to the client: they allow reading, and paste a key. */
async function signInByKey(url, key) {
  const cookies = [];
  const visit = async (address, form) => {
    const request = { redirect: "manual", headers: { cookie: cookies.join("; ") } };
    const response = await fetch(new URL(address, url), form ? { ...request, method: "POST", body: new URLSearchParams(form) } : request);
    cookies.push(...response.headers.getSetCookie().map((line) => line.split(";")[0]));
    return response.headers.get("location") ?? response.text();
  };
  const [, question] = (await visit(url)).match(/name="question" value="([^"]+)"/);
  const keyPage = new URL(await visit("consent", { question, decision: "allow", effect: "read" }));
  await visit(await visit("key", { state: keyPage.searchParams.get("state"), key }));
}

test("every authorization scenario passes, and none is skipped", { timeout: 120_000 }, async (t) => {
  const api = createServer((request, response) => response.writeHead(request.headers.authorization === "Bearer right" ? 200 : 401).end("{}"));
  await once(api.listen(0, "127.0.0.1"), "listening");
  t.after(() => api.close().closeAllConnections());
  const flags = ["--base-url", `http://127.0.0.1:${api.address().port}`, "--sign-in", "key"];
  const url = new URL(await serveSigningIn(t, join(import.meta.dirname, "oauth/notes.yaml"), flags));
  const body = JSON.stringify({ redirect_uris: ["http://127.0.0.1/callback"] });
  const { client_id } = await (await fetch(new URL("/oauth/register", url), { method: "POST", body })).json();

  const results = await mkdtemp(join(tmpdir(), "conformance-"));
  t.after(() => rm(results, { recursive: true }));
  const command = ["authorization", "--url", url.origin, "--resource", url.href, `--client-id=${client_id}`];
  const suite = spawn(SUITE, [...command, "--port", await freePort(), "--output-dir", results], { stdio: ["ignore", "pipe", "inherit"], signal: t.signal });
  const closed = once(suite, "close");
  for await (const line of createInterface(suite.stdout)) {
    if (line.startsWith(`${url.origin}/oauth/authorize?`)) await signInByKey(line, "right");
  }
  assert.deepEqual(await closed, [0, null]);
  const checks = globSync(join(results, "**/checks.json")).flatMap((file) => JSON.parse(readFileSync(file, "utf8")));
  assert.deepEqual(checks.map(({ id, status }) => `${id} ${status}`).toSorted(), [
    "authorization-code-grant SUCCESS",
    "authorization-server-metadata SUCCESS",
    "authorization-server-metadata-cimd SUCCESS",
  ]);
});
