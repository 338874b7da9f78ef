//! The kinds of value that a row holds. Each is static or shared, and cheap to clone.
//!
//! What is shared lies behind a thin pointer, so that each kind takes two words and not three. Rows
//! are mostly such fields, and a large API has tens of thousands of rows.

use std::borrow::Borrow;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use serde_json::Value;

/// A type that can be a row's field.
pub trait Column: PartialEq + Sized {
    /// What generated code passes to the field's setter.
    type Literal;
    /// The value of a field that is not set. Generated code leaves such a field out.
    const EMPTY: Self;

    /// This value, as the emitter sees it.
    fn cell(&self) -> Cell<'_>;
}

/// A table's content with its Rust types erased, so that the emitter needs no list of fields.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell<'a> {
    Bool(bool),
    Number(u64),
    Text(&'a str),
    /// JSON text, whose layout is free.
    Json(&'a str),
    Blob(&'a [u8]),
    Texts(Vec<&'a str>),
    List(Vec<Cell<'a>>),
    /// An enum's name and its variant's.
    Variant(&'static str, &'static str),
    /// A row's type name, and its fields that are not empty.
    Row(&'static str, Vec<(&'static str, Cell<'a>)>),
}

/// A string. Empty means absent.
#[derive(Clone)]
pub enum Text {
    Static(&'static str),
    Shared(Arc<Box<str>>),
}

impl Text {
    pub fn as_str(&self) -> &str {
        match self {
            Self::Static(text) => text,
            Self::Shared(text) => text,
        }
    }

    /// The text, unless it is empty.
    pub fn get(&self) -> Option<&str> {
        Some(self.as_str()).filter(|text| !text.is_empty())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        if text.is_empty() { Self::EMPTY } else { Self::Shared(Arc::new(text.into())) }
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl Borrow<str> for Text {
    fn borrow(&self) -> &str {
        self
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

/// A list of strings.
#[derive(Clone)]
pub enum Texts {
    Static(&'static [&'static str]),
    Shared(Arc<Box<[String]>>),
}

impl Texts {
    pub fn iter(&self) -> impl Iterator<Item = &str> + Clone {
        let (fixed, shared): (&[&str], &[String]) = match self {
            Self::Static(texts) => (texts, &[]),
            Self::Shared(texts) => (&[], texts),
        };
        fixed.iter().copied().chain(shared.iter().map(String::as_str))
    }

    pub fn is_empty(&self) -> bool {
        self.iter().next().is_none()
    }

    pub fn contains(&self, wanted: &str) -> bool {
        self.iter().any(|text| text == wanted)
    }
}

impl<S: Into<String>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        Self::Shared(Arc::new(texts.into_iter().map(Into::into).collect()))
    }
}

impl PartialEq for Texts {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl fmt::Debug for Texts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// A JSON value, kept as text until it is needed. Empty means absent.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Json(pub Text);

impl Json {
    /// The value, unless it is absent.
    pub fn parse(&self) -> Option<Value> {
        serde_json::from_str(&self.0).ok()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        Self(value.to_string().into())
    }
}

/// By value, since generated code lays its JSON out for people.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || !self.is_empty() && !other.is_empty() && self.parse() == other.parse()
    }
}

/// A list of rows.
#[derive(Clone)]
pub enum List<T: 'static> {
    Static(&'static [T]),
    Shared(Arc<Box<[T]>>),
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match self {
            Self::Static(rows) => rows,
            Self::Shared(rows) => rows,
        }
    }
}

impl<T> From<Vec<T>> for List<T> {
    fn from(rows: Vec<T>) -> Self {
        Self::Shared(Arc::new(rows.into()))
    }
}

impl<T> FromIterator<T> for List<T> {
    fn from_iter<I: IntoIterator<Item = T>>(rows: I) -> Self {
        Vec::from_iter(rows).into()
    }
}

impl<T: PartialEq> PartialEq for List<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

impl<T: Column> Column for List<T> {
    type Literal = &'static [T];
    const EMPTY: Self = Self::Static(&[]);

    fn cell(&self) -> Cell<'_> {
        Cell::List(self.iter().map(Column::cell).collect())
    }
}

/// Bytes that a generated crate keeps in a file of their own.
#[derive(Clone, PartialEq)]
pub struct Blob(pub List<u8>);

impl Deref for Blob {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Blob {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl From<Vec<u8>> for Blob {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes.into())
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "<{} bytes>", self.len())
    }
}

/// Each line gives a type, its literal, its empty value and its cell.
macro_rules! columns {
    ($($type:ty: $literal:ty = $empty:expr, |$this:ident| $cell:expr;)*) => {$(
        impl Column for $type {
            type Literal = $literal;
            const EMPTY: Self = $empty;

            fn cell(&self) -> Cell<'_> {
                let $this = self;
                $cell
            }
        }
    )*};
}

columns! {
    bool: bool = false, |flag| Cell::Bool(*flag);
    u64: u64 = 0, |number| Cell::Number(*number);
    Text: &'static str = Text::Static(""), |text| Cell::Text(text);
    Texts: &'static [&'static str] = Texts::Static(&[]), |texts| Cell::Texts(texts.iter().collect());
    Json: &'static str = Json(Text::EMPTY), |json| Cell::Json(&json.0);
    Blob: &'static [u8] = Blob(List::Static(&[])), |blob| Cell::Blob(blob);
}

impl<T: Column<Literal = T>> Column for Option<T> {
    type Literal = T;
    const EMPTY: Self = None;

    fn cell(&self) -> Cell<'_> {
        // A row lists no empty field, so nothing reads the cell of `None`.
        self.as_ref().map_or(Cell::List(Vec::new()), Column::cell)
    }
}
