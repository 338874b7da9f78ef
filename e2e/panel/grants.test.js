// The jobs of the pages Catalog, Agents, Toolsets, Activity and Settings: node --test panel/grants.test.js

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { PATIENCE, open, signedIn } from "./person.js";
import { SHOP, asAgent, documentOf, startApi, startHub, toolsOf } from "./servers.js";

async function shop(t, operations = SHOP) {
  const [hub, api] = [await startHub(t), await startApi(t)];
  await hub.rest("POST /apps", { name: "Shop", baseUrl: api.url, document: documentOf(...operations) });
  return { hub, api, agent: await hub.rest("POST /agents", { name: "Support" }), ...(await signedIn(t, hub)) };
}

test("10,000 entries are searched, filtered, paged and granted", PATIENCE, async (t) => {
  const things = Array.from({ length: 9996 }, (_, n) => `GET /things/${n} things_get_${n}`);
  const { hub, agent, go, press, fill, choose, sees, audit, field, main, page } = await shop(t, [...SHOP, ...things]);
  const names = () => main.locator("tbody .name").allTextContents();
  await go("catalog");
  await sees("10,000 tools");
  const first = await names();
  await press("Next");
  await press("Next");
  await press("Previous");
  await page.waitForURL(/cursor=[^_]+$/);
  assert.equal(new Set([...first, ...(await names())]).size, 100);
  await audit("catalog-10000");

  await choose("Effect", "Deletes");
  await sees(/^1 tool$/);
  await field("Select orders_delete").check();
  await page.reload();
  assert.deepEqual([await names(), new URL(page.url()).search], [["orders_delete"], "?effect=delete"]);
  await choose("Effect", "All effects");
  await sees("10,000 tools");
  await page.goBack();
  await sees(/^1 tool · 1 selected$/);

  // A selection outlasts a search.
  await go("catalog");
  await fill({ "Search the tools": "things_get_9001" });
  await field("Select things_get_9001").check();
  await sees("2 selected, 1 on other pages");
  await press("Grant selected");
  await choose("Give them to", "Support");
  await audit("grant-review");
  await press("Grant 2 tools");
  await sees("Granted 2 tools");
  assert.deepEqual(await toolsOf(agent), ["orders_delete", "things_get_9001"]);

  await press("Grant tools");
  await choose("Connector", "Shop");
  await choose("Service", "things");
  await press("Grant all 9,996");
  await press("Grant 9,996 tools");
  await sees("It can call 9,997 tools");
  await press("Model's view");
  await sees("it is shown a search and runners");
  await go(`playground?agent=${agent.id}`);
  await fill({ "Find a tool": "get_9995" });
  await main.getByRole("link", { name: "things_get_9995" }).click();
  await press("Call as Support");
  await sees("HTTP 200");

  await go(`catalog/${await hub.toolId("things_get_9995")}`);
  await sees("GET /things/9995");
  await main.getByRole("row", { name: /Support/ }).waitFor();

  // An export of more rows than one read has them all.
  for (let call = 0; call < 1001; call++) await asAgent(agent, "tools/call", { name: `missing_${call}` });
  await go("activity?kind=refusal");
  const download = page.waitForEvent("download");
  await press("Export as CSV");
  const lines = (await text(await (await download).createReadStream())).split("\r\n");
  assert.equal(new Set(lines.filter((line) => line.includes("missing_"))).size, 1001);
});

test("a toolset gets rules and tools, and is granted, revoked and deleted", PATIENCE, async (t) => {
  const { api, agent, go, press, fill, choose, sees, audit, field, main } = await shop(t);
  await go("toolsets/new");
  await fill({ Name: "Triage" });
  await press("Create");
  await press("Add a rule");
  await choose("Connector", "Shop");
  await main.getByRole("checkbox", { name: /^orders/ }).check();
  await audit("toolset-rule");
  await press("Add the rule");
  await sees("Every read of Shop, in orders");
  await press("Add tools");
  await field("Select orders_create").check();
  await field("Select items_list").check();
  await press("Add selected");
  await press("Grant 2 tools");
  await press("Remove items_list");
  await sees("Triage now has 2 tools");
  await choose("Choose an agent", "Support");
  await press("Grant");
  await sees("Support can now call 2 tools");
  assert.deepEqual(await toolsOf(agent), ["orders_create", "orders_list"]);

  await press("Delete");
  await sees("Support loses 2 tools");
  await press("Cancel");
  await press("Support");
  // Off and on again, a tool is still the toolset's, and goes with it.
  await press("Turn off orders_list");
  await press("Turn on orders_list");
  await sees("orders_list is on");
  await press("Set pins");
  await fill({ Name: "onwer", Value: "{{agent.name}}" });
  await press("Save the pins");
  await sees("no tool of the toolset has this argument");
  await fill({ Name: "owner" });
  await press("Save the pins");
  await sees("Triage has 1 pin");
  await asAgent(agent, "tools/call", { name: "orders_list" });
  assert.equal(api.seen[0].line, "GET /orders?owner=Support");
  await press("Revoke");
  await sees("Support loses 2 tools");
  await press("Revoke the toolset");
  await sees("It has no tools");

  await go("toolsets");
  await press("Triage");
  await press("Remove the rule");
  await sees("Triage now has 1 tool");
  await fill({ Name: "Old" });
  await press("Rename");
  await sees("Old is saved");
  await press("Delete");
  await press("Delete the toolset");
  await sees("No toolsets yet");
});

test("an agent is pinned, trimmed, paused, given a new key and deleted", PATIENCE, async (t) => {
  const { api, agent, go, press, fill, choose, sees, field, box, main } = await shop(t);
  await go(`catalog?agent=${agent.id}`);
  await field("This page").check();
  await press("Grant selected");
  await press("Grant 4 tools");
  await press("orders_list");
  await fill({ owner: "{{agent.nam}}" });
  await press("Save the pins");
  await sees("A placeholder must be");
  await fill({ owner: "{{agent.name}}" });
  await press("Save the pins");
  await sees("orders_list has 1 pin");
  await asAgent(agent, "tools/call", { name: "orders_list" });
  assert.equal(api.seen[0].line, "GET /orders?owner=Support");

  await press("Support");
  await press("Model's view");
  const { tools } = await asAgent(agent, "tools/list");
  await sees(`${(Buffer.byteLength(JSON.stringify(tools)) / 1000).toFixed(1)} KB`);
  assert.deepEqual((await box("As tools/list has it").allTextContents()).map((json) => JSON.parse(json)), tools);

  await press("Tools");
  await press("items_list");
  await press("Remove the grant");
  await sees("It used 1 of 3 tools in 30 days");
  await press("Keep only those");
  await press("Turn the others off");
  await sees("Kept 1 of 3 tools");
  assert.deepEqual(await toolsOf(agent), ["orders_list"]);

  await press("Pause");
  await sees("Support is paused");
  assert.equal((await asAgent(agent, "tools/list")).status, 403);
  await press("Resume");
  await sees("Support is active");
  await press("Settings");
  await fill({ Name: "Helpdesk" });
  await main.getByRole("checkbox", { name: /scripts/ }).check();
  await press("Save");
  await sees("Helpdesk is saved");
  assert.ok((await toolsOf(agent)).includes("run_read_script"));

  await choose("The old key ends", "At once");
  await press("Replace the key");
  const renewed = { ...agent, key: await box("Agent key").textContent() };
  const statuses = () => Promise.all([agent, renewed].map(async (one) => (await asAgent(one, "tools/list")).status));
  assert.deepEqual(await statuses(), [401, 200]);
  await go(`agents/${agent.id}/settings`);
  await press("Delete the agent");
  await sees("This cannot be undone");
  await press("Delete the agent");
  await sees("No agents yet");
  assert.deepEqual(await statuses(), [401, 401]);
});

test("activity is filtered, and exported with no formula", PATIENCE, async (t) => {
  const { hub, go, press, fill, choose, sees, main, page } = await shop(t);
  const agent = await hub.rest("POST /agents", { name: '=2+2,"x";@A1 é' });
  await hub.rest(`POST /agents/${agent.id}/tools`, { toolId: await hub.toolId("items_list") });
  for (const name of ["items_list", "orders_delete"]) await asAgent(agent, "tools/call", { name });
  await go("activity");
  await choose("Agent", agent.name);
  await choose("Kind", "Refusals");
  await page.waitForURL(/kind=refusal/);
  assert.deepEqual(await main.locator("tbody .name").allTextContents(), ["orders_delete"]);

  const download = page.waitForEvent("download");
  await press("Export as CSV");
  const [head, row, end] = (await text(await (await download).createReadStream())).split("\r\n");
  assert.match(head, /^at,kind,actor,actorName,/);
  assert.ok(row.includes(`,refusal,agent,"'=2+2,""x"";'@A1 é",call_tool,`), row);
  assert.equal(end, "");

  const day = row.slice(0, 10);
  await fill({ From: day, To: day });
  await page.waitForURL(/to=/);
  await sees("orders_delete");
  await fill({ To: "2020-01-01" });
  await sees("Nothing matches");
});

test("a key is made, shown once and revoked, which ends its sessions", PATIENCE, async (t) => {
  const { hub, go, press, fill, sees, audit, box, main, page } = await shop(t);
  await go("settings");
  await press("Revoke");
  await press("Revoke the key");
  await sees("This is the last admin key");
  await press("Cancel");
  await fill({ Name: "Audit" });
  await press("Make the key");
  const key = await box("Workspace key").textContent();
  await audit("workspace-key");
  await go("agents");
  await page.goBack();
  await sees("Workspace keys");
  assert.ok(!(await page.content()).includes(key));

  const viewer = await open(t, hub);
  await viewer.go("agents?name=Sup");
  await viewer.signIn(key);
  await viewer.sees("Support");
  await main.getByRole("row", { name: /Audit/ }).getByRole("link", { name: "Revoke" }).click();
  await press("Revoke the key");
  await sees("Audit is revoked");
  await viewer.page.reload();
  await viewer.sees("Your session has ended");
  await viewer.fill({ "Workspace key": key });
  await viewer.press("Sign in");
  await viewer.sees("unknown, or has been revoked");
  await viewer.audit("sign-in-refused");
});
