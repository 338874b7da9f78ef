// The wheel, the npm package and a bundle, each installed outside the checkout with no cargo on the
// path, and each serving a call. TOOLSMITH_DIST names the output of `cargo xtask dist`.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { after, before, describe, test } from "node:test";
import { promisify } from "node:util";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const KEY = "key-0123456789abcdef";
const dist = process.env.TOOLSMITH_DIST;
const document = {
  openapi: "3.1.0",
  info: { title: "Pets", version: "v2" },
  servers: [{ url: "/api" }],
  components: { securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  paths: { "/pets": { get: { operationId: "pets.list", summary: "List the pets" } } },
};

describe("the packages", { skip: !dist && "TOOLSMITH_DIST is not set" }, () => {
  const folder = mkdtempSync(join(tmpdir(), "toolsmith-packages-"));
  const PATH = process.env.PATH.split(delimiter)
    .filter((one) => !existsSync(join(one, "cargo")))
    .join(delimiter);
  const env = { ...process.env, PATH, UV_CACHE_DIR: join(folder, "uv"), npm_config_cache: join(folder, "npm") };
  const run = (command, ...args) => promisify(execFile)(command, args, { cwd: folder, env });
  const packageFile = (extension) => join(dist, readdirSync(dist).find((name) => name.endsWith(extension)));
  const uvx = () => ["--offline", "--from", packageFile(".whl"), "toolsmith"];

  const api = createServer((request, response) => {
    const isAllowed = request.url === "/api/pets" && request.headers.authorization === `Bearer ${KEY}`;
    const answer = request.url === "/openapi.json" ? document : isAllowed && [{ name: "Rex" }];
    response.writeHead(answer ? 200 : 401, { "content-type": "application/json" }).end(JSON.stringify(answer));
  });
  const url = () => `http://127.0.0.1:${api.address().port}/openapi.json`;
  before(() => once(api.listen(0, "127.0.0.1"), "listening"));
  after(() => {
    api.close();
    rmSync(folder, { recursive: true });
  });

  async function assertServes(command, args, variables = { TOOLSMITH_API_KEY: KEY }) {
    const client = new Client({ name: "packages", version: "1" });
    const transport = new StdioClientTransport({ command, args, cwd: folder, env: { ...env, ...variables } });
    await client.connect(transport, { timeout: 300_000 });
    try {
      const result = await client.callTool({ name: "pets_list", arguments: {} });
      assert.deepEqual(JSON.parse(result.content[0].text), [{ name: "Rex" }]);
    } finally {
      await client.close();
    }
  }

  test("uvx runs the wheel, found by its package's name", () => {
    const named = ["--offline", "--no-index", "--find-links", dist, "--from", "toolsmith-cli", "toolsmith"];
    return assertServes("uvx", [...named, "serve", url(), "--stdio"]);
  });

  test("npx finds the command by the package's name alone", async () => {
    const project = join(folder, "project");
    await run("npm", "install", "--offline", "--prefix", project, packageFile(".tgz"));
    const { version } = JSON.parse(readFileSync(join(project, "node_modules/toolsmith-cli/package.json"), "utf8"));
    const npx = ["--offline", "toolsmith-cli", "--version"];
    const { stdout } = await promisify(execFile)("npx", npx, { cwd: project, env });
    assert.equal(stdout, `toolsmith ${version}\n`);
  });

  test("npx runs the npm package, and passes its exit status on", async () => {
    const npx = ["--yes", "--offline", "--package", packageFile(".tgz"), "toolsmith"];
    await assertServes("npx", [...npx, "serve", url(), "--stdio"]);
    await assert.rejects(run("npx", ...npx, "inspect", "missing.yaml"), { code: 2 });
  });

  test("a bundle is valid to MCPB's own tool, and starts as its library says", async () => {
    await run("uvx", ...uvx(), "bundle", url());
    const mcpb = join(import.meta.dirname, "node_modules/.bin/mcpb");
    await run(mcpb, "unpack", "pets-mcp.mcpb", "unpacked");
    await run(mcpb, "validate", "unpacked/manifest.json");

    const { getMcpConfigForManifest } = await import("@anthropic-ai/mcpb");
    const manifest = JSON.parse(readFileSync(join(folder, "unpacked/manifest.json"), "utf8"));
    const host = { manifest, extensionPath: join(folder, "unpacked"), systemDirs: {}, pathSeparator: "/" };
    assert.equal(await getMcpConfigForManifest({ ...host, userConfig: {} }), undefined, "it must ask for the key");
    const config = await getMcpConfigForManifest({ ...host, userConfig: { api_key: KEY } });
    await assertServes(config.command, config.args, config.env);

    const digest = createHash("sha256").update(readFileSync(join(folder, "pets-mcp.mcpb"))).digest("hex");
    assert.equal(JSON.parse(readFileSync(join(folder, "server.json"), "utf8")).packages[0].fileSha256, digest);
  });
});
