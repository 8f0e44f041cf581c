//! `loam check`.

use std::io::{Write, stdout};
use std::path::Path;

use anyhow::bail;
use indicatif::ProgressIterator;
use loam_map::RegionSummary;
use loam_runtime::one_line;
use loam_sim::is_sound_record;
use loam_store::{SavedWorld, StoreError};

use crate::reading::{OpenSave, progress_bar};

pub fn run(path: &Path) -> anyhow::Result<()> {
    let save = OpenSave::open_for_long(path)?;
    let mut findings = save.file.structural_damage()?;
    let game = unless_damaged(save.file.game(), "world data and players", &mut findings)?;
    let data = game.world_data.damaged.iter();
    findings.extend(data.map(|name| format!("the world data {name:?} is damaged")));
    findings
        .extend(game.damaged_players.iter().map(|key| format!("the player {key:?} is damaged")));
    let mut sound = 0;
    for world in save.file.worlds() {
        let (name, mut own) = (&world.definition().name, Vec::new());
        sound += check_world(&save, world, &mut own)?;
        findings.extend(own.iter().map(|finding| format!("in the world {name:?}, {finding}")));
    }

    for finding in &findings {
        writeln!(stdout(), "{}", one_line(finding))?;
    }
    if !findings.is_empty() {
        bail!("{path:?} is damaged; {sound} chunks are sound");
    }
    writeln!(stdout(), "{sound} chunks, all sound")?;
    if let set_aside @ 1.. = save.file.summary()?.rows_set_aside {
        writeln!(
            stdout(),
            "{set_aside} damaged rows that were since written over are kept in the table `damaged`"
        )?;
    }
    Ok(())
}

/// Adds what is wrong with `world` to `findings`, and returns how many of its chunks are sound.
fn check_world(
    save: &OpenSave,
    world: SavedWorld,
    findings: &mut Vec<String>,
) -> anyhow::Result<usize> {
    let records = unless_damaged(world.records(), "records", findings)?;
    findings.extend(records.damaged.iter().map(|name| format!("the record {name:?} is damaged")));

    let regions = world.regions()?;
    findings.extend(regions.damage);
    for RegionSummary { kind, region, .. } in regions.summaries {
        let stored = world.read_region(kind, region)?;
        let count = stored.records.iter().filter(|it| !is_sound_record(kind, region, it)).count();
        let senseless = (count > 0).then(|| format!("{count} of them make no sense"));
        if let Some(cause) = stored.damage.or(senseless) {
            findings.push(format!("the {} of {region} are damaged: {cause}", kind.plural()));
        }
    }

    let columns = unless_damaged(world.columns(), "chunks", findings)?;
    let (read, mut sound) = (world.column_reader(save.table.clone()), 0);
    for &position in columns.iter().progress_with(progress_bar(columns.len())?) {
        let column = read(position)?;
        let chunks = column.decode(world.definition().bounds);
        for (stored, layer) in chunks.iter().zip(column.layers.iter().rev()) {
            match &stored.damage {
                Some(cause) => {
                    findings.push(format!("{} is damaged: {cause}", position.chunk(layer)))
                }
                None => sound += usize::from(stored.chunk.is_some()),
            }
        }
    }
    Ok(sound)
}

/// Turns damage that keeps `what` from being read into a finding, so that the check goes on.
fn unless_damaged<T: Default>(
    outcome: Result<T, StoreError>,
    what: &str,
    findings: &mut Vec<String>,
) -> Result<T, StoreError> {
    match outcome {
        Err(error @ StoreError::Damaged(..)) => {
            findings.push(format!("{error}. Its {what} are not checked"));
            Ok(T::default())
        }
        outcome => outcome,
    }
}
