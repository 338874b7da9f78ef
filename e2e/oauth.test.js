// Signing in to `toolsmith serve` through a real authorization server: node --test oauth.test.js

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { connectAsMachine, connectAsPerson, listWith, machineToken } from "./oauth/clients.js";
import { deploy } from "./oauth/deployment.js";
import { GATEWAY, MACHINE, ORGANIZATION, PERSON } from "./oauth/issuer.js";

const PATIENCE = { timeout: 60_000 };
const SAME_RESOURCE = { oauth: { upstream: "same-resource" } };
const INTROSPECTION = {
  opaque: true,
  oauth: { upstream: "same-resource", introspection: true, client_id: GATEWAY.id, cache_seconds: 1 },
  env: { TOOLSMITH_OAUTH_CLIENT_SECRET: GATEWAY.secret },
};
const EXCHANGE = {
  oauth: { upstream: "exchange", client_id: GATEWAY.id, exchange_resource: "urn:notes:api" },
  env: INTROSPECTION.env,
};
const WRONG_SECRET = { env: { TOOLSMITH_OAUTH_CLIENT_SECRET: "wrong" } };

const claimsOf = (jwt) => JSON.parse(Buffer.from(jwt.split(".")[1], "base64url"));
const requestsTo = (issuer, path) => issuer.paths.filter((seen) => seen === path).length;

test("a person signs in from the bare 401, with PKCE and a resource indicator", PATIENCE, async (t) => {
  const server = await deploy(t, SAME_RESOURCE);
  const person = await connectAsPerson(t, server);

  const asked = person.app.kept.authorizationUrl.searchParams;
  assert.equal(asked.get("code_challenge_method"), "S256");
  assert.equal(asked.get("resource"), server.url);
  assert.deepEqual(await person.toolNames(), ["notes_create", "notes_list", "profile_get"]);
  assert.equal((await person.headersAtApi()).authorization, `Bearer ${person.token()}`);
  assert.equal(requestsTo(server.issuer, "/jwks"), 1);
  assert.ok(!server.log().includes(person.token()));
});

test("a machine signs in by client credentials, and has no person's tool", PATIENCE, async (t) => {
  const machine = await connectAsMachine(t, await deploy(t, SAME_RESOURCE));
  assert.deepEqual(await machine.toolNames(), ["notes_create", "notes_list"]);
  assert.equal((await machine.headersAtApi()).authorization, `Bearer ${machine.token()}`);
});

for (const [kind, options] of [["a JWT", SAME_RESOURCE], ["an opaque token", INTROSPECTION]]) {
  test(`${kind} opens the tools of its scopes, at its own resource only`, PATIENCE, async (t) => {
    const { issuer, url } = await deploy(t, options);
    const reader = await listWith(url, await machineToken(issuer, url, "data:read"));
    assert.deepEqual((await reader.json()).result.tools.map((tool) => tool.name), ["notes_list"]);

    const foreign = await listWith(url, await machineToken(issuer, "urn:other", "data:read"));
    assert.equal(foreign.status, 401);
    assert.match(foreign.headers.get("www-authenticate"), /error="invalid_token"/);
  });

  test(`${kind} is 503 while the issuer is down`, PATIENCE, async (t) => {
    const { issuer, url } = await deploy(t, options);
    const token = await machineToken(issuer, url, "data:read");
    issuer.close();
    assert.equal((await listWith(url, token)).status, 503);
  });
}

test("an opaque token is introspected, and stops working once it is revoked", PATIENCE, async (t) => {
  const server = await deploy(t, INTROSPECTION);
  const person = await connectAsPerson(t, server);
  assert.deepEqual(await person.toolNames(), ["notes_create", "notes_list", "profile_get"]);
  assert.equal((await person.headersAtApi()).authorization, `Bearer ${person.token()}`);

  // The issuer calls a refresh token active too.
  const { tokens, client } = person.app.kept;
  assert.equal((await listWith(server.url, tokens.refresh_token)).status, 401);

  const body = new URLSearchParams({ token: person.token(), client_id: client.client_id });
  assert.ok((await fetch(`${server.issuer.url}/token/revocation`, { method: "POST", body })).ok);
  await sleep(1100);
  assert.equal((await listWith(server.url, person.token())).status, 401);
});

for (const [step, options] of [["introspection", INTROSPECTION], ["exchange", EXCHANGE]]) {
  test(`${step} with the wrong client secret is 503, not the caller's fault`, PATIENCE, async (t) => {
    const { issuer, url } = await deploy(t, { ...options, ...WRONG_SECRET });
    assert.equal((await listWith(url, await machineToken(issuer, url, "data:read"))).status, 503);
  });
}

test("exchange gives the API a token of its own, bought once for each caller", PATIENCE, async (t) => {
  const server = await deploy(t, EXCHANGE);
  const callers = { [PERSON]: await connectAsPerson(t, server), [MACHINE.id]: await connectAsMachine(t, server) };
  for (const [subject, caller] of Object.entries(callers)) {
    const { authorization } = await caller.headersAtApi();
    const { sub, aud, client_id } = claimsOf(authorization);
    assert.deepEqual([sub, aud, client_id], [subject, "urn:notes:api", GATEWAY.id]);
    assert.equal((await caller.headersAtApi()).authorization, authorization);
  }
  assert.equal(requestsTo(server.issuer, "/token"), 4, "two sign-ins and two exchanges");
});

test("service gives the API the server's key, and says who is calling", PATIENCE, async (t) => {
  const server = await deploy(t, { oauth: { upstream: "service" }, env: { TOOLSMITH_API_KEY: "own-key" } });
  const person = await connectAsPerson(t, server);
  const headers = await person.headersAtApi();
  assert.equal(headers.authorization, "Bearer own-key");
  assert.equal(headers["x-caller-subject"], PERSON);
  assert.equal(headers["x-caller-kind"], "person");
  assert.equal(headers["x-caller-organization"], ORGANIZATION);
  assert.ok(!JSON.stringify(headers).includes(person.token()));
  assert.equal((await listWith(server.url, "own-key")).status, 401);
});
