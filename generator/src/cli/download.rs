//! Fetches a document through curl, which knows the machine's proxies and certificates, and spares
//! `cargo xtask` the build of a TLS stack.

use std::io::{self, Read};
use std::process::{Command, Stdio};

use url::Url;

const MOST_MIB: u64 = 256;
const MOST_SECONDS: &str = "300";

pub(super) fn download(url: &Url) -> io::Result<Vec<u8>> {
    let mut curl = Command::new("curl")
        .args(["--silent", "--show-error", "--fail", "--location", "--globoff"])
        .args(["--proto", "=http,https", "--max-time", MOST_SECONDS, "--url", url.as_str()])
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(|error| io::Error::other(format!("cannot run curl: {error}")))?;
    let (mut document, limit) = (Vec::new(), MOST_MIB << 20);
    // The pipe closes here, which ends curl if it has more to write.
    let read = curl.stdout.take().map(|pipe| pipe.take(limit + 1).read_to_end(&mut document));
    let output = curl.wait_with_output()?;
    read.transpose()?;
    if document.len() as u64 > limit {
        Err(io::Error::other(format!("it is over {MOST_MIB} MiB")))
    } else if output.status.success() {
        Ok(document)
    } else {
        Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()))
    }
}
