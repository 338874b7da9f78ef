//! What the caller wants of an answer, and the phase that keeps only those fields.

use super::records::Records;
use super::{fields, omit};
use crate::files::Folder;
use crate::json::{Outline, Raw};
use crate::{Arguments, Content, Limits, Output};
use toolsmith_tables::{Definition, Effect, FIELDS, Shaping};

/// The name in `fields` that asks for every field.
const EVERY_FIELD: &str = "*";

/// How much of an answer the caller wants.
#[derive(Clone, Debug, Default)]
pub(crate) struct ShapeOptions {
    pub(super) fields: Option<Vec<String>>,
    /// The JSON text of `fields`, which `next` repeats.
    pub given_fields: Option<Box<str>>,
    /// Set if no field may be left out unless `fields` says so.
    pub(super) is_whole: bool,
    pub(super) budget: Option<usize>,
    /// The most bytes that a result's images may have.
    pub(super) image_bytes: Option<usize>,
    /// Where bytes that are too large are saved.
    pub(super) folder: Option<Folder>,
    /// Set if the tool may be called again for what the budget leaves out.
    pub is_resumable: bool,
}

impl ShapeOptions {
    /// Takes `fields` out of the arguments, so that it is never sent. With `is_whole`, nothing is
    /// omitted or cut.
    pub(crate) fn take(
        arguments: &mut Arguments,
        tool: &Definition,
        folder: Option<Folder>,
        limits: &Limits,
        is_whole: bool,
    ) -> Self {
        let given_fields = tool.shaping.as_ref().and_then(|_| arguments.remove(FIELDS));
        let fields = given_fields.as_ref().map(|names| {
            Raw(names).items().filter_map(Raw::as_str).map(String::from).collect::<Vec<_>>()
        });
        let is_all = fields.iter().flatten().any(|name| name == EVERY_FIELD);
        Self {
            // An empty list is how some models leave an argument out.
            fields: fields.filter(|names| !names.is_empty() && !is_all),
            given_fields,
            is_whole: is_whole || is_all,
            budget: limits.budget(is_whole),
            image_bytes: Some(limits.image_bytes).filter(|&bytes| bytes > 0),
            is_resumable: tool.effect == Effect::Read && !tool.resume.is_empty(),
            folder,
        }
    }

    /// From now on no field is left out. Returns whether `fields` had asked for that.
    pub(crate) fn keep_every_field(&mut self) -> bool {
        self.is_whole = true;
        self.fields.take().is_some()
    }
}

/// Applies `fields` or the default ones, or leaves the large fields out of a long list.
/// `outline` is the answer's, if it has been walked already.
pub(crate) fn select_fields(
    output: &mut Output,
    outline: Option<Outline>,
    tool: &Definition,
    options: &ShapeOptions,
) {
    let (Some(shaping), false) = (&tool.shaping, output.is_error) else { return };
    if let Some(answer) = output.content.first_mut()
        && let Some(remark) = shape(answer, outline, tool, shaping, options)
    {
        output.note.say(FIELDS, remark);
    }
}

/// Shapes one block, and returns a remark for the note if the caller needs one.
fn shape(
    answer: &mut Content,
    outline: Option<Outline>,
    tool: &Definition,
    shaping: &Shaping,
    options: &ShapeOptions,
) -> Option<String> {
    let fields = options.fields.as_deref();
    let Content::Json(text) = answer else {
        return fields.map(|_| "`fields` was not applied: the answer is not JSON.".to_owned());
    };
    // A write's answer cannot be asked for again, so it keeps its large fields.
    let may_omit =
        tool.effect == Effect::Read && !shaping.replaceable && text.len() > omit::LONG_LIST;
    if fields.is_none() && (options.is_whole || shaping.fields.is_empty() && !may_omit) {
        return None;
    }
    let outline = match outline.map_or_else(|| Outline::of(text), Ok) {
        Ok(outline) => outline,
        Err(error) => {
            *answer = Content::Text(std::mem::take(text));
            return Some(format!("The answer is not valid JSON ({error}), so it was not shaped."));
        }
    };
    let records = Records::find(outline.root(text), Some(shaping));
    let identity = records.identity(Some(shaping));
    let pages = tool.paging.as_ref().is_some_and(|paging| paging.has_rule());
    let (shaped, remark) = match fields {
        Some(fields) => fields::keep(&records, fields, &identity),
        None if !shaping.fields.is_empty() => fields::keep_defaults(&records, shaping, &identity),
        None if pages || records.is_in_envelope() => omit::large_fields(&records, &identity)?,
        None => return None,
    };
    *text = shaped;
    remark
}
