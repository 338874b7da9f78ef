//! The paging extensions of Speakeasy, Fern and Microsoft, restated as `x-mcp.paging`.

use std::borrow::Cow;

use toolsmith_runtime::tables::paging::letters;
use toolsmith_runtime::tables::pointer::push;

use crate::config::PagingSettings;
use crate::load::Site;

#[derive(Debug, Default)]
pub(crate) struct Extension {
    pub paging: PagingSettings,
    /// A JSON pointer to the records.
    pub records: Option<String>,
}

/// What the first of these extensions that the operation has says.
pub(crate) fn extension(operation: &Site<'_>) -> Option<Extension> {
    let get = |name| operation.get(name).map(|site| site.follow().unwrap_or(site));
    if let Some(site) = get("x-speakeasy-pagination") {
        return Some(speakeasy(&site));
    }
    match get("x-fern-pagination") {
        // It takes the document's own.
        Some(site) if *site.value == true => {
            operation.document.site().get("x-fern-pagination").map(|site| fern(&site))
        }
        Some(site) if site.value.is_object() => Some(fern(&site)),
        _ => get("x-ms-pageable").map(|site| microsoft(&site)),
    }
}

fn speakeasy(site: &Site<'_>) -> Extension {
    let mut paging = PagingSettings::default();
    for input in site.items_of("inputs") {
        let name = input.text("name").map(Cow::into_owned);
        match input.text("type").as_deref() {
            Some("cursor") => paging.cursor = name,
            Some("page") => paging.page = name,
            Some("offset") => paging.offset = name,
            Some("limit") => paging.size = name,
            _ => {}
        }
    }
    let output = |name| Some(site.get("outputs")?.text(name)?.into_owned());
    let mut records = output("results").and_then(|path| pointer(&path));
    paging.next_url = output("nextUrl").and_then(|path| pointer(&path));
    paging.total_pages = output("numPages").and_then(|path| pointer(&path));
    if let Some(path) = output("nextCursor") {
        match of_last_record(&path) {
            Some((list, field)) => {
                (paging.after, paging.after_field) = (paging.cursor.take(), Some(field.into()));
                records = records.or(pointer(list));
            }
            None => paging.next_cursor = pointer(&path),
        }
    }
    Extension { paging, records }
}

fn fern(site: &Site<'_>) -> Extension {
    let request = |key| Some(site.text(key)?.strip_prefix("$request.")?.to_owned());
    let response = |key| pointer(&site.text(key)?.replacen("$response", "$", 1));
    // Its `offset` counts pages or records, by a setting that is not in the document.
    let counter = request("offset");
    let counts_pages = counter.as_deref().is_some_and(|name| {
        let name = letters(name.rsplit('.').next().unwrap_or_default());
        !["offset", "skip", "start"].iter().any(|word| name.contains(word))
            && (name.contains("page") || name == "number" || site.get("step").is_none())
    });
    let (page, offset) = if counts_pages { (counter, None) } else { (None, counter) };
    let paging = PagingSettings {
        cursor: request("cursor"),
        page,
        offset,
        size: request("step"),
        next_cursor: response("next_cursor"),
        next_url: response("next_uri").or_else(|| response("next_path")),
        has_more: response("has-next-page"),
        ..PagingSettings::default()
    };
    Extension { paging, records: response("results") }
}

/// Its names are of members, which may hold dots: `@odata.nextLink`.
fn microsoft(site: &Site<'_>) -> Extension {
    let member = |name: &str| {
        let mut place = String::new();
        push(&mut place, name);
        place
    };
    let next_url = site.text("nextLinkName").map(|name| member(&name));
    Extension {
        paging: PagingSettings { next_url, ..PagingSettings::default() },
        records: Some(member(&site.text("itemName").unwrap_or("value".into()))),
    }
}

/// The list and the field of a JSONPath such as `$.items[-1].id`.
fn of_last_record(path: &str) -> Option<(&str, &str)> {
    ["[-1].", "[-1:].", "[(@.length-1)].", "[(@.length - 1)]."]
        .iter()
        .find_map(|last| path.split_once(last))
}

/// The JSON pointer of a JSONPath that only names members.
fn pointer(path: &str) -> Option<String> {
    let mut rest = path.trim().strip_prefix('$')?.trim_end_matches("[*]");
    let mut pointer = String::new();
    while !rest.is_empty() {
        let (name, later) = match rest.strip_prefix('.') {
            Some(dotted) => dotted.split_at(dotted.find(['.', '[']).unwrap_or(dotted.len())),
            None => rest.strip_prefix("['")?.split_once("']")?,
        };
        if matches!(name, "" | "*") {
            return None;
        }
        push(&mut pointer, name);
        rest = later;
    }
    Some(pointer)
}
