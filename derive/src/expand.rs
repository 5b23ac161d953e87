//! Writes the impls of a record, and the five structs that mirror its fields.
//!
//! All of it stands in an unnamed constant, so no name reaches the user's module. Each method only calls the same
//! method on every field, as the impls for tuples in `arrowset` do.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Generics, Ident, Member, parse_quote};

use crate::input::{Alias, Field, Record};
use crate::rows::{self, Form};
use crate::variants;

/// A struct with the record's fields, each of one associated type of the field's own `Record` impl.
struct Mirror {
    name: Ident,
    generics: Generics,
    associated_type: TokenStream,
}

pub fn expand(record: &Record) -> TokenStream {
    if record.fields.is_empty() {
        return variants::plain_enum(record, &record.name);
    }
    let mirror = |suffix, associated_type, borrows: bool| {
        let mut generics = record.generics.clone();
        if borrows {
            generics.params.insert(0, parse_quote!('a));
        }
        Mirror { name: record.companion(suffix), generics, associated_type }
    };
    let cols = mirror("Cols", quote!(Cols), false);
    let nullable = mirror("NullableCols", quote!(NullableCols), false);
    let view = mirror("View", quote!(View<'a>), true);
    let reader = mirror("Reader", quote!(LeafReader<'a>), true);
    let writer = mirror("Writer", quote!(LeafWriter), false);
    let whole = Mirror { name: record.name.clone(), generics: record.generics.clone(), associated_type: quote!() };

    let definitions = [&cols, &nullable, &reader, &writer].map(|mirror| mirror.definition(record));
    let of_kind = if record.variants.is_empty() {
        view.definition(record)
    } else {
        enum_items(record, [&cols, &nullable, &view])
    };
    let aliases = record.aliases.iter().map(alias);
    let copies = [&cols, &nullable, &view, &reader].map(Mirror::copy_impl);
    let impls = [
        record_impl(record, &whole, [&cols, &view, &reader, &writer]),
        composite_impl(record, &whole, &nullable),
        into_record_impl(record, &whole, Form::Owned, &whole, &writer),
        into_record_impl(record, &view, Form::View, &whole, &writer),
        columns_impl(record, &cols, &whole),
        reader_impl(record, &reader, &whole, &view),
        writer_impl(record, &writer),
    ];
    quote! {
        #[allow(dead_code, missing_docs, non_camel_case_types, non_snake_case, private_interfaces, unreachable_patterns)]
        const _: () = {
            #(#aliases)*
            #(#definitions)*
            #of_kind
            #(#copies)*
            #(#impls)*
        };
    }
}

fn alias(Alias { name, parameters, ty }: &Alias) -> TokenStream {
    let check = quote_spanned!(ty.span()=> ::arrowset::__private::is_record::<#ty>());
    let checked = quote!(::arrowset::__private::Checked<{ #(type #parameters = ::core::primitive::i32;)* #check }>);
    quote!(type #name<#(#parameters),*> = <#checked as ::arrowset::__private::Then<#ty>>::Type;)
}

impl Mirror {
    fn definition(&self, record: &Record) -> TokenStream {
        let (Self { name, associated_type, .. }, visibility) = (self, &record.visibility);
        let (generics, _, bounds) = self.generics.split_for_impl();
        let fields = record.fields.iter().map(|field| {
            let (visibility, ty) = (&field.visibility, item_of(field, associated_type));
            match &field.member {
                Member::Named(name) => quote!(#visibility #name: #ty),
                Member::Unnamed(_) => quote!(#visibility #ty),
            }
        });
        // A field that is added to a variant adds a column.
        let non_exhaustive =
            record.variants.iter().flat_map(|variant| &variant.non_exhaustive).chain(&record.non_exhaustive).next();
        match record.is_tuple {
            true => quote!(#non_exhaustive #visibility struct #name #generics (#(#fields),*) #bounds;),
            false => quote!(#non_exhaustive #visibility struct #name #generics #bounds { #(#fields),* }),
        }
    }

    fn implement(&self, name: TokenStream, items: TokenStream) -> TokenStream {
        let (generics, _, bounds) = self.generics.split_for_impl();
        quote!(#[automatically_derived] impl #generics #name for #self #bounds { #items })
    }

    /// Deriving would ask the type parameters to be `Copy`.
    fn copy_impl(&self) -> TokenStream {
        let clone = self.implement(
            quote!(::core::clone::Clone),
            quote!(
                fn clone(&self) -> Self {
                    *self
                }
            ),
        );
        let copy = self.implement(quote!(::core::marker::Copy), quote!());
        quote!(#clone #copy)
    }
}

/// The type, with its arguments.
impl ToTokens for Mirror {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.name.to_tokens(tokens);
        self.generics.split_for_impl().1.to_tokens(tokens);
    }
}

fn enum_items(record: &Record, [cols, nullable, view]: [&Mirror; 3]) -> TokenStream {
    let (visibility, view_name, (view_generics, _, bounds)) =
        (&record.visibility, &view.name, view.generics.split_for_impl());
    let (generics, tag, views) = (record.generics.split_for_impl().0, variants::tag(record), variants::views(record));
    let tests = variants::tests(record, quote!(::core::primitive::bool));
    let nullable_tests = variants::tests(record, quote!(::core::option::Option<::core::primitive::bool>));
    let non_exhaustive = &record.non_exhaustive;
    quote! {
        #tag
        #non_exhaustive
        #visibility enum #view_name #view_generics #bounds { #views }
        impl #generics #cols #bounds { #tests }
        impl #generics #nullable #bounds { #nullable_tests }
    }
}

/// An item of the field's `Record` impl. If there is no such impl, the error points at the field.
fn item_of(field: &Field, item: &TokenStream) -> TokenStream {
    let (ty, span) = (&field.ty, field.ty.span());
    let item = item.clone().into_iter().map(|mut token| {
        token.set_span(span);
        token
    });
    quote_spanned!(span=> <#ty as ::arrowset::Record>::#(#item)*)
}

fn members(record: &Record) -> Vec<&Member> {
    record.fields.iter().map(|field| &field.member).collect()
}

fn record_impl(record: &Record, whole: &Mirror, [cols, view, reader, writer]: [&Mirror; 4]) -> TokenStream {
    let (shape, is_struct) = (shape(record), !record.is_tuple);
    let items = quote! {
        type Cols = #cols;
        type View<'a> = #view;
        type OptionalCols = ::arrowset::OptionCols<Self>;
        type NullableCols = ::arrowset::OptionCols<Self>;
        type LeafReader<'a> = #reader;
        type LeafWriter = #writer;
        const IS_STRUCT: ::core::primitive::bool = #is_struct;

        fn record_shape() -> ::arrowset::__private::Shape {
            #shape
        }

        fn nullable_cols(
            presence: ::arrowset::__private::Handle,
            next: &mut ::arrowset::__private::Handle,
        ) -> ::arrowset::OptionCols<Self> {
            ::arrowset::OptionCols::with_presence(presence, next)
        }
    };
    whole.implement(quote!(::arrowset::Record), items)
}

fn shape(record: &Record) -> TokenStream {
    let fields = record.fields.iter().map(|field| {
        let shape = item_of(field, &quote!(record_shape()));
        if record.is_tuple {
            return shape;
        }
        let (name, flatten, is_struct) = (&field.name, field.flatten, item_of(field, &quote!(IS_STRUCT)));
        let message = format!("`#[record(flatten)]` needs a struct with named fields, and `{name}` is not one");
        let check = flatten.then(|| quote_spanned!(field.ty.span()=> const { ::core::assert!(#is_struct, #message) };));
        let variant = field.origin.as_ref().map(|origin| origin.variant).into_iter();
        let default = field.default.iter().map(|default| {
            let (ty, value) = (&field.ty, rows::stored(field, quote!(&value)));
            let declared = field.conversion.as_ref().map_or(ty, |conversion| &conversion.0);
            quote!(|| { let value: #declared = #default; ::arrowset::__private::leaves_of::<#ty>(#value) })
        });
        let unit = field.nanoseconds.then(|| quote!(.in_nanoseconds()));
        quote!({
            #check
            ::arrowset::__private::member(#name, #shape, #flatten) #unit #(.of_variant(#variant))* #(.with_default(#default))*
        })
    });
    let name = record.name.unraw().to_string();
    match record.is_tuple {
        true => quote!(::arrowset::__private::tuple_shape(::std::vec![#(#fields),*])),
        false => quote!(::arrowset::__private::struct_shape(#name, ::std::vec![#(#fields),*])),
    }
}

fn composite_impl(record: &Record, whole: &Mirror, nullable: &Mirror) -> TokenStream {
    let (members, name) = (members(record), &nullable.name);
    let functions = record.fields.iter().map(|field| item_of(field, &quote!(nullable_cols)));
    let items = quote! {
        type Fields = #nullable;

        fn nullable_fields(presence: ::arrowset::__private::Handle, next: &mut ::arrowset::__private::Handle) -> #nullable {
            #name { #(#members: #functions(presence, next)),* }
        }
    };
    let implementation = whole.implement(quote!(::arrowset::__private::Composite), items);
    quote!(#[doc(hidden)] #implementation)
}

fn into_record_impl(record: &Record, source: &Mirror, form: Form, whole: &Mirror, writer: &Mirror) -> TokenStream {
    let write = rows::write(record, &source.name, form);
    let items = quote! {
        type Record = #whole;

        #[inline]
        fn write_leaves(value: &Self, writer: &mut #writer) {
            #write
        }
    };
    source.implement(quote!(::arrowset::IntoRecord), items)
}

fn columns_impl(record: &Record, cols: &Mirror, whole: &Mirror) -> TokenStream {
    let members = members(record);
    let columns = quote! {
        type Record = #whole;
        type JoinKey = #whole;

        fn take_handles(next: &mut ::arrowset::__private::Handle) -> Self {
            Self { #(#members: ::arrowset::Columns::take_handles(next)),* }
        }

        fn push_handles(columns: &Self, handles: &mut ::std::vec::Vec<::arrowset::__private::Handle>) {
            #(::arrowset::Columns::push_handles(&columns.#members, handles);)*
        }
    };
    let sort_key = quote! {
        fn push_orders(key: Self, orders: &mut ::std::vec::Vec<::arrowset::SortOrder>) {
            orders.push(::arrowset::Columns::asc(key));
        }
    };
    [cols.implement(quote!(::arrowset::Columns), columns), cols.implement(quote!(::arrowset::SortKey), sort_key)]
        .into_iter()
        .collect()
}

fn reader_impl(record: &Record, reader: &Mirror, whole: &Mirror, view: &Mirror) -> TokenStream {
    let (open, read_into, prefetch) = (rows::open(record), rows::read_into(record), rows::prefetch(record));
    let (read, read_view) = (rows::read(record, &whole.name, Form::Owned), rows::read(record, &view.name, Form::View));
    let items = quote! {
        type Row = #whole;
        type View = #view;

        fn open(leaves: &mut ::arrowset::__private::LeafSource<'a>) -> ::arrowset::Result<Self> {
            ::core::result::Result::Ok(#open)
        }

        #[inline]
        fn view(&self, row: ::core::primitive::usize) -> #view {
            #read_view
        }

        #[inline]
        fn read(&self, row: ::core::primitive::usize) -> #whole {
            #read
        }

        #[inline]
        fn read_into(&self, row: ::core::primitive::usize, target: &mut #whole) {
            #read_into
        }

        #[inline]
        fn prefetch(value: &#whole) {
            #prefetch
        }
    };
    reader.implement(quote!(::arrowset::__private::Reader<'a>), items)
}

fn writer_impl(record: &Record, writer: &Mirror) -> TokenStream {
    let members = members(record);
    let items = quote! {
        fn with_capacity(rows: ::core::primitive::usize) -> Self {
            Self { #(#members: ::arrowset::__private::Writer::with_capacity(rows)),* }
        }

        #[inline]
        fn push_absent(&mut self) {
            #(::arrowset::__private::Writer::push_absent(&mut self.#members);)*
        }

        fn finish(self, leaves: &mut ::arrowset::__private::LeafSink) {
            #(::arrowset::__private::Writer::finish(self.#members, leaves);)*
        }
    };
    writer.implement(quote!(::arrowset::__private::Writer), items)
}
