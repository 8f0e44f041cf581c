//! Wine, with a private Windows that Rust's programs start in.

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use super::{Cross, apt, cache};
use crate::files;
use crate::process::CommandExt;

/// Rust's standard library takes its random numbers from a library that Wine 8 lacks.
const BCRYPTPRIMITIVES: &str = "\
unsigned char SystemFunction036(void *, unsigned long);
__declspec(dllexport) int ProcessPrng(void *to, unsigned long long size) {
    return SystemFunction036(to, size);
}
";

/// The variables with which to run `wine`.
pub fn wine(cross: &Cross) -> Result<[(&'static str, OsString); 3]> {
    apt::ensure_installed(&["wine", "wine64"], "to run Windows programs")?;
    let variables = |folder: &std::path::Path| {
        let (windows, quiet) = (folder.join("windows"), "-all");
        [("WINEPREFIX", windows.into()), ("WINEPATH", folder.into()), ("WINEDEBUG", quiet.into())]
    };
    let folder = cache::entry("wine", |folder| {
        files::write(&folder.join("random.c"), BCRYPTPRIMITIVES)?;
        let mut compiler = cross.zig();
        compiler.args(["cc", "-target", "x86_64-windows-gnu", "-shared", "random.c", "-ladvapi32"]);
        compiler.args(["-o", "bcryptprimitives.dll"]).current_dir(folder).run_aside()?;
        // Without Mono and Gecko, which it would offer to download.
        let mut boot = Command::new("wineboot");
        boot.envs(variables(folder)).env("WINEDLLOVERRIDES", "mscoree,mshtml=").run_aside()
    })?;
    Ok(variables(&folder))
}
