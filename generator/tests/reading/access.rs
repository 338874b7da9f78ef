//! The credential's place, scopes, pins, headers and servers.

use toolsmith::Model;
use toolsmith_runtime::tables::{Carrier, Source};

use crate::support::*;

const SCHEMES: &str = "components: {securitySchemes: {
    query: {type: apiKey, in: query, name: key}, header: {type: apiKey, in: header, name: X-Key},
    basic: {type: http, scheme: Basic}, oauth: {type: oauth2}}}";

fn secured(security: &str, config: &str) -> Model {
    let parameters = "[{name: key, in: query}, {name: token, in: query, required: true}]";
    let paths = format!(
        "paths: {{/a: {{put: {{operationId: a, security: {security}, parameters: {parameters}}}}}}}"
    );
    configured(&format!("{SCHEMES}\n{paths}"), config).unwrap()
}

#[test]
fn the_credential_goes_to_one_place() {
    for (security, config, carrier, name) in [
        ("[{query: []}, {basic: []}, {oauth: []}]", "", Carrier::Authorization, ""),
        ("[{query: []}, {basic: []}]", "", Carrier::Basic, ""),
        ("[{query: []}, {header: []}]", "", Carrier::Header, "X-Key"),
        ("[{query: []}]", "", Carrier::Query, "key"),
        ("[{oauth: []}]", "credential.scheme = 'query'", Carrier::Query, "key"),
        ("[{oauth: []}]", "credential.cookie = 'session'", Carrier::Cookie, "session"),
    ] {
        let model = secured(security, config);
        assert_eq!(
            (model.api.credential.carrier, model.api.credential.name.as_str()),
            (carrier, name)
        );
        assert_eq!(
            (arguments(tool(&model, "a")), &tool(&model, "a").operation.credential),
            (vec!["token".into()], &None)
        );
    }
}

#[test]
fn an_operation_with_a_scheme_of_its_own_has_its_own_place() {
    let paths = "paths: {/a: {get: {operationId: a}, put: {operationId: b}, post: {operationId: c, security: [{query: []}]}}}";
    let model = read(&format!("{SCHEMES}\nsecurity: [{{header: []}}]\n{paths}"));
    assert_eq!(model.api.credential.carrier, Carrier::Header);
    assert_eq!(tool(&model, "c").operation.credential.as_ref().unwrap().carrier, Carrier::Query);
}

#[test]
fn a_named_parameter_carries_the_credential_unless_a_place_is_named() {
    let carried = secured("[{oauth: []}]", "credential.parameters = ['token']");
    let tool_a = tool(&carried, "a");
    assert_eq!(tool_a.operation.credential.as_ref().unwrap().carrier, Carrier::Parameters);
    assert_eq!(
        (tool_a.operation.parameters[0].source, arguments(tool_a)),
        (Source::Credential, vec![])
    );
    let placed =
        secured("[{oauth: []}]", "credential = {parameters = ['token'], scheme = 'oauth'}");
    assert!(
        tool(&placed, "a").operation.parameters.is_empty()
            && tool(&placed, "a").operation.credential.is_none()
    );
}

#[test]
fn one_credential_takes_the_requirement_that_it_can_meet() {
    let either = "[{oauth: [], header: []}, {query: []}]";
    for (config, carrier) in [
        ("", Carrier::Query),
        ("http.forward_headers = ['x-key']", Carrier::Authorization),
        ("headers.X-Key = 'k'", Carrier::Authorization),
    ] {
        assert_eq!(secured(either, config).api.credential.carrier, carrier, "{config}");
    }
}

#[test]
fn a_required_parameter_that_is_a_second_key_is_no_argument() {
    let key = "{name: key, in: query, required: true, schema: {type: string}}";
    let paths = format!("paths: {{/a: {{get: {{operationId: a, parameters: [{key}]}}}}}}");
    let model = read(&format!("{SCHEMES}\nsecurity: [{{header: [], query: []}}]\n{paths}"));
    assert!(tool(&model, "a").operation.parameters.is_empty());
}

#[test]
fn the_token_url_and_the_scopes_are_those_of_the_tools_client_credentials() {
    let document = "
components:
  securitySchemes:
    people: {type: oauth2, flows: {password: {tokenUrl: /people}}}
    machines: {type: oauth2, flows: {clientCredentials: {tokenUrl: /machines}}}
paths:
  /a:
    get: {operationId: a, security: [{people: [me]}, {machines: [read]}]}
    put: {operationId: b, security: [{machines: [read, write]}]}
    delete: {operationId: c, security: [{machines: [admin]}], x-mcp: false}";
    let security = read(document).api.security;
    assert_eq!(security.token_url.as_str(), "/machines");
    assert_eq!(Vec::from_iter(security.token_scopes.iter()), ["read", "write"]);
}

#[test]
fn a_token_url_at_a_server_that_the_config_replaces_moves_with_it() {
    for (token_url, config, wanted) in [
        ("https://old.test/v1/token", "base_url = 'https://new.test'", "./token"),
        (
            "https://old.test:443/token",
            "servers.'https://old.test/v1' = 'https://new.test'",
            "/token",
        ),
        ("https://id.test/token", "base_url = 'https://new.test'", "https://id.test/token"),
        ("https://old.test/token", "", "https://old.test/token"),
    ] {
        let document = "
servers: [{url: 'https://old.test/v1'}]
components: {securitySchemes: {a: {type: oauth2, flows: {clientCredentials: {tokenUrl: 'URL'}}}}}
paths: {/a: {get: {operationId: a}}}";
        let model = configured(&document.replace("URL", token_url), config).unwrap();
        assert_eq!(model.api.security.token_url.as_str(), wanted);
    }
}

#[test]
fn scopes_follow_the_document_and_the_rules() {
    for (security, config, wanted) in [
        ("[{oauth: [a, b]}, {oauth: [c]}]", "", "a+b c"),
        ("[{oauth: [a]}, {query: []}]", "", ""),
        ("[{oauth: [a]}, {query: []}]", "scopes.schemes = ['oauth']", "a"),
        ("[{oauth: [a]}, {}]", "scopes.schemes = ['oauth']", ""),
        ("[{oauth: [a, b]}]", "scopes.any_of = true", "a b"),
        ("[{oauth: [none]}]", "scopes.ignore = ['none']", ""),
        ("[{oauth: []}]", "scopes.defaults = {read = ['r'], write = ['w', 'admin']}", "w admin"),
        ("[{oauth: [a]}]", "scopes.defaults.write = ['w']", "a"),
        ("[{oauth: [a]}]", "tools.a.scopes = ['x', 'y']", "x y"),
    ] {
        let model = secured(security, config);
        let alternatives = tool(&model, "a")
            .access
            .security
            .iter()
            .map(|one| Vec::from_iter(one.all.iter()).join("+"));
        assert_eq!(Vec::from_iter(alternatives).join(" "), wanted, "{security} {config}");
    }
}

#[test]
fn an_operation_with_no_scheme_that_counts_is_warned_of() {
    let warned = |security, more| {
        secured(security, &format!("scopes.schemes = ['oauth']\n{more}")).warnings.len()
    };
    assert_eq!(warned("[{query: []}]", ""), 1);
    assert_eq!(warned("[{query: []}]", "scopes.defaults.write = ['w']"), 0);
    assert_eq!(warned("[]", ""), 0);
}

#[test]
fn implied_scopes_are_closed_even_in_a_circle() {
    let model = secured("[]", "scopes.implies = {admin = ['write'], write = ['read', 'admin']}");
    assert!(model.api.implied_scopes[0].implies.iter().eq(["write", "read"]));
}

#[test]
fn pins_and_fixed_headers_leave_the_schema() {
    let members = "paths: {'/{account}': {put: {operationId: a, parameters: [{name: account, in: path}, {name: x-version, in: header}],
        requestBody: {content: {application/json: {schema: {properties: {team: {}, n: {}}}}}}}}}";
    let model =
        configured(members, "pins = {account = '', team = 7}\nheaders.X-Version = '2'").unwrap();
    assert_eq!(arguments(tool(&model, "a")), ["n"]);
    let pins: Vec<_> =
        model.api.pins.iter().map(|pin| (pin.name.as_str(), pin.value.parse())).collect();
    assert_eq!(pins, [("account", None), ("team", Some(7.into()))]);
    assert!(told(configured(members, "pins.acount = 'x'")).ends_with("did you mean `account`?"));
}

#[test]
fn a_pin_reaches_into_a_body_that_is_one_argument() {
    let shape =
        |name| format!("{{properties: {{team: {{}}, {name}: {{}}}}, required: [team, {name}]}}");
    let content =
        format!("application/json: {{schema: {{oneOf: [{}, {}]}}}}", shape("a"), shape("b"));
    let model = configured(&with_body("3.0.3", &content, ""), "pins.team = 7").unwrap();
    let tool = tool(&model, "a");
    assert!(accepts(tool, "body: {b: 1}") && !tool.definition.input_schema.0.contains("team"));
    assert_eq!(tool.operation.body.as_ref().unwrap().members[0].source, Source::Pin);
}

#[test]
fn servers_come_from_the_nearest_place_and_the_config_replaces_them() {
    let members = "
        servers: [{url: 'https://{region}.example.com/v1/', variables: {region: {default: eu}}}]
        paths:
          /a: {get: {operationId: a}, put: {operationId: b, servers: [{url: 'https://files.example.com/'}]}}
          /c: {servers: [{url: /v2}], get: {operationId: c}}";
    for (config, wanted) in [
        (
            "",
            ["https://eu.example.com/v1", "https://files.example.com", "https://eu.example.com/v2"],
        ),
        (
            "server_variables.region = 'us'",
            ["https://us.example.com/v1", "https://files.example.com", "https://us.example.com/v2"],
        ),
        (
            "base_url = 'http://a.test'\nservers.'https://files.example.com' = 'http://b.test'",
            ["http://a.test", "http://b.test", "http://a.test"],
        ),
    ] {
        let model = configured(members, config).unwrap();
        let urls = model
            .api
            .tools
            .iter()
            .map(|tool| tool.operation.server.get().unwrap_or(&model.api.server));
        assert_eq!(urls.collect::<Vec<_>>(), wanted);
    }
    let swagger =
        read("{swagger: '2.0', host: example.com, basePath: /v3, schemes: [http, https]}");
    assert_eq!(swagger.api.server.as_str(), "https://example.com/v3");
}

#[test]
fn of_schemes_that_are_needed_together_the_credential_takes_the_one_for_a_secret() {
    for (alternatives, wanted) in [
        (vec![["Shop-Project", "Shop-Session"], ["Shop-Key", "Shop-Project"]], "Shop-Key"),
        (vec![["X-Tenant", "X-Api-Key"]], "X-Api-Key"),
        (vec![["X-Tenant-Token", "X-Token"]], "X-Token"),
        (vec![["X-Application-Id", "X-Gate"]], "X-Gate"),
        (vec![["X-Auth-Email", "X-Auth-Key"]], "X-Auth-Key"),
        (vec![["X-Shop", "X-Gate"], ["X-Shop", "X-Door"]], "X-Gate"),
        (vec![["X-Account", "api_key"]], "api_key"),
    ] {
        let scheme = |name: &&str| {
            let place = if name.contains('-') { "header" } else { "query" };
            (name.to_string(), serde_json::json!({"type": "apiKey", "in": place, "name": name}))
        };
        let schemes: serde_json::Value = alternatives.iter().flatten().map(scheme).collect();
        let security: String = alternatives
            .iter()
            .map(|[one, other]| format!("{{{one}: [], {other}: []}},"))
            .collect();
        let model = read(&format!(
            "{{components: {{securitySchemes: {schemes}}}, paths: {{/a: {{get: {{security: [{security}]}}}}}}}}"
        ));
        assert_eq!(model.api.credential.name.as_str(), wanted);
    }
}
