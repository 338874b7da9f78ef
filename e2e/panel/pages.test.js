// Every page of the demo, found by its links, and its two accounts: node --test panel/pages.test.js

import assert from "node:assert/strict";
import { test } from "node:test";

import { signIn } from "../sign-in/client.js";
import { PATIENCE, open } from "./person.js";
import { startDemo } from "./servers.js";

/** Visits one page of each kind. An id does not make a kind, but for a connector's. */
async function crawl(person, visit) {
  const root = new URL("./", person.page.url()).href;
  const kindOf = (address) => {
    const [path, query = ""] = address.split("?");
    const kind = path.replaceAll(/[\da-f-]{36}/g, (id) => (/^connectors\/[^/]+(\/edit)?$/.test(path) ? id.slice(-4) : "one"));
    return [kind || "home", ...["gallery", "tool"].filter((name) => new URLSearchParams(query).has(name))].join("-").replaceAll("/", "-");
  };
  const found = new Map([["home", ""]]);
  for (const [kind, address] of found) {
    assert.equal((await person.go(address)).status(), 200, address);
    await visit(kind);
    const links = await person.page.locator("a:not(#export, .skip)").evaluateAll((all) => all.map((link) => link.href));
    for (const link of links) {
      assert.ok(link.startsWith(root), link);
      const next = link.slice(root.length);
      if (!found.has(kindOf(next))) found.set(kindOf(next), next);
    }
  }
  return [...found.keys()];
}

test("the demo's pages are accessible, and offer a viewer no change", { timeout: PATIENCE.timeout * 3 }, async (t) => {
  const hub = await startDemo(t);
  const admin = await open(t, hub);
  await admin.page.goto(hub.url);
  await admin.audit("sign-in");
  await admin.signIn();
  await admin.sees("1 tool changed");
  assert.equal(admin.page.url(), `${hub.url}/panel/`);
  const kinds = await crawl(admin, admin.audit);
  assert.ok(kinds.length >= 30, kinds.join());
  assert.equal((await admin.go("agents/nobody")).status(), 404);
  await admin.audit("not-found");

  await admin.go("");
  await admin.page.keyboard.press("Tab");
  await admin.page.keyboard.press("Enter");
  await admin.page.locator("main:focus").waitFor();

  const viewer = await open(t, hub);
  await viewer.go("");
  await viewer.signIn((await hub.rest("POST /keys", { name: "Audit", role: "viewer" })).key);
  const seen = await crawl(viewer, async (kind) => {
    assert.equal(await viewer.main.locator("form[method=post], [type=checkbox]").count(), 0, kind);
    if (/^(catalog|playground-tool|connectors-[\da-f]{4})$/.test(kind)) await viewer.audit(`viewer-${kind}`);
  });
  const forms = /-(new|edit|delete|trim|rules|settings|toolsets-one|keys-one)\b/;
  assert.deepEqual(seen.toSorted(), kinds.filter((kind) => !forms.test(kind)).toSorted());
  assert.equal((await viewer.go("agents/new")).status(), 403);
});

test("each of the demo's two accounts signs in, connects, and is itself", PATIENCE, async (t) => {
  const hub = await startDemo(t);
  for (const email of ["admin@example.com", "colleague@example.com"]) {
    const person = await open(t, hub);
    const { client } = await signIn(t, hub.mcpUrl, { name: "Notebook" }, async (url) => {
      await person.page.goto(url);
      await person.press("Allow");
      await person.sees("Choose an account");
      await person.look("demo-provider");
      await person.press(email);
    });
    const call = async (name, args = {}) => JSON.parse((await client.callTool({ name, arguments: args })).content[0].text);
    await person.page.goto((await call("list_expenses")).data.url);
    await person.press(email);
    await person.press("Continue to sign in");
    await person.press(email);
    await person.sees("Connected. Go back");
    const { id, owner, notify } = await call("create_expense", { title: "Lunch", amount: 12 });
    assert.deepEqual([owner, notify], [email, email]);

    await person.page.goto((await call("delete_expense", { id })).data.url);
    await person.press("Allow once");
    await person.sees("It has not run yet");
    await call("delete_expense", { id });
    assert.deepEqual((await call("list_expenses")).map((expense) => expense.owner), [email]);
    await person.page.goto(hub.signInUrl);
    await person.sees(hub.mcpUrl);
  }
});
