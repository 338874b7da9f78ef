// The jobs of the pages Home, Connectors and Changes: node --test panel/connectors.test.js

import assert from "node:assert/strict";
import { test } from "node:test";

import { deploy } from "../oauth/deployment.js";
import { PATIENCE, signedIn } from "./person.js";
import { SHOP, asAgent, documentOf, remoteTool, startApi, startHub, startRemote, toolsOf } from "./servers.js";

const TOKEN = "a-token-of-the-api";
const file = (document, encoding = "utf8") => ({
  name: "openapi.json",
  mimeType: "application/json",
  buffer: Buffer.from(`\ufeff${JSON.stringify(document)}`, encoding),
});

test("home leads from an empty workspace to a working agent", PATIENCE, async (t) => {
  const [hub, api] = [await startHub(t), await startApi(t, () => ({ data: [{ name: "Tenders" }] }))];
  const { go, press, fill, sees, audit, main, box, field, page } = await signedIn(t, hub);
  for (const section of ["connectors", "catalog", "agents", "toolsets", "playground", "changes", ""]) {
    await go(section);
    await audit(`empty-${section || "home"}`);
  }
  await press("Add a connector");
  await main.getByRole("link", { name: /^Records/ }).click();
  await fill({ "Base URL": api.url, Token: TOKEN });
  await audit("install-from-gallery");
  await press("Install");
  await sees("is installed, with 18 tools");

  await go("");
  await press("Create an agent");
  await fill({ Name: "Support" });
  await press("Create");
  const { mcpServers } = JSON.parse(await box("Cursor, and other clients with mcpServers").textContent());
  await audit("agent-key");
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await press("Copy: Agent key");
  await sees("Copied");
  const agent = { mcpUrl: mcpServers.support.url, key: await page.evaluate(() => navigator.clipboard.readText()) };
  assert.equal(mcpServers.support.headers.Authorization, `Bearer ${agent.key}`);

  await press("Grant tools");
  await field("Select collections_list").check();
  await press("Grant selected");
  await press("Grant 1 tool");
  await sees("Granted 1 tool to Support");
  assert.match((await asAgent(agent, "tools/call", { name: "collections_list" })).content[0].text, /Tenders/);
  assert.equal(api.seen[0].headers.authorization, `Bearer ${TOKEN}`);
  await go("");
  await sees("Nothing needs attention");
  assert.match(await main.getByRole("img").getAttribute("aria-label"), /1 call, 0 errors/);
});

test("an app comes from a file or a URL, changes, is approved, and is deleted", PATIENCE, async (t) => {
  const hub = await startHub(t);
  const api = await startApi(t, () => documentOf("GET /v2/orders orders_list owner", "POST /orders orders_create"));
  const { go, press, fill, choose, sees, audit, field, main } = await signedIn(t, hub);
  await go("connectors/new/app");
  await fill({ Name: "Shop", "Base URL": api.url });
  await press("Install");
  await sees("An app needs one, or its URL.");

  // A mistake costs neither the file nor the secret.
  await field("OpenAPI document").setInputFiles(file(documentOf(...SHOP), "utf16le"));
  await choose("Credential", "Bearer token or API key");
  await fill({ Token: TOKEN, "Base URL": `${api.url}?a=1` });
  await press("Install");
  await sees("Cannot have a query or a fragment.");
  assert.equal(await main.locator(":focus").getAttribute("name"), "baseUrl");
  await audit("install-mistake");
  await fill({ "Base URL": api.url });
  await press("Install");
  await sees("Shop is installed, with 4 tools");

  const agent = await hub.rest("POST /agents", { name: "Support" });
  const toolIds = await Promise.all(["orders_list", "orders_create", "items_list"].map(hub.toolId));
  await hub.rest(`POST /agents/${agent.id}/connections`, { toolIds });
  await press("Edit");
  await fill({ "Or its URL": `${api.url}/openapi.json` });
  await press("Save");
  await press("Save, and take them away");
  await sees("3 tools changed");
  await audit("app-changed");
  assert.deepEqual(await toolsOf(agent), ["orders_create"]);

  await go("");
  await sees("Support holds 1 tool that left the catalog");
  await audit("home-needs");
  await press("Review");
  await sees("Its method or its path has changed");
  await sees("state");
  await press("Approve orders_list");
  await sees("Nothing is held");
  await asAgent(agent, "tools/call", { name: "orders_list" });
  assert.deepEqual([api.seen.at(-1).line, api.seen.at(-1).headers.authorization], ["GET /v2/orders", `Bearer ${TOKEN}`]);

  await go(`agents/${agent.id}?show=orphaned`);
  await press("Turn off items_list");
  await sees("items_list is off");
  await go("");
  await sees("Nothing needs attention");

  await go("connectors");
  await press("Shop");
  await press("Delete");
  await sees("Support loses 3 tools");
  await press("Delete the connector");
  await sees("No connectors yet");
  assert.deepEqual(await toolsOf(agent), []);
});

test("an MCP server is previewed, chosen from, refreshed and edited", PATIENCE, async (t) => {
  const hub = await startHub(t);
  const remote = await startRemote(t, [remoteTool("find"), remoteTool("read"), remoteTool("erase", {})]);
  const { go, press, fill, choose, sees, audit, main, page } = await signedIn(t, hub);
  const catalog = async () => (await hub.rest("GET /tools")).map(({ name }) => name).toSorted();
  await go("connectors/new/server");
  await fill({ Name: " ", URL: remote.url });
  await choose("Credential", "Secret headers");
  await main.getByRole("group", { name: "Secret headers" }).getByLabel("Name").fill("X-Key");
  await fill({ Value: TOKEN });
  await press("Preview its tools");
  await press("Reads only");
  await audit("server-preview");
  await press("Connect");
  await sees("Must be one line");
  await fill({ Name: "Wiki" });
  await press("Connect");
  await sees("Wiki is connected, with 2 tools");
  assert.deepEqual(await catalog(), ["find", "read"]);

  remote.tools = [remoteTool("find", {}), remoteTool("read"), remoteTool("later")];
  await press("Refresh");
  await sees("now has the effect delete");
  await main.getByRole("checkbox", { name: /^later/ }).check();
  await main.getByRole("checkbox", { name: /^read/ }).uncheck();
  await press("Save the choice");
  await sees("It now has 2 tools");
  assert.deepEqual(await catalog(), ["find", "later"]);

  await press("Edit");
  await fill({ URL: `${remote.url}/moved` });
  assert.ok(!(await page.content()).includes(TOKEN));
  await press("Save");
  await sees("Wiki is saved");
  assert.ok(remote.seen.some(({ line, headers }) => line === "POST /moved" && headers["x-key"] === TOKEN));

  remote.tools = undefined;
  await press("Refresh");
  await main.getByRole("alert").waitFor();
  await audit("server-failing");
  await go("");
  await sees("Failing");
});

test("a person signs in to a remote server at its own issuer", PATIENCE, async (t) => {
  const [hub, server] = [await startHub(t), await deploy(t, { oauth: { upstream: "same-resource" } })];
  const { go, press, fill, choose, sees, audit, page } = await signedIn(t, hub);
  await go("connectors/new/server");
  await fill({ Name: "Notes", URL: server.url });
  await choose("Credential", "OAuth: a person signs in");
  await press("Connect");
  await sees("Sign in to get its tools");
  await go("");
  await sees("Notes waits for a person to sign in");
  await press("Sign in");
  await audit("server-needs-sign-in");
  await press("Sign in");
  await sees("asks you to sign in at");
  await audit("server-sign-in");
  const callback = page.waitForRequest(/\/oauth\/callback/);
  await press(`Continue to ${new URL(server.issuer.url).host}`);
  await sees("Notes is connected");
  await sees("notes_list");

  const agent = await hub.rest("POST /agents", { name: "Support" });
  await hub.rest(`POST /agents/${agent.id}/tools`, { toolId: await hub.toolId("notes_list") });
  const { content } = await asAgent(agent, "tools/call", { name: "notes_list" });
  assert.match([...content[0].text].toReversed().join(""), /"authorization":"Bearer ey/);

  await page.goto((await callback).url());
  await sees("already used");
  await audit("server-not-connected");
});

test("a custom API is written beside its dry run, tested, edited and paused", PATIENCE, async (t) => {
  const [hub, api] = [await startHub(t), await startApi(t)];
  const { go, press, fill, choose, sees, audit, field, main, page } = await signedIn(t, hub);
  await go("connectors/new/api");
  await audit("api-empty");
  await fill({ URL: `${api.url}/orders/{{id}}` });
  await sees(`GET ${api.url}/orders/example`);
  await fill({ Body: '{"from": "{{who}}"}' });
  await sees("a GET or a HEAD has none");
  await choose("Method", "POST");
  await field("Given by").nth(1).selectOption({ label: "The agent's name" });
  await choose("Credential", "Bearer token or API key");
  await fill({ "Tool name": "note_order", Description: "Adds a note.", Token: TOKEN, "Example for the dry run": "a/b" });
  await press("Add another: Query parameters");
  const parameters = main.getByRole("group", { name: "Query parameters" });
  for (const [place, value] of ["new", "urgent"].entries()) {
    await parameters.getByLabel("Name").nth(place).fill("tag");
    await parameters.getByLabel("Value").nth(place).fill(value);
  }
  await sees(`POST ${api.url}/orders/a%2Fb?tag=new&tag=urgent`);
  await sees("authorization: Bearer [REDACTED]");
  await audit("api-editor");
  assert.deepEqual(api.seen, []);

  await press("Save and enable");
  await sees("An enabled tool must tell the model what to give");
  await fill({ "What the model is told": "The order's number." });
  await press("Save and enable");
  await sees("note_order is in the catalog");
  const [saved] = await hub.rest("GET /api-tools");

  // The editor gives back just what it was given.
  await press("Edit");
  await sees(`POST ${api.url}/orders/example`);
  assert.ok(!(await page.content()).includes(TOKEN));
  await press("Save");
  await sees("note_order is saved");
  assert.deepEqual(await hub.rest("GET /api-tools"), [saved]);

  await fill({ id: "7" });
  await press("Send a real POST");
  await sees("HTTP 200");
  await audit("api-tested");
  const [{ line, body, headers }] = api.seen;
  assert.deepEqual([line, body, headers.authorization], ["POST /orders/7?tag=new&tag=urgent", '{"from":"test"}', `Bearer ${TOKEN}`]);
  await press("Pause");
  await sees("note_order is paused");
  assert.deepEqual(await hub.rest("GET /tools"), []);
});
