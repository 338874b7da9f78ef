//! nginx, as the plain proxy that everyone is compared with.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::api::Api;
use crate::client::{Target, Work};
use crate::measure::{CROWD, Contender, Family, Floor};
use crate::process::free_port;

pub(crate) fn proxies(work: &Path, api: &Api) -> Result<Vec<Contender>> {
    let proxy = |(floor, name, url, path): (Floor, &str, &String, &str)| {
        let (port, (scheme, address)) = (free_port()?, url.split_once("://").context("no URL")?);
        let upstream = format!(
            "upstream api {{ server {address}; keepalive {CROWD}; keepalive_requests 100000000; }}"
        );
        // With its default buffers, the list would pass through a temporary file.
        let location = format!(
            "location / {{ proxy_pass {scheme}://api; proxy_http_version 1.1;
                           proxy_set_header Connection ''; proxy_buffers 8 32k; }}"
        );
        Ok(Contender {
            name: name.into(),
            document: "",
            family: Family::Proxy,
            floor,
            command: command(&work.join(format!("proxy-{floor:?}")), port, &upstream, &location)?,
            target: Target { path: path.into(), ..Target::new(port, Work::Get) },
        })
    };
    let kinds = [
        (Floor::Plain, "nginx, a plain proxy", &api.url, "/repos/a/b"),
        (Floor::Tls, "nginx, TLS to the API", &api.secure_url, "/repos/a/b"),
        (Floor::List, "nginx, a list of 100 KB", &api.url, "/list"),
    ];
    kinds.into_iter().map(proxy).collect()
}

pub(crate) fn command(
    folder: &Path,
    port: u16,
    upstream: &str,
    locations: &str,
) -> Result<Command> {
    fs::create_dir_all(folder)?;
    let temporary: String = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path {kind};"))
        .concat();
    let config = format!(
        "daemon off; master_process off; pid pid; error_log stderr; events {{ worker_connections 8000; }}
         worker_rlimit_nofile 8000;
         http {{ access_log off; keepalive_requests 100000000; default_type application/json; {temporary} {upstream}
                 server {{ listen 127.0.0.1:{port}; {locations} }} }}"
    );
    fs::write(folder.join("nginx.conf"), config)?;
    let mut nginx = Command::new("nginx");
    nginx.arg("-p").arg(folder).args(["-c", "nginx.conf"]);
    Ok(nginx)
}
