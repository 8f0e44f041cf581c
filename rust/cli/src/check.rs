//! `loam check`.

use std::io::{Write, stdout};
use std::path::Path;

use anyhow::bail;
use indicatif::ProgressIterator;

use crate::reading::{Reading, progress_bar};

pub fn run(path: &Path) -> anyhow::Result<()> {
    let save = Reading::open(path)?;
    let mut findings = save.file.structural_damage();
    findings.extend(save.file.world_data().err().map(|error| error.to_string()));
    let mut columns = Vec::new();
    for column in save.file.columns() {
        match column {
            Ok(position) => columns.push(position),
            Err(error) => findings.push(format!("{error}, so later chunks are not checked")),
        }
    }

    let (read, mut sound) = (save.file.column_reader(save.table.clone()), 0);
    for &position in columns.iter().progress_with(progress_bar(columns.len())?) {
        let column = read(position);
        for (stored, layer) in
            column.decode(save.blueprint.bounds).iter().zip(column.layers.iter().rev())
        {
            match &stored.damage {
                Some(cause) => {
                    findings.push(format!("{} is damaged: {cause}", position.chunk(layer)))
                }
                None => sound += usize::from(stored.chunk.is_some()),
            }
        }
    }

    for finding in &findings {
        writeln!(stdout(), "{finding}")?;
    }
    if !findings.is_empty() {
        bail!("{path:?} is damaged; {sound} chunks are sound");
    }
    writeln!(stdout(), "{sound} chunks, all sound")?;
    if let set_aside @ 1.. = save.file.summary()?.rows_set_aside {
        writeln!(
            stdout(),
            "{set_aside} damaged rows of chunks that were since edited are kept in the table `damaged`"
        )?;
    }
    Ok(())
}
