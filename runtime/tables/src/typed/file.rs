use serde::{Deserialize, Serialize};

/// A file to upload. Its content is either `text` or `content_base64`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct File {
    /// The name that the API is told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filename: Option<String>,
    /// The content, if it is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The content, in base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_base64: Option<String>,
}

impl File {
    /// A file that holds this text.
    pub fn from_text(filename: impl Into<String>, text: impl Into<String>) -> Self {
        Self { filename: Some(filename.into()), text: Some(text.into()), content_base64: None }
    }

    /// A file that holds these bytes.
    pub fn from_bytes(filename: impl Into<String>, bytes: impl AsRef<[u8]>) -> Self {
        use base64::prelude::{BASE64_STANDARD, Engine};

        let content_base64 = Some(BASE64_STANDARD.encode(bytes));
        Self { filename: Some(filename.into()), text: None, content_base64 }
    }
}
