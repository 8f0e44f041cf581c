//! Benchmarks that need no engine. `cargo xtask bench` runs these, and then those in Godot.
//!
//! Each time is the best of several runs, and each benchmark checks
//! its own result, so that doing less work cannot look faster.

mod creatures;
mod editing;
mod importing;
mod living;
mod loading;
mod meshing;
mod network;
mod report;
mod saving;
mod scaling;
mod scene;
mod soak;
mod vectors;

/// The allocator of the addon and of `loam`.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An argument picks one group, as for profiling it. `soak` takes 20 minutes, and runs only if picked.
fn main() {
    let groups: [(&str, fn()); 16] = [
        ("meshing", meshing::run),
        ("loading", loading::run),
        ("saving", saving::run),
        ("importing", importing::run),
        ("editing", editing::run),
        ("large", living::large_edit),
        ("vectors", vectors::run),
        ("living", living::run),
        ("flood", living::floods),
        ("breach", living::breach),
        ("creatures", creatures::run),
        ("throng", creatures::throng),
        ("multitude", creatures::multitude),
        ("network", network::run),
        ("overload", network::overload),
        ("scaling", scaling::run),
    ];
    let chosen = std::env::args().nth(1).unwrap_or_default();
    report::heading();
    match chosen.as_str() {
        "soak" => soak::run(),
        _ => {
            groups.into_iter().filter(|(name, _)| name.contains(&chosen)).for_each(|(_, run)| run())
        }
    }
}
