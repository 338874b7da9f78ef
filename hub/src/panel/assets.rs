//! The style sheets and scripts, which are in the binary.

use std::sync::LazyLock;

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::{Address, paths};
use crate::secrets::keys;

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../assets/", $name)))),*] };
}

const FILES: &[(&str, &str)] = &files![
    "icon.svg",
    "base.css",
    "layout.css",
    "parts.css",
    "forms.css",
    "dom.js",
    "json.js",
    "live.js",
    "panel.js",
    "playground.js",
    "rows.js",
    "schema-form.js",
    "selection.js",
    "submit.js",
];

/// In every asset's address, so that a browser may keep one for good.
static VERSION: LazyLock<String> = LazyLock::new(|| {
    let all: String = FILES.iter().map(|(_, text)| *text).collect();
    keys::digest(&all).chars().take(12).collect()
});

pub(super) fn address(name: &str) -> Address {
    paths::Asset::url(&VERSION, name)
}

/// The addresses of those whose names end so.
pub(super) fn all(ending: &str) -> impl Iterator<Item = Address> {
    FILES.iter().filter(move |(name, _)| name.ends_with(ending)).map(|(name, _)| address(name))
}

pub(super) async fn serve(paths::Asset { version, name }: paths::Asset) -> Response {
    let Some((_, text)) = FILES.iter().find(|(known, _)| *known == name) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    let media_type = match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        _ => "image/svg+xml",
    };
    // During an upgrade, the page may have come from a replica of another version.
    let cache = if version == *VERSION { "max-age=31536000, immutable" } else { "no-store" };
    let headers = [
        (header::CONTENT_TYPE, media_type),
        (header::CACHE_CONTROL, cache),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, *text).into_response()
}
