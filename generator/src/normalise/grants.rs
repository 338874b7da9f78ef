//! The security schemes by which a server can get a credential, for itself or for a person.

use super::security::declared;
use crate::load::Site;

#[derive(Debug, Default)]
pub(crate) struct Grants<'a> {
    /// Each OAuth scheme with its token URL: first those that declare client credentials. An issuer
    /// has one token URL for all its flows, so the others' may do.
    pub token_urls: Vec<(&'a str, String)>,
    /// Each scheme with an authorization code flow, with that flow's authorization and token URLs.
    pub code_flows: Vec<(&'a str, [String; 2])>,
    /// Some scheme is AWS Signature V4.
    pub is_aws: bool,
    /// It is declared as API Gateway does.
    pub is_gateway: bool,
}

pub(super) fn grants<'a>(root: &Site<'a>) -> Grants<'a> {
    let (mut grants, mut others) = (Grants::default(), Vec::new());
    for (name, scheme) in declared(root) {
        let Ok(scheme) = scheme.follow() else { continue };
        let says =
            |key, word: &str| scheme.text(key).is_some_and(|is| is.eq_ignore_ascii_case(word));
        grants.is_gateway |= says("x-amazon-apigateway-authtype", "awsSigv4");
        grants.is_aws |= grants.is_gateway || says("scheme", "AWS4-HMAC-SHA256");
        let mut add = |is_for_clients: bool, flow: &Site<'_>| {
            let list = if is_for_clients { &mut grants.token_urls } else { &mut others };
            list.extend(flow.text("tokenUrl").map(|url| (name, url.trim().to_owned())));
            // No other flow has both URLs.
            if let Some((first, second)) = flow.text("authorizationUrl").zip(flow.text("tokenUrl"))
                && !is_for_clients
            {
                grants.code_flows.push((name, [first, second].map(|url| url.trim().to_owned())));
            }
        };
        // Swagger's one flow is the scheme itself.
        add(says("flow", "application"), &scheme);
        for (kind, flow) in scheme.members_of("flows") {
            add(kind == "clientCredentials", &flow);
        }
    }
    grants.token_urls.append(&mut others);
    grants
}
