// One whole job in the `firefox-esr` that is on the path, or in $FIREFOX: node --test panel/firefox.test.js

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { launch } from "puppeteer-core";

import { startReplicas } from "./replicas.js";
import { SHOP, asAgent, documentOf, listen, startApi, toolsOf } from "./servers.js";

const TOKEN = "a-token-of-the-api";
const workspace = await startReplicas();

/** A Firefox that sends all but loopback's requests to a proxy that refuses them, so that it calls nobody. */
async function firefox(t) {
  const { hostname, port } = new URL(await listen(t, (_, response) => response.writeHead(403).end()));
  const browser = await launch({
    browser: "firefox",
    executablePath: process.env.FIREFOX ?? `${execFileSync("sh", ["-c", "command -v firefox-esr"])}`.trim(),
    acceptInsecureCerts: true,
    timeout: 120_000,
    extraPrefsFirefox: {
      "network.proxy.type": 1,
      "network.proxy.http": hostname,
      "network.proxy.http_port": Number(port),
      "network.proxy.ssl": hostname,
      "network.proxy.ssl_port": Number(port),
      "network.proxy.failover_direct": false,
    },
  });
  t.after(() => browser.close());
  const [page, faults] = [await browser.newPage(), []];
  await page.setViewport({ width: 1280, height: 800 });
  page.setDefaultTimeout(60_000);
  page.on("pageerror", (error) => faults.push(error.message));
  t.after(() => assert.deepEqual(faults, []));

  const find = (path) => page.waitForSelector(`xpath///main//${path}`, { visible: true });
  const field = (label) => find(`*[@id=//label[.="${label}"]/@for or @aria-label="${label}"]`);
  const press = async (name) => {
    const control = await find(`*[self::button or self::a][normalize-space()="${name}"]`);
    await control.evaluate((one) => one.getAnimations().forEach((animation) => animation.finish()));
    await control.click();
  };
  const fill = async (values) => {
    for (const [label, value] of Object.entries(values)) await (await field(label)).type(value);
  };
  return { page, find, field, press, fill, sees: (text) => find(`*[contains(text(), "${text}")]`) };
}

test("in Firefox, an app is installed, granted, pinned and called", { timeout: 300_000 }, async (t) => {
  const [hub, api, { page, find, field, press, fill, sees }] = [workspace(t), await startApi(t), await firefox(t)];
  const folder = await mkdtemp(join(tmpdir(), "toolsmith-firefox-"));
  t.after(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, "openapi.json"), JSON.stringify(documentOf(...SHOP)));

  await page.goto(`${hub.url}/panel/connectors/new/app`);
  await fill({ "Workspace key": hub.key });
  await press("Sign in");
  await (await field("Credential")).select("bearer");
  await (await field("OpenAPI document")).uploadFile(join(folder, "openapi.json"));
  await fill({ Name: "Shop", "Base URL": `${api.url}?`, Token: TOKEN });
  await press("Install");
  await sees("Cannot have a query");
  // The mistake has the focus, and has cost neither the file nor the secret.
  for (const key of ["End", "Backspace", "Enter"]) await page.keyboard.press(key);
  await sees("Shop is installed, with 4 tools");

  await page.goto(`${hub.url}/panel/agents/new`);
  await fill({ Name: "Support" });
  await press("Create");
  const textOf = async (caption) => (await find(`figure[figcaption/span="${caption}"]/pre`)).evaluate((box) => box.textContent);
  const agent = hub.direct({ key: await textOf("Agent key"), mcpUrl: await textOf("MCP endpoint") });
  await press("Grant tools");
  await (await field("Select orders_list")).click();
  await (await field("Select orders_create")).click();
  await press("Grant selected");
  await press("Grant 2 tools");
  await sees("Granted 2 tools to Support");
  await press("orders_list");
  await fill({ owner: "{{agent.name}}" });
  await press("Save the pins");
  await sees("orders_list has 1 pin");
  await press("Playground");
  await find("tool-arguments");
  await fill({ state: "open" });
  await press("Call as Support");
  await sees("Success");

  assert.deepEqual(await toolsOf(agent), ["orders_create", "orders_list"]);
  await asAgent(agent, "tools/call", { name: "orders_list" });
  const calls = api.seen.map(({ line, headers }) => `${line} ${headers.authorization}`);
  assert.deepEqual(calls, [`GET /orders?owner=Support&state=open Bearer ${TOKEN}`, `GET /orders?owner=Support Bearer ${TOKEN}`]);
});
