//! Whole programs, from a text or CSV file to a result in memory. They are the examples of the same names.

#[expect(dead_code, reason = "its `main`")]
#[path = "../connected_components.rs"]
mod connected_components;
#[expect(dead_code, reason = "its `main`")]
#[path = "../k_means.rs"]
mod k_means;
#[expect(dead_code, reason = "its `main`")]
#[path = "../page_rank.rs"]
mod page_rank;
#[expect(dead_code, reason = "its `main`")]
#[path = "../word_count.rs"]
mod word_count;

use crate::runner::{Outcome, Runner, unknown};

const ROUNDS: usize = 10;
const CLUSTERS: usize = 16;

pub fn run(name: &str, runner: &Runner) -> Outcome {
    let edges = || runner.env.read_csv(runner.path("edges.csv"));
    match name {
        "wordcount" => runner.query(|| word_count::word_count(&runner.env.read_text(runner.path("text.txt")))),
        "components" => runner.query(|| connected_components::connected_components(&edges())),
        "pagerank" => runner.query(|| page_rank::page_rank(&edges(), ROUNDS)),
        "kmeans" => {
            runner.query(|| k_means::k_means(&runner.env.read_csv(runner.path("points.csv")), CLUSTERS, ROUNDS))
        }
        _ => unknown(name),
    }
}
