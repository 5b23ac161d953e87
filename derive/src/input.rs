//! Reads the struct that the derive is on, and refuses what cannot be a record.

use proc_macro2::TokenStream;
use quote::format_ident;
use syn::ext::IdentExt;
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, Generics, Ident, Member, Result, Type, Visibility, parse_quote,
};

pub struct Record {
    pub visibility: Visibility,
    pub name: Ident,
    /// With `Record` as a bound on each type parameter.
    pub generics: Generics,
    pub fields: Vec<Field>,
    pub is_tuple: bool,
    source: String,
}

pub struct Field {
    pub visibility: Visibility,
    pub member: Member,
    pub ty: Type,
    pub flatten: bool,
}

impl Record {
    pub fn parse(tokens: TokenStream) -> Result<Self> {
        let source = tokens.to_string();
        let DeriveInput { attrs, vis: visibility, ident: name, mut generics, data } = syn::parse2(tokens)?;
        let Data::Struct(data) = data else {
            return Err(Error::new_spanned(name, "`Record` can be derived only for a struct"));
        };
        if data.fields.is_empty() {
            return Err(Error::new_spanned(name, "a record needs at least one field"));
        }
        if let Some(lifetime) = generics.lifetimes().next() {
            return Err(Error::new_spanned(lifetime, "a record owns its data: write `String` in place of `&str`"));
        }
        if let Some(attribute) = record_attributes(&attrs).next() {
            return Err(Error::new_spanned(attribute, "`#[record(..)]` goes on a field"));
        }
        generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(::arrowset::Record)));
        let is_tuple = matches!(data.fields, Fields::Unnamed(_));
        let fields = data.fields.iter().zip(data.fields.members()).map(Field::parse).collect::<Result<_>>()?;
        Ok(Self { visibility, name, generics, fields, is_tuple, source })
    }

    /// The name of a generated type, which must not hide one that the struct mentions.
    pub fn companion(&self, suffix: &str) -> Ident {
        let mut name = format!("{}{suffix}", self.name.unraw());
        while self.source.contains(&name) {
            name.push('_');
        }
        format_ident!("{name}")
    }
}

impl Field {
    fn parse((field, member): (&syn::Field, Member)) -> Result<Self> {
        let mut flatten = false;
        for attribute in record_attributes(&field.attrs) {
            attribute.parse_nested_meta(|option| match member {
                _ if !option.path.is_ident("flatten") => Err(option.error("unknown option; expected `flatten`")),
                Member::Unnamed(_) => Err(option.error("a struct inside a tuple struct is flattened already")),
                Member::Named(_) => {
                    flatten = true;
                    Ok(())
                }
            })?;
        }
        Ok(Self { visibility: field.vis.clone(), member, ty: field.ty.clone(), flatten })
    }
}

fn record_attributes(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("record"))
}
