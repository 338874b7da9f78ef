//! Says why arguments do not fit, as a model needs it: the place, the problem and what is allowed.
//! A value may be huge or secret, so none is quoted.

use std::cmp::Ordering;

use super::document::{Document, Value, kind};
use super::schema::{Id, Rule};
use super::validate::{NodeRef, Segment, Validator};
use crate::{Refusal, abridged};

const MOST_PROBLEMS: usize = 8;
pub(super) const MOST_NAMES: usize = 40;
const LONGEST_PROBLEM: usize = 1000;
const LONGEST_PATH: usize = 200;

/// What is being checked.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Subject {
    Arguments,
    /// Its paths show no position in a list, and no name that the schema does not have.
    Answer,
}

struct Problem {
    /// As `items[0].price`. Empty for the arguments as a whole.
    path: String,
    text: String,
}

impl Problem {
    fn clause(&self, subject: Subject) -> String {
        let text = abridged(&self.text, LONGEST_PROBLEM);
        match self.path.as_str() {
            "" if subject == Subject::Answer => format!("The answer {text}"),
            "" => format!("The arguments object {text}"),
            path => format!("`{path}` {text}"),
        }
    }
}

#[cold]
pub(super) fn refusal(validator: &Validator<'_>, arguments: Value<'_>) -> Refusal {
    let mut explainer = Explainer::new(validator, Subject::Arguments, MOST_PROBLEMS, true);
    explainer.node(NodeRef::new(0), arguments, "");
    refusal_of(&explainer.problems)
}

pub(super) fn answer_faults(validator: &Validator<'_>, answer: Value<'_>) -> Vec<String> {
    let mut explainer = Explainer::new(validator, Subject::Answer, MOST_PROBLEMS, true);
    explainer.node(NodeRef::new(0), answer, "");
    explainer.clauses()
}

pub(super) fn refusal_at(path: &str, text: &str) -> Refusal {
    refusal_of(&[Problem { path: path.to_owned(), text: text.to_owned() }])
}

fn refusal_of(problems: &[Problem]) -> Refusal {
    let sentences: Vec<_> =
        problems.iter().map(|problem| problem.clause(Subject::Arguments) + ".").collect();
    let paths: Vec<_> = problems.iter().map(|problem| problem.path.as_str()).collect();
    Refusal::invalid(sentences.join(" ")).with("paths", paths)
}

/// The place of the innermost value that holds this byte of the document.
pub(super) fn path_to(document: &Document<'_>, offset: usize) -> String {
    let (mut path, mut here) = (String::new(), document.root());
    let holds = |value: Value<'_>| {
        (0..value.text.len()).contains(&offset.wrapping_sub(document.offset(value)))
    };
    loop {
        if let Some((name, inner)) = here.members().find(|(_, inner)| holds(*inner)) {
            (path, here) = (child(&path, Segment::Member(&name)), inner);
        } else if let Some((at, inner)) = here.items().enumerate().find(|(_, inner)| holds(*inner))
        {
            (path, here) = (child(&path, Segment::Item(at)), inner);
        } else {
            return path;
        }
    }
}

/// The branches that a value which fits none was most likely meant for.
pub(super) fn closest(
    validator: &Validator<'_>,
    at: NodeRef,
    branches: &[Id],
    value: Value<'_>,
) -> Vec<Id> {
    let typed = branches.iter().filter(|&&id| value.is(validator.nodes[id].kinds));
    let distances: Vec<_> =
        typed.map(|&id| (distance(validator, at.then(id), value), id)).collect();
    let least = distances.iter().map(|(distance, _)| *distance).min();
    distances.into_iter().filter(|one| Some(one.0) == least).map(|(_, id)| id).collect()
}

/// Counts a value's own faults against a branch. A wrong discriminator outweighs all other faults,
/// since it shows that another branch was meant.
fn distance(validator: &Validator<'_>, at: NodeRef, value: Value<'_>) -> usize {
    let mut faults = 0_usize;
    validator.enter(at, |rules| {
        for rule in rules.iter().filter(|rule| !validator.holds(at, rule, value)) {
            let mut inner_faults = 0_usize;
            validator.each_inside(at, rule, value, &mut |_, id, inner| {
                if !validator.fits_inside(id, inner) {
                    inner_faults += if is_tag(validator, id) { 1 << 16 } else { 1 };
                }
                inner_faults < 1 << 16
            });
            faults = faults.saturating_add(match (rule, validator.also(at, rule, value)) {
                (Rule::Required(names), _) => validator.missing(names, value).len(),
                (_, Some(id)) => distance(validator, at.then(id), value),
                _ => inner_faults.max(1),
            });
        }
    });
    faults.min(1 << 16)
}

fn is_tag(validator: &Validator<'_>, id: Id) -> bool {
    let is_one_value = |rule: &Rule| matches!(rule, Rule::Enum(choices) if choices.count == 1);
    validator.nodes[id].rules.iter().any(is_one_value)
}

struct Explainer<'v> {
    validator: &'v Validator<'v>,
    subject: Subject,
    problems: Vec<Problem>,
    most: usize,
    /// Whether equally close branches are each explained. Within one of them only the first is, or
    /// nested unions would multiply the work.
    lists_forms: bool,
}

impl<'v> Explainer<'v> {
    fn new(validator: &'v Validator<'v>, subject: Subject, most: usize, lists_forms: bool) -> Self {
        Self { validator, subject, problems: Vec::new(), most, lists_forms }
    }

    fn clauses(&self) -> Vec<String> {
        self.problems.iter().map(|problem| problem.clause(self.subject)).collect()
    }

    fn has_room(&self) -> bool {
        self.problems.len() < self.most
    }

    fn add(&mut self, path: &str, text: impl Into<String>) {
        let text = text.into();
        let is_new = !self.problems.iter().any(|known| known.path == path && known.text == text);
        if self.has_room() && is_new {
            self.problems.push(Problem { path: path.to_owned(), text });
        }
    }

    fn node(&mut self, at: NodeRef, value: Value<'_>, path: &str) {
        let validator = self.validator;
        validator.enter(at, |rules| {
            for rule in rules {
                if self.has_room() && !validator.holds(at, rule, value) {
                    self.rule(at, rule, value, path);
                    // Of a value of the wrong type, nothing else is worth saying.
                    if matches!(rule, Rule::Kinds(_)) {
                        break;
                    }
                }
            }
        });
    }

    fn rule(&mut self, at: NodeRef, rule: &Rule, value: Value<'_>, path: &str) {
        match rule {
            Rule::Required(names) | Rule::DependentRequired(_, names) => {
                for name in self.validator.missing(names, value) {
                    self.add(&child(path, Segment::Member(name)), "is required");
                }
            }
            Rule::Members { .. } | Rule::Items { .. } | Rule::Unevaluated { .. } => {
                self.inside(at, rule, value, path);
            }
            Rule::Union { branches, .. } => self.union(at, branches, value, path),
            _ => match self.validator.also(at, rule, value) {
                Some(id) => self.node(at.then(id), value, path),
                None => self.add(path, describe_failure(rule, value)),
            },
        }
    }

    fn inside(&mut self, at: NodeRef, rule: &Rule, value: Value<'_>, path: &str) {
        let validator = self.validator;
        let (known, closing): (Vec<&str>, _) = match rule {
            Rule::Members { named, others, .. } => {
                (named.keys().map(String::as_str).collect(), *others)
            }
            _ => (Vec::new(), None),
        };
        let mut last_unknown = None;
        validator.each_inside(at, rule, value, &mut |step, id, inner| {
            match step {
                _ if validator.fits_inside(id, inner) => {}
                Segment::Member(name) if Some(id) == closing && validator.nodes[id].kinds == 0 => {
                    let noun = if path.is_empty() { "an argument" } else { "a member" };
                    let hint =
                        nearest(name, &known).map(|near| format!(" (did you mean `{near}`?)"));
                    let text = format!("is not {noun}{}", hint.unwrap_or_default());
                    self.add(&child(path, step), text);
                    last_unknown = self.problems.len().checked_sub(1);
                }
                Segment::Item(_) if self.subject == Subject::Answer => {
                    self.node(NodeRef::new(id), inner, &format!("{path}[]"));
                }
                Segment::Member(name)
                    if self.subject == Subject::Answer && !known.contains(&name) =>
                {
                    self.node(NodeRef::new(id), inner, &child(path, Segment::Member("*")));
                }
                _ => self.node(NodeRef::new(id), inner, &child(path, step)),
            }
            self.has_room()
        });
        if let Some(last) = last_unknown {
            let names: Vec<_> =
                known.iter().take(MOST_NAMES).map(|name| format!("`{name}`")).collect();
            let names = if known.is_empty() { "none".into() } else { listed(&names, known.len()) };
            self.problems[last].text += &format!("; there are {names}");
        }
    }

    /// Reports the branch that the caller most likely meant, or else what each one needs.
    fn union(&mut self, at: NodeRef, branches: &[Id], value: Value<'_>, path: &str) {
        let validator = self.validator;
        if branches.iter().any(|&id| validator.fits(at.then(id), value)) {
            return self.add(path, "fits more than one of its forms: give the members of only one");
        }
        match closest(validator, at, branches, value)[..] {
            [] => {
                let kinds = branches.iter().fold(0, |kinds, &id| kinds | validator.nodes[id].kinds);
                self.add(path, describe_failure(&Rule::Kinds(kinds), value));
            }
            [only] => self.node(at.then(only), value, path),
            [first, ..] if !self.lists_forms => self.node(at.then(first), value, path),
            ref several => {
                let needs = several.iter().take(MOST_PROBLEMS).map(|&id| {
                    let mut form = Explainer::new(validator, self.subject, 3, false);
                    form.node(at.then(id), value, path);
                    form.clauses().join(" and ")
                });
                let needs = needs.collect::<Vec<_>>().join("; or ");
                self.add(path, format!("fits none of its forms: either {needs}"));
            }
        }
    }
}

/// What is wrong with a value that breaks a rule by itself.
fn describe_failure(rule: &Rule, value: Value<'_>) -> String {
    let is_least = |side: &Ordering| side.is_gt();
    match rule {
        Rule::Kinds(0) | Rule::Not(_) => "is not allowed here".into(),
        Rule::Kinds(kinds) if kinds & kind::STRING != 0 && is_file(value) => {
            "must be a string, and takes no file. Where the server has a folder and runs scripts, a \
             script can give it `await readFile(path, as)`, as \"text\" or \"base64\""
                .into()
        }
        Rule::Kinds(kinds) => {
            let given = if value.is(kind::NUMBER) { kind::NUMBER } else { value.kind() };
            format!("must be {}, not {}", kind_names(*kinds), kind_names(given))
        }
        Rule::Enum(choices) if choices.count == 1 => format!("must be {}", choices.shown.concat()),
        Rule::Enum(choices) => format!("must be one of {}", listed(&choices.shown, choices.count)),
        Rule::Bound { side, is_inclusive, limit } => {
            let (beyond, bound) =
                if is_least(side) { ("less", "minimum") } else { ("greater", "maximum") };
            let or_equal = if *is_inclusive { "" } else { " or equal to" };
            format!("is {beyond} than{or_equal} the {bound} of {}", limit.written)
        }
        Rule::MultipleOf(limit) => format!("is not a multiple of {}", limit.written),
        Rule::Size { kind, side, limit } => {
            let noun = match *kind {
                kind::STRING => "character",
                kind::ARRAY => "item",
                _ => "member",
            };
            let (plural, end) =
                (if *limit == 1 { "" } else { "s" }, if is_least(side) { "least" } else { "most" });
            format!("must have at {end} {limit} {noun}{plural}")
        }
        Rule::Pattern(pattern) => format!("must match the pattern {}", pattern.written),
        Rule::Unique => "has the same item twice".into(),
        Rule::Names(_) => "has a member whose name is not allowed".into(),
        _ => "has too few or too many items of the form that it must contain".into(),
    }
}

/// Whether it is written as a file in the shared folder is.
fn is_file(value: Value<'_>) -> bool {
    value.is(kind::OBJECT)
        && value.get("path").is_some()
        && value.members().all(|(name, _)| matches!(&*name, "path" | "filename"))
}

fn kind_names(kinds: u8) -> String {
    let number = if kinds & kind::DECIMAL == 0 { "an integer" } else { "a number" };
    let names = [
        (kind::BOOLEAN, "a boolean"),
        (kind::NUMBER, number),
        (kind::STRING, "a string"),
        (kind::ARRAY, "an array"),
        (kind::OBJECT, "an object"),
        (kind::NULL, "null"),
    ];
    let allowed = names.into_iter().filter(|(kind, _)| kinds & kind != 0);
    allowed.map(|(_, name)| name).collect::<Vec<_>>().join(" or ")
}

fn nearest<'k>(name: &str, known: &[&'k str]) -> Option<&'k str> {
    let name = abridged(name, 64).to_lowercase();
    let scored = known
        .iter()
        .map(|one| (strsim::normalized_damerau_levenshtein(&name, &one.to_lowercase()), *one));
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, one)| one)
}

/// A long path loses its middle, since its end says the most.
fn child(path: &str, step: Segment<'_>) -> String {
    let path = match step {
        Segment::Item(position) => format!("{path}[{position}]"),
        Segment::Member(name) if path.is_empty() => abridged(name, LONGEST_PATH / 2),
        Segment::Member(name) => format!("{path}.{}", abridged(name, LONGEST_PATH / 2)),
    };
    if path.len() <= LONGEST_PATH {
        return path;
    }
    let end = &path[path.ceil_char_boundary(path.len() - LONGEST_PATH * 2 / 3)..];
    abridged(&path, LONGEST_PATH / 4) + end
}

fn listed(shown: &[String], count: usize) -> String {
    match count - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
