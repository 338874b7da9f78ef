//! Proofs that two schemas share no value, which is what tells the branches of a union apart.

use serde_json::Value;

use super::kinds::{Kind, same_value};
use super::limits;
use super::node::Node;
use super::shape::Shape;

/// How far into required properties a proof looks.
const DEPTH: usize = 2;

/// Whether no value of this kind satisfies both. False means that it is not known.
pub(super) fn shapes(one: &Shape<'_>, other: &Shape<'_>, kind: Kind) -> bool {
    shapes_within(one, other, kind, DEPTH)
}

fn shapes_within(one: &Shape<'_>, other: &Shape<'_>, kind: Kind, depth: usize) -> bool {
    if !one.admits(kind) || !other.admits(kind) || limits::ranges_are_apart(one, other, kind) {
        return true;
    }
    if let (Some(ours), Some(theirs)) = (one.values(kind), other.values(kind)) {
        return !ours.iter().any(|a| theirs.iter().any(|b| same_value(a, b)));
    }
    kind == Kind::Object
        && depth > 0
        && (one.required().union(&other.required()))
            .any(|name| nodes_within(&one.property(name), &other.property(name), depth - 1))
}

fn nodes_within(one: &Node<'_>, other: &Node<'_>, depth: usize) -> bool {
    let (Some(ours), Some(theirs)) = (one.shapes(), other.shapes()) else { return false };
    Kind::ALL.into_iter().all(|kind| {
        let mut ours = ours.iter().filter(|shape| shape.admits(kind));
        ours.all(|a| theirs.iter().all(|b| shapes_within(a, b, kind, depth)))
    })
}

/// The property that names a union's branch, with its one value: `type` and `"card"`.
pub(super) fn tag<'a>(shape: &Shape<'a>) -> Option<(&'a str, &'a Value)> {
    let names = shape.required().into_iter().chain(shape.keys("properties"));
    names.into_iter().find_map(|name| {
        let [only] = <[Shape<'_>; 1]>::try_from(shape.property(name).shapes()?).ok()?;
        let [value] = <[&Value; 1]>::try_from(only.values(Kind::String)?).ok()?;
        Some((name, value))
    })
}

/// Whether the property can be this string.
pub(super) fn may_be_tagged(shape: &Shape<'_>, (name, tag): (&str, &Value)) -> bool {
    let allows =
        |shape: &Shape<'_>| shape.values(Kind::String).is_none_or(|all| all.contains(&tag));
    shape.property(name).shapes().is_none_or(|shapes| shapes.iter().any(allows))
}
