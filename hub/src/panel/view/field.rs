//! One control of a form, with its label, its hint and its problem.

use maud::{Markup, html};

use super::form::Form;
use super::lists::options;
use crate::secrets::REDACTED;

pub(crate) struct Field<'a> {
    form: &'a Form<'a>,
    id: String,
    name: String,
    label: String,
    hint: &'a str,
    example: Option<&'a str>,
    is_required: bool,
    is_mono: bool,
}

/// What ties a control to its hint and its problem.
struct Notes {
    described_by: Option<String>,
    invalid: Option<&'static str>,
}

impl<'a> Field<'a> {
    pub(super) fn new(form: &'a Form<'a>, name: &str, label: &str) -> Self {
        let id = format!("{}/{name}", form.action).replace(char::is_whitespace, "_");
        let (name, label) = (name.to_owned(), label.to_owned());
        Self { form, id, name, label, hint: "", example: None, is_required: false, is_mono: false }
    }

    pub(crate) fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    pub(crate) fn example(self, example: &'a str) -> Self {
        Self { example: Some(example), ..self }
    }

    pub(crate) fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    pub(crate) fn mono(self) -> Self {
        Self { is_mono: true, ..self }
    }

    pub(crate) fn text(&self) -> Markup {
        // An input would drop the line breaks of a value that came through the REST API.
        if self.value().contains(['\r', '\n']) {
            return self.lines(1);
        }
        self.input("text", self.value(), self.example)
    }

    /// Never filled, not even with what was just typed: the script puts that back.
    pub(crate) fn secret(&self) -> Markup {
        let kept = format!("{}.kept", self.name);
        let is_stored = self.value() == REDACTED || self.form.values().has(&kept);
        let example = match self.value() {
            "" | REDACTED if is_stored => Some("Stored. Type to replace it"),
            "" => self.example,
            _ => Some("Type it again"),
        };
        html! {
            (self.input("password", "", example))
            @if is_stored { input type="hidden" name=(kept) value="yes"; }
        }
    }

    pub(crate) fn file(&self, most_bytes: usize) -> Markup {
        self.labelled(|notes| {
            html! {
                input id=(self.id) type="file" name=(self.name) data-most-bytes=(most_bytes)
                    aria-describedby=[notes.described_by] aria-invalid=[notes.invalid];
            }
        })
    }

    pub(crate) fn lines(&self, rows: u8) -> Markup {
        self.labelled(|notes| html! {
            // HTML drops a line break that comes first.
            textarea id=(self.id) .mono[self.is_mono] name=(self.name) rows=(rows) placeholder=[self.example]
                required[self.is_required] spellcheck=[self.is_mono.then_some("false")]
                aria-describedby=[notes.described_by] aria-invalid=[notes.invalid] { "\n" (self.value()) }
        })
    }

    pub(crate) fn select(&self, choices: &[(&str, &str)]) -> Markup {
        self.labelled(|notes| {
            html! {
                select id=(self.id) name=(self.name) required[self.is_required]
                    aria-describedby=[notes.described_by] aria-invalid=[notes.invalid] {
                    @if let Some(prompt) = self.example { option value="" { (prompt) } }
                    (options(choices, self.value()))
                }
            }
        })
    }

    pub(crate) fn checkbox(&self) -> Markup {
        self.form.label(&self.name, &self.label);
        html! {
            label .check {
                input type="checkbox" name=(self.name) value="yes" checked[self.form.values().has(&self.name)];
                span { (self.label) @if !self.hint.is_empty() { span .hint { (self.hint) } } }
            }
        }
    }

    fn value(&self) -> &str {
        self.form.values().raw(&self.name)
    }

    fn input(&self, kind: &str, value: &str, example: Option<&str>) -> Markup {
        self.labelled(|notes| html! {
            input id=(self.id) .mono[self.is_mono] type=(kind) name=(self.name) value=(value) placeholder=[example]
                required[self.is_required] spellcheck=[self.is_mono.then_some("false")]
                autofocus[self.name == "name" && self.form.visit.address.path.contains("/new")]
                autocapitalize=[self.is_mono.then_some("none")]
                autocomplete=[(kind == "password").then_some("new-password")]
                aria-describedby=[notes.described_by] aria-invalid=[notes.invalid];
        })
    }

    fn labelled(&self, control: impl FnOnce(Notes) -> Markup) -> Markup {
        let problem = self.form.label(&self.name, &self.label);
        let notes =
            (problem.is_some() || !self.hint.is_empty()).then(|| format!("{}/notes", self.id));
        html! {
            .field {
                label for=(self.id) { (self.label) }
                (control(Notes { described_by: notes.clone(), invalid: problem.as_ref().map(|_| "true") }))
                @if let Some(id) = notes {
                    div id=(id) {
                        @if let Some(problem) = problem { p .problem role="alert" { (problem) } }
                        @if !self.hint.is_empty() { p .hint { (self.hint) } }
                    }
                }
            }
        }
    }
}
