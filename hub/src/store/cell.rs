//! One value on its way to or from either database. Rows are read with serde.

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};
use serde::{Serialize, forward_to_deserialize_any};
use serde_json::Error;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{Column, Row as _, TypeInfo, ValueRef};

/// A null keeps its type, which PostgreSQL asks for.
#[derive(Clone)]
pub(super) enum Cell {
    Text(Option<String>),
    Integer(Option<i64>),
    Boolean(bool),
    /// For `IN ($1)`.
    List(Vec<String>),
}

/// What a statement takes as a parameter.
pub(super) trait Bind: Sync {
    fn cell(&self) -> Cell;
}

impl Bind for Cell {
    fn cell(&self) -> Cell {
        self.clone()
    }
}

impl Bind for str {
    fn cell(&self) -> Cell {
        Cell::Text(Some(without_nul(self)))
    }
}

impl Bind for String {
    fn cell(&self) -> Cell {
        self.as_str().cell()
    }
}

impl Bind for i64 {
    fn cell(&self) -> Cell {
        Cell::Integer(Some(*self))
    }
}

impl Bind for bool {
    fn cell(&self) -> Cell {
        Cell::Boolean(*self)
    }
}

impl<T: AsRef<str> + Sync> Bind for Option<T> {
    fn cell(&self) -> Cell {
        self.as_ref().map_or(Cell::Text(None), |text| text.as_ref().cell())
    }
}

impl Bind for [String] {
    fn cell(&self) -> Cell {
        Cell::List(self.iter().map(|text| without_nul(text)).collect())
    }
}

impl<T: Bind + ?Sized> Bind for &T {
    fn cell(&self) -> Cell {
        (**self).cell()
    }
}

/// PostgreSQL's text cannot hold one.
fn without_nul(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}

/// An enum's variant by its name, and a list or a struct as JSON.
pub(super) fn serialized(value: &impl Serialize) -> Cell {
    match serde_json::to_value(value).unwrap_or_default() {
        serde_json::Value::Null => Cell::Text(None),
        serde_json::Value::String(name) => name.cell(),
        json => Cell::Text(Some(json.to_string())),
    }
}

pub(super) struct Rows {
    pub(super) columns: Vec<String>,
    pub(super) cells: Vec<Vec<Cell>>,
}

impl Rows {
    pub(super) fn read<R: sqlx::Row>(
        rows: &[R],
        cell: fn(&R, usize) -> sqlx::Result<Cell>,
    ) -> sqlx::Result<Self> {
        let columns = rows.first().map_or(&[][..], R::columns);
        let cells = rows.iter().map(|row| (0..columns.len()).map(|at| cell(row, at)).collect());
        Ok(Self {
            cells: cells.collect::<sqlx::Result<_>>()?,
            columns: columns.iter().map(|column| column.name().to_owned()).collect(),
        })
    }
}

pub(super) fn of_sqlite(row: &SqliteRow, at: usize) -> sqlx::Result<Cell> {
    let value = row.try_get_raw(at)?;
    // A value has a type of its own, and only a table's column a declared one.
    Ok(match (row.try_column(at)?.type_info().name(), value.type_info().name()) {
        ("BOOLEAN", _) if !value.is_null() => Cell::Boolean(row.try_get_unchecked(at)?),
        (_, "INTEGER") => Cell::Integer(row.try_get_unchecked(at)?),
        _ => Cell::Text(row.try_get_unchecked(at)?),
    })
}

pub(super) fn of_postgres(row: &PgRow, at: usize) -> sqlx::Result<Cell> {
    Ok(match row.try_column(at)?.type_info().name() {
        "BOOL" => Cell::Boolean(row.try_get(at)?),
        "INT8" => Cell::Integer(row.try_get(at)?),
        _ => Cell::Text(row.try_get(at)?),
    })
}

impl<'de> Deserializer<'de> for Cell {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Self::Text(Some(text)) => visitor.visit_string(text),
            Self::Integer(Some(number)) => visitor.visit_i64(number),
            Self::Boolean(flag) => visitor.visit_bool(flag),
            Self::Text(None) | Self::Integer(None) | Self::List(_) => visitor.visit_unit(),
        }
    }

    /// SQLite answers a condition with a number.
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Self::Integer(Some(number)) => visitor.visit_bool(number != 0),
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Self::Text(None) | Self::Integer(None) => visitor.visit_none(),
            other => visitor.visit_some(other),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self {
            Self::Text(Some(name)) => visitor.visit_enum(name.into_deserializer()),
            other => other.deserialize_any(visitor),
        }
    }

    /// A list or a struct is stored as JSON.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Self::Text(Some(json)) => {
                let mut reader = serde_json::Deserializer::from_reader(json.as_bytes());
                let value = reader.deserialize_any(visitor)?;
                reader.end().map(|()| value)
            }
            other => other.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_seq(visitor)
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct tuple tuple_struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Cell {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Becomes a struct by its columns' names, or a tuple by their order.
pub(super) struct Row<'a, C>(pub(super) &'a [String], pub(super) C);

impl<'de, C: Iterator<Item = Cell>> Deserializer<'de> for Row<'_, C> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_map(MapDeserializer::new(self.0.iter().map(String::as_str).zip(self.1)))
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(SeqDeserializer::new(self.1))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple_struct map struct enum identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[test]
    fn a_column_of_json_is_one_value_and_no_more() {
        assert_eq!(Vec::<u8>::deserialize("[1, 2] ".cell()).unwrap(), [1, 2]);
        assert!(Vec::<u8>::deserialize("[1][2]".cell()).is_err());
    }
}
