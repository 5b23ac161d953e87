//! What every other folder may use: logical types, the chunks that operators exchange, and pooled memory.

mod account;
mod array;
mod chunk;
mod column;
mod decimal;
mod decimal_text;
mod memory;
mod pool;
mod pool_vec;
mod row_shapes;
mod scale;
mod shape;
mod side_names;
mod spelling;
mod storage;
#[cfg(test)]
pub(crate) mod testing;
mod text;
pub(crate) mod time;
pub(crate) mod time_literal;
pub(crate) mod time_text;
mod types;
pub(crate) mod unscaled;

pub(crate) use account::Account;
pub(crate) use array::{Native, bool_array, item_field, item_fields, null_array, values, with_native};
pub(crate) use chunk::Chunk;
pub(crate) use column::{Column, Rows};
pub use decimal::{Decimal, Integer, parse_literal};
pub(crate) use decimal_text::{parse_decimal, write_decimal};
pub(crate) use memory::prefetch;
pub(crate) use pool::{BufferPool, Reservation};
pub(crate) use pool_vec::PoolVec;
pub(crate) use row_shapes::RowShapes;
pub(crate) use scale::{Scale, ValidScale};
pub(crate) use shape::{DefaultValue, Member, Shape};
pub(crate) use side_names::{side_names, without_side};
pub(crate) use spelling::{parse_bool, parse_value, spelling_of, write_float, write_value};
pub(crate) use storage::Storage;
pub(crate) use text::{INLINE_BYTES, TextBuilder, View, are_same_long_texts, text_array, view_bytes, view_of};
pub use types::EnumType;
pub(crate) use types::{ColumnType, Field, ListKind, ListType, MAX_DECIMAL_DIGITS};
