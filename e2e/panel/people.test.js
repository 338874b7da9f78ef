// People sign in with the company's account, on two replicas: node --test panel/people.test.js

import assert from "node:assert/strict";
import { test } from "node:test";

import { CLIENT, startCompany } from "./company.js";
import { PATIENCE, signedIn } from "./person.js";
import { SHOP, asAgent, documentOf, startApi } from "./servers.js";

async function shopAgent(t, hub, settings) {
  const api = await startApi(t);
  const app = await hub.rest("POST /apps", { name: "Shop", baseUrl: api.url, document: documentOf(...SHOP) });
  const toolset = await hub.rest("POST /toolsets", { name: "Shop", rules: [{ connectorId: app.id }] });
  const agent = await hub.rest("POST /agents", { name: "Sales desk", ...settings });
  await hub.rest(`POST /agents/${agent.id}/toolsets`, { toolsetId: toolset.id });
  return { api, agent };
}

/** As when the hour is over: the client's next request gets 401, and it refreshes. */
const expire = (app) => app.saveTokens({ ...app.tokens(), access_token: "expired" });
const listOrders = async (client) => (await client.callTool({ name: "orders_list", arguments: {} })).content[0].text;

test("an admin sets the provider, a colleague signs in and calls, and a leaver is shut out", PATIENCE, async (t) => {
  const { hub, provider, redirectUri, colleague } = await startCompany(t);
  const { api, agent } = await shopAgent(t, hub);

  const admin = await signedIn(t, hub);
  await admin.go("settings");
  await admin.press("Set up sign-in");
  assert.equal(await admin.box("Redirect to register").innerText(), redirectUri);
  await admin.fill({ Issuer: `${provider.url}/nowhere`, "Client ID": CLIENT.clientId, "Client secret": CLIENT.clientSecret, Admins: "it" });
  await admin.press("Save");
  await admin.sees("answered 404");
  await admin.audit("sign-in-settings");
  await admin.fill({ Issuer: provider.url });
  await admin.press("Save");
  const signInUrl = await admin.box("Address to hand out").innerText();
  await admin.go(`agents/${agent.id}/settings`);
  await admin.fill({ Groups: "sales" });
  await admin.press("Save the people");
  await admin.sees("is saved");

  const [ada, bob] = [await colleague("ada", ["sales"]), await colleague("bob", ["sales"])];
  await ada.follow(signInUrl);
  const mcpUrl = await ada.box("Sales desk").innerText();
  const [hers, his] = [await ada.connect(mcpUrl), await bob.connect(mcpUrl)];
  assert.deepEqual([await listOrders(hers.client), await listOrders(his.client)], ['{"ok":true}', '{"ok":true}']);
  assert.deepEqual(api.seen.map(({ headers }) => headers.authorization), [undefined, undefined]);
  await ada.follow(signInUrl);
  await ada.sees("Notebook");
  await ada.audit("own-page");
  await ada.go("agents");
  await ada.press("Use your company's account");
  await ada.page.waitForURL(signInUrl);

  await admin.go("people");
  await admin.audit("people");
  await admin.main.getByRole("row", { name: /Ada/ }).getByRole("link", { name: "Activity" }).click();
  await admin.sees("orders_list");

  provider.accounts.delete("bob");
  for (const { app } of [hers, his]) expire(app);
  assert.equal(await listOrders(hers.client), '{"ok":true}');
  await assert.rejects(listOrders(his.client));
  assert.equal(api.seen.length, 3);

  await ada.follow(signInUrl);
  await ada.press("Sign out Notebook");
  await ada.sees("Notebook is signed out.");
  await assert.rejects(listOrders(hers.client));
});

test("behind a path prefix, a group gets the panel, and an outage keeps no key out", PATIENCE, async (t) => {
  const { hub, provider, settings, colleague } = await startCompany(t, { prefix: "/tools" });
  const { signInUrl } = await hub.rest("PUT /sign-in", settings());
  const { agent } = await shopAgent(t, hub, { people: { emails: ["*@example.com"] } });
  const grace = await colleague("grace", ["it"]);
  assert.equal(await listOrders((await grace.connect(agent.mcpUrl)).client), '{"ok":true}');

  await grace.go("agents");
  await grace.press("Use your company's account");
  await grace.press("Sales desk");
  await grace.press("Pause");
  await grace.press("Resume");
  await grace.sees("is active");
  const [change] = await hub.rest("GET /activity?kind=change");
  assert.deepEqual([change.actor, change.actorName, change.detail], ["person", "Grace", "resumed"]);

  hub.sql("UPDATE person_sessions SET checked_at = '2000'");
  provider.isDown = true;
  assert.equal((await grace.page.goto(signInUrl)).status(), 503);
  await grace.sees("provider is down, slow or wrongly set");
  await grace.audit("provider-down");
  await signedIn(t, hub);
  assert.equal((await asAgent(agent, "tools/list")).status, 200);

  provider.isDown = false;
  provider.accounts.set("grace", []);
  await grace.go("agents");
  await grace.press("Use your company's account");
  await grace.page.waitForURL(signInUrl);
});
