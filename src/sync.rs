//! The lock of the scheduler and the spiller. In a test, `shuttle` may switch threads wherever one is taken.

#[cfg(test)]
pub use interleaved::{Mutex, explore};
#[cfg(not(test))]
pub use parking_lot::Mutex;

#[cfg(test)]
mod interleaved {
    use std::cell::Cell;

    thread_local! {
        /// `shuttle` runs all the threads of a test on that of the test.
        static IS_EXPLORING: Cell<bool> = const { Cell::new(false) };
    }

    #[derive(Default)]
    pub struct Mutex<T>(parking_lot::Mutex<T>);

    impl<T> Mutex<T> {
        pub fn new(value: T) -> Self {
            Self(value.into())
        }

        pub fn into_inner(self) -> T {
            self.0.into_inner()
        }

        pub fn lock(&self) -> parking_lot::MutexGuard<'_, T> {
            while IS_EXPLORING.get() && !std::thread::panicking() {
                shuttle::thread::yield_now();
                if let Some(guard) = self.0.try_lock() {
                    return guard;
                }
            }
            self.0.lock()
        }
    }

    /// Runs `test` in many orders of its threads, the same ones each time. A deadlock fails at the limit of steps.
    pub fn explore(test: impl Fn() + Send + Sync + 'static) {
        let mut config = shuttle::Config::new();
        config.stack_size = 1 << 20;
        IS_EXPLORING.set(true);
        shuttle::Runner::new(shuttle::scheduler::RandomScheduler::new_from_seed(1, 500), config).run(test);
        IS_EXPLORING.set(false);
    }
}
