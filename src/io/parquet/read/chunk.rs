//! One column of one row group, shared by the morsels that the row group is cut into.
//!
//! However the cuts fall, each page is decoded once, and is dropped when the last morsel that needs it has moved on.

use std::ops::Range;

use arrow::array::ArrayRef;
use parking_lot::Mutex;
use parquet::file::metadata::ColumnChunkMetaData;

use super::header::{Encoding, PageHeader, PageKind};
use super::input::Input;
use super::page::{Page, PageDecoder};
use crate::error::Result;
use crate::io::parquet::corrupt;
use crate::kernels::size::BATCH_BYTES;

/// A page may be this large even if the footer says that its whole chunk is smaller, as some writers leave that size out.
const ALWAYS_BELIEVED_BYTES: i64 = 128 << 20;

/// The headers of a chunk's pages, checked against the footer.
pub struct PageList {
    /// The bytes of the file that the pages take.
    pub place: Range<i64>,
    dictionary: Option<PageHeader>,
    data: Vec<DataPage>,
}

struct DataPage {
    header: PageHeader,
    /// Within the row group.
    rows: Range<usize>,
    shared: Mutex<SharedPage>,
}

struct SharedPage {
    unclaimed_rows: usize,
    decoded: Option<Page>,
}

/// A chunk that our own decoder reads.
pub struct FlatChunk {
    pages: PageList,
    decoder: PageDecoder,
    dictionary: Mutex<Dictionary>,
}

/// It is dropped after its last use, since a writer that gives up on it goes on with plain pages.
struct Dictionary {
    unread_rows: usize,
    decoded: Option<ArrayRef>,
}

impl PageList {
    pub fn read(input: &Input, chunk: &ColumnChunkMetaData, rows: usize) -> Result<Self> {
        // Writers mark a page that does not exist with an offset of 0.
        let offsets = chunk.dictionary_page_offset().into_iter().chain([chunk.data_page_offset()]);
        let start = offsets.filter(|&offset| offset > 0).min().ok_or_else(|| corrupt("a column has no pages"))?;
        let largest = chunk.uncompressed_size().max(ALWAYS_BELIEVED_BYTES) as usize;
        let mut list = Self { place: start..start, dictionary: None, data: Vec::new() };
        let (mut position, mut row) = (start as u64, 0);
        while row < rows {
            let header = PageHeader::read(input, position)?;
            position = header.position + header.stored_bytes as u64;
            if header.decompressed_bytes > largest {
                return Err(corrupt(format!(
                    "a page of {} bytes is larger than its column",
                    header.decompressed_bytes
                )));
            }
            match header.kind {
                PageKind::Dictionary if list.dictionary.is_some() => {
                    return Err(corrupt("a column has two dictionaries"));
                }
                PageKind::Dictionary if header.values > 8 * header.decompressed_bytes => {
                    return Err(corrupt(format!("a dictionary is too short for its {} values", header.values)));
                }
                PageKind::Dictionary => list.dictionary = Some(header),
                _ if header.values == 0 => {}
                _ => {
                    let shared = Mutex::new(SharedPage { unclaimed_rows: header.values, decoded: None });
                    list.data.push(DataPage { header, rows: row..row + header.values, shared });
                    row += header.values;
                }
            }
        }
        list.place.end = position as i64;
        if row > rows {
            return Err(corrupt(format!("expected {rows} values, found pages with {row}")));
        }
        Ok(list)
    }

    pub fn has_delta_strings(&self) -> bool {
        self.data.iter().any(|page| matches!(page.header.encoding, Encoding::DeltaLengths | Encoding::DeltaStrings))
    }

    /// What a reader holds at once: the dictionary and a page.
    pub fn resident_bytes(&self) -> usize {
        let largest = self.data.iter().map(|page| page.header.decompressed_bytes).max();
        largest.unwrap_or(0) + self.dictionary.map_or(0, |header| header.decompressed_bytes)
    }

    pub fn suits(&self, decoder: &PageDecoder) -> bool {
        self.dictionary.iter().chain(self.data.iter().map(|page| &page.header)).all(|header| decoder.can_decode(header))
    }
}

impl FlatChunk {
    pub fn new(pages: PageList, decoder: PageDecoder) -> Self {
        let coded = pages.data.iter().filter(|page| page.header.encoding == Encoding::Dictionary);
        let dictionary = Dictionary { unread_rows: coded.map(|page| page.rows.len()).sum(), decoded: None };
        Self { pages, decoder, dictionary: dictionary.into() }
    }

    /// The same array every time, so that operators can cache on its identity.
    pub fn dictionary(&self, input: &Input) -> Result<ArrayRef> {
        let header = self.pages.dictionary.as_ref();
        let header = header.ok_or_else(|| corrupt("a column has dictionary codes but no dictionary"))?;
        let mut shared = self.dictionary.lock();
        let values = shared.decoded.take().map_or_else(|| self.decoder.dictionary(input, header), Ok)?;
        Ok(shared.decoded.insert(values).clone())
    }

    pub fn note_codes_read(&self, rows: usize) {
        let mut shared = self.dictionary.lock();
        shared.unread_rows = shared.unread_rows.saturating_sub(rows);
        if shared.unread_rows == 0 {
            shared.decoded = None;
        }
    }

    /// Uses up rows that nobody is going to read.
    pub fn pass_over(&self, mut passed: Range<usize>) {
        while !passed.is_empty() {
            let DataPage { header, rows, shared } = self.page_at(passed.start);
            let count = passed.end.min(rows.end) - passed.start;
            shared.lock().use_up(count);
            if header.encoding == Encoding::Dictionary {
                self.note_codes_read(count);
            }
            passed.start += count;
        }
    }

    /// Where a batch of the `wanted` rows should end, since it keeps all the pages that it spans.
    pub fn batch_end(&self, wanted: &Range<usize>) -> usize {
        let data = &self.pages.data;
        let later = &data[data.partition_point(|page| page.rows.start <= wanted.start)..];
        let mut bytes = 0;
        let too_much = later.iter().take_while(|page| page.rows.start < wanted.end).find(|page| {
            bytes += page.header.decompressed_bytes;
            bytes > 2 * BATCH_BYTES
        });
        too_much.map_or(wanted.end, |page| page.rows.start)
    }

    /// Decodes what a reader needs for a row, unless another thread is at it. Returns whether none is.
    ///
    /// A fault is left for the reader to find.
    pub fn try_prepare(&self, input: &Input, row: usize) -> bool {
        let DataPage { header, shared, .. } = self.page_at(row);
        let mut is_ready = true;
        if let Some(header) = self.pages.dictionary.as_ref().filter(|_| header.encoding == Encoding::Dictionary) {
            match self.dictionary.try_lock() {
                Some(mut own) if own.decoded.is_none() && own.unread_rows > 0 => {
                    own.decoded = self.decoder.dictionary(input, header).ok();
                }
                other => is_ready = other.is_some(),
            }
        }
        match shared.try_lock() {
            Some(mut own) if own.decoded.is_none() && own.unclaimed_rows > 0 => {
                own.decoded = self.decoder.data(input, header).ok()
            }
            other => is_ready &= other.is_some(),
        }
        is_ready
    }

    fn page_at(&self, row: usize) -> &DataPage {
        &self.pages.data[self.pages.data.partition_point(|page| page.rows.end <= row)]
    }

    /// The page that holds the first of the `wanted` rows, and which of its own rows are among them.
    pub fn claim(&self, input: &Input, wanted: &Range<usize>, uses_up: bool) -> Result<(Page, Range<usize>)> {
        let DataPage { header, rows, shared } = self.page_at(wanted.start);
        let claimed = wanted.start - rows.start..wanted.end.min(rows.end) - rows.start;
        let mut shared = shared.lock();
        let page = shared.decoded.take().map_or_else(|| self.decoder.data(input, header), Ok)?;
        shared.decoded = Some(page.clone());
        shared.use_up(if uses_up { claimed.len() } else { 0 });
        Ok((page, claimed))
    }
}

impl SharedPage {
    fn use_up(&mut self, rows: usize) {
        self.unclaimed_rows = self.unclaimed_rows.saturating_sub(rows);
        if self.unclaimed_rows == 0 {
            self.decoded = None;
        }
    }
}
