//! Writes what only enums have.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Fields, Ident};

use crate::case::stem;
use crate::input::Record;

/// Makes `name`, which has the record's variants without their data, a record of one column.
pub fn plain_enum(record: &Record, name: &Ident) -> TokenStream {
    let own_name = record.name.unraw().to_string();
    let (idents, names): (Vec<_>, Vec<_>) =
        record.variants.iter().map(|variant| (&variant.ident, &variant.name)).unzip();
    let codes = 0..idents.len() as u32;
    quote!(::arrowset::__enum_record!(#name, #own_name, #(#codes #idents #names)*);)
}

/// The type of the column that tells the variant of an enum with data.
pub fn tag(record: &Record) -> TokenStream {
    let (visibility, name) = (&record.visibility, record.companion("Variant"));
    let (idents, impls) = (record.variants.iter().map(|variant| &variant.ident), plain_enum(record, &name));
    let non_exhaustive = &record.non_exhaustive;
    quote! {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #non_exhaustive
        #visibility enum #name { #(#idents),* }
        #impls
    }
}

/// The methods `is_circle` and so on, which return a column of `result`.
pub fn tests(record: &Record, result: TokenStream) -> TokenStream {
    let tag = &record.fields[0].ty;
    let test = |ident: &Ident| {
        let method = format_ident!("is_{}", stem(ident));
        quote!(pub fn #method(self) -> ::arrowset::Col<#result> { self.variant.eq(#tag::#ident) })
    };
    record.variants.iter().map(|variant| test(&variant.ident)).collect()
}

/// The variants of the view.
pub fn views(record: &Record) -> TokenStream {
    let variants = record.variants.iter().enumerate().map(|(position, variant)| {
        let origins = record.fields.iter().filter_map(|field| field.origin.as_ref());
        let (members, types): (Vec<_>, Vec<_>) =
            origins.filter(|origin| origin.variant == position).map(|origin| (&origin.member, &origin.ty)).unzip();
        let (ident, non_exhaustive) = (&variant.ident, &variant.non_exhaustive);
        match variant.fields {
            Fields::Named(_) => quote!(#non_exhaustive #ident { #(#members: ::arrowset::View<'a, #types>),* }),
            Fields::Unnamed(_) => quote!(#non_exhaustive #ident(#(::arrowset::View<'a, #types>),*)),
            Fields::Unit => quote!(#non_exhaustive #ident),
        }
    });
    quote!(#(#variants),*)
}
