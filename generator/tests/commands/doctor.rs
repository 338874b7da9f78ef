use axum::response::IntoResponse;
use serde_json::json;

use crate::site::{Site, ok, page, status};
use crate::support::{Folder, Printed, finish, pets};

const KEY: &str = "key-0123456789abcdef";

#[track_caller]
fn doctor(folder: &Folder, arguments: &str, exit: i32) -> Printed {
    let printed =
        finish(folder.command(&format!("doctor {arguments}")).env("TOOLSMITH_API_KEY", KEY), exit);
    assert!(!format!("{printed:?}").contains(KEY), "{printed:?}");
    printed
}

#[test]
fn a_lost_prefix_is_named_and_only_harmless_reads_are_made() {
    let mut document = pets();
    document["paths"]["/purge"] = json!({"get": {"operationId": "purge"}});
    let folder = Folder::with(&document);
    // A single-page app answers every path that it does not know with its page.
    for (prefix, is_app) in [("/v1", false), ("/api", true)] {
        let site = Site::start(move |seen| match seen.target == format!("{prefix}/pets") {
            true => ok(&json!([])),
            false if is_app => page(),
            false => status(404),
        });
        let whole = format!("--base-url {}{prefix}", site.url);
        doctor(&folder, &format!("openapi.json --base-url {}", site.url), 1).prints(&whole);
        doctor(&folder, &format!("openapi.json {whole}"), 0).prints("GET /pets: ok");
        assert!(
            site.take().iter().all(|seen| seen.method == "GET" && seen.target.ends_with("/pets"))
        );
    }
}

/// The `--set` flags in the advice, as a shell would read them.
fn advised(printed: &Printed) -> Vec<String> {
    let line = printed.stdout.lines().find_map(|line| line.strip_prefix("  = help: give "));
    shlex::split(line.unwrap()).unwrap()
}

#[test]
fn the_printed_flags_mend_a_credential_in_the_wrong_place_or_without_its_prefix() {
    for (header, value, challenge) in [
        ("authorization", format!("Token {KEY}"), ""),
        ("x-api-key", KEY.to_owned(), ""),
        ("authorization", format!("Sesame {KEY}"), r#"Digest realm="a, Basic", Sesame"#),
        // The key, as the user name with no password.
        ("authorization", "Basic a2V5LTAxMjM0NTY3ODlhYmNkZWY6".to_owned(), r#"basic realm="pets""#),
    ] {
        let site = Site::start(move |seen| match seen.header(header) == value {
            true => ok(&json!([])),
            false => ([("www-authenticate", challenge)], status(401)).into_response(),
        });
        let (folder, base_url) = (Folder::with(&pets()), format!("--base-url {}", site.url));
        folder.run(&format!("doctor openapi.json {base_url}"), 1).prints("set TOOLSMITH_API_KEY");
        folder.write(
            "toolsmith.toml",
            "spec = 'openapi.json'\ncredential = { cookie = 'id', prefix = 'v1-' }",
        );
        for source in ["openapi.json", "toolsmith.toml"] {
            let flags = advised(&doctor(&folder, &format!("{source} {base_url}"), 1));
            let mut mended = folder.command(&format!("doctor {source} {base_url}"));
            finish(mended.args(flags).env("TOOLSMITH_API_KEY", KEY), 0);
        }
    }
}

#[test]
fn a_key_goes_behind_the_prefix_that_its_own_scheme_states() {
    let mut document = pets();
    let key = |name, prefix| json!({"type": "apiKey", "in": "header", "name": name, "x-fern-header": {"prefix": prefix}});
    document["paths"]["/pets"]["get"]["security"] = json!([{"key": []}]);
    for (scheme, sent) in [
        (key("Authorization", "Token "), "authorization: Token "),
        (key("X-Key", "Meter"), "x-key: Meter "),
        (key("X-Key", "key="), "x-key: key="),
    ] {
        document["components"]["securitySchemes"]["key"] = scheme;
        let folder = Folder::with(&document);
        let call = |tool: &str| {
            folder.run(&format!("call openapi.json {tool} --dry-run --api-key {KEY}"), 0)
        };
        call("pets_list").prints(sent);
        call("pets_list --set credential.scheme=key").prints(sent);
        call(r#"pets_create {"name":"Rex"}"#).prints("authorization: Bearer ");
    }
}

#[test]
fn a_login_page_a_wrong_key_and_a_missing_api_are_findings() {
    let folder = Folder::with(&pets());
    let at = |url: &str| doctor(&folder, &format!("openapi.json --base-url {url}"), 1);
    at(&Site::start(|_| page()).url).prints("login page");
    let echo = Site::start(|seen| {
        let mut answer = ok(&json!({"unknown": seen.header("authorization")}));
        *answer.status_mut() = axum::http::StatusCode::UNAUTHORIZED;
        answer
    });
    at(&echo.url).prints("wherever the key is put");
    at(&echo.url.replace("http:", "https:")).prints(&format!("give --base-url {}", echo.url));
    at("http://127.0.0.1:1").prints("cannot be reached");
}
