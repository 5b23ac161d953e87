//! Streaming results, cancellation, and jobs that are started from unusual places.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Barrier};
use std::time::Duration;

use arrowset::prelude::*;
use arrowset::{CancelHandle, ErrorKind};
use rayon::prelude::*;

use crate::harness::{Harness, assert_error};

fn two_threads() -> Environment {
    Environment::builder().threads(2).parallelism(2).memory_limit(16 << 20).build()
}

#[test]
fn a_stream_has_the_rows_in_order_and_then_any_error() {
    let program = |env: &Environment, _| {
        let sorted = env.from_elements((0..50).rev()).sort_by(|n| n);
        let rows: arrowset::Result<Vec<i32>> = sorted.stream().collect();
        let empty =
            Vec::from_iter(sorted.filter_by(|n| n.lt(0)).stream_batches().map(|batch| batch.unwrap().num_rows()));
        (rows.unwrap(), empty, sorted.select(|n| 1 / (n - 40)).stream().last().unwrap())
    };
    for (way, (rows, empty, last)) in Harness::default().run(program) {
        assert_eq!((rows, empty), (Vec::from_iter(0..50), vec![0]), "{way:?}");
        assert_error(&last.unwrap_err(), ErrorKind::Arithmetic, &["zero"]);
    }
}

#[test]
fn a_stream_holds_its_job_back_lets_others_run_and_cancels_it_when_dropped() {
    let (env, made) = (two_threads(), Arc::new(AtomicUsize::new(0)));
    let counter = made.clone();
    let mut rows =
        env.generate_sequence(0, 1 << 40).filter(move |_| counter.fetch_add(1, Relaxed) < usize::MAX).stream();
    for expected in 0..3 {
        assert_eq!(rows.next().unwrap().unwrap(), expected);
        assert_eq!(env.generate_sequence(1, 300_000).select(|n| n % 1000).distinct().count().unwrap(), 1000);
    }
    drop(rows);
    assert!(made.load(Relaxed) < 200_000, "{made:?}");
    assert_eq!(Arc::strong_count(&made), 1);
}

#[test]
fn a_time_out_stops_jobs_that_would_never_end() {
    let env = two_threads();
    let (endless, many) = (env.generate_sequence(0, i64::MAX), env.generate_sequence(0, 200_000));
    let nested = endless.clone();
    let jobs = [
        env.from_elements([1_i64]).iterate(usize::MAX, |set| set.select(|n| 1 - n)),
        endless.filter_by(|n| (n % 2).eq(2)),
        many.semi_join(&many).on(|a, b| (a + b).lt(0)),
        env.from_elements([0_i64]).flat_map_into(|n, out| {
            while !out.is_closed() {
                out.collect(n)
            }
        }),
        env.from_elements([0, 1]).map(move |_| nested.filter(|n| *n < 0).count().unwrap() as i64),
    ];
    for job in jobs {
        let outcome = CancelHandle::with_timeout(Duration::from_millis(20)).run(|| job.count());
        assert_error(&outcome.unwrap_err(), ErrorKind::TimedOut, &["20ms"]);
    }
    assert_eq!(CancelHandle::with_timeout(Duration::MAX).run(|| many.count()).unwrap(), 200_001);
}

#[test]
fn no_closure_is_called_again_after_a_cancellation() {
    type Call = Arc<dyn Fn() -> i64 + Send + Sync>;
    type Operator = fn(DataSet<i64>, Call) -> DataSet<i64>;
    let operators: [Operator; 6] = [
        |set, call| set.map(move |_| call()),
        |set, call| set.filter(move |_| call() > 0),
        |set, call| set.flat_map(move |_| [call()]),
        |set, call| set.select(|n| n.apply(move |_| call())),
        |set, call| set.reduce(move |_, _| call()),
        |set, call| set.map_partition(move |rows, out| out.collect(rows.map(|_| call()).sum::<i64>())),
    ];
    for operator in operators {
        let (handle, calls) = (CancelHandle::new(), Arc::new(AtomicUsize::new(0)));
        let (canceller, counter) = (handle.clone(), calls.clone());
        let call = Arc::new(move || {
            canceller.cancel();
            counter.fetch_add(1, Relaxed) as i64
        });
        let set = operator(Environment::builder().threads(1).build().generate_sequence(1, 1000), call);
        assert_error(&handle.run(|| set.collect()).unwrap_err(), ErrorKind::Cancelled, &["cancelled"]);
        assert_eq!(calls.load(Relaxed), 1);
    }
}

#[test]
fn a_cancellation_reaches_a_stream_and_spares_other_jobs() {
    let (env, handle) = (two_threads(), CancelHandle::new());
    let rows = handle.run(|| env.generate_sequence(0, i64::MAX).stream());
    handle.cancel();
    assert_eq!(rows.last().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(env.generate_sequence(1, 10).count().unwrap(), 10);
}

fn distinct_count(env: &Environment, keys: i64) -> i64 {
    env.generate_sequence(1, 20_000).select(|n| n % keys).distinct().count().unwrap() as i64
}

#[test]
fn jobs_start_inside_a_rayon_pool_and_use_rayon_inside() {
    let (env, pool) = (two_threads(), rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let counts: Vec<_> = pool.install(|| (1..9).into_par_iter().map(|keys| distinct_count(&env, keys)).collect());
    assert_eq!(counts, Vec::from_iter(1..9));

    let inner = env.clone();
    let nested = env
        .generate_sequence(1, 4)
        .map(move |n| (1..=n).into_par_iter().map(|keys| distinct_count(&inner, keys)).sum::<i64>());
    assert_eq!(nested.stream().collect::<arrowset::Result<Vec<_>>>().unwrap(), [1, 3, 6, 10]);
}

#[test]
fn a_job_ends_while_every_helper_is_stuck_in_another() {
    let (env, stuck) = (two_threads(), Arc::new(Barrier::new(3)));
    let barrier = stuck.clone();
    let blocked = env.generate_sequence(1, 2).filter(move |_| (barrier.wait(), barrier.wait(), true).2).stream();
    stuck.wait();
    assert_eq!(distinct_count(&env, 7), 7);
    stuck.wait();
    assert_eq!(blocked.count(), 2);
}

#[test]
fn jobs_start_inside_a_tokio_runtime() {
    let env = two_threads();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let counts = runtime.block_on(async {
        let streamed = env.generate_sequence(1, 5).stream().count() as i64;
        let (on_task, on_thread) = (env.clone(), env.clone());
        let on_task = tokio::spawn(async move { distinct_count(&on_task, 3) });
        let on_thread = tokio::task::spawn_blocking(move || distinct_count(&on_thread, 4));
        [on_task.await.unwrap(), on_thread.await.unwrap(), streamed]
    });
    assert_eq!(counts, [3, 4, 5]);
}
