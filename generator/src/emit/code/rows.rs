//! Prints any row of the tables as the constant expression that builds it.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use toolsmith_runtime::tables::Cell;

use super::literals;

/// Prints one module's rows, and remembers what they need.
#[derive(Default)]
pub(super) struct Printer {
    /// The module's own types, which would hide a table type of the same name.
    own_types: BTreeSet<String>,
    imported: BTreeSet<&'static str>,
    /// The files that the rows include, by their path in the crate.
    pub(super) blobs: Vec<(String, Vec<u8>)>,
}

impl Printer {
    pub(super) fn beside<'a>(own_types: impl Iterator<Item = &'a Ident>) -> Self {
        Self { own_types: own_types.map(Ident::to_string).collect(), ..Self::default() }
    }

    /// The `use` line for all that was printed.
    pub(super) fn imports(&self) -> TokenStream {
        let names = self.imported.iter().map(|name| format_ident!("{name}"));
        if self.imported.is_empty() {
            return TokenStream::new();
        }
        quote! { use toolsmith_runtime::tables::{#(#names),*}; }
    }

    pub(super) fn table_type(&mut self, name: &'static str) -> TokenStream {
        let ident = format_ident!("{name}");
        if self.own_types.contains(name) {
            return quote!(toolsmith_runtime::tables::#ident);
        }
        self.imported.insert(name);
        quote!(#ident)
    }

    pub(super) fn expression(&mut self, cell: &Cell) -> TokenStream {
        self.value(cell, "", 0)
    }

    /// `indent` is the column at which prettyplease will start the value, if on a line of its own.
    fn value(&mut self, cell: &Cell, field: &str, indent: usize) -> TokenStream {
        match cell {
            Cell::Bool(flag) => quote!(#flag),
            Cell::Number(number) => {
                let number = Literal::u64_unsuffixed(*number);
                quote!(#number)
            }
            Cell::Text(text) => literals::text(text, indent),
            Cell::Json(text) => literals::json(text, indent),
            Cell::Texts(texts) => quote!(&[#(#texts),*]),
            Cell::Blob(bytes) => {
                let path = match field {
                    "document" => "openapi.json".to_owned(),
                    other => format!("{other}.bin"),
                };
                let from_source = format!("../{path}");
                self.blobs.push((path, bytes.to_vec()));
                quote!(include_bytes!(#from_source))
            }
            Cell::List(rows) => {
                let rows = rows.iter().map(|row| self.value(row, field, indent + 8));
                // A reference to rows that have destructors is `'static` only in a `const` block.
                quote!(const { &[#(#rows),*] })
            }
            Cell::Variant(name, variant) => {
                let (name, variant) = (self.table_type(name), format_ident!("{variant}"));
                quote!(#name::#variant)
            }
            Cell::Row(name, fields) => {
                let name = self.table_type(name);
                let setters = fields.iter().map(|(field, cell)| {
                    let (setter, value) =
                        (format_ident!("{field}"), self.value(cell, field, indent + 8));
                    quote!(.#setter(#value))
                });
                quote!(#name::EMPTY #(#setters)*)
            }
        }
    }
}
