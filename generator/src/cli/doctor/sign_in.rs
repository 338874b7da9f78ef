//! What a server that signs people in needs of its settings and of the API.

use std::path::PathBuf;

use toolsmith_runtime::{Api, Settings, examine_sign_in};

use super::{Finding, Setup, say};
use crate::Diagnostic;

/// Where `toolsmith serve` listens unless it is told otherwise.
const DEFAULT_URL: &str = "http://127.0.0.1:8080";

#[derive(Debug, clap::Args)]
pub(super) struct SignInFlags {
    /// The folder that keeps people's sign-ins, as the server is given it
    #[arg(long, env = "TOOLSMITH_DATA", value_name = "DIR", help_heading = "Signing in")]
    data: Option<PathBuf>,
}

/// Shows the flags that a sign-in needs, which no call does.
pub(super) fn show_flag(flag: clap::Arg) -> clap::Arg {
    let is_needed = flag.get_help_heading() == Some("Signing in") || flag.get_id() == "public_url";
    if is_needed { flag.hide(false) } else { flag }
}

/// The tables and the settings of a server that signs people in.
pub(super) struct SignIn {
    api: Api,
    settings: Settings,
}

impl SignIn {
    /// `None` if people do not sign in.
    pub(super) fn of(api: &Api, settings: &Settings, flags: SignInFlags) -> Option<Self> {
        if !settings.sign_in.is_on(api) {
            return None;
        }
        let mut settings = settings.clone();
        // A key is for this command's own reads. The server has none.
        (settings.api_key, settings.api_key_file, settings.sign_in.data) = (None, None, flags.data);
        Some(Self { api: api.clone(), settings })
    }

    /// The findings of the sign-in and, if there is a key to make them with, of the usual reads.
    pub(super) async fn examine_with(self, setup: &Setup) -> Result<Vec<Finding>, Diagnostic> {
        let mut findings = Vec::from_iter(self.examine().await?);
        if setup.settings.api_key.is_some() || setup.settings.api_key_file.is_some() {
            findings.extend(setup.examine().await?);
        } else {
            say("To try a few reads too, set TOOLSMITH_API_KEY to a person's key or token.")?;
        }
        Ok(findings)
    }

    async fn examine(mut self) -> Result<Option<Finding>, Diagnostic> {
        if self.settings.public_url.is_none() && self.api.http.public_url.is_empty() {
            say(&format!("With no --public-url, the server is taken to be at {DEFAULT_URL}"))?;
            self.settings.public_url = Some(DEFAULT_URL.into());
        }
        let examination = match examine_sign_in(&self.api, &self.settings).await {
            Ok(examination) => examination.unwrap_or_default(),
            Err(why) => {
                return Ok(Some(Finding::new("the server would not start", why.to_string())));
            }
        };
        examination.facts.iter().try_for_each(|fact| say(fact))?;
        Ok(examination.fault.map(|(problem, remedy)| Finding::new(problem, remedy)))
    }
}
