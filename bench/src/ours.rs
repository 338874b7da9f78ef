//! Generates and builds our servers as a user would: outside the workspace, in release.

use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;
use serde_json::json;

use crate::api::{self, Api, LAST_FIELD};
use crate::client::{Target, Work};
use crate::issuer::AUDIENCE;
use crate::measure::{Contender, Document, Family, Floor};
use crate::process::{cargo, free_port, run};
use crate::sign_in;

const TOOL: &str = "repos_get";

pub(crate) struct Toolsmith {
    pub program: PathBuf,
    /// The workspace's own, so that dependencies are shared where they can be.
    target: PathBuf,
    work: PathBuf,
}

impl Toolsmith {
    pub(crate) fn new(work: &Path) -> Result<Self> {
        let target = path::absolute(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))?;
        Ok(Self { program: target.join("release/toolsmith"), target, work: work.to_owned() })
    }

    /// Builds the generator, a server for each document, and if asked the hub.
    pub(crate) fn build(&self, documents: &[Document], with_hub: bool) -> Result<()> {
        eprintln!("building toolsmith");
        let hub = with_hub.then_some("--package=toolsmith-hub");
        run(cargo().args(["build", "--release", "--package=toolsmith"]).args(hub))?;
        documents.iter().try_for_each(|document| self.build_host(document))
    }

    pub(crate) fn hub(&self) -> PathBuf {
        self.target.join("release/toolsmith-hub")
    }

    /// The folder of the crate, and the CPU that writing it took.
    pub(crate) fn generate(&self, document: &Path) -> Result<(PathBuf, Duration)> {
        let folder = self.work.join("crate");
        let time = generate(&self.program, document, &folder)?;
        Ok((folder, time))
    }

    pub(crate) fn compile(&self, folder: &Path, arguments: &[&str]) -> Result<Duration> {
        let mut build = cargo();
        build.arg("build").args(arguments).arg("--target-dir").arg(&self.target);
        // What an earlier build left must not make a later one look quick.
        run(build.env("CARGO_INCREMENTAL", "0").current_dir(folder))
    }

    /// The plain call, and the others that this document is measured with.
    pub(crate) async fn contenders(
        &self,
        document: &Document,
        api: &Api,
    ) -> Result<Vec<Contender>> {
        let server = |suffix: &str, work| self.server(document, suffix, &api.url, work);
        let plain = || Work::get_repository(TOOL);
        let mut all = vec![Contender { family: Family::Ours, ..server("", plain())? }];
        if document.is_large {
            let inner = json!({"name": TOOL, "arguments": {"owner": "a", "repo": "b"}});
            all.push(server(", through a runner", Work::call("run_read_tool", inner, LAST_FIELD))?);
            let query = json!({"query": "list pull request reviews"});
            all.push(server(", a search", Work::call("search_tools", query, "signature"))?);
            let mut served = server(" serve", plain())?;
            served.command = Command::new(&self.program);
            served.command.arg("serve").arg(&document.file).args(["--base-url", &api.url]);
            served.command.arg(format!("--listen=127.0.0.1:{}", served.target.port));
            all.push(served);
            return Ok(all);
        }
        let mut secure = self.server(document, ", TLS to the API", &api.secure_url, plain())?;
        secure.command.arg("--ca-file").arg(&api.certificate);
        all.push(Contender { floor: Floor::Tls, ..secure });

        let mut embedded = server(", embedded", plain())?;
        embedded.command.env("MODE", "embedded").env("ANSWER", api::record());
        all.push(Contender { family: Family::Ours, ..embedded });
        all.push(server(", revision 2026-07-28", plain().stateless())?);

        let mut lookup = server(", key lookup and rate limit", plain())?;
        lookup.command.env("MODE", "lookup").arg("--reads-per-minute=1000000000");
        all.push(lookup);

        let mut jwt = server(", a JWT", plain())?;
        jwt.command.env("MODE", "oauth").arg("--public-url=http://127.0.0.1");
        jwt.command.args(["--oauth-issuer", &api.url, "--oauth-audience", AUDIENCE]);
        jwt.target.key.clone_from(&api.token);
        all.push(jwt);

        let mut signed_in = server(", signed in", plain())?;
        signed_in.command.env("MODE", "lookup").args(["--sign-in=key", "--data"]);
        signed_in.command.arg(self.work.join("sign-ins"));
        signed_in.target.key =
            sign_in::token(&mut signed_in.command, signed_in.target.port).await?;
        all.push(signed_in);

        let fields = Work::call("list", json!({"fields": ["field3", LAST_FIELD]}), LAST_FIELD);
        all.push(Contender { floor: Floor::List, ..server(", `fields` on 100 KB", fields)? });
        Ok(all)
    }

    /// A server whose limits let a script do the largest job.
    pub(crate) fn for_jobs(&self, document: &Document, api: &Api) -> Result<Contender> {
        let mut server = self.server(document, "", &api.url, Work::get_repository(TOOL))?;
        server.command.args([
            "--scripts=true",
            "--script-calls=5000",
            "--script-seconds=600",
            "--script-cpu-seconds=60",
            "--script-memory-bytes=500000000",
        ]);
        Ok(server)
    }

    fn server(
        &self,
        document: &Document,
        suffix: &str,
        api: &str,
        work: Work,
    ) -> Result<Contender> {
        let (port, mut command) = (free_port()?, Command::new(self.host(document)));
        command.env("TOOLSMITH_LISTEN", format!("127.0.0.1:{port}")).args(["--base-url", api]);
        Ok(Contender {
            name: format!("toolsmith{suffix}"),
            document: document.name,
            family: Family::OursWithMore,
            floor: Floor::Plain,
            command,
            target: Target::new(port, work),
        })
    }

    fn host(&self, document: &Document) -> PathBuf {
        self.work.join(format!("host-{}", document.name))
    }

    fn build_host(&self, document: &Document) -> Result<()> {
        eprintln!("building the server of the {} document", document.name);
        let (folder, _) = self.generate(&document.file)?;
        fs::write(folder.join("src/main.rs"), include_str!("../assets/host.rs"))?;
        run(cargo()
            .args(["add", "--no-default-features", "axum@0.8", "tokio@1"])
            .current_dir(&folder))?;
        self.compile(&folder, &["--release", "--features=oauth,scripts,sign-in"])?;
        fs::copy(self.target.join("release/measured-mcp"), self.host(document))?;
        Ok(())
    }
}

/// The CPU that `program` takes to write a document's crate.
pub(crate) fn generate(program: &Path, document: &Path, folder: &Path) -> Result<Duration> {
    let mut command = Command::new(program);
    run(command.arg("generate").arg(document).args(["--name", "measured", "--out"]).arg(folder))
}
