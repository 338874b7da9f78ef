//! `_save`. One answer goes to a new file, scrubbed and with nothing left out.

use std::path::Path;

use serde_json::{Value, json};

use crate::answer::is_outcome;
use crate::files::NewFile;
use crate::{Content, Output, PENDING, Refusal, SAVED, Tool, abridged, media_type};
use toolsmith_tables::{Effect, media};

/// The member of `structuredContent` that names the file. The output schema has the answer's names.
const STRUCTURED: &str = "_saved";

/// Saves a successful answer, and replaces it by the file's path, size and type. Returns whether it
/// did. `is_empty` says that the answer had no body.
pub(in crate::call) fn save(
    file: &NewFile,
    tool: &Tool,
    output: &mut Output,
    is_empty: bool,
) -> bool {
    if output.is_error {
        return false;
    }
    let has_outcome =
        !is_empty && output.status.is_none_or(is_outcome) && output.note.get(PENDING).is_none();
    let named = |usual| match media::essence(media_type(&output.headers)) {
        "" => usual,
        declared => declared,
    };
    let (bytes, media_type) = match &output.content[..] {
        [Content::Json(text)] if has_outcome => (text.as_bytes(), named("application/json")),
        [Content::Text(text)] if has_outcome => (text.as_bytes(), named("text/plain")),
        [Content::Bytes(media_type, bytes)] if has_outcome => (&**bytes, media_type.as_str()),
        _ => {
            output.content.iter_mut().for_each(as_text_if_it_is);
            output.note.say(SAVED, "Nothing was saved: this answer holds no content for a file.");
            return false;
        }
    };
    let path = file.path();
    if let Err(why) = file.write(bytes) {
        let failure = format!("Nothing was saved: {} {why}.", Value::from(path));
        if tool.effect() == Effect::Read {
            *output = tool.refuse(Refusal::invalid(failure));
        } else {
            // An error would invite a second write, and this answer cannot be asked for again.
            as_text_if_it_is(&mut output.content[0]);
            output
                .note
                .say(SAVED, format!("{failure} The call itself succeeded: do not repeat it."));
        }
        return false;
    }
    let saved =
        json!({"path": path, "bytes": bytes.len(), "media_type": abridged(media_type, 200)});
    if matches!(output.content[..], [Content::Json(_)]) && names_another_type(&path) {
        let warning = "The file holds the answer's JSON, whatever its name says. If the content that \
            you want is in a member, a script can give that to `writeFile`.";
        output.note.say(SAVED, warning);
    }
    output.content = vec![Content::Json(saved.to_string())];
    output.structured_source = None;
    output.structured =
        (!tool.definition().output_schema.is_empty()).then(|| json!({STRUCTURED: saved}));
    output.is_saved = true;
    true
}

/// Whether a file of this name would be taken for something other than JSON.
fn names_another_type(path: &str) -> bool {
    let extension = Path::new(path).extension().map(|text| text.to_string_lossy().to_lowercase());
    extension.is_some_and(|extension| !extension.contains("json") && extension != "txt")
}

/// Text that kept its bytes for a file is for the model after all.
fn as_text_if_it_is(content: &mut Content) {
    if let Content::Bytes(media_type, bytes) = content
        && media::is_text(media_type)
        && let Ok(text) = str::from_utf8(bytes)
    {
        *content = Content::Text(text.to_owned());
    }
}
