//! How a tool's list is paged: as `x-mcp.paging` says, else as another generator's extension says,
//! else as its arguments and its answer suggest.

mod arguments;
mod extensions;
mod infer;
#[cfg(feature = "serve")]
mod trials;

use serde_json::Value;
use toolsmith_runtime::Effect;
use toolsmith_runtime::tables::paging::{Name, beside, list_in};
use toolsmith_runtime::tables::{Paging, Shaping, Slot, Text, Tool};

use super::answers::{Schema, steps};
use crate::config::PagingSettings;
use crate::diagnostic::Diagnostic;
use crate::load::Site;
use arguments::Argument;
pub(super) use extensions::{Extension, extension};
use infer::Evidence;
#[cfg(feature = "serve")]
pub(crate) use trials::{Scalar, restated, scalars};

/// What is known of an operation, beside its arguments.
pub(super) struct Answer<'a> {
    pub schema: Schema<'a>,
    pub shaping: &'a Shaping,
    /// `x-mcp` or an extension says where the records are.
    pub is_stated: bool,
    pub has_link: bool,
    pub is_named_as_a_read: Option<bool>,
}

/// The tool's rule, or `None` if nothing about it pages. The error says what `stated` names that the
/// tool does not have.
pub(super) fn rule(
    tool: &Tool,
    input_schema: &Value,
    answer: &Answer<'_>,
    stated: Option<&PagingSettings>,
    site: &Site<'_>,
) -> Result<Option<Paging>, Diagnostic> {
    if stated.is_some_and(|stated| stated.enabled == Some(false)) {
        return Ok(Some(Paging::EMPTY.disabled(true)));
    }
    let arguments = arguments::all(&tool.operation, input_schema);
    let Shaping { records, list, identity, .. } = answer.shaping.clone();
    let route = Name::of_route(&tool.operation.path);
    let shaped_at = answer.shaping.path().unwrap_or_default();
    let list_at = (list_in(&answer.schema, &route).filter(|_| !answer.is_stated))
        .or(list.then(|| shaped_at.clone()));
    let path = list_at.as_ref().unwrap_or(&shaped_at);
    let envelope = beside(answer.schema.clone(), path);
    let nouns = route.and(&Name::new(path.last().map_or("", String::as_str)));
    let is_list = list || Name::is_listed_by(path, &tool.operation.path) && list_at.is_some();
    let is_one_thing = !is_list && !records.is_empty();
    let is_read = tool.definition.effect == Effect::Read;
    // A write that answers with one thing lists nothing.
    let is_usable =
        |it: &&Argument<'_>| it.may_page && (is_read || list_at.is_some() || !is_one_thing);
    let evidence = Evidence {
        arguments: arguments.iter().filter(is_usable).collect(),
        envelope: &envelope,
        nouns: &nouns,
        is_list,
        has_link: answer.has_link,
    };

    let mut rule = evidence.rule();
    if is_one_thing && rule.positions().next().is_none() {
        // A record's own `next` leads to no page.
        rule = Paging::EMPTY;
    }
    if !is_read {
        let is_create = tool.definition.destructive == Some(false);
        rule = for_a_write(rule, answer.is_named_as_a_read.or(is_create.then_some(false)), is_list);
    }
    if let Some(stated) = stated {
        apply(&mut rule, stated, &arguments, &|message| site.problem(message))?;
    }
    let may_page = rule != Paging::EMPTY
        || is_read && is_list && !list
        || !is_read
            && !is_one_thing
            && answer.is_named_as_a_read.unwrap_or_else(|| evidence.has_namesake());
    if !may_page && stated.is_none() {
        return Ok(None);
    }
    rule.records = match list_at.filter(|path| !list || *path != shaped_at) {
        Some(path) => {
            Some(Shaping { records: Shaping::place(&path), list: true, ..Shaping::EMPTY })
        }
        None if tool.definition.shaping.is_some() => None,
        None => Some(Shaping { records, list, identity, ..Shaping::EMPTY }),
    };
    Ok(Some(rule))
}

/// Following `next` sends a write again, so it must be one that lists. A `count` may say how many
/// things to make, and an `offset` where to put them.
fn for_a_write(mut rule: Paging, is_named_as_a_read: Option<bool>, is_list: bool) -> Paging {
    if is_named_as_a_read == Some(false) {
        let declares_next = rule.declares_next && rule.cursor.is_some();
        return Paging { cursor: rule.cursor, declares_next, ..Paging::EMPTY };
    }
    let is_bounded = rule.sizes.iter().any(|slot| slot.own_name().has(&["limit", "page", "max"]));
    if is_named_as_a_read.is_none() && !is_bounded {
        rule.unruled = Vec::from_iter(rule.offset.take().filter(|_| is_list)).into();
    }
    if rule.has_rule() || !rule.unruled.is_empty() || is_bounded { rule } else { Paging::EMPTY }
}

/// A stated way to page replaces every inferred one.
fn apply(
    rule: &mut Paging,
    stated: &PagingSettings,
    arguments: &[Argument<'_>],
    problem: &dyn Fn(String) -> Diagnostic,
) -> Result<(), Diagnostic> {
    let find = |name: &Option<String>| {
        let Some(name) = name else { return Ok(None) };
        arguments::called(arguments, name).map(Some).ok_or_else(|| {
            let known: Vec<_> = arguments.iter().map(|argument| argument.slot.name()).collect();
            let problem = problem(format!("the paging rule names no argument: `{name}`"));
            problem.suggest(name, known.iter().map(String::as_str))
        })
    };
    let slot = |name| Ok::<_, Diagnostic>(find(name)?.map(|argument| argument.slot));
    if [&stated.cursor, &stated.after, &stated.page, &stated.offset].iter().any(|it| it.is_some()) {
        (rule.cursor, rule.after) = (slot(&stated.cursor)?, slot(&stated.after)?);
        (rule.page, rule.offset) = (slot(&stated.page)?, slot(&stated.offset)?);
        rule.before = rule.before.take().filter(|_| rule.after.is_some());
        rule.first_offset = find(&stated.offset)?.map_or(0, |offset| offset.first_offset());
        rule.forward = stated.after.is_some();
    }
    if let Some(size) = find(&stated.size)? {
        rule.sizes = vec![size.slot.clone()].into();
        rule.default_size = size.default().unwrap_or_default();
    }
    if stated.next_cursor.is_some() && rule.cursor.is_none() {
        let problem = problem("the paging rule has `next_cursor`, but no argument takes it".into());
        return Err(problem.help("name that argument as `cursor`"));
    }
    let place = |stated: &Option<String>| {
        stated.as_deref().map_or(Text::from(""), |place| Shaping::place(&steps(place)))
    };
    (rule.next_url, rule.next_cursor) = (place(&stated.next_url), place(&stated.next_cursor));
    (rule.has_more, rule.total) = (place(&stated.has_more), place(&stated.total));
    rule.total_pages = place(&stated.total_pages);
    rule.after_field = stated.after_field.as_deref().unwrap_or_default().into();
    rule.declares_next |= stated.next_url.is_some() || stated.next_cursor.is_some();
    if rule.has_rule() {
        rule.unruled = Paging::EMPTY.unruled;
    }
    Ok(())
}

/// The rule in a few words, for `inspect`. `None` if it has no way to the next page.
pub(crate) fn describe(rule: &Paging) -> Option<String> {
    let named =
        |what: &str, slot: &Option<Slot>| Some(format!("{what} in `{}`", slot.as_ref()?.name()));
    let ways = [
        rule.link.then(|| "Link header".to_owned()),
        (rule.declares_next && rule.cursor.is_none()).then(|| "the answer's next page".to_owned()),
        named("cursor", &rule.cursor),
        named("last id", &rule.after),
        named("page number", &rule.page),
        named("offset", &rule.offset),
    ];
    let ways: Vec<_> = ways.into_iter().flatten().collect();
    (!ways.is_empty()).then(|| ways.join(", or "))
}
