// A company around the hub: its OpenID provider (oidc-provider), two replicas behind one URL, and
// colleagues with a browser and the official MCP client.
//
//   const company = await startCompany(t);     // company.hub is as startHub's
//   await company.hub.rest("PUT /sign-in", company.settings());
//   const ada = await company.colleague("ada", ["sales"]);
//   const { client } = await ada.connect(agent.mcpUrl);
//   await ada.follow(link);
//
// The replicas share a new database on the PostgreSQL server at $TOOLSMITH_TEST_POSTGRES.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { generateKeyPairSync, randomBytes, randomUUID } from "node:crypto";
import { request as forward } from "node:http";
import { text } from "node:stream/consumers";

import Provider from "oidc-provider";

import { signIn } from "../sign-in/client.js";
import { open } from "./person.js";
import { HUB, LISTENING, client, listen, start } from "./servers.js";

const HOUR = 3600;
/** Its secret has what Basic authentication must encode. */
export const CLIENT = { clientId: "hub", clientSecret: "hub secret+:%/" };

/** Two replicas, which take turns at every request. `prefix` is the path of the public URL. */
export async function startReplicas(t, { prefix = "" } = {}) {
  const server = process.env.TOOLSMITH_TEST_POSTGRES;
  assert.ok(server, "set TOOLSMITH_TEST_POSTGRES to what e2e/hub/postgres.sh prints");
  const name = `hub_${randomBytes(8).toString("hex")}`;
  const database = Object.assign(new URL(server), { pathname: name }).href;
  const sql = (url, statement) => execFileSync("psql", [url, "--quiet", "--command", statement]);
  sql(server, `CREATE DATABASE ${name}`);

  const replicas = [];
  let turn = 0;
  const origin = await listen(t, (request, response) => {
    const path = request.url.startsWith(`${prefix}/`) ? request.url.slice(prefix.length) : request.url;
    const { method, headers } = request;
    const onward = forward(replicas[turn++ % replicas.length] + path, { method, headers }, (answer) => {
      answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    request.pipe(onward.on("error", () => response.destroy()));
  });
  const key = `${execFileSync(HUB, ["key", "--database-url", database, "--workspace", "Acme"])}`.trim();
  const env = { ...process.env, TOOLSMITH_HUB_ENCRYPTION_KEY: randomBytes(32).toString("base64") };
  const flags = ["--database-url", database, "--listen", "127.0.0.1:0", "--public-url", origin + prefix];
  const serve = () => start(t, HUB, ["serve", ...flags, "--allow-private-host", "127.0.0.1"], LISTENING, env);
  const started = Promise.all([serve(), serve()]);
  t.after(() => sql(server, `DROP DATABASE ${name} WITH (FORCE)`));
  replicas.push(...(await started).map(([, url]) => url));
  return { ...client(origin + prefix, key), sql: (statement) => sql(database, statement) };
}

/**
 * `accounts` has each person's groups by their name, and whoever is deleted from it has left.
 * Like many a real one, its ID tokens are thin, and it rotates refresh tokens.
 */
export async function startProvider(t) {
  const company = { accounts: new Map(), isDown: false };
  let respond;
  company.url = await listen(t, (request, response) => (company.isDown ? response.writeHead(503).end() : respond(request, response)));
  /** Registers the hub as its one client. */
  company.register = (redirectUri) => {
    const provider = new Provider(company.url, configuration(company.accounts, redirectUri));
    provider.use((ctx, next) => (ctx.path.startsWith("/interaction/") ? interact(provider, ctx) : next()));
    respond = provider.callback();
  };
  return company;
}

function configuration(accounts, redirectUri) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const claimsOf = (sub) => {
    const name = sub[0].toUpperCase() + sub.slice(1);
    return { sub, name, email: `${sub}@example.com`, email_verified: true, groups: accounts.get(sub) };
  };
  const grant_types = ["authorization_code", "refresh_token"];
  return {
    clients: [{ client_id: CLIENT.clientId, client_secret: CLIENT.clientSecret, grant_types, redirect_uris: [redirectUri] }],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    claims: { profile: ["name"], email: ["email", "email_verified"], groups: ["groups"] },
    findAccount: (_ctx, accountId) => (accounts.has(accountId) ? { accountId, claims: () => claimsOf(accountId) } : undefined),
    pkce: { required: () => true },
    issueRefreshToken: () => true,
    rotateRefreshToken: true,
    ttl: { AccessToken: HOUR, Grant: HOUR, IdToken: HOUR, Interaction: HOUR, RefreshToken: HOUR, Session: HOUR },
    features: { devInteractions: { enabled: false } },
  };
}

/** Asks for the account's name and no password, and consents to all that the hub asked for. */
async function interact(provider, ctx) {
  const { params, session } = await provider.interactionDetails(ctx.req, ctx.res);
  const accountId = session?.accountId ?? new URLSearchParams(await text(ctx.req)).get("account");
  if (!accountId) {
    ctx.body = '<!doctype html><main><form method="post"><label>Account <input name="account"></label><button>Continue</button></form></main>';
    return;
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  ctx.status = 303;
  ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
}

/** A hub and a provider that knows it. The hub does not know the provider yet. */
export async function startCompany(t, options) {
  const [hub, provider] = await Promise.all([startReplicas(t, options), startProvider(t)]);
  const unset = await fetch(`${hub.url}/sign-in`, { headers: { authorization: `Bearer ${hub.key}` } });
  const [redirectUri] = (await unset.json()).message.match(/http\S+/);
  provider.register(redirectUri);

  /** A person with a browser profile of their own, as `open` gives. */
  async function colleague(name, groups = [], browserOptions = {}) {
    provider.accounts.set(name, groups);
    const person = await open(t, hub, browserOptions);
    /** Signs in at the provider, if that is where the browser is. */
    const identify = async () => {
      await person.page.waitForLoadState();
      if (!person.page.url().startsWith(provider.url)) return;
      await person.fill({ Account: name });
      await person.press("Continue");
      await person.page.waitForURL((url) => url.origin !== provider.url);
    };
    const follow = async (url) => {
      await person.page.goto(url);
      await identify();
    };
    const allow = async (url) => {
      await person.page.goto(url);
      await person.press("Allow");
      await person.page.waitForURL((now) => now.pathname !== new URL(url).pathname);
      await identify();
    };
    /** Adds an agent's URL to a new client, and signs in. Gives the `client`, and the `app` with its tokens. */
    const connect = (mcpUrl, clientName = "Notebook") => signIn(t, mcpUrl, { name: clientName }, allow);
    return { ...person, identify, follow, allow, connect };
  }
  const settings = () => ({ issuer: provider.url, ...CLIENT, admins: ["it"], viewers: ["audit"] });
  return { hub, provider, redirectUri, settings, colleague };
}
