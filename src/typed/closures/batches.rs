//! Closures that take whole Arrow batches or arrays.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch};

use super::closure;
use crate::data::{Chunk, Field, Member, Shape};
use crate::error::{BoxError, Error, ErrorKind, Result};
use crate::expr::{Expr, RowFunction};
use crate::io::{BatchEncoder, Layout, ResultDecoder};
use crate::kernels::gather::flatten;
use crate::operators::closure::Closure;
use crate::typed::guard::guard_closure;

type OnBatch = dyn Fn(RecordBatch) -> Result<RecordBatch, BoxError> + Send + Sync;
type OnArrays = dyn Fn(&[ArrayRef]) -> Result<ArrayRef, BoxError> + Send + Sync;

const APPLY: &str = "`apply_arrays`";

pub fn map_batches(given: &Shape, made: &Shape, function: Box<OnBatch>) -> Result<Arc<dyn Closure<Chunk>>> {
    let (encoder, decoder) = (BatchEncoder::new(&Layout::of(given))?, ResultDecoder::new(Layout::of(made)));
    Ok(closure((), move |chunk: Chunk, name, _, output| {
        let batch = encoder.encode(&chunk)?;
        let result = guard_closure(name, || function(batch)).map_err(|error| with_types(error, &encoder))?;
        output(decoder.decode(&result).map_err(|error| error.at(name))?)
    }))
}

/// The leaves of `made`, given those of `given`.
pub fn apply_arrays((given, leaves): (Shape, Vec<Expr>), made: Shape, function: Box<OnArrays>) -> Result<Vec<Expr>> {
    let (encoder, outputs) = (BatchEncoder::new(&Layout::of(&given))?, made.leaves());
    let record = Shape::Struct { name: "result", members: vec![Member::new("result", made)] };
    let decoder = ResultDecoder::new(Layout::of(&record));
    Ok(Expr::call(Arc::new(Kernel { encoder, decoder, outputs, function }), &leaves))
}

/// A kernel most often fails because it takes an array for another type.
fn with_types(error: Error, encoder: &BatchEncoder) -> Error {
    let types = Vec::from_iter(encoder.schema().fields().iter().map(|field| field.data_type().to_string()));
    error.with_help(format!("its arrays have the Arrow types [{}]", types.join(", ")))
}

struct Kernel {
    encoder: BatchEncoder,
    decoder: ResultDecoder,
    outputs: Vec<Field>,
    function: Box<OnArrays>,
}

impl RowFunction for Kernel {
    fn name(&self) -> &str {
        "apply_arrays"
    }

    fn outputs(&self) -> &[Field] {
        &self.outputs
    }

    fn call(&self, arguments: &[ArrayRef], len: usize) -> Result<Vec<ArrayRef>> {
        let batch = self.encoder.encode(&Chunk::from_arrays(arguments.iter().cloned(), len))?;
        let result = guard_closure(APPLY, || (self.function)(batch.columns()))
            .map_err(|error| with_types(error, &self.encoder))?;
        if result.len() != len {
            let message = format!("expected a value for each of {len} rows, found {}", result.len());
            return Err(Error::new(ErrorKind::Closure, message)
                .with_help("to add or drop rows, use `map_batches`")
                .at(APPLY));
        }
        let result = RecordBatch::try_from_iter([("result", result)]).map_err(Error::internal)?;
        let chunk = self.decoder.decode(&result).map_err(|error| error.at(APPLY))?;
        Ok(chunk.columns().map(|column| flatten(&column)).collect())
    }
}
