//! Reads the type that the derive is on, and refuses what cannot be a record.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, Data, DeriveInput, Error, Expr, Fields, Generics, Ident, Member, Result, Type, TypeParam,
    TypeParamBound, Visibility, parse_quote,
};

use crate::case::stem;
use crate::options::{Conversion, Options};

pub struct Record {
    pub visibility: Visibility,
    pub name: Ident,
    /// With `Record` as a bound on each type parameter.
    pub generics: Generics,
    /// An enum with data has the field `variant`, and then an optional one for each field of each variant.
    pub fields: Vec<Field>,
    /// None for a struct.
    pub variants: Vec<Variant>,
    pub is_tuple: bool,
    /// Repeated on the types that mirror it, or else a new field would break the crates that use those.
    pub non_exhaustive: Option<Attribute>,
    pub aliases: Vec<Alias>,
    source: String,
}

/// Stands for the type that a field was declared with, and checks it once.
pub struct Alias {
    pub name: Ident,
    pub parameters: Vec<Ident>,
    pub ty: Type,
}

pub struct Field {
    pub visibility: Visibility,
    pub member: Member,
    /// The type of its columns.
    pub ty: Type,
    /// What files call it.
    pub name: String,
    pub flatten: bool,
    pub nanoseconds: bool,
    pub default: Option<Expr>,
    /// Comes with the type that was declared.
    pub conversion: Option<(Type, Conversion)>,
    pub origin: Option<Origin>,
}

/// Where in an enum a field was declared.
pub struct Origin {
    pub variant: usize,
    pub member: Member,
    pub ty: Type,
    /// Such a field is not made optional a second time, since files could not tell `None` from `Some(None)`.
    pub is_option: bool,
}

pub struct Variant {
    pub ident: Ident,
    /// What files call it.
    pub name: String,
    pub fields: Fields,
    pub non_exhaustive: Option<Attribute>,
}

impl Record {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let source = tokens.to_string();
        let DeriveInput { attrs, vis: visibility, ident: name, mut generics, data } = syn::parse2(tokens)?;
        if let Some(lifetime) = generics.lifetimes().next() {
            return Err(Error::new_spanned(lifetime, "a record owns its data: write `String` in place of `&str`"));
        }
        generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(::arrowset::Record)));
        let options = Options::parse(&attrs, "a struct or enum", &["rename_all", "nanoseconds"])?;
        let (fields, variants, non_exhaustive) = (Vec::new(), Vec::new(), non_exhaustive(&attrs));
        let mut record = Self {
            visibility,
            name,
            generics,
            fields,
            variants,
            is_tuple: false,
            non_exhaustive,
            aliases: Vec::new(),
            source,
        };
        match data {
            Data::Struct(data) if !data.fields.is_empty() => record.add_fields(&data.fields, &options)?,
            Data::Enum(data) if !data.variants.is_empty() => {
                data.variants.into_iter().try_for_each(|variant| record.add_variant(variant, &options))?;
            }
            Data::Union(_) => return Err(Error::new_spanned(record.name, "a union cannot be a record")),
            _ => return Err(Error::new_spanned(record.name, "a record needs at least one field or variant")),
        }
        if options.nanoseconds && (record.is_tuple || record.fields.is_empty()) {
            return Err(Error::new_spanned(record.name, "put `nanoseconds` on the named field that holds this type"));
        }
        record.fields.iter_mut().for_each(|field| field.nanoseconds |= options.nanoseconds);
        Ok(record)
    }

    /// The name of a generated type, which must not hide one that the record mentions.
    pub fn companion(&self, suffix: &str) -> Ident {
        let mut name = format!("{}{suffix}", self.name.unraw());
        while self.source.contains(&name) {
            name.push('_');
        }
        format_ident!("{name}")
    }

    /// The check is a constant, which cannot name the record's parameters. Any record can stand in for one that has no other bound.
    fn checked(&mut self, ty: &Type) -> Type {
        let tokens = ty.to_token_stream();
        let is_mentioned = |parameter: &Ident| mentions(tokens.clone(), parameter);
        let is_any_record = |parameter: &TypeParam| {
            let is_projected = tokens.to_string().contains(&format!("{} ::", parameter.ident));
            parameter.bounds.iter().all(is_record) && self.generics.where_clause.is_none() && !is_projected
        };
        let parameters = Vec::from_iter(self.generics.type_params().filter(|parameter| is_mentioned(&parameter.ident)));
        if !parameters.iter().copied().all(is_any_record)
            || self.generics.const_params().any(|parameter| is_mentioned(&parameter.ident))
        {
            return ty.clone();
        }
        let parameters = Vec::from_iter(parameters.into_iter().map(|parameter| parameter.ident.clone()));
        let mut name = self.companion(&format!("Field{}", self.aliases.len()));
        name.set_span(name.span().located_at(ty.span()));
        let used = parse_quote!(#name<#(#parameters),*>);
        self.aliases.push(Alias { name, parameters, ty: ty.clone() });
        used
    }

    fn add_fields(&mut self, fields: &Fields, around: &Options) -> Result<()> {
        self.is_tuple = matches!(fields, Fields::Unnamed(_));
        if self.is_tuple && around.rename_all.is_some() {
            return Err(Error::new_spanned(&self.name, "the fields of a tuple struct have no names to change"));
        }
        let allowed = ["rename", "default", "flatten", "nanoseconds", "as", "to", "from", "try_from"];
        let (place, allowed) =
            if self.is_tuple { ("an unnamed field", &allowed[4..]) } else { ("a field", &allowed[..]) };
        for (field, member) in fields.iter().zip(fields.members()) {
            let options = Options::parse(&field.attrs, place, allowed)?;
            let ty = self.checked(options.conversion.as_ref().map_or(&field.ty, |conversion| &conversion.stored));
            self.fields.push(Field {
                visibility: field.vis.clone(),
                member,
                ty,
                name: field
                    .ident
                    .as_ref()
                    .map(|ident| options.name(ident, around.rename_all.map(|case| case.of_field)))
                    .unwrap_or_default(),
                flatten: options.flatten,
                nanoseconds: options.nanoseconds,
                default: options.default,
                conversion: options.conversion.map(|conversion| (field.ty.clone(), conversion)),
                origin: None,
            });
        }
        Ok(())
    }

    fn add_variant(&mut self, variant: syn::Variant, around: &Options) -> Result<()> {
        let rule = around.rename_all.map(|case| case.of_variant);
        let name = Options::parse(&variant.attrs, "a variant", &["rename"])?.name(&variant.ident, rule);
        if self.variants.iter().any(|earlier| earlier.name == name) {
            return Err(Error::new_spanned(variant.ident, format!("two variants would be named `{name}`")));
        }
        let stem = stem(&variant.ident);
        for (field, member) in variant.fields.iter().zip(variant.fields.members()) {
            if self.fields.is_empty() {
                let tag = self.companion("Variant");
                self.add_column("variant".to_owned(), None, parse_quote!(#tag), None);
            }
            let column = match &member {
                Member::Unnamed(_) if variant.fields.len() == 1 => stem.clone(),
                Member::Unnamed(position) => format!("{stem}_{}", position.index),
                Member::Named(name) => format!("{stem}_{}", name.unraw()),
            };
            let (ty, is_option) = (self.checked(&field.ty), is_option(&field.ty));
            let optional = if is_option { ty.clone() } else { parse_quote!(::core::option::Option<#ty>) };
            let rename = Options::parse(&field.attrs, "a field of a variant", &["rename"])?.rename;
            self.add_column(
                column,
                rename,
                optional,
                Some(Origin { variant: self.variants.len(), member, ty, is_option }),
            );
        }
        let non_exhaustive = non_exhaustive(&variant.attrs);
        self.variants.push(Variant { ident: variant.ident, name, fields: variant.fields, non_exhaustive });
        Ok(())
    }

    fn add_column(&mut self, mut name: String, rename: Option<String>, ty: Type, origin: Option<Origin>) {
        let is_taken =
            |name: &str| self.fields.iter().any(|field| field.member == Member::Named(format_ident!("r#{name}")));
        while ["self", "super", "crate"].contains(&&*name) || is_taken(&name) {
            name.push('_');
        }
        self.fields.push(Field {
            visibility: parse_quote!(pub),
            member: Member::Named(format_ident!("r#{name}")),
            ty,
            name: rename.unwrap_or(name),
            flatten: false,
            nanoseconds: false,
            default: None,
            conversion: None,
            origin,
        });
    }
}

fn non_exhaustive(attributes: &[Attribute]) -> Option<Attribute> {
    attributes.iter().find(|attribute| attribute.path().is_ident("non_exhaustive")).cloned()
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

fn is_record(bound: &TypeParamBound) -> bool {
    matches!(bound, TypeParamBound::Trait(bound) if bound.path.segments.last().is_some_and(|last| last.ident == "Record"))
}

fn is_option(ty: &Type) -> bool {
    matches!(ty, Type::Path(ty) if ty.path.segments.last().is_some_and(|segment| segment.ident == "Option"))
}
