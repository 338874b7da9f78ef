//! Forms that keep what was typed, and show a mistake at the field that it is about.

use std::cell::RefCell;
use std::collections::BTreeSet;

use axum::http::StatusCode;
use maud::{Markup, html};

use super::field::Field;
use super::parts::{Tone, banner, when};
use super::words::{capital, sentence, spoken};
use crate::error::Error;
use crate::panel::edits::{self, Revision};
use crate::panel::fields::{FROM, WORKSPACE};
use crate::panel::visit::Mistake;
use crate::panel::{Address, Fields, Visit, once};
use crate::secrets::keys;
use crate::text::cut;

pub(crate) struct Form<'a> {
    pub(crate) visit: &'a Visit,
    pub(super) action: Address,
    initial: Fields,
    /// The version of what it changes.
    revision: Option<&'a Revision>,
    /// What it shows in place of the typed values, when another save came first.
    merged: Option<Fields>,
    /// The name and the label of each field so far, for messages in the form's own words.
    labels: RefCell<Vec<(String, String)>>,
    class: &'a str,
    takes_file: bool,
    /// The id of the one element that the script takes from the answer.
    region: Option<&'a str>,
}

impl<'a> Form<'a> {
    pub(crate) fn new(visit: &'a Visit, action: Address) -> Self {
        Self {
            visit,
            action,
            initial: Fields::default(),
            revision: None,
            merged: None,
            labels: RefCell::default(),
            class: "stack",
            takes_file: false,
            region: None,
        }
    }

    pub(crate) fn filled(self, initial: Fields) -> Self {
        Self { initial, ..self }
    }

    /// The form is refused if someone else saves after this revision.
    pub(crate) fn editing(self, revision: &'a Revision, stored: Fields) -> Self {
        let merged = self.is_stale().then(|| edits::merged(&self.visit.form, &stored));
        Self { revision: Some(revision), initial: stored, merged, ..self }
    }

    pub(crate) fn class(self, class: &'a str) -> Self {
        Self { class, ..self }
    }

    pub(crate) fn with_file(self) -> Self {
        Self { takes_file: true, ..self }
    }

    pub(crate) fn updating(self, region: &'a str) -> Self {
        Self { region: Some(region), ..self }
    }

    pub(crate) fn was_sent(&self) -> bool {
        self.visit.action.as_ref() == Some(&self.action)
    }

    /// What was typed if this form was sent, and else what it starts with.
    pub(crate) fn values(&self) -> &Fields {
        self.merged.as_ref().unwrap_or(if self.was_sent() {
            &self.visit.form
        } else {
            &self.initial
        })
    }

    fn mistake(&self) -> Option<&Mistake> {
        self.visit.mistake.as_deref().filter(|_| self.was_sent())
    }

    fn is_stale(&self) -> bool {
        self.mistake().is_some_and(|one| one.error.status() == StatusCode::PRECONDITION_FAILED)
    }

    /// Notes a field's label, and answers what is wrong at that field or inside it.
    pub(super) fn label(&self, name: &str, label: &str) -> Option<String> {
        self.labels.borrow_mut().push((name.to_owned(), label.to_owned()));
        let mistake = self.mistake()?;
        let problem = problem_at(name, &self.place_of(&mistake.error)?, &mistake.error)?;
        mistake.claim().then_some(problem)
    }

    /// An error away from its field, which it names by the label.
    pub(crate) fn explain(&self, error: &Error) -> String {
        let place = self.place_of(error).unwrap_or_default();
        let labelled = |(name, label): &(String, String)| {
            // A row's fields have labels such as "Value", which say little without their list's.
            let problem =
                problem_at(name, &place, error).filter(|_| edits::list_of(name).is_none())?;
            let row = place.rsplit_once('.').map(|(row, _)| format!("{row}.name"));
            Some(match row.as_ref().and_then(|row| self.values().given(row)) {
                Some(row) => format!("{label}, {row}: {}", sentence(&capital(error.problem()))),
                None => format!("{label}: {problem}"),
            })
        };
        self.labels
            .borrow()
            .iter()
            .find_map(labelled)
            .unwrap_or_else(|| sentence(&error.to_string()))
    }

    /// The form's name for the place of an error. The REST API knows a row by its name, as in
    /// `headers.Accept`, and a form by its number.
    fn place_of(&self, error: &Error) -> Option<String> {
        let field = error.field()?;
        let field =
            field.strip_prefix("request.").filter(|rest| rest.starts_with("auth")).unwrap_or(field);
        let values = self.values();
        let in_row = |key: &String| {
            let (list, row) = (edits::list_of(key)?, key.strip_suffix(".name")?);
            let named = format!("{list}.{}", values.given(key)?);
            let (start, rest) = field.split_at_checked(named.len())?;
            let part = match rest.strip_prefix('.') {
                _ if !start.eq_ignore_ascii_case(&named) => return None,
                Some("value") if values.get(&format!("{row}.source")) == "secret" => "secret",
                Some(part) => part,
                None if !rest.is_empty() => return None,
                None if list == "variables" => "name",
                None => "value",
            };
            Some((named.len(), format!("{row}.{part}")))
        };
        let row = values.values.keys().filter_map(in_row).max().map(|(_, place)| place);
        Some(row.unwrap_or_else(|| if field == "auth" { "auth.type" } else { field }.to_owned()))
    }

    /// The form around its fields. A viewer gets none.
    pub(crate) fn wrap(&self, fields: Markup) -> Markup {
        let Self { visit, action, .. } = self;
        html! {
            @if visit.may_change() {
                form .(self.class) method="post" action=(action) autocomplete="off" data-region=[self.region]
                    enctype=[self.takes_file.then_some("multipart/form-data")] {
                    (hidden(FROM, &visit.address.to_string()))
                    (hidden(WORKSPACE, &visit.admin.workspace.id))
                    (hidden(once::FIELD, &keys::generate("")))
                    @if let Some(revision) = self.revision { (self.basis(revision)) }
                    // A form in a line has no room for it, and leaves it to the page.
                    @if let Some(mistake) = self.mistake().filter(|mistake| self.class != "inline" && mistake.claim()) {
                        @match self.revision.filter(|_| self.is_stale()) {
                            Some(revision) => (self.conflict(revision)),
                            None => (banner(Tone::Bad, self.explain(&mistake.error))),
                        }
                    }
                    (fields)
                    @if let Some(question) = visit.question.as_ref().filter(|_| self.was_sent()) { (question) }
                }
            }
        }
    }

    /// A form that comes back keeps its old version until the person has been told of the new one.
    fn basis(&self, revision: &Revision) -> Markup {
        html! {
            @if self.was_sent() && !self.is_stale() {
                @for name in [edits::VERSION, edits::SHOWN] { (hidden(name, self.visit.form.get(name))) }
            } @else {
                (hidden(edits::VERSION, &revision.version.to_string()))
                (hidden(edits::SHOWN, &edits::encode(&self.initial)))
            }
        }
    }

    /// Who saved first, and what that changed among this form's fields.
    fn conflict(&self, revision: &Revision) -> Markup {
        let (was, now) = (edits::shown(&self.visit.form), &self.initial);
        let changed = edits::differing(&was, now).map(|name| edits::list_of(name).unwrap_or(name));
        let mut changed: BTreeSet<_> = changed.collect();
        let labels = self.labels.borrow();
        let changed: Vec<_> =
            labels.iter().filter(|(name, _)| changed.remove(name.as_str())).collect();
        html! {
            .banner.bad role="alert" { .stack.tight {
                p {
                    strong { "Nothing was changed." } " "
                    @match &revision.last_save {
                        Some(save) => {
                            @let what = [Some(spoken(&save.action)), save.tool_name.clone(), save.detail.clone()];
                            (save.actor_name) " made a change " (when(Some(&save.at))) ", after you opened this page ("
                            (what.into_iter().flatten().collect::<Vec<_>>().join(": ")) ")."
                        },
                        None => "This has changed since you opened the page.",
                    }
                }
                @if !changed.is_empty() {
                    ul { @for (name, label) in changed { li { (label) " was " code { (summary(&was, name)) } ", and is now " code { (summary(now, name)) } } } }
                }
                p {
                    @if labels.is_empty() { "Read the page again before you go on." }
                    @else { "What you typed is kept, and the other fields are as they are now. Check them, and save again." }
                }
            } }
        }
    }

    pub(crate) fn field(&self, name: &str, label: &str) -> Field<'_> {
        Field::new(self, name, label)
    }

    /// The start of a `fieldset` whose controls have this name, with their problem.
    pub(crate) fn legend(&self, name: &str, legend: &str) -> Markup {
        html! {
            legend { (legend) }
            @if let Some(problem) = self.label(name, legend) { p .problem role="alert" tabindex="-1" { (problem) } }
        }
    }

    /// Rows named `name.N`, and a blank one. `row` is given each one's name.
    pub(crate) fn rows(
        &self,
        name: &str,
        legend: &str,
        hint: &str,
        row: impl Fn(&str) -> Markup,
    ) -> Markup {
        let mut numbers = self.values().rows(name);
        let last = numbers.last().copied();
        if last.is_none_or(|last| self.values().has(&format!("{name}.{last}.name"))) {
            numbers.insert(last.map_or(0, |last| last.saturating_add(1)));
        }
        // The rows come first, so that one of them can show the problem.
        let rows: Vec<_> = numbers.iter().map(|at| (at, row(&format!("{name}.{at}")))).collect();
        html! {
            fieldset .rows data-rows=(name) {
                (self.legend(name, legend))
                @if !hint.is_empty() { p .hint { (hint) } }
                @for (number, fields) in rows {
                    .row data-row=(number) {
                        (fields)
                        button .quiet.remove.scripted type="button" data-remove-row aria-label="Remove this row" { "×" }
                    }
                }
                button .small.scripted type="button" data-add-row aria-label={ "Add another: " (legend) } { "Add another" }
            }
        }
    }

    /// Rows of a name and a value.
    pub(crate) fn pairs(&self, name: &str, legend: &str, hint: &str, are_secret: bool) -> Markup {
        self.rows(name, legend, hint, |row| {
            let value = self.field(&format!("{row}.value"), "Value").mono();
            html! {
                (self.field(&format!("{row}.name"), "Name").mono().text())
                @if are_secret { (value.secret()) } @else { (value.text()) }
            }
        })
    }
}

/// The problem, if `place` is the field `name` or lies inside it.
fn problem_at(name: &str, place: &str, error: &Error) -> Option<String> {
    let inside = place.strip_prefix(name)?;
    Some(sentence(&match inside.strip_prefix('.').unwrap_or(inside) {
        "" => capital(error.problem()),
        _ if inside.starts_with('[') => capital(error.problem()),
        part if inside.starts_with(['.', '#']) => format!("{part}: {}", error.problem()),
        _ => return None,
    }))
}

/// A field's value, or a list's rows, in one short line.
fn summary(fields: &Fields, name: &str) -> String {
    let row = |row| {
        let parts =
            ["name", "source", "value"].map(|part| fields.given(&format!("{name}.{row}.{part}")));
        parts.into_iter().flatten().collect::<Vec<_>>().join(": ")
    };
    let values = fields.all(name).iter().cloned().chain(fields.rows(name).into_iter().map(row));
    match values.collect::<Vec<_>>().join(", ") {
        text if text.is_empty() => "empty".to_owned(),
        text => cut(&text, 300),
    }
}

pub(crate) fn hidden(name: &str, value: &str) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

/// A form that is just this button.
pub(crate) fn one_button(visit: &Visit, action: Address, button: Markup) -> Markup {
    Form::new(visit, action).class("inline").wrap(button)
}

/// The last line of a form. `progress` is what the script says while the work takes long.
pub(crate) fn submit(label: &str, progress: &str, cancel: Address) -> Markup {
    html! { .actions { button .primary data-progress=(progress) { (label) } a .button.quiet href=(cancel) { "Cancel" } } }
}
