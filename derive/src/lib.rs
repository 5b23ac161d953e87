//! The `Record` derive macro. Use it through `arrowset`.

mod expand;
mod input;

use proc_macro::TokenStream;

/// Makes a struct a `Record`, with a column for each field. Every field must be a record itself.
///
/// `#[record(flatten)]` on a field that is a struct puts its fields beside this struct's own in files. The derive adds no
/// name to the module: the struct's columns are `Cols<Name>`, and each is as visible as its field.
#[proc_macro_derive(Record, attributes(record))]
pub fn derive_record(input: TokenStream) -> TokenStream {
    let record = input::Record::parse(input.into());
    record.map_or_else(syn::Error::into_compile_error, |record| expand::expand(&record)).into()
}
