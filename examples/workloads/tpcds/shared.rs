//! Each table of sales beside the day of the sale, as most queries begin.

use arrowset::prelude::*;

use super::tables::{CatalogSale, Day, StoreSale, Tables, WebSale};

pub fn store_sales(t: &Tables) -> DataSet<(StoreSale, Day)> {
    t.store_sales.join(&t.date_dim).on(|ss, d| ss.ss_sold_date_sk.eq(d.d_date_sk))
}

pub fn catalog_sales(t: &Tables) -> DataSet<(CatalogSale, Day)> {
    t.catalog_sales.join(&t.date_dim).on(|cs, d| cs.cs_sold_date_sk.eq(d.d_date_sk))
}

pub fn web_sales(t: &Tables) -> DataSet<(WebSale, Day)> {
    t.web_sales.join(&t.date_dim).on(|ws, d| ws.ws_sold_date_sk.eq(d.d_date_sk))
}

/// Whether the day lies in the twelve months that begin with the month of this number.
pub fn in_year_from(day: Cols<Day>, month: i32) -> Col<bool> {
    day.d_month_seq.between(month, month + 11)
}
