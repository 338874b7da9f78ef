//! Tells a credential by its name.

#[rustfmt::skip]
const ENDINGS: [&str; 16] = [
    "auth", "authentication", "authorization", "bearer", "cookie", "credential", "credentials",
    "jwt", "passcode", "passphrase", "passwd", "password", "secret", "sessid", "sessionid",
    "signature",
];

/// Too short or too common to be read at the end of a longer name.
const WHOLE_NAMES: [&str; 5] = ["key", "xkey", "pass", "pwd", "sig"];

/// Most keys name a record (`project_key`), so a key is a credential only after one of these.
#[rustfmt::skip]
const SECRET_KEYS: [&str; 21] = [
    "access", "account", "admin", "api", "app", "application", "auth", "client", "consumer",
    "developer", "functions", "licence", "license", "master", "private", "secret", "service",
    "session", "signing", "subscription", "user",
];

/// Most tokens are credentials, but these mark a place in a list or a repeated request.
#[rustfmt::skip]
const OPEN_TOKENS: [&str; 11] = [
    "continuation", "cursor", "delta", "idempotency", "next", "page", "pagination", "paging",
    "resume", "skip", "sync",
];

/// Whether a header, a parameter or a member of this name holds a credential, by its name alone.
///
/// ```
/// use toolsmith_tables::names_credential;
///
/// assert!(names_credential("X-Api-Key") && names_credential("accessToken"));
/// assert!(!names_credential("project_key") && !names_credential("pageToken"));
/// ```
pub fn names_credential(name: &str) -> bool {
    let mut name = name.to_ascii_lowercase();
    name.retain(|character| character.is_alphanumeric());
    let ends_in = |text: &str, endings: &[&str]| endings.iter().any(|end| text.ends_with(end));
    if WHOLE_NAMES.contains(&name.as_str()) {
        true
    } else if let Some(before) = name.strip_suffix("key") {
        ends_in(before, &SECRET_KEYS)
    } else if let Some(before) = name.strip_suffix("token") {
        !ends_in(before, &OPEN_TOKENS)
    } else {
        ends_in(&name, &ENDINGS)
    }
}

#[cfg(test)]
mod tests {
    use super::names_credential;

    #[test]
    fn a_credential_is_told_from_other_keys_and_tokens() {
        let credentials = "key api_key apiKey X-API-KEY hapikey DD-APPLICATION-KEY X-Auth \
            Ocp-Apim-Subscription-Key token PRIVATE-TOKEN access_token client_secret password \
            Proxy-Authorization Cookie JSESSIONID sig X-Amz-Signature auth[token] secretAccessKey";
        for name in credentials.split_whitespace() {
            assert!(names_credential(name), "{name}");
        }
        let others = "project_key Idempotency-Key sortKey monkey keyword pageToken next_token \
            $skiptoken max_tokens token_type author account_id compass X-Api-Version";
        for name in others.split_whitespace() {
            assert!(!names_credential(name), "{name}");
        }
    }
}
