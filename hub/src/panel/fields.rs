//! The values of a form or a query. A field is named as the REST API names its place, such as
//! `auth.token`, so that an error finds the field that it is about.

use std::collections::{BTreeMap, BTreeSet};

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, StatusCode, header};
use multer::{Constraints, Multipart, SizeLimit};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use url::form_urlencoded;

use crate::digits;
use crate::error::{Error, Result};
use crate::outbound::LARGEST_DOCUMENT;
use crate::request::TIME_FOR_BODY;
use crate::secrets::REDACTED;

/// The one field that may be a file.
pub(super) const DOCUMENT: &str = "document";
/// The hidden field that names the page which a form was on.
pub(super) const FROM: &str = "_from";
/// The hidden field that names the workspace which a form was shown for.
pub(super) const WORKSPACE: &str = "_workspace";

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Fields {
    pub(super) values: BTreeMap<String, Vec<String>>,
    upload: Option<Bytes>,
}

impl Fields {
    pub(super) fn parse(encoded: &[u8]) -> Self {
        let mut fields = Self::default();
        for (name, value) in form_urlencoded::parse(encoded) {
            fields.add_typed(&name, &value);
        }
        fields
    }

    /// A request's form, whose text has at most `limit` bytes.
    pub(super) async fn read(
        headers: &HeaderMap,
        body: Body,
        limit: usize,
        takes_file: bool,
    ) -> Result<Self> {
        let read = Self::read_body(headers, body, limit, takes_file);
        let read = tokio::time::timeout(TIME_FOR_BODY, read).await;
        read.unwrap_or_else(|_| Err(Error::invalid("The form did not arrive whole")))
    }

    async fn read_body(
        headers: &HeaderMap,
        body: Body,
        limit: usize,
        takes_file: bool,
    ) -> Result<Self> {
        let too_large = || {
            let message = "The form is too large: the limit is 2 MiB, and 64 MiB for a document";
            Error::new(StatusCode::PAYLOAD_TOO_LARGE, "REQUEST_TOO_LARGE", message)
        };
        let media_type = headers.get(header::CONTENT_TYPE).and_then(|one| one.to_str().ok());
        let boundary = media_type.and_then(|media_type| multer::parse_boundary(media_type).ok());
        let Some(boundary) = boundary.filter(|_| takes_file) else {
            let body = axum::body::to_bytes(body, limit).await;
            return Ok(Self::parse(&body.map_err(|_| too_large())?));
        };
        let limits = SizeLimit::new()
            .whole_stream((LARGEST_DOCUMENT + limit) as u64)
            .per_field(limit as u64)
            .for_field(DOCUMENT, LARGEST_DOCUMENT as u64);
        let (body, limits) = (body.into_data_stream(), Constraints::new().size_limit(limits));
        Self::read_parts(Multipart::with_constraints(body, boundary, limits)).await.map_err(
            |error| match error {
                multer::Error::FieldSizeExceeded { .. }
                | multer::Error::StreamSizeExceeded { .. } => too_large(),
                _ => Error::invalid("The form did not arrive whole"),
            },
        )
    }

    async fn read_parts(mut parts: Multipart<'_>) -> multer::Result<Self> {
        let mut fields = Self::default();
        while let Some(part) = parts.next_field().await? {
            let name = part.name().unwrap_or_default().to_owned();
            if name != DOCUMENT {
                fields.add_typed(&name, &part.text().await?);
            } else if part.file_name().is_some_and(|name| !name.is_empty()) {
                fields.upload = Some(part.bytes().await?);
            }
        }
        Ok(fields)
    }

    /// Browsers send every line break as CRLF.
    fn add_typed(&mut self, name: &str, value: &str) {
        self.add(name, &value.replace("\r\n", "\n"));
    }

    pub(super) fn add(&mut self, name: &str, value: &str) {
        self.values.entry(name.to_owned()).or_default().push(value.to_owned());
    }

    pub(super) fn with(mut self, name: &str, value: &str) -> Self {
        self.values.remove(name);
        self.add(name, value);
        self
    }

    /// Adds the rows `name.0`, `name.1` and so on, from an object or a list of `{name, value}`.
    pub(super) fn add_pairs(&mut self, name: &str, pairs: &Value) {
        let members =
            pairs.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
        let items = pairs
            .as_array()
            .into_iter()
            .flatten()
            .map(|item| (text(&item["name"]), &item["value"]));
        for (place, (key, value)) in members.chain(items).enumerate() {
            self.add(&format!("{name}.{place}.name"), key);
            self.add(&format!("{name}.{place}.value"), text(value));
        }
    }

    pub(super) fn all(&self, name: &str) -> &[String] {
        self.values.get(name).map_or(&[], Vec::as_slice)
    }

    /// As it was typed. Empty if there is none.
    pub(super) fn raw(&self, name: &str) -> &str {
        self.all(name).first().map_or("", String::as_str)
    }

    pub(super) fn get(&self, name: &str) -> &str {
        self.raw(name).trim()
    }

    pub(super) fn given(&self, name: &str) -> Option<&str> {
        Some(self.get(name)).filter(|value| !value.is_empty())
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.given(name).is_some()
    }

    /// The lines that are not blank, trimmed.
    pub(super) fn lines(&self, name: &str) -> Vec<String> {
        let lines = self.raw(name).lines().map(str::trim);
        lines.filter(|line| !line.is_empty()).map(str::to_owned).collect()
    }

    /// A secret that is stored and was left empty stays.
    pub(super) fn secret(&self, name: &str) -> &str {
        match self.raw(name) {
            "" if self.has(&format!("{name}.kept")) => REDACTED,
            typed => typed,
        }
    }

    /// The numbers of the rows `name.N`, in order.
    pub(super) fn rows(&self, name: &str) -> BTreeSet<u32> {
        let start = format!("{name}.");
        let within =
            self.values.range(start.clone()..).map_while(|(key, _)| key.strip_prefix(&start));
        within.filter_map(|rest| rest.split('.').next()?.parse().ok()).collect()
    }

    /// The rows of names and values that are not blank.
    pub(super) fn pairs(&self, name: &str) -> Vec<(&str, &str)> {
        let pair = |row| {
            (self.get(&format!("{name}.{row}.name")), self.secret(&format!("{name}.{row}.value")))
        };
        self.rows(name).into_iter().map(pair).filter(|pair| *pair != ("", "")).collect()
    }

    /// [`Self::pairs`] as a list of `{name, value}`.
    pub(super) fn listed_pairs(&self, name: &str) -> Value {
        self.pairs(name)
            .into_iter()
            .map(|(name, value)| json!({"name": name, "value": value}))
            .collect()
    }

    /// The text of the file that was chosen: UTF-8, or what its byte-order mark says.
    pub(super) fn document(&self) -> Result<Option<String>> {
        let Some(bytes) = &self.upload else { return Ok(None) };
        match encoding_rs::UTF_8.decode(bytes) {
            (text, _, false) => Ok(Some(text.into_owned())),
            _ => {
                Err(Error::invalid_field(DOCUMENT, "the file is not UTF-8 text. Save it as UTF-8"))
            }
        }
    }

    /// Those of these that have a value, as the type that the REST API reads them into.
    pub(super) fn typed<T: DeserializeOwned>(&self, names: &[&str]) -> Result<T> {
        typed(names.iter().filter_map(|name| Some((*name, self.given(name)?))).collect())
    }

    /// A query of those that have a value.
    pub(super) fn encoded(&self) -> String {
        let given = self.values.keys().filter_map(|name| Some((name, self.given(name)?)));
        form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish()
    }

    /// Equal for two forms that hold the same.
    pub(super) fn digest(&self) -> [u8; 32] {
        let texts = Sha256::new_with_prefix(json!(self.values).to_string());
        texts.chain_update(self.upload.as_deref().unwrap_or_default()).finalize().into()
    }
}

/// Reads what a page made of a form, with the REST API's own errors.
pub(super) fn typed<T: DeserializeOwned>(json: Value) -> Result<T> {
    serde_path_to_error::deserialize(json)
        .map_err(|error| Error::unreadable(&error.path().to_string(), error.inner()))
}

/// A string's text. Empty for any other value.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// What was typed for a value of this JSON type. What does not parse stays text, for the check to refuse.
pub(super) fn value_of(field: &str, typed: &str, kind: &str) -> Result<Value> {
    if kind.split('|').any(|kind| kind == "string") {
        return Ok(typed.into());
    }
    digits::check(field, typed)?;
    Ok(typed.parse().unwrap_or_else(|_| typed.into()))
}
