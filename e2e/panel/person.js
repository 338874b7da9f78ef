// A person at the panel, in the Chromium that is on the path, or in $CHROMIUM.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

export const PATIENCE = { timeout: 300_000 };
const [WIDE, NARROW] = [{ width: 1280, height: 800 }, { width: 390, height: 844 }];

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? `${execFileSync("sh", ["-c", "command -v chromium"])}`.trim(),
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

const skipArrival = (button) => button.getAnimations().forEach((animation) => animation.finish());

/** A new browser profile. Its test fails on a script's error, or on what the page's policy blocks. */
export async function open(t, hub, options = {}) {
  const context = await browser.newContext({ viewport: WIDE, baseURL: `${hub.url}/panel/`, ignoreHTTPSErrors: true, ...options });
  context.setDefaultTimeout(60_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
  t.after(() => context.close());
  t.after(() => assert.deepEqual(faults, []));

  const main = page.locator("main");
  const field = (label) => main.getByLabel(label, { exact: true }).filter({ visible: true });
  const control = (name) => main.getByRole("button", { name, exact: true }).or(main.getByRole("link", { name, exact: true }));
  const person = {
    page,
    main,
    field,
    control,
    go: (address) => page.goto(address || "./"),
    async press(name) {
      // A new button takes no click for half a second, which only the test of that waits for.
      if (options.javaScriptEnabled !== false) {
        await control(name).first().evaluate(skipArrival).catch(() => {});
      }
      await control(name).first().click();
    },
    /** Presses a button, and holds that the form comes back with this field marked and in focus. */
    async refused(name, marked, problem) {
      const old = await main.elementHandle();
      await person.press(name);
      await old.waitForElementState("hidden");
      const focused = main.locator("[aria-invalid]:focus");
      assert.equal(await focused.getAttribute("name"), marked);
      assert.match(await focused.locator("xpath=..").getByRole("alert").textContent(), new RegExp(`^${problem}`));
    },
    sees: (text) => main.getByText(text).filter({ visible: true }).first().waitFor(),
    /** The text of the box with this caption. */
    box: (caption) => main.locator("figure", { has: page.locator("figcaption > span").getByText(caption, { exact: true }) }).locator("pre"),
    async fill(values) {
      for (const [label, value] of Object.entries(values)) await field(label).first().fill(value);
    },
    choose: (label, option) => field(label).first().selectOption({ label: option }),
    async signIn(key = hub.key) {
      await person.fill({ "Workspace key": key });
      await person.press("Sign in");
      await page.getByRole("button", { name: "Sign out" }).waitFor();
    },
    audit: (name) => audit(page, name),
    /** An audit of a page whose parts other audits cover, so only for its pictures. */
    look: (name) => process.env.PANEL_SCREENSHOTS && audit(page, name),
  };
  return person;
}

export async function signedIn(t, hub, options) {
  const person = await open(t, hub, options);
  await person.go("");
  await person.signIn();
  return person;
}

/**
 * Holds that axe-core finds nothing serious, and that nothing is wider than the window: wide and
 * narrow, light and dark. $PANEL_SCREENSHOTS names a folder for a picture of each.
 */
async function audit(page, name) {
  await page.waitForLoadState();
  await page.evaluate(axe.source);
  await page.mouse.move(0, 0);
  for (const viewport of [NARROW, WIDE]) {
    await page.setViewportSize(viewport);
    for (const colorScheme of ["dark", "light"]) {
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      const view = `${name}-${viewport.width}-${colorScheme}`;
      if (process.env.PANEL_SCREENSHOTS) {
        await page.screenshot({ path: join(process.env.PANEL_SCREENSHOTS, `${view}.png`), fullPage: true, caret: "initial" });
      }
      const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ["violations"], preload: false }));
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      assert.deepEqual(serious.map(({ id, nodes }) => `${view}: ${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), []);
    }
    assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= viewport.width, `${name} is too wide`);
  }
}
