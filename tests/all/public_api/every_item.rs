//! A program that uses every public item, with its types spelt out. It is only compiled: other tests check what it does.
//!
//! Users' programs look like this one, so add to it, but never change a line to make it compile.

#![expect(dead_code, reason = "nothing calls it")]
#![expect(clippy::eq_op, clippy::type_complexity, reason = "only the types matter")]

use std::collections::{BTreeMap, HashMap};
use std::io::Error as IoError;
use std::panic::Location;
use std::sync::Arc;
use std::time::Duration;

use arrowset::arrow::array::RecordBatch;
use arrowset::lend::{
    Aggregated, Broadcast, CurrentPartition, GrantedMemory, Lender, Loan, Parameters, RoomToLend, State, Superstep,
};
use arrowset::prelude::*;
use arrowset::{
    Accumulate, BoxError, CancelHandle, CoGroupBuilder, CoGroupedDataSet, Condition, EnvironmentBuilder, Error,
    ErrorKind, FieldKey, FileOutputFormat, Filled, Group, GroupedDataSet, InputFormat, InvalidRow, IterationResult,
    JoinBuilder, JoinsWith, KeyedCoGroupBuilder, KeyedJoinBuilder, ListColumn, ListIter, ListView, Need,
    OperatorMetrics, OptionCols, OutputFormat, Partition, Progress, ResourceSpec, Result, ResultStream, Rich, RowCols,
    RowView, Schema, SchemaField, SingleColumn, Slot, SortOrder, Subgroup, SummableColumn, Value, View, When, Window,
};

type Pair = (i64, f64);
type Pairs = DataSet<Pair>;
type Fallible<T = ()> = Result<T, IoError>;

#[derive(Record)]
#[record(rename_all = "camelCase")]
struct Host {
    #[record(rename = "Host ID")]
    id: u64,
    #[record(default = 22)]
    port: u16,
    #[record(flatten)]
    owner: Owner<String>,
    #[record(as = String, to = ToString::to_string, try_from = str::parse)]
    address: std::net::IpAddr,
    #[record(default)]
    numbers: (i8, i16, i32, i64, u8, u32, usize, f32, f64, Decimal<2>, bool, char),
    times: (NaiveDate, NaiveTime, NaiveDateTime, DateTime<Utc>, TimeDelta),
    collections: (Vec<u8>, [f32; 3], HashMap<String, i64>, BTreeMap<i64, Option<Role>>),
    #[cfg(feature = "uuid")]
    serial: uuid::Uuid,
}

#[derive(Record)]
struct Owner<T> {
    name: T,
}

#[derive(Record)]
enum Role {
    Spare,
    Replica(u64),
    Primary { term: u64 },
}

fn environments(builder: EnvironmentBuilder) -> [Environment; 3] {
    let builder = builder.threads(2).parallelism(4).memory_limit(1 << 30).temp_dir("spill");
    let builder = builder.on_progress(|progress: &Progress| {
        let _: (Duration, f64, bool) = (progress.elapsed, progress.fraction, progress.is_over);
        let _: (&String, usize) = (&progress.operator, progress.stage);
    });
    #[cfg(feature = "object-store")]
    let builder = builder.object_store("memory://", Arc::new(arrowset::object_store::memory::InMemory::new()));
    #[cfg(feature = "progress-bar")]
    let builder = builder.progress_bar();
    #[cfg(feature = "cluster")]
    let builder = builder.spark_master("yarn").spark_options(["--queue", "batch"]);
    [builder.build(), Environment::new(), Environment::builder().build()]
}

fn sources(env: &Environment, batches: Vec<RecordBatch>) {
    let csv = CsvReadOptions::new().header(true).field_delimiter(";").row_delimiter("\n").quote('"').quote(None);
    let csv = csv.escape('\\').comment_prefix("#").skip_rows(1).include_fields([0, 2]).trim(true).null_value("NA");
    let csv = csv.decimal_separator(',').thousands_separator('.').date_format("%d.%m.%Y").encoding("latin1");
    let csv = csv.infer_types(false).skip_invalid_rows(true).skip_footer(1).skip_rows_after_header(1).text_column("a");
    let _: [usize; _] = [env.parallelism(), env.rank()];
    let _: arrowset::Result<i64> = env.on_driver(|| 1);
    let _: [Pairs; _] = [env.from_elements([(1_i64, 0.5)]), env.from_collection(vec![(1_i64, 0.5)])];
    let _: [Pairs; _] = [env.from_batches(batches), env.read_parquet(Paths::new(["a", "b"]).recursive(true))];
    let _: [DataSet<Host>; _] = [env.read_csv("a"), env.read_csv_with("a", csv.clone())];
    let _: (Pairs, DataSet<InvalidRow>) = env.read_csv_with_invalid_rows("a", csv);
    let _: [DataSet<String>; _] = [env.read_text("a"), env.read_text_with("a", TextReadOptions::new().encoding("gbk"))];
    let _: [DataSet<i64>; _] = [env.generate_sequence(1, 9), env.create_input(OwnFormat)];
    let _ = |row: InvalidRow| -> (String, u64, Option<String>, [String; 2]) {
        (row.file, row.line, row.column, [row.reason, row.text])
    };
}

struct OwnFormat;

impl InputFormat for OwnFormat {
    type Record = i64;
    type Split = i64;

    fn splits(&self, _parallelism: usize) -> Result<Vec<i64>, BoxError> {
        Ok(vec![1])
    }

    fn read(&self, split: &i64, out: &mut Collector<i64>) -> Result<(), BoxError> {
        while !out.is_closed() {
            out.collect(split);
        }
        Ok(())
    }
}

impl OutputFormat<Pair> for OwnFormat {
    type Writer = (usize, usize);

    fn open(&self, partition: Partition) -> Result<Self::Writer, BoxError> {
        Ok((partition.index, partition.count))
    }

    fn write(&self, _: &mut Self::Writer, _: Pair) -> Result<(), BoxError> {
        Ok(())
    }

    fn close(&self, _: Self::Writer) -> Result<(), BoxError> {
        Ok(())
    }
}

impl FileOutputFormat<Pair> for OwnFormat {
    fn write_row(&self, _: Pair, _: &mut Vec<u8>) -> Result<(), BoxError> {
        Ok(())
    }
}

fn sinks(set: &Pairs) -> Result<JobResult> {
    use ParquetCompression::{Gzip, Snappy, Uncompressed, Zstd};
    let _: (Option<u64>, [Result<Vec<u8>, BoxError>; _]) =
        (OwnFormat.estimated_rows(), [OwnFormat.header(), OwnFormat.footer()]);
    let csv = CsvWriteOptions::new().header(false).field_delimiter("|").row_delimiter("\r\n").spreadsheet_safe(true);
    let parquet = [Gzip, Snappy, Uncompressed, Zstd].map(|codec| ParquetWriteOptions::new().compression(codec));
    let sinks: [Sink; _] = [
        set.write_csv("a").column_names(["key", "value"]).partitioned_by(["key"]),
        set.write_csv_with("a", csv).per_partition().overwrite(),
        set.write_csv("a").append().overwrite_partitions().overwrite_table().target_file_size(1),
        #[cfg(feature = "delta")]
        Environment::new().read_delta::<Row>("a").write_delta("b"),
        #[cfg(feature = "delta")]
        Environment::new().read_delta_version::<Row>("a", 0).write_delta_with("b", ParquetWriteOptions::new()),
        set.write_as_csv("a", "\n", ","),
        set.write_as_text("a"),
        set.write_parquet_with("a", parquet[0].clone().row_group_rows(9)),
        set.write(OwnFormat, "a"),
        set.output(OwnFormat),
        set.print_with_prefix("a"),
        set.print_to_err_with_prefix("a"),
    ];
    set.write_parquet("a").run().and(set.environment().execute(sinks))
}

fn actions(set: &Pairs) -> Result<()> {
    let _: (Vec<Pair>, Vec<RecordBatch>, u64) = (set.collect()?, set.collect_batches()?, set.count()?);
    let _: (ResultStream<Pair>, Option<Result<RecordBatch>>) = (set.stream(), set.stream_batches().next());
    let _: ([(); _], [String; _]) =
        ([set.print()?, set.print_to_err()?, set.show(5)?], [set.explain()?, set.explain_analyze()?]);
    CancelHandle::new().cancel();
    let (_, job): (Vec<Pair>, JobResult) =
        CancelHandle::with_timeout(Duration::MAX).run(|| set.collect_with_result())?;
    let _: (Duration, [u64; _]) = (job.elapsed(), [job.exchanged_bytes(), job.skipped_rows()]);
    let _: Option<i64> = job.accumulator(&Accumulator::new());
    let (looped, ran): (&IterationResult, &OperatorMetrics) = (&job.iterations()[0], &job.operators()[0]);
    let _: (bool, &Option<String>, usize) = (looped.converged, &looped.name, looped.rounds);
    let _: (&String, &Option<String>, &Option<String>) = (&ran.description, &ran.name, &ran.strategy);
    let _: (&Vec<usize>, Option<&Location>, Option<u64>) = (&ran.inputs, ran.location, ran.estimated_rows);
    let _: ([u64; _], Duration) = ([ran.rows_in, ran.rows_out, ran.spilled_bytes, ran.peak_memory], ran.time);
    job.write_html("a")
}

fn errors(error: Error) -> bool {
    use ErrorKind::{Arithmetic, Cancelled, Closure, Cluster, Data, Internal, Io, Limit, Plan, Schema, TimedOut};
    let kinds = [Arithmetic, Cancelled, Closure, Cluster, Data, Internal, Io, Limit, Plan, Schema, TimedOut];
    kinds.contains(&error.kind()) && BoxError::from(error).source().is_some()
}

fn operators(set: &Pairs, lists: &DataSet<Vec<String>>, options: &DataSet<Option<Pair>>) {
    let _: [Pairs; _] = [
        set.select(|(key, value)| (key, value)).filter_by(|row| row.0.gt(1)).union(set).first(1).cache(),
        set.distinct().distinct_by(|row| row.0).min_by(|row| row.1).max_by(|row| row.1),
        set.sort_by(|row| (row.0.asc().nulls_first(), row.1.desc().nulls_last())).sort_partition(|row| vec![row.0]),
        set.partition_by_hash(|row| row.0).partition_by_range(|row| row.0).rebalance(),
        set.partition_custom(|row| row.0, |key: i64, partitions: usize| key as usize % partitions),
        set.sample(Replacement::With, 0.5, 1).sample_with_size(Replacement::Without, 9, 1),
        set.name("a").set_parallelism(set.parallelism()).with_forwarded_fields("0"),
        set.with_forwarded_fields_first("0").with_forwarded_fields_second("0"),
        set.set_min_resources(ResourceSpec::memory(1)).set_preferred_resources(ResourceSpec::memory(2)),
        options.filter_select(|row: OptionCols<Pair>, need: &Need| need.some(row)),
        set.iterate(9, |set| set).iterate_with_termination(9, |set| (set.clone(), set)),
        set.iterate_with_termination(9, |set| (set.max(|row| row.1), set.min(|row| row.1))),
        set.iterate_delta(set, 9, |row| row.0, |solution, workset| (solution, workset)),
    ];
    let _: [Option<usize>; _] = [set.min_resources(), set.preferred_resources()].map(|spec| Some(spec?.memory));
    let _: [DataSet<(i64, Pair)>; _] = [set.zip_with_index(), set.zip_with_unique_id()];
    let _: DataSet<(i32, i64)> = set.count_elements_per_partition();
    let _: DataSet<(Vec<String>, String)> = lists.explode(|list| list);
    let _ = options.select(|row| -> (Col<bool>, Col<Option<i64>>) { (row.is_some() | row.is_none(), row.0) });
}

/// `$loan` is the argument that a closure gets more, after one of the `with_` methods.
macro_rules! use_row_closures {
    ($set:expr, $groups:expr, $co_groups:expr $(, $loan:pat)?) => {
        let _: [Pairs; _] = [
            $set.map(|row $(, $loan)?| row),
            $set.try_map(|row $(, $loan)?| Fallible::Ok(row)),
            $set.filter(|_: &Pair $(, $loan)?| true),
            $set.try_filter(|_: &Pair $(, $loan)?| Fallible::Ok(true)),
            $set.flat_map(|row $(, $loan)?| [row]),
            $set.try_flat_map(|row $(, $loan)?| Fallible::Ok([row])),
            $set.flat_map_into(|row, out $(, $loan)?| out.collect(row)),
            $set.try_flat_map_into(|_, _ $(, $loan)?| Fallible::Ok(())),
            $set.flat_map_borrowed(|row, out $(, $loan)?| out.collect(row)),
            $set.try_flat_map_borrowed(|_, _ $(, $loan)?| Fallible::Ok(())),
            $set.map_partition(|rows, out $(, $loan)?| rows.for_each_borrowed(|row| out.collect(row))),
            $set.map_partition(|rows: Rows<Pair>, out $(, $loan)?| rows.for_each(|row| out.collect(row))),
            $set.try_map_partition(|_, _ $(, $loan)?| Fallible::Ok(())),
            $co_groups.with(|_: Rows<Pair>, _: Rows<Pair>, _ $(, $loan)?| ()),
            $co_groups.try_with(|_, _, _ $(, $loan)?| Fallible::Ok(())),
        ];
        use_row_closures!(reductions of $set $(, $loan)?);
        use_row_closures!(reductions of $groups $(, $loan)?);
    };
    (reductions of $input:expr $(, $loan:pat)?) => {
        let _: [Pairs; _] = [
            $input.reduce(|first, _ $(, $loan)?| first),
            $input.try_reduce(|first, _ $(, $loan)?| Fallible::Ok(first)),
            $input.reduce_group(|_: Rows<Pair>, _ $(, $loan)?| ()),
            $input.try_reduce_group(|_, _ $(, $loan)?| Fallible::Ok(())),
            $input.combine_group(|_: Rows<Pair>, _ $(, $loan)?| ()),
            $input.try_combine_group(|_, _ $(, $loan)?| Fallible::Ok(())),
        ];
    };
}

macro_rules! use_lenders {
    ($($input:expr),*) => {$(
        let _: Rich<_, (Broadcast<[i64]>,)> = $input.with_broadcast_set(&Environment::new().generate_sequence(1, 9));
        let _: Rich<_, (Broadcast<usize>,)> = $input.with_broadcast_set_into(&Environment::new().read_text("a"), |all| all.len());
        let _: Rich<_, (Accumulator<Longest>,)> = $input.with_accumulator(&Accumulator::new());
        let _: Rich<_, (Aggregator<f64>,)> = $input.with_aggregator(&Aggregator::converging(|_: usize, sum| *sum < 0.1));
        let _: Rich<_, (Parameters<bool>,)> = $input.with_parameters(true);
        let _: Rich<_, (State<usize>,)> = $input.with_state(|partition| partition.index, drop);
        let _: Rich<_, (State<()>,)> = $input.try_with_state(|_| Fallible::Ok(()), Ok);
        let _: Rich<_, (CurrentPartition,)> = $input.with_current_partition();
        let _: Rich<_, (Superstep,)> = $input.with_superstep();
        let _: Rich<_, (GrantedMemory,)> = $input.with_granted_memory();
    )*};
}

#[derive(Clone, Default)]
struct Longest(u64);

impl Accumulate for Longest {
    type Part = u64;

    fn into_parts(self) -> impl Iterator<Item = u64> {
        std::iter::once(self.0)
    }

    fn add_part(&mut self, part: u64) {
        self.0 = self.0.max(part);
    }
}

fn row_closures(set: &Pairs, groups: &GroupedDataSet<Pair, Col<i64>>, both: &CoGroupedDataSet<Pair, Pair, Col<i64>>) {
    use_row_closures!(set, groups, both);
    use_row_closures!(set.with_superstep(), groups.with_superstep(), both.with_superstep(), _);
    use_lenders!(set, groups, both);
    let counted = set.with_accumulator(&Accumulator::<i64>::new()).with_aggregator(&Aggregator::<Vec<u32>>::new());
    let sized = counted.with_current_partition().with_superstep().with_granted_memory().with_parameters('a');
    let _: Pairs = sized.with_broadcast_set(set).with_state(|_| 0.5, drop).filter(|_, loans| {
        let (_, found, ..): (&mut i64, Aggregated<Vec<u32>>, Partition, usize, usize, &char, &[Pair], &mut f64) = loans;
        found.previous == Some(found.current)
    });
}

fn joins(set: &Pairs, keys: &DataSet<i64>) {
    use JoinHint::{BroadcastHashFirst, BroadcastHashSecond, OptimizerChooses};
    use JoinHint::{RepartitionHashFirst, RepartitionHashSecond, RepartitionSortMerge};
    let _ =
        [BroadcastHashFirst, BroadcastHashSecond, RepartitionHashFirst, RepartitionHashSecond, RepartitionSortMerge];
    let _: [JoinBuilder<Pair, i64, (Pair, i64)>; _] = [set.join_with_tiny(keys), set.join_with_huge(keys)];
    let _: [JoinBuilder<Pair, i64, Pair>; _] = [set.semi_join(keys), set.anti_join(keys)];
    let _: JoinBuilder<Pair, i64, (Pair, Option<i64>)> = set.left_outer_join(keys);
    let _: JoinBuilder<Pair, i64, (Option<Pair>, i64)> = set.right_outer_join(keys);
    let _: DataSet<(Option<Pair>, Option<i64>)> = set.full_outer_join(keys).on(|row, key| row.0.lt(key));
    let keyed: KeyedJoinBuilder<_, _, _, Col<i64>> =
        set.join(keys).hint(OptimizerChooses).nulls_equal().where_(|row| row.0);
    let _: DataSet<(Pair, i64)> = keyed.with_partitioner(|_: i64, _: usize| 0).equal_to(|key| key);
    let _: DataSet<(Pair, i64)> = set.join(keys).clone().where_(|row| row.0).clone().equal_to(|key| key);
    let _ = set.co_group(keys).clone().where_(|row| row.0).clone();
    let _: [DataSet<(Pair, i64)>; _] = [set.cross(keys), set.cross_with_tiny(keys), set.cross_with_huge(keys)];

    let both: CoGroupBuilder<Pair, i64> = set.co_group(keys);
    let both: KeyedCoGroupBuilder<Pair, i64, Col<i64>> = both.where_(|row| row.0);
    let both = both.equal_to(|key| key).sort_first_group(|row| row.1).sort_second_group(|key| key);
    let _: [DataSet<(Vec<Pair>, Vec<i64>)>; _] = [both.first(1), both.with_partitioner(|_, _| 0).into()];
}

#[expect(deprecated, reason = "`sum` after `sum` compiles, but warns")]
fn aggregates(set: &Pairs) {
    let groups = set.group_by(|row| row.0).sort_group(|row| row.1).with_partitioner(|_: i64, _: usize| 0);
    let value = |row: Cols<Pair>| row.1;
    let _: [AggregateDataSet<Pair>; _] = [
        set.aggregate(Aggregation::Sum, value).and(Aggregation::Min, value).sum(value).min(value).max(value),
        groups.aggregate(Aggregation::Max, value).and_sum(value).and_min(value).and_max(value),
        set.sum(value),
        set.sum(value).aggregate(Aggregation::Max, value),
        set.min(value),
        set.max(value),
        groups.min(value),
        groups.max(value),
    ];
    let _: [Pairs; _] = [groups.first(1), groups.min_by(value), groups.max_by(value), groups.sum(value).into()];
    let _: DataSet<Option<f64>> = set.summarize(|all: Subgroup<Pair, ()>| all.mean(value));
    let _: DataSet<i64> = groups.select(|g: Group<Pair, Col<i64>>| {
        let _: [Col<i64>; _] = [g.count(), g.count_distinct(value)];
        let _: [Col<f64>; _] = [g.sum(value), g.min(value), g.max(value), g.mean(value), g.median(value)];
        let _: [Col<f64>; _] = [g.quantile(value, 0.9), g.first(value), g.last(value)];
        let _: [Col<f64>; _] = [g.arg_min(value, value), g.arg_max(value, value)];
        let _: [Col<Option<f64>>; _] = [g.std_dev(value), g.variance(value), g.filter(|row| row.0.gt(1)).min(value)];
        let _: [Col<bool>; _] = [g.any(|row| row.0.gt(1)), g.all(|row| row.0.gt(1))];
        let _: Col<Vec<f64>> = g.collect(value);
        let _: Col<f64> =
            g.aggregate(value, 1.0, |product, value| *product *= value, |product, other| *product *= other);
        g.key
    });
    let windowed = |(_, x): Cols<Pair>, w: &Window| {
        let _: [Col<i64>; _] = [w.count(), w.count_distinct(x), w.row_number(), w.rank(), w.dense_rank()];
        let _: [Col<f64>; _] = [w.sum(x), w.min(x), w.max(x), w.mean(x), w.median(x), w.quantile(x, 0.9)];
        let _: [Col<Option<f64>>; _] = [w.std_dev(x), w.variance(x), w.lag(x, 1), w.lead(x, 1)];
        w.first(x) + w.last(x) + w.running_sum(x)
    };
    let _: [DataSet<f64>; _] = [set.window(windowed), groups.window(windowed)];
}

fn numbers(x: Col<f64>, n: Col<i64>, maybe: Col<Option<i64>>, price: Col<Decimal<2>>) {
    let _: [Col<f64>; _] = [x.sin(), x.cos(), x.tan(), x.asin(), x.acos(), x.atan(), x.atan2(x), x.sqrt(), x.powf(2.0)];
    let _: [Col<f64>; _] = [x.exp(), x.ln(), x.log2(), x.log10(), x.ceil(), x.floor(), x.round(), x.round_to(2)];
    let _: [Col<f64>; _] =
        [x.trunc(), x.abs(), n.cast(), -x * n, 1.0 / x - 1.0, 1.0 + x % 2.0, price / price, lit(0.5)];
    let _: [Col<i64>; _] = [n.min(1), n.max(n), 1 + n * 2, 9 % n / n, maybe.unwrap_or(0), maybe.expect("a number")];
    let _: [Col<Option<i64>>; _] = [x.try_cast(), n.some(), n.none_if(0), maybe.or(maybe), maybe + n];
    let _: (Col<Decimal<2>>, Col<Decimal<4>>) = (1 - price + dec!(0.50), dec!(0.50) * price);
    let _: [Col<bool>; _] = [n.eq(1), n.ne(1), n.lt(1), n.le(1), n.gt(1), n.ge(n), n.between(1, 9), n.is_in([1, 2])];
    let _: [Col<bool>; _] = [x.is_nan() & !x.is_finite(), true & maybe.is_some(), false | maybe.is_none()];
    let choice = || -> When<_> { when(n.gt(1), n).when(n.gt(0), 0) };
    let _: (Col<i64>, Col<Option<i64>>) = (choice().otherwise(-1), choice().or_none());
}

fn decimals(mut price: Decimal<2>) -> Result<Decimal<2>> {
    price += Decimal::from_unscaled(price.to_unscaled());
    price -= Decimal::ZERO;
    let _: [Decimal<2>; _] = [price.abs(), -price + price - 1, 2 * price * 2, 1.into(), [price].iter().sum()];
    let _: [Option<Decimal<2>>; _] = [price.checked_add(price), price.checked_sub(price), dec!(0.5).rescale()];
    let _: (Decimal<4>, [f64; _]) = (price * price, [price / price, price.to_f64()]);
    price.to_string().parse()
}

fn strings(text: Col<String>) {
    let _: [Col<bool>; _] = [text.contains("a"), text.starts_with("a"), text.ends_with(text), text.like("a%")];
    let _: [Col<String>; _] =
        [text.trim(), text.trim_start(), text.trim_end(), text.to_lowercase(), text.to_uppercase()];
    let _: [Col<String>; _] =
        [text.concat("a"), text.replace("a", "b"), text.substring(1..), text.is_empty().to_string()];
    let _: [Col<i64>; _] = [text.len(), text.char_count(), text.parse()];
    let _: [Col<Vec<String>>; _] = [text.split(","), text.split_whitespace()];
    let _: [Col<Option<String>>; _] = [text.split_nth(",", 1), text.split(",").get(1)];
    let _: (Col<NaiveDate>, [Col<Option<NaiveDate>>; _]) =
        (text.parse_with("%F"), [text.try_parse(), text.try_parse_with("%F")]);
    #[cfg(feature = "regex")]
    let _: (Col<bool>, Col<String>, Col<Option<String>>) =
        (text.regex_is_match("a"), text.regex_replace("a", "b"), text.regex_extract("(a)", 1));
}

fn times(day: Col<NaiveDate>, at: Col<NaiveDateTime>, span: Col<TimeDelta>, now: arrowset::chrono::NaiveDateTime) {
    let _: [Col<i32>; _] = [day.year(), day.quarter(), day.month(), day.day(), day.day_of_year(), day.weekday()];
    let _: [Col<i32>; _] = [day.iso_year(), day.iso_week(), at.hour(), at.minute(), at.second(), at.microsecond()];
    let _: [Col<NaiveDate>; _] =
        [day.start_of_year(), day.start_of_quarter(), day.start_of_month(), day.start_of_week()];
    let _: [Col<NaiveDate>; _] = [day.add_days(1), day.add_months(1), at.date()];
    let _: [Col<NaiveDateTime>; _] = [day.and_time(at.time()), at.truncate(TimeDelta::hours(1)), at + span, now + span];
    let _: (Col<NaiveDateTime>, Col<String>, Col<TimeDelta>) = (at.and_utc().naive_utc(), at.format("%F"), now - at);
    let _: [Col<i64>; _] = [span.num_days(), span.num_hours(), span.num_minutes(), span.num_seconds()];
    let _: ([Col<i64>; _], Col<f64>) = ([span.num_milliseconds(), span.num_microseconds()], span.as_seconds_f64());
    let _: (Col<i32>, Col<i64>) = (at.nanosecond(), span.truncate(TimeDelta::seconds(1)).num_nanoseconds());
    let _: (i32, u32) = (Datelike::year(&now), Timelike::hour(&now));
}

fn applied(host: Cols<Host>, list: Col<Vec<i64>>, table: &Arc<[i64]>) {
    let _: Col<u64> = host.apply(|host: View<Host>| host.id + host.owner.name.len() as u64);
    let _: Col<u16> = host.owner.name.try_apply(|name: &str| name.parse::<u16>());
    let _: Col<i64> = host.port.apply_with(table, |port, table| table[usize::from(port)]);
    let _: Col<String> = host.owner.name.apply_into(|name, slot: Slot<String>| -> Filled { slot.set(name.trim()) });
    let _: Col<Option<i64>> = list.apply(|list: ListView<i64, Vec<i64>>| {
        let _: (usize, bool, Vec<i64>, ListIter<i64>) = (list.len(), list.is_empty(), list.to_vec(), list.iter());
        list.get(0).or(list.into_iter().next_back())
    });
}

fn rows(set: &Pairs, row: Row, key: impl FieldKey) -> Result<()> {
    let _: (i64, f64, Vec<&str>, String) = (row.get(key)?, row.get(1)?, row.names(), row.to_string());
    let rows: DataSet<Row> = set.to_rows().select(|row: RowCols| {
        let _: Col<i64> = row.try_apply(|row: RowView| row.get::<i64>(row.names()[0]));
        let picked = row.fields(["a", "b"]).without_fields(["a"]).rename_field("b", "c");
        picked.with_field("d", row.field::<i64>(0).to_row())
    });
    let schema: Schema = rows.typed::<Pair>().schema()?;
    let field: &SchemaField = &schema.fields()[0];
    let _: ([&String; _], bool, String) = ([&field.name, &field.type_name], field.is_optional, schema.to_struct("A"));
    Ok(())
}

/// Users' own generic functions name these bounds.
fn bounds<T, V, L, Left, Right>(_: impl SortKey, _: impl Condition, _: impl ListColumn, _: SortOrder, _: Loan<L>)
where
    T: Record + IntoRecord,
    V: Value,
    L: Lender + RoomToLend,
    Left: JoinsWith<Right> + SummableColumn,
    Right: Columns + SingleColumn,
{
}
