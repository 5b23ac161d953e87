//! What a file's column has beyond its Rust type, so that a `Row` is written as it was read.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use arrow::datatypes::TimeUnit;
use serde::{Deserialize, Serialize};

/// How the values of a field are stored, at any depth. It is no part of the field's type, so all are equal.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Storage {
    /// Of times. Without one they are stored in microseconds.
    #[serde(with = "unit_by_position")]
    pub unit: Option<TimeUnit>,
    /// Of instants. Without one it is UTC.
    pub zone: Option<Arc<str>>,
    /// The digits of decimals. Without it they have 38.
    pub precision: Option<u8>,
    /// Whether these strings are numbers that no type could keep apart, such as `1.1` and `1.10` in a CSV file.
    pub is_numeric_text: bool,
    /// Whether these strings are the text of JSON values that no type holds, such as `1` and `"1"` under one key.
    pub is_json: bool,
    /// Whether the input is known to lack no value of this field, though it declares that it may.
    pub is_complete: bool,
}

impl Storage {
    pub fn has_nanoseconds(&self) -> bool {
        self.unit == Some(TimeUnit::Nanosecond)
    }

    /// This, with that of the field around it where this says nothing.
    pub fn within(&self, outer: &Self) -> Self {
        Self {
            unit: self.unit.or(outer.unit),
            zone: self.zone.clone().or_else(|| outer.zone.clone()),
            precision: self.precision.or(outer.precision),
            is_numeric_text: self.is_numeric_text || outer.is_numeric_text,
            is_json: self.is_json || outer.is_json,
            is_complete: false,
        }
    }

    /// One that holds the values of both.
    pub fn widest(&self, other: &Self) -> Self {
        let unit = |storage: &Self| storage.unit.unwrap_or(TimeUnit::Microsecond);
        Self {
            unit: self.unit.or(other.unit).map(|_| unit(self).max(unit(other))),
            zone: self.zone.clone().filter(|_| self.zone == other.zone),
            precision: self.precision.zip(other.precision).map(|(own, other)| own.max(other)),
            is_numeric_text: self.is_numeric_text && other.is_numeric_text,
            is_json: self.is_json && other.is_json,
            is_complete: self.is_complete && other.is_complete,
        }
    }
}

impl PartialEq for Storage {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Storage {}

impl Hash for Storage {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

mod unit_by_position {
    use arrow::datatypes::TimeUnit::{self, Microsecond, Millisecond, Nanosecond, Second};
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    const UNITS: [TimeUnit; 4] = [Second, Millisecond, Microsecond, Nanosecond];

    pub fn serialize<S: Serializer>(unit: &Option<TimeUnit>, serializer: S) -> Result<S::Ok, S::Error> {
        UNITS.iter().position(|own| Some(*own) == *unit).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<TimeUnit>, D::Error> {
        Ok(Option::<usize>::deserialize(deserializer)?.map(|position| UNITS[position]))
    }
}
