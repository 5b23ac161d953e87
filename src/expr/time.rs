//! Constructors of expressions over dates and times.

use super::Expr;
use super::method::Method;
use crate::data::ColumnType;
use crate::kernels::calendar::{DatePart, date_part};

impl Expr {
    pub fn date_part(&self, name: &'static str, part: DatePart) -> Self {
        Method::new(name, move |args| date_part(part, args[0])).on(&[self], ColumnType::Int32)
    }
}
