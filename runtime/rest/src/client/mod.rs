//! Sends a request to the API, follows its redirects, and reads the answer within bounds.

mod address;
mod dial;
mod exchange;
mod failure;
mod http1;
mod http2;
mod in_process;
mod outcome;
mod outgoing;
mod pool;
mod proxy_exemptions;
mod read;
mod redirect;
mod tls;
mod traffic;

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use bytes::Bytes;
use http::{HeaderMap, Method, StatusCode, header};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use tokio::time::Instant;
use url::Url;

use super::encode::{ApiRequest, USER_AGENT};
pub use address::{is_public, resolve};
pub use failure::Failure;
pub(crate) use outgoing::Outgoing;
use pool::Pool;
pub use proxy_exemptions::is_exempt as is_exempt_from_proxy;
pub use read::read_bounded;
use redirect::RedirectChain;
pub(crate) use redirect::RedirectPolicy;
pub use redirect::{Unfollowed, check_redirect};
use tls::Tls;
pub use tls::install_crypto_provider;
use toolsmith_engine::{Answer, Context, IDEMPOTENCY_KEY, Refusal, Scrubber, StartError};
use toolsmith_tables::{Effect, Texts};

/// A `Uri` may hold these, but RFC 3986 does not allow them, and some servers refuse them.
const NOT_IN_URLS: &AsciiSet =
    &CONTROLS.add(b'"').add(b'\\').add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');

/// What a [`Client`] is made from: paths of PEM files.
#[derive(Clone, Debug, Default)]
pub struct ClientConfig {
    /// Authorities to trust beside the system's.
    pub ca_file: Option<PathBuf>,
    /// The client's certificate, and its key if that is in another file.
    pub identity: Option<(PathBuf, Option<PathBuf>)>,
}

/// The HTTP client of the REST backend. Clones share its connections.
///
/// The default one trusts the system's certificates, and obeys the proxy variables.
#[derive(Clone)]
pub struct Client(Transport);

#[derive(Clone)]
enum Transport {
    Socket(Arc<Pool>),
    /// The embedding app. Its requests open no socket.
    App(Router),
}

/// How long an exchange may take, and how large its answer may be.
#[derive(Clone, Copy)]
struct Bounds {
    deadline: Instant,
    timeout: Duration,
    max_bytes: usize,
}

impl Bounds {
    /// For an answer that the server asks for itself, such as a token or a key's owner.
    fn small(timeout: Duration) -> Self {
        Self { deadline: Instant::now() + timeout, timeout, max_bytes: 1 << 20 }
    }

    fn of_call(context: &Context) -> Self {
        let limits = context.limits();
        Self {
            deadline: context.deadline().into(),
            timeout: limits.timeout(),
            max_bytes: limits.answer_bytes,
        }
    }
}

/// What a request means, which its method does not always say.
#[derive(Clone, Copy)]
pub(crate) struct Semantics<'a> {
    pub is_read: bool,
    /// It is known to change nothing, so it is sent again if a kept connection drops it.
    pub may_resend: bool,
    pub is_idempotent: bool,
    /// The API carries out a request with an `Idempotency-Key` only once.
    pub honours_key: bool,
    /// The statuses of the redirects that are the operation's answer.
    pub redirects: Option<&'a Texts>,
    /// Beside the caller's credential, what must not follow a redirect in its URL.
    pub secrets: &'a [Scrubber],
}

impl Semantics<'_> {
    fn of_method(method: &Method) -> Self {
        let (is_read, is_idempotent) = (method.is_safe(), method.is_idempotent());
        let (redirects, secrets) = (None, &[]);
        Self { is_read, may_resend: is_read, is_idempotent, honours_key: false, redirects, secrets }
    }

    fn declares(&self, status: StatusCode) -> bool {
        self.redirects.is_some_and(|declared| declared.contains(status.as_str()))
    }
}

/// The last answer to a request, with its whole body. Nothing in it is scrubbed.
#[derive(Default)]
struct Response {
    status: StatusCode,
    headers: HeaderMap,
    body: Vec<u8>,
    /// Set if the answer is a stream that was still going when it met this limit.
    cut_by: Option<Failure>,
    /// Only the connection's end marked the body's end.
    is_unframed: bool,
}

/// The whole answer to [`Client::get`], whatever its status. Nothing in it is scrubbed.
#[non_exhaustive]
pub struct Fetched {
    /// Where it came from, after any redirects.
    pub url: String,
    /// Its status.
    pub status: StatusCode,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body, inflated.
    pub body: Vec<u8>,
}

impl Client {
    /// Takes a [`ClientConfig`], or a program's settings that convert into one.
    pub fn new(
        config: impl TryInto<ClientConfig, Error: Into<StartError>>,
    ) -> Result<Self, StartError> {
        let ClientConfig { ca_file, identity } = config.try_into().map_err(Into::into)?;
        let mut tls = Tls::default();
        if let Some(file) = ca_file {
            tls.trust(&file)?;
        }
        if let Some((certificate, key)) = identity {
            tls.identify(&certificate, key.as_deref())?;
        }
        Ok(Self::with_tls(tls))
    }

    /// A client that connects only to the addresses that `allows`, never through a proxy, and follows
    /// no redirect to another origin.
    pub fn restricted(allows: impl Fn(IpAddr) -> bool + Send + Sync + 'static) -> Self {
        Self::restricted_by_host(move |_, address| allows(address))
    }

    /// [`restricted`](Self::restricted), where `allows` is also given the URL's host, in lower case.
    pub fn restricted_by_host(
        allows: impl Fn(&str, IpAddr) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self(Transport::Socket(Arc::new(Pool::new(Tls::default(), Some(Arc::new(allows))))))
    }

    fn with_tls(tls: Tls) -> Self {
        Self(Transport::Socket(Arc::new(Pool::new(tls, None))))
    }

    /// A client that sends each request through `app` in process, and opens no socket.
    pub fn of_app(app: Router) -> Self {
        // Turns the app's handlers into routes once, and not on each request.
        Self(Transport::App(app.with_state(())))
    }

    pub(crate) fn is_in_process(&self) -> bool {
        matches!(self.0, Transport::App(_))
    }

    /// Whether it shows a client certificate, which is a credential of the server's own.
    pub(crate) fn has_identity(&self) -> bool {
        matches!(&self.0, Transport::Socket(pool) if pool.tls.has_identity())
    }

    /// Sends a backend's own request as the REST backend sends an operation's: within the call's
    /// limits, and following the same redirects within its origin.
    ///
    /// The caller's `Idempotency-Key` is not added. Set one only for an API that honours it: a
    /// request that has one is retryable.
    ///
    /// Give the request its tool's [`Effect`] as an extension. Only one that is marked as a read is
    /// sent again when a kept connection drops it, since a GET may write.
    pub async fn send(
        &self,
        context: &Context,
        request: http::Request<Vec<u8>>,
    ) -> Result<Answer, Refusal> {
        let (mut head, body) = request.into_parts();
        head.headers.entry(header::USER_AGENT).or_insert(USER_AGENT);
        let is_read = head.extensions.get().map(|effect: &Effect| *effect == Effect::Read);
        let semantics = Semantics {
            is_read: is_read.unwrap_or(head.method.is_safe()),
            may_resend: is_read == Some(true),
            honours_key: true,
            ..Semantics::of_method(&head.method)
        };
        let url = utf8_percent_encode(&head.uri.to_string(), NOT_IN_URLS).to_string();
        let (method, headers) = (head.method, head.headers);
        let mut request = ApiRequest { method, url, headers, body: body.into() };
        request.state_empty_body();
        // The backend's secrets are not known here, so none could be kept out of a download's URL.
        let policy = RedirectPolicy::SameOrigin;
        self.call(context, &mut Outgoing::new(request), &semantics, &[], policy).await
    }

    /// Gets a document of at most `max_bytes`. It follows redirects as a tool's read does: `headers`
    /// stay within the origin of `url`.
    pub async fn get(
        &self,
        url: &str,
        headers: HeaderMap,
        max_bytes: usize,
        timeout: Duration,
    ) -> Result<Fetched, Failure> {
        self.download(self.policy(), url, headers, max_bytes, timeout).await
    }

    /// Like [`get`](Self::get), but a redirect to another origin is the answer.
    pub async fn get_at_origin(
        &self,
        url: &str,
        headers: HeaderMap,
        max_bytes: usize,
        timeout: Duration,
    ) -> Result<Fetched, Failure> {
        self.download(RedirectPolicy::SameOrigin, url, headers, max_bytes, timeout).await
    }

    /// Like [`get`](Self::get), but any redirect is the answer.
    pub async fn get_without_redirects(
        &self,
        url: &str,
        headers: HeaderMap,
        max_bytes: usize,
        timeout: Duration,
    ) -> Result<Fetched, Failure> {
        self.download(RedirectPolicy::Never, url, headers, max_bytes, timeout).await
    }

    async fn download(
        &self,
        policy: RedirectPolicy,
        url: &str,
        mut headers: HeaderMap,
        max_bytes: usize,
        timeout: Duration,
    ) -> Result<Fetched, Failure> {
        let url = Url::parse(url).map_err(|_| dial::INVALID_URL)?.into();
        headers.entry(header::USER_AGENT).or_insert(USER_AGENT);
        let mut request =
            Outgoing::new(ApiRequest { method: Method::GET, url, headers, body: Bytes::new() });
        let mut chain = RedirectChain::new(Semantics::of_method(&Method::GET), None, policy);
        let bounds = Bounds { max_bytes, ..Bounds::small(timeout) };
        match self.run(&mut request, &mut chain, bounds).await? {
            Response { cut_by: Some(limit), .. } => Err(limit),
            Response { status, headers, body, .. } => {
                Ok(Fetched { url: request.url, status, headers, body })
            }
        }
    }

    /// Sends a request once, and returns as soon as the answer's head has come, as a stream of
    /// events needs. It follows no redirect, and the caller bounds its time and its size.
    pub async fn open(
        &self,
        request: http::Request<Bytes>,
    ) -> Result<http::Response<axum::body::Body>, Failure> {
        let (mut head, body) = request.into_parts();
        head.headers.entry(header::USER_AGENT).or_insert(USER_AGENT);
        head.headers.insert(header::ACCEPT_ENCODING, outgoing::IDENTITY.clone());
        let (method, url, headers) = (head.method, head.uri.to_string(), head.headers);
        let may_resend = method.is_safe();
        let mut request = Outgoing::new(ApiRequest { method, url, headers, body });
        match &self.0 {
            Transport::App(app) => in_process::exchange(app, &mut request, None).await,
            Transport::Socket(pool) => pool.exchange(&mut request, None, may_resend).await,
        }
    }

    /// Sends an operation's request. `secrets` are those of this request alone.
    pub(crate) fn send_operation(
        &self,
        context: &Context,
        request: &mut Outgoing,
        semantics: &Semantics<'_>,
        secrets: &[Scrubber],
    ) -> impl Future<Output = Result<Answer, Refusal>> {
        self.call(context, request, semantics, secrets, self.policy())
    }

    /// Sends a request of the server's own, such as one for a token, and reads a small answer. Such
    /// a request does no harm twice, so it is sent again if a kept connection drops it.
    pub(crate) async fn fetch(
        &self,
        request: ApiRequest,
        policy: RedirectPolicy,
        timeout: Duration,
    ) -> Result<Fetched, Failure> {
        let semantics = Semantics { may_resend: true, ..Semantics::of_method(&request.method) };
        let (mut request, mut chain) =
            (Outgoing::new(request), RedirectChain::new(semantics, None, policy));
        let Response { status, headers, body, .. } =
            self.run(&mut request, &mut chain, Bounds::small(timeout)).await?;
        Ok(Fetched { url: request.url, status, headers, body })
    }

    fn policy(&self) -> RedirectPolicy {
        match &self.0 {
            Transport::Socket(pool) if !pool.is_restricted() => RedirectPolicy::Downloads,
            _ => RedirectPolicy::SameOrigin,
        }
    }

    async fn call(
        &self,
        context: &Context,
        request: &mut Outgoing,
        semantics: &Semantics<'_>,
        secrets: &[Scrubber],
        policy: RedirectPolicy,
    ) -> Result<Answer, Refusal> {
        let chain = &mut RedirectChain::new(*semantics, Some(context), policy);
        chain.secrets = secrets;
        let Semantics { is_idempotent, honours_key, .. } = *semantics;
        let has_key = || request.headers.get(IDEMPOTENCY_KEY).is_some_and(|key| !key.is_empty());
        let is_repeatable = is_idempotent || (honours_key && has_key());
        let fetched = self.run(request, chain, Bounds::of_call(context)).await;
        outcome::of(chain, request, fetched, is_repeatable)
    }
}

impl Default for Client {
    fn default() -> Self {
        Self::with_tls(Tls::default())
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}

/// Its URL and its headers may hold secrets.
impl fmt::Debug for Fetched {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fetched").field("status", &self.status).finish_non_exhaustive()
    }
}
