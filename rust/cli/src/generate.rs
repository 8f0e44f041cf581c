//! `loam generate`.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{anyhow, bail};
use loam_jobs::Pool;
use loam_map::{Area, CHUNK_SIZE, Cell, CellBox, WorldBounds};
use loam_runtime::one_line;
use loam_server::{SaveReport, Server};

use crate::reading::{blueprint_to_run, progress_bar};

/// The largest radius in cells, which comes to about 40 GB of the starter terrain.
pub const MAX_RADIUS: u32 = 32_768;
/// What is lost to an interruption. Running the command again goes on from there.
const COMMIT_INTERVAL: Duration = Duration::from_secs(1);

pub fn run(path: &Path, world: Option<&str>, radius: u32, seed: Option<i64>) -> anyhow::Result<()> {
    let blueprint = blueprint_to_run(path, world, seed)?;
    let strips = strips(radius as i32, blueprint.bounds);
    let total = strips.iter().map(|strip| strip.column_bound() as usize).sum();
    let pool = Pool::new(std::thread::available_parallelism().map_or(1, usize::from))?;
    let mut server = blueprint.open_world(Some(path), world, &pool)?;
    server.set_autosave_interval(Some(COMMIT_INTERVAL));
    let (progress, start) = (progress_bar(total)?, Instant::now());
    for strip in strips {
        server.want(&[strip]);
        while server.backlog() > 0 {
            std::thread::sleep(Duration::from_micros(500));
            step(&mut server, &pool, start.elapsed())?;
        }
        progress.inc(strip.column_bound());
    }
    server.save_and_wait().map_err(|cause| anyhow!(cause))?;
    progress.finish_and_clear();
    println!("{total} columns of chunks within {radius} cells of the origin are stored");
    Ok(())
}

/// Rows of whole columns that cover the disc.
fn strips(radius: i32, bounds: WorldBounds) -> Vec<Area> {
    let strip = |row: i32| {
        let z = 0.clamp(row * CHUNK_SIZE, (row + 1) * CHUNK_SIZE - 1);
        let half = (radius * radius - z * z).isqrt();
        let (bottom, top) = (bounds.cells().min().y, bounds.cells().max().y);
        Area::covering(CellBox::new(Cell::new(-half, bottom, z), Cell::new(half, top, z)))
    };
    ((-radius).div_euclid(CHUNK_SIZE)..=radius / CHUNK_SIZE).map(strip).collect()
}

fn step(server: &mut Server, pool: &Pool, now: Duration) -> anyhow::Result<()> {
    server.step(now, |_| 0);
    while let Some(report) = server.poll_save_report() {
        match report {
            SaveReport::Committed(_, outcome) => outcome.map_err(|cause| anyhow!(cause))?,
            SaveReport::Unreadable(cause) => bail!(cause),
            SaveReport::DamagedData(name) => {
                eprintln!("loam: the world data {name:?} is damaged, and is left as it is")
            }
            SaveReport::Damaged(chunk, cause) => {
                eprintln!("loam: {chunk} is damaged, and is left as it is: {}", one_line(cause))
            }
        }
    }
    pool.take_panic().map_or(Ok(()), |panic| Err(anyhow!("a worker hit a bug: {panic}")))
}
