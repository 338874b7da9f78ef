//! Declares a table's rows once, for the generator that fills them, the emitter that prints them
//! and the generated code that builds them in a `const`.

/// A struct with public fields, an `EMPTY` value, a const setter for each field, and a
/// [`Column`](super::Column) implementation that lists the fields that are not empty.
macro_rules! row {
    (
        $(#[$meta:meta])*
        struct $name:ident {
            $($(#[$field_meta:meta])* $field:ident: $kind:ident $(<$item:ty>)?,)*
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        pub struct $name {
            $($(#[$field_meta])* #[doc(hidden)] pub $field: $kind $(<$item>)?,)*
        }

        #[doc(hidden)]
        #[allow(clippy::mem_replace_option_with_some)]
        impl $name {
            pub const EMPTY: Self = Self {
                $($field: <$kind $(<$item>)? as $crate::Column>::EMPTY,)*
            };

            $(
                #[must_use]
                pub const fn $field(
                    mut self,
                    value: <$kind $(<$item>)? as $crate::Column>::Literal,
                ) -> Self {
                    // A `const fn` cannot run the old value's destructor, and it is empty anyway.
                    let _ = ::std::mem::ManuallyDrop::new(::std::mem::replace(
                        &mut self.$field,
                        from_literal!($kind, value),
                    ));
                    self
                }
            )*
        }

        impl $crate::Column for $name {
            type Literal = Self;
            const EMPTY: Self = Self::EMPTY;

            fn cell(&self) -> $crate::Cell<'_> {
                let mut fields = Vec::new();
                $(
                    if self.$field != <$kind $(<$item>)? as $crate::Column>::EMPTY {
                        fields.push((stringify!($field), $crate::Column::cell(&self.$field)));
                    }
                )*
                $crate::Cell::Row(stringify!($name), fields)
            }
        }
    };
}

macro_rules! from_literal {
    (Text, $value:ident) => {
        $crate::Text::Static($value)
    };
    (Texts, $value:ident) => {
        $crate::Texts::Static($value)
    };
    (Json, $value:ident) => {
        $crate::Json($crate::Text::Static($value))
    };
    (Blob, $value:ident) => {
        $crate::Blob($crate::List::Static($value))
    };
    (List, $value:ident) => {
        $crate::List::Static($value)
    };
    (Option, $value:ident) => {
        Some($value)
    };
    ($plain:ident, $value:ident) => {
        $value
    };
}

/// An enum without data that can be a row's field. Its first variant is the empty value.
macro_rules! choice {
    (
        $(#[$meta:meta])*
        enum $name:ident {
            $(#[$first_meta:meta])* $first:ident,
            $($(#[$variant_meta:meta])* $variant:ident,)*
        }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$meta])*
        pub enum $name {
            $(#[$first_meta])* $first,
            $($(#[$variant_meta])* $variant,)*
        }

        impl $crate::Column for $name {
            type Literal = Self;
            const EMPTY: Self = Self::$first;

            fn cell(&self) -> $crate::Cell<'_> {
                let variant = match self {
                    Self::$first => stringify!($first),
                    $(Self::$variant => stringify!($variant),)*
                };
                $crate::Cell::Variant(stringify!($name), variant)
            }
        }
    };
}
