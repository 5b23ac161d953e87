//! Regular expressions, which match in time linear in the text.

use arrow::array::{Array, AsArray};
use arrow::buffer::BooleanBuffer;
use regex::Regex;

use super::Method;
use crate::data::{ColumnType, bool_array};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::kernels::text::{rewrite_each, slice_each};

impl Expr {
    pub fn regex_is_match(&self, pattern: &str) -> Result<Self> {
        let regex = compile(pattern)?;
        let method = Method::new("regex_is_match", move |args| {
            let texts = args[0].as_string_view();
            bool_array(
                BooleanBuffer::collect_bool(texts.len(), |row| regex.is_match(texts.value(row))),
                texts.nulls().cloned(),
            )
        });
        Ok(method.with_constants(format_args!("{pattern:?}")).on(&[self], ColumnType::Bool))
    }

    pub fn regex_extract(&self, pattern: &str, group: usize) -> Result<Self> {
        let regex = compile(pattern)?;
        if group >= regex.captures_len() {
            return Err(Error::plan(format!("the regular expression {pattern:?} has no group {group}"))
                .with_help("group 0 is the whole match, and the others count opening brackets from 1"));
        }
        let method = Method::new("regex_extract", move |args| {
            let mut groups = regex.capture_locations();
            slice_each(args[0], |text| {
                regex.captures_read(&mut groups, text)?;
                groups.get(group).map(|(start, end)| &text[start..end])
            })
        });
        Ok(method
            .with_constants(format_args!("{pattern:?}, {group}"))
            .adding_nulls(true)
            .on(&[self], ColumnType::String))
    }

    pub fn regex_replace(&self, pattern: &str, replacement: &str) -> Result<Self> {
        let (regex, with) = (compile(pattern)?, replacement.to_owned());
        let method = Method::new("regex_replace", move |args| {
            rewrite_each(args[0], |text, out| out.push_str(&regex.replace_all(text, &with)))
        });
        Ok(method.with_constants(format_args!("{pattern:?}, {replacement:?}")).on(&[self], ColumnType::String))
    }
}

fn compile(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| Error::plan(format!("{pattern:?} is not a usable regular expression: {error}")))
}
