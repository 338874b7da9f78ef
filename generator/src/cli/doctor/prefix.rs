//! Finds the base URL under which the document's paths are.

use url::Url;

use super::probe::{Outcome, Probe};
use super::{Finding, Setup};
use crate::cli::base_url;

const USUAL: [&str; 4] = ["", "/api", "/api/v1", "/v1"];

/// Tries other paths of the same origin, so that the credential goes to no other.
pub(super) async fn diagnose(setup: &Setup, tried: &[(Probe<'_>, Outcome)]) -> Option<Finding> {
    let base = setup.base_url()?;
    for (Probe { tool, .. }, outcome) in tried {
        if let Outcome::Redirect(location) = outcome
            && let Some(moved) = location
                .trim_end_matches('/')
                .strip_suffix(tool.operation.path.trim_end_matches('/'))
            && Url::parse(moved).is_ok()
        {
            let problem =
                format!("the API redirects to {moved}, where the credential does not follow");
            return Some(Finding::new(
                problem,
                format!("if you trust it, give --base-url {moved}"),
            ));
        }
    }
    let is_lost = |outcome: &Outcome| {
        matches!(outcome, Outcome::Status(404 | 405, ..)) || outcome.may_be_a_login()
    };
    let (probe, _) = tried.iter().find(|(_, outcome)| is_lost(outcome))?;
    let (origin, given) = (base.origin().ascii_serialization(), base.path().trim_end_matches('/'));
    let mut answering = None;
    for path in candidates(setup, &base).into_iter().filter(|path| path != given) {
        let mut settings = setup.settings.clone();
        let url = format!("{origin}{path}");
        settings.base_url = Some(url.clone());
        match probe.retry(setup, &setup.api, &settings).await {
            Some(Outcome::Works) => {
                answering = Some(url);
                break;
            }
            Some(Outcome::Status(401 | 403, ..)) => answering = answering.or(Some(url)),
            _ => {}
        }
    }
    let url = answering?;
    Some(Finding::new(
        format!("the document's paths are not under {origin}{given}, but under {url}"),
        format!("give --base-url {url}"),
    ))
}

/// The likeliest first: the document's own prefix, then the folders that the document is in.
fn candidates(setup: &Setup, base: &Url) -> indexmap::IndexSet<String> {
    let (given, prefix) = (base.path().trim_end_matches('/'), base_url::prefix(&setup.api));
    let mut paths = indexmap::IndexSet::new();
    if !prefix.is_empty() {
        paths.extend([prefix.clone(), format!("{given}{prefix}")]);
    }
    let document = setup.document.as_ref().filter(|document| document.origin() == base.origin());
    for path in document.map(Url::path).into_iter().chain([given]) {
        let folders = path.rmatch_indices('/').take(2).map(|(slash, _)| &path[..slash]);
        paths.extend(folders.map(str::to_owned));
    }
    paths.extend(USUAL.map(str::to_owned));
    paths
}
