//! A value where only text can go.

use std::borrow::Cow;

use toolsmith_engine::json::Raw;
use toolsmith_tables::media;

/// Past a double's range, an exponent is left as it is written.
const MAX_EXPONENT: u32 = 324;

pub(super) fn in_media_type<'a>(media_type: &str, value: Raw<'a>) -> Cow<'a, str> {
    if media::is_json(media_type) { value.0.into() } else { text(value) }
}

/// A nested value, which no style defines, is its JSON.
pub(super) fn text(value: Raw<'_>) -> Cow<'_, str> {
    match value.0.as_bytes().first() {
        Some(b'"') => value.as_str().unwrap_or_default(),
        Some(b'n') => "".into(),
        Some(b'-' | b'0'..=b'9') => number(value.0),
        _ => value.0.into(),
    }
}

/// Every digit of a number. `2.0` is a valid integer, and few servers read an exponent.
fn number(written: &str) -> Cow<'_, str> {
    let (mantissa, exponent) = written.split_once(['e', 'E']).unwrap_or((written, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let is_zero = |digits: &str| digits.bytes().all(|digit| digit == b'0');
    let shift = match exponent.parse::<i32>() {
        Ok(0) => return if is_zero(fraction) { whole } else { mantissa }.into(),
        Ok(shift) if shift.unsigned_abs() <= MAX_EXPONENT => shift,
        _ => return written.into(),
    };
    let (sign, whole) = whole.strip_prefix('-').map_or(("", whole), |digits| ("-", digits));
    let zeros = "0".repeat(shift.unsigned_abs() as usize);
    let (digits, point) = match shift {
        ..0 => ([&zeros, whole, fraction].concat(), whole.len()),
        _ => ([whole, fraction, &zeros].concat(), whole.len() + zeros.len()),
    };
    let (whole, fraction) = digits.split_at_checked(point).unwrap_or((&digits, ""));
    let whole = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty());
    let point = if is_zero(fraction) { "" } else { "." };
    [sign, whole.unwrap_or("0"), point, fraction.trim_end_matches('0')].concat().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_every_digit_with_no_exponent_and_no_needless_fraction() {
        for (written, sent) in [
            ("2.0", "2"),
            ("1.50", "1.50"),
            ("1e21", "1000000000000000000000"),
            ("1E-7", "0.0000001"),
            ("-12.5e+1", "-125"),
            ("0.00125e2", "0.125"),
            ("89014103211118510721", "89014103211118510721"),
            ("1.1234567890123456789012e3", "1123.4567890123456789012"),
            ("1e999999", "1e999999"),
        ] {
            assert_eq!(text(Raw(written)), sent);
        }
    }
}
