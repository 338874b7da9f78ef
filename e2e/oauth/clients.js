// The official MCP client, as a person's app and as a machine. Each is told only the server's URL.

import assert from "node:assert/strict";

import {
  Client,
  ClientCredentialsProvider,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";

import { signIn } from "./browser.js";
import { MACHINE } from "./issuer.js";

/** An app that registers itself, and keeps what it is given in memory. */
export class App {
  redirectUrl = "http://127.0.0.1/callback";
  clientMetadata = {
    redirect_uris: [this.redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: "none",
  };
  kept = {};
  clientInformation = () => this.kept.client;
  saveClientInformation = (client) => void (this.kept.client = client);
  discoveryState = () => this.kept.discovery;
  saveDiscoveryState = (discovery) => void (this.kept.discovery = discovery);
  codeVerifier = () => this.kept.verifier;
  saveCodeVerifier = (verifier) => void (this.kept.verifier = verifier);
  tokens = () => this.kept.tokens;
  saveTokens = (tokens) => void (this.kept.tokens = tokens);
  redirectToAuthorization = (url) => void (this.kept.authorizationUrl = url);
}

/** Starts from the bare 401, and goes through discovery, registration and the code flow. */
export async function connectAsPerson(t, { url }) {
  const app = new App();
  await assert.rejects(connect(t, url, app), UnauthorizedError);
  const callback = await signIn(app.kept.authorizationUrl);
  await transport(url, app).finishAuth(callback.searchParams);
  return { app, ...(await connect(t, url, app)) };
}

export function connectAsMachine(t, { url, issuer }) {
  const credentials = { clientId: MACHINE.id, clientSecret: MACHINE.secret };
  return connect(t, url, new ClientCredentialsProvider({ ...credentials, expectedIssuer: issuer.url }));
}

function transport(url, authProvider) {
  return new StreamableHTTPClientTransport(new URL(url), { authProvider });
}

async function connect(t, url, provider) {
  const session = await connectOver(t, transport(url, provider));
  return { ...session, token: () => provider.tokens().access_token };
}

/** Connects for the length of one test. */
export async function connectOver(t, clientTransport) {
  const client = new Client({ name: "e2e", version: "1" });
  t.after(() => client.close());
  await client.connect(clientTransport);
  return {
    toolNames: async () => (await client.listTools()).tools.map((tool) => tool.name),
    /** Calls a tool, and returns the headers that reached the API. */
    async headersAtApi() {
      const { isError, content } = await client.callTool({ name: "notes_list", arguments: {} });
      assert.ok(!isError, content[0].text);
      return JSON.parse(Buffer.from(content[0].text).reverse());
    },
  };
}

/** One `tools/list` with this token, and no client to renew it. */
export function listWith(url, token) {
  return fetch(url, {
    method: "POST",
    headers: {
      authorization: `Bearer ${token}`,
      accept: "application/json, text/event-stream",
      "content-type": "application/json",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/list" }),
  });
}

/** A machine's token, straight from the issuer. */
export async function machineToken(issuer, resource, scope) {
  const client = { client_id: MACHINE.id, client_secret: MACHINE.secret };
  const body = new URLSearchParams({ grant_type: "client_credentials", resource, scope, ...client });
  const response = await fetch(`${issuer.url}/token`, { method: "POST", body });
  assert.equal(response.status, 200);
  return (await response.json()).access_token;
}
