//! Tests on public data sets, which are not in the repository. `ARROWSET_TEST_FILES` names the folder that has them.

use std::path::PathBuf;

use arrowset::prelude::*;

use crate::harness::{Harness, succeeded};

pub fn real_file(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("ARROWSET_TEST_FILES").expect("ARROWSET_TEST_FILES is set")).join("real").join(name)
}

#[derive(Record, Debug, PartialEq)]
struct Penguin {
    species: String,
    island: String,
}

#[derive(Record, Debug, PartialEq)]
struct Counted {
    #[record(flatten)]
    penguin: Penguin,
    neighbours: i64,
}

/// The Palmer penguins, by Allison Horst, Alison Hill and Kristen Gorman (CC0).
#[test]
#[ignore = "needs ARROWSET_TEST_FILES"]
fn penguins_are_counted_joined_back_and_stored() {
    let directory = tempfile::tempdir().unwrap();
    let program = |env: &Environment, way: usize| {
        let penguins = env.read_csv::<Penguin>(real_file("penguins_raw.csv"));
        let colonies = penguins.group_by(|p| (p.species, p.island)).select(|g| (g.key, g.count()));
        let counted = penguins
            .join(&colonies)
            .where_(|p| (p.species, p.island))
            .equal_to(|colony| colony.0)
            .select(|(penguin, colony)| Cols::<Counted> { penguin, neighbours: colony.1 })
            .sort_by(|counted| counted);
        let path = directory.path().join(format!("{way}.parquet"));
        counted.write_parquet(&path).run()?;
        Ok((counted.collect()?, env.read_parquet::<Counted>(&path).collect()?))
    };
    for (way, result) in Harness::default().run(program) {
        let (computed, stored) = succeeded(way, result);
        assert_eq!((stored.len(), &stored), (344, &computed), "{way:?}");
        let colonies = stored.chunk_by(|a, b| a == b);
        let colonies: Vec<_> = colonies
            .map(|all| (&all[0].penguin.species[..6], &*all[0].penguin.island, all[0].neighbours, all.len()))
            .collect();
        let expected = [
            ("Adelie", "Biscoe", 44, 44),
            ("Adelie", "Dream", 56, 56),
            ("Adelie", "Torgersen", 52, 52),
            ("Chinst", "Dream", 68, 68),
            ("Gentoo", "Biscoe", 124, 124),
        ];
        assert_eq!(colonies, expected, "{way:?}");
    }
}
