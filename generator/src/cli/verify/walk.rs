//! Follows a list to its end with the engine's own paging, as a script's `all()` does.

use std::collections::HashSet;

use toolsmith_engine::json::Raw;
use toolsmith_engine::paging::{CHANGED, Change, INCOMPLETE, Rest, Seen, changed, page_of};
use toolsmith_runtime::tables::records::{Structure, identity};
use toolsmith_runtime::tables::{Paging, Slot};
use toolsmith_runtime::{Arguments, Code, Output};

use super::meter::Caller;

/// How a walk ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum End {
    /// On evidence that the list has no more.
    Whole,
    /// A limit or a refusal stopped it, so it says nothing of the list.
    Cut,
    /// For this reason, which holds no value of an answer.
    Broken(String),
}

pub(super) struct Walk {
    pub end: End,
    /// What tells each record from the others, in their order.
    pub keys: Vec<String>,
    /// The number of records on each page that had any.
    pub pages: Vec<usize>,
    /// What the first page gave as the number of all records.
    pub total: Option<u64>,
}

impl Walk {
    pub(super) fn has_each_once(&self) -> bool {
        self.keys.iter().collect::<HashSet<_>>().len() == self.keys.len()
    }
}

/// A list's first page, which later answers are compared with.
pub(super) struct FirstPage {
    pub arguments: Arguments,
    pub output: Output,
    /// The field that tells its records apart. With none, their whole text does.
    identity: Option<String>,
    pub keys: Vec<String>,
}

impl FirstPage {
    pub(super) fn new(caller: &Caller, arguments: Arguments, output: Output) -> Self {
        let records = records(caller, &output);
        let stated =
            caller.tool().definition().list_shaping().and_then(|it| it.identity.iter().next());
        let found =
            Raw(&records).items().next().and_then(|record| identity(&record.members(), None));
        let identity = stated.map(str::to_owned).or(found);
        let mut page = Self { arguments, output, identity, keys: Vec::new() };
        page.keys = page.keys_of(&records);
        if page.keys.iter().collect::<HashSet<_>>().len() < page.keys.len() {
            page.identity = None;
            page.keys = page.keys_of(&records);
        }
        page
    }

    fn keys_of(&self, records: &str) -> Vec<String> {
        let key = |record: Raw<'_>| {
            self.identity
                .as_ref()
                .and_then(|field| record.field(field))
                .unwrap_or(record)
                .0
                .to_owned()
        };
        Raw(records).items().map(key).collect()
    }

    /// The JSON text of its last record's id, if records have ids.
    pub(super) fn last_id(&self) -> Option<&str> {
        self.identity.as_ref().and(self.keys.last()).map(String::as_str)
    }

    /// Its arguments, with another value in one place.
    pub(super) fn with(&self, slot: &Slot, value: impl ToString) -> Arguments {
        changed(
            &self.arguments,
            &[Change { value: Some(value.to_string()), ..Change::without(slot) }],
        )
    }

    /// The records of one request, with no probe beside it. Nothing if it fails.
    pub(super) async fn peek(&self, caller: &Caller, arguments: Arguments) -> Option<Vec<String>> {
        let rule = caller.tool().definition().paging.clone().unwrap_or(Paging::EMPTY);
        let caller = caller.paged_by(rule.disabled(true));
        let output = caller.call(arguments).await;
        (!output.is_error).then(|| self.keys_of(&records(&caller, &output)))
    }

    /// Whether the list is still as it was. If it is not, a walk may have failed for that alone.
    pub(super) async fn is_unchanged(&self, caller: &Caller) -> bool {
        let again = caller.call(self.arguments.clone()).await;
        match total(&self.output) {
            _ if again.is_error => false,
            // A list with no order has other records each time, and the same total.
            Some(before) => total(&again) == Some(before),
            None => self.keys_of(&records(caller, &again)) == self.keys,
        }
    }

    /// Walks on from `output`, which is this page or another first one. `see` is shown each later page.
    pub(super) async fn walk(
        &self,
        caller: &Caller,
        mut output: Output,
        mut see: impl FnMut(&Output),
    ) -> Walk {
        let mut walk =
            Walk { end: End::Cut, keys: Vec::new(), pages: Vec::new(), total: total(&output) };
        let mut seen = Seen::new();
        loop {
            let (records, rest) = page_of(caller.tool(), &output, &mut seen).unwrap_or_else(|_| {
                let why = output.note.get(INCOMPLETE).and_then(|why| why.as_str());
                ("[]".into(), Rest::Unknown(why.unwrap_or("An answer holds no list.").into()))
            });
            let keys = self.keys_of(&records);
            walk.pages.extend(Some(keys.len()).filter(|&count| count > 0));
            walk.keys.extend(keys);
            walk.end = match rest {
                _ if caller.was_held_back() => End::Cut,
                Rest::Nothing => End::Whole,
                Rest::Unknown(why) => End::Broken(without_values(why, &output)),
                Rest::Next(arguments) => {
                    output = caller.call(arguments).await;
                    if !output.is_error {
                        see(&output);
                        continue;
                    }
                    end_by_error(&output)
                }
            };
            return walk;
        }
    }
}

fn records(caller: &Caller, output: &Output) -> String {
    page_of(caller.tool(), output, &mut Seen::new()).map_or("[]".into(), |(records, _)| records)
}

fn total(output: &Output) -> Option<u64> {
    output.note.get("total")?.as_u64()
}

/// The engine words a reason for a model, and may quote the API's counts in it.
fn without_values(why: String, output: &Output) -> String {
    if output.note.get(CHANGED).is_some_and(|said| *said == why) {
        "Its pages overlap, or its total changes from one to the next.".to_owned()
    } else if total(output).is_some_and(|total| why.contains(&format!("total of {total}"))) {
        "The API's total is larger, and there is no way to the rest.".to_owned()
    } else {
        why
    }
}

fn end_by_error(output: &Output) -> End {
    match (output.status, output.refusal().map(|refusal| refusal.code)) {
        (Some(401 | 403 | 429), _) | (_, Some(Code::RateLimited | Code::UpstreamUnreachable)) => {
            End::Cut
        }
        (Some(status), _) => End::Broken(format!("The request for the next page gets {status}.")),
        (None, _) => End::Broken("The request for the next page fails.".to_owned()),
    }
}
