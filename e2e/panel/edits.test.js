// Editing connectors afterwards, on two replicas behind a proxy: node --test panel/edits.test.js

import assert from "node:assert/strict";
import { test } from "node:test";

import { PATIENCE, signedIn } from "./person.js";
import { startReplicas } from "./replicas.js";
import { SHOP, asAgent, documentOf, remoteTool, startApi, startRemote, toolsOf } from "./servers.js";

const SECRET = "q7ZkT2mVx9LbR4nWc8HsYd3F";
const workspace = await startReplicas();

async function customApi(t, request, more = {}) {
  const [hub, api] = [workspace(t), await startApi(t)];
  const settings = { name: "note", description: "Adds a note.", request: { method: "POST", url: `${api.url}/notes`, ...request }, ...more };
  const { id } = await hub.rest("POST /api-tools", settings);
  const person = await signedIn(t, hub);
  await person.go(`connectors/${id}/edit`);
  const sent = async () => (await hub.rest(`POST /api-tools/${id}/test`, {}), api.seen.at(-1));
  return { hub, api, id, sent, ...person };
}

async function grantAll(hub) {
  const agent = await hub.agent("Support");
  await hub.rest(`POST /agents/${agent.id}/connections`, { toolIds: (await hub.rest("GET /tools")).map(({ id }) => id) });
  return agent;
}

test("an edit keeps a secret, or is refused at the field that would lose it", PATIENCE, async (t) => {
  const request = { headers: { Authorization: SECRET }, params: { api_key: SECRET }, auth: { type: "headers", headers: { "X-Key": SECRET } } };
  const { sent, press, sees, refused, main, look } = await customApi(t, request);
  const first = (list, label) => main.getByRole("group", { name: list, exact: true }).getByLabel(label).first();
  const edits = [
    [first("Headers", "Value"), "Bearer [REDACTED]", "request.headers.0.value"],
    [first("Headers", "Name"), "X-Partner", "request.headers.0.value"],
    [first("Query parameters", "Name"), "appid", "request.params.0.value"],
    [first("Secret headers", "Name"), "X-Other", "auth.headers.0.value"],
  ];
  for (const [field, typed, marked] of edits) {
    const before = await field.inputValue();
    await field.fill(typed);
    await refused("Save", marked, "Type the value itself");
    assert.equal(await field.inputValue(), typed);
    if (typed === "appid") {
      await sees("Query parameters, appid: Type the value itself");
      await look("secret-refused");
    }
    await field.fill(before);
  }
  await press("Save");
  await sees("note is saved");
  const { line, headers } = await sent();
  assert.deepEqual([line, headers.authorization, headers["x-key"]], [`POST /notes?api_key=${SECRET}`, SECRET, SECRET]);
});

test("a user name that is a key is saved again, and an empty password is not called stored", PATIENCE, async (t) => {
  const { id, sent, go, press, fill, sees, field, refused } = await customApi(t, { auth: { type: "basic", username: SECRET } });
  assert.equal(await field("Password").getAttribute("placeholder"), null);
  await press("Save");
  await sees("note is saved");
  await go(`connectors/${id}/edit`);
  await fill({ Password: "a-password" });
  await refused("Save", "auth.username", "Type the value itself");
  assert.equal((await sent()).headers.authorization, `Basic ${btoa(`${SECRET}:`)}`);
});

test("a constant becomes a secret with its value, and a secret goes only where it is named", PATIENCE, async (t) => {
  const variables = [{ name: "team", source: "constant", value: "north-42" }];
  const { api, id, sent, go, press, fill, sees, field, refused, page } = await customApi(t, { params: { team: "{{team}}" } }, { variables });
  const give = (place, label) => field("Given by").nth(place).selectOption({ label });
  await give(0, "A secret");
  await press("Save");
  await sees("note is saved");
  await go(`connectors/${id}/edit`);
  assert.deepEqual([(await sent()).line, (await page.content()).includes("north-42")], ["POST /notes?team=north-42", false]);
  await give(0, "A constant");
  await refused("Save", "variables.0.value", "Type the value itself");
  await give(0, "A secret");

  await give(1, "A secret");
  await field("Secret").nth(1).fill(SECRET);
  await fill({ URL: `${api.url}/notes/{{id}}` });
  assert.deepEqual(await field("Variable").evaluateAll((all) => all.map(({ value }) => value)), ["team", "", "id"]);
  await refused("Save", "variables.1.name", "Give it a name");
  await field("Variable").nth(1).fill("hook");
  await field("Secret").nth(1).fill("");
  await refused("Save", "variables.1.secret", "Must not be empty");
});

test("a save keeps the line breaks that nobody touched", PATIENCE, async (t) => {
  const request = { headers: [{ name: "Content-Type", value: "text/plain" }], params: [], body: "one\r\ntwo\nthree\r\n" };
  const variables = [{ name: "text", source: "constant", value: "a\r\nb", description: "First.\nSecond.\n" }];
  const { hub, id, sent, go, press, fill, sees } = await customApi(t, request, { variables, description: "Adds\r\na note.\n" });
  const stored = await hub.rest(`GET /api-tools/${id}`);
  await press("Save");
  await sees("note is saved");
  assert.deepEqual(await hub.rest(`GET /api-tools/${id}`), stored);
  await go(`connectors/${id}/edit`);
  await fill({ Body: "ONE\ntwo\nthree\nfour\n" });
  await press("Save");
  await sees("note is saved");
  assert.equal((await sent()).body, "ONE\r\ntwo\nthree\r\nfour\r\n");
});

test("of two admins, the second is told who changed what, and both edits are kept", PATIENCE, async (t) => {
  const { hub, api, id, sent, press, fill, choose, sees, field, refused, audit } = await customApi(t, {});
  const grace = await hub.colleague("Grace");
  await grace.rest(`PATCH /api-tools/${id}`, { request: { url: `${api.url}/v2/notes`, params: { tag: "new" } } });
  await choose("Credential", "Bearer token or API key");
  await fill({ Description: "Adds a short note.", Token: SECRET });
  await press("Save");
  await sees("Grace made a change just now");
  await sees(`URL was ${api.url}/notes, and is now ${api.url}/v2/notes`);
  await sees("Query parameters was empty, and is now tag: new");
  await audit("edit-conflict");
  assert.equal((await sent()).headers.authorization, undefined);

  // A mistake in between must not hide a third save.
  await fill({ "Tool name": "no spaces" });
  await grace.rest(`PATCH /api-tools/${id}`, { description: "Hers." });
  await press("Save");
  await sees("Description was Adds a note., and is now Hers.");
  await refused("Save", "name", "Must be 1 to 64 letters");
  await fill({ "Tool name": "note" });
  assert.equal(await field("Description").inputValue(), "Adds a short note.");
  await press("Save");
  await sees("note is saved");
  const { line, headers } = await sent();
  assert.deepEqual([line, headers.authorization], ["POST /v2/notes?tag=new", `Bearer ${SECRET}`]);
});

test("a server's tools are chosen from what is shown, of the server that is connected", PATIENCE, async (t) => {
  const hub = workspace(t);
  const wiki = await startRemote(t, ["page_find", "page_read", "user_find"].map((name) => remoteTool(name)));
  const other = await startRemote(t, [remoteTool("page_find", {}), remoteTool("page_read"), remoteTool("erase", {})]);
  const { go, press, fill, choose, sees, box, look, main } = await signedIn(t, hub);
  const catalog = async () => (await hub.rest("GET /tools")).map(({ name }) => name).toSorted();
  await go("connectors/new/server");
  await choose("Credential", "OAuth: a person signs in");
  assert.equal(await box("Redirect URI to register").textContent(), `${hub.url}/oauth/callback`);
  await look("oauth-form");
  await choose("Credential", "None");
  await fill({ Name: "Wiki", URL: other.url });
  await press("Preview its tools");
  await press("Reads only");
  await fill({ URL: wiki.url });
  await press("Connect");
  await sees("has changed since the preview");
  assert.deepEqual(await hub.rest("GET /connectors"), []);
  await fill({ "Find a tool": "page" });
  await sees("3 chosen, of which the search hides 1");
  await press("None");
  await press("All");
  await press("Connect");
  await sees("Wiki is connected, with 2 tools");
  assert.deepEqual(await catalog(), ["page_find", "page_read"]);

  // A tool that is away stays chosen, and unticking a granted one asks first.
  const [agent, offered] = [await grantAll(hub), wiki.tools];
  wiki.tools = offered.slice(1);
  await press("Refresh");
  await sees("Chosen, but not offered now");
  await main.getByRole("checkbox", { name: /^page_read/ }).uncheck();
  await press("Save the choice");
  await sees("page_read from Support");
  await look("server-choice");
  assert.deepEqual(await toolsOf(agent), ["page_read"]);
  await press("Save, and take them away");
  await sees("It now has 0 tools");
  wiki.tools = offered;
  await press("Refresh");
  await sees("is back in the catalog");
  assert.deepEqual(await toolsOf(agent), ["page_find"]);
});

test("an app's status is what its calls have shown", PATIENCE, async (t) => {
  const [hub, api] = [workspace(t), await startApi(t, (_, response) => ((response.statusCode = 401), {}))];
  const { id } = await hub.rest("POST /apps", { name: "Shop", baseUrl: api.url, document: documentOf(...SHOP) });
  const [agent, { go, press, fill, sees, main }] = [await grantAll(hub), await signedIn(t, hub)];
  await go(`connectors/${id}`);
  await sees("Not tried yet");
  await asAgent(agent, "tools/call", { name: "items_list" });
  await hub.flush();
  await press("Edit");
  await fill({ Name: "Store" });
  await press("Save");
  await sees("Store is saved");
  assert.deepEqual(await main.locator(".title .badge").allTextContents(), ["Failing"]);
});

test("a newer document names what it takes, and a change shows what differs from what was granted", PATIENCE, async (t) => {
  const [hub, api] = [workspace(t), await startApi(t)];
  const { id } = await hub.rest("POST /apps", { name: "Shop", baseUrl: api.url, document: documentOf("GET /a a_get", "GET /b b_get", "GET /c c_get") });
  const [agent, { go, press, sees, field, main, look }] = [await grantAll(hub), await signedIn(t, hub)];
  await go(`connectors/${id}/edit`);
  const buffer = Buffer.from(JSON.stringify(documentOf("POST /a a_get force", "DELETE /b b_get")));
  await field("A newer document").setInputFiles({ name: "openapi.json", mimeType: "application/json", buffer });
  await press("Save");
  await sees("a_get from Support, until its change is approved");
  await sees("c_get from Support");
  assert.deepEqual(await toolsOf(agent), ["a_get", "b_get", "c_get"]);
  await press("Save, and take them away");
  await sees("3 tools changed");

  await hub.rest(`PATCH /apps/${id}`, { document: documentOf("DELETE /a a_get") });
  await go("changes");
  assert.deepEqual(await main.getByRole("heading", { level: 2 }).allTextContents(), ["a_get"]);
  const differences = await main.locator(".diff li").allTextContents();
  assert.deepEqual(differences.filter((line) => /force|POST/.test(line)), []);
  assert.match(differences.find((line) => line.includes("DELETE")), /^Breaking/);
  await look("change-held");
  await press("Approve a_get");
  await sees("Nothing is held");
  await press("Approved");
  await sees("approved by Ada");
  const [{ createdAt, approvedAt }] = await hub.rest("GET /tool-changes?status=approved");
  assert.deepEqual(await main.locator("time").evaluateAll((all) => all.map(({ dateTime }) => dateTime)), [createdAt, approvedAt]);
  await press("Withdrawn");
  await sees("b_get");
});
