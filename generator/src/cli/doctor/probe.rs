//! Chooses the reads that can do no harm, and makes them as the server would.

use std::collections::HashSet;
use std::fmt;
use std::time::Duration;

use heck::ToSnakeCase;
use http::HeaderMap;
use http::header::WWW_AUTHENTICATE;
use toolsmith_runtime::tables::{Paging, Tool};
use toolsmith_runtime::{Api, Arguments, Caller, Client, Code, Effect, Output, Server, Settings};

use super::Setup;
use crate::Diagnostic;

/// How long each read may take, unless `--timeout-seconds` or the config says.
pub(super) const SECONDS: u64 = 15;
const MOST_READS: usize = 4;

/// Reads that may be slow, large or endless, or part of a browser's sign-in.
const UNWANTED: &str = "export download stream watch events logs dump backup archive debug pprof \
    login logout callback oauth authorize redirect ws websocket";
/// Reads that an API seldom guards.
const PUBLIC: &str = "health healthz ping version status ready live alive schema openapi docs";

/// What one read came to.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::cli) enum Outcome {
    Works,
    /// HTML, where the document has something else.
    Page,
    /// A redirect that was not followed, and where it leads.
    Redirect(String),
    /// With the start of the answer, which has no credential in it, and the authentication schemes
    /// that it asks for.
    Status(u16, String, Vec<String>),
    Unreachable(String),
    Slow(String),
    Failed(String),
}

impl Outcome {
    pub(super) fn may_be_a_login(&self) -> bool {
        matches!(self, Self::Page | Self::Redirect(_))
    }

    /// The authentication schemes that the answer asks for.
    pub(in crate::cli) fn challenges(&self) -> &[String] {
        match self {
            Self::Status(.., schemes) => schemes,
            _ => &[],
        }
    }

    /// The same without what the answer said, but for a redirect to the read's own path elsewhere.
    pub(in crate::cli) fn without_values(&self, tool: &Tool) -> Self {
        let path = tool.operation.path.trim_end_matches('/');
        match self {
            Self::Status(status, _, schemes) => {
                Self::Status(*status, String::new(), schemes.clone())
            }
            Self::Redirect(to) if path.is_empty() || !to.trim_end_matches('/').ends_with(path) => {
                Self::Redirect("another place".to_owned())
            }
            other => other.clone(),
        }
    }

    pub(in crate::cli) fn of(output: &Output, tool: &Tool) -> Self {
        let text = output.as_text().unwrap_or_default().trim_start();
        let start: String = text.chars().take(160).collect();
        let is_html = ["<!doctype html", "<html", "<head", "<body", "<form"]
            .iter()
            .any(|tag| start.to_lowercase().contains(tag) && start.starts_with('<'));
        match (output.status, output.refusal()) {
            (_, Some(refusal)) if refusal.code == Code::UpstreamUnreachable => {
                Self::Unreachable(refusal.message.clone())
            }
            (_, Some(refusal)) if refusal.code == Code::UpstreamTimeout => {
                Self::Slow(refusal.message.clone())
            }
            (_, Some(refusal)) if refusal.code == Code::ResponseTooLarge => Self::Works,
            (Some(300..400), refusal) => {
                let answer = output.parse::<serde_json::Value>().unwrap_or_default();
                let told = refusal.and_then(|refusal| refusal.data.get("location"));
                let location = told.unwrap_or(&answer["location"]).as_str().unwrap_or_default();
                Self::Redirect(location.split(['?', '#']).next().unwrap_or_default().to_owned())
            }
            (Some(status @ 400..), refusal) if is_html || refusal.is_some() => {
                Self::Status(status, String::new(), challenges(&output.headers))
            }
            (Some(status @ 400..), _) => {
                let start = start.split_whitespace().collect::<Vec<_>>().join(" ");
                Self::Status(status, start, challenges(&output.headers))
            }
            (_, Some(refusal)) => Self::Failed(refusal.message.clone()),
            _ if is_html && !tool.operation.accept.contains("html") => Self::Page,
            _ => Self::Works,
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Works => f.write_str("ok"),
            Self::Page => f.write_str("a web page"),
            Self::Redirect(location) => write!(f, "a redirect to {location}"),
            Self::Status(status, text, _) => f.write_str(format!("{status} {text}").trim_end()),
            Self::Unreachable(why) | Self::Slow(why) | Self::Failed(why) => f.write_str(why),
        }
    }
}

/// The schemes in `WWW-Authenticate`, as in `Bearer realm="a, b", Basic`.
fn challenges(headers: &HeaderMap) -> Vec<String> {
    let values = headers.get_all(WWW_AUTHENTICATE).iter().filter_map(|value| value.to_str().ok());
    let mut schemes = Vec::new();
    for value in values {
        let unquoted: String = value.replace("\\\"", "").split('"').step_by(2).collect();
        let words = unquoted.split(',').filter_map(|element| element.split_whitespace().next());
        let is_scheme =
            |word: &&str| word.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        schemes.extend(words.filter(is_scheme).map(str::to_owned));
    }
    schemes
}

fn has_word(tool: &Tool, words: &str) -> bool {
    let path = tool.operation.path.to_snake_case();
    path.split('_').any(|word| words.split(' ').any(|listed| listed == word))
}

pub(in crate::cli) fn is_public(tool: &Tool) -> bool {
    tool.access.security.is_empty() && (has_word(tool, PUBLIC) || *tool.operation.path == *"/")
}

/// GETs that are reads and need no argument: the guarded ones first, then the shortest, each from
/// another part of the API.
pub(in crate::cli) fn harmless(api: &Api) -> Vec<&Tool> {
    let needs_nothing = |tool: &Tool| {
        let schema = tool.definition.input_schema.parse().unwrap_or_default();
        schema["required"].as_array().is_none_or(Vec::is_empty)
    };
    let mut reads: Vec<_> = (api.tools.iter())
        .filter(|tool| *tool.operation.method == *"GET" && tool.definition.effect == Effect::Read)
        .filter(|tool| !has_word(tool, UNWANTED) && needs_nothing(tool))
        .collect();
    reads.sort_by_key(|tool| {
        let is_about_the_caller = has_word(tool, "me user whoami account");
        let (is_elsewhere, path) = (!tool.operation.server.is_empty(), &tool.operation.path);
        (
            is_elsewhere,
            is_public(tool),
            !is_about_the_caller,
            tool.access.security.is_empty(),
            path.len(),
        )
    });
    let mut services = HashSet::new();
    reads.retain(|tool| services.insert(tool.definition.service.as_str()));
    reads.truncate(MOST_READS);
    reads
}

/// A read, with its arguments.
pub(in crate::cli) struct Probe<'a> {
    pub tool: &'a Tool,
    pub arguments: Arguments,
}

impl Probe<'_> {
    /// It is one request: whether a list goes on does not matter here.
    pub(super) async fn send(&self, server: &Server) -> Outcome {
        let context = server.context(&Caller::unrestricted());
        let output = match context.find_to_call(&self.tool.definition.name) {
            Ok(tool) => {
                let tool = tool.clone().paged_by(Paging::EMPTY.disabled(true));
                context.clone().call_tool(&tool, self.arguments.clone()).await
            }
            Err(refusal) => context.refuse(refusal),
        };
        Outcome::of(&output, self.tool)
    }

    /// The same read with other tables or settings. Nothing if no server can be made of them, or if no
    /// request is to spare.
    pub(super) async fn retry(
        &self,
        setup: &Setup,
        api: &Api,
        settings: &Settings,
    ) -> Option<Outcome> {
        let server = Server::builder(api).settings(settings.clone()).build().ok()?;
        setup.spare_requests.set(setup.spare_requests.get().checked_sub(1)?);
        Some(self.send(&server).await)
    }
}

/// Why the API's own URL gives no answer, if it does not. No credential is sent.
pub(super) async fn connect(setup: &Setup) -> Result<Option<String>, Diagnostic> {
    use toolsmith_runtime::outbound::Failure;

    let client = Client::new(&setup.settings);
    let client = client.map_err(|error| Diagnostic::new("doctor", error.to_string()))?;
    let url = setup.base_url().map(String::from).unwrap_or_default();
    let answer = client.get(&url, Default::default(), 1 << 20, Duration::from_secs(SECONDS)).await;
    Ok(match answer {
        Ok(_) | Err(Failure::TooLarge(_) | Failure::TooManyRedirects) => None,
        Err(failure) => Some(failure.refusal(true).message),
    })
}
