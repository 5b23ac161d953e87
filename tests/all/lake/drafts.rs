//! What a job leaves while it runs, and once it is killed.

use std::io::{BufRead, BufReader};

use arrowset::prelude::*;

use super::{Order, Table, files_below};
use crate::faults::{CHILD, child};
use crate::harness::names_in;

#[test]
#[cfg_attr(not(unix), ignore = "needs a shell")]
fn no_reader_finds_a_draft_and_the_next_job_removes_only_a_dead_jobs() {
    let env = Environment::builder().threads(1).build();
    if let Ok(folder) = std::env::var(CHILD) {
        // The first sink has written all its files when the second stops.
        let orders = env.generate_sequence(1, 200).select(|id| Cols::<Order> { day: id.cast(), id });
        let endless = env.from_elements([1]).filter(|_| {
            println!("waiting");
            std::io::stdin().read_line(&mut String::new()).is_ok()
        });
        let table = orders.write_parquet(format!("{folder}/lake")).partitioned_by(["day"]).overwrite_partitions();
        env.execute([table, endless.write_parquet(format!("{folder}/one.parquet"))]).unwrap();
        return;
    }
    let root = tempfile::tempdir().unwrap();
    let table = Table::at(&env, root.path().join("lake"));
    table.write(&[(1, 10)]).run().unwrap();
    let test = "lake::drafts::no_reader_finds_a_draft_and_the_next_job_removes_only_a_dead_jobs";
    let mut writer = child(test, root.path(), ":").stdin(std::process::Stdio::piped()).spawn().unwrap();
    assert!(BufReader::new(writer.stdout.take().unwrap()).lines().any(|line| line.unwrap().contains("waiting")));

    let while_alive = files_below(root.path());
    let visible = Vec::from_iter(while_alive.iter().filter(|file| file.contains('=') || file.ends_with(".parquet")));
    assert_eq!(visible, ["lake/day=1/part-00001.parquet"]);
    assert!(while_alive.len() > 100);
    table.write(&[(1, 11)]).overwrite_partitions().run().unwrap();
    assert_eq!(files_below(root.path()), while_alive);

    writer.kill().and_then(|()| writer.wait()).unwrap();
    assert_eq!(table.rows(), [(1, 11)]);
    table.write(&[(2, 20)]).append().run().unwrap();
    assert_eq!(names_in(root.path()), ["lake"]);
    assert_eq!(names_in(table.path.as_ref()), ["day=1", "day=2"]);
}
