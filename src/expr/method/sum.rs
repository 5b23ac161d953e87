//! Puts a sum that was taken in a wide type back into a narrow one.

use super::{Fault, Method};
use crate::data::ColumnType;
use crate::error::ErrorKind;
use crate::expr::Expr;
use crate::expr::numbers::cast_can_fail;
use crate::kernels::cast::cast;

impl Expr {
    /// A cast, whose error speaks of the sum.
    pub fn narrowed_sum(&self, ty: &ColumnType) -> Self {
        if self.ty() == ty || !cast_can_fail(self.ty(), ty) {
            return self.cast(ty);
        }
        let help = match *ty == ty.of_sum() {
            true => "cast the column to a wider type first, such as `Decimal<0>` or `f64`",
            false => {
                "this `sum` keeps the field's own type; \
                 `summarize(|all| all.sum(..))` and `group_by(..).select(|g| g.sum(..))` give 64 bits"
            }
        };
        let fault = Fault { kind: ErrorKind::Arithmetic, problem: format!("overflow: {ty} cannot hold the sum"), help };
        let (from, to) = (self.ty().clone(), ty.clone());
        Method::checked(&format!("narrow::<{ty}>"), Some(fault), move |args| cast(args[0], &from, &to))
            .on(&[self], ty.clone())
    }
}
