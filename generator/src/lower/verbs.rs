//! The verbs in an operation's name, which is its operationId, its path or its summary.

use heck::ToSnakeCase;
use toolsmith_runtime::Effect;

/// What a verb says that a call does, from the mildest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Meaning {
    Reads,
    Adds,
    Changes,
    Deletes,
}

const READS: &str = "get list search find fetch read retrieve show describe query count filter \
    download export lookup view inspect info watch head";
/// These ask about an action, and do not take it.
const ASKS: &str = "preview validate check is has can simulate estimate status history";
const ADDS: &str = "create add insert append register invite clone fork duplicate";
const CHANGES: &str = "update set edit modify patch put upsert replace overwrite rename move send \
    submit upload import enable disable activate deactivate start stop restart reboot shutdown kill \
    reset cancel approve reject assign unassign subscribe unsubscribe logout rotate regenerate \
    trigger execute save mark flush publish unpublish suspend pause resume restore merge archive \
    unarchive lock unlock block unblock ban unban change star unstar like unlike follow unfollow \
    vote upvote downvote favorite unfavorite mute unmute pin unpin toggle refresh sync reload \
    rescan reindex rebuild renew resend retry rerun abort close reopen join leave grant deny \
    promote demote deploy install upgrade rollback revert undo redeem refund pay charge transfer \
    copy store write increment decrement attach detach connect disconnect link unlink invalidate \
    dismiss acknowledge signout logoff";
const DELETES: &str = "delete remove destroy purge prune revoke erase wipe uninstall terminate \
    truncate clear drop expunge deregister unregister";
/// As often a thing as an action: `upload_list`, `query_delete`, `GET /archive`.
const NOUNS: &str = "list search query count filter download export lookup view info watch head \
    check status history register invite clone fork duplicate patch upload import trigger \
    resume restore merge archive lock block ban drop change star like follow vote favorite mute \
    pin toggle refresh sync reload rescan reindex rebuild retry close join leave grant deny deploy \
    install upgrade rollback refund pay charge transfer copy store write increment attach connect \
    link";
/// Of those, the ones that are a thing when they stand alone: `GET /archive`, but not `GET /star`.
const THINGS: &str = "register invite clone fork duplicate patch upload import trigger resume \
    merge archive lock block ban change grant refund charge transfer store link";
/// After a word that may be a noun, these show that it is one: `refreshStatus`, `dropOffPoints`.
const HEADS: &str = "state log logs details detail stats statistics summary progress result results \
    report url uri id by of for off down type types options settings config rate policy notes errors";
/// At the end of a path these name a page or a thing: `GET /posts/1/edit`, `GET /system/update`.
const PAGES: &str = "edit update set create add";

#[derive(Clone, Copy, Debug)]
pub(super) struct Verb {
    pub word: &'static str,
    pub meaning: Meaning,
}

impl Verb {
    /// In the name of a read, a word that may be a noun is no sign of a change.
    pub(super) fn of(word: &str, is_read: bool) -> Option<Self> {
        let lists = [
            (READS, Meaning::Reads),
            (ASKS, Meaning::Reads),
            (ADDS, Meaning::Adds),
            (CHANGES, Meaning::Changes),
            (DELETES, Meaning::Deletes),
        ];
        let (word, meaning) = lists.into_iter().find_map(|(list, meaning)| {
            Some((list.split(' ').find(|listed| *listed == word)?, meaning))
        })?;
        let is_noun = is_read && meaning != Meaning::Reads && holds(NOUNS, word);
        (!is_noun).then_some(Self { word, meaning })
    }

    pub(super) fn may_be_noun(self) -> bool {
        holds(NOUNS, self.word)
    }

    pub(super) fn only_asks(self) -> bool {
        holds(ASKS, self.word)
    }

    /// As a POST, an export or a download often starts a job, and a check records its result.
    pub(super) fn plainly_reads(self) -> bool {
        holds(READS, self.word) && !holds("export download watch", self.word)
    }

    pub(super) fn may_name_a_page(self) -> bool {
        holds(PAGES, self.word)
    }

    /// Whether it may be an HTTP method, or what a framework calls one, and so say nothing more.
    pub(super) fn may_echo_the_method(self) -> bool {
        holds("get list read retrieve create", self.word)
    }
}

impl Meaning {
    pub(super) fn effect(self) -> Effect {
        match self {
            Self::Reads => Effect::Read,
            Self::Adds | Self::Changes => Effect::Write,
            Self::Deletes => Effect::Delete,
        }
    }
}

pub(super) fn holds(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// A name as words in lower case.
#[derive(Debug, Default)]
pub(super) struct Name {
    words: Vec<String>,
    /// Whether the operation's method is a read's.
    is_read: bool,
}

impl Name {
    pub(super) fn new(text: &str, is_read: bool) -> Self {
        let words = text.to_snake_case();
        let words = words.split('_').filter(|word| !word.is_empty());
        Self { words: words.map(str::to_owned).collect(), is_read }
    }

    /// A summary's first word is its verb or nothing is, and it may be `Creates`.
    pub(super) fn of_summary(summary: &str) -> Option<Self> {
        let mut name = Self::new(summary.lines().next()?, false);
        for word in &mut name.words {
            if word.strip_suffix('s').is_some_and(|stem| Verb::of(stem, false).is_some()) {
                word.pop();
            }
        }
        Verb::of(name.words.first()?, false)?;
        // A later word of a sentence is its object.
        name.words.push(String::new());
        Some(name)
    }

    pub(super) fn is_one_word(&self) -> bool {
        self.words.len() == 1
    }

    /// `fetchCoverFromURL` has the server get something, most likely to keep it.
    pub(super) fn fetches_from_elsewhere(&self) -> bool {
        self.has("fetch retrieve") && self.has("url uri link remote")
    }

    /// Whether one of its words is among these.
    pub(super) fn has(&self, list: &str) -> bool {
        self.words.iter().any(|word| holds(list, word))
    }

    pub(super) fn last_word(&self) -> Option<Verb> {
        Verb::of(self.words.last()?, self.is_read)
    }

    /// The name's verb, or the strongest of those that it joins, as `findAndDelete` does.
    pub(super) fn verb(&self) -> Option<Verb> {
        let joined = self.words.windows(2).filter(|pair| holds("and or", &pair[0]));
        let joined = joined.filter_map(|pair| Verb::of(&pair[1], self.is_read));
        joined.chain([self.main_verb()?]).max_by_key(|verb| verb.meaning)
    }

    /// The change that a read's name starts with, in a word that may be a noun: `dropDatabase`.
    pub(super) fn doubtful_change(&self) -> Option<Verb> {
        let (first, rest) = self.words.split_first()?;
        let is_head = |word: &String| holds(HEADS, word) || super::summary::reads(word);
        let is_noun = rest.iter().any(is_head) || rest.is_empty() && holds(THINGS, first);
        Verb::of(first, false).filter(|verb| verb.may_be_noun() && !is_noun)
    }

    /// The first verb, as in `getDeleteProtection`, unless it is a noun before the real one.
    fn main_verb(&self) -> Option<Verb> {
        let verbs = self.words.iter().enumerate();
        let mut verbs =
            verbs.filter_map(|(position, word)| Some((position, Verb::of(word, self.is_read)?)));
        // In `scale_set_delete` it is a noun.
        let (position, first) =
            verbs.find(|(position, verb)| *position == 0 || verb.word != "set")?;
        if self.is_read {
            // `system_update_view` and `soft_delete_list` read.
            let later_read =
                verbs.map(|(_, verb)| verb).find(|verb| verb.meaning == Meaning::Reads);
            return later_read.filter(|_| position > 0).or(Some(first));
        }
        let may_be_noun = holds(NOUNS, first.word) && (position, first.word) != (0, "patch")
            || position > 0 && first.word == "update";
        let last = self.last_word().filter(|last| may_be_noun && !holds(NOUNS, last.word));
        last.or(Some(first))
    }
}
