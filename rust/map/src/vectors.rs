//! Wider vector instructions, where the processor has them.
//!
//! The library must run on any x86-64, whose vectors are 128 bits wide. So the hottest loops over
//! bits are compiled a second time for AVX2. They are integer code, so the results are the same.

use std::sync::atomic::{AtomicBool, Ordering};

static IS_PLAIN: AtomicBool = AtomicBool::new(false);

/// Has the whole process keep to the plain instructions, or not. For tests and benchmarks.
pub fn keep_plain(is_plain: bool) {
    IS_PLAIN.store(is_plain, Ordering::Relaxed);
}

/// Runs `work` with the widest vectors. Only what is inlined into it gains, so mark the closure
/// `#[inline(always)]`.
#[inline(always)]
pub fn widest<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && !IS_PLAIN.load(Ordering::Relaxed) {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        #[expect(unsafe_code, reason = "the benchmarks show what it gains")]
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}
