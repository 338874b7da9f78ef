//! Finds the document behind a docs page, such as Swagger UI's or ReDoc's. No script is run: the page
//! and its own scripts are searched for what such viewers are configured with.

use std::borrow::Cow;
use std::collections::VecDeque;

use indexmap::IndexSet;
use regex::Regex;
use serde_json::Value;
use url::Url;

use super::remote::{Download, Fetch, without_secrets};
use super::{decode, tree};
use crate::diagnostic::Diagnostic;
use crate::wording::some_of;

/// A page can name files without end.
const MOST_FETCHES: usize = 12;
/// Each try may read to the text's end.
const MOST_INLINE_TRIES: usize = 16;

/// A page with none of these words shows no document, so nothing that it names is fetched.
const VIEWER: &str = r"(?i)swagger|redoc|rapi-?doc|openapi|api-reference|elements-api";
const BASE: &str = r#"(?i)<base\s[^>]*?href\s*=\s*["']?([^"'\s>]+)"#;
const SCRIPT: &str = r#"(?i)<script\s[^>]*?\bsrc\s*=\s*["']?([^"'\s>]+)"#;
/// The file names of the viewers themselves, which are large and hold examples of URLs.
const LIBRARY: &str = r"(?i)(bundle|standalone|\.min\.js$|^swagger-ui\.js$)";
/// An option or an attribute, then its string, which may be added to an origin or passed to a function.
const NAMED_URL: &str = r#"(?xi)
    (?: \b (config-?url | (?:spec|schema|discovery|api-?description)?[-_]?url | data-source)
        \\?["']? \s* [:=] \s* (?: [\w.]+ \s* [+(] \s* )?
      | Redoc\.init\( \s* )
    \\?["'`] (?: \$\{ [^}]* \} )? ( (?: [^"'`\s<>\\] | \\[u/] )+ )"#;
/// Where a viewer is handed the document itself.
const INLINE: &str = r#"(?i)(?:\b(?:swaggerDoc|spec|data)["']?\s*[:=]|Redoc\.init\()\s*\{"#;

pub(crate) fn is_page(file: &Download) -> bool {
    let start = &file.bytes[..file.bytes.len().min(4096)];
    encoding_rs::UTF_8.decode(start).0.trim_start().starts_with('<')
}

/// The document that a page shows, and a warning if the page offers others too.
pub(crate) fn document(
    page: &Download,
    fetch: Fetch<'_>,
) -> Result<(Download, Option<Diagnostic>), Diagnostic> {
    let label = without_secrets(&page.url).to_string();
    let html = String::from_utf8_lossy(&page.bytes);
    let patterns = Patterns::new().map_err(|error| Diagnostic::new(&label, error.to_string()))?;
    let base = patterns.base.captures(&html).and_then(|found| page.url.join(&found[1]).ok());
    let mut search = Search {
        page: &page.url,
        base: base.unwrap_or_else(|| page.url.clone()),
        patterns: &patterns,
        fetch,
        asked: IndexSet::from([page.url.clone()]),
        elsewhere: IndexSet::new(),
        failure: None,
    };
    if patterns.viewer.is_match(&html)
        && let Some((document, others)) = search.through(&html)
    {
        let warning = (!others.is_empty()).then(|| {
            let others = some_of(others.iter().map(without_secrets).map(String::from));
            Diagnostic::new(
                label,
                format!("the page has other documents, which are not read: {others}"),
            )
            .help("give the URL of the one that you want")
        });
        return Ok((document, warning));
    }
    Err(match (search.failure, search.elsewhere.first()) {
        (Some(failure), _) => failure,
        (None, Some(url)) => {
            let url = without_secrets(url);
            Diagnostic::new(label, format!("the page's document is at another origin: {url}"))
                .help("if you trust it, give that URL")
        }
        (None, None) => {
            Diagnostic::new(label, "this is a web page, and it names no OpenAPI document").help(
                "give the document's own URL, often /openapi.json. For a login page, give \
                 TOOLSMITH_API_KEY and --send-key, or --document-header",
            )
        }
    })
}

struct Patterns {
    viewer: Regex,
    base: Regex,
    script: Regex,
    library: Regex,
    named_url: Regex,
    inline: Regex,
}

impl Patterns {
    fn new() -> Result<Self, regex::Error> {
        Ok(Self {
            viewer: Regex::new(VIEWER)?,
            base: Regex::new(BASE)?,
            script: Regex::new(SCRIPT)?,
            library: Regex::new(LIBRARY)?,
            named_url: Regex::new(NAMED_URL)?,
            inline: Regex::new(INLINE)?,
        })
    }
}

/// A document, and the URLs of the others that the viewer offers beside it.
type Found = (Download, Vec<Url>);

struct Search<'a> {
    page: &'a Url,
    /// What a relative URL starts from, also in a script.
    base: Url,
    patterns: &'a Patterns,
    fetch: Fetch<'a>,
    asked: IndexSet<Url>,
    /// The documents that were named at another origin.
    elsewhere: IndexSet<Url>,
    /// Why the first document that was named could not be fetched.
    failure: Option<Diagnostic>,
}

impl Search<'_> {
    /// Looks in the page's own URL, in its text, and then in its scripts.
    fn through(&mut self, html: &str) -> Option<Found> {
        let in_query =
            self.page.query_pairs().filter(|(name, _)| name == "url" || name == "configUrl");
        let in_query: VecDeque<_> = in_query.filter_map(|(_, url)| self.resolved(&url)).collect();
        if let Some(found) = self.among(in_query, false).or_else(|| self.in_text(html)) {
            return Some(found);
        }
        let patterns = self.patterns;
        patterns.script.captures_iter(html).find_map(|source| {
            let url = self.resolved(&source[1])?;
            if patterns.library.is_match(url.path().rsplit('/').next()?) {
                return None;
            }
            let script = self.get(url)?.ok()?;
            self.in_text(&String::from_utf8_lossy(&script.bytes))
        })
    }

    fn in_text(&mut self, text: &str) -> Option<Found> {
        let mut starts = self.patterns.inline.find_iter(text).take(MOST_INLINE_TRIES);
        if let Some(document) = starts.find_map(|start| inline_document(&text[start.end() - 1..])) {
            return Some((Download { url: self.page.clone(), bytes: document.into() }, Vec::new()));
        }
        let mut named: Vec<_> = self.patterns.named_url.captures_iter(text).collect();
        // Swagger UI lets what it finds at `configUrl` win over its `url`.
        let is_config = |name: regex::Match<'_>| name.as_str().to_lowercase().starts_with("config");
        named.sort_by_key(|found| !found.get(1).is_some_and(is_config));
        let urls = named.iter().filter_map(|found| self.resolved(&found[2])).collect();
        self.among(urls, text.contains("urls"))
    }

    /// The first of these that is a document, or a viewer's config that leads to one. With `is_menu`,
    /// the viewer lets its reader choose among them.
    fn among(&mut self, mut urls: VecDeque<Url>, is_menu: bool) -> Option<Found> {
        while let Some(url) = urls.pop_front() {
            if url.origin() != self.page.origin() {
                self.elsewhere.insert(url);
                continue;
            }
            let file = match self.get(url.clone()) {
                Some(Ok(file)) => file,
                Some(Err(failure)) => {
                    self.failure.get_or_insert(failure);
                    continue;
                }
                None => continue,
            };
            let text = decode("", &file.bytes).unwrap_or_default();
            match tree("", &text, &mut Vec::new()) {
                Ok(root) if is_document(&root) => {
                    urls.retain(|other| is_menu && *other != url && !self.asked.contains(other));
                    drop(text);
                    return Some((file, urls.into()));
                }
                Ok(root) if root.get("url").or(root.get("urls")).is_some() => {
                    let menu = root["urls"].as_array().into_iter().flatten();
                    let named = menu.chain([&root]).filter_map(|entry| entry["url"].as_str());
                    let named = named.filter_map(|url| self.resolved(url)).collect();
                    if let Some(found) = self.among(named, true) {
                        return Some(found);
                    }
                }
                _ => {}
            }
        }
        None
    }

    /// Nothing if the URL is at another origin or was asked for before, or if too many were.
    fn get(&mut self, url: Url) -> Option<Result<Download, Diagnostic>> {
        let may_ask = url.origin() == self.page.origin() && self.asked.len() <= MOST_FETCHES;
        (may_ask && self.asked.insert(url.clone())).then(|| (self.fetch)(&url))
    }

    /// A URL as HTML or JavaScript spells it.
    fn resolved(&self, written: &str) -> Option<Url> {
        let unescaped = serde_json::from_str::<String>(&format!("\"{written}\""));
        let unescaped = unescaped.map_or(Cow::Borrowed(written), Cow::Owned);
        let url = self.base.join(&html_escape::decode_html_entities(&unescaped)).ok()?;
        matches!(url.scheme(), "http" | "https").then_some(url)
    }
}

/// The JSON object at the start of the text, if it is a document.
fn inline_document(text: &str) -> Option<&str> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    values.next()?.ok().filter(is_document)?;
    text.get(..values.byte_offset())
}

fn is_document(root: &Value) -> bool {
    root.get("openapi").or(root.get("swagger")).is_some()
}
