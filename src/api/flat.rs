//! Keeps the tuples of a chain of joins flat.

use super::DataSet;
use crate::typed::Record;

/// A pair whose first item is a tuple with room for the second.
// With an associated type for `Flat`, the compiler would not show this message.
#[diagnostic::on_unimplemented(
    message = "`flat` needs rows such as `((A, B), C)`, found `{Self}`",
    label = "not a pair that starts with a tuple",
    note = "call it after each join but the first; it makes up to 12 items, and `select` gives any other shape"
)]
pub trait Nested<Flat> {}

macro_rules! nested {
    ($Last:ident) => {};
    ($Last:ident $($T:ident)+) => {
        #[diagnostic::do_not_recommend]
        impl<$($T,)+ $Last> Nested<($($T,)+ $Last)> for (($($T,)+), $Last) {}

        nested!($($T)+);
    };
}

nested!(L K J I H G F E D C B A);

impl<T: Record> DataSet<T> {
    /// Turns the `((A, B), C)` of a further join into `(A, B, C)`. Only the type changes, so joins are reordered as before.
    ///
    /// ```
    /// # use arrowset::prelude::*;
    /// let env = Environment::new();
    /// let (sales, shops) = (env.from_elements([(1, 250)]), env.from_elements([(1, 7)]));
    /// let (cities, taxes) = (env.from_elements([(7, "Oslo")]), env.from_elements([(7, 25)]));
    /// let all = sales.join(&shops).where_(|sale| sale.0).equal_to(|shop| shop.0)
    ///     .join(&cities).where_(|(_, shop)| shop.1).equal_to(|city| city.0).flat()
    ///     .left_outer_join(&taxes).where_(|(_, _, city)| city.0).equal_to(|tax| tax.0).flat();
    /// let report = all.select(|(sale, _, city, tax)| (city.1, sale.1, tax.1));
    /// assert_eq!(report.collect()?, [("Oslo".to_owned(), 250, Some(25))]);
    /// # Ok::<(), arrowset::Error>(())
    /// ```
    #[track_caller]
    pub fn flat<F>(&self) -> DataSet<F>
    where
        T: Nested<F>,
    {
        // Both tuples have the same leaves.
        self.derive(|plan| Ok(plan.clone())).tidied_by(self.tidying)
    }
}
