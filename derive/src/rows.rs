//! Writes the code that moves one row between a record and its fields' readers and writers.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Ident, Type};

use crate::input::{Field, Record};
use crate::options::Conversion;

/// The owned record, or its view.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Owned,
    View,
}

/// Statements that write `value`, of the type `name`, to `writer`.
pub fn write(record: &Record, name: &Ident, form: Form) -> TokenStream {
    // Naming a field's alias keeps the compiler from reporting a bad type again.
    let declared = |ty: &Type| if form == Form::Owned { ty.to_token_stream() } else { quote!(_) };
    let write_field = |field: &Field| {
        let member = &field.member;
        let value = match &field.origin {
            Some(origin) => {
                let (variant, member) = (&record.variants[origin.variant].ident, &origin.member);
                let some = if origin.is_option { quote!(as_ref) } else { quote!(Some) };
                let ty = declared(&origin.ty);
                quote!(&match value {
                    #name::#variant { #member: __field, .. } => ::core::option::Option::#some(::core::convert::identity::<&#ty>(__field)),
                    _ => ::core::option::Option::None,
                })
            }
            None if !record.variants.is_empty() => {
                let (tag, variants) = (&field.ty, Vec::from_iter(record.variants.iter().map(|variant| &variant.ident)));
                quote!(&match value { #(#name::#variants { .. } => #tag::#variants),* })
            }
            None if form == Form::Owned => stored(field, quote!(&value.#member)),
            None => quote!(&value.#member),
        };
        let ty = if field.conversion.is_none() && field.origin.is_none() { declared(&field.ty) } else { quote!(_) };
        quote!(<#ty as ::arrowset::IntoRecord>::write_leaves(#value, &mut writer.#member);)
    };
    record.fields.iter().map(write_field).collect()
}

/// A reference to what the columns hold for the field's `value`, which is a reference too.
pub fn stored(field: &Field, value: TokenStream) -> TokenStream {
    match &field.conversion {
        Some((_, Conversion { to, .. })) => quote!(&::arrowset::__private::call(#value, #to)),
        None => value,
    }
}

/// An expression for the reader over `leaves`. It fails for rows that are no value of the record.
pub fn open(record: &Record) -> TokenStream {
    let open_field = |field: &Field| {
        let (member, name, ty) = (&field.member, &field.name, &field.ty);
        let reader = match (&field.origin, &field.conversion) {
            (Some(origin), _) if !origin.is_option => {
                let (tag, variant) = (&record.fields[0].ty, &record.variants[origin.variant].ident);
                quote!(__variants.open_field(leaves, #tag::#variant, #name))
            }
            (_, Some((declared, Conversion { from, can_fail: true, .. }))) => {
                quote!(::arrowset::__private::open_converted::<#ty, #declared, _>(leaves, #from))
            }
            _ => quote!(::arrowset::__private::Reader::open(leaves)),
        };
        quote!(#member: #reader?)
    };
    let variants = (!record.variants.is_empty()).then(|| quote!(let __variants = leaves.variants();));
    let fields = record.fields.iter().map(open_field);
    quote!({ #variants Self { #(#fields),* } })
}

/// An expression for the value at `row`, of the type `name`.
pub fn read(record: &Record, name: &Ident, form: Form) -> TokenStream {
    if record.variants.is_empty() {
        let fields = record.fields.iter().map(|field| read_field(field, form));
        let members = record.fields.iter().map(|field| &field.member);
        return quote!(#name { #(#members: #fields),* });
    }
    let (tag, variant) = (&record.fields[0].ty, read_field(&record.fields[0], form));
    let arms = record.variants.iter().enumerate().map(|(position, variant)| {
        let fields = record.fields.iter().filter_map(|field| {
            let member = &field.origin.as_ref().filter(|origin| origin.variant == position)?.member;
            let value = read_field(field, form);
            Some(quote!(#member: #value))
        });
        let ident = &variant.ident;
        quote!(#tag::#ident => #name::#ident { #(#fields),* })
    });
    quote!(match #variant { #(#arms),* })
}

/// Statements that overwrite `target` with the value at `row`.
pub fn read_into(record: &Record) -> TokenStream {
    if !record.variants.is_empty() {
        return quote!(*target = ::arrowset::__private::Reader::read(self, row););
    }
    let overwrite = |field: &Field| {
        let (member, value) = (&field.member, read_field(field, Form::Owned));
        match field.conversion {
            Some(_) => quote!(target.#member = #value;),
            None => quote!(::arrowset::__private::Reader::read_into(&self.#member, row, &mut target.#member);),
        }
    };
    record.fields.iter().map(overwrite).collect()
}

/// Statements that start to load the strings of `value`.
pub fn prefetch(record: &Record) -> TokenStream {
    let plain = record.fields.iter().filter(|field| record.variants.is_empty() && field.conversion.is_none());
    let (members, types): (Vec<_>, Vec<_>) = plain.map(|field| (&field.member, &field.ty)).unzip();
    quote!(let _ = value; #(::arrowset::__private::prefetch::<#types>(&value.#members);)*)
}

fn read_field(field: &Field, form: Form) -> TokenStream {
    let member = &field.member;
    let reader = match &field.origin {
        Some(origin) if !origin.is_option => quote!(self.#member.present()),
        _ => quote!(&self.#member),
    };
    let view = quote!(::arrowset::__private::Reader::view(#reader, row));
    match &field.conversion {
        _ if form == Form::View => view,
        Some((_, Conversion { from, can_fail: false, .. })) => quote!(::arrowset::__private::call(#view, #from)),
        Some((_, Conversion { from, .. })) => {
            quote!(::arrowset::__private::call(#view, #from).ok().expect("the same conversion succeeded before"))
        }
        None => quote!(::arrowset::__private::Reader::read(#reader, row)),
    }
}
