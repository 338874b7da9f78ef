// The official client and Chromium sign two people in to a real Gitea: node --test sign-in.test.js
//
// $PANEL_SCREENSHOTS names a folder for pictures of the pages.

import assert from "node:assert/strict";
import { after, test } from "node:test";

import { UnauthorizedError } from "@modelcontextprotocol/client";

import { PATIENCE, open } from "./panel/person.js";
import { publishDocument, signIn } from "./sign-in/client.js";
import { freePort, startGitea } from "./sign-in/gitea.js";
import { serveSigningIn } from "./sign-in/server.js";

const PASSWORD = "a password for the test";
const gitea = await startGitea();
after(gitea.stop);
for (const username of ["alice", "bob"]) {
  const user = { username, password: PASSWORD, email: `${username}@example.com`, must_change_password: false };
  await gitea.ask("POST", "/admin/users", user);
}
const DOCUMENT = `${gitea.url}/swagger.v1.json`;
const API = ["--base-url", `${gitea.url}/api/v1`];

const basic = (who) => `Basic ${btoa(`${who}:${PASSWORD}`)}`;

/** Alice's client registers, and she allows everything. Bob's has a metadata document, and he only reads. */
async function signBothIn(t, url, document, identify) {
  const signInAs = async (who, identity, unticked) => {
    const person = await open(t, { url });
    const session = await signIn(t, url, identity, async (authorizationUrl) => {
      await person.page.goto(authorizationUrl);
      await person.sees(`Allow ${identity.name} to use Gitea API?`);
      await person.audit(`consent-${who}`);
      for (const name of unticked) await person.page.getByRole("checkbox", { name }).uncheck();
      await person.press("Allow");
      await identify(person, who);
    });
    return { ...session, person };
  };
  const alice = await signInAs("alice", { name: "Notebook" }, []);
  const bob = await signInAs("bob", { name: "Ledger", documentUrl: document.url }, ["Write", "Delete"]);

  assert.equal(bob.app.kept.client.client_id, document.url);
  assert.deepEqual([alice, bob].map(({ app }) => app.tokens().scope), ["read write delete", "read"]);
  assert.equal((await alice.run("read", "userGetCurrent")).login, "alice");
  assert.equal((await bob.run("read", "userGetCurrent")).login, "bob");
  assert.deepEqual(await bob.toolNames(), ["search_tools", "run_read_tool"]);
  const name = `notes-${crypto.randomUUID()}`;
  await assert.rejects(bob.run("write", "createCurrentUserRepo", { name }), /not found/);
  await alice.run("write", "createCurrentUserRepo", { name });
  assert.equal((await gitea.ask("GET", `/repos/alice/${name}`)).owner.login, "alice");

  // The client refreshes by itself when its access token is refused.
  const before = alice.app.tokens();
  alice.app.saveTokens({ ...before, access_token: "tsoa_expired" });
  assert.equal((await alice.run("read", "userGetCurrent")).login, "alice");
  assert.notEqual(alice.app.tokens().refresh_token, before.refresh_token);
  return { alice, bob };
}

/** The call that meets Gitea's 401 fails, and at the next one the client must sign in again. */
async function assertSignedOut(session) {
  await assert.rejects(session.run("read", "userGetCurrent"), assert.AssertionError);
  await assert.rejects(session.toolNames(), UnauthorizedError);
}

test("two people sign in by Gitea's own OAuth", PATIENCE, async (t) => {
  const [document, address] = [await publishDocument(t, "Ledger"), `127.0.0.1:${await freePort()}`];
  const application = { name: "toolsmith", confidential_client: true, redirect_uris: [`http://${address}/oauth/callback`] };
  const { id, client_id, client_secret } = await gitea.ask("POST", "/user/applications/oauth2", application);
  const url = await serveSigningIn(t, DOCUMENT, [...API, ...document.flags, "--listen", address, "--sign-in", "oauth"], {
    TOOLSMITH_SIGN_IN_CLIENT_ID: client_id,
    TOOLSMITH_SIGN_IN_CLIENT_SECRET: client_secret,
    TOOLSMITH_SIGN_IN_AUTHORIZATION_URL: `${gitea.url}/login/oauth/authorize`,
    TOOLSMITH_SIGN_IN_TOKEN_URL: `${gitea.url}/login/oauth/access_token`,
    TOOLSMITH_SIGN_IN_SCOPE: "write:user,write:repository",
  });
  const { alice, bob } = await signBothIn(t, url, document, async ({ page }, who) => {
    await page.locator("#user_name").fill(who);
    await page.locator("#password").fill(PASSWORD);
    await page.locator("#password").press("Enter");
    await page.locator("#authorize-app").click();
  });

  // Bob withdraws the application's access, on his page at Gitea.
  const { page } = bob.person;
  await page.goto(`${gitea.url}/user/settings/applications`);
  await page.locator(`button[data-url*="/oauth2/${id}/revoke/"]`).click();
  await Promise.all([page.waitForResponse(/\/revoke\//), page.locator(".modal.active .ok").click()]);
  await assertSignedOut(bob);
  assert.equal((await alice.run("read", "userGetCurrent")).login, "alice");
});

test("two people sign in with tokens that they paste", PATIENCE, async (t) => {
  const document = await publishDocument(t, "Ledger");
  const url = await serveSigningIn(t, DOCUMENT, [...API, ...document.flags, "--sign-in", "key"]);
  const { alice, bob } = await signBothIn(t, url, document, async (person, who) => {
    const { sha1 } = await gitea.ask("POST", `/users/${who}/tokens`, { name: "pasted", scopes: ["all"] }, basic(who));
    // Gitea takes a request with any of these for anonymous, and some of its reads are public.
    for (const text of ["not my key", "Basic x"]) {
      await person.fill({ "Your API key": text });
      await person.press("Sign in");
      await person.sees("Paste the key alone.");
    }
    await person.fill({ "Your API key": sha1.slice(1) });
    await person.press("Sign in");
    await person.sees("The API does not accept this key.");
    if (who === "alice") await person.audit("key");
    await person.fill({ "Your API key": who === "alice" ? sha1 : `token ${sha1}` });
    await person.field("Your API key").press("Enter");
  });

  await gitea.ask("DELETE", "/users/bob/tokens/pasted", null, basic("bob"));
  await assertSignedOut(bob);
  assert.equal((await alice.run("read", "userGetCurrent")).login, "alice");

  const { person } = alice;
  await person.page.goto(`${bob.app.kept.authorizationUrl}`.replace("S256", "plain"));
  await person.sees("code_challenge_method");
  await person.audit("problem");
});
