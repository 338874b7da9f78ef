//! The keys that choose operations and adjust their tools.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use toolsmith_runtime::Effect;

/// The keys of `x-mcp` and of `[tools."ID"]`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table of tool settings")]
pub(crate) struct ToolSettings {
    /// False keeps the operation REST only.
    pub enabled: Option<bool>,
    /// The tool's name: 1 to 64 of A-Z, a-z, 0-9, _ and -.
    pub name: Option<String>,
    /// The tool's name for people.
    pub title: Option<String>,
    /// Replaces the summary and the description, as written.
    pub description: Option<String>,
    /// What a call does to the API's data. Found from the method and the name unless set.
    #[schemars(with = "Option<EffectSchema>")]
    pub effect: Option<Effect>,
    /// Whether a call may overwrite or remove something. False says that it only adds.
    pub destructive: Option<bool>,
    /// Keeps the tool in the list of a caller who has too many tools and must search.
    pub listed: Option<bool>,
    /// Whether a repeated call is safe.
    pub idempotent: Option<bool>,
    /// The group that the tool is searched and generated in.
    pub service: Option<String>,
    /// More words to be found by.
    pub keywords: Option<Vec<String>>,
    /// Replaces `security`: a caller needs any one of these.
    pub scopes: Option<Vec<String>>,
    /// The kinds of caller that may use the tool. Both unless set.
    pub callers: Option<Vec<Caller>>,
    /// An integration that must be active for the caller.
    pub integration: Option<String>,
    /// Which of the request body's media types to send. With no body declared, a file's type.
    pub media_type: Option<String>,
    /// A JSON pointer to the records in the answer.
    pub records: Option<String>,
    /// The fields that identify a record, where that is not `id`.
    pub identity: Option<Vec<String>>,
    /// The fields of a record that a model gets unless it names others.
    pub fields: Option<Vec<String>>,
    /// How its list is paged, where that is not found from the document and the answer.
    pub paging: Option<PagingSettings>,
}

/// An argument is named as the tool names it, with a dot to reach inside. A place in the answer is
/// a JSON pointer.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table of paging settings")]
pub(crate) struct PagingSettings {
    /// False gives no next page, whatever the answer says.
    pub enabled: Option<bool>,
    /// The argument that takes the answer's cursor.
    pub cursor: Option<String>,
    /// The argument that takes the last record's id.
    pub after: Option<String>,
    /// The field of a record that `after` takes, where that is not its id.
    pub after_field: Option<String>,
    /// The argument that takes a page's number.
    pub page: Option<String>,
    /// The argument that takes the number of records to skip.
    pub offset: Option<String>,
    /// The argument that takes a page's size.
    pub size: Option<String>,
    /// The place of the next page's cursor.
    pub next_cursor: Option<String>,
    /// The place of the next page's URL.
    pub next_url: Option<String>,
    /// The place of a boolean that says whether there is a next page.
    pub has_more: Option<String>,
    /// The place of the number of records on all pages.
    pub total: Option<String>,
    /// The place of the number of pages.
    pub total_pages: Option<String>,
}

impl ToolSettings {
    /// These settings, with `weaker` ones where they are silent.
    #[must_use]
    pub(crate) fn over(self, weaker: Self) -> Self {
        Self {
            enabled: self.enabled.or(weaker.enabled),
            name: self.name.or(weaker.name),
            title: self.title.or(weaker.title),
            description: self.description.or(weaker.description),
            effect: self.effect.or(weaker.effect),
            destructive: self.destructive.or(weaker.destructive),
            listed: self.listed.or(weaker.listed),
            idempotent: self.idempotent.or(weaker.idempotent),
            service: self.service.or(weaker.service),
            keywords: self.keywords.or(weaker.keywords),
            scopes: self.scopes.or(weaker.scopes),
            callers: self.callers.or(weaker.callers),
            integration: self.integration.or(weaker.integration),
            media_type: self.media_type.or(weaker.media_type),
            records: self.records.or(weaker.records),
            identity: self.identity.or(weaker.identity),
            fields: self.fields.or(weaker.fields),
            paging: self.paging.or(weaker.paging),
        }
    }
}

/// [`Effect`] in the config's JSON Schema.
pub(super) struct EffectSchema;

impl JsonSchema for EffectSchema {
    fn schema_name() -> Cow<'static, str> {
        "Effect".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "enum": Effect::ALL.map(Effect::as_str)})
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Caller {
    Person,
    Machine,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SchemaStyle {
    /// All but the patterns and the bounds that some provider rejects.
    #[default]
    Standard,
    /// Also no `$defs`, lists of types or empty enum values: for Gemini and its like.
    Strict,
}

/// An operation matches a key if it matches any one of its values.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Filter {
    /// Tags, or services.
    pub tags: Option<Vec<String>>,
    /// Path keys, in which * stands for part of one segment and ** for any segments.
    pub paths: Option<Vec<String>>,
    /// Effects.
    #[schemars(with = "Option<Vec<EffectSchema>>")]
    pub effects: Option<Vec<Effect>>,
    /// operationIds, or "METHOD /path".
    pub operations: Option<Vec<String>>,
}
