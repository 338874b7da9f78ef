//! Fits the blocks that are not text into their limit. A part of a file is of no use, so each block
//! is whole or absent.

use serde_json::{Value, json};

use crate::files::Folder;
use crate::{Content, Note};
use toolsmith_tables::media;

/// The bytes that are left for a result's blocks.
#[derive(Clone, Copy, Debug)]
pub(super) struct Room {
    pub rest: usize,
    /// Images have their own room, since a host shows them as pictures and not as text to the
    /// model.
    pub images: usize,
}

/// Counts a block against the room. One that does not fit is replaced by its type and size, and is
/// saved under the name of `tool` if there is a folder.
pub(super) fn fit(
    block: &mut Content,
    room: &mut Room,
    folder: Option<&Folder>,
    tool: &str,
    note: &mut Note,
) {
    let (media_type, size, is_image) = match &*block {
        Content::Bytes(kind, bytes) => (kind.as_str(), bytes.len(), media::is_kind(kind, "image")),
        Content::Block(inner) => {
            let holder = inner.get("resource").unwrap_or(inner);
            let encoded = holder["data"].as_str().or(holder["blob"].as_str());
            let size = block.size() - encoded.map_or(0, |encoded| encoded.len() / 4);
            let kind = holder["mimeType"].as_str().or(inner["type"].as_str()).unwrap_or_default();
            let kind = &kind[..kind.floor_char_boundary(100)];
            match encoded.map(|encoded| encoded.trim_end_matches('=').len() * 3 / 4) {
                // Nothing else in it is large, so its bytes are the size to tell.
                Some(bytes) if size < bytes + 1024 => (kind, bytes, inner["type"] == "image"),
                _ => (kind, size, false),
            }
        }
        Content::Json(_) | Content::Text(_) => return,
    };
    let left = if is_image { &mut room.images } else { &mut room.rest };
    if size <= *left {
        *left -= size;
        return;
    }
    let mut summary = json!({"media_type": media_type, "bytes": size});
    let saved = match (folder, &*block) {
        (Some(folder), Content::Bytes(_, bytes)) => Some(folder.save(tool, media_type, bytes)),
        _ => None,
    };
    let outcome = match saved {
        Some(Ok(path)) => {
            summary["path"] = path.into();
            "saved in the shared folder: it gives their path".to_owned()
        }
        Some(Err(why)) => format!("left out, since their file {why}"),
        None => "left out: it gives their type and size".to_owned(),
    };
    note.say("cut", format!("Bytes that are too large for a result are {outcome}."));
    *block = Content::Text(summary.to_string());
    room.rest = room.rest.saturating_sub(block.size());
}

/// The text of another server's text block or text resource, which can be cut as any text is.
pub(super) fn text_within(block: &Value) -> Option<&str> {
    block["text"].as_str().or(block["resource"]["text"].as_str())
}
