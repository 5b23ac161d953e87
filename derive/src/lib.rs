//! The `Record` derive macro. Use it through `arrowset`.

mod case;
mod expand;
mod input;
mod options;
mod rows;
mod variants;

use proc_macro::TokenStream;

/// Makes a struct or an enum a `Record`. Every field must be a record itself, or have a conversion to one.
///
/// The derive adds no name to the module: a struct's columns are `Cols<Name>`, and each is as visible as its field.
/// If the type is `#[non_exhaustive]`, so are its `Cols` and its `View`.
///
/// An enum without data must be `Copy`. It is one column, which orders as declared and is a string in files. An enum with
/// data has the column `variant` and an optional column for each field of each variant, such as `circle` for
/// `Circle(f64)` and `rect_width` for `Rect { width: f64 }`. Its columns also have `is_circle()`, `is_rect()` and so on.
/// Renaming variants changes the values of `variant`, and only a `rename` on a field changes the name of its column.
///
/// | `#[record(..)]` | On | Effect |
/// |---|---|---|
/// | `rename = "Order ID"` | a field or variant | Its name in files |
/// | `rename_all = "camelCase"` | a struct or enum | The same for all its fields or variants, exactly as serde changes them |
/// | `default`, `default = value` | a field | Its value in every row of a file that lacks its column |
/// | `flatten` | a field that is a struct | In files, its fields stand beside the outer ones |
/// | `nanoseconds` | a field, struct or enum | Parquet and Arrow get its times in nanoseconds, and not in microseconds |
/// | `as = Type, to = f, from = g` | a field of any type | Its columns hold `Type`. `f` gets a reference to the field, and `g` a `View` of `Type` |
/// | `try_from = g` | in place of `from` | `g` returns a `Result`, whose error fails the job |
#[proc_macro_derive(Record, attributes(record))]
pub fn derive_record(input: TokenStream) -> TokenStream {
    let record = input::Record::parse(input.into());
    record.map_or_else(syn::Error::into_compile_error, |record| expand::expand(&record)).into()
}
