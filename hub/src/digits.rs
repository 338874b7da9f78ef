//! The hub's settings hold numbers of 64 bits. A longer one is refused, since it would be rounded.

use toolsmith_runtime::Arguments;

use crate::error::{Error, Result};
use crate::text::cut;

/// It is kept as the text that it came as.
const DOCUMENT: &str = "document";

/// Checks the members of a JSON object. Other text passes, for its reader to refuse.
pub(crate) fn check_members(json: &str) -> Result<()> {
    let mut members = Arguments::parse(json).unwrap_or_default();
    members.remove(DOCUMENT);
    members.too_exact().next().map_or(Ok(()), |name| Err(refusal(name)))
}

/// Checks any JSON value, which stands at `place`.
pub(crate) fn check(place: &str, json: &str) -> Result<()> {
    check_members(&format!(r#"{{"value":{json}}}"#)).map_err(|_| refusal(place))
}

fn refusal(place: &str) -> Error {
    let problem = "a number has more digits than 64 bits hold. Give it as a string";
    Error::invalid_field(cut(place, 100), problem)
}
