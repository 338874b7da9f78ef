//! A result's content, in the protocol library's types.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rmcp::model::{ContentBlock, ResourceContents};
use serde_json::{Value, json};

use toolsmith_engine::Content;
use toolsmith_tables::media;

/// The image types that every model provider accepts. Any other makes the model's request fail.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

#[cold]
pub(super) fn block(tool: &str, content: Content) -> ContentBlock {
    // Not the request's URL, which may hold the credential.
    let uri = || format!("tool://{tool}/result");
    match content {
        Content::Json(text) | Content::Text(text) => ContentBlock::text(text),
        Content::Bytes(kind, bytes) => match image_type(&kind, &bytes) {
            Some(kind) => ContentBlock::image(STANDARD.encode(bytes), kind),
            None if media::is_kind(&kind, "audio") => {
                ContentBlock::audio(STANDARD.encode(bytes), kind)
            }
            None => ContentBlock::resource(resource_contents(&uri(), Content::Bytes(kind, bytes))),
        },
        Content::Block(mut block) => {
            if block["type"] == "image" {
                mend_image(&mut block, &uri());
            }
            serde_json::from_value(block.clone())
                .unwrap_or_else(|_| ContentBlock::text(block.to_string()))
        }
    }
}

/// The image's type, if it is one of `IMAGE_TYPES`. Providers check the first bytes, so those win
/// over the label.
fn image_type(label: &str, bytes: &[u8]) -> Option<&'static str> {
    let [png, jpeg, gif, webp] = IMAGE_TYPES;
    match bytes {
        _ if !media::is_kind(label, "image") => None,
        [0x89, b'P', b'N', b'G', ..] => Some(png),
        [0xff, 0xd8, 0xff, ..] => Some(jpeg),
        [b'G', b'I', b'F', b'8', ..] => Some(gif),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some(webp),
        // Empty, or known to be another format: markup, TIFF, BMP, HEIF or AVIF.
        []
        | [b'<', ..]
        | [b'I', b'I', b'*', 0, ..]
        | [b'M', b'M', 0, b'*', ..]
        | [b'B', b'M', ..]
        | [_, _, _, _, b'f', b't', b'y', b'p', ..] => None,
        _ => IMAGE_TYPES.into_iter().find(|kind| kind.eq_ignore_ascii_case(media::essence(label))),
    }
}

/// Gives another server's image block its true type, or makes a resource of it.
fn mend_image(block: &mut Value, uri: &str) {
    let (Some(label), Some(data)) = (block["mimeType"].as_str(), block["data"].as_str()) else {
        return;
    };
    let start = STANDARD.decode(&data.as_bytes()[..data.len().min(16)]).unwrap_or_default();
    match image_type(label, &start) {
        Some(kind) => block["mimeType"] = kind.into(),
        None => {
            let (kind, data) = (block["mimeType"].take(), block["data"].take());
            block["type"] = "resource".into();
            block["resource"] = json!({"uri": uri, "mimeType": kind, "blob": data});
        }
    }
}

pub(super) fn resource_contents(uri: &str, content: Content) -> ResourceContents {
    match content {
        Content::Json(text) => ResourceContents::text(text, uri).with_mime_type("application/json"),
        Content::Text(text) => ResourceContents::text(text, uri).with_mime_type("text/plain"),
        Content::Bytes(kind, bytes) => {
            ResourceContents::blob(STANDARD.encode(bytes), uri).with_mime_type(kind)
        }
        Content::Block(block) => resource_contents(uri, Content::Json(block.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_image_that_providers_take_is_an_image_block() {
        for (label, bytes, wanted) in [
            ("IMAGE/GIF; a=b", &b"GIF89a"[..], Some("image/gif")),
            ("image/jpg", b"\xff\xd8\xff\xe0", Some("image/jpeg")),
            ("image/png", b"RIFF\0\0\0\0WEBPVP8 and more", Some("image/webp")),
            ("image/png", b"<html>", None),
            ("image/tiff", b"II*\0", None),
            ("image/x-icon", b"\0\0\x01\0", None),
        ] {
            let data = STANDARD.encode(bytes);
            let resource = json!({"uri": "tool://t/result", "mimeType": label, "blob": data});
            let mut wanted = match wanted {
                Some(kind) => json!({"type": "image", "mimeType": kind, "data": data}),
                None => json!({"type": "resource", "resource": resource}),
            };
            assert_eq!(json!(block("t", Content::Bytes(label.into(), bytes.into()))), wanted);
            wanted["_meta"] = json!({"a": 1});
            let remote =
                json!({"type": "image", "mimeType": label, "data": data, "_meta": {"a": 1}});
            assert_eq!(json!(block("t", Content::Block(remote))), wanted);
        }
    }
}
