// An agent has no more than was meant, on two replicas behind a proxy: node --test panel/rights.test.js

import assert from "node:assert/strict";
import { test } from "node:test";

import { PATIENCE, signedIn } from "./person.js";
import { startReplicas } from "./replicas.js";
import { SHOP, asAgent, documentOf, startApi, toolsOf } from "./servers.js";

const NAMES = ["items_list", "orders_create", "orders_delete", "orders_list"];
const workspace = await startReplicas();

/** An agent that has all of an app by a toolset. */
async function shop(t, options) {
  const [hub, api] = [workspace(t), await startApi(t)];
  const app = await hub.rest("POST /apps", { name: "Shop", baseUrl: api.url, document: documentOf(...SHOP) });
  const toolset = await hub.rest("POST /toolsets", { name: "Triage", toolIds: (await hub.rest("GET /tools")).map(({ id }) => id) });
  const agent = await hub.agent("Support");
  await hub.rest(`POST /agents/${agent.id}/toolsets`, { toolsetId: toolset.id });
  return { hub, api, app, toolset, agent, ...(await signedIn(t, hub, options)) };
}

test("a double click acts on one row", PATIENCE, async (t) => {
  const { hub, app, toolset, agent, go, sees, main, page } = await shop(t);
  /** Its second half comes once the next row is in the first one's place. */
  const doubleClick = async (name, notice) => {
    const button = main.getByRole("button", { name }).first();
    await button.click({ trial: true });
    await page.mouse.down();
    await page.mouse.up();
    await sees(notice);
    await button.click({ clickCount: 1, trial: true });
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    assert.equal(await page.locator("form[aria-busy]").count(), 0);
  };
  await go(`agents/${agent.id}?show=on`);
  await doubleClick(/^Turn off/, "is off");
  assert.equal((await toolsOf(agent)).length, 3);

  const moved = SHOP.map((operation) => operation.replace(" /", " /v2/"));
  await hub.rest(`PATCH /apps/${app.id}`, { document: documentOf(...moved) });
  await go("changes");
  await doubleClick(/^Approve/, "is approved");
  assert.equal((await hub.rest("GET /tool-changes")).length, 3);

  await hub.rest(`DELETE /agents/${agent.id}`);
  await go(`toolsets/${toolset.id}`);
  await doubleClick(/^Remove/, "now has 3 tools");
  assert.equal((await hub.rest(`GET /toolsets/${toolset.id}`)).toolCount, 3);

  // A click that the system does not count as a second one finds no button on a page that is new.
  const takesClicks = await main.getByRole("button", { name: /^Remove/ }).first().evaluate((button) => {
    const fresh = button.parentElement.appendChild(button.cloneNode(true));
    const atFirst = getComputedStyle(fresh).pointerEvents;
    return fresh.getAnimations()[0].finished.then(() => [atFirst, getComputedStyle(fresh).pointerEvents]);
  });
  assert.deepEqual(takesClicks, ["none", "auto"]);

  await go("connectors/new/api");
  const headers = main.getByRole("group", { name: "Headers", exact: true });
  for (let row = 0; row < 2; row++) await headers.getByRole("button", { name: /^Add another/ }).click();
  await headers.getByRole("button", { name: "Remove this row" }).first().dblclick();
  assert.equal(await headers.getByLabel("Name").count(), 2);
});

test("the playground repeats no write after a lost answer, and makes no call as a paused agent", PATIENCE, async (t) => {
  const { hub, api, agent, go, press, sees, page, look } = await shop(t);
  await go(`playground?agent=${agent.id}&tool=orders_create`);
  await press("Call as Support");
  await sees("This can change real data");
  const { origin } = new URL(hub.url);
  await page.route("**/playground", (route) => route.fetch({ headers: { ...route.request().headers(), origin } }).then(() => route.abort()), { times: 1 });
  await press("Yes, call it");
  await sees("The hub did not answer");
  await press("Call as Support");
  await sees("had been sent already");
  assert.equal(api.seen.length, 1);

  await hub.rest(`PATCH /agents/${agent.id}`, { status: "paused" });
  await press("Call as Support");
  await sees("The agent is paused, so nothing was sent");
  await sees("Support is paused, so no call is made as it");
  await look("playground-paused");
  assert.equal(api.seen.length, 1);
});

test("a trim names what it turns off, and granting all turns none of it on", PATIENCE, async (t) => {
  const { hub, agent, go, press, sees, main, look } = await shop(t);
  const named = () => main.locator(".chip").allTextContents();
  await asAgent(agent, "tools/call", { name: "items_list" });
  await hub.flush();
  await go(`agents/${agent.id}/trim`);
  assert.deepEqual((await named()).toSorted(), NAMES.slice(1));
  await look("trim");
  await asAgent(agent, "tools/call", { name: "orders_list" });
  await hub.flush();
  await press("Turn the others off");
  await sees("this has changed since you were asked");
  assert.deepEqual((await named()).toSorted(), NAMES.slice(1, 3));
  await press("Turn the others off");
  await sees("Kept 2 of 4 tools");

  await press("Grant tools");
  await sees("Granted, and off");
  await press("Grant all 4");
  await press("Grant 4 tools");
  await sees("What was turned off stays off: 2 tools");
  assert.deepEqual(await toolsOf(agent), ["items_list", "orders_list"]);
});

test("two admins' pins are both kept, and go with the toolset", PATIENCE, async (t) => {
  const { hub, toolset, agent, go, press, fill, sees, field, refused, main, look } = await shop(t);
  const tool = `agents/${agent.id}/tools/${await hub.toolId("orders_list")}`;
  await go(tool);
  await fill({ owner: "{{agent.nam}}" });
  await refused("Save the pins", "pins.owner", "A placeholder must be");
  await (await hub.colleague("Grace")).rest(`PUT /${tool}`, { status: "active", pins: { state: "open" } });
  await fill({ owner: "north" });
  await press("Save the pins");
  await sees("Grace made a change");
  await sees("state was empty, and is now open");
  await look("pins-conflict");
  assert.equal(await field("owner").inputValue(), "north");
  await press("Save the pins");
  await sees("orders_list has 2 pins");
  assert.deepEqual((await hub.rest(`GET /${tool}`)).pins, { owner: "north", state: "open" });

  await go(`toolsets/${toolset.id}`);
  await press("Remove items_list");
  await sees("Support loses 1 tool");
  assert.deepEqual(await toolsOf(agent), NAMES);
  await press("Remove from the toolset");
  await sees("Triage now has 3 tools");
  await press("Revoke");
  await sees("Support loses 3 tools");
  assert.deepEqual((await main.locator(".chip").allTextContents()).toSorted(), NAMES.slice(1));
  await look("revoke");
  await press("Revoke the toolset");
  await sees("It has no tools");
});

test("namesakes are told apart, and an old key's grace is shown until it is ended", PATIENCE, async (t) => {
  const { hub, agent, go, press, choose, sees, box, main, look } = await shop(t);
  const [twin, key] = [await hub.agent("Support"), await hub.rest("POST /keys", { name: "Ada", role: "viewer" })];
  const labels = [agent, twin].map(({ id }) => `Support (${id.slice(-6)})`);
  await go("agents");
  assert.deepEqual(await main.locator("tbody .name").allTextContents(), labels);
  await go("toolsets");
  await sees(labels[0]);
  await go("settings");
  await sees(`Ada (${key.id.slice(-6)})`);
  await look("namesake-keys");

  await go(`agents/${agent.id}/settings`);
  await choose("The old key ends", "In a day");
  await press("Replace the key");
  await sees("The old key works until");
  const second = { ...agent, key: await box("Agent key").textContent() };
  await go(`agents/${agent.id}/settings`);
  await sees("Its previous key still works, until");
  await sees("Replacing the key again ends the previous one at once");
  await look("grace");
  await choose("The old key ends", "In an hour");
  await press("Replace the key");
  await sees("has ended now");
  assert.deepEqual(await Promise.all([agent, second].map(async (one) => (await asAgent(one, "tools/list")).status)), [401, 200]);
});

test("activity says who took a tool and why, and is not exported once the session has ended", PATIENCE, async (t) => {
  const { hub, toolset, agent, go, press, choose, signIn, main, page, audit } = await shop(t);
  const [grace, lost] = [await hub.colleague("Grace"), await hub.toolId("orders_delete")];
  await grace.rest(`PATCH /toolsets/${toolset.id}`, { toolIds: toolset.toolIds.filter((id) => id !== lost) });
  for (const name of ["items_list", "orders_delete"]) await asAgent(agent, "tools/call", { name });
  await hub.flush();
  const rows = () => main.locator("tbody .name").allTextContents();
  await go(`activity?toolId=${lost}&agentId=${agent.id}`);
  await main.getByRole("row", { name: /^Lost tools.*orders_delete.*Triage.*Grace/ }).waitFor();
  await main.getByRole("row", { name: /^Gained tools.*Triage.*Ada/ }).waitFor();

  await go("activity");
  await audit("activity-causes");
  await choose("Who", "Key: Grace");
  await page.waitForURL(/actorId=/);
  assert.deepEqual((await rows()).toSorted(), ["Lost tools", "Update toolset"]);
  await choose("Who", "Agent: Support");
  await choose("Outcome", "Failed in any way");
  await page.waitForURL(/outcome=failed/);
  assert.deepEqual(await rows(), ["orders_delete"]);

  const downloads = [];
  page.on("download", (download) => downloads.push(download));
  await page.context().clearCookies();
  await press("Export as CSV");
  await signIn();
  assert.deepEqual([await rows(), downloads], [["orders_delete"], []]);
});
