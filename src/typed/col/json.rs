//! The methods of string columns that hold JSON.

use super::Col;
use super::text::Text;
use super::value::{Plain, Value};
use crate::data::ColumnType;
use crate::error::Result;
use crate::expr::Expr;
use crate::io::json_converter;
use crate::kernels::elementwise::OnFailure;

/// Strings of JSON.
impl<T: Value<Plain: Text>> Col<T> {
    /// The value at a path such as `$.user.name`, `$.items[0]`, `$.items[-1]` or `$["odd key"]`.
    ///
    /// It is `None` where the path leads nowhere or to `null`. Text that is not JSON fails the job, and so does a value
    /// that a field of type `U` would not read from a JSON file. A `String` takes any value, as its JSON text if need be.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let events = Environment::new().from_elements([r#"{"user": {"id": 7}}"#, r#"{"user": null}"#]);
    /// assert_eq!(events.select(|event| event.json_extract::<i64>("$.user.id")).collect()?, [Some(7), None]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    pub fn json_extract<U: Plain>(self, path: &str) -> Col<Option<U>> {
        self.derive(&|text| extract(text, path, &U::column_type(), OnFailure::Fail))
    }

    /// As [`json_extract`](Self::json_extract), and text that is not JSON or a value of another type gives `None`.
    pub fn try_json_extract<U: Plain>(self, path: &str) -> Col<Option<U>> {
        self.derive(&|text| extract(text, path, &U::column_type(), OnFailure::Null))
    }
}

fn extract(text: &Expr, path: &str, ty: &ColumnType, on_failure: OnFailure) -> Result<Expr> {
    text.json_extract(path, ty, on_failure, json_converter(ty)?)
}
