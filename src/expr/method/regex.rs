//! Regular expressions, which match in time linear in the text.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::BooleanBuffer;

use super::Method;
use crate::data::{Column, ColumnType, Field, bool_array};
use crate::error::{Error, Result};
use crate::expr::Expr;
use crate::kernels::gather::flatten;
use crate::kernels::group::GroupTable;
use crate::kernels::text::{Pattern, rewrite_each, slice_each};

impl Expr {
    pub fn regex_is_match(&self, pattern: &str) -> Result<Self> {
        let regex = compile(pattern)?;
        let method = Method::new("regex_is_match", move |args| {
            // Threads that share a regex take turns at its memory.
            let (texts, regex) = (args[0].as_string_view(), regex.regex().clone());
            bool_array(
                BooleanBuffer::collect_bool(texts.len(), |row| regex.is_match(texts.value(row))),
                texts.nulls().cloned(),
            )
        });
        Ok(method.with_constants(format_args!("{pattern:?}")).on(&[self], ColumnType::Bool))
    }

    pub fn regex_extract(&self, pattern: &str, group: usize) -> Result<Self> {
        let regex = compile(pattern)?;
        if group >= regex.regex().captures_len() {
            return Err(Error::plan(format!("the regular expression {pattern:?} has no group {group}"))
                .with_help("group 0 is the whole match, and the others count opening brackets from 1"));
        }
        let method = Method::new("regex_extract", move |args| {
            let mut searcher = regex.searcher();
            once_for_each_value(args[0], |texts| {
                slice_each(texts, |text| Some(&text[searcher.find(text, 0)?.group(group)?]))
            })
        });
        Ok(method
            .with_constants(format_args!("{pattern:?}, {group}"))
            .adding_nulls(true)
            .on(&[self], ColumnType::String))
    }

    pub fn regex_replace(&self, pattern: &str, replacement: &str) -> Result<Self> {
        let regex = compile(pattern)?;
        let with = regex.replacement(replacement);
        let method = Method::new("regex_replace", move |args| {
            let mut searcher = regex.searcher();
            once_for_each_value(args[0], |texts| {
                rewrite_each(texts, |text, out| searcher.replace_all(text, &with, out))
            })
        });
        Ok(method.with_constants(format_args!("{pattern:?}, {replacement:?}")).on(&[self], ColumnType::String))
    }
}

/// Finding the repeated strings of a batch costs a small part of what finding a match's groups does.
fn once_for_each_value(texts: &ArrayRef, kernel: impl FnOnce(&ArrayRef) -> ArrayRef) -> ArrayRef {
    let mut distinct = GroupTable::for_bucket(&[Field::new("text", ColumnType::String, true)]);
    let numbers = distinct.assign(&[texts.clone().into()], texts.len());
    flatten(&Column::Flat(kernel(&distinct.into_keys()[0])).select(&numbers.into_scalars()))
}

fn compile(pattern: &str) -> Result<Pattern> {
    Pattern::new(pattern)
        .map_err(|error| Error::plan(format!("{pattern:?} is not a usable regular expression: {error}")))
}
