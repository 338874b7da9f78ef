//! What earlier answers have shown of the API's records, and which of their values an argument wants.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use toolsmith_engine::json::Raw;
use toolsmith_runtime::REDACTED;
use toolsmith_runtime::tables::paging::letters;
use toolsmith_runtime::tables::records::{Structure, identity, is_id};
use toolsmith_runtime::tables::words::{split, stem};

/// How many records of each answer are kept.
const KEPT_RECORDS: usize = 3;
const LONGEST_VALUE: usize = 300;
/// Members by which a path may name a record, where it is not by its id.
const HANDLES: [&str; 9] =
    ["number", "slug", "key", "name", "login", "username", "code", "sha", "path"];

/// How sure it is that a value is one that its argument takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Trust {
    /// It is from the document, or from a record that only has a member of that name.
    Guess,
    /// It is from a record of the right list, but may be the wrong member of it.
    Listed,
    Sure,
}

/// A value as JSON text.
pub(super) type Offer = (String, Trust);

/// A value for each of the first parts of a path. It is `None` where the server fills the part.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Location {
    pub values: Vec<Option<String>>,
    pub trust: Trust,
    /// Set if its last value is from a record of that part's own collection.
    pub is_listed: bool,
}

pub(super) struct List {
    pub tool: String,
    /// Those of the parts of its own path.
    pub values: Vec<Option<String>>,
    pub records: Vec<String>,
    /// The fields that identify a record, as the config or the schema has them.
    pub identity: Vec<String>,
}

#[derive(Default)]
pub(super) struct Known {
    /// By route, the lists that were read there.
    pub lists: HashMap<String, Vec<List>>,
    /// By a route that ends in a part, the values with which a read at it or below it succeeded.
    pub locations: HashMap<String, Vec<Location>>,
    /// By what they are, such as `project`: listed records, single ones, and objects within either.
    records: HashMap<String, Vec<(String, Trust)>>,
    /// By the letters of a name, the values of members and of arguments that worked.
    values: HashMap<String, Vec<String>>,
}

impl Known {
    pub(super) fn add_list(&mut self, route: &str, mut list: List) {
        list.records.truncate(KEPT_RECORDS);
        list.records.iter().for_each(|record| self.add_record(route, record, Trust::Listed));
        self.lists.entry(route.to_owned()).or_default().push(list);
    }

    pub(super) fn add_location(&mut self, route: &str, location: Location) {
        keep(self.locations.entry(route.to_owned()).or_default(), location);
    }

    pub(super) fn add_record(&mut self, route: &str, record: &str, trust: Trust) {
        self.add_thing(route, record, trust);
        for (name, value) in Raw(record).members() {
            if value.is_object() {
                self.add_thing(&name, value.0, Trust::Guess);
            } else if is_usable(value) {
                self.add_value(&name, value.0);
            }
        }
    }

    fn add_thing(&mut self, route: &str, record: &str, trust: Trust) {
        let kept = self.records.entry(noun(route)).or_default();
        // A listed record is better than one that only lay in a member of that name.
        if trust > Trust::Guess {
            kept.retain(|(_, earlier)| *earlier > Trust::Guess);
        }
        keep(kept, (record.to_owned(), trust));
    }

    /// A name such as `id` says nothing of what its value is of, so it is not kept.
    pub(super) fn add_value(&mut self, name: &str, value: &str) {
        let name = letters(name);
        if !["id", "uid", "uuid", "guid", "pk", "key", "name", "slug", "number", "index"]
            .contains(&&*name)
        {
            keep(self.values.entry(name).or_default(), value.to_owned());
        }
    }

    /// Values for an argument that no list above it gives. `collection` is the route before it, if it
    /// is in a path.
    pub(super) fn offers(&self, argument: &str, collection: Option<&str>) -> Vec<Offer> {
        let words: Vec<_> = split(argument).collect();
        let mut offers = Vec::new();
        // `project_id` is the `id` of a `project`.
        for at in 1..words.len() {
            let things =
                (0..at).find_map(|start| self.records.get(&noun(&words[start..at].join("_"))));
            let records = things.into_iter().flatten();
            for (record, trust) in records {
                let members = scalars(Raw(record));
                let wanted = [words[at..].concat(), words.concat()];
                let member = members.iter().find(|(name, _)| wanted.contains(&letters(name)));
                offers.extend(member.map(|(_, value)| (value.0.to_owned(), *trust)));
            }
        }
        // `/flows/name/{name}` takes the `name` of a flow.
        if let Some((outer, _)) = collection.and_then(|route| route.rsplit_once('/')) {
            let records = self.records.get(&noun(outer)).into_iter().flatten();
            let values = records.filter_map(|(record, _)| Raw(record).get(argument));
            offers.extend(
                values
                    .filter(|value| is_usable(*value))
                    .map(|value| (value.0.to_owned(), Trust::Guess)),
            );
        }
        let named = self.values.get(&letters(argument)).into_iter().flatten();
        offers.extend(named.map(|value| (value.clone(), Trust::Guess)));
        for route in collection.into_iter().chain([argument]) {
            let record = self.records.get(&noun(route)).and_then(|all| all.first());
            let values = record.map(|(record, _)| values_for(argument, route, record, &[]));
            offers.extend(values.into_iter().flatten().map(|(value, _)| (value, Trust::Guess)));
        }
        offers
    }
}

fn keep<T: PartialEq>(kept: &mut Vec<T>, new: T) {
    if kept.len() < KEPT_RECORDS && !kept.contains(&new) {
        kept.push(new);
    }
}

/// What a route lists, or a member holds: its last word or words, as `flowrun` for `/flow_runs/{}`.
fn noun(route: &str) -> String {
    let segment = route.rsplit('/').find(|segment| !segment.contains('{')).unwrap_or_default();
    stem(&letters(segment))
}

fn is_usable(value: Raw<'_>) -> bool {
    let is_text = value.as_str().is_some_and(|text| !text.is_empty() && !text.contains(REDACTED));
    (is_text || value.0.parse::<i128>().is_ok()) && value.0.len() <= LONGEST_VALUE
}

fn scalars(record: Raw<'_>) -> Vec<(String, Raw<'_>)> {
    record.members().into_iter().filter(|(_, value)| is_usable(*value)).collect()
}

/// The values by which `argument` may name a record of `collection`, the likeliest first.
pub(super) fn values_for(
    argument: &str,
    collection: &str,
    record: &str,
    stated: &[String],
) -> Vec<Offer> {
    let record = Raw(record);
    if is_usable(record) {
        return vec![(record.0.to_owned(), Trust::Sure)];
    }
    let members = scalars(record);
    let (wanted, thing) = (letters(argument), noun(collection));
    let those = |is: &dyn Fn(&str) -> bool| {
        Vec::from_iter(
            members.iter().filter(|(name, _)| is(&letters(name))).map(|(_, value)| *value),
        )
    };
    let of_thing = |name: &str, field: &str| {
        name.strip_suffix(field).is_some_and(|start| stem(start) == thing)
    };

    let named = those(&|name| name == wanted);
    // `task_id` in the path is the record's `id`, and the other way round.
    let qualified = those(&|name| of_thing(&wanted, name) || of_thing(name, &wanted));
    let ending = those(&|name| {
        name.len() > 1 && wanted.ends_with(name) || name.strip_prefix(&wanted) == Some("name")
    });
    let own = identity(&record.members(), collection.rsplit('/').next());
    let ids = stated
        .iter()
        .chain(&own)
        .filter_map(|field| record.field(field))
        .filter(|id| is_usable(*id));
    let handles: Vec<_> =
        HANDLES.iter().flat_map(|handle| those(&|name| name == *handle)).collect();
    let has_only_an_id = handles.is_empty() && own.as_deref().is_some_and(is_id);

    // Of a value with slashes, the path may want only the end.
    let sure = |value: Raw<'_>| if value.0.contains('/') { Trust::Listed } else { Trust::Sure };
    let sure = named.into_iter().chain(qualified).map(|value| (value, sure(value)));
    let ids = ids.map(|id| (id, if has_only_an_id { Trust::Sure } else { Trust::Listed }));
    let listed = |value| (value, Trust::Listed);
    let mut offers =
        Vec::from_iter(in_own_link(collection, &members).map(|value| (value, Trust::Sure)));
    for (value, trust) in
        sure.chain(ending.into_iter().map(listed)).chain(ids).chain(handles.into_iter().map(listed))
    {
        if offers.iter().all(|(earlier, _)| earlier.trim_matches('"') != value.0.trim_matches('"'))
        {
            // Only one member can be the right one.
            offers
                .push((value.0.to_owned(), if offers.is_empty() { trust } else { Trust::Listed }));
        }
    }
    offers
}

/// What follows the collection in the record's link to itself, as `7` does in `…/issues/7`.
fn in_own_link(collection: &str, members: &[(String, Raw<'_>)]) -> Option<String> {
    let segment = format!("/{}/", collection.rsplit_once('/')?.1);
    let is_link = |name: &str| ["url", "uri", "self", "href"].contains(&&*letters(name));
    let (links, others): (Vec<_>, Vec<_>) = members.iter().partition(|(name, _)| is_link(name));
    links.into_iter().find_map(|(_, link)| {
        let link = link.as_str()?;
        let (_, rest) =
            link.split(['?', '#']).next()?.trim_end_matches('/').rsplit_once(&segment)?;
        let rest = percent_decode_str(rest.trim_end_matches(".json")).decode_utf8().ok()?;
        // A longer rest may be the path of something within the record.
        let is_a_value = || {
            others
                .iter()
                .any(|(_, value)| value.as_str().is_some_and(|text| text.ends_with(&*rest)))
        };
        (!rest.contains('/') || is_a_value()).then(|| Value::from(rest).to_string())
    })
}
