//! libFuzzer on the target that `$LOAM_FUZZ_TARGET` names. `cargo xtask fuzz` builds and runs it.
//!
//! With `$LOAM_FUZZ_SAMPLES`, it only writes each target's samples into a folder of its own in
//! that one, and prints the targets' names.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, io, process};

use loam_fuzz::{TARGETS, Target};

static CHOSEN: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("LOAM_FUZZ_TARGET").unwrap_or_default();
    TARGETS.iter().find(|target| target.name == name).expect("$LOAM_FUZZ_TARGET names a target")
});

libfuzzer_sys::fuzz_target!(
    init: if let Some(folder) = env::var_os("LOAM_FUZZ_SAMPLES") {
        write_samples(folder.as_ref()).expect("the samples can be written");
        process::exit(0);
    },
    |bytes: &[u8]| {
        (CHOSEN.run)(bytes);
    }
);

fn write_samples(corpus: &Path) -> io::Result<()> {
    for target in TARGETS {
        let folder = corpus.join(target.name);
        fs::create_dir_all(&folder)?;
        for (index, sample) in (target.samples)().iter().enumerate() {
            fs::write(folder.join(format!("sample-{index}")), sample)?;
        }
        println!("{}", target.name);
    }
    Ok(())
}
