//! Chooses vector instructions at run time, since a default x86-64 build stops at SSE2.

/// Runs `kernel` as compiled for the best instructions that this processor has.
///
/// Only what is inlined here gains, so mark the closure and the loops that it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(kernel: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,popcnt")]
        fn with_avx2<T>(kernel: impl FnOnce() -> T) -> T {
            kernel()
        }

        use std::arch::is_x86_feature_detected as has;
        if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("popcnt") {
            // SAFETY: the processor has every feature that the function enables.
            return unsafe { with_avx2(kernel) };
        }
    }
    kernel()
}
