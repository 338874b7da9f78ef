//! Lists are read in pages, by id, so that a change between two pages repeats and skips nothing.

use serde::Deserialize;
use uuid::Uuid;

use crate::error::{Error, Result};

const DEFAULT_LIMIT: u16 = 100;
const LARGEST_LIMIT: u16 = 1000;

/// Which page a caller wants.
#[derive(Deserialize)]
#[serde(try_from = "Asked")]
pub(crate) struct Paging {
    limit: u16,
    /// Empty for the first page.
    pub(super) after: String,
}

#[derive(Deserialize)]
struct Asked {
    limit: Option<u16>,
    #[serde(default)]
    cursor: String,
}

impl TryFrom<Asked> for Paging {
    type Error = Error;

    fn try_from(Asked { limit, cursor }: Asked) -> Result<Self> {
        Self::new(limit.unwrap_or(DEFAULT_LIMIT), cursor)
    }
}

impl Paging {
    /// `cursor` is empty for the first page.
    pub(crate) fn new(limit: u16, cursor: String) -> Result<Self> {
        if !(1..=LARGEST_LIMIT).contains(&limit) {
            return Err(Error::invalid_field(
                "limit",
                format!("must be from 1 to {LARGEST_LIMIT}"),
            ));
        }
        if !cursor.is_empty() && Uuid::try_parse(&cursor).is_err() {
            return Err(Error::invalid_field(
                "cursor",
                "must be the meta.nextCursor of an earlier page",
            ));
        }
        Ok(Self { limit, after: cursor })
    }

    pub(crate) fn cursor(&self) -> Option<&str> {
        Some(self.after.as_str()).filter(|cursor| !cursor.is_empty())
    }

    /// One more than the page holds, which tells whether another follows.
    pub(crate) fn rows(&self) -> i64 {
        i64::from(self.limit) + 1
    }

    pub(crate) fn page<T>(&self, mut items: Vec<T>, id: fn(&T) -> &String) -> Page<T> {
        let has_more = items.len() > self.limit.into();
        items.truncate(self.limit.into());
        Page { next_cursor: items.last().filter(|_| has_more).map(id).cloned(), items }
    }
}

pub(crate) struct Page<T> {
    pub(crate) items: Vec<T>,
    pub(crate) next_cursor: Option<String>,
}

impl<T> Page<T> {
    pub(crate) fn map<U>(self, view: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(view).collect(), next_cursor: self.next_cursor }
    }
}
