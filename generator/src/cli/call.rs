//! `toolsmith call`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use toolsmith_runtime::tables::{OWN_TOOLS, SEARCH_TOOL, script_tool_name};
use toolsmith_runtime::{Api, Arguments, Caller, Code, Content, Effect, Output, Server, Settings};

use super::fetch::{self, DocumentFlags};
use super::source::Overrides;
use super::{Source, base_url, status, terminal};
use crate::{Diagnostic, load};

#[derive(Debug, clap::Args)]
#[command(mut_args = hide_unless_it_bears_on_a_call)]
pub(super) struct Call {
    /// An OpenAPI document, its URL or that of its docs page, or a toolsmith.toml
    source: PathBuf,
    /// The name of a tool or a job; also search_tools, a runner or a script tool
    tool: String,
    /// A JSON object; `@FILE` reads it from a file, and `-` from standard input
    #[arg(default_value = "{}")]
    arguments: String,
    /// Print the HTTP request, with the credential redacted, and send nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    overrides: Overrides,
    #[command(flatten)]
    document: DocumentFlags,
    #[command(flatten)]
    settings: Settings,
}

impl Call {
    pub(super) fn run(mut self) -> Result<ExitCode, Diagnostic> {
        let source = Source::of(&self.source, &self.overrides);
        let place = source.label();
        let mut api = source.read(&self.document.fetcher(&self.settings))?.api;
        base_url::warn_of_dropped_prefix(&api, &self.settings);
        let arguments = self.read_arguments()?;
        let has_budget = self.settings.result_bytes.is_some();
        without_callers(&mut api, &mut self.settings);
        let is_own = OWN_TOOLS.contains(&self.tool.as_str());
        let is_job = api.jobs.iter().any(|job| *job.definition.name == self.tool);
        if self.dry_run && (is_own || is_job) {
            return Err(Diagnostic::new(&self.tool, "this tool has no request of its own to show")
                .help("give --dry-run the tool that it would call"));
        }
        if is_own {
            self.offer_own_tool(&api);
        } else if !is_job {
            self.require_tool(&api, &place)?;
        }

        let cannot_start =
            |error: &dyn std::error::Error| Diagnostic::new(&place, error.to_string());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(|error| cannot_start(&error))?.block_on(async {
            let server = Server::builder(&api).settings(self.settings).build();
            let server = server.map_err(|error| cannot_start(&error))?;
            if !is_own && !is_job {
                let request = server.preview(&self.tool, arguments.clone());
                let request =
                    request.map_err(|refusal| Diagnostic::new(&self.tool, refusal.message))?;
                if self.dry_run {
                    return print_request(&request);
                }
            }
            // No model reads the answer, so it is whole unless a size was asked for.
            let context = server.context(&Caller::unrestricted()).confirmed();
            let context = if has_budget { context } else { context.whole() };
            let call = context.call(&self.tool, arguments);
            // After Ctrl-C the user must still learn which of a script's writes were made.
            let writing_scripts = [Effect::Write, Effect::Delete].map(script_tool_name);
            let output = match is_job || writing_scripts.contains(&self.tool.as_str()) {
                true => toolsmith_runtime::with_graceful_stop(call).await,
                false => call.await,
            };
            match output.refusal() {
                Some(refusal) if matches!(refusal.code, Code::InvalidInput | Code::NotFound) => {
                    Err(Diagnostic::new(&self.tool, refusal.message.clone()))
                }
                _ => print_result(&output.into_result()),
            }
        })
    }

    /// Search, the runners and scripts can be tried here whether or not a client would get them.
    fn offer_own_tool(&mut self, api: &Api) {
        self.settings.search_above = Some(0);
        if Effect::ALL.map(script_tool_name).contains(&self.tool.as_str()) {
            self.settings.scripts.get_or_insert(true.into());
        }
        // A search sends nothing, so it needs nothing that a request would.
        if self.tool == SEARCH_TOOL {
            self.settings.base_url = Some("http://localhost".to_owned());
            if self.settings.pin.is_empty() {
                let unset = api.pins.iter().filter(|pin| pin.value.is_empty());
                self.settings.pin = unset.map(|pin| format!("{}=0", pin.name).into()).collect();
            }
        }
    }

    fn require_tool(&self, api: &Api, place: &str) -> Result<(), Diagnostic> {
        if api.position(&self.tool).is_some() {
            return Ok(());
        }
        let names = api.definitions().into_iter().map(|tool| tool.name.as_str()).chain(OWN_TOOLS);
        let error = Diagnostic::new(place, format!("there is no tool `{}`", self.tool));
        Err(error.help("`toolsmith inspect` lists the tools").suggest(&self.tool, names))
    }

    fn read_arguments(&self) -> Result<Arguments, Diagnostic> {
        let (place, text) = match (self.arguments.as_str(), self.arguments.strip_prefix('@')) {
            ("-", _) => ("standard input", load::read("standard input", io::stdin())?),
            (_, Some(file)) => (file, load::text(file.as_ref())?),
            (text, None) => ("ARGUMENTS", load::read("ARGUMENTS", text.as_bytes())?),
        };
        Arguments::parse(&text).map_err(|refusal| {
            Diagnostic::new(place, refusal.message).help(r#"write them as '{"name": "value"}'"#)
        })
    }
}

/// No request comes in, so there is nobody to authenticate: the API judges the credential.
pub(super) fn without_callers(api: &mut Api, settings: &mut Settings) {
    (api.lookup, api.oauth, api.sign_in) = (None, None, None);
    settings.sign_in = Default::default();
    (settings.oauth_issuer, settings.serve_document) = (None, None);
}

pub(super) fn hide_unless_it_bears_on_a_call(flag: clap::Arg) -> clap::Arg {
    let is_limit = ["timeout_seconds", "answer_bytes", "result_bytes", "relaxed", "files"]
        .contains(&flag.get_id().as_str());
    let bears =
        is_limit || matches!(flag.get_help_heading(), None | Some("The API" | fetch::HEADING));
    flag.hide(!bears)
}

fn print_request(request: &http::Request<Vec<u8>>) -> Result<ExitCode, Diagnostic> {
    let mut head = format!("{} {}\n", request.method(), request.uri()).into_bytes();
    for (name, value) in request.headers() {
        head.extend([name.as_ref(), b": ".as_slice(), value.as_bytes(), b"\n"].concat());
    }
    let body = request.body();
    terminal::print(head)?;
    if !body.is_empty() {
        terminal::print("\n")?;
        print_bytes(body)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The answer goes to standard output, so that it can be piped, and any notes on it to standard
/// error.
fn print_result(output: &Output) -> Result<ExitCode, Diagnostic> {
    for (position, block) in output.content.iter().enumerate() {
        match block {
            Content::Json(text) | Content::Text(text) if position > 0 => terminal::report(text),
            Content::Json(text) | Content::Text(text) => {
                terminal::print(format!("{}\n", text.strip_suffix('\n').unwrap_or(text)))?;
            }
            Content::Bytes(_, bytes) => print_bytes(bytes)?,
            _ => {}
        }
    }
    match (output.is_error, output.status) {
        (true, Some(code)) => terminal::report(format!("error: the API answered {code}")),
        (true, None) => terminal::report("error: the call failed"),
        (false, _) => {}
    }
    Ok(status(!output.is_error))
}

/// A pipe gets exactly these bytes. A terminal gets them only if they are text.
fn print_bytes(bytes: &[u8]) -> Result<(), Diagnostic> {
    match (io::stdout().is_terminal(), str::from_utf8(bytes)) {
        (false, _) => terminal::print(bytes),
        (true, Ok(text)) => terminal::print(format!("{text}\n")),
        (true, Err(_)) => {
            terminal::print(format!("({} bytes; redirect the output to keep them)\n", bytes.len()))
        }
    }
}
