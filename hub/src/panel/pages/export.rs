//! The activity as CSV, in which no cell is a formula.

use axum::body::Body;
use axum::extract::RawQuery;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::stream::{self, StreamExt};
use serde_json::json;
use toolsmith_runtime::template;

use super::entrance;
use super::prelude::*;
use crate::panel::{Browser, Session};
use crate::store::{Activity, Page, Paging};

const ROWS_PER_READ: u16 = 1000;
/// As the REST API names them.
const COLUMNS: [&str; 17] = [
    "at",
    "kind",
    "actor",
    "actorName",
    "action",
    "agentName",
    "connectorName",
    "toolName",
    "detail",
    "outcome",
    "httpStatus",
    "durationMs",
    "id",
    "actorId",
    "agentId",
    "connectorId",
    "toolId",
];

/// All that passes the page's filters, read as it is sent. A failure midway breaks the download off,
/// so that a part cannot pass for the whole.
pub(crate) async fn activity(
    _: paths::Export,
    browser: Browser,
    session: Option<Session>,
    RawQuery(query): RawQuery,
) -> Result<Response> {
    let query = Fields::parse(query.unwrap_or_default().as_bytes());
    let Some(Session { admin }) = session else {
        // A download would leave the sign-in page on the screen, so the way back is to the list.
        return Ok(entrance::ask_to_sign_in(
            &browser,
            &Address { query, ..paths::Activity::url() },
        ));
    };
    let filter = super::activity::filter(&query)?;
    let read = move |cursor: String| {
        let (admin, filter) = (admin.clone(), filter.clone());
        async move {
            let Page { items, next_cursor } =
                admin.activity(&filter, &Paging::new(ROWS_PER_READ, cursor)?).await?;
            Ok::<_, Error>((lines(&items)?, next_cursor))
        }
    };
    let (first, cursor) = read(String::new()).await?;
    // Without the byte-order mark, Excel reads the names in another encoding.
    let start = [format!("\u{feff}{}\r\n", COLUMNS.join(",")).into_bytes(), first].concat();
    let rest = stream::try_unfold(cursor, move |cursor| {
        let page = cursor.map(&read);
        async move { if let Some(page) = page { page.await.map(Some) } else { Ok(None) } }
    });
    let headers = [
        (header::CONTENT_TYPE, "text/csv; charset=utf-8"),
        (header::CONTENT_DISPOSITION, "attachment; filename=activity.csv"),
    ];
    Ok((headers, Body::from_stream(stream::iter([Ok(start)]).chain(rest))).into_response())
}

fn lines(rows: &[Activity]) -> Result<Vec<u8>> {
    let mut writer =
        csv::WriterBuilder::new().terminator(csv::Terminator::CRLF).from_writer(Vec::new());
    for row in rows.iter().map(|row| json!(row)) {
        let cell = |name| {
            if row[name].is_null() { String::new() } else { inert(&template::text_of(&row[name])) }
        };
        writer.write_record(COLUMNS.map(cell)).map_err(Error::internal)?;
    }
    writer.into_inner().map_err(Error::internal)
}

/// Puts an apostrophe before what would start a formula. A spreadsheet that splits at semicolons or
/// tabs starts a cell after those too.
fn inert(text: &str) -> String {
    let (mut safe, mut may_start_cell) = (String::new(), true);
    for character in text.chars() {
        if may_start_cell && "=+-@＝＋－＠".contains(character) {
            safe.push('\'');
        }
        safe.push(character);
        may_start_cell = ";\t\r\n".contains(character)
            || may_start_cell && (character.is_whitespace() || character == '"');
    }
    safe
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_cell_starts_a_formula_wherever_a_spreadsheet_splits() {
        let cases = [
            ("=1+1", "'=1+1"),
            (" @SUM(A1)", " '@SUM(A1)"),
            ("\t-2", "\t'-2"),
            ("a;=1;\"+2", "a;'=1;\"'+2"),
            ("＝1", "'＝1"),
            ("2031-03-04 a=b", "2031-03-04 a=b"),
        ];
        for (text, wanted) in cases {
            assert_eq!(super::inert(text), wanted);
        }
    }
}
