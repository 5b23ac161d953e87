//! The one record that every step of a random plan takes and gives, with a column of each kind of key.

use arrowset::prelude::*;

use crate::harness::{Random, float_key};

/// A value as the interpreter sees it. The order is that of a sort.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Number(i128),
    /// Neither zero has a sign, and all NaNs are one.
    Float(i64),
    NaN,
    Text(String),
    List(Vec<i32>),
    None,
}

fn float(value: f64) -> Key {
    if value.is_nan() { Key::NaN } else { Key::Float(float_key(value)) }
}

/// Each column has a name, a variant, a type, a random value and the key of a value.
macro_rules! row {
    ($d:tt $($name:ident, $Variant:ident: $T:ty, $random:expr, $key:expr;)*) => {
        #[derive(Record, Clone, Debug, Default)]
        pub struct Row {
            pub id: i64,
            $(pub $name: Option<$T>,)*
        }

        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Column {
            Id,
            $($Variant,)*
        }

        pub const COLUMNS: &[Column] = &[Column::Id, $(Column::$Variant,)*];

        impl Row {
            /// With `is_full`, no value is `None`.
            pub fn random(random: &mut Random, id: i64, is_full: bool) -> Self {
                Self { id, $($name: if is_full { Some($random(random)) } else { random.maybe($random) },)* }
            }

            pub fn key(&self, column: Column) -> Key {
                match column {
                    Column::Id => Key::Number(self.id.into()),
                    $(Column::$Variant => self.$name.clone().map_or(Key::None, $key),)*
                }
            }

            pub fn copy(&mut self, column: Column, from: &Self) {
                match column {
                    Column::Id => self.id = from.id,
                    $(Column::$Variant => self.$name.clone_from(&from.$name),)*
                }
            }
        }

        /// The columns of [`Row::default`].
        pub fn blank() -> Cols<Row> {
            lit(Row::default())
        }

        /// The padded side of a join, as [`Row::default`] where it is missing.
        pub fn or_blank(row: Cols<Option<Row>>) -> Cols<Row> {
            Cols::<Row> { id: row.id.unwrap_or(0), $($name: row.$name,)* }
        }

        /// Compiles `$body` for each column, with `$field` a function from a row's columns to that one.
        macro_rules! with_column {
            ($d column:expr, $d field:ident => $d body:expr) => {
                match $d column {
                    Column::Id => {
                        let $d field: fn(&mut Cols<Row>) -> &mut Col<i64> = |row| &mut row.id;
                        $d body
                    }
                    $(Column::$Variant => {
                        let $d field: fn(&mut Cols<Row>) -> &mut Col<Option<$T>> = |row| &mut row.$name;
                        $d body
                    })*
                }
            };
        }
        pub(super) use with_column;
    };
}

row! { $
    a, A: i32, |r: &mut Random| r.0.i32(-1..5), |n| Key::Number(n.into());
    b, B: i32, |r: &mut Random| r.0.i32(0..12).min(r.0.i32(0..12)), |n| Key::Number(n.into());
    tiny, Tiny: i8, |r: &mut Random| r.one_of(&[i8::MIN, -1, 0, 1, i8::MAX]), |n| Key::Number(n.into());
    huge, Huge: u64, |r: &mut Random| r.one_of(&[0, 1, 1 << 32, 1 << 63, u64::MAX]), |n| Key::Number(n.into());
    double, Double: f64, Random::float, float;
    single, Single: f32, |r: &mut Random| r.float() as f32, |x| float(x.into());
    price, Price: Decimal<2>, Random::decimal, |d| Key::Number(d.to_string().replace('.', "").parse().unwrap());
    text, Text: String, Random::text, Key::Text;
    flag, Flag: bool, |r: &mut Random| r.0.bool(), |flag| Key::Number(flag.into());
    letter, Letter: char, |r: &mut Random| r.one_of(&['\0', 'a', 'é', '🦀']), |c| Key::Number(u32::from(c).into());
    day, Day: NaiveDate, |r: &mut Random| NaiveDate::default() + TimeDelta::days(r.0.i64(-3..3)),
        |day| Key::Number(day.num_days_from_ce().into());
    at, At: NaiveDateTime, |r: &mut Random| NaiveDateTime::default() + TimeDelta::microseconds(r.0.i64(-3..3) << 40),
        |at| Key::Number(at.and_utc().timestamp_micros().into());
    list, List: Vec<i32>, |r: &mut Random| r.one_of(&[vec![], vec![0], vec![0, 0], vec![0, 1], vec![-1]]), Key::List;
}

impl Row {
    pub fn keys(&self, columns: &[Column]) -> Vec<Key> {
        columns.iter().map(|&column| self.key(column)).collect()
    }

    /// This row with some columns of another.
    pub fn with(&self, columns: &[Column], from: &Self) -> Self {
        let mut row = self.clone();
        columns.iter().for_each(|&column| row.copy(column, from));
        row
    }
}

/// As [`Row::with`].
pub fn with(mut row: Cols<Row>, columns: &[Column], mut from: Cols<Row>) -> Cols<Row> {
    columns.iter().for_each(|&column| with_column!(column, field => *field(&mut row) = *field(&mut from)));
    row
}
