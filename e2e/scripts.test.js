// The official client is told of a script's progress, and asks its person: node --test scripts.test.js

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { TOOLSMITH } from "./oauth/deployment.js";

const DOCUMENT = {
  openapi: "3.1.0",
  info: { title: "Notes", version: "1" },
  paths: {
    "/notes/{id}": {
      parameters: [{ name: "id", in: "path", required: true, schema: { type: "string" } }],
      get: { operationId: "notes.get" },
      delete: { operationId: "notes.delete" },
    },
  },
};

/** How to reach the server that these arguments start. */
const TRANSPORTS = {
  stdio: async (_, args) => new StdioClientTransport({ command: TOOLSMITH, args: [...args, "--stdio"], stderr: "ignore" }),
  async HTTP(t, args) {
    const server = spawn(TOOLSMITH, [...args, "--listen", "127.0.0.1:0"], { stdio: ["ignore", "ignore", "pipe"] });
    t.after(() => server.kill("SIGKILL"));
    for await (const line of createInterface(server.stderr)) {
      const url = line.startsWith("{") && JSON.parse(line).url;
      if (url) return new StreamableHTTPClientTransport(new URL(url));
    }
    throw new Error("the server did not start");
  },
};

/** A client, and the requests that reach the API. With `person`, the client can show a form. */
async function connect(t, transportOf, mode, person) {
  const requests = [];
  const api = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    response.setHeader("content-type", "application/json").end("{}");
  });
  await once(api.listen(0, "127.0.0.1"), "listening");
  t.after(() => api.close().closeAllConnections());

  const folder = await mkdtemp(join(tmpdir(), "toolsmith-scripts-"));
  t.after(() => rm(folder, { recursive: true }));
  const config = join(folder, "toolsmith.toml");
  await writeFile(join(folder, "notes.json"), JSON.stringify(DOCUMENT));
  await writeFile(config, 'spec = "notes.json"\nname = "notes"\nscripts = true\nconfirm = ["delete"]');

  const capabilities = person ? { elicitation: { form: {} } } : {};
  const client = new Client({ name: "toolsmith-e2e", version: "1" }, { capabilities, versionNegotiation: { mode } });
  if (person) client.setRequestHandler("elicitation/create", ({ params }) => person(params.message));
  await client.connect(await transportOf(t, ["serve", config, "--base-url", `http://127.0.0.1:${api.address().port}`]));
  t.after(() => client.close());
  return { client, requests };
}

for (const [transport, transportOf] of Object.entries(TRANSPORTS)) {
  for (const [revision, mode] of [["2025-11-25", "legacy"], ["2026-07-28", { pin: "2026-07-28" }]]) {
    test(`a script reports progress on ${transport}, in ${revision}`, { timeout: 60_000 }, async (t) => {
      const { client } = await connect(t, transportOf, mode);
      const script = "for (const id of 'abc') { await call('notes_get', {id}); await sleep(200) } return 'done'";
      const reports = [];
      const onprogress = ({ progress, message }) => reports.push([progress, message]);
      const result = await client.callTool({ name: "run_read_script", arguments: { script } }, { onprogress });
      assert.equal(result.content[0].text, '"done"');
      assert.deepEqual(reports, [1, 2, 3].map((count) => [count, `Call ${count}: notes_get`]));
    });
  }

  test(`a delete waits for the person's yes on ${transport}`, { timeout: 60_000 }, async (t) => {
    const questions = [];
    const person = (question) => {
      questions.push(question);
      return question.includes("precious") ? { action: "decline" } : { action: "accept", content: {} };
    };
    const { client, requests } = await connect(t, transportOf, { pin: "2026-07-28" }, person);

    const declined = await client.callTool({ name: "notes_delete", arguments: { id: "precious" } });
    assert.match(declined.content[0].text, /the person declined/);
    await client.callTool({ name: "notes_delete", arguments: { id: "old" } });
    const script = "for (const id of 'ab') await call('notes_delete', {id})";
    await client.callTool({ name: "run_delete_script", arguments: { script, writes: { notes_delete: 2 } } });

    assert.deepEqual(requests, ["DELETE /notes/old", "DELETE /notes/a", "DELETE /notes/b"]);
    assert.equal(questions.length, 3);
    assert.ok(questions[2].includes('{"notes_delete":2}') && questions[2].includes(script), questions[2]);
  });

  test(`a client of 2025-11-25 is asked only where it has a session, on ${transport}`, { timeout: 60_000 }, async (t) => {
    const { client, requests } = await connect(t, transportOf, "legacy", () => ({ action: "accept", content: {} }));
    const result = await client.callTool({ name: "notes_delete", arguments: { id: "old" } });
    if (transport === "stdio") return assert.deepEqual(requests, ["DELETE /notes/old"]);
    assert.match(result.content[0].text, /this client cannot ask/);
    assert.deepEqual(requests, []);
  });
}
