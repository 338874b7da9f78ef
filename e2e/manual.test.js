// The manual's links lead somewhere, and its generated parts are fresh: node --test manual.test.js
// With EXPECTORATE=overwrite, as for the Rust snapshots, it writes those parts again.

import assert from "node:assert/strict";
import { existsSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { ROOT } from "./manual/programs.js";
import { reference } from "./manual/reference.js";

const GENERATED = /(?<=<!-- generated -->\n)[^]*(?=<!-- \/generated -->)/;

const withoutCodeBlocks = (file) => readFileSync(file, "utf8").replace(/^```[^]*?^```$/gm, "");

/** The anchors that GitHub gives a page's headings. */
function anchors(file) {
  const headings = [...withoutCodeBlocks(file).matchAll(/^#+ (.+)$/gm)];
  return headings.map(([, heading]) => heading.toLowerCase().replace(/[^\w -]/g, "").replaceAll(" ", "-"));
}

test("the reference of flags and keys is what the programs say", () => {
  for (const [page, expected] of Object.entries(reference())) {
    const file = join(ROOT, page);
    if (process.env.EXPECTORATE === "overwrite") {
      writeFileSync(file, readFileSync(file, "utf8").replace(GENERATED, () => expected));
    }
    const [written] = readFileSync(file, "utf8").match(GENERATED);
    assert.equal(written, expected, `${page} is stale: run EXPECTORATE=overwrite node --test e2e/manual.test.js`);
  }
});

test("no link is broken, and a link leads to every page", () => {
  const pages = globSync(["*.md", "docs/**/*.md", "examples/*/README.md"], { cwd: ROOT }).map((page) => join(ROOT, page));
  const unlinked = new Set(pages).difference(new Set([join(ROOT, "README.md")]));
  const broken = [];
  for (const page of pages) {
    const text = withoutCodeBlocks(page).replace(/`[^`]*`/g, "");
    for (const [link, path, anchor] of text.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)) {
      const file = path ? join(dirname(page), path) : page;
      if (path) unlinked.delete(file);
      if (!existsSync(file) || (anchor && !anchors(file).includes(anchor))) broken.push(`${page}: ${link}`);
    }
  }
  assert.deepEqual({ broken, unlinked: [...unlinked] }, { broken: [], unlinked: [] });
});
