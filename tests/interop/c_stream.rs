//! A library through which another engine passes rows by the C stream interface. `arrow_peers.py` loads it.

use arrowset::arrow::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrowset::prelude::*;

/// Replaces a stream by that of its rows whose `id` is even, latest first.
#[unsafe(no_mangle)]
pub extern "C" fn even_rows(stream: &mut FFI_ArrowArrayStream) {
    let given = RecordBatchStreamReader::try_new(std::mem::replace(stream, FFI_ArrowArrayStream::empty())).unwrap();
    let rows = Environment::new().from_batch_reader::<Row>(given);
    let even = rows.filter_by(|r| (r.field::<i64>("id") % 2).eq(0)).sort_by(|r| r.field::<i64>("id").desc());
    *stream = FFI_ArrowArrayStream::new(even.to_batch_reader().unwrap());
}

/// Copies `in` in the current directory to the file `out.arrow` and the stream `out.arrows`.
#[unsafe(no_mangle)]
pub extern "C" fn copy_ipc() {
    let env = Environment::new();
    let rows = env.read_ipc::<Row>("in");
    env.execute([rows.write_ipc("out.arrow").overwrite(), rows.write_ipc_stream("out.arrows").overwrite()]).unwrap();
}
