//! An API's operations as tools: gets a call's credential, encodes its request, and sends it.

mod links;
mod locate;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use http::{HeaderMap, HeaderName, HeaderValue};

use crate::client::{Client, Failure, Fetched, Outgoing, RedirectPolicy, Semantics};
use crate::collisions::RouteTable;
use crate::config::{Resolved, RestConfig};
use crate::credentials::{CredentialPlan, Credentials, MachineAuth, TokenSource};
use crate::encode::{self, ApiRequest, Escape, Inputs};
use crate::servers::Servers;
use toolsmith_engine::{
    Answer, Answering, Arguments, Backend, Caller, Context, Credential, CredentialSource,
    PLACEHOLDER, Refusal, Scrubber, StartError, Strictness, Tool,
};
use toolsmith_tables::{
    self as tables, Api, Carrier, CredentialPlace, Effect, Json, List, Operation,
};

const SUBJECT: HeaderName = HeaderName::from_static("x-caller-subject");
const KIND: HeaderName = HeaderName::from_static("x-caller-kind");
const ORGANIZATION: HeaderName = HeaderName::from_static("x-caller-organization");
const SLOW_SOURCE: Failure = Failure::Unreachable("the credential for it did not come in time");

/// Makes the fixed headers into those of one caller's request.
type FillHeaders = fn(&mut HeaderMap, &Caller) -> Result<(), Refusal>;

/// An API's operations with where and how they are sent: the backend of its tools. Clones share it.
#[derive(Clone)]
pub struct RestApi(Arc<Deployment>);

/// The tables' operations, with the settings that were given at start.
#[derive(Clone)]
struct Deployment {
    rows: List<tables::Tool>,
    routes: Arc<RouteTable>,
    servers: Servers,
    client: Client,
    credentials: Credentials,
    /// Asked for each call's credential. Without one, the caller's own is sent.
    source: Option<Arc<dyn CredentialSource>>,
    /// They win over a forwarded header and over an argument.
    fixed_headers: HeaderMap,
    fill_headers: Option<FillHeaders>,
    pins: Arguments,
    /// The server's own secrets, which the API may echo.
    secrets: Vec<Scrubber>,
    /// The config says that every operation honours an `Idempotency-Key`.
    honours_idempotency_key: bool,
    strictness: Strictness,
    error_template: Json,
}

/// The backend of one tool.
struct RestCall {
    api: RestApi,
    position: usize,
}

impl RestApi {
    /// Sends the operations of `api` through `client`. It takes a [`RestConfig`], or a program's
    /// settings that convert into one.
    pub fn new(
        api: &Api,
        config: impl TryInto<RestConfig, Error: Into<StartError>>,
        client: &Client,
    ) -> Result<Self, StartError> {
        let config = config.try_into().map_err(Into::into)?;
        let resolved = Resolved::new(api, &config, client)?;
        let (credentials, secrets) = crate::config::credentials(api, &config, &resolved, client)?;
        let is_relaxed = config.relaxed.unwrap_or(api.relaxed);
        Ok(Self(Arc::new(Deployment {
            rows: api.tools.clone(),
            routes: RouteTable::of(api),
            servers: resolved.servers,
            client: client.clone(),
            credentials,
            source: config.source,
            fixed_headers: resolved.headers,
            fill_headers: None,
            pins: resolved.pins,
            secrets: vec![secrets],
            honours_idempotency_key: api.idempotency_key,
            strictness: if is_relaxed { Strictness::Relaxed } else { Strictness::Strict },
            error_template: api.error_template.clone(),
        })))
    }

    /// Names more secrets that the API may echo, beside the credentials that the settings give.
    #[must_use]
    pub fn hiding(mut self, secrets: &Scrubber) -> Self {
        Arc::make_mut(&mut self.0).secrets.push(secrets.clone());
        self
    }

    /// Has `fill` rewrite the fixed headers for each call. If it refuses, nothing is sent.
    #[must_use]
    pub fn filling_headers(mut self, fill: FillHeaders) -> Self {
        Arc::make_mut(&mut self.0).fill_headers = Some(fill);
        self
    }

    /// Sends these tokens, as the settings' client credentials would. Their issuer may need another
    /// [`Client`] than the API does.
    #[must_use]
    pub fn authorized_by(mut self, tokens: TokenSource) -> Self {
        let credentials = &mut Arc::make_mut(&mut self.0).credentials;
        credentials.machine_auth = Some(MachineAuth::Token(tokens));
        credentials.held.push(CredentialPlace::EMPTY);
        self
    }

    /// Names a credential of the server's own that opens something for a caller who brings none.
    pub fn lent_credential(&self) -> Option<&str> {
        self.0.credentials.lent.as_deref()
    }

    /// Names such a credential if the key lookup would carry it too, and so accept any key.
    pub fn credential_lent_to_lookup(&self) -> Option<&str> {
        self.0.credentials.lent_to_lookup.as_deref()
    }

    /// Whether the server authenticates itself to the API, by client credentials or by AWS
    /// signatures.
    pub fn has_machine_credential(&self) -> bool {
        self.0.credentials.machine_auth.is_some()
    }

    /// The base URL of the first tool, which stands for the whole API's.
    pub fn base_url(&self, api: &Api) -> &str {
        self.0.servers.first(api)
    }

    /// Every base URL that a caller's credential may be sent to.
    pub fn base_urls(&self) -> impl Iterator<Item = &str> {
        self.0.servers.all()
    }

    /// Where an OAuth URL that the document names is. One at the API's server moves with it.
    pub fn locate(&self, api: &Api, named: &str) -> Option<url::Url> {
        self.0.servers.locate(api, named).map(|(url, _)| url)
    }

    /// A tool for each operation, sorted by name.
    pub fn tools(&self) -> Vec<Tool> {
        (0..self.0.rows.len()).map(|position| self.tool_at(position)).collect()
    }

    fn tool_at(&self, position: usize) -> Tool {
        let row = &self.0.rows[position];
        let backend = Arc::new(RestCall { api: self.clone(), position });
        let tool = match self.0.rows {
            List::Static(rows) => Tool::of_static(&rows[position], backend.clone()),
            List::Shared(_) => {
                Tool::of(row.definition.clone(), row.access.clone(), backend.clone())
            }
        };
        tool.standing_for(self.0.routes.id_of(position), backend)
            .with_body(row.operation.body.clone())
            .with_strictness(self.0.strictness)
            .with_error_template(&self.0.error_template)
    }

    /// The request that a call of the operation of this name would send, with none of the server's
    /// own secrets in it.
    pub fn preview(
        &self,
        context: &Context,
        name: &str,
        arguments: &Arguments,
    ) -> Result<http::Request<Vec<u8>>, Refusal> {
        let position = self.0.rows.iter().position(|row| *row.definition.name == *name);
        let position = position.ok_or_else(|| Refusal::no_such_tool(name))?;
        let row = &self.0.rows[position];
        let api = self.0.redacted();
        let plan = api.preview_plan(context, &row.operation);
        let mut request = api.encode(context, row, arguments, &plan)?;
        let base_url = api.servers.of(&row.operation);
        api.routes.check(position, context, row.definition.effect, base_url, &request.url)?;
        plan.apply_placeholder(&mut request);
        request.into_http()
    }

    /// Sends a GET that is no tool's call. With a credential, as for a key lookup, no redirect is
    /// followed. Without one, the fixed headers are left out too, as they may hold a secret.
    pub async fn get(
        &self,
        path: &str,
        accept: &str,
        credential: Option<&Credential>,
        timeout: Duration,
    ) -> Result<Fetched, Failure> {
        let mut operation = Operation {
            path: path.into(),
            accept: accept.into(),
            ..Operation::EMPTY.method("GET")
        };
        // It has no parameters to carry the key.
        if self.0.credentials.place.carrier == Carrier::Parameters {
            operation.credential = Some(CredentialPlace::EMPTY);
        }
        self.fetch(&operation, credential, credential.is_none(), timeout).await
    }

    /// Sends one of the API's reads that needs no argument, and follows no redirect. The request
    /// has the fixed headers even with no credential, so show its answer to nobody.
    pub async fn read(
        &self,
        operation: &Operation,
        credential: Option<&Credential>,
        timeout: Duration,
    ) -> Result<Fetched, Failure> {
        self.fetch(operation, credential, false, timeout).await
    }

    async fn fetch(
        &self,
        operation: &Operation,
        credential: Option<&Credential>,
        is_for_stranger: bool,
        timeout: Duration,
    ) -> Result<Fetched, Failure> {
        let api = &*self.0;
        let plan = api.credentials.plan(operation, credential);
        let fixed_headers = if is_for_stranger { &HeaderMap::new() } else { &api.fixed_headers };
        let inputs = Inputs {
            arguments: &Arguments::new(),
            pins: &api.pins,
            is_read: true,
            has_object_keys: false,
            fixed_headers,
            credential,
            place: &plan.place,
        };
        let mut request =
            encode::request(operation, api.servers.of(operation), HeaderMap::new(), inputs)
                .map_err(|_| Failure::Unreachable("the request cannot be made"))?;
        if is_for_stranger {
            return api.client.fetch(request, RedirectPolicy::SameOrigin, timeout).await;
        }
        plan.apply(&mut request);
        api.client.fetch(request, RedirectPolicy::Never, timeout).await
    }
}

impl Backend for RestCall {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let api = &*self.api.0;
            let row = &api.rows[self.position];
            let upstream = api.servers.of(&row.operation);
            let sourced = match &api.source {
                Some(source) => {
                    let asked = source.credential(context.caller(), upstream);
                    let in_time = tokio::time::timeout_at(context.deadline().into(), asked);
                    Some(Box::pin(in_time).await.map_err(|_| SLOW_SOURCE.refusal(true))??)
                }
                None => None,
            };
            let send = async |sourced: Option<&Credential>| {
                let credential = sourced.or(context.caller().held_credential());
                let plan = api.credentials.plan(&row.operation, credential);
                let mut request = api.encode(context, row, arguments, &plan)?;
                api.routes.check(self.position, context, tool.effect(), upstream, &request.url)?;
                if !context.next_query().is_empty() {
                    self.resume(context, &mut request.url)?;
                }
                let semantics = api.semantics(tool, &row.operation);
                api.send(context, request, &plan, &semantics, sourced).await
            };
            let answer = send(sourced.as_ref()).await?;
            if !answer.is_unauthorized() {
                return Ok(answer);
            }
            let (caller, source) = (context.caller(), api.source.as_ref());
            let renewal = match (caller.renewer(), source.zip(sourced.as_ref())) {
                (Some(renewer), _) => renewer.renew(),
                (None, Some((source, refused))) => source.renew(caller, refused),
                (None, None) => return Ok(answer),
            };
            let in_time = tokio::time::timeout_at(context.deadline().into(), renewal);
            let answer = match Box::pin(in_time).await.map_err(|_| SLOW_SOURCE.refusal(true))?? {
                Some(renewed) => Box::pin(send(Some(&renewed))).await?,
                None => answer,
            };
            let source = source.filter(|_| answer.is_unauthorized());
            Ok(match source.and_then(|source| source.unauthorized(caller)) {
                Some(refusal) => answer.replaced_by(refusal),
                None => answer,
            })
        })
    }
}

impl Deployment {
    /// The plan for a request that will not be sent. The source is not asked: a placeholder stands
    /// in for its credential.
    fn preview_plan<'a>(
        &'a self,
        context: &'a Context,
        operation: &'a Operation,
    ) -> CredentialPlan<'a> {
        static PLACEHOLDER_KEY: LazyLock<Option<Credential>> =
            LazyLock::new(|| Credential::from_key(PLACEHOLDER));
        let credential = if self.source.is_some() {
            PLACEHOLDER_KEY.as_ref()
        } else {
            context.caller().held_credential()
        };
        self.credentials.plan(operation, credential)
    }

    /// Sends a request that is complete but for a token or a signature.
    async fn send(
        &self,
        context: &Context,
        #[cfg_attr(not(feature = "aws"), expect(unused_mut))] mut request: ApiRequest,
        plan: &CredentialPlan<'_>,
        semantics: &Semantics<'_>,
        sourced: Option<&Credential>,
    ) -> Result<Answer, Refusal> {
        let mut secrets = Vec::from_iter(self.credentials.forwarded_secrets(context.forwarded()));
        secrets.extend(sourced.map(|credential| credential.scrubber().clone()));
        #[cfg(feature = "aws")]
        if let Some(MachineAuth::Signature(signer)) = plan.machine_auth {
            signer.sign(&mut request)?;
        }
        let answer = match plan.machine_auth {
            Some(MachineAuth::Token(tokens)) => {
                let attempt = |token: &Credential| {
                    let mut request = Outgoing::new(plan.with_token(&request, token));
                    let secrets = Vec::from_iter(secrets.iter().chain([token.scrubber()]).cloned());
                    async move {
                        self.client.send_operation(context, &mut request, semantics, &secrets).await
                    }
                };
                Box::pin(tokens.authorized(context, attempt)).await?
            }
            _ => {
                let mut request = Outgoing::new(request);
                self.client.send_operation(context, &mut request, semantics, &secrets).await?
            }
        };
        Ok(self.secrets.iter().chain(&secrets).fold(answer, Answer::hiding))
    }

    /// A copy with a placeholder for each secret, for a request that is only shown.
    fn redacted(&self) -> Self {
        let mut shown = self.clone();
        shown.credentials.redact(&mut shown.fixed_headers, &mut shown.pins);
        shown
    }

    fn semantics<'a>(&'a self, tool: &Tool, operation: &'a Operation) -> Semantics<'a> {
        let declares_key = operation.parameters.iter().any(|parameter| {
            parameter.location == tables::Location::Header
                && parameter.name.eq_ignore_ascii_case("idempotency-key")
        });
        Semantics {
            is_read: tool.effect() == Effect::Read,
            may_resend: tool.effect() == Effect::Read,
            is_idempotent: tool.is_idempotent(),
            honours_key: self.honours_idempotency_key || declares_key,
            redirects: Some(&operation.redirects),
            secrets: &self.secrets,
        }
    }

    fn encode(
        &self,
        context: &Context,
        row: &tables::Tool,
        arguments: &Arguments,
        plan: &CredentialPlan<'_>,
    ) -> Result<ApiRequest, Refusal> {
        let (caller, operation) = (context.caller(), &row.operation);
        let mut fixed_headers = Cow::Borrowed(&self.fixed_headers);
        if let Some(fill) = self.fill_headers {
            fill(fixed_headers.to_mut(), caller)?;
        }
        let inputs = Inputs {
            arguments,
            pins: &self.pins,
            is_read: row.definition.effect == Effect::Read,
            has_object_keys: matches!(plan.machine_auth, Some(MachineAuth::Signature(one)) if one.is_for_s3()),
            fixed_headers: &fixed_headers,
            credential: plan.credential,
            place: &plan.place,
        };
        let headers = context.forwarded().clone();
        let mut request = encode::request(operation, self.servers.of(operation), headers, inputs)?;
        plan.apply(&mut request);
        if caller.is_impersonated() {
            let kind = if caller.is_person() { "person" } else { "machine" };
            let identity = [
                (SUBJECT, Some(caller.subject())),
                (KIND, Some(kind)),
                (ORGANIZATION, caller.organization_id()),
            ];
            for (name, value) in identity {
                let value =
                    value.map(|value| HeaderValue::from_str(&Escape::Unprintable.apply(value)));
                match value {
                    Some(Ok(value)) => request.headers.insert(name, value),
                    _ => request.headers.remove(name),
                };
            }
        }
        Ok(request)
    }
}

impl fmt::Debug for RestApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RestApi").finish_non_exhaustive()
    }
}
