//! The tables of TPC-DS, with the columns that the queries read.

use arrowset::prelude::*;

use crate::runner::Runner;

pub struct Tables {
    pub store_sales: DataSet<StoreSale>,
    pub catalog_sales: DataSet<CatalogSale>,
    pub web_sales: DataSet<WebSale>,
    pub store_returns: DataSet<StoreReturn>,
    pub catalog_returns: DataSet<CatalogReturn>,
    pub web_returns: DataSet<WebReturn>,
    pub inventory: DataSet<Stock>,
    pub date_dim: DataSet<Day>,
    pub time_dim: DataSet<Time>,
    pub item: DataSet<Item>,
    pub customer: DataSet<Customer>,
    pub customer_address: DataSet<Address>,
    pub customer_demographics: DataSet<Demographics>,
    pub household_demographics: DataSet<Household>,
    pub store: DataSet<Store>,
    pub warehouse: DataSet<Warehouse>,
    pub promotion: DataSet<Promotion>,
    pub reason: DataSet<Reason>,
    pub call_center: DataSet<CallCenter>,
    pub web_site: DataSet<WebSite>,
}

impl Tables {
    pub fn of(runner: &Runner) -> Self {
        Self {
            store_sales: runner.file("tpcds/store_sales"),
            catalog_sales: runner.file("tpcds/catalog_sales"),
            web_sales: runner.file("tpcds/web_sales"),
            store_returns: runner.file("tpcds/store_returns"),
            catalog_returns: runner.file("tpcds/catalog_returns"),
            web_returns: runner.file("tpcds/web_returns"),
            inventory: runner.file("tpcds/inventory"),
            date_dim: runner.file("tpcds/date_dim"),
            time_dim: runner.file("tpcds/time_dim"),
            item: runner.file("tpcds/item"),
            customer: runner.file("tpcds/customer"),
            customer_address: runner.file("tpcds/customer_address"),
            customer_demographics: runner.file("tpcds/customer_demographics"),
            household_demographics: runner.file("tpcds/household_demographics"),
            store: runner.file("tpcds/store"),
            warehouse: runner.file("tpcds/warehouse"),
            promotion: runner.file("tpcds/promotion"),
            reason: runner.file("tpcds/reason"),
            call_center: runner.file("tpcds/call_center"),
            web_site: runner.file("tpcds/web_site"),
        }
    }
}

#[derive(Record)]
pub struct StoreSale {
    pub ss_sold_date_sk: Option<i32>,
    pub ss_sold_time_sk: Option<i32>,
    pub ss_item_sk: i32,
    pub ss_customer_sk: Option<i32>,
    pub ss_cdemo_sk: Option<i32>,
    pub ss_hdemo_sk: Option<i32>,
    pub ss_addr_sk: Option<i32>,
    pub ss_store_sk: Option<i32>,
    pub ss_promo_sk: Option<i32>,
    pub ss_ticket_number: i64,
    pub ss_quantity: Option<i32>,
    pub ss_wholesale_cost: Option<Decimal<2>>,
    pub ss_list_price: Option<Decimal<2>>,
    pub ss_sales_price: Option<Decimal<2>>,
    pub ss_ext_sales_price: Option<Decimal<2>>,
    pub ss_ext_wholesale_cost: Option<Decimal<2>>,
    pub ss_ext_tax: Option<Decimal<2>>,
    pub ss_coupon_amt: Option<Decimal<2>>,
    pub ss_net_paid: Option<Decimal<2>>,
    pub ss_net_profit: Option<Decimal<2>>,
}

#[derive(Record)]
pub struct CatalogSale {
    pub cs_sold_date_sk: Option<i32>,
    pub cs_ship_date_sk: Option<i32>,
    pub cs_bill_customer_sk: Option<i32>,
    pub cs_bill_cdemo_sk: Option<i32>,
    pub cs_bill_hdemo_sk: Option<i32>,
    pub cs_bill_addr_sk: Option<i32>,
    pub cs_ship_customer_sk: Option<i32>,
    pub cs_ship_addr_sk: Option<i32>,
    pub cs_call_center_sk: Option<i32>,
    pub cs_warehouse_sk: Option<i32>,
    pub cs_item_sk: i32,
    pub cs_promo_sk: Option<i32>,
    pub cs_order_number: i64,
    pub cs_quantity: Option<i32>,
    pub cs_sales_price: Option<Decimal<2>>,
    pub cs_ext_discount_amt: Option<Decimal<2>>,
    pub cs_ext_sales_price: Option<Decimal<2>>,
    pub cs_ext_ship_cost: Option<Decimal<2>>,
    pub cs_net_profit: Option<Decimal<2>>,
}

#[derive(Record)]
pub struct WebSale {
    pub ws_sold_date_sk: Option<i32>,
    pub ws_ship_date_sk: Option<i32>,
    pub ws_item_sk: i32,
    pub ws_bill_customer_sk: Option<i32>,
    pub ws_bill_addr_sk: Option<i32>,
    pub ws_ship_customer_sk: Option<i32>,
    pub ws_ship_addr_sk: Option<i32>,
    pub ws_web_site_sk: Option<i32>,
    pub ws_warehouse_sk: Option<i32>,
    pub ws_order_number: i64,
    pub ws_sales_price: Option<Decimal<2>>,
    pub ws_ext_sales_price: Option<Decimal<2>>,
    pub ws_ext_ship_cost: Option<Decimal<2>>,
    pub ws_net_paid: Option<Decimal<2>>,
    pub ws_net_profit: Option<Decimal<2>>,
}

#[derive(Record)]
pub struct StoreReturn {
    pub sr_returned_date_sk: Option<i32>,
    pub sr_item_sk: i32,
    pub sr_customer_sk: Option<i32>,
    pub sr_store_sk: Option<i32>,
    pub sr_reason_sk: Option<i32>,
    pub sr_ticket_number: i64,
    pub sr_return_quantity: Option<i32>,
    pub sr_return_amt: Option<Decimal<2>>,
    pub sr_net_loss: Option<Decimal<2>>,
}

#[derive(Record)]
pub struct CatalogReturn {
    pub cr_item_sk: i32,
    pub cr_order_number: i64,
    pub cr_refunded_cash: Option<Decimal<2>>,
}

#[derive(Record)]
pub struct WebReturn {
    pub wr_order_number: i64,
}

#[derive(Record)]
pub struct Stock {
    pub inv_date_sk: i32,
    pub inv_item_sk: i32,
    pub inv_warehouse_sk: i32,
    pub inv_quantity_on_hand: Option<i32>,
}

#[derive(Record)]
pub struct Day {
    pub d_date_sk: i32,
    pub d_date: NaiveDate,
    pub d_month_seq: i32,
    pub d_week_seq: i32,
    pub d_year: i32,
    pub d_moy: i32,
    pub d_dom: i32,
    pub d_qoy: i32,
    pub d_day_name: String,
}

#[derive(Record)]
pub struct Time {
    pub t_time_sk: i32,
    pub t_hour: i32,
    pub t_minute: i32,
}

#[derive(Record)]
pub struct Item {
    pub i_item_sk: i32,
    pub i_item_id: String,
    pub i_item_desc: Option<String>,
    pub i_current_price: Option<Decimal<2>>,
    pub i_brand_id: Option<i32>,
    pub i_brand: Option<String>,
    pub i_class: Option<String>,
    pub i_category: Option<String>,
    pub i_manufact_id: Option<i32>,
    pub i_manufact: Option<String>,
    pub i_manager_id: Option<i32>,
    pub i_product_name: Option<String>,
}

#[derive(Record)]
pub struct Customer {
    pub c_customer_sk: i32,
    pub c_customer_id: String,
    pub c_current_cdemo_sk: Option<i32>,
    pub c_current_addr_sk: i32,
    pub c_first_name: Option<String>,
    pub c_last_name: Option<String>,
}

#[derive(Record)]
pub struct Address {
    pub ca_address_sk: i32,
    pub ca_city: Option<String>,
    pub ca_county: Option<String>,
    pub ca_state: Option<String>,
    pub ca_zip: Option<String>,
    pub ca_country: Option<String>,
    pub ca_gmt_offset: Option<Decimal<2>>,
}

#[derive(Record)]
pub struct Demographics {
    pub cd_demo_sk: i32,
    pub cd_gender: String,
    pub cd_marital_status: String,
    pub cd_education_status: String,
    pub cd_purchase_estimate: i32,
    pub cd_credit_rating: String,
    pub cd_dep_count: i32,
}

#[derive(Record)]
pub struct Household {
    pub hd_demo_sk: i32,
    pub hd_buy_potential: String,
    pub hd_dep_count: i32,
    pub hd_vehicle_count: i32,
}

#[derive(Record)]
pub struct Store {
    pub s_store_sk: i32,
    pub s_store_id: String,
    pub s_store_name: Option<String>,
    pub s_city: Option<String>,
    pub s_county: Option<String>,
    pub s_state: Option<String>,
    pub s_zip: Option<String>,
}

#[derive(Record)]
pub struct Warehouse {
    pub w_warehouse_sk: i32,
    pub w_warehouse_name: Option<String>,
    pub w_state: Option<String>,
}

#[derive(Record)]
pub struct Promotion {
    pub p_promo_sk: i32,
    pub p_channel_email: Option<String>,
    pub p_channel_event: Option<String>,
}

#[derive(Record)]
pub struct Reason {
    pub r_reason_sk: i32,
    pub r_reason_desc: String,
}

#[derive(Record)]
pub struct CallCenter {
    pub cc_call_center_sk: i32,
    pub cc_county: Option<String>,
}

#[derive(Record)]
pub struct WebSite {
    pub web_site_sk: i32,
    pub web_company_name: Option<String>,
}
