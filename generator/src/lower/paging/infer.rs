//! Tells the arguments that page by their words, their types and what the answer holds.

use toolsmith_runtime::tables::paging::{Flag, Member, Name};
use toolsmith_runtime::tables::{Paging, Slot};

use super::arguments::Argument;
use crate::lower::answers::Schema;

/// What may stand beside the word that says what an argument is for.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "page", "paging", "pagination", "number", "num", "no", "nr", "of", "index", "idx", "at",
    "position", "current", "start", "starting", "max", "maximum", "result", "query", "search", "x",
];
#[rustfmt::skip]
const AFTERS: [&str; 9] = [
    "startingafter", "startafter", "afterid", "idafter", "pageafter", "after", "sinceid", "lastid",
    "maxid",
];
#[rustfmt::skip]
const BEFORES: [&str; 7] =
    ["endingbefore", "endbefore", "beforeid", "idbefore", "pagebefore", "before", "maxid"];
/// Each of these may say where a page starts, and may mean other things.
#[rustfmt::skip]
const LOOSE: &[&str] = &[
    "after", "next", "token", "from", "start", "since", "before", "position", "first", "begin",
    "resume", "until",
];

/// An operation, as far as paging goes.
pub(super) struct Evidence<'a, 'b> {
    pub arguments: Vec<&'a Argument<'b>>,
    pub envelope: &'a [Member<Schema<'b>>],
    /// What its records are called.
    pub nouns: &'a Name,
    /// The document says that its answer holds a list, or that it has a `Link`.
    pub is_list: bool,
    pub has_link: bool,
}

impl<'a, 'b> Evidence<'a, 'b> {
    pub(super) fn rule(&self) -> Paging {
        let sizes: Vec<_> = self.all(|it| self.is_size(it)).collect();
        let cursor = self.cursor();
        let is_free = |it: &Argument<'_>| {
            cursor.iter().chain(&sizes).all(|taken| taken.slot != it.slot)
                // What a cursor has replaced may no longer work.
                && !(cursor.is_some() && it.says(&["deprecated"]))
        };
        let is_sized = !sizes.is_empty();
        let page = self.first(|it| is_free(it) && self.is_page(it, is_sized));
        let offset = self.first(|it| is_free(it) && self.is_offset(it)).or_else(|| {
            let is_alone = cursor.is_none() && page.is_none();
            let is_counted = is_sized || self.declares(|it| it.name.count(self.nouns).is_some());
            self.first(|it| is_alone && is_counted && is_free(it) && self.may_be_offset(it))
        });

        // A cursor that is a record's id also works with no cursor in the answer.
        let has_more = self.declares(|it| it.name.flag() == Some(Flag::HasMore));
        let is_alone = page.is_none() && offset.is_none() && cursor.is_none();
        let takes_ids = |it: &Argument<'_>| {
            let is_last_id = !is_free(it) && self.declares(|it| it.name.is(&["lastid"]));
            (is_last_id || is_alone && (is_sized || has_more || self.is_list)) && !it.is_time()
        };
        let named = |names: &[&str], fits: &dyn Fn(&Argument<'_>) -> bool| {
            names.iter().find_map(|name| self.first(|it| it.name.is(&[name]) && fits(it)))
        };
        let after = named(&AFTERS, &takes_ids)
            .or_else(|| named(&["since"], &|it| takes_ids(it) && it.says(&[" id "])));
        let before =
            after.and_then(|after| named(&BEFORES, &|it| it.slot != after.slot && !it.is_time()));

        let slot = |argument: Option<&Argument<'_>>| argument.map(|it| it.slot.clone());
        let is_told = |member: &Member<Schema<'_>>| {
            let is_like = |it: &Argument<'_>| it.name == member.name.without(&["next"]);
            member.name.is_next(self.nouns) && !member.value.allows("boolean")
                || cursor.is_some_and(|cursor| member.name.is_cursor() || is_like(cursor))
        };
        let mut rule = Paging {
            cursor: slot(cursor),
            after: slot(after),
            before: slot(before),
            forward: after.is_some_and(|it| it.name.has(&["start", "starting", "page"])),
            page: slot(page),
            offset: slot(offset),
            first_offset: offset.map_or(0, Argument::first_offset),
            sizes: sizes.iter().map(|size| size.slot.clone()).collect::<Vec<Slot>>().into(),
            default_size: sizes.iter().find_map(|size| size.default()).unwrap_or_default(),
            link: self.has_link || cursor.is_some_and(is_from_link),
            declares_next: self.declares(is_told),
            ..Paging::EMPTY
        };
        if rule.positions().next().is_none() {
            let is_loose = |it: &Argument<'_>| {
                // With no sign of more, a bound in time is a filter.
                it.name.has(LOOSE)
                    && it.name.without(LOOSE).is_only(&["id", "key", "name"], self.nouns)
                    && (has_more || rule.has_rule() || is_sized && !it.is_time())
            };
            // With no size beside it, only a bare name is a sign.
            let is_bare = |it: &Argument<'_>| {
                it.name.is(&["start", "from", "after", "since", "position"]) && !it.is_time()
                    || it.counts() && it.name.is(&["p", "pg", "first", "index", "batch", "chunk"])
            };
            let is_unruled = |it: &Argument<'_>| {
                is_free(it)
                    && (is_loose(it)
                        || self.may_be_list() && is_bare(it)
                        || it.says(&["for pagination", "next page", "to paginate"]))
            };
            rule.unruled =
                self.all(is_unruled).map(|it| it.slot.clone()).collect::<Vec<_>>().into();
        }
        rule
    }

    /// Whether the answer declares a member that is named like an argument, and may be a cursor.
    pub(super) fn has_namesake(&self) -> bool {
        let is_like = |it: &Argument<'_>, member: &Member<Schema<'_>>| {
            it.slot.text && it.name == member.name && member.value.allows("string")
        };
        self.is_list && self.first(|it| self.declares(|member| is_like(it, member))).is_some()
    }

    /// Whether the answer is a list, or the document does not say what it is.
    fn may_be_list(&self) -> bool {
        self.is_list || self.envelope.is_empty()
    }

    /// Whether it is a number whose name ends in `word`, whatever it counts: `albumOffset`.
    fn ends_in(&self, it: &Argument<'_>, word: &str) -> bool {
        let is_last = it.name == it.name.without(&[word]).and(&Name::new(word));
        is_last && it.counts() && self.may_be_list() && !is_measure(it)
    }

    fn all(&self, test: impl Fn(&Argument<'_>) -> bool) -> impl Iterator<Item = &'a Argument<'b>> {
        self.arguments.iter().copied().filter(move |it| it.is_scalar() && test(it))
    }

    fn first(&self, test: impl Fn(&Argument<'_>) -> bool) -> Option<&'a Argument<'b>> {
        self.all(test).next()
    }

    fn declares(&self, test: impl Fn(&Member<Schema<'_>>) -> bool) -> bool {
        self.envelope.iter().any(test)
    }

    /// Whether its name has one of `words`, and nothing that would give it another meaning.
    fn is_about(&self, argument: &Argument<'_>, words: &[&str]) -> bool {
        argument.name.has(words) && argument.name.without(words).is_only(FILLERS, self.nouns)
    }

    fn is_size(&self, it: &Argument<'_>) -> bool {
        #[rustfmt::skip]
        const WORDS: &[&str] =
            &["limit", "per", "size", "len", "length", "count", "top", "take", "batch", "keys"];
        let is_bound = it.name.has(&["max", "maximum", "num", "number", "rows"])
            && !it.name.is(&["number", "num"])
            && it.name.is_only(&["max", "maximum", "num", "number", "of"], self.nouns);
        // Relay's `first` is a size, and goes with `after`.
        if it.name.is(&["first"]) {
            return self.first(|it| it.name.is(&["after"])).is_some();
        }
        // `albumCount` goes with `albumOffset`.
        let partner = it.name.without(&["count", "limit"]).and(&Name::new("offset"));
        let is_paired =
            it.name.has(&["count", "limit"]) && self.first(|it| it.name == partner).is_some();
        self.is_about(it, WORDS) && !it.name.is(&["batch", "keys", "length"])
            || is_bound
            || is_paired
    }

    fn is_page(&self, it: &Argument<'_>, is_sized: bool) -> bool {
        let bounds = ["max", "maximum", "min", "per", "last", "end", "to"];
        (self.is_about(it, &["page"]) || self.ends_in(it, "page")) && !it.name.has(&bounds)
            || it.counts() && (is_sized && it.name.is(&["p", "pg"]) || it.says(&["page number"]))
    }

    fn is_offset(&self, it: &Argument<'_>) -> bool {
        let starts = ["start", "starting", "from", "first", "begin"];
        let is_start = self.is_about(it, &starts)
            && it.name.has(&["index", "at", "position", "result", "record", "row", "item"]);
        let is_paired = |size: &Argument<'_>| {
            size.name.has(&["count", "limit"])
                && size.name.without(&["count", "limit"]) == it.name.without(&["offset"])
        };
        !it.is_time()
            && (self.is_about(it, &["offset", "skip"])
                || it.name.is(&["skipcount"])
                || self.ends_in(it, "offset")
                || is_start
                    && (it.counts() || it.name.has(&["index"]) || !it.schema.is_described())
                || it.name.has(&["offset"]) && self.first(is_paired).is_some()
                || it.counts() && it.says(&["number of"]) && it.says(&["to skip"]))
    }

    fn may_be_offset(&self, it: &Argument<'_>) -> bool {
        it.name.is(&["start", "from", "first", "index", "begin", "position"])
            && it.counts()
            && !it.says(&["id "])
    }

    fn cursor(&self) -> Option<&'a Argument<'b>> {
        let member =
            |name: &Name| self.envelope.iter().find(|it| it.name == *name).map(|it| &it.value);
        let gives_token = self.declares(|Member { name, value, .. }| {
            let is_url = name.has(&["url", "uri", "link", "href"])
                || value.keyword("format").is_some_and(|format| format == "uri" || format == "url");
            let leads_on = name.is_next(self.nouns) || name.is_cursor() || name.is(&["after"]);
            leads_on && !is_url && !value.allows("boolean")
        });
        let by_answer = |it: &Argument<'_>| {
            let is_named_next = ["next", "next page"]
                .iter()
                .any(|next| member(&Name::new(next).and(&it.name)).is_some());
            if self.is_page(it, false) || self.is_offset(it) {
                // As a string, either may be a token.
                let is_echoed = member(&it.name).is_some_and(|echo| echo.allows("string"));
                let is_token = is_named_next || is_echoed || it.says(&["cursor", "token"]);
                return is_token && (it.schema.allows("string") || !it.is_number());
            }
            // A `next` that is a URL has `start=20` in it, and one that is a number is the value.
            let is_offset = self.may_be_offset(it)
                && member(&Name::new("next")).is_none_or(|next| next.allows("string"));
            let is_loose = it.name.without(&["page", "key"]).is(&LOOSE[..6]);
            let is_said = it.says(&["cursor", "pagination token", "continuation token"]);
            is_named_next && !self.is_size(it)
                || is_from_link(it) && it.name.has(&["after"])
                || (is_loose || is_said && it.slot.text && !it.name.looks_back())
                    && gives_token
                    && !it.is_time()
                    && !is_offset
                    && !self.is_size(it)
        };
        let mut named = self.arguments.iter().copied();
        let is_choice =
            |it: &Argument<'_>| it.schema.allows("boolean") || it.schema.keyword("enum").is_some();
        // An object with a cursor in it is not the cursor.
        let wraps = |it: &Argument<'_>| it.schema.has_members();
        named
            .find(|it| it.name.is_cursor() && !is_choice(it) && !wraps(it))
            .or_else(|| self.first(|it| it.name.has(LOOSE) && by_answer(it)))
            .or_else(|| self.first(by_answer))
            .or_else(|| self.arguments.iter().copied().find(|it| it.name.is_cursor() && wraps(it)))
    }
}

fn is_from_link(argument: &Argument<'_>) -> bool {
    argument.says(&["link header", "`link`"])
}

/// An offset in time or in bytes.
fn is_measure(argument: &Argument<'_>) -> bool {
    argument.name.has(&[
        "time", "timezone", "tz", "zone", "utc", "gmt", "byte", "bytes", "hour", "day", "days",
        "week", "month", "year", "date",
    ])
}
