//! Cuts files into morsels, and walks a morsel a window of whole records at a time.

use super::faults;
use super::file::CsvFile;
use super::index::{Index, Record};
use super::reading::Reading;
use super::rows::{Fault, Indexed};
use super::split::{Findings, Splitter};
use super::syntax::State;
use crate::error::Result;
use crate::io::text::input::{MAX_ROW_BYTES, Morsel, WINDOW_BYTES, cut};
use crate::io::text::window::{Walk, Window};
use crate::runtime::Pushed;

pub struct Morsels {
    morsels: Vec<Morsel>,
    findings: Vec<Findings>,
    morsel_bytes: usize,
}

/// Gets a window, its rows that are well formed, and those that are not.
pub type Visit<'a> = &'a mut dyn FnMut(&Indexed, &[Record], &mut Vec<Fault>) -> Pushed;

impl Morsels {
    pub fn new<'a>(files: impl Iterator<Item = &'a CsvFile>, morsel_bytes: usize) -> Self {
        let morsels = cut(files.map(|file| &file.text), morsel_bytes);
        Self { findings: morsels.iter().map(|_| Findings::default()).collect(), morsels, morsel_bytes }
    }

    pub fn len(&self) -> usize {
        self.morsels.len()
    }

    /// The position of its file.
    pub fn file(&self, morsel: usize) -> usize {
        self.morsels[morsel].file
    }

    pub fn within_file(&self, morsel: usize) -> usize {
        self.morsels[morsel].index
    }

    /// If `stops`, the first malformed row is an error, once `visit` has had the rows before it.
    pub fn each_window(&self, morsel: usize, file: &CsvFile, reading: &Reading, stops: bool, visit: Visit) -> Pushed {
        let (within_file, morsel_bytes) = (self.within_file(morsel), self.morsel_bytes);
        let (mut window, findings) = (Window::open(&file.text)?, &self.findings[morsel - within_file..]);
        let splitter = Splitter { syntax: &file.syntax, file: &file.text, morsel_bytes, findings };
        let starts = splitter.record_starts(within_file, &mut window)?;
        let (mut walk, mut index) = (Walk::new(&mut window, starts, morsel_bytes), Index::default());
        let (mut rows, mut faults) = (Vec::new(), Vec::new());
        while let Some((window, owned)) = walk.load()? {
            index.fill(&file.syntax, window);
            let indexed = Indexed { reading, file, window, index: &index };
            indexed.find_rows(owned, stops, &mut rows, &mut faults);
            visit(&indexed, &rows, &mut faults)?;
            if let Some(fault) = faults.first().filter(|_| stops) {
                return Err(indexed.report(fault).into());
            }
            if !walk.advance(index.consumed) {
                match long_record(file, walk.window())? {
                    Some(len) => walk.widen(len),
                    None => {
                        return Err(faults::endless_record(
                            &file.text,
                            &file.syntax,
                            walk.window(),
                            &index,
                            MAX_ROW_BYTES,
                        )
                        .into());
                    }
                }
            }
        }
        Ok(())
    }
}

/// The window that the record at the start of `full` needs, if it ends properly and within the limit.
///
/// It is measured before it is loaded, so that an unclosed quote costs no memory.
fn long_record(CsvFile { text, syntax, .. }: &CsvFile, full: &Window) -> Result<Option<usize>> {
    let (mut window, mut len, mut state) = (Window::open(text)?, 0, State::RecordStart);
    while !full.ends_file() && len < MAX_ROW_BYTES {
        let loaded = window.load(full.offset_of(len), WINDOW_BYTES + syntax.lookahead())?.len();
        let (limit, mut at) = (loaded.min(WINDOW_BYTES), 0);
        while at < limit && (state != State::RecordStart || len + at == 0) {
            let before = state;
            (at, state) = syntax.step(window.bytes(), at, limit, state);
            if matches!((before, state), (State::AfterQuote | State::Trailing, State::Unquoted)) {
                return Ok(None);
            }
        }
        len += at;
        if state == State::RecordStart || loaded == 0 {
            return Ok((state != State::Quoted).then_some(len + syntax.lookahead() + 1));
        }
    }
    Ok(None)
}
