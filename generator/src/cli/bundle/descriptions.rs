//! A bundle's `manifest.json` (MCPB 0.3), and its `server.json` for the MCP registry.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use toolsmith_runtime::tables::{CredentialPlace, SEARCH_ABOVE};
use toolsmith_runtime::{Api, names_credential};

const REGISTRY_SCHEMA: &str =
    "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";
/// The registry's limit on a title and a description.
const LONGEST_TEXT: usize = 100;

/// A value that the host asks its user for.
struct Question {
    title: String,
    description: String,
    variable: &'static str,
    /// What stands before the value in the variable, which may hold several, one a line.
    prefix: String,
    is_required: bool,
    is_secret: bool,
}

pub(super) struct Described<'a> {
    api: &'a Api,
    platform: &'static str,
    /// By their key in the manifest.
    questions: Vec<(String, Question)>,
}

impl<'a> Described<'a> {
    pub(super) fn new(api: &'a Api, platform: &'static str) -> Self {
        Self { api, platform, questions: questions(api) }
    }

    pub(super) fn entry_point(&self) -> &'static str {
        if self.platform == "win32" { "server/toolsmith.exe" } else { "server/toolsmith" }
    }

    fn title(&self) -> String {
        self.api.title.get().unwrap_or(&self.api.name).chars().take(LONGEST_TEXT).collect()
    }

    fn description(&self) -> String {
        format!("The tools of {}", self.title()).chars().take(LONGEST_TEXT).collect()
    }

    /// The document's version as a semantic one, which hosts insist on: `v2` is `2.0.0`.
    fn version(&self) -> String {
        let numbers = self.api.version.split(|c: char| !c.is_ascii_digit());
        let mut numbers = numbers.filter_map(|digits| digits.parse::<u32>().ok());
        [(); 3].map(|()| numbers.next().unwrap_or(0).to_string()).join(".")
    }

    pub(super) fn manifest(&self) -> Value {
        let (mut asked, mut lines) = (Map::new(), IndexMap::<_, Vec<_>>::new());
        for (key, question) in &self.questions {
            let mut field = json!({
                "type": "string",
                "title": question.title,
                "description": question.description,
                "required": question.is_required,
                "sensitive": question.is_secret,
            });
            // With no value at all, a host passes on the placeholder itself.
            if !question.is_required {
                field["default"] = "".into();
            }
            asked.insert(key.clone(), field);
            let line = format!("{}${{user_config.{key}}}", question.prefix);
            lines.entry(question.variable).or_default().push(line);
        }
        let env: Value = lines.into_iter().map(|(name, lines)| (name, lines.join("\n"))).collect();
        let tools = self.api.definitions();
        let is_listed = tools.len() as u64 <= self.api.search_above.unwrap_or(SEARCH_ABOVE);
        let tools = tools.into_iter().filter(|tool| is_listed || tool.listed).map(|tool| {
            let summary = tool.description.lines().next().unwrap_or_default();
            json!({"name": tool.name.as_str(), "description": summary})
        });
        json!({
            "manifest_version": "0.3",
            "name": format!("{}-mcp", self.api.name),
            "display_name": self.title(),
            "version": self.version(),
            "description": self.description(),
            "author": {"name": self.title()},
            "server": {
                "type": "binary",
                "entry_point": self.entry_point(),
                "mcp_config": {
                    "command": format!("${{__dirname}}/{}", self.entry_point()),
                    "args": ["serve", "${__dirname}/server/toolsmith.toml", "--stdio"],
                    "env": env,
                },
            },
            "tools": tools.collect::<Vec<_>>(),
            "tools_generated": true,
            "prompts_generated": !self.api.prompts.is_empty(),
            "compatibility": {"platforms": [self.platform]},
            "user_config": asked,
        })
    }

    /// `address` is where `archive`, the bundle, is to be had.
    pub(super) fn listing(&self, namespace: &str, address: &str, archive: &[u8]) -> Value {
        let digest: String =
            Sha256::digest(archive).iter().map(|byte| format!("{byte:02x}")).collect();
        let mut variables = IndexMap::<_, Vec<_>>::new();
        for (_, question) in &self.questions {
            variables.entry(question.variable).or_default().push(question);
        }
        let variables = variables.into_iter().map(|(name, questions)| {
            let describe = |one: &&Question| match one.prefix.as_str() {
                "" => one.description.clone(),
                prefix => format!("A line {prefix}VALUE. {}", one.description),
            };
            json!({
                "name": name,
                "description": questions.iter().map(describe).collect::<Vec<_>>().join(" "),
                "isRequired": questions.iter().any(|one| one.is_required),
                "isSecret": questions.iter().any(|one| one.is_secret),
            })
        });
        let mut listing = json!({
            "$schema": REGISTRY_SCHEMA,
            "name": format!("{namespace}/{}-mcp", self.api.name),
            "title": self.title(),
            "description": self.description(),
            "version": self.version(),
            "packages": [{
                "registryType": "mcpb",
                "identifier": address,
                "fileSha256": digest,
                "transport": {"type": "stdio"},
                "environmentVariables": variables.collect::<Vec<_>>(),
            }],
        });
        if let Some(public_url) = self.api.http.public_url.get() {
            let path = self.api.http.path.get().unwrap_or("/mcp");
            let url = format!("{}{path}", public_url.trim_end_matches('/'));
            let mut remote = json!({"type": "streamable-http", "url": url});
            if self.api.oauth.is_none() && self.api.sign_in.is_none() {
                let about = "Bearer, a space, and your key for the API.";
                remote["headers"] =
                    json!([{"name": "Authorization", "description": about, "isSecret": true}]);
            }
            listing["remotes"] = json!([remote]);
        }
        listing
    }
}

fn questions(api: &Api) -> Vec<(String, Question)> {
    let ask = |title: &str, description: &str, variable, is_required, is_secret| Question {
        title: title.to_owned(),
        description: description.to_owned(),
        variable,
        prefix: String::new(),
        is_required,
        is_secret,
    };
    let has_grant = !api.security.token_url.is_empty();
    let needs_key = !api.security.schemes.is_empty() && !has_grant && api.security.aws.is_none();
    let key =
        ask("API key", "Your key or token for the API.", "TOOLSMITH_API_KEY", needs_key, true);
    let mut questions = vec![("api_key".to_owned(), key)];
    if !api.server.contains("://") {
        let about = format!(
            "Where the API is, as in https://example.com{}",
            crate::cli::base_url::prefix(api)
        );
        questions.push((
            "base_url".to_owned(),
            ask("API URL", &about, "TOOLSMITH_BASE_URL", true, false),
        ));
    }
    if has_grant {
        let about = "With its secret, in place of a key.";
        let id = ask("Client id", about, "TOOLSMITH_API_CLIENT_ID", false, false);
        let secret = ask(
            "Client secret",
            "That client's secret.",
            "TOOLSMITH_API_CLIENT_SECRET",
            false,
            true,
        );
        questions.extend([("client_id".to_owned(), id), ("client_secret".to_owned(), secret)]);
    }
    if let Some(aws) = &api.security.aws {
        // The document may offer other schemes beside the signature. The config insists on it.
        let must_sign = !aws.service.is_empty() || api.security.schemes.len() <= 1;
        let host = url::Url::parse(&api.server).ok();
        let host = host.as_ref().and_then(url::Url::host_str).unwrap_or_default();
        let must_say = must_sign && !host.ends_with(".amazonaws.com");
        let mut add = |key: &str, question| questions.push((key.to_owned(), question));
        let about = "The key that signs each request.";
        add("aws_key_id", ask("AWS access key id", about, "AWS_ACCESS_KEY_ID", must_sign, true));
        let about = "That key's secret.";
        add("aws_secret", ask("AWS secret key", about, "AWS_SECRET_ACCESS_KEY", must_sign, true));
        let about = "Only for a temporary key.";
        add("aws_token", ask("AWS session token", about, "AWS_SESSION_TOKEN", false, true));
        if aws.region.is_empty() {
            let about = "Such as eu-west-1, unless the API's host names it.";
            add("aws_region", ask("AWS region", about, "AWS_REGION", must_say, false));
        }
        if aws.service.is_empty() {
            let about = "Such as execute-api, unless the API's host names it.";
            add("aws_service", ask("AWS service", about, "TOOLSMITH_AWS_SERVICE", must_say, false));
        }
    }
    for (number, name) in second_keys(api).into_iter().enumerate() {
        let question =
            ask(name, "A second key that the API needs.", "TOOLSMITH_SECRET", true, true);
        questions.push((
            format!("secret_{number}"),
            Question { prefix: format!("{name}="), ..question },
        ));
    }
    for (number, pin) in api.pins.iter().filter(|pin| pin.value.is_empty()).enumerate() {
        let about = "A value that goes with every call that takes it.";
        let question = ask(&pin.name, about, "TOOLSMITH_PIN", true, names_credential(&pin.name));
        questions.push((
            format!("pin_{number}"),
            Question { prefix: format!("{}=", pin.name), ..question },
        ));
    }
    questions
}

/// The schemes that some tool needs beside the user's key, and that the config does not fill.
fn second_keys(api: &Api) -> IndexSet<&str> {
    let is_filled = |place: &CredentialPlace| {
        api.headers.iter().any(|header| CredentialPlace::of_header(&header.name).overlaps(place))
            || api.pins.iter().any(|pin| pin.name == place.name)
            || api.security.aws.is_some() && place.is_authorization()
    };
    let mut names = IndexSet::new();
    for tool in api.tools.iter() {
        let choice = api.security.choose(&tool.operation.security, is_filled, true);
        for scheme in api.security.schemes.iter() {
            let place = &scheme.place;
            if choice.places.contains(&place) && choice.callers != Some(place) && !is_filled(place)
            {
                names.insert(scheme.name.as_str());
            }
        }
    }
    names
}
