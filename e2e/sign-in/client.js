// The official MCP client, as an app that is told only the server's URL.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Client, StreamableHTTPClientTransport, UnauthorizedError } from "@modelcontextprotocol/client";

import { App } from "../oauth/clients.js";

async function listen(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return server.address().port;
}

/** Publishes a client's metadata over https. Gives its URL, and the flags with which a server can fetch it. */
export async function publishDocument(t, name) {
  const folder = mkdtempSync(join(tmpdir(), "document-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const [key, cert] = ["key.pem", "cert.pem"].map((file) => join(folder, file));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=loopback";
  const extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
  execFileSync("openssl", [...`${request} ${extensions}`.split(" "), "-keyout", key, "-out", cert], { stdio: "ignore" });
  const server = https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, response) => {
    const document = { client_id: url, client_name: name, redirect_uris: ["http://127.0.0.1/callback"] };
    response.setHeader("content-type", "application/json").end(JSON.stringify(document));
  });
  const url = `https://127.0.0.1:${await listen(t, server)}/client.json`;
  return { url, flags: ["--ca-file", cert, "--sign-in-client-host", "127.0.0.1"] };
}

/**
 * Goes from the bare 401 to a connection.
 * @param {{name?: string, documentUrl?: string}} identity the name to register under, or a metadata document.
 * @param {(url: string) => Promise<void>} browse what the person does, from the authorization URL on.
 */
export async function signIn(t, url, { name, documentUrl }, browse) {
  const returned = Promise.withResolvers();
  const callback = http.createServer((request, response) => {
    returned.resolve(new URL(request.url, "http://127.0.0.1").searchParams);
    response.end("Signed in.");
  });
  const app = new App();
  app.redirectUrl = `http://127.0.0.1:${await listen(t, callback)}/callback`;
  app.clientMetadata = { ...app.clientMetadata, client_name: name, redirect_uris: [app.redirectUrl] };
  app.clientMetadataUrl = documentUrl;
  app.invalidateCredentials = () => app.saveTokens(undefined);

  const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider: app });
  const client = new Client({ name: "e2e", version: "1" });
  t.after(() => client.close());
  await assert.rejects(new Client({ name: "e2e", version: "1" }).connect(transport()), UnauthorizedError);
  await browse(`${app.kept.authorizationUrl}`);
  await transport().finishAuth(await returned.promise);
  await client.connect(transport());
  return {
    app,
    client,
    toolNames: async () => (await client.listTools()).tools.map((tool) => tool.name),
    /** Calls a tool through the runner of its effect, and gives the answer's JSON. */
    async run(effect, tool, args = {}) {
      const { isError, content } = await client.callTool({ name: `run_${effect}_tool`, arguments: { name: tool, arguments: args } });
      assert.ok(!isError, content[0].text);
      return JSON.parse(content[0].text);
    },
  };
}
