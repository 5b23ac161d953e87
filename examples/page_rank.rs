//! Ranks the vertices of a graph by a bulk iteration: `cargo run --example page_rank [FILE]`.
//!
//! The file is CSV with no header and two vertex numbers a row.

use arrowset::prelude::*;

const DAMPING: f64 = 0.85;

#[derive(Record)]
struct Page {
    id: i64,
    links: i64,
    /// One over the number of pages.
    even_share: f64,
    rank: f64,
}

/// Each vertex with its rank. A vertex with no outgoing edge passes its rank on to none.
pub fn page_rank(edges: &DataSet<(i64, i64)>, rounds: usize) -> DataSet<(i64, f64)> {
    let ends = edges.select(|(from, _)| (from, lit(1_i64))).union(&edges.select(|(_, to)| (to, lit(0_i64))));
    let vertices = ends.group_by(|(id, _)| id).sum(|(_, links)| links);
    let count = vertices.select(|_| lit(1.0)).sum(|one| one);
    let pages = vertices.cross(&count).select(|((id, links), count)| Cols::<Page> {
        id,
        links,
        even_share: 1.0 / count,
        rank: 1.0 / count,
    });

    let ranked =
        pages.iterate(rounds, |previous| {
            let shares = previous.select(|page| (page.id, page.rank / page.links));
            let sent = shares.join(edges).where_(|(id, _)| id).equal_to(|(from, _)| from);
            let received = sent.group_by(|(_, (_, to))| to).select(|g| (g.key, g.sum(|((_, share), _)| share)));
            pages.left_outer_join(&received).where_(|page| page.id).equal_to(|(id, _)| id).select(|(page, received)| {
                Cols::<Page> { rank: (1.0 - DAMPING) * page.even_share + DAMPING * received.1.unwrap_or(0.0), ..page }
            })
        });
    ranked.select(|page| (page.id, page.rank))
}

fn main() -> arrowset::Result<()> {
    let env = Environment::new();
    let edges = match std::env::args_os().nth(1) {
        Some(path) => env.read_csv(path),
        None => env.from_elements([(1, 2), (1, 3), (2, 3), (3, 1), (4, 3)]),
    };
    println!("(vertex,rank)");
    page_rank(&edges, 20).sort_by(|(_, rank)| rank.desc()).first(20).print()
}
