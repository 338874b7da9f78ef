// A real authorization server (oidc-provider) on loopback, where one person approves everything.
//
// As a program it prints its URL, and ends when its standard input closes:
//   node oauth/issuer.js [--opaque] [--token-seconds N] [--scopes "A B"]
// A POST to /test/revoke-all takes back every consent given so far.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { parseArgs } from "node:util";

import Provider, { errors } from "oidc-provider";

export const PERSON = "person-1";
export const ORGANIZATION = "org-1";
/** A client that acts for itself. */
export const MACHINE = { id: "machine", secret: "machine-secret" };
/** The MCP server's own client. Its secret has what Basic authentication must encode. */
export const GATEWAY = { id: "gateway", secret: "gateway secret+:%/" };

const TOKEN_EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";
const HOUR = 3600;

/**
 * @param {{opaque?: boolean, tokenSeconds?: number, scopes?: string[]}} options
 * @returns {Promise<{url: string, paths: string[], close: () => void}>} `paths` logs each request.
 */
export async function startIssuer({ opaque = false, tokenSeconds = HOUR, scopes = [] } = {}) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
  const provider = new Provider(url, configuration({ opaque, tokenSeconds, scopes }));
  addTokenExchange(provider);

  const paths = [];
  const grants = [];
  provider.use(async (ctx, next) => {
    paths.push(ctx.path);
    if (ctx.path.startsWith("/interaction/")) {
      grants.push(await approve(provider, ctx));
    } else if (ctx.method === "POST" && ctx.path === "/test/revoke-all") {
      await Promise.all(grants.splice(0).map((grant) => grant.destroy()));
      ctx.status = 204;
    } else {
      await next();
    }
  });
  server.on("request", provider.callback());
  return { url, paths, close: () => server.close().closeAllConnections() };
}

function configuration({ opaque, tokenSeconds, scopes }) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const confidential = ({ id, secret }, grant) => ({
    client_id: id,
    client_secret: secret,
    grant_types: [grant],
    redirect_uris: [],
    response_types: [],
  });
  return {
    clients: [confidential(MACHINE, "client_credentials"), confidential(GATEWAY, TOKEN_EXCHANGE)],
    jwks: { keys: [privateKey.export({ format: "jwk" })] },
    cookies: { keys: [randomUUID()] },
    scopes: ["openid", "offline_access", ...scopes],
    pkce: { required: () => true },
    findAccount: (_ctx, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    extraTokenClaims: () => ({ org_id: ORGANIZATION }),
    issueRefreshToken: (_ctx, client) => client.grantTypeAllowed("refresh_token"),
    expiresWithSession: () => false,
    ttl: {
      AccessToken: tokenSeconds,
      ClientCredentials: tokenSeconds,
      Grant: HOUR,
      IdToken: HOUR,
      Interaction: HOUR,
      RefreshToken: HOUR,
      Session: HOUR,
    },
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      registration: { enabled: true },
      introspection: { enabled: true, allowedPolicy: (_ctx, client) => client.clientId === GATEWAY.id },
      revocation: { enabled: true, allowedPolicy: (_ctx, client, token) => client.clientId === token.clientId },
      resourceIndicators: {
        useGrantedResource: () => true,
        getResourceServerInfo: (_ctx, audience) => ({
          audience,
          scope: scopes.join(" "),
          accessTokenFormat: opaque ? "opaque" : "jwt",
        }),
      },
    },
  };
}

/** Signs the person in, and consents to all that the client asked for. */
async function approve(provider, ctx) {
  const { params } = await provider.interactionDetails(ctx.req, ctx.res);
  const grant = new provider.Grant({ accountId: PERSON, clientId: params.client_id });
  grant.addOIDCScope(params.scope ?? "");
  for (const resource of [params.resource ?? []].flat()) {
    grant.addResourceScope(resource, params.scope ?? "");
  }
  const result = { login: { accountId: PERSON }, consent: { grantId: await grant.save() } };
  ctx.redirect(await provider.interactionResult(ctx.req, ctx.res, result));
  return grant;
}

/** RFC 8693: a token that was issued here buys one for another resource, with the same rights. */
function addTokenExchange(provider) {
  const issued = new Map();
  provider.on("grant.success", ({ body, oidc: { entities } }) => {
    issued.set(body.access_token, entities.AccessToken ?? entities.ClientCredentials);
  });
  const exchange = async (ctx) => {
    const { params, client } = ctx.oidc;
    const subject = issued.get(params.subject_token);
    if (!subject?.isValid || params.subject_token_type !== ACCESS_TOKEN) {
      throw new errors.InvalidRequest("subject_token is not a live access token");
    }
    const audience = params.resource ?? params.audience;
    if (!audience) throw new errors.InvalidTarget("name a resource or an audience");
    const { accountId = subject.clientId, scope } = subject;
    const token = new provider.AccessToken({ accountId, client, scope });
    token.resourceServer = new provider.ResourceServer(audience, { audience, scope, accessTokenFormat: "jwt" });
    ctx.body = {
      access_token: await token.save(),
      issued_token_type: ACCESS_TOKEN,
      token_type: "Bearer",
      expires_in: token.expiration,
    };
  };
  const parameters = ["subject_token", "subject_token_type", "resource", "audience"];
  provider.registerGrantType(TOKEN_EXCHANGE, exchange, parameters);
}

if (process.argv[1] === import.meta.filename) {
  const { values } = parseArgs({
    options: {
      opaque: { type: "boolean" },
      "token-seconds": { type: "string", default: `${HOUR}` },
      scopes: { type: "string", default: "data:read data:write" },
    },
  });
  console.info = console.error; // oidc-provider's notices stay off the URL's stream.
  const { url } = await startIssuer({
    opaque: values.opaque,
    tokenSeconds: Number(values["token-seconds"]),
    scopes: values.scopes.split(" "),
  });
  console.log(url);
  process.stdin.resume().on("end", () => process.exit());
}
