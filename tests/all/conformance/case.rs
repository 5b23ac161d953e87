//! Loads a recorded case, and compares results with it.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::Path;

use arrowset::ErrorKind;
use arrowset::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;

use crate::harness::{Harness, assert_error, succeeded};

#[derive(Deserialize)]
pub struct Case {
    pub id: String,
    parallelism: usize,
    any_parallelism: bool,
    inputs: BTreeMap<String, Input>,
    compare: String,
    expected: Value,
}

#[derive(Deserialize)]
struct Input {
    types: Vec<String>,
    rows: Value,
}

/// The text of each file, by its path within a folder.
type Files = BTreeMap<String, String>;

impl Case {
    pub fn all() -> Vec<Self> {
        let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/conformance").read_dir().unwrap();
        let read = |path| serde_json::from_slice::<Vec<Self>>(&std::fs::read(path).unwrap()).unwrap();
        files.flat_map(|entry| read(entry.unwrap().path())).collect()
    }

    pub fn named(id: &str) -> Self {
        Self::all().into_iter().find(|case| case.id == id).unwrap()
    }

    pub fn input<T: Record + DeserializeOwned>(&self, env: &Environment, name: &str) -> DataSet<T> {
        env.from_collection(rows::<T>(&self.inputs[name].rows))
    }

    /// A folder with the case's input files.
    pub fn folder(&self) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in self.input_files() {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }

        folder
    }

    fn input_files(&self) -> Files {
        let files = self.inputs.iter().filter(|(_, input)| input.types == ["file"]);
        files.map(|(name, input)| (name.clone(), rows::<String>(&input.rows).remove(0))).collect()
    }

    pub fn harnesses(&self) -> impl Iterator<Item = Harness> + use<> {
        if self.any_parallelism { 1..=3 } else { self.parallelism..=self.parallelism }.map(Harness::with_parallelism)
    }

    #[track_caller]
    pub fn check<T: Record + DeserializeOwned + Debug, D: Into<DataSet<T>>>(
        &self,
        query: impl Fn(&Environment) -> D + Sync,
    ) {
        let query = |env: &Environment| query(env).into();
        for harness in self.harnesses() {
            match &*self.compare {
                "multiset" => harness.assert_rows(query, rows::<T>(&self.expected)),
                "ordered" => harness.assert_ordered(query, rows::<T>(&self.expected)),
                _ => {
                    for (way, result) in harness.collect(query) {
                        assert_eq!(succeeded(way, result).len(), self.expected, "{way:?}");
                    }
                }
            }
        }
    }

    /// For a query over the case's input `a`.
    #[track_caller]
    pub fn check_on<A: Record + DeserializeOwned, T: Record + DeserializeOwned + Debug, D: Into<DataSet<T>>>(
        &self,
        query: impl Fn(DataSet<A>) -> D + Sync,
    ) {
        self.check(|env| query(self.input(env, "a")));
    }

    /// For a query over the case's inputs `a` and `b`.
    #[track_caller]
    pub fn check_on_both<
        A: Record + DeserializeOwned,
        B: Record + DeserializeOwned,
        T: Record + DeserializeOwned + Debug,
        D: Into<DataSet<T>>,
    >(
        &self,
        query: impl Fn(DataSet<A>, DataSet<B>) -> D + Sync,
    ) {
        self.check(|env| query(self.input(env, "a"), self.input(env, "b")));
    }

    /// For a program whose result is one row of plain values.
    #[track_caller]
    pub fn check_values<V: DeserializeOwned + Debug + PartialEq + Send>(
        &self,
        program: impl Fn(&Environment) -> arrowset::Result<V> + Sync,
    ) {
        for (way, result) in self.harnesses().flat_map(|harness| harness.run(|env, _| program(env))) {
            assert_eq!([succeeded(way, result)], rows::<V>(&self.expected)[..], "{way:?}");
        }
    }

    /// Flink failed, and so must we.
    #[track_caller]
    pub fn check_fails<T: Record + Debug>(
        &self,
        query: impl Fn(&Environment) -> DataSet<T> + Sync,
        kind: ErrorKind,
        parts: &[&str],
    ) {
        assert_eq!(self.compare, "error");
        self.harnesses().for_each(|harness| harness.assert_fails(&query, kind, parts));
    }

    /// For a case in which `rule` gives other rows than Flink's result.
    #[track_caller]
    pub fn check_differs<T: Record + Debug, V: IntoRecord<Record = T> + Debug + Clone>(
        &self,
        rule: &str,
        query: impl Fn(&Environment) -> DataSet<T> + Sync,
        expected: &[V],
    ) {
        assert_is_documented(rule);
        self.harnesses().for_each(|harness| harness.assert_rows(&query, expected.iter().cloned()));
    }

    pub fn expected_text(&self) -> Files {
        serde_json::from_value(self.expected.clone()).unwrap()
    }

    /// The sink is given the path `out`.
    #[track_caller]
    pub fn check_written(&self, sink: impl Fn(&Environment, &Path) -> Sink + Sync) {
        self.check_files_are(&self.expected_text(), sink, None);
    }

    #[track_caller]
    pub fn check_written_differs(&self, rule: &str, sink: impl Fn(&Environment, &Path) -> Sink + Sync, expected: &str) {
        assert_is_documented(rule);
        self.check_files_are(&[("out".into(), expected.into())].into(), sink, None);
    }

    /// The job fails with `message`, and leaves the input files as they were.
    #[track_caller]
    pub fn check_not_written(&self, sink: impl Fn(&Environment, &Path) -> Sink + Sync, message: &str) {
        assert_eq!(self.compare, "error");
        self.check_files_are(&self.input_files(), sink, Some(message));
    }

    #[track_caller]
    fn check_files_are(
        &self,
        expected: &Files,
        sink: impl Fn(&Environment, &Path) -> Sink + Sync,
        failure: Option<&str>,
    ) {
        for harness in self.harnesses() {
            let folders: Vec<_> = (0..Harness::WAYS).map(|_| self.folder()).collect();
            for (way, result) in harness.run(|env, way| sink(env, &folders[way].path().join("out")).run()) {
                match failure {
                    Some(message) => assert_error(&result.unwrap_err(), ErrorKind::Io, &[message]),
                    None => drop(succeeded(way, result)),
                }
            }
            (0..Harness::WAYS).for_each(|way| assert_eq!(&files_in(folders[way].path(), ""), expected));
        }
    }
}

#[track_caller]
pub fn assert_is_documented(rule: &str) {
    assert!(
        include_str!("../../../docs/flink.md").contains(&format!("\n| {rule} |")),
        "`{rule}` is not a listed difference"
    );
}

/// A row of one value stands for that value.
fn rows<T: DeserializeOwned>(rows: &Value) -> Vec<T> {
    let unwrapped = |row: &Value| if row.as_array().unwrap().len() == 1 { row[0].clone() } else { row.clone() };
    rows.as_array().unwrap().iter().map(|row| serde_json::from_value(unwrapped(row)).unwrap()).collect()
}

fn files_in(folder: &Path, prefix: &str) -> Files {
    let of_entry = |entry: std::fs::DirEntry| {
        let (path, name) = (entry.path(), format!("{prefix}{}", entry.file_name().display()));
        if path.is_dir() {
            files_in(&path, &format!("{name}/"))
        } else {
            [(name, std::fs::read_to_string(path).unwrap())].into()
        }
    };
    folder.read_dir().unwrap().flat_map(|entry| of_entry(entry.unwrap())).collect()
}
