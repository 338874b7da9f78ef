//! Turns the URL of a next page into arguments of the same operation. The URL itself is never
//! fetched.
//!
//! Its declared parameters become arguments, and are checked as any are. The others travel in the
//! continuation, under a seal, and may name nothing that the server sets.

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use super::{RestCall, locate};
use crate::encode::Escape;
use toolsmith_engine::paging::{Change, Followed, Links, changed};
use toolsmith_engine::{Arguments, Context, REDACTED, Refusal, Tool, abridged, json};
use toolsmith_tables::paging::letters;
use toolsmith_tables::{
    Location, Operation, Paging, Parameter, Slot, Source, Style, names_credential,
};

/// Frameworks read these as another method, route or user.
const OVERRIDES: [&str; 7] =
    ["method", "httpmethod", "xhttpmethodoverride", "route", "restroute", "sudo", "impersonate"];

/// Few servers take more, and each parameter is compared with every other.
const LONGEST_URL: usize = 8 << 10;
const MAX_PARAMETERS: usize = 200;

type Pairs = Vec<(String, String)>;

impl Links for RestCall {
    fn follow(
        &self,
        context: &Context,
        tool: &Tool,
        arguments: &Arguments,
        url: &str,
    ) -> Result<Followed, String> {
        if url.len() > LONGEST_URL || url.split('&').count() > MAX_PARAMETERS {
            return Err(format!("is over 8 KiB, or has over {MAX_PARAMETERS} parameters"));
        }
        let (api, operation) = (&*self.api.0, self.operation());
        let sent = self.url(context, arguments)?;
        let next = sent.join(url).map_err(|_| "is not a URL")?;
        if next.origin() != sent.origin() {
            return Err("is at another origin".into());
        }
        // Some APIs give a path that is relative to their base URL, and not to the host.
        let from_base = Url::parse(&format!("{}{url}", api.servers.of(operation))).ok();
        let from_base = from_base.filter(|_| url.starts_with('/'));
        let is_own = from_base.iter().chain([&next]).any(|next| route(next) == route(&sent));
        let (sent, next) = (pairs(&sent), pairs(&next));
        if !is_own {
            return self.by_alias(tool, arguments, &next).ok_or("has another route".into());
        }

        let mut followed = Followed::default();
        let mut names: Vec<_> = next.iter().map(|(name, _)| name).collect();
        names.sort();
        names.dedup();
        let mut is_opaque = false;
        for name in names {
            let values = values_of(&next, name);
            if values == values_of(&sent, name) || self.is_set_here(name) || values == [REDACTED] {
                continue;
            }
            if values.iter().any(|value| value.contains(REDACTED)) {
                return Err("holds a credential".into());
            }
            is_opaque |=
                values.iter().any(|value| value.len() > 9 || value.parse::<u32>().is_err())
                    && self.may_be_a_position(name);
            if let Some(change) = self.as_argument(tool, arguments, name, &values) {
                followed.changes.push(change);
                continue;
            }
            // A document may call an integer what the API fills with a token.
            followed.changes.extend(self.position(name).map(Change::without));
            followed.query.extend(values.into_iter().map(|value| (name.clone(), value.to_owned())));
        }
        self.drop_omitted_parameters(&next, is_opaque, &mut followed);

        let kept = pairs(&self.url(context, &changed(arguments, &followed.changes))?);
        match followed.query.iter().find(|(name, _)| !self.may_add(name, &kept)) {
            Some((name, _)) => {
                Err(format!("sets `{}` in a way that this tool cannot", abridged(name, 80)))
            }
            None => Ok(followed),
        }
    }

    fn read_at(
        &self,
        context: &Context,
        arguments: &Arguments,
        url: &str,
    ) -> Option<(Tool, Arguments)> {
        let (api, sent) = (&*self.api.0, self.url(context, arguments).ok()?);
        let target = sent.join(url).ok().filter(|_| url.len() <= LONGEST_URL);
        let target = target.filter(|target| target.origin() == sent.origin())?;
        // Some APIs give a path that is relative to their base URL, and not to the host.
        let from_base = Url::parse(&format!("{}{url}", api.servers.of(self.operation()))).ok();
        let from_base = from_base.filter(|_| url.starts_with('/'));
        [target].into_iter().chain(from_base).find_map(|url| locate::read_at(api, context, &url))
    }

    fn url_of(&self, context: &Context, arguments: &Arguments) -> Option<Url> {
        self.url(context, arguments).ok()
    }
}

impl RestCall {
    /// Another route may be an alias of this one, so its declared paging arguments are taken.
    fn by_alias(&self, tool: &Tool, arguments: &Arguments, next: &Pairs) -> Option<Followed> {
        let rule = self.rule()?;
        let is_of = |slot: &Slot, change: &Change| slot.path.iter().eq(&change.path);
        let usable = next.iter().filter(|(_, value)| !value.contains(REDACTED));
        let changes: Vec<_> = usable
            .filter_map(|(name, value)| self.as_argument(tool, arguments, name, &[value]))
            .filter(|it| rule.positions().chain(rule.sizes.iter()).any(|slot| is_of(slot, it)))
            .collect();
        let moves = rule.positions().any(|slot| changes.iter().any(|it| is_of(slot, it)));
        let changes = rule.positions().map(Change::without).chain(changes).collect();
        moves.then_some(Followed { changes, query: Vec::new() })
    }

    /// Adds the continuation's parameters to the request's URL.
    #[cold]
    pub(super) fn resume(&self, context: &Context, url: &mut String) -> Result<(), Refusal> {
        let sent = Url::parse(url).map(|url| pairs(&url)).unwrap_or_default();
        for (name, value) in context.next_query() {
            // A replica with a newer document may have pinned or declared it.
            if !self.may_add(name, &sent) {
                let message =
                    "The continuation sets a parameter that it may not. Copy `next` whole.";
                return Err(Refusal::invalid(message));
            }
            url.push(if url.contains('?') { '&' } else { '?' });
            url.extend([&*Escape::All.apply(name), "=", &*Escape::All.apply(value)]);
        }
        Ok(())
    }

    fn url(&self, context: &Context, arguments: &Arguments) -> Result<Url, &'static str> {
        let (api, mut row) = (&*self.api.0, self.api.0.rows[self.position].clone());
        // The body may be a large file, and is no part of the URL.
        row.operation.body = None;
        let request =
            api.encode(context, &row, arguments, &api.preview_plan(context, &row.operation));
        let url = request.ok().and_then(|request| Url::parse(&request.url).ok());
        url.ok_or("is a request that this tool refuses")
    }

    fn operation(&self) -> &Operation {
        &self.api.0.rows[self.position].operation
    }

    fn rule(&self) -> Option<&Paging> {
        self.api.0.rows[self.position].definition.paging.as_ref()
    }

    /// Its parameters and its body's members: many frameworks read either from the query.
    fn inputs(&self) -> impl Iterator<Item = &Parameter> {
        let operation = self.operation();
        operation
            .parameters
            .iter()
            .chain(operation.body.iter().flat_map(|body| body.members.iter()))
    }

    /// The argument that says where a page starts, and has this name.
    fn position(&self, name: &str) -> Option<&Slot> {
        self.rule()?.positions().find(|slot| slot.own_name().letters() == letters(name))
    }

    fn may_be_a_position(&self, name: &str) -> bool {
        self.position(name).is_some() || !self.inputs().any(|input| resembles(name, &input.name))
    }

    /// Whether the route, a pin or the credential gives a parameter of this name its value.
    fn is_set_here(&self, name: &str) -> bool {
        let (api, operation) = (&*self.api.0, self.operation());
        let schemes = api.credentials.security.schemes.iter().map(|scheme| &scheme.place);
        let places =
            schemes.chain([operation.credential.as_ref().unwrap_or(&api.credentials.place)]);
        let is_set = |input: &&Parameter| {
            input.source != Source::Argument || input.location == Location::Path
        };
        let is_own = self.inputs().any(|input| *input.name == *name && !is_set(&input));
        let set = self.inputs().filter(is_set).map(|input| input.name.as_str());
        let mut set = set
            .chain(api.pins.iter().map(|(name, _)| name))
            .chain(places.filter_map(|place| place.name.get()));
        !is_own && set.any(|set| resembles(name, set))
    }

    /// Whether a continuation may add this parameter to a request that has those `sent`.
    fn may_add(&self, name: &str, sent: &Pairs) -> bool {
        let is_declared = self.inputs().any(|input| resembles(name, &input.name));
        // `filter[b]` may stand beside `filter[a]`, but nothing may stand in for what is sent.
        let is_sent = |(sent, _): &(String, String)| resembles(name, sent) || resembles(sent, name);
        name.is_ascii()
            && !letters(name).is_empty()
            && !self.is_set_here(name)
            && !sent.iter().any(is_sent)
            && !OVERRIDES.iter().any(|word| resembles(name, word))
            && !names_credential(root(name))
            && (!is_declared || self.position(name).is_some_and(|_| self.is_in_query(name)))
    }

    fn is_in_query(&self, name: &str) -> bool {
        let mut parameters = self.operation().parameters.iter();
        parameters.any(|one| one.location == Location::Query && *one.name == *name)
    }

    /// The change of an argument that sends these values, if the tool takes one.
    fn as_argument(
        &self,
        tool: &Tool,
        arguments: &Arguments,
        name: &str,
        values: &[&str],
    ) -> Option<Change> {
        let named = |name: &str| {
            let mut inputs = self.inputs().filter(|input| input.location == Location::Query);
            inputs.find(|input| input.name.eq_ignore_ascii_case(name))
        };
        let member = name.strip_suffix(']').and_then(|name| name.split_once('['));
        let (path, is_joined): (Vec<&str>, _) = match (named(name), member) {
            (Some(input), _) => (vec![input.key()], input.style != Style::Plain && !input.explode),
            (None, Some((outer, ""))) => (vec![named(outer)?.key()], false),
            (None, Some((outer, inner))) => (vec![named(outer)?.key(), inner], false),
            // A member of an object that is spread over the query.
            (None, None) => {
                let rule = self.rule()?;
                let mut slots = rule.positions().chain(rule.sizes.iter());
                (
                    slots.find(|slot| slot.path.iter().last() == Some(name))?.path.iter().collect(),
                    false,
                )
            }
        };
        let items: Vec<&str> = match values {
            [joined] if is_joined => joined.split(',').collect(),
            _ => values.to_vec(),
        };
        let mut forms = Vec::new();
        for write in [as_scalar, as_string] {
            forms.extend(values.iter().filter(|_| values.len() == 1).map(|value| write(value)));
        }
        for write in [as_scalar, as_string] {
            forms.push(format!(
                "[{}]",
                items.iter().map(|item| write(item)).collect::<Vec<_>>().join(",")
            ));
        }
        let path: Vec<_> = path.into_iter().map(str::to_owned).collect();
        let changes =
            forms.into_iter().map(|form| Change { path: path.clone(), value: Some(form) });
        changes.into_iter().find(|change| {
            let next = changed(arguments, std::slice::from_ref(change));
            // The check may mend a value, and then another would be sent.
            let is_unchanged = |checked: Arguments| checked.get(&path[0]) == next.get(&path[0]);
            tool.validate(next.clone()).is_ok_and(is_unchanged)
        })
    }

    /// Drops the optional arguments that the next URL leaves out, if it has an opaque token: such a
    /// URL is the whole request. A URL with only a page number often omits the filters, so those
    /// are kept.
    fn drop_omitted_parameters(&self, next: &Pairs, is_opaque: bool, followed: &mut Followed) {
        for input in self.operation().parameters.iter() {
            let is_optional = input.location == Location::Query
                && input.source == Source::Argument
                && !input.required;
            let is_named = next.iter().any(|(name, _)| resembles(name, &input.name))
                || followed.changes.iter().any(|change| change.path[0] == input.key());
            if is_optional && !is_named && (is_opaque || self.position(&input.name).is_some()) {
                followed.changes.push(Change { path: vec![input.key().to_owned()], value: None });
            }
        }
    }
}

pub(super) fn route(url: &Url) -> Vec<Vec<u8>> {
    let segments = url.path().trim_end_matches('/').split('/');
    segments.map(|segment| percent_decode_str(segment).collect()).collect()
}

fn pairs(url: &Url) -> Pairs {
    url.query_pairs().into_owned().collect()
}

fn values_of<'a>(pairs: &'a Pairs, name: &str) -> Vec<&'a str> {
    pairs.iter().filter(|(given, _)| given == name).map(|(_, value)| value.as_str()).collect()
}

/// `team` of `team[0]` and of `team.id`.
fn root(name: &str) -> &str {
    name.split(['[', '.']).find(|part| !part.is_empty()).unwrap_or_default()
}

/// Whether some framework reads `name` as `other`, or as a part of it.
fn resembles(name: &str, other: &str) -> bool {
    let other = letters(other);
    letters(name) == other || letters(root(name)) == other
}

/// A number or a boolean, if the text is one as JSON writes it.
fn as_scalar(text: &str) -> String {
    let is_number = text.starts_with(|first: char| first.is_ascii_digit() || first == '-')
        && json::compact(text).is_ok_and(|compact| compact == text);
    if is_number || matches!(text, "true" | "false") { text.to_owned() } else { as_string(text) }
}

fn as_string(text: &str) -> String {
    Value::from(text).to_string()
}
