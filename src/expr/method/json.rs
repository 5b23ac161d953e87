//! Taking a value out of a string of JSON.

use arrow::array::{Array, ArrayRef, AsArray};

use super::{Fault, Method};
use crate::data::ColumnType;
use crate::error::{Error, ErrorKind, Result};
use crate::expr::Expr;
use crate::kernels::elementwise::{Checked, OnFailure};
use crate::kernels::json::JsonPath;

impl Expr {
    /// `convert` makes an array of the values that are found, and also returns the rows whose value is no `ty`.
    pub fn json_extract(
        &self,
        path: &str,
        ty: &ColumnType,
        on_failure: OnFailure,
        convert: impl Fn(&[&[u8]]) -> (ArrayRef, Vec<usize>) + Send + Sync + 'static,
    ) -> Result<Self> {
        let parsed = JsonPath::parse(path).ok_or_else(|| {
            Error::plan(format!("{path:?} is not a path to one JSON value")).with_help(
                r#"write it as `$.user.name`, `$.items[0]` or `$["odd key"]`; for all items, extract a `Vec`"#,
            )
        })?;
        let kernel = move |args: &[&ArrayRef]| -> Checked {
            let mut fails = vec![false; args[0].len()];
            let found = args[0].as_string_view().iter().zip(&mut fails).map(|(text, fails)| {
                let value = text.map(|text| Some(&text.as_bytes()[parsed.find(text.as_bytes())?.range()]));
                *fails = value == Some(None);
                value.flatten().unwrap_or_default()
            });
            let (values, rejected) = convert(&Vec::from_iter(found));
            rejected.into_iter().for_each(|row| fails[row] = true);
            if !fails.contains(&true) {
                return Ok(values);
            }
            on_failure.settle(fails.len(), None, &|row| fails[row])?;
            Ok(arrow::compute::nullif(&values, &fails.into()).expect("there is a flag for each row"))
        };
        let method = match on_failure {
            OnFailure::Null => Method::checked(&format!("try_json_extract::<{ty}>"), None, kernel),
            OnFailure::Fail => {
                let problem = format!("expected valid JSON with {ty}, null or nothing at {path}, found");
                let help = "`try_json_extract` gives `None` for such text, and a `String` takes any value";
                let fault = Fault { kind: ErrorKind::Data, problem, help };
                Method::checked(&format!("json_extract::<{ty}>"), Some(fault), kernel)
            }
        };
        Ok(method.with_constants(format_args!("{path:?}")).adding_nulls(true).on(&[self], ty.clone()))
    }
}
