//! nginx, as the API that everyone calls and as the plain proxy that everyone is compared with.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde_json::{Map, Value};

use crate::client::Work;
use crate::measure::{Contender, Family};
use crate::process::{Running, free_port};

/// The last field of the answer. A result that lacks it does not count.
pub(crate) const LAST_FIELD: &str = "field44";

/// A record of about 2 KB.
pub(crate) fn answer() -> String {
    let fields = (0..45).map(|number| (format!("field{number}"), "v".repeat(30).into()));
    Value::Object([("id".to_owned(), 1.into())].into_iter().chain(fields).collect::<Map<_, _>>())
        .to_string()
}

pub(crate) struct Api {
    pub url: String,
    port: u16,
    _running: Running,
}

impl Api {
    pub(crate) async fn start(work: &Path) -> Result<Self> {
        let port = free_port()?;
        let locations = format!(
            "location / {{ return 200 '{}'; }} location /whoami {{ return 200 '{{}}'; }}",
            answer()
        );
        let running =
            Running::start(&mut command(&work.join("api"), port, "", &locations)?, port).await?;
        Ok(Self { url: format!("http://127.0.0.1:{port}"), port, _running: running })
    }

    pub(crate) fn proxy(&self, work: &Path) -> Result<Contender> {
        let port = free_port()?;
        let upstream = format!(
            "upstream api {{ server 127.0.0.1:{}; keepalive 32; keepalive_requests 100000000; }}",
            self.port
        );
        let location = "location / { proxy_pass http://api; proxy_http_version 1.1; proxy_set_header Connection ''; }";
        let command = command(&work.join("proxy"), port, &upstream, location)?;
        Ok(Contender {
            name: "nginx, a plain proxy".into(),
            document: "",
            family: Family::Proxy,
            command,
            port,
            work: Work::Get,
        })
    }
}

fn command(folder: &Path, port: u16, upstream: &str, locations: &str) -> Result<Command> {
    fs::create_dir_all(folder)?;
    let temporary: String = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"))
        .concat();
    let config = format!(
        "daemon off; master_process off; pid pid; error_log stderr; events {{}}
         http {{ access_log off; keepalive_requests 100000000; default_type application/json; {temporary} {upstream}
                 server {{ listen 127.0.0.1:{port}; {locations} }} }}"
    );
    fs::write(folder.join("nginx.conf"), config)?;
    let mut nginx = Command::new("nginx");
    nginx.arg("-p").arg(folder).args(["-c", "nginx.conf"]);
    Ok(nginx)
}
