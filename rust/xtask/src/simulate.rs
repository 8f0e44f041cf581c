//! The `simulate` command.

use anyhow::Result;

use crate::process::CommandExt;
use crate::workspace::Repository;

#[derive(clap::Args)]
pub struct Seeds {
    /// How many seeds
    #[arg(long, default_value_t = 2000)]
    count: u32,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    first: u32,
}

pub fn run(workspace: &Repository, seeds: &Seeds) -> Result<()> {
    let end = u64::from(seeds.first) + u64::from(seeds.count);
    // The selection of `test`, so that nothing is built again. That profile keeps overflow checks.
    workspace
        .cargo(&["test", "--workspace", "--test", "together", "--", "simulation::", "races::"])
        .env("LOAM_SEEDS", format!("{}..{end}", seeds.first))
        .run()
}
