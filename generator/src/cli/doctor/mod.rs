//! `toolsmith doctor`: a few reads, and what to change if they fail.

mod credential;
mod prefix;
mod probe;
mod sign_in;

use std::cell::Cell;
use std::process::ExitCode;

use toolsmith_runtime::{Api, Arguments, Server, Settings};
use url::Url;

use super::fetch::DocumentFlags;
use super::{Source, call, status, terminal};
use crate::Diagnostic;
use crate::wording::{count, printable};
pub(super) use credential::misplaced;
pub(super) use probe::{Outcome, Probe, harmless, is_public};

#[derive(Debug, clap::Args)]
#[command(mut_args = call::hide_unless_it_bears_on_a_call, mut_args = sign_in::show_flag)]
pub(super) struct Doctor {
    #[command(flatten)]
    source: Source,
    #[command(flatten)]
    document: DocumentFlags,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    sign_in: sign_in::SignInFlags,
}

/// What is wrong, and the flag or key that mends it.
pub(super) struct Finding {
    pub problem: String,
    pub remedy: String,
}

impl Finding {
    fn new(problem: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { problem: problem.into(), remedy: remedy.into() }
    }
}

/// The API as the user set it up.
pub(super) struct Setup {
    pub api: Api,
    settings: Settings,
    /// The document's URL, if that is the source.
    document: Option<Url>,
    /// How many more requests a diagnosis may take.
    pub spare_requests: Cell<usize>,
}

impl Doctor {
    pub(super) fn run(self) -> Result<ExitCode, Diagnostic> {
        let model = self.source.read(&self.document.fetcher(&self.settings))?;
        terminal::warn(&model);
        let sign_in = sign_in::SignIn::of(&model.api, &self.settings, self.sign_in);
        let setup = Setup::new(model.api, self.settings, self.source.url());

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| Diagnostic::new("doctor", error.to_string()))?;
        let findings = match sign_in {
            Some(sign_in) => runtime.block_on(sign_in.examine_with(&setup))?,
            None => runtime.block_on(setup.examine())?,
        };
        for Finding { problem, remedy } in &findings {
            terminal::print(format!("\nfinding: {}\n", printable(problem)))?;
            terminal::print(format!("  = help: {}\n", printable(remedy)))?;
        }
        terminal::print(match findings.len() {
            0 => "\nNothing wrong was found.\n".to_owned(),
            found => format!("\n{}.\n", count(found, "finding")),
        })?;
        Ok(status(findings.is_empty()))
    }
}

fn say(line: &str) -> Result<(), Diagnostic> {
    terminal::print(format!("{}\n", printable(line)))
}

impl Setup {
    pub(super) fn new(mut api: Api, mut settings: Settings, document: Option<Url>) -> Self {
        call::without_callers(&mut api, &mut settings);
        api.limits.timeout_seconds.get_or_insert(probe::SECONDS);
        Self { api, settings, document, spare_requests: Cell::new(usize::MAX) }
    }

    pub(super) fn server(&self) -> Result<Server, Diagnostic> {
        let server = Server::builder(&self.api).settings(self.settings.clone()).build();
        server.map_err(|error| Diagnostic::new("the server's settings", error.to_string()))
    }

    pub(super) fn missing_url(&self) -> Option<Finding> {
        (self.settings.base_url.is_none() && self.base_url().is_none()).then(|| {
            let whole = format!("https://HOST{}", super::base_url::prefix(&self.api));
            Finding::new(
                "the document does not say where the API is",
                format!("give --base-url {whole}"),
            )
        })
    }

    fn base_url(&self) -> Option<Url> {
        Url::parse(self.settings.base_url.as_deref().unwrap_or(&self.api.server)).ok()
    }

    async fn examine(&self) -> Result<Vec<Finding>, Diagnostic> {
        if let Some(finding) = self.missing_url() {
            return Ok(vec![finding]);
        }
        let server = self.server()?;
        let mut tried = Vec::new();
        for tool in probe::harmless(&self.api) {
            let probe = Probe { tool, arguments: Arguments::new() };
            let outcome = probe.send(&server).await;
            say(&format!("GET {}: {outcome}", tool.operation.path))?;
            let is_hopeless = matches!(outcome, Outcome::Unreachable(_));
            tried.push((probe, outcome));
            if is_hopeless {
                break;
            }
        }
        if tried.is_empty() {
            say("Every read needs an argument, so only the connection is checked.")?;
            let failure = probe::connect(self).await?;
            return Ok(Vec::from_iter(failure.map(|why| self.unreachable(&why))));
        }
        Ok(Vec::from_iter(self.diagnose(&tried).await))
    }

    /// The first thing to mend, since it hides whatever else is wrong.
    pub(super) async fn diagnose(&self, tried: &[(Probe<'_>, Outcome)]) -> Option<Finding> {
        let first = |is: fn(&Outcome) -> bool| tried.iter().find(|(_, outcome)| is(outcome));
        if let Some((_, Outcome::Unreachable(why))) =
            first(|one| matches!(one, Outcome::Unreachable(_)))
        {
            return Some(self.unreachable(why));
        }
        if let Some((probe, outcome)) = first(|one| matches!(one, Outcome::Status(401, ..))) {
            return Some(credential::diagnose(self, probe, outcome).await);
        }
        let works = first(|one| matches!(one, Outcome::Works)).is_some();
        let is_forbidden = |one: &Outcome| matches!(one, Outcome::Status(403, ..));
        // One key seldom opens everything, but an open operation says nothing of the key.
        let is_key_good =
            || tried.iter().any(|(probe, one)| *one == Outcome::Works && !is_public(probe.tool));
        if let Some((probe, outcome)) = first(is_forbidden).filter(|_| !is_key_good()) {
            return Some(credential::diagnose(self, probe, outcome).await);
        }
        if works && first(Outcome::may_be_a_login).is_none() || is_key_good() {
            return None;
        }
        if let Some(finding) = prefix::diagnose(self, tried).await {
            return Some(finding);
        }
        if let Some((probe, outcome)) = first(Outcome::may_be_a_login) {
            let finding = credential::diagnose(self, probe, outcome).await;
            let problem =
                format!("a read gets a web page, such as a login page: {}", finding.problem);
            return Some(Finding { problem, ..finding });
        }
        Some(match first(|one| !matches!(one, Outcome::Status(404 | 405, ..))) {
            None => Finding::new(
                "the API knows none of these paths",
                "give --base-url the URL that the document's paths follow, with its path prefix",
            ),
            Some((Probe { tool, .. }, Outcome::Slow(why))) => Finding::new(
                format!("the API is too slow for {}. {why}", tool.definition.endpoint),
                "check the API's health, or give it longer with --timeout-seconds",
            ),
            Some((Probe { tool, .. }, outcome)) => Finding::new(
                format!("no read works: {} gets {outcome}", tool.definition.endpoint),
                format!(
                    "see the whole answer with `toolsmith call SOURCE {}`. --header adds a header \
                     that the API wants",
                    tool.definition.name
                ),
            ),
        })
    }

    fn unreachable(&self, why: &str) -> Finding {
        let with_scheme = |scheme: &str| {
            let url = self.base_url().map(String::from).unwrap_or_default();
            let rest = url.split_once("://").unwrap_or_default().1.trim_end_matches('/');
            format!("give --base-url {scheme}://{rest}")
        };
        let remedies = [
            ("client certificate", "give --client-cert and --client-key".to_owned()),
            ("not trusted", "give --ca-file its certificate, or that of its authority".to_owned()),
            ("another host", "give --base-url the host that the certificate names".to_owned()),
            ("expired", "renew the API's certificate, or set this machine's clock".to_owned()),
            ("does not speak TLS", with_scheme("http")),
        ];
        let remedy = remedies.into_iter().find(|(sign, _)| why.contains(sign));
        let origin = self.base_url().map(|url| url.origin().ascii_serialization());
        Finding::new(
            format!("{} cannot be reached. {why}", origin.as_deref().unwrap_or("the API")),
            remedy.map_or_else(
                || "check that the API runs, and give its URL with --base-url".to_owned(),
                |(_, remedy)| remedy,
            ),
        )
    }
}
