//! `loam check`.

use std::io::{Write, stdout};
use std::path::Path;

use anyhow::bail;
use indicatif::ProgressIterator;
use loam_runtime::one_line;
use loam_store::StoreError;

use crate::reading::{Reading, progress_bar};

pub fn run(path: &Path) -> anyhow::Result<()> {
    let save = Reading::open_for_long(path)?;
    let mut findings = save.file.structural_damage()?;
    match save.file.world_data() {
        Ok(data) => findings
            .extend(data.damaged.iter().map(|name| format!("the world data {name:?} is damaged"))),
        Err(error @ StoreError::Damaged(..)) => findings.push(error.to_string()),
        Err(error) => bail!(error),
    }
    let columns = match save.file.columns() {
        Err(error @ StoreError::Damaged(..)) => {
            findings.push(format!("{error}. Its chunks are not checked"));
            Vec::new()
        }
        columns => columns?,
    };

    let (read, mut sound) = (save.file.column_reader(save.table.clone()), 0);
    for &position in columns.iter().progress_with(progress_bar(columns.len())?) {
        let column = read(position)?;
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
