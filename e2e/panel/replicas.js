// A hub as a team runs it: two replicas on PostgreSQL, behind nginx with TLS and a path prefix.

import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmod, mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";

import { HUB, LISTENING, client, start } from "./servers.js";

const PREFIX = "/teams/tools";
const POSTGRES = join(import.meta.dirname, "../hub/postgres.sh");
const run = (program, args, env) => `${execFileSync(program, args, { env, stdio: "pipe" })}`.trim();

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** A new database on the server that $TOOLSMITH_TEST_POSTGRES names, or else on one of its own. */
async function database(scope) {
  let server = process.env.TOOLSMITH_TEST_POSTGRES;
  if (!server) {
    const folder = await mkdtemp(join(tmpdir(), "toolsmith-postgres-"));
    server = run(POSTGRES, ["start", folder]);
    scope.after(() => (run(POSTGRES, ["stop", folder]), rm(folder, { recursive: true })));
  }
  const name = `panel_${randomBytes(6).toString("hex")}`;
  run("psql", [server, "-c", `CREATE DATABASE ${name}`]);
  scope.after(() => run("psql", [server, "-c", `DROP DATABASE ${name} WITH (FORCE)`]));
  return Object.assign(new URL(server), { pathname: name }).href;
}

/** It sends each request to the other replica than the one before. */
async function proxy(scope, port, replicas) {
  const folder = await mkdtemp(join(tmpdir(), "toolsmith-proxy-"));
  scope.after(() => rm(folder, { recursive: true }));
  await chmod(folder, 0o755);
  const [key, certificate, config] = ["key.pem", "certificate.pem", "nginx.conf"].map((name) => join(folder, name));
  const subject = ["-subj", "/CN=hub", "-addext", "subjectAltName=IP:127.0.0.1"];
  run("openssl", ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", ...subject, "-keyout", key, "-out", certificate]);
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${folder}/${name};`);
  await writeFile(
    config,
    `daemon off; pid ${folder}/pid; error_log stderr notice; events {}
    http {
      access_log off; client_max_body_size 70m; ${temporary.join(" ")}
      upstream hub { ${replicas.map((url) => `server ${new URL(url).host};`).join(" ")} }
      server {
        listen 127.0.0.1:${port} ssl; ssl_certificate ${certificate}; ssl_certificate_key ${key};
        location ${PREFIX}/ { proxy_pass http://hub/; }
      }
    }`,
  );
  await start(scope, "/usr/sbin/nginx", ["-e", "stderr", "-c", config], /start worker process \d/);
}

/** Starts it for all the tests of a file, and answers a function that gives each a workspace. */
export async function startReplicas() {
  const endings = [];
  const scope = { after: (end) => endings.unshift(end) };
  after(async () => {
    for (const end of endings) await end();
  });
  const port = await freePort();
  const url = `https://127.0.0.1:${port}${PREFIX}`;
  const env = {
    ...process.env,
    TOOLSMITH_HUB_DATABASE_URL: await database(scope),
    TOOLSMITH_HUB_ENCRYPTION_KEY: randomBytes(32).toString("base64"),
  };
  const flags = ["serve", "--listen", "127.0.0.1:0", "--public-url", url, "--allow-private-host", "127.0.0.1"];
  const replicas = await Promise.all([1, 2].map(async () => (await start(scope, HUB, flags, LISTENING, env))[1]));
  await proxy(scope, port, replicas);

  // Node does not trust the certificate, so its own requests go straight to a replica.
  const direct = (agent) => ({ ...agent, mcpUrl: agent.mcpUrl.replace(url, replicas[1]) });
  return (t) => {
    const own = client(replicas[0], run(HUB, ["key", "--workspace", t.name.slice(0, 90), "--name", "Ada"], env));
    // A replica writes its calls in batches, and at once when its activity is read.
    const flush = () => client(replicas[1], own.key).rest("GET /activity?limit=1");
    return { ...own, url, direct, flush, agent: async (name) => direct(await own.rest("POST /agents", { name })) };
  };
}
