// The servers of the panel's tests, all on loopback: a real hub, its demo, an API and an MCP server.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

const ROOT = join(import.meta.dirname, "../..");
const BINARIES = process.env.BINARIES ?? join(ROOT, "target/debug");
export const HUB = join(BINARIES, "toolsmith-hub");
export const LISTENING = /listening on (http:[/\d.:]+)[^\d]/;

/** Starts a program for the length of a test, and answers the first match of `pattern` in its output. */
export function start(t, program, args, pattern, env = process.env) {
  const child = spawn(program, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  const ended = once(child, "exit");
  t.after(() => (child.kill(), ended));
  let output = "";
  return new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => pattern.test((output += chunk)) && resolve(output.match(pattern)));
    }
    ended.then(() => reject(new Error(output)), reject);
  });
}

export function client(url, key) {
  /** The `data` of a REST call that must succeed. `line` is its method and its path. */
  const rest = async (line, body) => {
    const [method, path] = line.split(" ");
    const headers = { authorization: `Bearer ${key}` };
    const response = await fetch(url + path, { method, headers, body: body && JSON.stringify(body) });
    const answer = await response.json();
    assert.ok(response.ok, `${line}: ${answer.message}`);
    return answer.data;
  };
  const toolId = async (name) => (await rest(`GET /tools?search=${encodeURIComponent(name)}`))[0].id;
  const colleague = async (name) => client(url, (await rest("POST /keys", { name, role: "admin" })).key);
  return { url, key, rest, toolId, colleague };
}

/** An empty workspace, with `specs/` as its gallery. */
export async function startHub(t) {
  const data = await mkdtemp(join(tmpdir(), "toolsmith-panel-"));
  const keyOf = (workspace) => `${execFileSync(HUB, ["key", "--data", data, "--workspace", workspace])}`.trim();
  const key = keyOf("Acme");
  const flags = ["--data", data, "--listen", "127.0.0.1:0", "--allow-private-host", "127.0.0.1"];
  const started = start(t, HUB, ["serve", ...flags, "--apps", join(ROOT, "specs")], LISTENING);
  t.after(() => rm(data, { recursive: true }));
  const [, url] = await started;
  return { ...client(url, key), workspace: (name) => client(url, keyOf(name)) };
}

/** What `cargo xtask demo --hub` runs. */
export async function startDemo(t) {
  const printed = /(http:\S+)\/panel\s[^]*?(tsw_\S+)\s[^]*?(http:\S+\/mcp)\s[^]*?(http:\S+)\s/;
  const [, url, key, mcpUrl, signInUrl] = await start(t, join(BINARIES, "examples/demo"), ["--port", "0"], printed);
  return { ...client(url, key), mcpUrl, signInUrl };
}

export async function listen(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Keeps each request in `seen`, and answers what `answer` makes of it. */
export async function startApi(t, answer = () => ({ ok: true })) {
  const seen = [];
  const url = await listen(t, async (request, response) => {
    const one = { line: `${request.method} ${request.url}`, headers: request.headers, body: await text(request) };
    seen.push(one);
    const given = await answer(one, response);
    response.setHeader("content-type", "application/json").end(typeof given === "string" ? given : JSON.stringify(given));
  });
  return { url, seen };
}

export const remoteTool = (name, annotations = { readOnlyHint: true }, description = `Does ${name}.`) => ({
  name,
  description,
  annotations,
  inputSchema: { type: "object", properties: { id: { type: "string", description } } },
});

/** An MCP server whose `tools` a test can replace. A call answers the tool's description. */
export async function startRemote(t, tools) {
  const remote = { tools };
  const api = await startApi(t, ({ body }, response) => {
    const { id, method, params } = JSON.parse(body || "{}");
    if (id === undefined) response.statusCode = method ? 202 : 405;
    const results = {
      initialize: () => ({ protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "remote", version: "1" } }),
      "tools/list": () => ({ tools: remote.tools }),
      "tools/call": () => ({ content: [{ type: "text", text: remote.tools.find(({ name }) => name === params.name).description }] }),
    };
    if (id === undefined) return "";
    const unknown = { error: { code: -32601, message: "No such method" } };
    return { jsonrpc: "2.0", id, ...(results[method] ? { result: results[method]() } : unknown) };
  });
  return Object.assign(remote, api);
}

/** An OpenAPI document of operations such as `GET /items items_list owner`: the rest are query parameters. */
export function documentOf(...operations) {
  const paths = {};
  for (const [method, path, operationId, ...names] of operations.map((operation) => operation.split(" "))) {
    const parameters = names.map((name) => ({ name, in: "query", schema: { type: "string" } }));
    const operation = { operationId, tags: [operationId.split("_")[0]], parameters, responses: { 200: { description: "Done." } } };
    paths[path] = { ...paths[path], [method.toLowerCase()]: operation };
  }
  return { openapi: "3.1.0", info: { title: "Shop", version: "1" }, paths };
}

export const SHOP = ["GET /orders orders_list owner state", "POST /orders orders_create", "DELETE /orders orders_delete", "GET /items items_list"];

/** The status and the result of an agent's request. */
export async function asAgent({ mcpUrl, key }, method, params = {}) {
  const headers = { authorization: `Bearer ${key}`, "content-type": "application/json", accept: "application/json, text/event-stream" };
  const response = await fetch(mcpUrl, { method: "POST", headers, body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }) });
  return { status: response.status, ...(await response.json()).result };
}

export const toolsOf = async (agent) => (await asAgent(agent, "tools/list")).tools.map(({ name }) => name).toSorted();
