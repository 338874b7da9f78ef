//! Opens a connection to an origin: its addresses, a proxy, TLS.

use std::convert::Infallible;
use std::future::ready;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::uri::Scheme;
use http::{HeaderValue, Uri};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsConnector;
use tower::{ServiceExt, service_fn};
use url::{Position, Url};

use super::Failure;
use super::address::{is_public, resolve};
use super::proxy_exemptions::{is_exempt, port_of};
use super::tls::Tls;

pub(super) const INVALID_URL: Failure = Failure::Unreachable("its URL is not valid");
/// Keeps a firewall from forgetting an idle connection, and finds out when it has.
const TCP_KEEPALIVE: Duration = Duration::from_secs(15);

static PROXIES: LazyLock<Matcher> = LazyLock::new(Matcher::from_env);

/// Says whether a host may be reached at one of its addresses.
pub(super) type AddressFilter = Arc<dyn Fn(&str, IpAddr) -> bool + Send + Sync>;

pub(super) trait Io: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Io for T {}
pub(super) type Stream = Box<dyn Io>;

/// Boxed, because the compiler cannot prove that a task is `Send` if it holds a connector's future.
type Connecting = BoxFuture<'static, Result<Stream, Failure>>;

pub(super) enum Negotiated {
    Http1(Stream),
    Http2(Stream),
}

/// Opens connections to one origin, directly or through a proxy.
pub(super) struct Dialer {
    /// The scheme and the authority.
    pub origin: Uri,
    pub host: HeaderValue,
    proxy: Option<Intercept>,
    filter: Option<AddressFilter>,
    is_download: bool,
}

impl Dialer {
    /// A client with a filter uses no proxy.
    pub(super) fn to_api(origin: &str, filter: Option<&AddressFilter>) -> Result<Self, Failure> {
        let url = Url::parse(origin).map_err(|_| INVALID_URL)?;
        if !matches!(url.scheme(), "http" | "https") {
            return Err(INVALID_URL);
        }
        let host = &url[Position::BeforeHost..Position::AfterPort];
        let origin: Uri = format!("{}://{host}", url.scheme()).parse().map_err(|_| INVALID_URL)?;
        Ok(Self {
            host: HeaderValue::from_str(host).map_err(|_| INVALID_URL)?,
            proxy: PROXIES.intercept(&origin).filter(|_| filter.is_none() && !is_exempt(&origin)),
            origin,
            filter: filter.cloned(),
            is_download: false,
        })
    }

    /// For a download that the API at `api_host` redirected to. Any other host must have public
    /// addresses.
    pub(super) fn to_download(origin: &str, api_host: &str) -> Result<Self, Failure> {
        let mut dialer = Self { is_download: true, ..Self::to_api(origin, None)? };
        if dialer.origin.host() != Some(api_host) {
            dialer.filter = Some(Arc::new(|_, address| is_public(address)));
        }
        Ok(dialer)
    }

    /// The proxy that is handed each request, in place of a tunnel.
    pub(super) fn forwarding_proxy(&self) -> Option<&Intercept> {
        self.proxy.as_ref().filter(|_| !is_secure(&self.origin) && self.filter.is_none())
    }

    pub(super) async fn dial(&self, tls: &Tls) -> Result<Negotiated, Failure> {
        let stream = match &self.proxy {
            None => connect(&self.origin, self.addresses().await?).await?,
            Some(proxy) if self.forwarding_proxy().is_some() => connect_proxy(proxy, tls).await?,
            Some(proxy) => self.tunnel(proxy, tls).await?,
        };
        if !is_secure(&self.origin) {
            return Ok(Negotiated::Http1(stream));
        }
        let configs = tls.configs().await?;
        let config = if self.is_download { &configs.download } else { &configs.api };
        secure(stream, &self.origin, config).await
    }

    async fn addresses(&self) -> Result<Vec<SocketAddr>, Failure> {
        let host = self.origin.host().unwrap_or_default();
        resolve(host, |address| self.filter.as_ref().is_none_or(|allows| allows(host, address)))
            .await
    }

    async fn tunnel(&self, proxy: &Intercept, tls: &Tls) -> Result<Stream, Failure> {
        let mut target = self.origin.clone();
        // Given a name, the proxy would resolve it out of the filter's sight.
        if self.filter.is_some() {
            let mut address = *self.addresses().await?.first().ok_or(INVALID_URL)?;
            address.set_port(port_of(&target));
            target = format!("http://{address}").parse().map_err(|_| INVALID_URL)?;
        }
        open_tunnel(connect_proxy(proxy, tls).await?, proxy, target).await
    }
}

fn is_secure(origin: &Uri) -> bool {
    origin.scheme() == Some(&Scheme::HTTPS)
}

fn connect(origin: &Uri, addresses: Vec<SocketAddr>) -> Connecting {
    let resolver = service_fn(move |_| ready(Ok::<_, Infallible>(addresses.clone().into_iter())));
    let mut connector = HttpConnector::new_with_resolver(resolver);
    connector.enforce_http(false);
    connector.set_nodelay(true);
    connector.set_keepalive(Some(TCP_KEEPALIVE));
    connector.set_keepalive_interval(Some(TCP_KEEPALIVE));
    connector.set_keepalive_retries(Some(3));
    Box::pin(connector.oneshot(origin.clone()).map(|connected| match connected {
        Ok(stream) => Ok(Box::new(stream.into_inner()) as Stream),
        Err(error) => Err(Failure::of_connecting(&error)),
    }))
}

fn open_tunnel(stream: Stream, proxy: &Intercept, target: Uri) -> Connecting {
    let mut stream = Some(TokioIo::new(stream));
    let connected = service_fn(move |_: Uri| ready(stream.take().ok_or(Failure::Broken)));
    let mut tunnel = Tunnel::new(proxy.uri().clone(), connected);
    if let Some(credential) = proxy.basic_auth() {
        tunnel = tunnel.with_auth(credential.clone());
    }
    Box::pin(tunnel.oneshot(target).map(|opened| match opened {
        Ok(stream) => Ok(stream.into_inner()),
        Err(_) => Err(Failure::Unreachable("the proxy opened no tunnel to it")),
    }))
}

async fn connect_proxy(proxy: &Intercept, tls: &Tls) -> Result<Stream, Failure> {
    let origin = proxy.uri();
    if !matches!(origin.scheme_str(), Some("http" | "https")) {
        return Err(Failure::Unreachable("the proxy's URL must start with http:// or https://"));
    }
    let connecting = async {
        let addresses = resolve(origin.host().unwrap_or_default(), |_| true).await?;
        let stream = connect(origin, addresses).await?;
        if !is_secure(origin) {
            return Ok(stream);
        }
        let (Negotiated::Http1(stream) | Negotiated::Http2(stream)) =
            secure(stream, origin, &tls.configs().await?.proxy).await?;
        Ok(stream)
    };
    connecting.await.map_err(|failure: Failure| {
        tracing::warn!(target: toolsmith_engine::LOG_TARGET, %failure, "cannot connect to the proxy");
        Failure::Unreachable("no connection could be made to the proxy")
    })
}

async fn secure(
    stream: Stream,
    origin: &Uri,
    config: &Arc<ClientConfig>,
) -> Result<Negotiated, Failure> {
    let host = origin.host().unwrap_or_default().trim_matches(['[', ']']);
    let name = ServerName::try_from(host.to_owned()).map_err(|_| INVALID_URL)?;
    let connecting = TlsConnector::from(Arc::clone(config)).connect(name, stream);
    let stream = connecting.await.map_err(|error| Failure::of_connecting(&error))?;
    Ok(match stream.get_ref().1.alpn_protocol() {
        Some(b"h2") => Negotiated::Http2(Box::new(stream)),
        _ => Negotiated::Http1(Box::new(stream)),
    })
}
