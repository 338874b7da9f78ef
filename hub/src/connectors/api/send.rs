//! Sends a custom API's request, for an agent or as a test.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::Request;
use axum::http::header::{CONTENT_LENGTH, HeaderName, USER_AGENT};
use serde::Serialize;
use serde_json::{Value, json};
use toolsmith_runtime::{
    Answer, Answering, Backend, Caller, Catalog, Code, Content, Context, Credential,
    CredentialSource, Engine, Refusal, TokenSource, Tool,
};

use super::template::percent;
use super::{CustomApi, lower};
use crate::connectors::auth::parse_header;
use crate::connectors::oauth::echoes;
use crate::connectors::{Account, Arguments, Auth, Connectors, calling_agent};
use crate::error::{Error, Result};
use crate::placeholders::Values;
use crate::secrets::{HoldsSecrets, REDACTED, Scrubber, keys};
use crate::store::{AgentIdentity, StoredConnector};
use crate::text::cut;

const LONGEST_TEST_RESPONSE: usize = 16_000;

struct CustomCall {
    shared: Arc<Connectors>,
    api: CustomApi,
    secrets: Scrubber,
    account: Option<Arc<Account>>,
}

pub(super) fn backend(
    shared: &Arc<Connectors>,
    api: &StoredConnector<CustomApi>,
) -> Arc<dyn Backend> {
    let (account, api) = (Account::of(shared, api), &api.settings);
    let call = CustomCall {
        shared: Arc::clone(shared),
        secrets: api.scrubber(),
        api: api.clone(),
        account,
    };
    echoes::hidden(&api.request.auth, Arc::new(call))
}

impl CustomCall {
    /// A workspace's agents, and its custom APIs that have one client, share that client's token.
    async fn tokens(&self, workspace_id: &str, auth: &Auth) -> Result<Option<TokenSource>> {
        let Some(source) = auth.token_source(&self.shared.outbound)? else { return Ok(None) };
        let id = keys::digest(&json!([workspace_id, auth]).to_string());
        self.shared.token_sources.get(&id, "", async { Ok::<_, Error>(source) }).await.map(Some)
    }

    /// As the runtime sends an app's request with a credential from a source.
    async fn send_as(
        &self,
        account: &Account,
        context: &Context,
        request: Request<Vec<u8>>,
    ) -> Result<Answer, Refusal> {
        let (caller, outbound) = (context.caller(), &self.shared.outbound);
        let send = async |credential: &Credential| {
            let (name, value) =
                parse_header("auth", "authorization", &credential.authorization(""))?;
            let mut request = request.clone();
            request.headers_mut().insert(name, value);
            Ok::<_, Refusal>(
                outbound.client.send(context, request).await?.hiding(credential.scrubber()),
            )
        };
        let credential = account.credential(caller, &request.uri().to_string()).await?;
        let mut answer = send(&credential).await?;
        if answer.is_unauthorized()
            && let Some(renewed) = account.renew(caller, &credential).await?
        {
            answer = send(&renewed).await?;
        }
        Ok(answer)
    }
}

impl Backend for CustomCall {
    fn call<'a>(
        &'a self,
        context: &'a Context,
        tool: &'a Tool,
        arguments: &'a toolsmith_runtime::Arguments,
    ) -> Answering<'a> {
        Box::pin(async {
            let agent = calling_agent(context)?;
            let (mut request, auth) = lower::request(
                &self.api,
                Values::of(context.caller())?,
                &arguments.deserialize()?,
            )?;
            request.extensions_mut().insert(tool.effect());

            // As it was filled, and as Basic encodes it.
            let mut filled = auth.needles();
            if !matches!(auth, Auth::Headers { .. }) {
                filled.extend(auth.headers().into_iter().map(|(_, value)| value));
            }
            let answer = match (&self.account, self.tokens(&agent.workspace_id, &auth).await?) {
                (Some(account), _) => self.send_as(account, context, request).await?,
                (_, Some(tokens)) => tokens.send(context, request).await?,
                (None, None) => self.shared.outbound.client.send(context, request).await?,
            };
            let answer = answer.hiding(&self.secrets).hiding(&filled.into_iter().collect());
            let account = self.account.as_ref().filter(|_| answer.is_unauthorized());
            Ok(match account.and_then(|account| account.unauthorized(context.caller())) {
                Some(refusal) => answer.replaced_by(refusal),
                None => answer,
            })
        })
    }
}

/// What came of a test.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Tried {
    /// `dry_run`, `success`, `http_error`, `unreachable`, `timeout`, `too_large` or `failed`.
    pub(crate) outcome: &'static str,
    pub(crate) http_status: Option<u16>,
    pub(crate) request: ShownRequest,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) response: Option<Value>,
}

/// Made from the redacted settings, so no secret is in it, however short.
#[derive(Serialize)]
pub(crate) struct ShownRequest {
    pub(crate) method: &'static str,
    pub(crate) url: String,
    pub(crate) headers: BTreeMap<String, String>,
    pub(crate) body: Option<String>,
}

pub(crate) fn dry_run(
    api: &CustomApi,
    agent: &AgentIdentity,
    arguments: &Arguments,
) -> Result<Tried> {
    let caller = Values::example(agent);
    lower::request(api, caller, arguments)?;
    let (request, auth) = lower::request(&api.redacted(), caller, arguments)?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    // What the client adds to every request says nothing of this one.
    let is_set = |name: &HeaderName| {
        let mut own = api.request.headers.iter();
        ![CONTENT_LENGTH, USER_AGENT].contains(name) || own.any(|(own, _)| name == own)
    };
    let headers = request.headers().iter().filter(|(name, _)| is_set(name));
    let mut headers: BTreeMap<_, _> =
        headers.map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect();
    if matches!(auth, Auth::Basic { .. }) {
        headers.insert("authorization".into(), format!("Basic {REDACTED}"));
    } else if matches!(auth, Auth::ClientCredentials { .. } | Auth::Oauth { .. })
        || auth.is_personal()
    {
        headers.insert("authorization".into(), format!("Bearer {REDACTED}"));
    }
    let url = request.uri().to_string().replace(&percent(REDACTED), REDACTED);
    let body = Some(text(request.body())).filter(|body| !body.is_empty());
    let request = ShownRequest { method: api.request.method.as_str(), url, headers, body };
    Ok(Tried { outcome: "dry_run", http_status: None, request, response: None })
}

pub(crate) async fn test(
    shared: &Arc<Connectors>,
    engine: &Engine,
    stored: &StoredConnector<CustomApi>,
    agent: AgentIdentity,
    arguments: &Arguments,
) -> Result<Tried> {
    let api = &stored.settings;
    let request = dry_run(api, &agent, arguments)?.request;
    // A draft's variables have been checked already, and a null among them means omitted.
    let definition = json!({"name": api.name, "inputSchema": {"type": "object"}});
    let tool = Tool::new(&definition, backend(shared, stored));
    let catalog = Catalog::builder("test").tools([tool]).build().map_err(Error::internal)?;
    let context =
        engine.context(&catalog, Caller::new("test").with_extension(Arc::new(agent))).whole();
    let output = context.call(&api.name, arguments.into()).await;
    let response = match output.content.first() {
        Some(Content::Bytes(media_type, bytes)) => format!("{} bytes of {media_type}", bytes.len()),
        _ => cut(output.as_text().unwrap_or_default(), LONGEST_TEST_RESPONSE),
    };
    let response = serde_json::from_str(&response).unwrap_or(Value::String(response));
    let outcome = match (output.status, output.refusal().map(|refusal| refusal.code)) {
        (Some(200..300), _) => "success",
        (Some(_), _) => "http_error",
        (None, Some(Code::UpstreamUnreachable)) => "unreachable",
        (None, Some(Code::UpstreamTimeout)) => "timeout",
        (None, Some(Code::ResponseTooLarge)) => "too_large",
        (None, _) => "failed",
    };
    Ok(Tried { outcome, http_status: output.status, request, response: Some(response) })
}
