//! Fills a read's required arguments, and those of `--with`. No other is set, since it may act.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Map, Value};
use toolsmith_engine::json::Raw;
use toolsmith_runtime::tables::Slot;
use toolsmith_runtime::{Arguments, Tool};

use super::known::{Known, Location, Offer, Trust, values_for};
use super::read::{PathPart, Read};
use crate::Diagnostic;

/// How many sets of arguments one read is tried with.
const MOST_CANDIDATES: usize = 4;
/// How many are looked at, since the schema may refuse some.
const MOST_CONSIDERED: usize = 24;
/// How deep an object is built for an argument.
const DEEPEST: usize = 6;
/// For a page's size that is required and has no default.
const USUAL_SIZE: u64 = 20;

/// The values of `--with`. They are strings, which the engine converts to the type that an argument has.
pub(super) struct Given(HashMap<String, String>);

impl Given {
    pub(super) fn new(
        pairs: Vec<(String, String)>,
        reads: &[Read<'_>],
    ) -> Result<Self, Diagnostic> {
        let names: BTreeSet<_> = reads
            .iter()
            .flat_map(|read| {
                read.arguments().flat_map(|(name, documented)| spellings(read, name, documented))
            })
            .collect();
        if let Some((name, _)) = pairs.iter().find(|(name, _)| !names.contains(name.as_str())) {
            let error = Diagnostic::new("--with", format!("no read has an argument `{name}`"));
            return Err(error.suggest(name, names.iter().map(String::as_str)));
        }
        Ok(Self(
            pairs.into_iter().map(|(name, value)| (name, Value::from(value).to_string())).collect(),
        ))
    }

    pub(super) fn get(&self, read: &Read<'_>, argument: &str, documented: &str) -> Option<&String> {
        spellings(read, argument, documented).iter().find_map(|name| self.0.get(name))
    }
}

/// What `--with` may call an argument, the most particular first. `documented` is its name in the document.
fn spellings(read: &Read<'_>, argument: &str, documented: &str) -> [String; 3] {
    [format!("{}.{argument}", read.name()), argument.to_owned(), documented.to_owned()]
}

/// One way to call a read.
#[derive(Clone)]
pub(super) struct Candidate {
    pub arguments: Arguments,
    pub location: Location,
    /// That of its least sure argument.
    pub trust: Trust,
}

/// The ways to call `read`, the likeliest first, or else why there is none.
pub(super) fn candidates(
    read: &Read<'_>,
    tool: &Tool,
    given: &Given,
    known: &Known,
) -> Result<Vec<Candidate>, String> {
    let filler = Filler { read, given, known };
    let at = |location: Location| {
        let mut arguments = Arguments::new();
        for (part, value) in read.parts.iter().zip(&location.values) {
            if let (Some(name), Some(value)) = (&part.argument, value) {
                arguments.set(name, Raw(value));
            }
        }
        Candidate { arguments, trust: location.trust, location }
    };
    let mut all: Vec<_> = filler.locations(read.parts.len())?.into_iter().map(at).collect();
    for (name, documented) in read.arguments() {
        let is_in_path = read.parts.iter().any(|part| part.argument.as_deref() == Some(name));
        if is_in_path || !read.is_required(name) && given.get(read, name, documented).is_none() {
            continue;
        }
        let offers = filler.offers(name, documented, None)?;
        let with = |(candidate, (value, trust)): (&Candidate, &Offer)| {
            let mut candidate =
                Candidate { trust: candidate.trust.min(*trust), ..candidate.clone() };
            candidate.arguments.set(name, Raw(value));
            candidate
        };
        all = pairs(&all, &offers).map(with).collect();
    }

    let (mut accepted, mut refusal) = (Vec::<Candidate>::new(), None);
    for candidate in all {
        match tool.validate(candidate.arguments.clone()) {
            Ok(arguments) if accepted.iter().any(|earlier| earlier.arguments == arguments) => {}
            Ok(arguments) => accepted.push(Candidate { arguments, ..candidate }),
            Err(why) => drop(refusal.get_or_insert(why)),
        }
    }
    accepted.truncate(MOST_CANDIDATES);
    match refusal.filter(|_| accepted.is_empty()) {
        // The message may quote the keys of a value, and the places are enough.
        Some(refusal) => {
            let path =
                refusal.data.get("paths").and_then(|paths| paths[0].as_str()).unwrap_or_default();
            Err(match path.split(['.', '[']).next().filter(|name| !name.is_empty()) {
                Some(name) => {
                    format!("no value that `{name}` takes was found: give --with {name}=VALUE")
                }
                None => "its required arguments are not enough: give more with --with".to_owned(),
            })
        }
        None => Ok(accepted),
    }
}

/// Each of one with each of the other. Both are varied early, since either may be what is wrong.
fn pairs<'a, A, B>(firsts: &'a [A], seconds: &'a [B]) -> impl Iterator<Item = (&'a A, &'a B)> {
    let diagonal =
        move |sum: usize| (0..=sum).filter_map(move |at| firsts.get(at).zip(seconds.get(sum - at)));
    (0..firsts.len() + seconds.len()).flat_map(diagonal).take(MOST_CONSIDERED)
}

struct Filler<'a> {
    read: &'a Read<'a>,
    given: &'a Given,
    known: &'a Known,
}

impl Filler<'_> {
    /// Values for the first `count` parts of the path. They belong together: a task's id comes with the
    /// id of the project whose list had it.
    fn locations(&self, count: usize) -> Result<Vec<Location>, String> {
        let Some(part) = count.checked_sub(1).and_then(|last| self.read.parts.get(last)) else {
            return Ok(vec![Location { values: Vec::new(), trust: Trust::Sure, is_listed: false }]);
        };
        let inside = |outer: &Location, value: Option<&String>, trust: Trust| Location {
            values: outer.values.iter().cloned().chain([value.cloned()]).collect(),
            trust: outer.trust.min(trust),
            is_listed: false,
        };
        let Some(argument) = &part.argument else {
            return Ok(self
                .locations(count - 1)?
                .iter()
                .map(|outer| inside(outer, None, Trust::Sure))
                .collect());
        };
        let mut found = self.seen_locations(part);
        found.retain(|location| self.agrees_with_given(location));
        if !found.is_empty() && self.given.get(self.read, argument, &part.name).is_none() {
            found.truncate(MOST_CONSIDERED);
            return Ok(found);
        }
        let outers = self.locations(count - 1)?;
        let offers = self.offers(argument, &part.name, Some(part))?;
        Ok(pairs(&outers, &offers)
            .map(|(outer, (value, trust))| inside(outer, Some(value), *trust))
            .collect())
    }

    /// Those that have worked, and then those of the records in the part's collection.
    fn seen_locations(&self, part: &PathPart) -> Vec<Location> {
        let mut found = self.known.locations.get(&part.route).cloned().unwrap_or_default();
        let mut listed = Vec::new();
        for list in self.known.lists.get(part.collection()).into_iter().flatten() {
            for (position, record) in list.records.iter().enumerate() {
                let values = values_for(&part.name, part.collection(), record, &list.identity);
                let is_sure = values.first().is_some_and(|(_, trust)| *trust == Trust::Sure);
                for (rank, (value, trust)) in values.into_iter().enumerate() {
                    let values = list.values.iter().cloned().chain([Some(value)]).collect();
                    // With a sure member, another record is a better second try than another member.
                    let order = if is_sure { position + 2 * rank } else { rank + 2 * position };
                    listed.push((order, Location { values, trust, is_listed: true }));
                }
            }
        }
        listed.sort_by_key(|(order, _)| *order);
        found.extend(listed.into_iter().map(|(_, location)| location));
        found
    }

    fn agrees_with_given(&self, location: &Location) -> bool {
        self.read.parts.iter().zip(&location.values).all(|(part, value)| {
            match (&part.argument, value) {
                (Some(argument), Some(value)) => self
                    .given
                    .get(self.read, argument, &part.name)
                    .is_none_or(|given| given.trim_matches('"') == value.trim_matches('"')),
                (argument, value) => argument.is_none() && value.is_none(),
            }
        })
    }

    /// The values to try for one argument. There is at least one.
    fn offers(
        &self,
        argument: &str,
        documented: &str,
        part: Option<&PathPart>,
    ) -> Result<Vec<Offer>, String> {
        if let Some(value) = self.given.get(self.read, argument, documented) {
            return Ok(vec![(value.clone(), Trust::Sure)]);
        }
        let schema = &self.read.input["properties"][argument];
        if let Some(number) = self.paging_number(&[argument], schema) {
            return Ok(vec![(number.to_string(), Trust::Sure)]);
        }
        let own_list = part.and_then(|part| self.known.lists.get(part.collection()));
        let empty_list =
            own_list.and_then(|lists| lists.iter().find(|list| list.records.is_empty()));
        // What an empty list lacks, no other list has.
        let mut offers = match empty_list {
            Some(_) => Vec::new(),
            None => self.known.offers(documented, part.map(PathPart::collection)),
        };
        offers.dedup_by(|later, earlier| later.0 == earlier.0);
        offers.truncate(MOST_CANDIDATES - 1);
        let examples = self.read.documented.examples.get(documented).into_iter().flatten().cloned();
        let stated = examples.take(2).chain(self.stated_value(&[argument], schema));
        offers.extend(stated.map(|value| (value.to_string(), Trust::Guess)));
        match (offers.is_empty(), empty_list) {
            (true, Some(list)) => {
                Err(format!("{} has no record to take `{argument}` from", list.tool))
            }
            (true, None) => {
                Err(format!("no value is known for `{argument}`: give --with {argument}=VALUE"))
            }
            (false, _) => Ok(offers),
        }
    }

    /// A page's size or the first offset, for the argument at `path` if it is one of those.
    fn paging_number(&self, path: &[&str], schema: &Value) -> Option<u64> {
        let rule = self.read.paging()?;
        let is_it = |slot: &Slot| slot.path.iter().eq(path.iter().copied());
        let usual = match () {
            () if rule.sizes.iter().any(is_it) => {
                schema["maximum"].as_u64().unwrap_or(USUAL_SIZE).min(USUAL_SIZE)
            }
            () if rule.offset.iter().any(is_it) => rule.first_offset,
            () if rule.page.iter().any(is_it) => schema["minimum"].as_u64().unwrap_or(1),
            () => return None,
        };
        Some(
            schema["default"]
                .as_u64()
                .unwrap_or(usual.max(schema["minimum"].as_u64().unwrap_or(0))),
        )
    }

    /// A value that the schema itself gives: an example, a default or a choice. An object is built of
    /// such values.
    fn stated_value(&self, path: &[&str], schema: &Value) -> Option<Value> {
        if path.len() > DEEPEST {
            return None;
        }
        let choice =
            schema["enum"].as_array().and_then(|all| all.iter().find(|one| !one.is_null()));
        let stated =
            [schema["examples"].get(0), schema.get("default"), schema.get("const"), choice];
        if let Some(value) = stated.into_iter().flatten().find(|value| !value.is_null()) {
            return Some(value.clone());
        }
        if let Some(number) = self.paging_number(path, schema) {
            return Some(number.into());
        }
        let deeper = |name, inner| self.stated_value(&[path, &[name]].concat(), inner);
        let target =
            schema["$ref"].as_str().and_then(|to| self.read.input.pointer(to.strip_prefix('#')?));
        if let Some(target) = target.filter(|target| target.get("$ref").is_none()) {
            return self.stated_value(path, target);
        }
        if let Some(branches) = ["anyOf", "oneOf"].iter().find_map(|key| schema[key].as_array()) {
            return branches.iter().take(2).find_map(|branch| deeper("", branch));
        }
        match schema["type"].as_str()? {
            "boolean" => Some(false.into()),
            "array" => Some(vec![deeper("", &schema["items"])?].into()),
            "object" => {
                let names =
                    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
                let members = names.map(|name| {
                    Some((name.to_owned(), deeper(name, &schema["properties"][name])?))
                });
                members.collect::<Option<Map<_, _>>>().map(Value::from)
            }
            _ => None,
        }
    }
}
