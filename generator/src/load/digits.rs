//! Numbers with more digits than the tree can hold.
//!
//! Where a schema lists, suggests or bounds a value, such a number is kept as a string of its digits,
//! since a rounded one would be sent or enforced in its place.

/// A double holds any decimal of so many digits.
const SAFE_DIGITS: usize = 15;
/// The keywords whose value, with all within it, may be sent.
pub(crate) const VALUE_KEYWORDS: [&str; 4] = ["enum", "const", "default", "x-extensible-enum"];
pub(crate) const BOUND_KEYWORDS: [&str; 5] =
    ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];

/// Whether a text is a number that would be rounded.
pub(crate) fn is_long_number(text: &str) -> bool {
    let number = (text.len() > SAFE_DIGITS).then(|| text.parse::<serde_json::Number>().ok());
    let Some(float) = number.flatten().filter(|one| one.is_f64()).and_then(|one| one.as_f64())
    else {
        return false;
    };
    let digits = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or(text).replace(['-', '.'], "");
        mantissa.trim_matches('0').to_owned()
    };
    !text.contains(['.', 'e', 'E']) || digits(text) != digits(&format!("{float:e}"))
}

/// Whether a text has a run of digits that a double may not hold.
pub(super) fn has_many_digits(text: &str) -> bool {
    text.split(|c: char| !c.is_ascii_digit() && c != '.').any(|run| run.len() > SAFE_DIGITS)
}

/// A YAML float as JSON writes it, which has no `+1.5`, `01.5`, `.5` or `5.`.
pub(super) fn json_number(yaml: &str) -> String {
    let sign = if yaml.starts_with('-') { "-" } else { "" };
    let unsigned = yaml.trim_start_matches(['+', '-']).trim_start_matches('0');
    let zero = if unsigned.starts_with(|c: char| c.is_ascii_digit()) { "" } else { "0" };
    let number = format!("{sign}{zero}{unsigned}").replace(".e", "e").replace(".E", "E");
    number.trim_end_matches('.').to_owned()
}

/// The numbers of a JSON text as they are written, which its parser does not tell.
pub(super) struct Written<'t> {
    rest: &'t str,
    /// How many numbers of `rest` the parser has passed.
    passed: usize,
}

impl<'t> Written<'t> {
    pub(super) fn new(json: &'t str) -> Self {
        Self { rest: json, passed: 0 }
    }

    /// Follows the parser past a number.
    pub(super) fn pass(&mut self) {
        self.passed += 1;
    }

    /// The number that was passed last.
    pub(super) fn last(&mut self) -> Option<&'t str> {
        (0..std::mem::take(&mut self.passed)).fold(None, |_, _| self.next_number())
    }

    fn next_number(&mut self) -> Option<&'t str> {
        let (mut in_string, mut is_escaped) = (false, false);
        let start = self.rest.bytes().position(|byte| {
            in_string ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            !in_string && (byte == b'-' || byte.is_ascii_digit())
        })?;
        let number = self.rest.get(start..)?;
        self.rest = number.trim_start_matches(|c: char| c.is_ascii_digit() || "+-.eE".contains(c));
        number.strip_suffix(self.rest)
    }
}
