//! The API that everyone calls: an nginx that serves fixed answers, plain and over TLS.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Map, Value, json};

use crate::client::KEY;
use crate::issuer::Issuer;
use crate::nginx;
use crate::process::{Running, free_port, openssl};

/// The last field of a record. A result that lacks it does not count.
pub(crate) const LAST_FIELD: &str = "field44";
/// The sizes of the jobs, in pages.
pub(crate) const JOBS: [usize; 2] = [200, 2000];
pub(crate) const PAGE: usize = 50;
/// The size of a large answer or file.
pub(crate) const LARGE_BYTES: usize = 30_000_000;

/// A record of about 2 KB.
pub(crate) fn record() -> String {
    let fields = (0..45).map(|number| (format!("field{number}"), "v".repeat(30).into()));
    Value::Object([("id".to_owned(), 1.into())].into_iter().chain(fields).collect::<Map<_, _>>())
        .to_string()
}

fn list(bytes: usize) -> String {
    let record = record();
    format!("[{}]", vec![&*record; bytes / record.len()].join(","))
}

pub(crate) struct Api {
    pub url: String,
    pub secure_url: String,
    pub certificate: PathBuf,
    /// A JWT of the issuer that is also at `url`.
    pub token: String,
    _running: Running,
}

impl Api {
    pub(crate) async fn start(work: &Path) -> Result<Self> {
        let (folder, port, secure_port) = (work.join("api"), free_port()?, free_port()?);
        let url = format!("http://127.0.0.1:{port}");
        write_files(&folder.join("files"))?;
        openssl(
            &folder,
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=loopback -keyout key.pem -out cert.pem \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
        )?;
        let issuer = Issuer::new(&folder, &url)?;
        let fixed = [("/", record()), ("/.well-known/", issuer.metadata), ("/keys", issuer.keys)];
        let fixed = fixed.map(|(path, body)| format!("location {path} {{ return 200 '{body}'; }}"));
        let server = format!(
            "listen 127.0.0.1:{secure_port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
             root files; location /list {{}} location /large {{}} client_max_body_size 0;
             location /blob {{ default_type application/octet-stream; }}
             location /whoami {{ if ($http_authorization != 'Bearer {KEY}') {{ return 401; }} return 200 '{{}}'; }}
             location /jobs/ {{ try_files $uri/page$arg_cursor =404; }} {}",
            fixed.concat()
        );
        let running =
            Running::start(&mut nginx::command(&folder, port, "", &server)?, port).await?;
        Ok(Self {
            url,
            secure_url: format!("https://127.0.0.1:{secure_port}"),
            certificate: folder.join("cert.pem"),
            token: issuer.token,
            _running: running,
        })
    }
}

fn write_files(root: &Path) -> Result<()> {
    for pages in JOBS {
        let folder = root.join(format!("jobs/{pages}"));
        fs::create_dir_all(&folder)?;
        let cursor = |page| if page == 0 { String::new() } else { format!("c{page}") };
        for page in 0..pages {
            let record = |id| json!({"id": id, "amount": 1, "title": "t".repeat(150)});
            let data: Value = (page * PAGE..(page + 1) * PAGE).map(record).collect();
            let next = (page + 1 < pages).then(|| cursor(page + 1));
            let answer = json!({"data": data, "next_cursor": next});
            fs::write(folder.join(format!("page{}", cursor(page))), answer.to_string())?;
        }
    }
    fs::write(root.join("list"), list(100_000))?;
    // These look as compressed bytes do, with every escape that a secret could hide behind.
    let states = std::iter::successors(Some(1_u64), |state| {
        Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1))
    });
    let noise = states.map(|state| state.to_be_bytes()[0]).take(LARGE_BYTES);
    fs::write(root.join("blob"), noise.collect::<Vec<_>>())?;
    Ok(fs::write(root.join("large"), list(LARGE_BYTES))?)
}
