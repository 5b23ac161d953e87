//! Encodes one column of a row group: separates its nulls from its values, and cuts both into pages.

use std::ops::Range;

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use arrow::datatypes::DataType;
use bytemuck::Pod;
use parquet::basic::{Encoding, Type};
use parquet::schema::types::ColumnDescPtr;

use super::ParquetCompression;
use super::dictionary::Dictionary;
use super::pages::{EncodedChunk, PageSequence};
use super::stored::{Decimals, Flags, Numbers, PhysicalEncoding, Summary, Texts};
use crate::data::{Chunk, Column, ColumnType, PoolVec, values};
use crate::error::{Error, Place, Result};
use crate::io::Layout;
use crate::io::batches::{stored_values, texts_of};
use crate::io::layout::FileColumn;
use crate::io::parquet::runs::{write_repeated, write_runs};
use crate::kernels::combine::concat;
use crate::kernels::decimal_width::narrow;
use crate::kernels::elementwise::map_values;
use crate::kernels::gather::flatten;

/// Small enough to stay in cache and to be worth skipping, and a whole number of batches.
const PAGE_ROWS: usize = 1 << 14;
const PAGE_TEXT_BYTES: usize = 1 << 20;

pub struct ColumnEncoder {
    descriptor: ColumnDescPtr,
    compression: ParquetCompression,
    ty: ColumnType,
    /// The unit of a time, or the precision of a decimal.
    label: DataType,
    leaf: usize,
    /// A leaf for each optional step of the column's path. A row's definition level is how many of them are not null.
    optional_steps: Vec<usize>,
}

/// A column without its nulls, and where they were.
struct Dense {
    array: ArrayRef,
    rows: usize,
    /// The definition level of each row, unless all have the highest.
    levels: Option<PoolVec<u16>>,
    highest_level: u16,
}

impl ColumnEncoder {
    pub fn new(
        layout: &Layout,
        column: &FileColumn,
        descriptor: &ColumnDescPtr,
        label: &DataType,
        compression: ParquetCompression,
    ) -> Self {
        let groups = layout.optional_records.iter().filter(|record| record.group.is_some());
        let around = groups.filter(|record| record.leaves.contains(&column.leaf)).map(|record| record.leaves.start);
        let optional_steps = around.chain(descriptor.self_type().is_optional().then_some(column.leaf)).collect();
        let (descriptor, ty, label) = (descriptor.clone(), column.ty.clone(), label.clone());
        Self { descriptor, compression, ty, label, leaf: column.leaf, optional_steps }
    }

    pub fn encode(&self, chunks: &[Chunk]) -> Result<EncodedChunk> {
        self.encode_values(chunks).map_err(|error| error.at(Place::column(&self.descriptor.path().string())))
    }

    fn encode_values(&self, chunks: &[Chunk]) -> Result<EncodedChunk> {
        let mut dense = self.dense(chunks)?;
        let (array, physical) = (stored_values(dense.array, &self.ty, &self.label)?, self.descriptor.physical_type());
        dense.array = match (&self.ty, physical) {
            (ColumnType::Char | ColumnType::Enum(_), _) => texts_of(&array, &self.ty),
            (ColumnType::Decimal(_), Type::INT32) => map_values(&narrow(array), |value: i64| value as i32),
            (ColumnType::Decimal(_), Type::INT64) => narrow(array),
            _ => array,
        };
        let (array, decimals) = (&dense.array, Decimals(self.descriptor.type_length() as usize));
        match self.ty {
            ColumnType::Time | ColumnType::Decimal(_) if physical == Type::INT32 => {
                self.write(&Numbers, values::<i32>(array), &dense)
            }
            ColumnType::Decimal(_) if physical == Type::INT64 => self.write(&Numbers, values::<i64>(array), &dense),
            ColumnType::Bool => {
                let flags = PoolVec::from_exact(array.as_boolean().values().iter().map(u8::from));
                self.write_pages(&Flags, &flags, None, &dense)
            }
            ColumnType::Int8 => self.write(&Numbers, values::<i8>(array), &dense),
            ColumnType::Int16 => self.write(&Numbers, values::<i16>(array), &dense),
            ColumnType::Int32 | ColumnType::Date => self.write(&Numbers, values::<i32>(array), &dense),
            ColumnType::Int64
            | ColumnType::Time
            | ColumnType::Timestamp
            | ColumnType::UtcTimestamp
            | ColumnType::Duration => self.write(&Numbers, values::<i64>(array), &dense),
            ColumnType::UInt8 => self.write(&Numbers, values::<u8>(array), &dense),
            ColumnType::UInt16 => self.write(&Numbers, values::<u16>(array), &dense),
            ColumnType::UInt32 => self.write(&Numbers, values::<u32>(array), &dense),
            ColumnType::UInt64 => self.write(&Numbers, values::<u64>(array), &dense),
            ColumnType::Float32 => self.write(&Numbers, values::<f32>(array), &dense),
            ColumnType::Float64 => self.write(&Numbers, values::<f64>(array), &dense),
            ColumnType::Decimal(_) if array.data_type() == &DataType::Int64 => {
                self.write(&decimals, values::<i64>(array), &dense)
            }
            ColumnType::Decimal(_) => self.write(&decimals, values::<i128>(array), &dense),
            ColumnType::Uuid | ColumnType::List(_) => unreachable!("the stock writer takes these"),
            ColumnType::String | ColumnType::Char | ColumnType::Enum(_) => {
                let texts = array.as_string_view();
                self.write(&Texts(texts.data_buffers()), texts.views(), &dense)
            }
        }
    }

    fn dense(&self, chunks: &[Chunk]) -> Result<Dense> {
        let whole = |leaf: usize| concat(&chunks.iter().map(|chunk| flatten(&chunk.column(leaf))).collect::<Vec<_>>());
        let array = whole(self.leaf)?;
        let (rows, highest_level) = (array.len(), self.optional_steps.len() as u16);
        let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) else {
            return Ok(Dense { array, rows, levels: None, highest_level });
        };
        let mut levels = PoolVec::filled(highest_level, rows);
        for &leaf in &self.optional_steps {
            let step = if leaf == self.leaf { array.clone() } else { whole(leaf)? };
            step.nulls()
                .map(NullBuffer::inner)
                .iter()
                .for_each(|&valid| (!valid).set_indices().for_each(|row| levels[row] -= 1));
        }
        let kept: PoolVec<u32> = nulls.inner().set_indices_u32().collect();
        if levels.iter().filter(|&&level| level == highest_level).count() != kept.len() {
            return Err(Error::internal(format!("a null in the plain column {}", self.descriptor.path())));
        }
        let array = flatten(&Column::Indexed { values: array.clone(), rows: kept.into_scalars(), nulls: None });
        Ok(Dense { array, rows, levels: Some(levels), highest_level })
    }

    fn write<V: Pod>(&self, stored: &impl PhysicalEncoding<V>, values: &[V], dense: &Dense) -> Result<EncodedChunk> {
        self.write_pages(stored, values, Dictionary::build(stored, &dense.array, values), dense)
    }

    fn write_pages<V: Pod>(
        &self,
        stored: &impl PhysicalEncoding<V>,
        values: &[V],
        dictionary: Option<Dictionary<V>>,
        dense: &Dense,
    ) -> Result<EncodedChunk> {
        let (mut pages, mut bytes) = (PageSequence::new(self.descriptor.clone(), self.compression), PoolVec::new());
        if let Some(dictionary) = &dictionary {
            stored.write_plain(&dictionary.entries, &mut bytes);
            pages.add_dictionary(&bytes, dictionary.entries.len())?;
        }
        let encoding = if dictionary.is_some() { Encoding::RLE_DICTIONARY } else { Encoding::PLAIN };
        let (mut all_bounds, mut all_nans) = (Vec::new(), None);
        let (mut row, mut first) = (0, 0);
        while row < dense.rows {
            let next = &values[first..values.len().min(first + PAGE_ROWS)];
            let (rows, count) =
                dense.next_page(row, if dictionary.is_some() { next.len() } else { fitting(stored, next) });
            let page = &next[..count];
            bytes.clear();
            dense.write_levels(row..row + rows, &mut bytes);
            let bounds = if let Some(dictionary) = &dictionary {
                let codes = &dictionary.codes[first..first + count];
                bytes.push(dictionary.width());
                write_runs(codes, dictionary.width(), &mut bytes);
                stored.bounds(&dictionary.entries_among(codes))
            } else {
                stored.write_plain(page, &mut bytes);
                stored.bounds(page)
            };
            let summary = Summary { bounds, nulls: (rows - count) as u64, nans: stored.count_nans(page) };
            pages.add_data(&bytes, rows, encoding, &stored.statistics(&summary))?;
            all_bounds.extend(bounds.into_iter().flatten());
            all_nans = summary.nans.map(|nans| nans + all_nans.unwrap_or(0));
            (row, first) = (row + rows, first + count);
        }
        let nulls = (dense.rows - values.len()) as u64;
        pages
            .finish(encoding, stored.statistics(&Summary { bounds: stored.bounds(&all_bounds), nulls, nans: all_nans }))
    }
}

/// How many of `values` a plain page takes. The one that fills it is the last.
fn fitting<V: Pod>(stored: &impl PhysicalEncoding<V>, values: &[V]) -> usize {
    let mut bytes = 0;
    let filling = values.iter().position(|value| {
        bytes += stored.extra_bytes(value);
        bytes > PAGE_TEXT_BYTES
    });
    filling.map_or(values.len(), |last| last + 1)
}

impl Dense {
    /// The numbers of rows and of values in the page that starts at `row` and has room for `most` values.
    fn next_page(&self, row: usize, most: usize) -> (usize, usize) {
        let Some(levels) = &self.levels else { return (most, most) };
        let (levels, mut count) = (&levels[row..self.rows.min(row + PAGE_ROWS)], 0);
        let surplus = levels.iter().position(|&level| {
            count += usize::from(level == self.highest_level);
            count > most
        });
        (surplus.unwrap_or(levels.len()), count.min(most))
    }

    /// Appends the levels after their length, as a page of version 1 has them.
    fn write_levels(&self, rows: Range<usize>, out: &mut PoolVec<u8>) {
        let Some(top_bit) = self.highest_level.checked_ilog2() else { return };
        let (width, mut runs) = (top_bit as u8 + 1, PoolVec::new());
        match &self.levels {
            Some(levels) => write_runs(&levels[rows], width, &mut runs),
            None => write_repeated(self.highest_level, rows.len(), width, &mut runs),
        }
        out.extend_from_slice(&(runs.len() as u32).to_le_bytes());
        out.extend_from_slice(&runs);
    }
}
