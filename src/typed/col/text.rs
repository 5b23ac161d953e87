//! The methods of string columns.

use super::operand::Comparand;
use super::positions::{Bounds, Positions};
use super::time::{Count, Formatted};
use super::value::{EitherNullable, Plain};
use super::{Col, Nullable, Value};
use crate::kernels::elementwise::OnFailure;
use crate::kernels::text::{self, Anchor};

#[diagnostic::on_unimplemented(message = "this method needs a column of `String`, not of `{Self}`")]
pub trait Text {}

impl Text for String {}

/// Strings. Positions count characters, and every test tells upper from lower case.
impl<T: Value<Plain: Text>> Col<T> {
    /// Whether the string begins with `prefix`.
    pub fn starts_with<R: Comparand<T>>(self, prefix: R) -> Col<R::Output> {
        self.combine(prefix.into_term(), &|text, prefix| Ok(text.search(Anchor::Start, prefix)))
    }

    /// Whether the string ends with `suffix`.
    pub fn ends_with<R: Comparand<T>>(self, suffix: R) -> Col<R::Output> {
        self.combine(suffix.into_term(), &|text, suffix| Ok(text.search(Anchor::End, suffix)))
    }

    /// Whether the whole string matches a pattern as in SQL.
    ///
    /// `%` stands for any characters and `_` for one. A backslash makes the next character plain.
    pub fn like(self, pattern: &str) -> Col<Nullable<T, bool>> {
        self.derive(&|text| text.like(pattern))
    }

    /// The position at which `part` first occurs, counted from 0, or `None` if it does not.
    pub fn find(self, part: impl Comparand<T>) -> Col<Option<i64>> {
        self.combine(part.into_term(), &|text, part| Ok(text.find(part)))
    }

    /// The characters at these positions, counted from 0, as far as there are any: `phone.substring(..2)`.
    ///
    /// The bounds may be columns of integers, in which -1 is the last character.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let mail = Environment::new().from_elements(["zoë@example.org"]);
    /// let parts = mail.select(|to| (to.substring(..to.find("@").unwrap_or(0)), to.substring(lit(-3)..)));
    /// assert_eq!(parts.collect()?, [("zoë".to_owned(), "org".to_owned())]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn substring<B: Bounds>(self, chars: impl Positions<B>) -> Col<EitherNullable<T, B::Value, String>> {
        let positions = chars.into_positions();
        self.derive(&|text| Ok(text.substring(&positions.clone()?)))
    }

    /// Without `prefix` if it begins with that, and otherwise as it is.
    pub fn strip_prefix<R: Comparand<T>>(self, prefix: R) -> Col<EitherNullable<T, R::Output, String>> {
        self.combine(prefix.into_term(), &|text, prefix| Ok(text.strip_prefix(prefix)))
    }

    /// Without `suffix` if it ends with that, and otherwise as it is.
    pub fn strip_suffix<R: Comparand<T>>(self, suffix: R) -> Col<EitherNullable<T, R::Output, String>> {
        self.combine(suffix.into_term(), &|text, suffix| Ok(text.strip_suffix(suffix)))
    }

    /// With `fill` in front up to `width` characters: `code.pad_start(5, '0')`. A longer string stays whole.
    pub fn pad_start<N: Count>(self, width: N, fill: char) -> Col<EitherNullable<T, N::Value, String>> {
        self.combine(width.into_term(), &|text, width| Ok(text.pad(width, fill, true)))
    }

    /// With `fill` behind up to `width` characters. A longer string stays whole.
    pub fn pad_end<N: Count>(self, width: N, fill: char) -> Col<EitherNullable<T, N::Value, String>> {
        self.combine(width.into_term(), &|text, width| Ok(text.pad(width, fill, false)))
    }

    /// The number of characters.
    pub fn char_count(self) -> Col<Nullable<T, i64>> {
        self.derive(&|text| Ok(text.char_count()))
    }

    /// In small letters, as `str::to_lowercase`.
    pub fn to_lowercase(self) -> Self {
        self.derive(&|text| Ok(text.change_case("to_lowercase", text::to_lowercase)))
    }

    /// In capitals, as `str::to_uppercase`.
    pub fn to_uppercase(self) -> Self {
        self.derive(&|text| Ok(text.change_case("to_uppercase", text::to_uppercase)))
    }

    /// Without white space at either end.
    pub fn trim(self) -> Self {
        self.derive(&|text| Ok(text.trim("trim", str::trim)))
    }

    /// Without white space at the start.
    pub fn trim_start(self) -> Self {
        self.derive(&|text| Ok(text.trim("trim_start", str::trim_start)))
    }

    /// Without white space at the end.
    pub fn trim_end(self) -> Self {
        self.derive(&|text| Ok(text.trim("trim_end", str::trim_end)))
    }

    /// With `to` in place of every `from`, which must not be empty.
    pub fn replace(self, from: &str, to: &str) -> Self {
        self.derive(&|text| text.replace(from, to))
    }

    /// This string and then another: `first.concat(" ").concat(last)`.
    pub fn concat<R: Comparand<T>>(self, other: R) -> Col<EitherNullable<T, R::Output, String>> {
        self.combine(other.into_term(), &|text, other| Ok(text.concat(other)))
    }

    /// The pieces between the separators, empty ones too, as `str::split`. The separator must not be empty.
    pub fn split(self, separator: &str) -> Col<Nullable<T, Vec<String>>> {
        self.derive(&|text| text.split(separator))
    }

    /// The piece of [`split`](Self::split) at a position, counted from 0, or `None` if there are fewer.
    pub fn split_nth(self, separator: &str, position: usize) -> Col<Option<String>> {
        self.derive(&|text| text.split_nth(separator, position))
    }

    /// The words between runs of white space.
    pub fn split_whitespace(self) -> Col<Nullable<T, Vec<String>>> {
        self.derive(&|text| Ok(text.split_whitespace()))
    }

    /// Reads a value of any type but a list, spelt as in a CSV file. Other text fails the job.
    ///
    /// Spaces around the value do not count. Dates and times are in ISO 8601, and a decimal is never rounded.
    pub fn parse<U: Plain>(self) -> Col<Nullable<T, U>> {
        self.derive(&|text| text.parse(&U::column_type(), OnFailure::Fail))
    }

    /// As [`parse`](Self::parse), and other text gives `None`.
    pub fn try_parse<U: Plain>(self) -> Col<Option<U>> {
        self.derive(&|text| text.parse(&U::column_type(), OnFailure::Null))
    }

    /// Reads a date, time or timestamp in a format of [`chrono::format::strftime`]. Other text fails the job.
    pub fn parse_with<U: Plain + Formatted>(self, format: &str) -> Col<Nullable<T, U>> {
        self.derive(&|text| text.parse_with(&U::column_type(), format, OnFailure::Fail))
    }

    /// As [`parse_with`](Self::parse_with), and other text gives `None`.
    pub fn try_parse_with<U: Plain + Formatted>(self, format: &str) -> Col<Option<U>> {
        self.derive(&|text| text.parse_with(&U::column_type(), format, OnFailure::Null))
    }
}

/// Regular expressions in the syntax of the `regex` crate, with the feature `regex`. A malformed one is a plan error.
#[cfg(feature = "regex")]
impl<T: Value<Plain: Text>> Col<T> {
    /// Whether the pattern matches anywhere in the string.
    pub fn regex_is_match(self, pattern: &str) -> Col<Nullable<T, bool>> {
        self.derive(&|text| text.regex_is_match(pattern))
    }

    /// A group of the first match, or `None` if there is none. Group 0 is the whole match.
    pub fn regex_extract(self, pattern: &str, group: usize) -> Col<Option<String>> {
        self.derive(&|text| text.regex_extract(pattern, group))
    }

    /// With `replacement` in place of every match. In it `${1}` or `${name}` stands for a group, and `$$` for `$`.
    pub fn regex_replace(self, pattern: &str, replacement: &str) -> Self {
        self.derive(&|text| text.regex_replace(pattern, replacement))
    }
}
