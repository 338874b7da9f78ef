//! What to paste into each MCP client. No configuration holds a real key.

use std::net::{Ipv4Addr, SocketAddr};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use clap::ValueEnum;
use serde_json::{Value, json};

use super::settings::http;
use super::{Flags, stdio_config};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use toolsmith_engine::StartError;
use toolsmith_rest::base_url;
use toolsmith_tables::Api;

/// All but the unreserved characters of RFC 3986.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) const KEY: &str = "YOUR_API_KEY";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Client {
    /// A URL, for a client that signs in by OAuth
    SignIn,
    /// A URL with a key in a header
    Key,
    /// A command for Claude Code
    ClaudeCode,
    /// VS Code's .vscode/mcp.json
    Vscode,
    /// A link that installs it in Cursor
    Cursor,
    /// Through mcp-remote, for a client that has only stdio
    McpRemote,
    /// This program on stdio
    Stdio,
}

struct Target<'a> {
    name: &'a str,
    url: String,
    has_oauth: bool,
    api: &'a Api,
    flags: &'a Flags,
}

/// One client's configuration alone, so that it can be piped to a file; or each under its heading.
pub(super) fn text(
    api: &Api,
    flags: &Flags,
    mut address: SocketAddr,
    client: Option<Client>,
) -> Result<String, StartError> {
    let settings = &flags.settings;
    let site = http::site(&api.http, settings)?;
    // It is printed, so it must hold no password and no key in a query.
    settings.base_url.as_deref().map(|url| base_url("--base-url", url)).transpose()?;
    let is_unspecified = address.ip().is_unspecified();
    if is_unspecified {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let signs_in = settings.sign_in.is_on(api);
    // Tokens are bound to the host as --listen spells it, such as `localhost`.
    let spelled = flags.listen.clone().filter(|_| signs_in && !is_unspecified);
    let address = spelled.unwrap_or_else(|| address.to_string());
    let url = site.resource().unwrap_or_else(|| format!("http://{address}{}", site.path));
    let has_oauth = api.oauth.is_some() || signs_in;
    let target = Target { name: &api.name, url, has_oauth, api, flags };
    let takes_keys = !target.has_oauth || api.lookup.is_some();
    match client {
        Some(Client::SignIn) if !target.has_oauth => Err(StartError::new(
            "this server has no `[auth.oauth]` or --sign-in: use `--print-config key`",
        )),
        Some(client) => Ok(target.config(client)),
        None => {
            let fits = |client: &&Client| match client {
                Client::SignIn => target.has_oauth,
                Client::Key => takes_keys,
                _ => true,
            };
            let section = |client: &Client| {
                let heading = client
                    .to_possible_value()
                    .and_then(|value| value.get_help().map(ToString::to_string));
                format!("# {}\n{}", heading.unwrap_or_default(), target.config(*client))
            };
            Ok(Client::value_variants()
                .iter()
                .filter(fits)
                .map(section)
                .collect::<Vec<_>>()
                .join("\n\n"))
        }
    }
}

impl Target<'_> {
    fn config(&self, client: Client) -> String {
        let servers = |server: Value| format!("{:#}", json!({"mcpServers": {self.name: server}}));
        let key = (!self.has_oauth).then_some(KEY);
        match client {
            Client::SignIn => servers(self.remote(None)),
            Client::Key => servers(self.remote(Some(KEY))),
            Client::ClaudeCode => {
                let header = key
                    .map(|key| format!(" --header 'Authorization: Bearer {key}'"))
                    .unwrap_or_default();
                format!(
                    "claude mcp add --transport http {} '{}'{header}",
                    self.name,
                    self.url.replace('\'', "%27")
                )
            }
            Client::Vscode => self.vscode(),
            Client::Cursor => {
                let config = STANDARD.encode(self.remote(key).to_string());
                format!(
                    "cursor://anysphere.cursor-deeplink/mcp/install?name={}&config={}",
                    utf8_percent_encode(self.name, ESCAPED),
                    utf8_percent_encode(&config, ESCAPED)
                )
            }
            Client::McpRemote => servers(self.mcp_remote(key)),
            Client::Stdio => servers(stdio_config::entry(self.api, self.flags)),
        }
    }

    fn remote(&self, key: Option<&str>) -> Value {
        let mut server = json!({"type": "http", "url": self.url});
        if let Some(key) = key {
            server["headers"] = json!({"Authorization": format!("Bearer {key}")});
        }
        server
    }

    /// VS Code asks for the key, and keeps it out of the file.
    fn vscode(&self) -> String {
        let input = format!("{}-key", self.name);
        let reference = format!("${{input:{input}}}");
        let mut config =
            json!({"servers": {self.name: self.remote((!self.has_oauth).then_some(&reference))}});
        if !self.has_oauth {
            config["inputs"] = json!([{"type": "promptString", "id": input, "description": "API key", "password": true}]);
        }
        format!("{config:#}")
    }

    fn mcp_remote(&self, key: Option<&str>) -> Value {
        let mut arguments = vec!["-y", "mcp-remote", &self.url];
        arguments.extend(self.url.starts_with("http:").then_some("--allow-http"));
        let Some(key) = key else { return json!({"command": "npx", "args": arguments}) };
        // Some hosts split an argument at its spaces, so the value goes by a variable.
        arguments.extend(["--header", "Authorization:${AUTHORIZATION}"]);
        json!({"command": "npx", "args": arguments, "env": {"AUTHORIZATION": format!("Bearer {key}")}})
    }
}
