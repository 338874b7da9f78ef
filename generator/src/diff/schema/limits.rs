//! The keywords that bound one value: its size, its step and its pattern.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::finding::Loss;
use super::kinds::Kind;
use super::shape::Shape;

/// One end of a range.
#[derive(Clone, Copy, Debug)]
struct Bound<'a> {
    keyword: &'static str,
    written: &'a Number,
    /// The end itself is outside the range.
    open: bool,
    /// For whole values, the last one inside the range.
    value: Amount,
}

/// Integers stay exact, since identifiers are often bounded near 2^63.
#[derive(Clone, Copy, Debug)]
enum Amount {
    Whole(i128),
    Real(f64),
}

impl Amount {
    fn compare(self, other: Self) -> Ordering {
        let real = |amount| match amount {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        };
        match (self, other) {
            (Self::Whole(a), Self::Whole(b)) => a.cmp(&b),
            _ => real(self).partial_cmp(&real(other)).unwrap_or(Ordering::Equal),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Lower,
    Upper,
}

impl End {
    /// `Greater` if `one` leaves out values that `other` lets in.
    fn strictness(self, one: &Bound<'_>, other: &Bound<'_>) -> Ordering {
        let order = one.value.compare(other.value);
        if self == Self::Lower { order } else { order.reverse() }.then(one.open.cmp(&other.open))
    }

    /// The shape's tightest bound at this end: on a number's value, or on another value's size.
    fn of<'a>(self, shape: &Shape<'a>, kind: Kind) -> Option<Bound<'a>> {
        let keywords: &[&'static str] = match (kind, self) {
            (Kind::Integer | Kind::Fraction, Self::Lower) => &["minimum", "exclusiveMinimum"],
            (Kind::Integer | Kind::Fraction, Self::Upper) => &["maximum", "exclusiveMaximum"],
            (Kind::String, Self::Lower) => &["minLength"],
            (Kind::String, Self::Upper) => &["maxLength"],
            (Kind::Array, Self::Lower) => &["minItems"],
            (Kind::Array, Self::Upper) => &["maxItems"],
            (Kind::Object, Self::Lower) => &["minProperties"],
            (Kind::Object, Self::Upper) => &["maxProperties"],
            (Kind::Boolean | Kind::Null, _) => &[],
        };
        let bounds = keywords.iter().flat_map(|keyword| {
            let numbers = shape.all(keyword).filter_map(Value::as_number);
            numbers.map(move |written| self.bound(keyword, written, kind))
        });
        bounds.max_by(|one, other| self.strictness(one, other))
    }

    fn bound<'a>(self, keyword: &'static str, written: &'a Number, kind: Kind) -> Bound<'a> {
        let exclusive = keyword.starts_with("exclusive");
        let real = written.as_f64().unwrap_or_default();
        let is_whole = real.fract() == 0.0;
        if kind == Kind::Fraction {
            // No fraction equals a whole bound, so it does not matter whether that is exclusive.
            return Bound {
                keyword,
                written,
                open: exclusive || is_whole,
                value: Amount::Real(real),
            };
        }
        let (rounded, inwards) = match self {
            Self::Lower => (real.ceil(), 1),
            Self::Upper => (real.floor(), -1),
        };
        let step = if exclusive && is_whole { inwards } else { 0 };
        let value = written.as_i128().unwrap_or(rounded as i128).saturating_add(step);
        Bound { keyword, written, open: false, value: Amount::Whole(value) }
    }
}

/// The limits of `to` that a value of this kind can pass while it keeps to those of `from`.
pub(super) fn stricter(from: &Shape<'_>, to: &Shape<'_>, kind: Kind) -> Vec<Loss> {
    let mut losses = Vec::new();
    for end in [End::Lower, End::Upper] {
        let (old, Some(new)) = (end.of(from, kind), end.of(to, kind)) else { continue };
        let least_size = match kind {
            Kind::Object => Some(from.required().len() as i128),
            Kind::String | Kind::Array => Some(0),
            _ => None,
        };
        let holds_anyway = end == End::Lower
            && least_size.is_some_and(|size| new.value.compare(Amount::Whole(size)).is_le());
        if !holds_anyway && old.is_none_or(|old| end.strictness(&new, &old).is_gt()) {
            let text = |bound: Bound<'_>| format!("{} {}", bound.keyword, bound.written);
            losses.push(Loss::Limit { from: old.map(text), to: text(new) });
        }
    }

    let mut keyword = |keyword: &str, holds: &dyn Fn(&Value) -> bool| {
        losses.extend(to.all(keyword).filter(|new| !holds(new)).map(|new| {
            let old = from.all(keyword).find(|old| to.all(keyword).all(|new| new != *old));
            Loss::Limit { from: old.map(|old| written(keyword, old)), to: written(keyword, new) }
        }));
    };
    match kind {
        Kind::Integer | Kind::Fraction => keyword("multipleOf", &|new| {
            let whole = (kind == Kind::Integer).then_some(1.0);
            let mut steps = from.all("multipleOf").filter_map(Value::as_f64).chain(whole);
            new.as_f64().is_some_and(|new| steps.any(|old| is_multiple(old, new)))
        }),
        // Whether one pattern contains another is not worked out.
        Kind::String => keyword("pattern", &|new| from.all("pattern").any(|old| old == new)),
        Kind::Array => keyword("uniqueItems", &|new| {
            new != true || from.all("uniqueItems").any(|old| old == true) || !can_hold(from, 2)
        }),
        Kind::Object | Kind::Boolean | Kind::Null => {}
    }
    losses
}

/// What changed among the keywords that refuse nothing, but tell an agent what to send.
pub(super) fn notes(from: &Shape<'_>, to: &Shape<'_>) -> Vec<Loss> {
    let notes = ["default", "format", "deprecated"].into_iter().filter_map(|keyword| {
        let (old, new) = (from.all(keyword).next(), to.all(keyword).next()?);
        let text = |value| written(keyword, value);
        (old != Some(new)).then(|| Loss::Note { from: old.map(text), to: text(new) })
    });
    notes.collect()
}

/// Whether the bounds of the two shapes leave no value of this kind in common.
pub(super) fn ranges_are_apart(one: &Shape<'_>, other: &Shape<'_>, kind: Kind) -> bool {
    [(one, other), (other, one)].into_iter().any(|(low, high)| {
        End::Upper.of(low, kind).zip(End::Lower.of(high, kind)).is_some_and(|(top, bottom)| {
            let order = top.value.compare(bottom.value);
            order.is_lt() || order.is_eq() && (top.open || bottom.open)
        })
    })
}

/// Whether an array of this shape can have that many items.
pub(super) fn can_hold(shape: &Shape<'_>, items: usize) -> bool {
    let most = End::Upper.of(shape, Kind::Array);
    most.is_none_or(|most| most.value.compare(Amount::Whole(items as i128)).is_ge())
}

/// Every integer within the shape's bounds, if they are few.
pub(super) fn few_integers(shape: &Shape<'_>) -> Option<Vec<Value>> {
    const FEW: i128 = 256;
    let [Amount::Whole(first), Amount::Whole(last)] =
        [End::Lower.of(shape, Kind::Integer)?.value, End::Upper.of(shape, Kind::Integer)?.value]
    else {
        return None;
    };
    (last.saturating_sub(first) < FEW)
        .then_some(first..=last)?
        .map(|integer| Number::from_i128(integer).map(Value::Number))
        .collect()
}

fn is_multiple(number: f64, step: f64) -> bool {
    // In binary, 0.3 / 0.1 is not quite 3.
    let times = number / step;
    times.round() >= 1.0 && (times - times.round()).abs() < 1e-9
}

fn written(keyword: &str, value: &Value) -> String {
    if value == true && keyword != "default" {
        keyword.to_owned()
    } else {
        format!("{keyword} {value}")
    }
}
