//! Very long programs are planned, printed, run and dropped on a small stack.

use arrowset::prelude::*;

const STEPS: i32 = 10_000;

fn assert_yields(build: impl FnOnce(DataSet<i32>) -> DataSet<i32> + Send + 'static, expected: i32) {
    let run = move || {
        let chain = build(Environment::new().from_elements([0])).sum(|n| n);
        assert!(chain.explain().unwrap().contains("Scan"));
        assert_eq!(chain.collect().unwrap(), [expected]);
    };
    std::thread::Builder::new().stack_size(512 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_chain_of_operators() {
    let step = |set: DataSet<i32>, step: i32| match step % 4 {
        0 => set.select(|n| n + 1),
        1 => set.filter_by(|n| n.ne(-step)),
        2 => set.select(|n| n),
        _ if step % 400 == 3 => set.map(|n| n).distinct(),
        _ => set.filter_by(|n| (n + 1).gt(0)),
    };
    assert_yields(move |start| (0..STEPS).fold(start, step), STEPS / 4);
}

#[test]
fn a_chain_of_unions() {
    assert_yields(|start| (0..STEPS).fold(start.clone(), |all, _| all.union(&start)).select(|n| n + 1), STEPS + 1);
}

#[test]
fn a_chain_of_joins() {
    let step =
        |all: DataSet<i32>, start: &DataSet<i32>| all.join(start).where_(|n| n).equal_to(|n| n).select(|pair| pair.1);
    assert_yields(move |start| (0..STEPS / 10).fold(start.clone(), |all, _| step(all, &start)).select(|n| n + 1), 1);
}

#[test]
fn a_deep_expression() {
    let query = |start: DataSet<i32>| {
        let counted = start.select(|n| (0..STEPS).fold(n, |sum, _| sum + 1));
        counted.filter_by(|n| (0..STEPS).fold(n.lt(0), |any, step| any | n.eq(step + 1)))
    };
    assert_yields(query, STEPS);
}
