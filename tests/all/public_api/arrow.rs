//! Compiling is the test: the calls that exchange Arrow's batches, and those for the shell.
#![expect(dead_code)]

use std::path::Path;

use arrowset::arrow::array::{ArrayRef, RecordBatch, RecordBatchReader};
use arrowset::prelude::*;
use arrowset::{BatchInputFormat, Error, Result, ScanRequest};

fn batches(env: &Environment, format: impl BatchInputFormat, request: &ScanRequest) -> Result<()> {
    let set: DataSet<i64> = env.read_ipc("in.arrow");
    let _: [Sink; _] = [set.write_ipc("out.arrow"), set.write_ipc_stream("out.arrows")];
    let reader: Box<dyn RecordBatchReader + Send> = set.to_batch_reader()?;
    let _: [DataSet<Row>; _] = [env.from_batch_reader(reader), env.create_batch_input(format)];
    let _: DataSet<i64> = set.map_batches(|batch: RecordBatch| Ok(batch));
    let _: DataSet<i64> = set.select(|n| n.apply_arrays::<i64>(|arrays: &[ArrayRef]| Ok(arrays[0].clone())));
    let _: (&[usize], Option<usize>) = (request.columns(), request.limit());
    Ok(())
}

fn shown(set: &DataSet<i64>, job: &JobResult, error: &Error) -> Result<()> {
    let _: (Option<&Path>, Option<u64>, Option<&str>) = (error.file(), error.line(), error.column());
    let _: [(); _] = [set.evcxr_display(), job.evcxr_display(), set.schema()?.evcxr_display()];
    Ok(())
}
