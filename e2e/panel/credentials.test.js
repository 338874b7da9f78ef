// Two colleagues are each themselves in a real Gitea, through two replicas:
// node --test panel/credentials.test.js

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

import { startGitea } from "../sign-in/gitea.js";
import { serveSigningIn } from "../sign-in/server.js";
import { startCompany } from "./company.js";
import { PATIENCE, signedIn } from "./person.js";
import { asAgent } from "./servers.js";

const PASSWORD = "a password for the test";
const NAMES = ["ada", "bob"];
const gitea = await startGitea();
after(gitea.stop);
for (const username of NAMES) {
  await gitea.ask("POST", "/admin/users", { username, password: PASSWORD, email: `${username}@example.com`, must_change_password: false });
}
const [DOCUMENT, API] = [`${gitea.url}/swagger.v1.json`, `${gitea.url}/api/v1`];
const config = { include: { operations: ["userGetCurrent", "createCurrentUserRepo", "repoDelete"] } };

const basic = (who) => `Basic ${btoa(`${who}:${PASSWORD}`)}`;
const newToken = async (who, name) => (await gitea.ask("POST", `/users/${who}/tokens`, { name, scopes: ["all"] }, basic(who))).sha1;

async function call({ client }, name, args = {}) {
  const { isError, content } = await client.callTool({ name, arguments: args });
  assert.ok(!isError, content[0].text);
  return content[0].text;
}

/** The link of a call that must be refused with this code. */
async function linkOf({ client }, code, name, args = {}) {
  const refusal = JSON.parse((await client.callTool({ name, arguments: args })).content[0].text);
  assert.equal(refusal.code, code, refusal.message);
  return refusal.data.url;
}

test("two colleagues connect their own accounts, and act as themselves", PATIENCE, async (t) => {
  const { hub, settings, colleague } = await startCompany(t);
  const { signInUrl } = await hub.rest("PUT /sign-in", settings());
  const admin = await signedIn(t, hub);
  const people = [await colleague("ada", ["sales"]), await colleague("bob", ["sales"])];
  const [ada, bob] = people;

  /** Gives a connector to the group. Answers the agent, and each colleague's client of it. */
  async function handOut(connectorId, name, guards) {
    const toolset = await hub.rest("POST /toolsets", { name, rules: [{ connectorId }] });
    const agent = await hub.rest("POST /agents", { name, people: { groups: ["sales"] }, ...guards });
    await hub.rest(`POST /agents/${agent.id}/toolsets`, { toolsetId: toolset.id });
    return [agent, await Promise.all(people.map((person) => person.connect(agent.mcpUrl)))];
  }

  async function assertThemselves(agent, clients, tool, args) {
    const answers = await Promise.all([...clients, ...clients].map((client) => call(client, tool, args)));
    assert.deepEqual(answers.map((answer) => JSON.parse(answer).login), [...NAMES, ...NAMES]);
    assert.match((await asAgent(agent, "tools/call", { name: tool, arguments: args })).content[0].text, /NOT_CONNECTED/);
    // A replica writes its calls when its activity is read, and the two take turns.
    const calls = () => hub.rest(`GET /activity?kind=call&agentId=${agent.id}`);
    await calls();
    const actors = (await calls()).map(({ actor, actorName, outcome }) => `${actor} ${actorName} ${outcome}`);
    assert.deepEqual(actors.toSorted(), ["person Ada ok", "person Ada ok", "person Bob ok", "person Bob ok"]);
  }

  await t.test("by Gitea's OAuth, where a forwarded link is refused and a delete is approved", async () => {
    const app = await hub.rest("POST /apps", { name: "Gitea", documentUrl: DOCUMENT, baseUrl: API, config });
    await admin.go(`connectors/${app.id}/edit`);
    await admin.choose("Credential", "OAuth: a person signs in");
    await admin.main.getByRole("checkbox", { name: /^Each person connects/ }).check();
    const application = { name: "hub", confidential_client: true, redirect_uris: [await admin.box("Redirect URI to register").innerText()] };
    const { client_id, client_secret } = await gitea.ask("POST", "/user/applications/oauth2", application);
    await admin.fill({ "Authorization URL": `${gitea.url}/login/oauth/authorize`, "Client ID": client_id, "Client secret": client_secret });
    await admin.refused("Save", "auth.tokenUrl", "OAuth needs one");
    await admin.fill({ "Token URL": `${gitea.url}/login/oauth/access_token`, Scopes: "write:user write:repository" });
    await admin.audit("app-personal-oauth");
    await admin.press("Save");
    await admin.sees("Each person's own");

    const [agent, clients] = await handOut(app.id, "Code", { confirm: ["delete"] });
    const [hers, his] = await Promise.all(clients.map((client) => linkOf(client, "NOT_CONNECTED", "userGetCurrent")));
    await bob.follow(hers);
    await bob.sees("This link was made for someone else");
    await bob.audit("connect-forwarded");

    const authorize = async ({ page }, who) => {
      await page.locator("#user_name").fill(who);
      await page.locator("#password").fill(PASSWORD);
      await page.locator("#password").press("Enter");
      await page.locator("#authorize-app").click();
    };
    await ada.follow(hers);
    await ada.sees(gitea.url);
    await ada.audit("connect-oauth");
    const atGitea = ada.page.waitForRequest(/\/login\/oauth\/authorize/);
    await ada.press("Continue to sign in");
    await bob.page.goto((await atGitea).url());
    await authorize(bob, "bob");
    await bob.sees("begun in another browser or by someone else");
    await bob.look("connect-forwarded-sign-in");

    await ada.follow(hers);
    await ada.press("Continue to sign in");
    await authorize(ada, "ada");
    await ada.sees("Connected. Go back");
    // Gitea asks nothing of someone who has allowed the hub before.
    await bob.follow(his);
    await bob.press("Continue to sign in");
    await bob.sees("Connected. Go back");
    await assertThemselves(agent, clients, "userGetCurrent");

    await call(clients[0], "createCurrentUserRepo", { name: "notes" });
    const repository = { owner: "ada", repo: "notes" };
    const approval = await linkOf(clients[0], "NOT_CONFIRMED", "repoDelete", repository);
    await bob.follow(approval);
    await bob.sees("Not allowed");
    await ada.follow(approval);
    await ada.press("Allow once");
    await ada.sees("It has not run yet");
    assert.equal((await gitea.ask("GET", "/repos/ada/notes")).owner.login, "ada");
    await call(clients[0], "repoDelete", repository);
    assert.deepEqual(await gitea.ask("GET", "/users/ada/repos"), []);
  });

  await t.test("by a key, which is given again once Gitea refuses it", async () => {
    const auth = { type: "bearer", personal: true };
    const app = await hub.rest("POST /apps", { name: "Gitea by key", documentUrl: DOCUMENT, baseUrl: API, config, auth });
    const [agent, clients] = await handOut(app.id, "Code by key");
    const paste = async (at, name, link) => {
      await people[at].follow(link);
      await people[at].fill({ "Your key or token": await newToken(NAMES[at], name) });
      await people[at].field("Your key or token").press("Enter");
      await people[at].sees("Connected. Go back");
    };
    const links = await Promise.all(clients.map((client) => linkOf(client, "NOT_CONNECTED", "userGetCurrent")));
    await ada.follow(links[0]);
    await ada.fill({ "Your key or token": "not my key" });
    await ada.press("Connect");
    await ada.sees("Paste the key alone");
    await ada.audit("connect-key");
    for (const [at, link] of links.entries()) await paste(at, "first", link);
    await assertThemselves(agent, clients, "userGetCurrent");

    // A client that can open a URL is asked to, and then repeats the call by itself.
    await gitea.ask("DELETE", "/users/bob/tokens/first", null, basic("bob"));
    const options = { capabilities: { elicitation: { url: {} } }, versionNegotiation: { mode: "auto" } };
    const client = new Client({ name: "e2e", version: "1" }, options);
    client.setRequestHandler("elicitation/create", ({ params }) => paste(1, "second", params.url).then(() => ({ action: "accept" })));
    await client.connect(new StreamableHTTPClientTransport(new URL(agent.mcpUrl), { authProvider: clients[1].app }));
    t.after(() => client.close());
    assert.equal(JSON.parse(await call({ client }, "userGetCurrent")).login, "bob");

    await ada.follow(signInUrl);
    await ada.audit("own-connections");
    await ada.press("Disconnect Gitea by key");
    await ada.sees("is disconnected");
    await linkOf(clients[0], "NOT_CONNECTED", "userGetCurrent");

    await admin.go(`connectors/${app.id}/edit`);
    assert.equal(await admin.field("Token").count(), 0);
    await admin.look("app-personal-key");
    await admin.press("Save");
    await admin.sees("Connected: 1");
    await admin.look("app-personal");
  });

  await t.test("to a remote MCP server, whose admin's sign-in only lists its tools", async (own) => {
    const url = await serveSigningIn(own, DOCUMENT, ["--base-url", API, "--sign-in", "key"]);
    const atServer = async (person, token) => {
      await person.press("Allow");
      await person.fill({ "Your API key": token });
      await person.press("Sign in");
    };
    await admin.go("connectors/new/server");
    await admin.fill({ Name: "Gitea's server", URL: url });
    await admin.choose("Credential", "OAuth: a person signs in");
    await admin.main.getByRole("checkbox", { name: /^Each person connects/ }).check();
    await admin.press("Connect");
    await admin.press("Sign in");
    await admin.sees("only lists its tools");
    await admin.press(`Continue to ${new URL(url).host}`);
    await atServer(admin, gitea.token);
    await admin.sees("run_read_tool");

    const [agent, clients] = await handOut((await hub.rest("GET /mcp-servers"))[0].id, "Code by server");
    const whoAmI = ["run_read_tool", { name: "userGetCurrent" }];
    for (const [at, person] of people.entries()) {
      await person.follow(await linkOf(clients[at], "NOT_CONNECTED", ...whoAmI));
      await person.press("Continue to sign in");
      await atServer(person, await newToken(NAMES[at], "remote"));
      await person.sees("Connected. Go back");
    }
    await assertThemselves(agent, clients, ...whoAmI);
  });
});
