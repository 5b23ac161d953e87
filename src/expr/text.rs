//! Constructors of expressions over strings.

use std::ops::Range;

use super::Expr;
use super::method::Method;
use crate::data::ColumnType;
use crate::error::{Error, Result};
use crate::kernels::text::{self, LikePattern, Place};

impl Expr {
    pub fn search(&self, place: Place, needle: &Self) -> Self {
        let name = match place {
            Place::Start => "starts_with",
            Place::End => "ends_with",
            Place::Anywhere => "contains",
        };
        Method::new(name, move |args| text::search(place, args[0], args[1])).on(&[self, needle], ColumnType::Bool)
    }

    pub fn like(&self, pattern: &str) -> Result<Self> {
        let parsed = LikePattern::parse(pattern).ok_or_else(|| {
            Error::plan(format!("the `like` pattern {pattern:?} ends in a backslash that escapes nothing"))
                .with_help("write two backslashes to match one")
        })?;
        let method = Method::new("like", move |args| parsed.test(args[0]));
        Ok(method.with_constants(format_args!("{pattern:?}")).on(&[self], ColumnType::Bool))
    }

    pub fn substring(&self, chars: Range<usize>) -> Self {
        let (skipped, count) = (chars.start, chars.len());
        let end = if chars.end == usize::MAX { String::new() } else { chars.end.to_string() };
        Method::new("substring", move |args| {
            text::slice_each(args[0], |all| Some(text::substring(all, skipped, count)))
        })
        .with_constants(format_args!("{skipped}..{end}"))
        .on(&[self], ColumnType::String)
    }
}
