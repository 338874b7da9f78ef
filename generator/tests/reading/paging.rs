use crate::support::{read, told, tool, try_read, warnings};

fn list(parameters: &str, more: &str) -> String {
    format!("paths: {{/a: {{get: {{operationId: a, parameters: [{parameters}], {more}}}}}}}")
}

/// The arguments that take a cursor, a last id, a page number and an offset.
fn slots(members: &str) -> String {
    let model = read(members);
    let Some(rule) = &tool(&model, "a").definition.paging else { return "none".into() };
    let slots = [&rule.cursor, &rule.after, &rule.page, &rule.offset];
    slots.map(|slot| slot.as_ref().map_or("-".into(), |slot| slot.name())).join(" ")
}

const LIMIT: &str = "{name: limit, in: query, schema: {type: integer}}";

#[test]
fn arguments_page_by_their_names_types_and_descriptions() {
    for (parameter, found) in [
        ("{name: page, in: query, schema: {type: string}}", "- - page -"),
        (
            "{name: page, in: query, description: An opaque cursor, schema: {type: string}}",
            "page - - -",
        ),
        ("{name: 'page[number]', in: query, schema: {type: integer}}", "- - page_number -"),
        (
            "{name: page, in: query, style: deepObject, schema: {properties: {cursor: {}}}}",
            "page.cursor - - -",
        ),
        ("{name: X-Continuation-Token, in: header}", "X-Continuation-Token - - -"),
        ("{name: start, in: query, schema: {type: integer}}", "- - - start"),
        (
            "{name: start, in: query, description: A UNIX timestamp, schema: {type: integer}}",
            "- - - -",
        ),
        ("{name: since, in: query, description: Only users with an ID above this}", "- since - -"),
        ("{name: since, in: query, schema: {type: string, format: date-time}}", "- - - -"),
    ] {
        assert_eq!(slots(&list(&format!("{LIMIT}, {parameter}"), "")), found, "{parameter}");
    }
    for (name, found) in [
        ("invoice_offset", "- - - invoice_offset"),
        ("skipCount", "- - - skipCount"),
        ("catalogPage", "- - catalogPage -"),
        ("utc_offset", "none"),
        ("state", "none"),
    ] {
        let parameter = format!("{{name: {name}, in: query, schema: {{type: integer}}}}");
        assert_eq!(slots(&list(&parameter, "")), found);
    }
}

#[test]
fn a_post_is_counted_through_only_if_its_name_does_not_change_things() {
    let parameters = format!("{LIMIT}, {{name: offset, in: query, schema: {{type: integer}}}}");
    for (id, found) in [("transferEventList", "- - - offset"), ("updateEventList", "none")] {
        let operation =
            format!("operationId: {id}, x-mcp: {{name: a}}, parameters: [{parameters}]");
        assert_eq!(slots(&format!("paths: {{/a: {{post: {{{operation}}}}}}}")), found, "{id}");
    }
}

#[test]
fn a_stated_rule_wins_over_an_extension_and_that_over_a_name() {
    let parameters = "{name: page, in: query}, {name: a, in: query}, {name: b, in: query}";
    let fern = "x-fern-pagination: true";
    let root = "\nx-fern-pagination: {cursor: $request.a, next_cursor: $response.on}";
    assert_eq!(slots(&(list(parameters, fern) + root)), "a - - -");
    let both = format!("{fern}, x-mcp: {{paging: {{offset: b}}}}");
    assert_eq!(slots(&(list(parameters, &both) + root)), "- - - b");
}

#[test]
fn a_slip_is_an_error_in_x_mcp_and_a_warning_in_an_extension() {
    let page = "{name: page, in: query}";
    let error = told(try_read(&list(page, "x-mcp: {paging: {page: pgae}}")));
    assert!(error.contains("names no argument: `pgae`") && error.contains("`page`?"), "{error}");
    let extended = list(page, "x-fern-pagination: {offset: $request.pgae}");
    assert_eq!(warnings(&read(&extended)), ["the paging rule names no argument: `pgae`"]);
    assert_eq!(slots(&extended), "- - page -");
}
