//! The allocator on Linux. Ticks and meshes allocate on one thread and free on another, which
//! glibc's does slowly.

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Gives freed memory back to the system as it is dropped. mimalloc does that by itself only while it
/// is in use, so it would keep what a closed game had.
pub struct ReleaseOnDrop;

#[cfg(target_os = "linux")]
impl Drop for ReleaseOnDrop {
    #[expect(unsafe_code, reason = "the mimalloc crate has no safe way to do this")]
    fn drop(&mut self) {
        // SAFETY: any thread may call it at any time, and it frees nothing that is in use.
        unsafe { libmimalloc_sys::mi_collect(true) }
    }
}
