use std::collections::BTreeMap;

use arrowset::prelude::*;
use arrowset::{BoxError, ErrorKind, OutputFormat, Partition};

use super::{Entry, Sale, Site, modulo};

cases! { case;
    operator_metadata => case.check_values(|env| {
        let m = case.input::<Site>(env, "a").map(|x| x);
        let are_unset = (m.min_resources().is_none(), m.preferred_resources().is_none());
        Ok((are_unset.0, are_unset.1, m.schema()?.fields().len(), m.set_parallelism(1).parallelism()))
    }),
    map_filter => case.check_on(|a: DataSet<i32>| a.map(|x| (x, x * x)).name("squares").filter(|x| x.1 % 2 == 0)),
    flat_map_word_count => case.check_on(|a: DataSet<String>| {
        let words = a.flat_map_into(|s, out| s.split(' ').filter(|w| !w.is_empty()).for_each(|w| out.collect((w, 1_i32))));
        words.group_by(|x| x.0).sum(|x| x.1)
    }),
    map_partition_runs_on_empty_partitions => case.check_on(|a: DataSet<Entry>| {
        a.partition_custom(|x| x.0, modulo).map_partition(|rows, out| out.collect(rows.count() as i32))
    }),
    map_partition_inherits_source_parallelism => case.check_on(|a: DataSet<i32>| {
        a.filter(|_| true).map_partition(|rows, out| out.collect(rows.count() as i32))
    }),
    project => case.check_on(|a: DataSet<Sale>| a.select(|x| (x.2, x.0))),
    union_keeps_duplicates => case.check_on_both(|a: DataSet<Entry>, b: DataSet<Entry>| a.union(&a).union(&b)),
    distinct_whole_row => case.check_on(|a: DataSet<Entry>| a.distinct()),
    distinct_fields => case.check_on(|a: DataSet<Sale>| a.distinct_by(|x| (x.0, x.1)).select(|x| (x.0, x.1))),
    distinct_key_selector => case.check_on(|a: DataSet<i32>| a.distinct_by(|x| x.apply(|n| n % 4)).map(|x| x % 4)),
    first_zero => case.check_differs("`first(0)`", |env| case.input::<i32>(env, "a").first(0), &[0; 0]),
    count => case.check_values(|env| {
        let (a, b) = (case.input::<i32>(env, "a"), case.input::<Entry>(env, "b"));
        Ok([a.count()?, a.first(100).count()?, b.count()?, env.generate_sequence(3, 7).count()?])
    }),
    broadcast_set => case.check_on_both(|a: DataSet<i32>, b: DataSet<Entry>| {
        a.with_broadcast_set(&b).map(|x, b| (x, b.len() as i32, b.iter().map(|y| i64::from(y.0)).sum::<i64>()))
    }),
    with_parameters_on_source => {
        let folder = case.folder();
        case.check(|env| env.read_text(Paths::new([folder.path().join("d")]).recursive(true)));
    },
    accumulators => case.check_values(|env| {
        let (rows, total) = (Accumulator::<i32>::new(), Accumulator::<i64>::new());
        let parity = Accumulator::<BTreeMap<i32, i32>>::new();
        let a = case.input::<i32>(env, "a").with_accumulator(&rows).with_accumulator(&total).with_accumulator(&parity);
        let counted = a.map(|x, (rows, total, parity)| {
            *rows += 1;
            *total += i64::from(x);
            *parity.entry(x % 2).or_default() += 1;
            x
        });
        let job = counted.output(Discard).run()?;
        let parity = job.accumulator(&parity).unwrap();
        Ok((job.accumulator(&rows), job.accumulator(&total), parity[&0], parity[&1]))
    }),
    forwarded_fields => case.check_on_both(|a: DataSet<Entry>, b: DataSet<Entry>| {
        a.map(|x| (x.1, x.0)).with_forwarded_fields("f0->f1; f1->f0")
            .join(&b).where_(|x| x.1).equal_to(|x| x.0)
            .map(|(l, r)| (l.1, r.1, 1_i32)).with_forwarded_fields_first("f1->f0").with_forwarded_fields_second("f1")
            .group_by(|x| (x.0, x.1)).sum(|x| x.2)
    }),
    user_function_fails => case.check_fails(
        |env| case.input::<i32>(env, "a").try_map(|x| if x == 3 { Err("three") } else { Ok(x) }),
        ErrorKind::Closure,
        &["`map`", "three"],
    ),
}

struct Discard;

impl OutputFormat<i32> for Discard {
    type Writer = ();

    fn open(&self, _: Partition) -> Result<(), BoxError> {
        Ok(())
    }

    fn write(&self, (): &mut (), _: i32) -> Result<(), BoxError> {
        Ok(())
    }

    fn close(&self, (): ()) -> Result<(), BoxError> {
        Ok(())
    }
}
