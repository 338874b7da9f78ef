//! Client ID Metadata Documents: a client whose id is the https URL of its own metadata.

use std::time::{Duration, Instant};

use http::request::Parts;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use moka::future::Cache;
use serde_json::Value;
use toolsmith_engine::LOG_TARGET;
use toolsmith_rest::{Client, Failure};
use url::Url;

use super::Metadata;
use crate::pages::Problem;
use crate::throttle::Throttle;

const LONGEST_URL: usize = 512;
const MOST_BYTES: usize = 10 << 10;
const TIMEOUT: Duration = Duration::from_secs(5);
const MOST_KEPT: u64 = 1000;
const USUAL_SECONDS: u64 = 300;
const LONGEST_SECONDS: u64 = 3600;
/// During a flood, a document that was good is fetched this seldom, and is kept this long at least.
const REFETCH_INTERVAL: Duration = Duration::from_secs(10);

/// Fetches documents, and keeps the valid ones for a while.
#[derive(Debug)]
pub(crate) struct Documents {
    kept: Cache<String, (Metadata, Instant)>,
    fetches: Throttle,
    /// By the ids in `kept`, for when strangers have used up `fetches`.
    refetches: Throttle,
}

impl Documents {
    pub(crate) fn new() -> Self {
        Self {
            kept: Cache::new(MOST_KEPT),
            fetches: Throttle::new(Duration::from_secs(1)),
            refetches: Throttle::new(REFETCH_INTERVAL).for_each_alone(),
        }
    }

    /// The host of a client's id, if the id is a URL that may be fetched.
    pub(crate) fn host_of(id: &str) -> Result<String, Problem> {
        // Parsing removes dot segments, so a URL that has any differs from its text.
        let url = Url::parse(id).ok().filter(|url| {
            url.as_str() == id
                && id.len() <= LONGEST_URL
                && url.scheme() == "https"
                && url.path() != "/"
                && url.fragment().is_none()
                && !url.authority().contains('@')
        });
        let host = url.and_then(|url| url.host_str().map(str::to_owned));
        host.ok_or_else(|| {
            unusable("must be at a plain https URL with a path, and with no user or fragment")
        })
    }

    pub(crate) async fn find(
        &self,
        id: &str,
        client: &Client,
        request: &Parts,
    ) -> Result<Metadata, Problem> {
        let was_good = match self.kept.get(id).await {
            Some((metadata, until)) if Instant::now() < until => return Ok(metadata),
            stale => stale.is_some(),
        };
        // A fetch counts even if it succeeds, since a stranger chooses where it goes.
        let least = match self.fetches.attempt(request) {
            Ok(_) => Duration::ZERO,
            Err(_) if was_good => self.refetches.attempt_by(id).map(|_| REFETCH_INTERVAL)?,
            Err(throttled) => return Err(throttled),
        };
        let (metadata, life) = Self::fetch(id, client).await?;
        self.kept.insert(id.to_owned(), (metadata.clone(), Instant::now() + life.max(least))).await;
        Ok(metadata)
    }

    async fn fetch(id: &str, client: &Client) -> Result<(Metadata, Duration), Problem> {
        let accept =
            HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static("application/json"))]);
        let fetched = client.get_without_redirects(id, accept, MOST_BYTES, TIMEOUT).await;
        let fetched = fetched.map_err(|failure| {
            tracing::info!(target: LOG_TARGET, client = id, why = %failure, "a client's metadata document was not fetched");
            match failure {
                Failure::TooLarge(_) => unusable("is over the limit of 10 KiB"),
                // The cause would tell a stranger which names exist in the server's network.
                _ => unusable("could not be fetched from a public address"),
            }
        })?;
        if fetched.status != StatusCode::OK {
            return Err(unusable(&format!("was answered with {}", fetched.status)));
        }
        let metadata = read(id, &fetched.body).map_err(unusable)?;
        Ok((metadata, Duration::from_secs(fresh_seconds(&fetched.headers))))
    }
}

fn unusable(why: &str) -> Problem {
    let detail = format!("The document in which the application describes itself {why}.");
    Problem::new(StatusCode::BAD_REQUEST, "This application is not known", detail)
}

fn read(id: &str, body: &[u8]) -> Result<Metadata, &'static str> {
    let json: Value = serde_json::from_slice(body).map_err(|_| "is not JSON")?;
    let method = &json["token_endpoint_auth_method"];
    let methods = json["token_endpoint_auth_methods_supported"].as_array();
    let can_be_public = method.is_null()
        || method == "none"
        || methods.is_some_and(|methods| methods.iter().any(|one| one == "none"));
    let has_secret = method.as_str().is_some_and(|method| method.starts_with("client_secret"))
        || ["client_secret", "client_secret_expires_at"]
            .iter()
            .any(|name| json.get(name).is_some());
    if json["client_id"] != id {
        Err("has a `client_id` that is not its own URL")
    } else if json["client_name"].as_str().is_none_or(|name| name.trim().is_empty()) {
        Err("has no `client_name`")
    } else if has_secret {
        Err("names a shared secret, which a public document cannot have")
    } else if !can_be_public {
        Err("does not allow the `token_endpoint_auth_method` `none`, which this server needs")
    } else {
        Metadata::of(&json).ok_or("has no https or loopback address among its `redirect_uris`")
    }
}

fn fresh_seconds(headers: &HeaderMap) -> u64 {
    let lines = headers.get_all(header::CACHE_CONTROL).iter().filter_map(|line| line.to_str().ok());
    let limits = lines.flat_map(|line| line.split(',')).filter_map(|directive| {
        match directive.trim().to_ascii_lowercase().as_str() {
            "no-store" | "no-cache" => Some(0),
            other => other.strip_prefix("max-age=")?.parse().ok(),
        }
    });
    limits.min().unwrap_or(USUAL_SECONDS).min(LONGEST_SECONDS)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const ID: &str = "https://app.example/client.json";

    #[test]
    fn must_take_only_an_https_url_with_a_path_as_a_documents_id() {
        assert_eq!(Documents::host_of(ID).unwrap(), "app.example");
        for refused in [
            "http://app.example/client.json",
            "https://app.example",
            "https://app.example/",
            "https://app.example/a/../client.json",
            "https://app.example/%2e/client.json",
            "https://app.example/client.json#a",
            "https://user@app.example/client.json",
            "file:///client.json",
        ] {
            assert!(Documents::host_of(refused).is_err(), "{refused}");
        }
    }

    #[test]
    fn must_validate_a_documents_id_structure_and_required_fields() {
        let with = |changes: Value| {
            let mut document = json!({"client_id": ID, "client_name": "App", "redirect_uris": ["https://app.example/back"]});
            document.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
            read(ID, document.to_string().as_bytes()).map(|metadata| metadata.name)
        };
        let method = "token_endpoint_auth_method";
        assert_eq!(with(json!({"client_name": " My\n\u{202e}App "})).unwrap(), "My App");
        let either =
            json!({method: "private_key_jwt", "token_endpoint_auth_methods_supported": ["none"]});
        assert_eq!(with(either).unwrap(), "App");
        assert_eq!(read(ID, b"<html>").unwrap_err(), "is not JSON");
        for (changes, named) in [
            (json!({"client_id": "https://APP.example/client.json"}), "`client_id`"),
            (json!({"client_name": null}), "`client_name`"),
            (json!({"redirect_uris": "https://app.example/back"}), "`redirect_uris`"),
            (json!({"redirect_uris": ["http://app.example/back"]}), "`redirect_uris`"),
            (json!({"client_secret": "s"}), "shared secret"),
            (json!({method: "client_secret_post"}), "shared secret"),
            (json!({method: "private_key_jwt"}), "`none`"),
        ] {
            assert!(with(changes).unwrap_err().contains(named), "{named}");
        }
    }

    #[test]
    fn a_document_is_kept_as_long_as_it_says_and_at_most_an_hour() {
        let seconds = ["public", "public, Max-Age=60", "max-age=86400", "max-age=60, no-store"]
            .map(|line| {
                fresh_seconds(&HeaderMap::from_iter([(
                    header::CACHE_CONTROL,
                    line.parse().unwrap(),
                )]))
            });
        assert_eq!(seconds, [300, 60, 3600, 0]);
    }
}
