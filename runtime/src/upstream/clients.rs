//! The HTTP clients, each made on first use: loading the system's certificates costs more than the
//! rest of a start.

use std::error::Error;
use std::io::ErrorKind;
use std::sync::OnceLock;
use std::time::Duration;

use reqwest::{Certificate, Client};
use thread_local::ThreadLocal;
use url::Url;

use super::Failure;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(crate) struct Clients {
    /// Trusted beside the system's own.
    private_roots: Vec<Certificate>,
    given: Option<Client>,
    /// One pool for each thread, so that a call never has to wake another thread.
    plain: ThreadLocal<Option<Client>>,
    /// Shared, as each would load the certificates again.
    secure: OnceLock<Option<Client>>,
}

impl Clients {
    pub(crate) fn trusting(private_roots: Vec<Certificate>) -> Self {
        Self { private_roots, ..Self::default() }
    }

    /// Uses this client for everything. It must follow no redirects.
    pub(crate) fn only(client: Client) -> Self {
        Self { given: Some(client), ..Self::default() }
    }

    pub(crate) fn for_url(&self, url: &Url) -> Result<&Client, Failure> {
        if let Some(client) = &self.given {
            return Ok(client);
        }
        let is_secure = url.scheme() == "https";
        let make = || {
            let builder = Client::builder()
                .redirect(reqwest::redirect::Policy::none())
                .retry(reqwest::retry::never())
                .connect_timeout(CONNECT_TIMEOUT);
            let roots = self.private_roots.iter().cloned();
            let builder = if is_secure {
                builder.tls_certs_merge(roots)
            } else {
                builder.tls_certs_only(roots)
            };
            builder.build().inspect_err(|error| tracing::error!(?error, "cannot set up TLS")).ok()
        };
        let client =
            if is_secure { self.secure.get_or_init(make) } else { self.plain.get_or(make) };
        client.as_ref().ok_or(Failure::Unreachable("TLS could not be set up"))
    }
}

pub(crate) fn failure_of(error: &reqwest::Error) -> Failure {
    if error.is_builder() {
        return Failure::Unreachable("the URL is too long");
    }
    if !error.is_connect() {
        return Failure::Broken;
    }
    let causes = || std::iter::successors(error.source(), |&cause| cause.source());
    let kind =
        causes().find_map(|cause| cause.downcast_ref::<std::io::Error>()).map(std::io::Error::kind);
    let mentions = |word: &str| causes().any(|cause| cause.to_string().contains(word));
    Failure::Unreachable(match kind {
        Some(ErrorKind::ConnectionRefused) => "the connection was refused",
        Some(ErrorKind::PermissionDenied) => "its address is not allowed",
        _ if error.is_timeout() => "connecting timed out",
        _ if mentions("certificate") => "its certificate is not trusted",
        _ if mentions("dns") => "its host name was not found",
        _ => "no connection could be made",
    })
}
