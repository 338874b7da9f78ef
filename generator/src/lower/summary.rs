//! What an operation's summary and description say that a call does.

use super::prose;
use super::verbs::{Meaning, Verb, holds};
use crate::normalise::Operation;

/// The characters of a description that are read.
const MAX_READ: usize = 600;
/// What may stand before a sentence's verb: "This endpoint will also delete".
const LEAD_INS: &str = "this the endpoint method operation call route request api action function \
    service it will also then can be used use is to allows allow lets you deprecated beta";
/// These follow a verb, and seldom a noun.
const OBJECTS: &str = "a an the this these those all any each every one it its them their your my";
/// These are followed by an object too, and are no verbs.
const NOT_VERBS: &str = "a about after all also and are as at before both but by during for from \
    given how if in is not note of on once only or over since than that to unless upon use uses \
    using was what when where whether while with within without see has have requires";
/// Verbs that a sentence has for a read, beside those that a name has.
const TELLS: &str = "return provide give display obtain gather collect enumerate browse load look \
    stream serve render print output dump report respond yield expose present represent contain \
    include indicate tell determine calculate compute compare verify test ping poll resolve \
    request access redirect discover detect identify locate suggest autocomplete summarize \
    summarise aggregate analyze analyse evaluate extract convert translate parse format decode \
    encode explain examine explore review monitor measure select scan match grab pull receive \
    wait listen iterate paginate introspect perform run generate build produce open proxy support \
    accept take work behave predict recommend rank sort group trace confirm ask answer echo \
    demonstrate detail define specify offer deliver reveal track tail peek probe visualize";
/// These change something in a name, but a sentence also has them for making or giving an answer.
const LOOSE: &str = "execute send";
/// Said of a read, these tell how its answer is put together: "Follows a relation".
const GATHERS: &str = "follow join link connect merge attach";

/// The sentences of an operation's summary and description, as words in lower case.
pub(super) struct Summary {
    /// The first sentence of each text.
    openings: Vec<Vec<String>>,
    later: Vec<Vec<String>>,
}

impl Summary {
    pub(super) fn of(operation: &Operation<'_>) -> Self {
        let mut this = Self { openings: Vec::new(), later: Vec::new() };
        let Ok(request) = &operation.request else { return this };
        for text in request.typed.summary.iter().chain(&request.typed.description) {
            let text = prose::plain(text, MAX_READ);
            let lines = text.split(". ").flat_map(str::lines);
            let mut sentences = lines.map(words).filter(|words| !words.is_empty());
            this.openings.extend(sentences.next());
            this.later.extend(sentences);
        }
        this
    }

    /// Whether a text opens with a verb that reads.
    pub(super) fn says_it_reads(&self) -> bool {
        self.openings.iter().any(|words| reads(&words[0]))
    }

    /// The change that the first text opens with, unless that word may be a noun.
    pub(super) fn opening(&self) -> Option<Verb> {
        let words = self.openings.first()?;
        let is_trial = words.iter().any(|word| holds("example sample preview", word));
        let verb = change(&words[0]).filter(|verb| !verb.may_be_noun() || acts(words));
        // "Updates since a date"
        let is_plural = words[0].ends_with('s')
            && words.get(1).is_none_or(|next| holds("since of for in by from on to", next));
        verb.filter(|_| !is_trial && !is_plural)
    }

    /// The strongest change that the texts plainly state: "Deletes the user", "Returns a message
    /// and marks it as read". "Create a token first" may be advice to the reader, so it counts only
    /// as an opening, and not in an operation that `is_called_a_read`.
    pub(super) fn stated_change(&self, is_called_a_read: bool) -> Option<Meaning> {
        let is_about_the_call = |words: &&Vec<String>| words[0].ends_with('s');
        let openings = (self.openings.iter())
            .filter(|words| !is_called_a_read || is_about_the_call(words) || reads(&words[0]));
        let later = (self.later.iter().filter(is_about_the_call))
            .filter(|words| !change(&words[0]).is_some_and(Verb::may_be_noun));
        let clauses = openings.chain(later).flat_map(|words| {
            // The verbs of one subject have one form.
            let is_third_person = words[0].ends_with('s');
            let joined = joined(words).filter(move |clause| {
                (reads(&words[0]) || change(&words[0]).is_some())
                    && clause[0].ends_with('s') == is_third_person
            });
            joined.chain([words.as_slice()])
        });
        let verbs = clauses.filter(|clause| acts(clause)).filter_map(|clause| change(&clause[0]));
        let is_about_the_answer = |verb: &Verb| is_called_a_read && holds(GATHERS, verb.word);
        verbs.filter(|verb| !is_about_the_answer(verb)).map(|verb| verb.meaning).max()
    }

    /// Whether a text opens with some verb that is not known to read: "Exchanges a code".
    pub(super) fn opens_with_other_verb(&self) -> bool {
        self.openings.iter().any(|words| {
            let first = words[0].as_str();
            let is_word = first.bytes().all(|byte| byte.is_ascii_lowercase());
            let is_verb = acts(words) && !holds(NOT_VERBS, first) && !first.ends_with("ly");
            is_word && is_verb && !reads(first) && !stems(first).any(|stem| holds(LOOSE, stem))
        })
    }

    /// Whether any clause starts with a word that may be a change.
    pub(super) fn hints_at_a_change(&self) -> bool {
        let openings = self.openings.iter().map(Vec::as_slice).filter(|words| !reads(&words[0]));
        let joined = self.openings.iter().chain(&self.later).flat_map(|words| joined(words));
        self.stated_change(false).is_some()
            || openings
                .chain(joined.filter(|clause| acts(clause) || is_third_person(clause)))
                .any(|clause| change(&clause[0]).is_some())
    }
}

/// A sentence from its verb on.
fn words(sentence: &str) -> Vec<String> {
    let words = sentence.split(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
    let mut words: Vec<_> =
        words.filter(|word| word.contains(char::is_alphanumeric)).map(str::to_lowercase).collect();
    // "Enables an app to find" is about finding, and "Asks the server to start" about starting.
    let permits = words.iter().take(4).position(|word| holds("enables allows permits", word));
    let permits = permits.or(words.windows(2).take(3).position(|pair| pair == ["server", "to"]));
    if let Some(to) = permits.and(words.iter().take(10).position(|word| word == "to")) {
        words.drain(..=to);
    }
    let mut lead = words.iter().take_while(|word| holds(LEAD_INS, word)).count();
    // "The update history" has no verb.
    if lead == 1 && holds("the this", &words[0]) {
        lead = 0;
    }
    let is_about_the_call = lead > 0 && holds("this it will also", &words[0]);
    words.drain(..lead);
    // "This will delete" says what "Deletes" does.
    if let Some(verb) = words.first_mut().filter(|verb| is_about_the_call && !verb.ends_with('s')) {
        verb.push('s');
    }
    words
}

/// What follows each `and` or `then`.
fn joined(words: &[String]) -> impl Iterator<Item = &[String]> {
    (1..words.len()).filter(|&at| holds("and then or also", &words[at - 1])).map(|at| &words[at..])
}

/// Whether a clause's first word has an object, and so is a verb.
fn acts(clause: &[String]) -> bool {
    clause.get(1).is_some_and(|next| holds(OBJECTS, next) || next == "that")
}

/// "Enables queries" tells what is possible, and not what is done.
fn is_third_person(clause: &[String]) -> bool {
    clause[0].ends_with('s') && clause[0] != "enables"
}

/// A word, and what it would be without the ending of the third person.
fn stems(word: &str) -> impl Iterator<Item = &str> {
    [Some(word), word.strip_suffix('s'), word.strip_suffix("es")].into_iter().flatten()
}

fn verb(word: &str) -> Option<Verb> {
    let with_y = word.strip_suffix("ies").map(|stem| format!("{stem}y"));
    stems(word).chain(with_y.as_deref()).find_map(|stem| Verb::of(stem, false))
}

fn change(word: &str) -> Option<Verb> {
    verb(word).filter(|verb| verb.meaning > Meaning::Reads && !holds(LOOSE, verb.word))
}

pub(super) fn reads(word: &str) -> bool {
    let with_y = word.strip_suffix("ies").map(|stem| format!("{stem}y"));
    // "Has the server do something" asks nothing.
    verb(word).is_some_and(|verb| verb.meaning == Meaning::Reads && verb.word != "has")
        || stems(word).chain(with_y.as_deref()).any(|stem| holds(TELLS, stem))
}
