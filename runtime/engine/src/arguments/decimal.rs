//! JSON numbers, compared exactly however many digits they have.

use std::borrow::Cow;
use std::cmp::Ordering;

/// A whole number is spelt out up to this many digits, however short its exponent makes it.
const MOST_DIGITS_SPELT: i64 = 40;

/// `digits` × 10^`exponent`. The digits have no zero at either end, so zero has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Decimal<'a> {
    is_negative: bool,
    digits: Cow<'a, str>,
    exponent: i64,
}

impl<'a> Decimal<'a> {
    /// `number` is valid JSON.
    pub(super) fn parse(number: &'a str) -> Self {
        let unsigned = number.trim_start_matches('-');
        let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let farthest = if power.starts_with('-') { i32::MIN } else { i32::MAX };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all: Cow<'a, str> =
            if fraction.is_empty() { whole.into() } else { [whole, fraction].concat().into() };
        let end = all.trim_end_matches('0').len();
        let start = end - all[..end].trim_start_matches('0').len();
        let shift = (all.len() - end) as i64 - fraction.len() as i64;
        let digits: Cow<'a, str> = match all {
            Cow::Borrowed(all) => all[start..end].into(),
            Cow::Owned(all) => all[start..end].to_owned().into(),
        };
        if digits.is_empty() {
            return Self { is_negative: false, digits, exponent: 0 };
        }
        let exponent = i64::from(power.parse::<i32>().unwrap_or(farthest)) + shift;
        Self { is_negative: number.starts_with('-'), digits, exponent }
    }

    pub(super) fn into_owned(self) -> Decimal<'static> {
        Decimal { digits: self.digits.into_owned().into(), ..self }
    }

    pub(super) fn is_positive(&self) -> bool {
        !self.is_negative && !self.digits.is_empty()
    }

    /// How many digits lie before the point.
    fn magnitude(&self) -> i64 {
        self.digits.len() as i64 + self.exponent
    }

    /// Its digits alone, if it is whole and they are at most `longest`, or few.
    pub(super) fn as_integer(&self, longest: usize) -> Option<String> {
        let zeros = usize::try_from(self.exponent).ok()?;
        if self.magnitude() > MOST_DIGITS_SPELT.max(longest as i64) {
            return None;
        }
        let sign = if self.is_negative { "-" } else { "" };
        let digits = if self.digits.is_empty() { "0" } else { &self.digits };
        Some([sign, digits, &"0".repeat(zeros)].concat())
    }

    pub(super) fn compare(&self, other: &Decimal<'_>) -> Ordering {
        let sign =
            |number: &Decimal<'_>| i8::from(number.is_positive()) - i8::from(number.is_negative);
        let size = self.magnitude().cmp(&other.magnitude()).then(self.digits.cmp(&other.digits));
        sign(self).cmp(&sign(other)).then(if self.is_negative { size.reverse() } else { size })
    }

    /// True too for a divisor of more digits than 64 bits hold, which is left to the API.
    pub(super) fn is_multiple_of(&self, divisor: &Decimal<'_>) -> bool {
        let Ok(modulus @ 1..) = divisor.digits.parse::<u64>().map(u128::from) else { return true };
        // With no zero at its end, the number cannot be divided by a higher power of ten.
        let Ok(zeros) = usize::try_from(self.exponent - divisor.exponent) else {
            return self.digits.is_empty();
        };
        // A 64-bit divisor has at most 64 factors of 2 or of 5, so more zeros change nothing.
        let digits = self.digits.bytes().chain(std::iter::repeat_n(b'0', zeros.min(64)));
        digits.fold(0, |rest, digit| (rest * 10 + u128::from(digit - b'0')) % modulus) == 0
    }
}

/// One text for all the ways to write a number.
pub(super) fn canonical(number: &str) -> Cow<'_, str> {
    let is_plain = number.len() <= MOST_DIGITS_SPELT as usize && !number.contains(['.', 'e', 'E']);
    if is_plain && number != "-0" {
        return number.into();
    }
    let decimal = Decimal::parse(number);
    let sign = if decimal.is_negative { "-" } else { "" };
    let scientific = || format!("{sign}{}e{}", decimal.digits, decimal.exponent);
    decimal.as_integer(0).unwrap_or_else(scientific).into()
}
