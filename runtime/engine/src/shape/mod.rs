//! Makes answers short, and names whatever it leaves out.
//!
//! An answer is never turned into values: the pieces that stay are copied as text, so numbers keep
//! their digits and members their order.

mod apply;
mod budget;
mod bytes;
mod fields;
mod omit;
mod parts;
mod records;
mod structured;

pub(crate) use apply::{ShapeOptions, select_fields};
pub(crate) use parts::{Cutoff, fit_budget};
pub(crate) use records::Records;
pub(crate) use structured::add_structured;

#[cfg(test)]
mod tests;
