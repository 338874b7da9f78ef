//! Where a crate gets `toolsmith-runtime` from.

use std::path::{MAIN_SEPARATOR, PathBuf};

use toml::Value;
use toolsmith_runtime::tables::VERSION;
use url::Url;

use crate::Diagnostic;

/// The folder of the runtime's copy. Each package but `toolsmith-runtime` has a folder in it.
pub(super) const COPY: &str = "runtime";

#[derive(Clone, Debug)]
pub(crate) enum Runtime {
    /// The crate carries its own.
    Copy,
    /// A folder, absolute or relative to the crate, which is then part of a larger workspace.
    Path(PathBuf),
    /// A repository, at its default branch unless there is a revision.
    Git { url: Url, revision: Option<String> },
    /// crates.io.
    Registry,
}

impl Runtime {
    /// The URL may hold a credential, so no error repeats it.
    pub(crate) fn git(url: &str, revision: Option<String>) -> Result<Self, Diagnostic> {
        let refused = |why| Diagnostic::new("--runtime-git", why);
        let is_for_git =
            |url: &Url| ["https", "http", "ssh", "git", "file"].contains(&url.scheme());
        let url = Url::parse(url).ok().filter(is_for_git).ok_or_else(|| {
            refused("this is not a URL that cargo can clone")
                .help("write https://HOST/PATH, ssh://git@HOST/PATH or file:///PATH")
        })?;
        // Over HTTP, a token is often given as the user's name.
        let has_user = !url.username().is_empty() && url.scheme() != "ssh";
        if has_user || url.password().is_some() || url.query().is_some() {
            return Err(refused(
                "a user, a password or a query would be committed with Cargo.toml",
            )
            .help("leave it out: cargo asks git's credential helper, or the SSH agent"));
        }
        if url.fragment().is_some() {
            return Err(
                refused("cargo takes no revision after a `#`").help("name it with `--runtime-rev`")
            );
        }
        Ok(Self::Git { url, revision })
    }

    /// The keys of the manifest's entry. Rows compile only against the generator's own version, so
    /// cargo is told to refuse any other, wherever it comes from.
    pub(super) fn dependency(&self) -> Result<String, Diagnostic> {
        let key = |name, text: &str| format!(", {name} = {}", Value::from(text));
        let source = match self {
            Self::Copy => key("path", COPY),
            Self::Path(path) => {
                let why = "cargo needs the runtime's path to be UTF-8";
                let text = path.to_str();
                let text = text.ok_or_else(|| Diagnostic::new(path.display().to_string(), why))?;
                key("path", &text.replace(MAIN_SEPARATOR, "/"))
            }
            Self::Git { url, revision: None } => key("git", url.as_str()),
            Self::Git { url, revision: Some(name) } => key("git", url.as_str()) + &key("rev", name),
            Self::Registry => String::new(),
        };
        Ok(format!("version = \"={VERSION}\"{source}"))
    }
}
