//! The authorization endpoint, and the person's decision.

use http::StatusCode;
use http::request::Parts;
use serde::{Deserialize, Serialize};

use super::consent_page::ConsentPage;
use super::{
    AuthorizationServer, CONSENT, CONSENT_PATH, Host, Resource, effects_in, named_resource,
};
use crate::Response;
use crate::clients::{ClientIdentity, Documents, is_document_url, registration};
use crate::key::{hash, is_same, now, random_text};
use crate::pages::Problem;
use crate::sign_ins::Consent;
use crate::web::{OAuthError, Params, check_same_origin, with_cookies};

/// Ties a consent form to the browser that was shown it. The cookie itself says nothing of consent.
const BROWSER_COOKIE: &str = "browser";
const FORM_SECONDS: u64 = 30 * 60;
/// With the rest of a request, it fits in a flow's cookie.
const LONGEST_STATE: usize = 1500;
const SINGLE: [&str; 6] =
    ["response_type", "state", "scope", "resource", "code_challenge", "code_challenge_method"];

/// What the consent form carries, sealed.
#[derive(Serialize, Deserialize)]
struct Question {
    /// Its effects are those on offer.
    consent: Consent,
    document_host: Option<String>,
    browser_hash: String,
}

/// Checks an authorization request, and shows the consent page. It is shown every time, so no
/// earlier consent can be borrowed by another client.
pub(super) async fn ask(
    server: &AuthorizationServer,
    host: &impl Host,
    request: &Parts,
) -> Result<Response, Problem> {
    let query = Params::of_query(request)?;
    let refused = |title, why: &str| Problem::new(StatusCode::BAD_REQUEST, title, why);
    let id = query.get("client_id").unwrap_or_default();
    let document_host = is_document_url(id).then(|| Documents::host_of(id)).transpose()?;
    let client = match &document_host {
        Some(name) => server.documents.find(id, host.document_client(name), request).await?,
        None => registration::find(id, &server.key).ok_or_else(|| {
            let why = "Its `client_id` is not registered here. Remove this server from the \
                       application, and add it again.";
            refused("This application is not known", why)
        })?,
    };
    let is_single = query.check_single(&["redirect_uri"]).is_ok();
    let redirect = client.redirect(query.get("redirect_uri")).filter(|_| is_single);
    let redirect = redirect.ok_or_else(|| {
        let why = "The `redirect_uri` is not one of the https or loopback addresses that the \
                   application registered, so you were not sent there.";
        refused("This address is not allowed", why)
    })?;

    let state = query.get("state");
    let (resource, challenge) = check(host, &query).await.map_err(|error| {
        // Anyone can register a redirect, so going there unasked would make this an open redirector.
        let answer = [("error", error.code), ("error_description", &error.description)];
        let url = server.answer_url(&redirect, state, &answer);
        let problem = match error.code {
            "temporarily_unavailable" => Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "Try again shortly",
                &error.description,
            ),
            code => {
                let why = format!("{} ({code})", error.description);
                refused("The application's request is not valid", &why)
            }
        };
        Problem { back: Some((redirect.host(), url)), ..problem }
    })?;
    let consent = Consent {
        resource: resource.url.clone(),
        effects: effects_in(query.get("scope")),
        client_name: client.name,
        client: ClientIdentity { id_hash: hash(id), is_confidential: client.is_confidential },
        redirect,
        challenge: challenge.to_owned(),
        state: state.map(str::to_owned),
    };
    // The cookie is kept if there is one, since another tab may show a form too.
    let browser = server.cookies.get(request, BROWSER_COOKIE).filter(|value| value.len() == 32);
    let browser = browser.map_or_else(random_text, |value| Ok(value.to_owned()))?;
    let question = Question { consent, document_host, browser_hash: hash(&browser) };
    let page = show(server, &question, &resource, false)?;
    Ok(with_cookies(page, &[server.cookies.line(BROWSER_COOKIE, &browser, FORM_SECONDS)]))
}

/// The resource and the PKCE challenge of a request whose client and redirect are good.
async fn check<'q>(host: &impl Host, query: &'q Params) -> Result<(Resource, &'q str), OAuthError> {
    let invalid = |why| Err(OAuthError::new("invalid_request", why));
    query.check_single(&SINGLE)?;
    if query.required("response_type")? != "code" {
        return Err(OAuthError::new(
            "unsupported_response_type",
            "`response_type` must be `code`.",
        ));
    }
    let challenge = query.required("code_challenge")?;
    let is_base64url = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
    if query.get("code_challenge_method") != Some("S256") {
        return invalid("`code_challenge_method` must be `S256`.");
    } else if challenge.len() != 43 || !challenge.bytes().all(is_base64url) {
        return invalid("`code_challenge` must be 43 characters of base64url.");
    } else if query.get("state").is_some_and(|state| state.len() > LONGEST_STATE) {
        return invalid("`state` is over the limit of 1,500 bytes.");
    }
    let resource = match query.get("resource") {
        Some(url) => named_resource(host, url).await?,
        None => host.resource(None).await?,
    };
    let why = "`resource` must be an MCP URL of this server at which people can sign in.";
    Ok((resource.ok_or_else(|| OAuthError::new("invalid_target", why))?, challenge))
}

fn show(
    server: &AuthorizationServer,
    question: &Question,
    resource: &Resource,
    chose_nothing: bool,
) -> Result<Response, Problem> {
    let page = ConsentPage {
        consent: &question.consent,
        document_host: question.document_host.as_deref(),
        resource,
        action: &server.url(CONSENT_PATH),
        sealed: &server.key.seal_text("question", question, now() + FORM_SECONDS)?,
        chose_nothing,
    };
    Ok(page.into_response())
}

/// Takes the consent form. Only now does a flow begin, with its `state` and its cookie.
pub(super) async fn decide(
    server: &AuthorizationServer,
    host: &impl Host,
    request: &Parts,
    body: &[u8],
) -> Result<Response, Problem> {
    check_same_origin(request, &server.public_url)?;
    let form = Params::of_form(body)?;
    let browser = server.cookies.get(request, BROWSER_COOKIE).ok_or_else(Problem::stale)?;
    let question = (form.get("question"))
        .and_then(|sealed| server.key.open_text::<Question>("question", sealed))
        .filter(|question| is_same(&question.browser_hash, &hash(browser)))
        .ok_or_else(Problem::stale)?;
    if form.get("decision") != Some("allow") {
        return Ok(server.denial(&question.consent));
    }
    let mut effects = question.consent.effects.clone();
    effects.retain(|effect| form.all("effect").any(|ticked| ticked == effect.as_str()));
    if effects.is_empty() {
        let resource = host.resource(Some(&question.consent.resource)).await?;
        return show(server, &question, &resource.ok_or_else(Problem::stale)?, true);
    }
    let flow = server.flows.begin(CONSENT, Consent { effects, ..question.consent }, request)?;
    host.identify(flow, request).await
}
