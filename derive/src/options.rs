//! Reads `#[record(..)]` attributes.

use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::{Attribute, Error, Expr, Ident, LitStr, Result, Token, Type, parse_quote};

use crate::case::{CASES, Case, Rule};

/// All that `#[record(..)]` can say. Each place allows a part of it.
#[derive(Default)]
pub struct Options {
    pub rename: Option<String>,
    pub rename_all: Option<Case>,
    pub flatten: bool,
    pub nanoseconds: bool,
    pub default: Option<Expr>,
    pub conversion: Option<Conversion>,
}

/// How a field of a foreign type becomes a record and comes back.
pub struct Conversion {
    pub stored: Type,
    pub to: Expr,
    pub from: Expr,
    pub can_fail: bool,
}

impl Options {
    /// `place` says what the attributes are on, for the error about an option that is not `allowed`.
    pub fn parse(attributes: &[Attribute], place: &str, allowed: &[&str]) -> Result<Self> {
        let (mut options, mut seen) = (Self::default(), Vec::new());
        let (mut stored, mut to, mut from) = (None, None, None);
        let attributes: Vec<_> = attributes.iter().filter(|attribute| attribute.path().is_ident("record")).collect();
        for attribute in &attributes {
            attribute.parse_nested_meta(|option| {
                let name = option.path.get_ident().map(Ident::to_string).unwrap_or_default();
                match &*name {
                    _ if !allowed.contains(&&*name) => {
                        return Err(option.error(format!("unknown option; {place} takes `{}`", allowed.join("`, `"))));
                    }
                    _ if seen.contains(&name) => return Err(option.error("this option is given twice")),
                    "rename" => options.rename = Some(option.value()?.parse::<LitStr>()?.value()),
                    "rename_all" => options.rename_all = Some(parse_case(&option)?),
                    "flatten" => options.flatten = true,
                    "nanoseconds" => options.nanoseconds = true,
                    "default" if option.input.peek(Token![=]) => options.default = Some(option.value()?.parse()?),
                    "default" => options.default = Some(parse_quote!(::core::default::Default::default())),
                    "as" => stored = Some(option.value()?.parse()?),
                    "to" => to = Some(option.value()?.parse()?),
                    _ if from.is_some() => return Err(option.error("give `from` or `try_from`, not both")),
                    _ => from = Some((option.value()?.parse()?, name == "try_from")),
                }
                seen.push(name);
                Ok(())
            })?;
        }
        let refuse = |message| Err(Error::new_spanned(attributes[0], message));
        options.conversion = match (stored, to, from) {
            (Some(stored), Some(to), Some((from, can_fail))) => Some(Conversion { stored, to, from, can_fail }),
            (None, None, None) => None,
            _ => return refuse("a conversion needs `as = Type`, `to = function`, and `from` or `try_from = function`"),
        };
        if options.flatten && (options.rename.is_some() || options.default.is_some()) {
            return refuse("a flattened field has no column of its own; put this option on the fields inside it");
        }
        Ok(options)
    }

    /// What files call a field or a variant. `rule` is the `rename_all` of its struct or enum.
    pub fn name(&self, own: &Ident, rule: Option<Rule>) -> String {
        self.rename.clone().unwrap_or_else(|| rule.unwrap_or(str::to_owned)(&own.unraw().to_string()))
    }
}

fn parse_case(option: &ParseNestedMeta) -> Result<Case> {
    let name: LitStr = option.value()?.parse()?;
    let found = CASES.into_iter().find(|case| case.name == name.value());
    found.ok_or_else(|| Error::new_spanned(name, format!("expected one of {:?}", CASES.map(|case| case.name))))
}
