//! The parts that pages are made of.

pub(super) mod chart;
pub(super) mod field;
pub(super) mod form;
pub(super) mod layout;
pub(super) mod lists;
pub(super) mod parts;
pub(super) mod question;
pub(super) mod verbatim;
pub(super) mod words;
