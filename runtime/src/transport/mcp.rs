//! The protocol's methods. The library builds a handler for each request, so this is one `Arc`.

use std::pin::Pin;
use std::sync::Arc;

use http::request::Parts;
use rmcp::model::{
    self, CallToolRequestParams, CallToolResponse, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, ListPromptsResult, ListResourceTemplatesResult,
    ListResourcesResult, ListToolsResult, PaginatedRequestParams, PromptMessage,
    ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult, ResourceContents, Role,
    ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use super::content;
use crate::access::Denied;
use crate::refusal::Refusal;
use crate::server::{Context, Core, ResourceError};
use crate::tables::{Resource, Text};

type Request = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

#[derive(Clone)]
pub(super) struct Mcp(pub Arc<Core>);

/// Serves standard input until it closes.
pub(crate) async fn serve_stdio(core: Arc<Core>) -> Result<(), String> {
    match Mcp(core).serve(rmcp::transport::stdio()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(|error| error.to_string()),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(error.to_string()),
    }
}

fn owned(text: &Text) -> Option<String> {
    text.get().map(str::to_owned)
}

impl Mcp {
    /// An HTTP request was admitted before it got here. One from standard input is admitted now.
    async fn context(&self, request: &mut Request) -> Result<Context, ErrorData> {
        if let Some(parts) = request.extensions.get_mut::<Parts>() {
            return parts
                .extensions
                .remove()
                .ok_or_else(|| ErrorData::internal_error("The request has no caller.", None));
        }
        Box::pin(self.0.gate.admit(&self.0, None)).await.map(Context::of).map_err(|denied| {
            match denied {
                Denied::Unauthorized(message) => ErrorData::invalid_request(message, None),
                Denied::Unavailable(message) => ErrorData::internal_error(message, None),
            }
        })
    }

    /// The caller's resources that have a `{part}`, or those that have none.
    async fn resources(
        &self,
        mut request: Request,
        templates: bool,
    ) -> Result<Vec<Resource>, ErrorData> {
        let context = self.context(&mut request).await?;
        let usable = self.0.resources(&context.known).map(|(resource, _)| resource);
        Ok(usable.filter(|resource| resource.uri.contains('{') == templates).cloned().collect())
    }
}

/// Dropping the work ends its API call, when the client hangs up or cancels. It is boxed because the
/// library moves a handler's future many times.
async fn unless_cancelled<T>(
    request: &Request,
    work: Pin<Box<impl Future<Output = T>>>,
) -> Result<T, ErrorData> {
    request
        .ct
        .run_until_cancelled(work)
        .await
        .ok_or_else(|| ErrorData::internal_error("The request was cancelled.", None))
}

// The library marks every list as private, and not to be cached, unless told otherwise.
impl ServerHandler for Mcp {
    fn get_info(&self) -> ServerConfig {
        let api = &self.0.api;
        let mut capabilities = ServerCapabilities::builder().enable_tools().build();
        capabilities.prompts = (!api.prompts.is_empty()).then(Default::default);
        capabilities.resources = (!api.resources.is_empty()).then(Default::default);
        let mut info = ServerConfig::new(capabilities);
        info.server_info =
            Implementation::new(&self.0.settings.server_name, api.version.get().unwrap_or("0"));
        info.server_info.title = owned(&api.title);
        info.instructions = owned(&api.instructions);
        info
    }

    async fn list_tools(
        &self,
        _: Page,
        mut request: Request,
    ) -> Result<ListToolsResult, ErrorData> {
        let context = self.context(&mut request).await?;
        let tools = self
            .0
            .definitions(&context.known)
            .into_iter()
            .map(serde_json::from_value)
            .collect::<Result<_, _>>();
        tools
            .map(ListToolsResult::with_all_items)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        mut request: Request,
    ) -> Result<CallToolResponse, ErrorData> {
        let mut context = self.context(&mut request).await?;
        // Revision 2026-07-28 carries trace context in `_meta`, and stdio has nowhere else for it.
        for name in ["traceparent", "tracestate"] {
            if let Some(value) =
                request.meta.get(name).and_then(|value| value.as_str()?.parse().ok())
            {
                context.forwarded.insert(name, value);
            }
        }
        let output = unless_cancelled(
            &request,
            Box::pin(self.0.call(context, &call.name, call.arguments.unwrap_or_default())),
        )
        .await?;
        let output = output.ok_or_else(|| {
            ErrorData::invalid_params(Refusal::no_such_tool(&call.name).message, None)
        })?;
        Ok(content::tool_result(&call.name, output).into())
    }

    async fn list_prompts(&self, _: Page, _: Request) -> Result<ListPromptsResult, ErrorData> {
        let prompts = self.0.api.prompts.iter().map(|prompt| {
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
        let found = self.0.prompt(&get.name, &get.arguments.unwrap_or_default());
        let (prompt, text) = found.map_err(|message| ErrorData::invalid_params(message, None))?;
        let mut result = GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]);
        result.description = owned(&prompt.description);
        Ok(result.into())
    }

    async fn list_resources(
        &self,
        _: Page,
        request: Request,
    ) -> Result<ListResourcesResult, ErrorData> {
        let shown = self.resources(request, false).await?.into_iter().map(|resource| {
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
        request: Request,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let shown = self.resources(request, true).await?.into_iter().map(|resource| {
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
        mut request: Request,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let context = self.context(&mut request).await?;
        let uri = read.uri;
        match unless_cancelled(&request, Box::pin(self.0.read_resource(context, &uri))).await? {
            Ok((resource, output)) => {
                let mut declared = resource.media_type.get();
                // The first block is the answer, and any others are notes on it.
                let contents = output.content.into_iter().map(|content| {
                    let contents = content::resource_contents(&uri, content);
                    declared.take().into_iter().fold(contents, ResourceContents::with_mime_type)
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
