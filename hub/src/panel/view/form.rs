//! Forms that keep what was typed, and show a mistake at the field that it is about.

use maud::{Markup, html};

use super::lists::options;
use super::parts::{Heading, Tone, banner};
use super::words::{capital, sentence};
use crate::panel::fields::{FROM, WORKSPACE};
use crate::panel::visit::Mistake;
use crate::panel::{Address, Fields, Screen, Visit, once};
use crate::secrets::{REDACTED, keys};

pub(crate) struct Form<'a> {
    visit: &'a Visit,
    action: Address,
    initial: Fields,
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
            class: "stack",
            takes_file: false,
            region: None,
        }
    }

    pub(crate) fn filled(self, initial: Fields) -> Self {
        Self { initial, ..self }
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
        if self.was_sent() { &self.visit.form } else { &self.initial }
    }

    fn mistake(&self) -> Option<&Mistake> {
        self.visit.mistake.as_deref().filter(|_| self.was_sent())
    }

    /// What is wrong, if the mistake names this place or one inside it.
    fn problem_at(&self, name: &str) -> Option<String> {
        let mistake = self.mistake()?;
        let inside = mistake.error.field()?.strip_prefix(name)?;
        let problem = match inside.strip_prefix('.').unwrap_or(inside) {
            "" => capital(mistake.error.problem()),
            place if inside.starts_with(['.', '[', '#']) => {
                format!("{place}: {}", mistake.error.problem())
            }
            _ => return None,
        };
        mistake.claim().then(|| sentence(&problem))
    }

    /// The form around its fields. A viewer gets none.
    pub(crate) fn wrap(&self, fields: Markup) -> Markup {
        let Self { visit, action, .. } = self;
        html! {
            @if visit.may_change() {
                form .(self.class) method="post" action=(action) autocomplete="off" data-region=[self.region]
                    enctype=[self.takes_file.then_some("multipart/form-data")] {
                    input type="hidden" name=(FROM) value=(visit.address.to_string());
                    input type="hidden" name=(WORKSPACE) value=(visit.admin.workspace.id);
                    input type="hidden" name=(once::FIELD) value=(keys::generate(""));
                    // A form in a line has no room for it, and leaves it to the page.
                    @if let Some(mistake) = self.mistake().filter(|mistake| self.class != "inline" && mistake.claim()) {
                        (banner(Tone::Bad, sentence(&mistake.error.to_string())))
                    }
                    (fields)
                }
            }
        }
    }

    pub(crate) fn field(&self, name: &str, label: &str) -> Field<'_> {
        let id = format!("{}/{name}", self.action).replace(char::is_whitespace, "_");
        let (name, label) = (name.to_owned(), label.to_owned());
        Field {
            form: self,
            id,
            name,
            label,
            hint: "",
            example: None,
            is_required: false,
            is_mono: false,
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
        let (problem, mut numbers) = (self.problem_at(name), self.values().rows(name));
        let last = numbers.last().copied();
        if last.is_none_or(|last| self.values().has(&format!("{name}.{last}.name"))) {
            numbers.insert(last.map_or(0, |last| last.saturating_add(1)));
        }
        html! {
            fieldset .rows data-rows=(name) {
                legend { (legend) }
                @if !hint.is_empty() { p .hint { (hint) } }
                @if let Some(problem) = problem { p .problem role="alert" tabindex="-1" { (problem) } }
                @for number in numbers {
                    .row data-row=(number) {
                        (row(&format!("{name}.{number}")))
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
        self.input("text", self.value(), self.example)
    }

    /// Never filled, not even with what was just typed: the script puts that back.
    pub(crate) fn secret(&self) -> Markup {
        let kept = format!("{}.kept", self.name);
        let is_stored = self.value() == REDACTED || self.form.values().has(&kept);
        html! {
            (self.input("password", "", if is_stored { Some("Stored. Type to replace it") } else { self.example }))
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
        let problem = self.form.problem_at(&self.name);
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

/// A page that says what a step takes with it, before it is taken. Its form goes to its own path.
pub(crate) fn confirmation(
    visit: &Visit,
    question: &str,
    (address, name): (Address, &str),
    label: &str,
    losses: Markup,
) -> Screen {
    let fields = html! {
        (losses)
        .actions { button .danger { (label) } a .button.quiet href=(address) { "Cancel" } }
    };
    let form = Form::new(visit, visit.here()).class("card padded stack narrow").wrap(fields);
    Screen::new(question, html! { (Heading::under(address, name, question)) (form) })
}
