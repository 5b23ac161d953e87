//! Whom the memory that a thread takes is charged to.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

thread_local! {
    static CHARGED: RefCell<Option<Arc<Account>>> = const { RefCell::new(None) };
}

/// The memory of one operator on one worker. Alone in its cache line, so that workers do not slow each other.
#[derive(Default)]
#[repr(align(64))]
pub struct Account {
    in_use: AtomicUsize,
    peak: AtomicUsize,
    spilled: AtomicUsize,
}

impl Account {
    pub fn current() -> Option<Arc<Self>> {
        CHARGED.with_borrow(Clone::clone)
    }

    pub fn make_current(account: Option<Arc<Self>>) {
        CHARGED.set(account);
    }

    pub fn peak_bytes(&self) -> usize {
        self.peak.load(Relaxed)
    }

    pub fn spilled_bytes(&self) -> usize {
        self.spilled.load(Relaxed)
    }

    pub fn note_spilled(&self, bytes: usize) {
        self.spilled.fetch_add(bytes, Relaxed);
    }
}

/// Bytes that are on the current account until this is dropped.
pub(super) struct Charge(Arc<Account>, usize);

impl Charge {
    pub fn new(bytes: usize) -> Option<Self> {
        let account = Account::current()?;
        let in_use = account.in_use.fetch_add(bytes, Relaxed) + bytes;
        if in_use > account.peak_bytes() {
            account.peak.fetch_max(in_use, Relaxed);
        }
        Some(Self(account, bytes))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.0.in_use.fetch_sub(self.1, Relaxed);
    }
}
