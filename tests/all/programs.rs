//! The example programs, against plain implementations.

#[expect(dead_code, reason = "its `main`")]
#[path = "../../examples/connected_components.rs"]
mod connected_components;
#[expect(dead_code, reason = "its `main`")]
#[path = "../../examples/k_means.rs"]
mod k_means;
#[expect(dead_code, reason = "its `main`")]
#[path = "../../examples/page_rank.rs"]
mod page_rank;
#[expect(dead_code, reason = "its `main`")]
#[path = "../../examples/word_count.rs"]
mod word_count;

use std::collections::BTreeMap;

use arrowset::prelude::*;

use crate::harness::{Harness, Random, assert_rows, succeeded};
use crate::real_files::real_file;

fn random_edges() -> Vec<(i64, i64)> {
    Random::seeded(3).rows(20, |random, _| (random.0.i64(0..25), random.0.i64(0..25)))
}

fn plain_components(edges: &[(i64, i64)]) -> BTreeMap<i64, i64> {
    let mut labels: BTreeMap<_, _> = edges.iter().flat_map(|&(from, to)| [(from, from), (to, to)]).collect();
    while edges.iter().any(|(from, to)| labels[from] != labels[to]) {
        for &(from, to) in edges {
            let least = labels[&from].min(labels[&to]);
            labels.extend([(from, least), (to, least)]);
        }
    }
    labels
}

#[track_caller]
fn assert_ranks(ranks: &[(i64, f64)], edges: &[(i64, i64)], rounds: usize) {
    let mut links: BTreeMap<_, _> = edges.iter().flat_map(|&(from, to)| [(from, 0.0), (to, 0.0)]).collect();
    edges.iter().for_each(|(from, _)| *links.get_mut(from).unwrap() += 1.0);
    let each = |share: f64| links.keys().map(|&id| (id, share / links.len() as f64)).collect::<BTreeMap<_, _>>();
    let expected = (0..rounds).fold(each(1.0), |previous, _| {
        let mut next = each(0.15);
        edges.iter().for_each(|(from, to)| *next.get_mut(to).unwrap() += 0.85 * previous[from] / links[from]);
        next
    });
    assert_eq!(ranks.len(), expected.len());
    assert!(ranks.iter().all(|(id, rank)| (rank - expected[id]).abs() < 1e-12), "{ranks:?}");
}

#[test]
fn word_count_counts() {
    assert_rows(
        |env| word_count::word_count(&env.from_elements(["a b  a", "", "b\ta c"])),
        [("a", 3_i64), ("b", 2), ("c", 1)],
    );
}

#[test]
fn components_agree_with_plain_label_spreading() {
    let edges = random_edges();
    assert_rows(|env| connected_components::connected_components(&env.from_elements(&edges)), plain_components(&edges));
}

#[test]
fn page_rank_agrees_with_plain_loops() {
    let edges = random_edges();
    for (way, ranks) in Harness::default().collect(|env| page_rank::page_rank(&env.from_elements(&edges), 3)) {
        assert_ranks(&succeeded(way, ranks), &edges, 3);
    }
}

#[test]
fn k_means_finds_two_clusters() {
    let points = [(0.0, 0.0), (1.0, 0.0), (9.0, 4.0), (11.0, 6.0)];
    assert_rows(
        |env| k_means::k_means(&env.from_elements(points), 2, 3).select(|c| (c.x, c.y)),
        [(0.5, 0.0), (10.0, 5.0)],
    );
}

/// Links between autonomous systems, from the Stanford Network Analysis Project (BSD-3-Clause).
#[test]
#[ignore = "needs ARROWSET_TEST_FILES"]
fn the_programs_run_on_a_real_graph() {
    let (env, path) = (Environment::new(), real_file("as20graph.txt"));
    let graph = env.read_csv_with(&path, CsvReadOptions::new().field_delimiter('\t').comment_prefix("#"));
    let edges = graph.collect().unwrap();
    let components =
        connected_components::connected_components(&graph).group_by(|(_, label)| label).select(|g| g.count());
    assert_eq!((edges.len(), components.collect().unwrap()), (26_467, vec![6_474]));
    assert_ranks(&page_rank::page_rank(&graph, 10).collect().unwrap(), &edges, 10);

    let mut counts = BTreeMap::new();
    std::fs::read_to_string(&path)
        .unwrap()
        .split_whitespace()
        .for_each(|word| *counts.entry(word.to_owned()).or_insert(0) += 1);
    assert_eq!(BTreeMap::from_iter(word_count::word_count(&env.read_text(&path)).collect().unwrap()), counts);
}
