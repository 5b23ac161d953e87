//! Makes sure that all ranks are about to run the same plan. What closures do, or have captured, cannot be seen.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Program;
use super::physical::Step;
use crate::error::Result;
use crate::runtime::Job;
use crate::runtime::exchange::astray;

impl Program {
    pub fn check_is_everywhere(&self, job: &Job) -> Result<()> {
        if job.transport().peers() == 1 {
            return Ok(());
        }
        let all = job.transport().all_gather(self.fingerprint())?;
        all.iter().position(|&fingerprint| fingerprint != all[0]).map_or(Ok(()), |rank| Err(astray(rank)))
    }

    fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for node in self.nodes() {
            (node.to_string(), node.logical.partitions, node.inputs.len()).hash(&mut hasher);
            node.fields.iter().for_each(|field| field.ty.hash(&mut hasher));
            // A path may lead to different files on different machines.
            if let Step::Scan { table, .. } = &node.step {
                table.estimated_rows().hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}
