//! The command with which a client starts this program on stdio. It repeats whatever flags and
//! variables were given, so a new setting needs no line here. A flag is a secret if its help hides
//! its variable's value.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};
use serde_json::{Map, Value, json};

use super::Flags;
use super::client_configs::KEY;
use toolsmith_tables::{Api, names_credential};

/// This many letters and digits in a row are unlikely to be a word, and may be a key.
const OPAQUE: usize = 16;

/// The values of each flag that was given, on the command line or by its variable.
#[derive(Clone, Default)]
pub(super) struct Given(Vec<(String, Vec<String>)>);

impl FromArgMatches for Given {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = matches.ids().map(clap::Id::as_str).filter_map(|id| {
            matches.value_source(id).filter(|source| *source != ValueSource::DefaultValue)?;
            let values = matches.get_raw(id)?.map(|value| value.to_string_lossy().into_owned());
            Some((id.to_owned(), values.collect()))
        });
        Ok(Self(given.collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

/// It has no flag of its own.
impl Args for Given {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

impl std::fmt::Debug for Given {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.0.iter().map(|(id, _)| id)).finish()
    }
}

/// The server's entry in a client's `mcpServers`.
pub(super) fn entry(api: &Api, flags: &Flags) -> Value {
    let program = std::env::current_exe()
        .map_or_else(|_| format!("{}-mcp", api.name), |path| path.display().to_string());
    let mut arguments = [&flags.command[..], &["--stdio".to_owned()]].concat();
    let mut variables: Map<_, _> =
        flags.variables.iter().map(|(name, value)| (name.clone(), json!(value))).collect();
    // Many shells hold AWS's keys for other purposes.
    let signs = api.security.aws.is_some() || flags.settings.credentials.aws_service.is_some();
    for flag in Flags::augment_args(Command::new("")).get_arguments() {
        let (id, long) = (flag.get_id().as_str(), flag.get_long().unwrap_or_default());
        // Nobody signs in on stdio.
        let is_for_http = id == "data" || id.starts_with("sign_in");
        if ["stdio", "print_config"].contains(&id)
            || is_for_http
            || id.starts_with("aws_") && !signs
        {
            continue;
        }
        let given = flags.given.0.iter().filter(|(name, _)| name == id);
        let given = given.flat_map(|(_, values)| values).filter(|value| !value.trim().is_empty());
        let mut values: Vec<_> = given.map(|value| shown(api, flag, value)).collect();
        values.extend(lacking(api, flags, flag, signs, &values));
        if flag.is_hide_env_values_set() {
            variables
                .extend((!values.is_empty()).then(|| (variable(flag), values.join("\n").into())));
            continue;
        }
        for value in values {
            match flag.get_action().takes_values() {
                false => arguments.extend((value == "true").then(|| format!("--{long}"))),
                true if value.starts_with('-') => arguments.push(format!("--{long}={value}")),
                true => arguments.extend([format!("--{long}"), value]),
            }
        }
    }
    json!({"command": program, "args": arguments, "env": variables})
}

/// The name of the flag's variable. `ignore_empty_variable` may have removed it from the flag.
fn variable(flag: &Arg) -> String {
    let id = flag.get_id().as_str().to_uppercase();
    match flag.get_env() {
        Some(name) => name.to_string_lossy().into_owned(),
        None if id.starts_with("AWS_") => id,
        None => format!("TOOLSMITH_{id}"),
    }
}

fn placeholder(flag: &Arg) -> String {
    match flag.get_id().as_str() {
        "api_key" => KEY.to_owned(),
        id => format!("YOUR_{}", id.trim_start_matches("api_").trim_start_matches("aws_"))
            .to_uppercase(),
    }
}

/// The value to print: a secret becomes a placeholder, and a path becomes absolute.
fn shown(api: &Api, flag: &Arg, value: &str) -> String {
    let form = flag.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
    let is_scheme = |name: &str| {
        let mut names = api.security.schemes.iter().flat_map(|one| [&one.name, &one.place.name]);
        names.any(|known| known.eq_ignore_ascii_case(name.trim()))
            || api.credential.name.eq_ignore_ascii_case(name.trim())
    };
    // A URL's user or query may be a secret.
    let has_secret_url = value.contains("://") && value.contains(['@', '?']);
    let separator = form.contains("VALUE").then(|| if form.contains(':') { ':' } else { '=' });
    match separator.and_then(|separator| Some((separator, value.split_once(separator)?))) {
        Some((separator, (name, rest))) => {
            let is_secret = form.starts_with("SCHEME")
                || is_scheme(name)
                || names_credential(name.trim())
                || has_secret_url
                || is_opaque(rest);
            match is_secret {
                false if !rest.trim_matches('=').is_empty() => value.to_owned(),
                // What stands before the separator may be the secret itself.
                _ if is_opaque(name) || form.starts_with("SCHEME") && !is_scheme(name) => {
                    placeholder(flag)
                }
                _ if rest.is_empty() => value.to_owned(),
                _ => format!("{name}{separator}YOUR_VALUE"),
            }
        }
        None if flag.is_hide_env_values_set() || has_secret_url => placeholder(flag),
        None if ["FILE", "DIR"].contains(&form) => std::path::absolute(value)
            .map_or_else(|_| value.to_owned(), |path| path.display().to_string()),
        None => value.to_owned(),
    }
}

/// Whether a value may be a key, whatever its name says: it has a scheme, or a long run with a digit.
fn is_opaque(value: &str) -> bool {
    let mut runs = value.split(|c: char| !c.is_ascii_alphanumeric() && !"-_+".contains(c));
    let scheme = value.trim().split_once(' ').map_or("", |(first, _)| first);
    ["bearer", "basic", "token"].iter().any(|known| known.eq_ignore_ascii_case(scheme))
        || runs.any(|run| run.len() >= OPAQUE && run.contains(|c: char| c.is_ascii_digit()))
}

/// Placeholders for what the server cannot work without, beside the flag's `values`.
fn lacking(api: &Api, flags: &Flags, flag: &Arg, signs: bool, values: &[String]) -> Vec<String> {
    let (settings, given) = (&flags.settings, &flags.settings.credentials);
    let is_needed = match flag.get_id().as_str() {
        "pin" => {
            let unset = api.pins.iter().filter(|pin| pin.value.is_empty());
            return (unset.map(|pin| format!("{}=", pin.name)))
                .filter(|start| !values.iter().any(|value| value.starts_with(start)))
                .map(|start| start + "YOUR_VALUE")
                .collect();
        }
        "base_url" if values.is_empty() && !api.server.contains("://") => {
            return vec!["YOUR_API_URL".to_owned()];
        }
        "api_key" => settings.api_key_file.is_none() && given.api_client_id.is_none() && !signs,
        "api_client_secret" => {
            given.api_client_id.is_some() && given.api_client_secret_file.is_none()
        }
        "aws_access_key_id" | "aws_secret_access_key" => given.api_client_id.is_none(),
        _ => false,
    };
    Vec::from_iter((is_needed && values.is_empty()).then(|| placeholder(flag)))
}
