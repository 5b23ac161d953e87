use arrowset::prelude::*;
use serde::Deserialize;

use super::case::assert_is_documented;
use super::{Case, Entry};

#[derive(Record, Deserialize)]
struct Rating {
    name: String,
    category: String,
    points: i32,
}

#[derive(Record, Deserialize, Debug)]
struct Point {
    id: i32,
    x: i32,
    y: i32,
}

#[derive(Record, Deserialize, Debug)]
struct Employee {
    name: String,
    address: String,
    salary: f64,
}

#[derive(Record, Deserialize)]
struct Student {
    age: i32,
    name: String,
    height: f64,
}

type Triple = (i32, i32, i32);
type Points = DataSet<(String, i32)>;

cases! { case;
    seed_join_pairs => case.check_on_both(|a: DataSet<Entry>, b: DataSet<(f64, i32)>| {
        a.join(&b).where_(|x| x.0).equal_to(|x| x.1)
    }),
    seed_join_function => case.check(|env| weighted(case, env).select(|(r, w)| (r.name, r.points + w.1))),
    seed_join_collector => case.check(|env| {
        weighted(case, env).flat_map_into(|(r, w), out| {
            if w.1 > 0.1 {
                out.collect((r.name, f64::from(r.points) * w.1));
            }
        })
    }),
    seed_join_with_tiny => case.check_on_both(|a: DataSet<Entry>, b: DataSet<Entry>| {
        a.join_with_tiny(&b).where_(|x| x.1).equal_to(|x| x.1)
    }),
    seed_join_with_huge => case.check_on_both(|a: DataSet<Entry>, b: DataSet<Entry>| {
        a.join_with_huge(&b).where_(|x| x.1).equal_to(|x| x.1)
    }),
    seed_join_hint => case.check_on_both(|a: DataSet<Entry>, b: DataSet<Entry>| {
        a.join(&b).hint(JoinHint::BroadcastHashFirst).where_(|x| x.1).equal_to(|x| x.1)
    }),
    seed_left_outer => case.check(|env| left_outer(case, env, JoinHint::OptimizerChooses)),
    seed_left_outer_hint => case.check(|env| left_outer(case, env, JoinHint::RepartitionSortMerge)),
    seed_right_outer => case.check(|env| right_outer(case, env, JoinHint::OptimizerChooses)),
    seed_right_outer_hint => case.check(|env| right_outer(case, env, JoinHint::BroadcastHashFirst)),
    seed_full_outer => case.check(|env| full_outer(case, env, JoinHint::OptimizerChooses)),
    seed_full_outer_hint => case.check(|env| full_outer(case, env, JoinHint::RepartitionSortMerge)),
    seed_cross_tuples => case.check_on_both(|a: DataSet<Triple>, b: DataSet<Triple>| a.cross(&b)),
    seed_cross_records => case.check_on_both(|a: DataSet<Point>, b: DataSet<Point>| a.cross(&b)),
    seed_cross_function => case.check_on_both(|a: DataSet<Point>, b: DataSet<Point>| {
        a.cross(&b).map(|(p, q)| (p.id, q.id, p.x + q.x + p.y + q.y))
    }),
    seed_cross_with_tiny => case.check_on_both(|a: DataSet<Point>, b: DataSet<Point>| a.cross_with_tiny(&b)),
    seed_cross_with_huge => case.check_on_both(|a: DataSet<Point>, b: DataSet<Point>| a.cross_with_huge(&b)),
    seed_union => case.check(|env| {
        case.input::<Employee>(env, "a").union(&case.input(env, "b")).union(&case.input(env, "c"))
    }),
    seed_first => case.check_on(|a: DataSet<Employee>| a.first(2)),
    seed_grouped_first => case.check_on(|a: DataSet<Employee>| a.group_by(|x| x.name).first(2)),
    seed_sorted_group_first => case.check_on(|a: DataSet<Employee>| a.group_by(|x| x.name).sort_group(|x| x.address).first(3)),
    seed_get_parallelism => case.check_values(|env| Ok(case.input::<String>(env, "a").parallelism())),
    seed_set_parallelism => case.check_values(|env| Ok(case.input::<String>(env, "a").set_parallelism(2).parallelism())),
    seed_write_as_text => case.check_written(|env, out| case.input::<Student>(env, "a").write_as_text(out)),
    seed_write_as_csv => case.check_written(|env, out| case.input::<Student>(env, "a").write_as_csv(out, "#", "|")),
    seed_execution_environment => case.check_values(|env| {
        assert_is_documented("Environments");
        let (a, b) = (case.input::<String>(env, "a"), case.input::<String>(env, "b"));
        Ok((std::ptr::eq(a.environment(), b.environment()), a.environment() == b.environment()))
    }),
}

fn weighted(case: &Case, env: &Environment) -> DataSet<(Rating, (String, f64))> {
    let (ratings, weights) = (case.input::<Rating>(env, "ratings"), case.input::<(String, f64)>(env, "weights"));
    ratings.join(&weights).where_(|r| r.category).equal_to(|w| w.0)
}

fn movies_and_ratings(case: &Case, env: &Environment) -> (DataSet<(String, String)>, DataSet<Rating>) {
    (case.input(env, "movies"), case.input(env, "ratings"))
}

fn left_outer(case: &Case, env: &Environment, hint: JoinHint) -> Points {
    let (movies, ratings) = movies_and_ratings(case, env);
    let pairs = movies.left_outer_join(&ratings).hint(hint).where_(|m| m.0).equal_to(|r| r.name);
    pairs.select(|(m, r)| (m.0, r.points.unwrap_or(-1)))
}

fn right_outer(case: &Case, env: &Environment, hint: JoinHint) -> Points {
    let (movies, ratings) = movies_and_ratings(case, env);
    let pairs = movies.right_outer_join(&ratings).hint(hint).where_(|m| m.0).equal_to(|r| r.name);
    pairs.select(|(m, r)| (m.0.expect("every rating has a movie"), r.points))
}

fn full_outer(case: &Case, env: &Environment, hint: JoinHint) -> Points {
    let (movies, ratings) = movies_and_ratings(case, env);
    let pairs = movies.full_outer_join(&ratings).hint(hint).where_(|m| m.0).equal_to(|r| r.name);
    pairs.map(|(m, r)| (m.unwrap().0, r.map_or(-1, |r| r.points)))
}
