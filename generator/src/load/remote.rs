//! A document at a URL. It may refer to other files of its own origin, and to nothing else.

use std::path::Path;

use toolsmith_runtime::names_credential;
use url::Url;

use super::resolver::Resolver;
use super::{Document, bundle, decode};
use crate::diagnostic::Diagnostic;

/// Stands in a recorded URL for a value that may be a secret.
pub(crate) const WITHHELD: &str = "REDACTED";
/// A server can make up files without end.
const MOST_FILES: usize = 5_000;

/// One file's bytes, and where they came from after any redirects.
pub(crate) struct Download {
    pub url: Url,
    pub bytes: Vec<u8>,
}

/// Gets one file.
pub(crate) type Fetch<'a> = &'a dyn Fn(&Url) -> Result<Download, Diagnostic>;

/// The files of a document at a URL, in the order of the resolver's.
pub(super) struct Remote<'a> {
    fetch: Fetch<'a>,
    urls: indexmap::IndexSet<Url>,
}

/// The URL, if the text is one that a document can be at.
pub(crate) fn url_of(source: &str) -> Option<Url> {
    Url::parse(source).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// The URL as it may be printed and kept: with no user, password or key in it.
pub(crate) fn without_secrets(url: &Url) -> Url {
    let mut shown = url.clone();
    let _ = (shown.set_username(""), shown.set_password(None));
    shown.set_fragment(None);
    let is_secret = |name: &str| names_credential(name) || name.eq_ignore_ascii_case("code");
    if url.query_pairs().any(|(name, _)| is_secret(&name)) {
        let pairs = url.query_pairs();
        let pairs = pairs.map(|(name, value)| match is_secret(&name) {
            true => (name, WITHHELD.into()),
            false => (name, value),
        });
        shown.query_pairs_mut().clear().extend_pairs(pairs);
    }
    shown
}

/// The document in `root`, with all that it refers to.
pub(crate) fn document(root: &Download, fetch: Fetch<'_>) -> Result<Document, Diagnostic> {
    let label = without_secrets(&root.url).to_string();
    let text = decode(&label, &root.bytes)?;
    let mut resolver = Resolver::for_text(&label, &text);
    resolver.remote = Some(Remote { fetch, urls: [root.url.clone()].into() });
    bundle::bundle(resolver)
}

impl Remote<'_> {
    /// The position of the file at `address`, seen from the file at `from`, and its label.
    pub(super) fn find(&mut self, from: usize, address: &str) -> Result<(usize, String), String> {
        let base = self.urls.get_index(from).ok_or("its file is unknown")?;
        let url = base.join(address).map_err(|error| format!("it is no URL: {error}"))?;
        if url.origin() != base.origin() {
            return Err("a fetched document may refer only to its own origin".into());
        }
        if self.urls.len() >= MOST_FILES && !self.urls.contains(&url) {
            return Err(format!("the document has over {MOST_FILES} files"));
        }
        let label = without_secrets(&url).to_string();
        Ok((self.urls.insert_full(url).0, label))
    }

    /// A file's text, and the path of its URL.
    pub(super) fn text(&self, file: usize, label: &str) -> Result<(String, &Path), Diagnostic> {
        let url =
            self.urls.get_index(file).ok_or_else(|| Diagnostic::new(label, "it is unknown"))?;
        Ok((decode(label, &(self.fetch)(url)?.bytes)?.into_owned(), Path::new(url.path())))
    }
}
