//! Reads the lines of text files. A line ends at LF or CRLF, or at the end of its file.

use std::ops::Range;
use std::sync::Arc;

use encoding_rs::Encoding;

use super::TextReadOptions;
use super::decode::encoding_named;
use super::input::{GLANCE_BYTES, LineEnds, MAX_RECORD_BYTES, Morsel, TextFile, cut, not_utf8, too_long};
use super::strings::UncheckedStrings;
use super::window::{Walk, Window};
use crate::data::{Chunk, ColumnType, Shape};
use crate::error::Result;
use crate::io::hive_table::HiveTable;
use crate::io::stored_file::StoredFile;
use crate::io::{Layout, OpenTable, Paths, Table};
use crate::runtime::{Job, Output, Pushed, Sizes, Source};

/// A table of one `String` leaf.
pub struct TextTable {
    paths: Paths,
    options: TextReadOptions,
}

impl TextTable {
    pub fn new(paths: Paths, options: TextReadOptions) -> Self {
        Self { paths: paths.of_text(), options }
    }
}

impl Table for TextTable {
    fn describe(&self) -> String {
        format!("text {:?}", self.paths)
    }

    fn open(&self, job: &Job) -> Result<Arc<dyn OpenTable>> {
        let encoding = encoding_named(self.options.encoding.as_deref())?;
        let files = self.paths.list_for(job)?.into_iter().map(|listed| (Vec::new(), listed.file));
        let layout = Layout::of(&Shape::Leaf(ColumnType::String));
        HiveTable::new(files, &layout, true, move |files, _, job: &Job| open_files(files, encoding, job))
            .finish(&self.paths, job)
    }

    fn with_source_file(&self) -> Option<Arc<dyn Table>> {
        Some(Arc::new(Self::new(self.paths.as_column()?, self.options.clone())))
    }
}

fn open_files(files: Vec<StoredFile>, encoding: &'static Encoding, job: &Job) -> Result<Arc<dyn OpenTable>> {
    let opened = job.map(files, |file| {
        let file = TextFile::open(file, encoding)?;
        let mut window = Window::open(&file)?;
        let sample = window.load(file.body.start, GLANCE_BYTES)?;
        let rows = file.estimate_rows(memchr::memchr_iter(b'\n', sample).count().max(1), sample.len());
        Ok((file, rows))
    })?;
    let (files, rows): (_, Vec<u64>) = opened.into_iter().unzip();
    Ok(Arc::new(OpenText { files, estimated_rows: rows.iter().sum() }))
}

struct OpenText {
    files: Vec<TextFile>,
    estimated_rows: u64,
}

impl OpenTable for OpenText {
    fn estimated_rows(&self) -> u64 {
        self.estimated_rows
    }

    fn scan(self: Arc<Self>, leaves: &[usize], job: &Job) -> Result<Arc<dyn Source>> {
        let morsels = cut(self.files.iter(), job.sizes().morsel_bytes);
        Ok(Arc::new(TextScan { table: self, morsels, sizes: job.sizes(), wants_text: !leaves.is_empty() }))
    }
}

struct TextScan {
    table: Arc<OpenText>,
    morsels: Vec<Morsel>,
    sizes: Sizes,
    wants_text: bool,
}

impl Source for TextScan {
    fn morsels(&self) -> usize {
        self.morsels.len()
    }

    fn read(&self, morsel: usize, output: Output) -> Pushed {
        let Morsel { file, index } = self.morsels[morsel];
        let file = &self.table.files[file];
        let (mut starts, mut window) = (file.morsel_range(index, self.sizes.morsel_bytes), Window::open(file)?);
        if index > 0 {
            starts.start = first_line_start(&mut window, &starts)?;
        }
        let (mut walk, mut lines) = (Walk::new(&mut window, starts, self.sizes.morsel_bytes), Vec::new());
        while let Some((window, owned)) = walk.load()? {
            let consumed = find_lines(window, owned, &mut lines);
            lines.chunks(self.sizes.batch_rows).try_for_each(|lines| self.push(file, window, lines, output))?;
            if !walk.advance(consumed) {
                let error =
                    too_long("a line", MAX_RECORD_BYTES).at(file.place(walk.window().offset_of(0), LineEnds::Feed));
                return Err(error.with_help("check that this is a text file whose lines end in LF or CRLF").into());
            }
        }
        Ok(())
    }
}

impl TextScan {
    fn push(&self, file: &TextFile, window: &Window, lines: &[Range<usize>], output: Output) -> Pushed {
        if !self.wants_text {
            return output(Chunk::new(Vec::new(), lines.len()));
        }
        let mut strings = UncheckedStrings::new(lines.iter().map(Range::len));
        lines.iter().for_each(|line| strings.push(&window.padded()[line.start..], line.len()));
        let mut valid = lines.len();
        let array = strings.finish(None, |row| valid = valid.min(row));
        output(Chunk::from_arrays([array], lines.len()).slice(0, valid))?;
        lines.get(valid).map_or(Ok(()), |line| {
            let place = file.place(window.offset_of(line.start), LineEnds::Feed);
            Err(not_utf8(&window.bytes()[line.clone()]).at(place).into())
        })
    }
}

/// At or past the end of `range` if no line starts in it.
pub fn first_line_start(window: &mut Window, range: &Range<u64>) -> Result<u64> {
    for offset in (range.start - 1..range.end).step_by(GLANCE_BYTES) {
        if let Some(feed) = memchr::memchr(b'\n', window.load(offset, GLANCE_BYTES)?) {
            return Ok(window.offset_of(feed + 1));
        }
    }
    Ok(range.end)
}

/// Finds the whole lines that start before `owned`, and returns where the next one starts.
fn find_lines(window: &Window, owned: usize, lines: &mut Vec<Range<usize>>) -> usize {
    let (bytes, mut start) = (window.bytes(), 0);
    lines.clear();
    for feed in memchr::memchr_iter(b'\n', bytes) {
        lines.push(start..feed - usize::from(bytes[start..feed].ends_with(b"\r")));
        start = feed + 1;
        if start >= owned {
            return start;
        }
    }
    if window.ends_file() {
        lines.push(start..bytes.len());
        return bytes.len();
    }
    start
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::error::ErrorKind;
    use crate::io::text::input::MAX_RECORD_BYTES;
    use crate::io::text::testing::{file_of, printed, printed_with};

    fn lines(path: &Path, recursive: bool) -> Result<String> {
        printed(
            &TextTable::new(Paths::from(path).recursive(recursive), TextReadOptions::new()),
            &Shape::Leaf(ColumnType::String),
        )
    }

    #[test]
    fn agrees_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(2);
        let pieces = ["\n", "\r\n", "\r", "a", "狐", "\"", "more than twelve bytes"];
        for _ in 0..200 {
            let text: String = (0..random.usize(..40)).map(|_| random.choice(pieces).unwrap()).collect();
            let file = file_of([if random.bool() { "\u{feff}" } else { "" }, &text].concat());
            let expected: String = text.lines().map(|line| format!("{line}\n")).collect();
            assert_eq!(lines(&file, false).unwrap(), expected, "{text:?}");
        }
    }

    #[test]
    fn enters_subdirectories_only_when_told() {
        let directory = tempfile::tempdir().unwrap();
        for name in ["1", "2", "_SUCCESS", "sub/3", "sub/.crc", "_temporary/4"] {
            let path = directory.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, name).unwrap();
        }
        assert_eq!(lines(directory.path(), false).unwrap(), "1\n2\n");
        assert_eq!(lines(directory.path(), true).unwrap(), "1\n2\nsub/3\n");
    }

    #[test]
    fn names_the_line_that_is_not_utf8() {
        let error = lines(&file_of(b"one\ntwo\rtwo\n\ncaf\xe9\n"), false).unwrap_err().to_string();
        assert!(error.contains("line 4: expected UTF-8, found the byte 0xe9"), "{error}");
    }

    #[test]
    fn refuses_an_endless_line() {
        let file = file_of("x".repeat(MAX_RECORD_BYTES + 1));
        let table = TextTable::new(Paths::from(&file), TextReadOptions::new());
        let error = printed_with(&table, &Shape::Leaf(ColumnType::String), Sizes::NORMAL).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
    }
}
