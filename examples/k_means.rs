//! Clusters points by a bulk iteration with a broadcast set: `cargo run --example k_means [FILE]`.
//!
//! The file is CSV with no header and two coordinates a row.

use arrowset::prelude::*;

/// The centre of a cluster.
#[derive(Record, Debug)]
pub struct Centroid {
    /// The position of the point that it started from.
    pub id: i64,
    /// The mean of its points' first coordinates.
    pub x: f64,
    /// The mean of their second coordinates.
    pub y: f64,
}

/// Starts from the first `k` points. A centroid that is nearest to no point is dropped.
pub fn k_means(points: &DataSet<(f64, f64)>, k: usize, rounds: usize) -> DataSet<Centroid> {
    let first = points.first(k).zip_with_index().select(|(id, (x, y))| Cols::<Centroid> { id, x, y });
    first.iterate(rounds, |centroids| {
        points
            .with_broadcast_set(&centroids)
            .map(|point, centroids| (nearest(point, centroids), point))
            .group_by(|(id, _)| id)
            .select(|g| Cols::<Centroid> { id: g.key, x: g.mean(|(_, (x, _))| x), y: g.mean(|(_, (_, y))| y) })
    })
}

fn nearest((x, y): (f64, f64), centroids: &[Centroid]) -> i64 {
    // Floats that are not negative compare as their bits do.
    let distance = |centroid: &&Centroid| ((x - centroid.x).powi(2) + (y - centroid.y).powi(2)).to_bits();
    centroids.iter().min_by_key(distance).map_or(0, |centroid| centroid.id)
}

fn main() -> arrowset::Result<()> {
    let env = Environment::new();
    let points = match std::env::args_os().nth(1) {
        Some(path) => env.read_csv(path),
        None => env.from_elements([(0.0, 0.0), (1.0, 0.0), (0.0, 9.0), (8.0, 1.0), (9.0, 0.0), (1.0, 8.0)]),
    };
    k_means(&points, 3, 10).sort_by(|centroid| centroid.id).print()
}
