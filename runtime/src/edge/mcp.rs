//! Every MCP method other than `tools/call`, implemented for rmcp.

use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use http::request::Parts;
use http::{HeaderValue, header};
use http_body_util::Full;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ListPromptsResult, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, PromptMessage,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, Role, ServerCapabilities,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;

use super::resources::{self, ResourceError};
use super::server::Reloads;
use super::{Server, call, content, prompts};
use toolsmith_engine::{Catalog, Context, Denied, shutdown};
use toolsmith_tables::{Resource, Text};

type Request = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

#[derive(Clone)]
pub(super) enum Mcp {
    /// Serves one request, whose caller is already authenticated.
    Http(Box<Context>, Option<Reloads>),
    /// Serves the whole session, and authenticates each request.
    Stdio(Server),
}

/// Hands rmcp a POST whose body has been read.
pub(super) async fn handle_http(
    context: Context,
    request: &Parts,
    body: Bytes,
    reloads: Option<&Reloads>,
) -> Response {
    // The server keeps no sessions, so only a stateless client can subscribe to reloads.
    let reloads = reloads.filter(|_| call::is_stateless_request(&request.headers)).cloned();
    // Host, Origin and size were checked before the library sees a request.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_max_request_body_bytes(body.len());
    let handler = move || Ok(Mcp::Http(context.clone().into(), reloads.clone()));
    let service =
        StreamableHttpService::new(handler, Arc::new(NeverSessionManager::default()), config);
    let mut request = http::Request::from_parts(request.clone(), Full::new(body));
    // The library logs whole requests at its finer levels.
    request.headers_mut().remove(header::AUTHORIZATION);
    // Every answer is JSON, so curl's `*/*` will do, though the library asks for both types.
    let both = HeaderValue::from_static("application/json, text/event-stream");
    request.headers_mut().insert(header::ACCEPT, both);
    service.handle(request).await.map(Body::new)
}

fn owned(text: &Text) -> Option<String> {
    text.get().map(str::to_owned)
}

impl Mcp {
    fn catalog(&self) -> Catalog {
        match self {
            Self::Http(context, _) => context.catalog().clone(),
            Self::Stdio(server) => server.latest().0.catalog.clone(),
        }
    }

    /// Set if the tools can change, and the client can be told.
    fn reloads(&self) -> Option<&Reloads> {
        match self {
            Self::Http(_, reloads) => reloads.as_ref(),
            Self::Stdio(server) => server.0.endpoint.0.reloads.get(),
        }
    }

    pub(super) async fn context(&self) -> Result<Context, ErrorData> {
        let server = match self {
            Self::Http(context, _) => return Ok(Context::clone(context)),
            Self::Stdio(server) => server.latest().0,
        };
        match Box::pin(server.gate.admit_stdio()).await {
            Ok(principal) => {
                let engine = server.endpoint.engine().clone();
                Ok(Context::new(engine, server.catalog.clone(), principal))
            }
            Err(Denied::Unauthorized(message)) => Err(ErrorData::invalid_request(message, None)),
            Err(denied) => Err(ErrorData::internal_error(denied.to_string(), None)),
        }
    }

    /// The caller's resource templates, whose URIs have a `{part}`, or its plain resources.
    async fn resources(&self, templates: bool) -> Result<Vec<Resource>, ErrorData> {
        let context = self.context().await?;
        let usable = context.view().resources().map(|(resource, _)| resource);
        Ok(usable.filter(|resource| resource.uri.contains('{') == templates).cloned().collect())
    }
}

// The library marks every list as private, and not to be cached, unless told otherwise.
impl ServerHandler for Mcp {
    fn get_info(&self) -> ServerConfig {
        let catalog = self.catalog();
        let (title, version, instructions) = catalog.about();
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        if let Some(tools) = &mut capabilities.tools {
            tools.list_changed = self.reloads().map(|_| true);
        }
        capabilities.prompts = (!catalog.prompts().is_empty()).then(Default::default);
        capabilities.resources = catalog.has_resources().then(Default::default);
        let mut info = ServerConfig::new(capabilities);
        info.server_info = Implementation::new(catalog.name(), version.get().unwrap_or("0"));
        info.server_info.title = owned(title);
        info.instructions = owned(instructions);
        info
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        self.reloads().map(|_| SubscriptionFilter::builder().tools_list_changed().build())
    }

    /// Tells of each reload, until the client cancels or the server shuts down.
    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let Some(mut reloads) = self.reloads().cloned() else { return Ok(()) };
        reloads.mark_unchanged();
        loop {
            tokio::select! {
                Ok(()) = reloads.changed() => {
                    // The library sends it only if the client asked for it.
                    let _ = subscription.sink().notify_tool_list_changed().await;
                }
                () = subscription.cancelled() => return Ok(()),
                () = shutdown::begun() => return Ok(()),
            }
        }
    }

    async fn list_tools(&self, _: Page, _: Request) -> Result<ListToolsResult, ErrorData> {
        let context = self.context().await?;
        let tools =
            context.list_tools().into_iter().map(serde_json::from_value).collect::<Result<_, _>>();
        tools
            .map(ListToolsResult::with_all_items)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    /// `call` executes every valid call, so one that reaches this method is malformed.
    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: Request,
    ) -> Result<CallToolResponse, ErrorData> {
        let why = "Invalid request: the call repeats a member, or does not fit its session.";
        Err(ErrorData::invalid_request(why, None))
    }

    async fn list_prompts(&self, _: Page, _: Request) -> Result<ListPromptsResult, ErrorData> {
        let catalog = self.catalog();
        let prompts = catalog.prompts().iter().map(|prompt| {
            let arguments = prompt.arguments.iter().map(|argument| {
                let mut shown =
                    model::PromptArgument::new(&*argument.name).with_required(argument.required);
                shown.description = owned(&argument.description);
                shown
            });
            let arguments = (!prompt.arguments.is_empty()).then(|| arguments.collect());
            let mut shown =
                model::Prompt::new(&*prompt.name, owned(&prompt.description), arguments);
            shown.title = owned(&prompt.title);
            shown
        });
        Ok(ListPromptsResult::with_all_items(prompts.collect()))
    }

    async fn get_prompt(
        &self,
        get: GetPromptRequestParams,
        _: Request,
    ) -> Result<GetPromptResponse, ErrorData> {
        let catalog = self.catalog();
        let found = prompts::fill(catalog.prompts(), &get.name, &get.arguments.unwrap_or_default());
        let (prompt, text) = found.map_err(|message| ErrorData::invalid_params(message, None))?;
        let mut result = GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]);
        result.description = owned(&prompt.description);
        Ok(result.into())
    }

    async fn list_resources(&self, _: Page, _: Request) -> Result<ListResourcesResult, ErrorData> {
        let shown = self.resources(false).await?.into_iter().map(|resource| {
            let mut shown = model::Resource::new(&*resource.uri, &*resource.name);
            (shown.description, shown.mime_type) =
                (owned(&resource.description), owned(&resource.media_type));
            shown
        });
        Ok(ListResourcesResult::with_all_items(shown.collect()))
    }

    async fn list_resource_templates(
        &self,
        _: Page,
        _: Request,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let shown = self.resources(true).await?.into_iter().map(|resource| {
            let mut shown = model::ResourceTemplate::new(&*resource.uri, &*resource.name);
            (shown.description, shown.mime_type) =
                (owned(&resource.description), owned(&resource.media_type));
            shown
        });
        Ok(ListResourceTemplatesResult::with_all_items(shown.collect()))
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        request: Request,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let context = self.context().await?;
        let uri = read.uri;
        // Dropping the read ends its API call. It is boxed because rmcp moves this future many times.
        let read = request.ct.run_until_cancelled(Box::pin(resources::read(&context, &uri))).await;
        match read.ok_or_else(|| ErrorData::internal_error("The request was cancelled.", None))? {
            Ok((resource, output)) => {
                let mut declared = resource.media_type.get();
                // The first block is the answer, and any others are notes on it.
                let contents = output.content.into_iter().map(|content| {
                    let contents = content::resource_contents(&uri, content);
                    match declared.take() {
                        Some(media_type) => contents.with_mime_type(media_type),
                        None => contents,
                    }
                });
                Ok(ReadResourceResult::new(contents.collect()).into())
            }
            Err(ResourceError::NotFound) => {
                Err(ErrorData::resource_not_found("Resource not found", Some(json!({"uri": uri}))))
            }
            Err(ResourceError::Failed(output)) => {
                let cause = output
                    .as_text()
                    .map(|text| serde_json::from_str(text).unwrap_or_else(|_| json!(text)));
                Err(ErrorData::internal_error(
                    "The resource could not be read",
                    Some(json!({"uri": uri, "cause": cause})),
                ))
            }
        }
    }
}
