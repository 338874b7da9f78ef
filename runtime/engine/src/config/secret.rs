//! A setting that must not be printed.

use std::fmt;
use std::path::PathBuf;

use crate::StartError;

/// Text that `Debug` does not show.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    /// The text itself.
    pub fn expose(&self) -> &str {
        &self.0
    }

    /// The secret of `--FLAG` or of `--FLAG-file`.
    pub fn given(
        flag: &str,
        value: &Option<Self>,
        file: &Option<PathBuf>,
    ) -> Result<Option<Self>, StartError> {
        let fail = |reason| Err(StartError::new(reason));
        let text = match (value, file) {
            (None, None) => return Ok(None),
            (Some(_), Some(_)) => {
                return fail(format!("give only one of --{flag} and --{flag}-file"));
            }
            (Some(value), None) => value.0.clone(),
            (None, Some(file)) => {
                let bytes = std::fs::read(file).map_err(|error| {
                    StartError::new(format!("--{flag}-file {}: {error}", file.display()))
                })?;
                encoding_rs::UTF_8.decode(&bytes).0.into_owned()
            }
        };
        let text = text.trim();
        if text.is_empty() || text.contains(char::is_control) {
            return fail(format!("--{flag} must be one line of text, and not empty"));
        }
        Ok(Some(text.into()))
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[REDACTED]")
    }
}
