//! What an answer's headers and its envelope say about the list that it is a page of.

use http::{HeaderMap, HeaderName, header};
use serde_json::Value;

use super::{Change, UNDECLARED, link, slots};
use crate::REDACTED;
use crate::answer::is_routine;
use crate::json::{self, Node, Raw};
use crate::shape::Records;
use toolsmith_tables::paging::{self, Count, Flag, Member, Name};
use toolsmith_tables::{Definition, Effect, Paging, Shaping, Slot};

#[derive(Debug, Default)]
pub(super) struct PageInfo {
    pub url: Option<String>,
    /// The next page's cursor or number, for the arguments that take them.
    pub next: Vec<Change>,
    /// A cursor that is not called the next one.
    pub cursor: Option<Change>,
    /// A member that has an argument's name. It is a cursor, or else the echo of a filter.
    pub namesake: Option<Change>,
    /// The other members that may point to a next page, with their JSON text.
    pub unused: Vec<(Name, String)>,
    /// The answer names a next page, and no argument takes that.
    pub has_stray_next: bool,
    /// The answer has a member or a link for the next page, and it is empty.
    pub is_ended: bool,
    pub has_more: Option<bool>,
    /// The API says that it left records out, which no later page has.
    pub is_partial: bool,
    pub total: Option<u64>,
    /// The largest count that may be of the records, or of something else.
    pub vague_total: u64,
    pub pages: Option<u64>,
    /// Where the answer says that this page is.
    pub number: Option<u64>,
    pub offset: Option<u64>,
}

/// A quick test, which spares most headers the slower splitting of their names into words.
pub(super) fn may_be_paging_header(name: &HeaderName) -> bool {
    !is_routine(name) && has_paging_piece(name.as_str())
}

/// Against a search for each piece, this saves 11% of a plain call's instructions.
fn has_paging_piece(name: &str) -> bool {
    let starts_with_piece = |rest: &[u8]| {
        let pieces: &[&[u8]] = match rest[0] {
            b'c' => &[b"count", b"cursor", b"continu", b"complete", b"content-range"],
            b'l' => &[b"link"],
            b'm' => &[b"more", b"marker"],
            b'n' => &[b"next"],
            b'p' => &[b"page", b"paginat", b"partial"],
            b't' => &[b"total", b"trunc"],
            _ => return false,
        };
        pieces.iter().any(|piece| rest.get(1) == piece.get(1) && rest.starts_with(piece))
    };
    (0..name.len()).any(|at| starts_with_piece(&name.as_bytes()[at..]))
}

impl PageInfo {
    /// `is_record` says that the answer is one record, which holds the list.
    pub(super) fn read(
        headers: &HeaderMap,
        (records, items, is_record): (&Records<'_>, &[Raw<'_>], bool),
        tool: &Definition,
    ) -> Self {
        let rule = tool.paging.as_ref().unwrap_or(&UNDECLARED);
        let list = records.path.last().map(|name| Name::new(name)).unwrap_or_default();
        let (nouns, count) = (Name::of_route(&tool.endpoint).and(&list), items.len() as u64);
        let mut reader = Reader { info: Self::default(), tool, rule, nouns, count };
        reader.headers(headers);

        let members = beside(records.answer, &records.path);
        let has = |names: &[&str]| members.iter().any(|member| member.name.is(names));
        let is_read = tool.effect == Effect::Read;
        let is_envelope = tool.paging.is_some() || is_read && records.place.is_list() && !is_record;
        for member in &members {
            // A record, or what a write made, may have a `total` or a `next` of its own.
            let is_about_list = match member.name.count(&reader.nouns) {
                _ if rule.has_rule() || can_only_page(member) => true,
                _ if member.name.is(&["total"]) => {
                    is_envelope
                        && !member.value.0.contains('.')
                        && !has(&["currency", "subtotal", "tax"])
                }
                Some(Count::Total) => is_envelope || is_read && !member.is_far,
                Some(Count::Pages | Count::Number) => is_envelope || has(&["page", "currentpage"]),
                _ => is_envelope,
            };
            if is_about_list {
                reader.member(member);
            }
        }
        // Each record may have its own cursor.
        let last = items.last().filter(|_| rule.cursor.is_some());
        if let Some(value) = last.and_then(|record| record.get("cursor")) {
            reader.member(&Member { name: Name::new("cursor"), value, is_far: false });
        }
        reader.configured_places(records.answer);
        reader.info
    }
}

fn beside<'a>(answer: Node<'a>, path: &[String]) -> Vec<Member<Raw<'a>>> {
    let members = paging::beside(answer, path).into_iter();
    members
        .map(|Member { name, value, is_far }| Member { name, value: value.raw, is_far })
        .collect()
}

/// A boolean, which APIs also write as a string or, in `more` and `remaining`, as a number.
fn as_flag(name: &Name, value: Raw<'_>) -> Option<bool> {
    let number =
        slots::number(value).filter(|_| name.has(&["more", "has"]) || name.is(&["remaining"]));
    let text = Some(value.0.trim_matches('"')).filter(|text| text.len() <= "false".len());
    number.map(|number| number > 0).or_else(|| text?.to_ascii_lowercase().parse().ok())
}

/// Whether a member is about pages, whatever it lies in.
fn can_only_page(Member { name, value, is_far }: &Member<Raw<'_>>) -> bool {
    let says_more = matches!(name.flag(), Some(Flag::HasMore | Flag::IsCut)) && value.0 == "true";
    let leads_on = name.has(&["next", "continuation"]) && (name.is_cursor() || name.has(&["page"]));
    !is_far && (says_more || leads_on)
}

struct Reader<'a> {
    info: PageInfo,
    tool: &'a Definition,
    rule: &'a Paging,
    /// What the records are called, and how many this page has.
    nouns: Name,
    count: u64,
}

impl Reader<'_> {
    fn headers(&mut self, headers: &HeaderMap) {
        for (name, value) in headers.iter().filter(|(name, _)| may_be_paging_header(name)) {
            let value = String::from_utf8_lossy(value.as_bytes());
            if name == header::LINK {
                for (target, relations) in link::parse(&value) {
                    relations.iter().for_each(|relation| self.relation(relation, target));
                }
            } else if name == header::CONTENT_RANGE && !value.starts_with("bytes") {
                self.info.total = value.rsplit_once('/').and_then(|(_, all)| all.parse().ok());
            } else {
                // A vendor's prefix may come first: `X-WP-Total`.
                let name = name.as_str().strip_prefix("x-").unwrap_or(name.as_str());
                let is_vendor = |word: &str| {
                    !has_paging_piece(word) && !matches!(word, "no" | "per" | "prev" | "previous")
                };
                let own = name.split_once('-').filter(|(first, _)| is_vendor(first));
                let own = own.filter(|(first, _)| first.len() <= 4).map_or(name, |(_, own)| own);
                let name = Name::new(own);
                // Headers count many things, such as the caller's requests.
                if name.count(&self.nouns) == Some(Count::Vague) && !name.has(&["total"]) {
                    continue;
                }
                let text = Value::from(&*value).to_string();
                self.member(&Member { name, value: Raw(&text), is_far: false });
                // A header may hold a whole envelope.
                let object = json::compact(&value).unwrap_or_default();
                paging::beside(Raw(&object), &[]).iter().for_each(|member| self.member(member));
            }
        }
    }

    fn relation(&mut self, relation: &str, target: &str) {
        match relation {
            "next" if !target.is_empty() => drop(self.info.url.get_or_insert(target.to_owned())),
            "prev" | "previous" | "first" | "last" => self.info.is_ended = true,
            _ => {}
        }
    }

    fn member(&mut self, member: &Member<Raw<'_>>) {
        let Member { name, value, is_far } = member;
        if let Some(is_set) = as_flag(name, *value) {
            self.flag(name, is_set);
        } else if name.has(&["links"]) && value.is_list() {
            for link in value.items() {
                let text = |name| link.get(name).and_then(Raw::as_str);
                let target = text("href").or_else(|| text("url")).unwrap_or_default();
                let relation = text("rel").or_else(|| text("relation"));
                self.relation(&relation.unwrap_or_default(), &target);
            }
        } else if !name.looks_back() && !self.next_pointer(name, *value) {
            match slots::number(*value) {
                Some(number) => self.number(name, number, *is_far),
                None => self.text(name, *value),
            }
        }
    }

    fn flag(&mut self, name: &Name, is_set: bool) {
        let info = &mut self.info;
        // Where flags disagree, the one that says "more" wins.
        let mut say = |has_more| info.has_more = info.has_more.max(Some(has_more));
        match (name.flag(), is_set) {
            (Some(Flag::HasMore), _) => say(is_set),
            (Some(Flag::IsLast), _) => say(!is_set),
            (Some(Flag::IsDone), false) | (Some(Flag::IsCut), true) => say(true),
            (Some(Flag::IsDone), true) => info.is_ended = true,
            (Some(Flag::IsPartial), true) => info.is_partial = true,
            _ => {}
        }
    }

    fn number(&mut self, name: &Name, number: u64, is_far: bool) {
        let info = &mut self.info;
        let is_like = |slot: &Slot| slot.own_name() == *name;
        match name.count(&self.nouns) {
            _ if self.rule.offset.iter().any(is_like) => info.offset = Some(number),
            _ if self.rule.page.iter().any(is_like) => info.number = Some(number),
            Some(Count::Number) => info.number = info.number.or(Some(number)),
            Some(Count::Pages) => info.pages = info.pages.max(Some(number)),
            // The echo of a page's size is no total.
            Some(_) if self.rule.sizes.iter().any(is_like) => {
                info.vague_total = info.vague_total.max(number * u64::from(name.has(&["total"])));
            }
            Some(Count::TotalOrPage) if number <= self.count => {}
            Some(Count::Total | Count::TotalOrPage) if !is_far => {
                info.total = info.total.max(Some(number));
            }
            Some(_) => info.vague_total = info.vague_total.max(number),
            None if name.has(&["next"]) => self.text(name, Raw(&format!("\"{number}\""))),
            None => {}
        }
    }

    /// Reads a member whose name says that it points to the next page. Returns whether this is one.
    fn next_pointer(&mut self, name: &Name, value: Raw<'_>) -> bool {
        let rule = self.rule;
        let rest = name.without(&["next"]);
        let named = rule.positions().find(|slot| slot.own_name() == rest);
        let is_next = name.is_next(&self.nouns) || named.is_some() && rest != *name;
        let takes_after = rule.cursor.as_ref().is_some_and(|it| it.own_name().has(&["after"]));
        let is_cursor = named.is_some() && named == rule.cursor.as_ref()
            // Relay's `startCursor` is of a page's first record.
            || name.is_cursor() && !name.has(&["start", "current"])
            || rule.cursor.is_some() && name.is(&["after"])
            || takes_after && name.is(&["lastid"]);
        if !is_next && !is_cursor {
            return false;
        }
        let is_hollow = value.is_object() && value.entries().all(|(_, inner)| means_no_next(inner));
        if means_no_next(value) || is_hollow {
            self.info.is_ended = true;
        } else if let Some(url) = value.as_str().filter(|text| is_url(name, text)) {
            self.info.url.get_or_insert(url.into_owned());
        } else if is_next || name.has(&["next"]) {
            let other = || slots::find(self.tool, &rest).filter(|_| rest.is_cursor());
            match named.cloned().or_else(other).or_else(|| self.argument_for(name, value)) {
                Some(slot) if fits(&slot, value) => self.go_to(Change::to(&slot, value)),
                _ if value.is_object() => self.info.has_stray_next = true,
                _ => {
                    self.info.has_stray_next = true;
                    self.info.unused.push((name.clone(), value.0.to_owned()));
                }
            }
        } else {
            match rule.cursor.as_ref().or(rule.after.as_ref()) {
                Some(slot) if fits(slot, value) => {
                    self.info.cursor.get_or_insert(Change::to(slot, value));
                }
                // An object's members were read one by one.
                _ if value.is_object() && value.entries().any(|(_, it)| it.0 == "false") => {}
                _ => self.info.unused.push((name.clone(), value.0.to_owned())),
            }
        }
        true
    }

    /// The argument that takes the next page's value, when the member is not named after one.
    fn argument_for(&self, name: &Name, value: Raw<'_>) -> Option<Slot> {
        let rule = self.rule;
        let counter = match () {
            () if name.is_cursor() => None,
            () if name.has(&["offset", "start"]) => rule.offset.as_ref(),
            () if name.has(&["page", "number"]) => rule.page.as_ref(),
            () => None,
        };
        let counter = counter
            .filter(|slot| slots::number(value).is_some() || slot.text && rule.cursor.is_none());
        counter.or(rule.cursor.as_ref()).or(rule.after.as_ref()).cloned()
    }

    fn go_to(&mut self, change: Change) {
        if self.info.next.iter().all(|known| known.path != change.path) {
            self.info.next.push(change);
        }
    }

    /// A member whose name says nothing may still be a cursor.
    fn text(&mut self, name: &Name, value: Raw<'_>) {
        let Some(text) = value.as_str().filter(|text| is_token(text)) else { return };
        let is_about_call = name.has(&["request", "trace", "correlation", "etag", "version"])
            || name.is(&["id", "url", "uri", "href", "link", "path", "context", "type", "kind"])
            || name.has(&["last"]) && is_url(name, &text);
        if is_about_call {
            return;
        }
        let namesake = || slots::find(self.tool, &name.without(&["next"]));
        match self.rule.cursor.is_none().then(namesake).flatten() {
            Some(slot) => drop(self.info.namesake.get_or_insert(Change::to(&slot, value))),
            None if is_time(&text) => {}
            None => self.info.unused.push((name.clone(), value.0.to_owned())),
        }
    }

    /// Reads the places that the config states, which override what was guessed from names.
    fn configured_places(&mut self, answer: Node<'_>) {
        let (rule, info) = (self.rule, &mut self.info);
        let at =
            |place: &str| Some(answer.at(&Shaping::steps(place)?).map_or(Raw("null"), |it| it.raw));
        if let Some(url) = at(&rule.next_url) {
            info.url = url.as_str().filter(|url| !url.is_empty()).map(String::from);
            (info.next, info.is_ended) = (Vec::new(), info.url.is_none());
        }
        if let Some((cursor, slot)) = at(&rule.next_cursor).zip(rule.cursor.as_ref()) {
            (info.cursor, info.is_ended) = (None, means_no_next(cursor));
            info.has_stray_next = !info.is_ended && !fits(slot, cursor);
            let is_usable = !info.is_ended && !info.has_stray_next;
            info.next = Vec::from_iter(is_usable.then(|| Change::to(slot, cursor)));
        }
        if !rule.after_field.is_empty() {
            (info.next, info.has_stray_next) = (Vec::new(), false);
        }
        info.has_more = at(&rule.has_more).map_or(info.has_more, |flag| flag.0.parse().ok());
        info.total = at(&rule.total).map_or(info.total, slots::number);
        info.pages = at(&rule.total_pages).map_or(info.pages, slots::number);
    }
}

/// How APIs write that there is no next page.
fn means_no_next(value: Raw<'_>) -> bool {
    matches!(value.0, "null" | "\"\"" | "0" | "\"0\"" | "-1" | "[]")
}

/// Whether the argument can take this value. A cursor from which a credential was redacted no
/// longer works, and a text argument takes no object or list.
pub(super) fn fits(slot: &Slot, value: Raw<'_>) -> bool {
    !value.0.contains(REDACTED) && !(slot.text && (value.is_object() || value.is_list()))
}

/// A leading slash is not taken as a sign of a URL, since a cursor in base64 may start with one.
pub(super) fn is_url(name: &Name, text: &str) -> bool {
    name.has(&["url", "uri", "link", "href", "path"])
        || ["http://", "https://"].iter().any(|start| text.starts_with(start))
        || text.split_once('?').is_some_and(|(_, query)| query.contains('='))
}

/// Whether text looks like an opaque token, and not like a word or a sentence.
fn is_token(text: &str) -> bool {
    const LONGEST_WORD: usize = 15;
    let is_odd = |letter: char| letter.is_ascii_digit() || letter == '=';
    !text.contains(' ') && (text.len() > LONGEST_WORD || text.contains(is_odd))
}

/// Whether text starts with a date of RFC 3339.
fn is_time(text: &str) -> bool {
    matches!(text.as_bytes(), [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, ..])
}
