//! Functions of strings.

use std::ops::Range;

use arrow::array::ArrayRef;

use super::{Fault, Method, PositionRange};
use crate::data::{ColumnType, Shape};
use crate::error::{Error, Result};
use crate::expr::{Expr, Scalar};
use crate::kernels::span::Span;
use crate::kernels::text::{self, Anchor, LikePattern, Separator};

impl Expr {
    pub fn search(&self, place: Anchor, needle: &Self) -> Self {
        let name = match place {
            Anchor::Start => "starts_with",
            Anchor::End => "ends_with",
            Anchor::Anywhere => "contains",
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

    pub fn find(&self, needle: &Self) -> Self {
        Method::new("find", |args| text::find(args[0], args[1]))
            .adding_nulls(true)
            .on(&[self, needle], ColumnType::Int64)
    }

    pub fn strip_prefix(&self, prefix: &Self) -> Self {
        Method::new("strip_prefix", |args| text::strip(args[0], args[1], |text, prefix| text.strip_prefix(prefix)))
            .on(&[self, prefix], ColumnType::String)
    }

    pub fn strip_suffix(&self, suffix: &Self) -> Self {
        Method::new("strip_suffix", |args| text::strip(args[0], args[1], |text, suffix| text.strip_suffix(suffix)))
            .on(&[self, suffix], ColumnType::String)
    }

    pub fn pad(&self, width: &Self, fill: char, at_start: bool) -> Self {
        let problem = "overflow: a string must be shorter than 4 GiB, and would not be for".to_owned();
        let fault = Fault { problem, ..Fault::overflow(self.ty()) };
        let name = if at_start { "pad_start" } else { "pad_end" };
        Method::checked(name, Some(fault), move |args| text::pad(args[0], args[1], fill, at_start))
            .with_constants(format_args!("{fill:?}"))
            .on(&[self, &width.cast(&ColumnType::Int64)], ColumnType::String)
    }

    pub fn substring(&self, PositionRange { start, end, includes_end }: &PositionRange) -> Self {
        if let (Some(&Scalar::Exact(start @ 0..)), Some(&Scalar::Exact(end @ 0..)), false) =
            (start.as_literal(), end.as_literal(), includes_end)
        {
            return self.fixed_substring(start as usize..end as usize);
        }
        let (name, includes_end) = (if *includes_end { "substring_inclusive" } else { "substring" }, *includes_end);
        Method::new(name, move |args| text::substrings(args[0], &Span::new(args[1], args[2], includes_end)))
            .on(&[self, start, end], ColumnType::String)
    }

    /// Looks no further into a string than the range goes.
    fn fixed_substring(&self, chars: Range<usize>) -> Self {
        let (skipped, count) = (chars.start, chars.len());
        let end = if chars.end == i64::MAX as usize { String::new() } else { chars.end.to_string() };
        Method::new("substring", move |args| {
            text::slice_each(args[0], |all| Some(text::substring(all, skipped, count)))
        })
        .with_constants(format_args!("{skipped}..{end}"))
        .on(&[self], ColumnType::String)
    }

    pub fn char_count(&self) -> Self {
        Method::new("char_count", |args| text::char_counts(args[0])).on(&[self], ColumnType::Int64)
    }

    pub fn trim(&self, name: &str, trim: impl Fn(&str) -> &str + Send + Sync + 'static) -> Self {
        Method::new(name, move |args| text::slice_each(args[0], |all| Some(trim(all)))).on(&[self], ColumnType::String)
    }

    pub fn change_case(&self, name: &str, kernel: fn(&ArrayRef) -> ArrayRef) -> Self {
        Method::new(name, move |args| kernel(args[0])).on(&[self], ColumnType::String)
    }

    pub fn replace(&self, from: &str, to: &str) -> Result<Self> {
        let (separator, replacement) = (separator("replace", from)?, to.to_owned());
        let method = Method::new("replace", move |args| text::replace(args[0], &separator, &replacement));
        Ok(method.with_constants(format_args!("{from:?}, {to:?}")).on(&[self], ColumnType::String))
    }

    pub fn concat(&self, other: &Self) -> Self {
        Method::new("concat", |args| text::concat(args[0], args[1])).on(&[self, other], ColumnType::String)
    }

    pub fn split(&self, at: &str) -> Result<Self> {
        let separator = separator("split", at)?;
        let method = Method::new("split", move |args| text::split_each(args[0], |all| separator.split(all)));
        Ok(method.with_constants(format_args!("{at:?}")).on(&[self], list_of_strings()))
    }

    pub fn split_whitespace(&self) -> Self {
        Method::new("split_whitespace", |args| text::split_each(args[0], str::split_whitespace))
            .on(&[self], list_of_strings())
    }

    pub fn split_nth(&self, at: &str, position: usize) -> Result<Self> {
        let separator = separator("split_nth", at)?;
        let method =
            Method::new("split_nth", move |args| text::slice_each(args[0], |all| separator.split(all).nth(position)));
        Ok(method.with_constants(format_args!("{at:?}, {position}")).adding_nulls(true).on(&[self], ColumnType::String))
    }
}

fn separator(method: &str, text: &str) -> Result<Separator> {
    Separator::new(text).ok_or_else(|| Error::plan(format!("`{method}` cannot search for the empty string")))
}

fn list_of_strings() -> ColumnType {
    ColumnType::list_of(Shape::Leaf(ColumnType::String))
}
