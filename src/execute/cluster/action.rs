//! One call of an action, as both the driver and a worker have it, and how both come to the same physical plan.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::dataset::DatasetId;
use super::inputs::WorkerCache;
use super::{Fetch, differs};
use crate::error::{Error, Result};
use crate::execute::sinks::{Destination, ResultSink};
use crate::execute::{Detail, Engine, Tuning};
use crate::io::{Catalog, FileTarget, Stores};
use crate::operators::closure::Tallies;
use crate::physical::{self, PhysicalPlan, SinkSpec};
use crate::plan::{Body, CachedRows, Op, Plan};
use crate::runtime::{CacheId, InputSnapshot, Job, Observations, Resources, wire};

pub struct Action {
    pub resources: Arc<Resources>,
    pub detail: Detail,
    /// For each sink that writes some.
    pub files: Vec<Option<(Arc<FileTarget>, Stores)>>,
    /// All that its closures may be lent.
    pub tallies: Tallies,
    /// The ids that its tables have in this process.
    pub tables: Vec<usize>,
    /// On the driver. Its stages may then have to run again for a later action.
    pub has_filled_cache: AtomicBool,
    /// The text of each operator, and a hash of what that may leave out. It must be the same in every process.
    pub outline: Vec<(String, u64)>,
    tuning: Tuning,
    plans: Vec<Plan>,
    sinks: Vec<SinkSpec>,
    /// On a worker, by the upload of their snapshot. There are several only if the action had to start again.
    compiled: Mutex<HashMap<DatasetId, Arc<Compiled>>>,
}

pub struct Compiled {
    pub plan: Arc<PhysicalPlan>,
    pub cache: WorkerCache,
}

#[derive(Serialize, Deserialize)]
struct Snapshot {
    observations: Observations,
    /// Of the plan that the driver has made of them.
    fingerprint: u64,
}

impl Action {
    pub fn new(engine: &Engine, plans: &[Plan], sinks: &[&dyn ResultSink], detail: Detail) -> Self {
        let files = |sink: &&dyn ResultSink| match sink.destination() {
            Destination::Files(files) => Some((files.target.clone(), files.stores.clone())),
            _ => None,
        };
        let mut action = Self {
            resources: engine.resources.clone(),
            detail,
            files: sinks.iter().map(files).collect(),
            tallies: Tallies::default(),
            tables: Vec::new(),
            has_filled_cache: false.into(),
            outline: Vec::new(),
            tuning: engine.tuning.clone(),
            plans: plans.to_vec(),
            sinks: sinks.iter().map(|sink| sink.spec()).collect(),
            compiled: Mutex::default(),
        };
        let (mut unvisited, mut seen) = (Vec::from_iter(plans), HashSet::new());
        while let Some(plan) = unvisited.pop() {
            if seen.insert(plan.address()) {
                action.take_note_of(plan);
                unvisited.extend(&plan.inputs);
            }
        }
        action
    }

    fn take_note_of(&mut self, plan: &Plan) {
        match &plan.op {
            Op::Scan { table, .. } => self.tables.push(Catalog::id_of(table)),
            Op::Closure(op) => match &op.body {
                Body::Rows(closure) => closure.declare(&self.tallies),
                Body::Groups { closure, .. } => closure.declare(&self.tallies),
            },
            _ => {}
        }
        let place = plan.origin().map(|origin| format!(" at {origin}")).unwrap_or_default();
        let text = format!("`{}` in {} partitions{place}", comparable(plan), plan.partitions);
        self.outline.push((text, plan.op.digest()));
    }

    /// The plan, and the encoded snapshot from which a worker makes the same.
    pub fn compile_on_driver(&self, job: &Job, cached: CachedRows) -> Result<(PhysicalPlan, Vec<u8>)> {
        let recording = Arc::new(InputSnapshot::Recording(Mutex::default()));
        let plan = self.compile(&job.with_snapshot(recording.clone()), cached)?;
        let snapshot = Snapshot { observations: recording.observations(), fingerprint: fingerprint(&plan) };
        Ok((plan, wire::encode(&snapshot)?))
    }

    pub fn compile_on_worker(&self, job: &Job, upload: DatasetId, source: &dyn Fetch) -> Result<Arc<Compiled>> {
        let (mut compiled, mut snapshot) = (self.compiled.lock(), None::<Snapshot>);
        if let Some(known) = compiled.get(&upload) {
            return Ok(known.clone());
        }
        source.fetch(upload, 0..1, &mut |message| wire::decode(&message).map(|own| snapshot = Some(own)))?;
        let snapshot = snapshot.ok_or_else(|| Error::internal("a task lacks its snapshot"))?;
        let replaying = Arc::new(InputSnapshot::Replaying(snapshot.observations));
        let plan = self.compile(&job.with_snapshot(replaying), &|_| None).map_err(|error| error.at("on a worker"))?;
        if fingerprint(&plan) != snapshot.fingerprint {
            return Err(differs("the optimizer has made other stages of it"));
        }
        let own = Arc::new(Compiled { plan: plan.into(), cache: WorkerCache::default() });
        Ok(compiled.entry(upload).or_insert(own).clone())
    }

    /// Frees all that a worker has made for it.
    pub fn forget_compiled(&self) {
        self.compiled.lock().clear();
    }

    fn compile(&self, job: &Job, cached: CachedRows) -> Result<PhysicalPlan> {
        let asked = Cell::new(0);
        let cached = |id: &CacheId| {
            let number = asked.replace(asked.get() + 1);
            job.as_on_driver(|| format!("cache {number}"), || Ok(cached(id))).unwrap_or_default()
        };
        let outputs = (&self.plans[..], self.sinks.clone());
        Ok(self.tuning.compile(job, outputs, &cached, self.detail == Detail::Estimates)?.1)
    }
}

/// An operator's text, without what only the driver's copy decides.
fn comparable(plan: &Plan) -> String {
    match &plan.op {
        Op::Scan { table, .. } if table.is_in_memory() => "Scan of a collection".into(),
        _ => plan.to_string(),
    }
}

fn fingerprint(plan: &PhysicalPlan) -> u64 {
    let mut hasher = DefaultHasher::new();
    for physical::Node { op, inputs, logical, fields, .. } in &plan.nodes {
        (std::mem::discriminant(op), inputs, comparable(logical), logical.op.digest(), fields).hash(&mut hasher);
    }
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prelude::*;

    /// Two plans whose constants differ only where their text is cut are told apart, before and after optimizing.
    #[track_caller]
    fn assert_compared_whole<T: Record>(query: impl Fn(&DataSet<String>, &str) -> DataSet<T>) {
        let [first, same, other] = ['a', 'a', 'b'].map(|last| {
            let env = Environment::new();
            let set = query(&env.from_elements(["x"]), &format!("{}{last}", "x".repeat(500)));
            let (engine, plan) = env.engine_and_plan_of(&set);
            (Action::new(engine, &[plan], &[], Detail::Estimates).outline, fingerprint(&env.physical_plan_of(&[set])))
        });
        assert_eq!(first, same);
        assert!(first.0.iter().zip(&other.0).any(|(first, other)| first.1 != other.1));
        assert_ne!(first.1, other.1);
    }

    #[test]
    fn every_operator_has_its_constants_compared_whole() {
        assert_compared_whole(|set, long| set.filter_by(|text| text.eq(long)));
        assert_compared_whole(|set, long| set.window(|text, w| w.max(text.concat(long))));
        assert_compared_whole(|set, long| set.group_by(|text| text.eq(long)).window(|_, w| w.row_number()));
        assert_compared_whole(|set, long| set.group_by(|text| text.eq(long)).reduce(|first, _| first));
        assert_compared_whole(|set, long| {
            set.group_by(|text| text.eq(long)).reduce_group(|rows, out| out.collect(rows.count()))
        });
        assert_compared_whole(|set, long| {
            set.group_by(|text| text)
                .sort_group(|text| text.eq(long))
                .reduce_group(|rows, out| out.collect(rows.count()))
        });
        assert_compared_whole(|set, long| set.join(set).where_(|text| text.concat(long)).equal_to(|text| text));
        assert_compared_whole(|set, long| {
            let by_length = |text: Col<String>| if long.ends_with('a') { text.len().asc() } else { text.len().desc() };
            set.group_by(|text| text).sort_group(by_length).select(|g| g.collect(|text| text))
        });
    }

    #[test]
    fn so_have_lists_and_the_closures_over_them() {
        assert_compared_whole(|set, long| set.select(|text| lit([long]).get(text.len())));
        assert_compared_whole(|set, long| {
            set.select(|text| text.split(",").any(|word| word.strip_prefix(long).is_empty()))
        });
    }
}
