//! Builds an operator whose closure is lent more than its rows, as Flink's rich functions are.

use std::convert::Infallible;
use std::sync::Arc;

use super::iterate::current_loop;
use super::{CoGroupedDataSet, DataSet, Environment, GroupedDataSet};
use crate::data::Shape;
use crate::error::{BoxError, Result};
use crate::plan::{Body, ClosureOp, LoopId, Op, Plan};
use crate::typed::{
    Accumulate, Accumulator, Aggregator, Broadcast, CurrentPartition, GrantedMemory, Lender, Parameters, Partition,
    Record, RoomToLend, State, Superstep, closed_shape, opaque_debug,
};

/// The `Input` of a row closure, and the [`Lender`]s `L` of what it gets beside its rows.
///
/// Each `with_` call adds a loan. The closure takes it as its last argument, or a tuple of them if there are several.
///
/// ```
/// # use arrowset::prelude::*;
/// let env = Environment::new();
/// let (words, stop_words) = (env.from_elements(["the", "red", "fox"]), env.from_elements(["the"]));
/// let dropped = Accumulator::<i64>::new();
///
/// let kept = words.with_broadcast_set(&stop_words).with_accumulator(&dropped).filter(|word, (stop_words, dropped)| {
///     let is_dropped = stop_words.contains(word);
///     *dropped += i64::from(is_dropped);
///     !is_dropped
/// });
///
/// let (rows, job) = kept.collect_with_result()?;
/// assert_eq!((rows.len(), job.accumulator(&dropped)), (2, Some(1)));
/// # Ok::<(), arrowset::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "this still needs its closure, from a call such as `map`"]
pub struct Rich<Input, L> {
    pub(super) input: Input,
    pub(super) lenders: L,
    env: Environment,
    needs: Result<Needs>,
}

/// What the lenders ask of the plan.
#[derive(Clone, Default)]
struct Needs {
    broadcast_sets: Vec<Plan>,
    partitions: bool,
    is_observed: bool,
    in_loop: Option<LoopId>,
}

/// The untyped part of an operator that takes a closure.
pub(super) struct Call {
    pub method: &'static str,
    pub inputs: Vec<(Plan, Shape)>,
    pub body: Body,
    pub partitions: usize,
}

/// The result of a closure that cannot fail, in the form of one that can.
pub(super) fn sure<T>(value: T) -> Result<T, Infallible> {
    Ok(value)
}

impl<Input: Clone> Rich<Input, ()> {
    pub(super) fn plain(input: &Input, env: &Environment) -> Self {
        Self { input: input.clone(), lenders: (), env: env.clone(), needs: Ok(Needs::default()) }
    }
}

impl<Input, L: Clone> Rich<Input, L> {
    #[track_caller]
    pub(super) fn finish<U: Record>(&self, call: Result<Call>) -> DataSet<U> {
        self.finish_as(call, closed_shape::<U>())
    }

    #[track_caller]
    pub(super) fn finish_as<U>(&self, call: Result<Call>, made: Result<Shape>) -> DataSet<U> {
        let plan = |call: Call| {
            let made = made.map_err(|error| error.at(format_args!("`{}`", call.method)))?;
            Ok((call.into_plan(self.needs.clone()?, made.clone()), made))
        };
        DataSet::shaped(&self.env, call.and_then(plan))
    }

    fn rich(&self) -> &Self {
        self
    }

    fn lend<Next: Lender>(&self, next: Next, ask: impl FnOnce(&mut Needs) -> Result<()>) -> Rich<Input, L::With<Next>>
    where
        Input: Clone,
        L: RoomToLend,
    {
        let needs = self.needs.clone().and_then(|mut needs| ask(&mut needs).map(|()| needs));
        Rich { input: self.input.clone(), lenders: self.lenders.clone().with(next), env: self.env.clone(), needs }
    }
}

impl Call {
    fn into_plan(self, needs: Needs, made: Shape) -> Plan {
        let Needs { broadcast_sets, partitions: needs_partitions, is_observed, in_loop } = needs;
        let (Self { method, inputs, body, partitions }, fields) = (self, made.leaves());
        let (inputs, given): (Vec<_>, _) = inputs.into_iter().unzip();
        let op = ClosureOp { method, body, needs_partitions, is_observed, in_loop, given, made, forwarded: Vec::new() };
        Plan::new(Op::Closure(op), [inputs, broadcast_sets].concat(), fields, partitions)
    }
}

impl Needs {
    fn add_broadcast_set<B>(&mut self, env: &Environment, set: &DataSet<B>) -> Result<()> {
        env.check_is(&set.env)?;
        set.plan().map(|plan| self.broadcast_sets.push(plan.clone()))
    }

    fn enter_loop(&mut self, method: &str) -> Result<()> {
        current_loop(method).map(|id| self.in_loop = Some(id))
    }

    fn observe(&mut self, partitions: bool) -> Result<()> {
        (self.is_observed, self.partitions) = (true, self.partitions || partitions);
        Ok(())
    }
}

/// The `with_` methods, for a type whose `rich` method gives a `Rich<$Input, $L>`.
macro_rules! lending_methods {
    ($Input:ty, $L:ty) => {
        /// Lends all the rows of another set, as `&[B]`.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let limits = env.from_elements([10, 20]);
        /// let classes = env.from_elements([5, 15]).with_broadcast_set(&limits).map(|n, limits| limits.partition_point(|&limit| limit < n));
        /// assert_eq!(classes.collect()?, [0, 1]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        pub fn with_broadcast_set<B: Record>(
            &self,
            set: &DataSet<B>,
        ) -> Rich<$Input, <$L as RoomToLend>::With<Broadcast<[B]>>> {
            let rich = self.rich();
            rich.lend(Broadcast::new(set.rows.clone(), Vec::<B>::into_boxed_slice), |needs| {
                needs.add_broadcast_set(&rich.env, set)
            })
        }

        /// Lends `&V`, which `convert` makes from all the rows of another set, once per job or loop round.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// use std::collections::HashSet;
        ///
        /// let numbers = env.from_elements([1, 2, 3]).with_broadcast_set_into(&env.from_elements([2]), HashSet::<i32>::from_iter);
        /// assert_eq!(numbers.filter(|n, banned| !banned.contains(n)).collect()?, [1, 3]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        pub fn with_broadcast_set_into<B: Record, V: Send + Sync + 'static>(
            &self,
            set: &DataSet<B>,
            convert: impl Fn(Vec<B>) -> V + Send + Sync + 'static,
        ) -> Rich<$Input, <$L as RoomToLend>::With<Broadcast<V>>> {
            let rich = self.rich();
            rich.lend(Broadcast::new(set.rows.clone(), move |rows| Box::new(convert(rows))), |needs| {
                needs.add_broadcast_set(&rich.env, set)
            })
        }

        /// Lends `&P`. A closure can also just capture a value.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// assert_eq!(env.from_elements([1, 2]).with_parameters(10).map(|n, factor| n * factor).collect()?, [10, 20]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        pub fn with_parameters<P: Send + Sync + 'static>(
            &self,
            parameters: P,
        ) -> Rich<$Input, <$L as RoomToLend>::With<Parameters<P>>> {
            self.rich().lend(Parameters(Arc::new(parameters)), |_| Ok(()))
        }

        /// Lends the number of the current round, from 1. It must be called inside the closure that builds a loop.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let factorial = env.from_elements([1_usize]).iterate(4, |set| set.with_superstep().map(|n, round| n * round));
        /// assert_eq!(factorial.collect()?, [24]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        pub fn with_superstep(&self) -> Rich<$Input, <$L as RoomToLend>::With<Superstep>> {
            self.rich().lend(Superstep, |needs| needs.enter_loop("with_superstep"))
        }

        /// Lends the row's [`Partition`]. Each partition then runs on one thread, in order.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let indices = env.generate_sequence(1, 4).with_current_partition().map(|_, partition| partition.index);
        /// assert_eq!(indices.collect()?, [0, 0, 1, 1]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        pub fn with_current_partition(&self) -> Rich<$Input, <$L as RoomToLend>::With<CurrentPartition>> {
            self.rich().lend(CurrentPartition, |needs| needs.observe(true))
        }

        /// Lends `&mut S`, which `open` makes for each partition and `close` takes after its last row.
        ///
        /// Each partition then runs on one thread, in order. If the job fails, the state is dropped and not closed.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let running = env.from_elements([1, 2, 3]).with_state(|_| 0, drop).map(|n, sum| {
        ///     *sum += n;
        ///     *sum
        /// });
        /// assert_eq!(running.collect()?, [1, 3, 6]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        pub fn with_state<S: 'static>(
            &self,
            open: impl Fn(Partition) -> S + Send + Sync + 'static,
            close: impl Fn(S) + Send + Sync + 'static,
        ) -> Rich<$Input, <$L as RoomToLend>::With<State<S>>> {
            self.try_with_state(move |partition| sure(open(partition)), move |state| sure(close(state)))
        }

        /// As [`with_state`](Self::with_state), where opening and closing can fail.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let numbers = env.from_elements([1]).try_with_state(|_| Err::<i32, _>("no connection"), |_| Ok(()));
        /// assert!(numbers.map(|n, _| n).collect().is_err());
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        pub fn try_with_state<S: 'static, E: Into<BoxError>>(
            &self,
            open: impl Fn(Partition) -> Result<S, E> + Send + Sync + 'static,
            close: impl Fn(S) -> Result<(), E> + Send + Sync + 'static,
        ) -> Rich<$Input, <$L as RoomToLend>::With<State<S>>> {
            let state = State {
                open: Arc::new(move |partition| open(partition).map_err(Into::into)),
                close: Arc::new(move |state| close(state).map_err(Into::into)),
            };
            self.rich().lend(state, |needs| needs.observe(true))
        }

        /// Lends `&mut A`, a piece of a total that the job's result has.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let seen = Accumulator::<i64>::new();
        /// let counted = env.from_elements([4, 5]).with_accumulator(&seen).map(|n, seen| {
        ///     *seen += 1;
        ///     n
        /// });
        /// assert_eq!(counted.collect_with_result()?.1.accumulator(&seen), Some(2));
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        pub fn with_accumulator<A: Accumulate>(
            &self,
            accumulator: &Accumulator<A>,
        ) -> Rich<$Input, <$L as RoomToLend>::With<Accumulator<A>>> {
            self.rich().lend(*accumulator, |needs| needs.observe(false))
        }

        /// Lends an [`Aggregated`](crate::lend::Aggregated). It must be called inside the closure that builds a loop.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let total = Aggregator::<i64>::converging(|_round, total| *total > 100);
        /// let doubled = env.from_elements([1_i64, 2]).iterate(50, |set| {
        ///     set.with_aggregator(&total).map(|n, total| {
        ///         *total.current += 2 * n;
        ///         2 * n
        ///     })
        /// });
        /// assert_eq!(doubled.collect()?, [64, 128]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        pub fn with_aggregator<A: Accumulate>(
            &self,
            aggregator: &Aggregator<A>,
        ) -> Rich<$Input, <$L as RoomToLend>::With<Aggregator<A>>> {
            self.rich().lend(aggregator.clone(), |needs| needs.observe(false).and(needs.enter_loop("with_aggregator")))
        }

        /// Lends the bytes that the budget has set aside, by [`DataSet::set_min_resources`] and its preferred form.
        ///
        /// ```
        /// # use arrowset::prelude::*;
        /// # let env = Environment::builder().parallelism(2).build();
        /// let granted = env.from_elements([1]).with_granted_memory().map(|_, bytes| bytes);
        /// assert_eq!(granted.set_min_resources(arrowset::ResourceSpec::memory(4096)).collect()?, [4096]);
        /// # Ok::<(), arrowset::Error>(())
        /// ```
        pub fn with_granted_memory(&self) -> Rich<$Input, <$L as RoomToLend>::With<GrantedMemory>> {
            self.rich().lend(GrantedMemory, |_| Ok(()))
        }
    };
}

impl<Input: Clone, L: RoomToLend> Rich<Input, L> {
    lending_methods!(Input, L);
}

/// These start a [`Rich`] operator.
impl<T: Record> DataSet<T> {
    lending_methods!(Self, ());

    pub(super) fn rich(&self) -> Rich<Self, ()> {
        Rich::plain(self, &self.env)
    }
}

/// These start a [`Rich`] operator.
impl<T: Record, K> GroupedDataSet<T, K> {
    lending_methods!(Self, ());

    pub(super) fn rich(&self) -> Rich<Self, ()> {
        Rich::plain(self, &self.input.env)
    }
}

/// These start a [`Rich`] operator.
impl<First: Record, Second: Record, K> CoGroupedDataSet<First, Second, K> {
    lending_methods!(Self, ());

    pub(super) fn rich(&self) -> Rich<Self, ()> {
        Rich::plain(self, &self.env)
    }
}

opaque_debug!([Input, L] Rich<Input, L>);
