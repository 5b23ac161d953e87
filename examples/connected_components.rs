//! Finds the connected components of a graph by a delta iteration: `cargo run --example connected_components [FILE]`.
//!
//! The file is CSV with no header and two vertex numbers a row.

use arrowset::prelude::*;

/// Each vertex with the least vertex that it is connected to, along edges in either direction.
pub fn connected_components(edges: &DataSet<(i64, i64)>) -> DataSet<(i64, i64)> {
    let links = edges.union(&edges.select(|(from, to)| (to, from)));
    let alone = links.select(|(from, _)| from).distinct().select(|vertex| (vertex, vertex));

    alone.iterate_delta(
        &alone,
        usize::MAX,
        |(vertex, _)| vertex,
        |labels, changed| {
            let spread = changed.join(&links).where_(|(vertex, _)| vertex).equal_to(|(from, _)| from);
            let offers = spread.group_by(|(_, (_, to))| to).select(|g| (g.key, g.min(|((_, label), _)| label)));
            let improved = offers
                .join(&labels)
                .where_(|(vertex, _)| vertex)
                .equal_to(|(vertex, _)| vertex)
                .filter_by(|((_, offer), (_, label))| offer.lt(label))
                .select(|(offer, _)| offer);
            (improved.clone(), improved)
        },
    )
}

fn main() -> arrowset::Result<()> {
    let env = Environment::new();
    let edges = match std::env::args_os().nth(1) {
        Some(path) => env.read_csv(path),
        None => env.from_elements([(1, 2), (3, 2), (3, 4), (5, 6)]),
    };
    let sizes = connected_components(&edges).group_by(|(_, component)| component).select(|g| (g.key, g.count()));
    println!("(component,vertices)");
    sizes.sort_by(|(component, size)| (size.desc(), component)).first(20).print()
}
