//! Keeping in memory only the objects, scheduled messages and awake chunks that are near someone.
//!
//! Whatever is needed is read on the spot, so paging changes no result. It only reads ahead, so that
//! a tick seldom waits for the disk, and frees what is far away once the save has it.

mod near_regions;
mod records;
mod stored_regions;

use std::collections::VecDeque;

use loam_map::{ColumnPos, Region};
use loam_objects::ObjectId;

pub(crate) use near_regions::NearRegions;
pub use records::is_sound_record;
pub(crate) use records::{
    awake_chunk_key, decode_awake_chunk, decode_object, decode_scheduled, encode_awake_chunk,
    encode_object, encode_scheduled,
};
pub(crate) use stored_regions::StoredRegions;

use crate::world::SimWorld;

/// How many objects or scheduled messages one step loads or unloads. A region's messages go together.
const WORK_PER_STEP: usize = 1024;
/// How many steps pass before anything is freed, so that what a script keeps using stays in memory.
const IDLE_STEPS: u64 = 64;
/// Freeing a region's copy counts as this much work.
const WORK_PER_COPY: usize = 256;

/// What is yet to be loaded and freed in a world that has a save.
#[derive(Default)]
pub(crate) struct Pager {
    steps: u64,
    /// Regions that have come near, and may have records that are not loaded.
    arriving: Vec<Region>,
    /// Objects of those regions that have been read.
    read_objects: Vec<ObjectId>,
    /// The step at which to look for what can be unloaded.
    sweep_at: Option<u64>,
    /// What the last look found far away: columns with objects, and regions with scheduled messages.
    far_columns: Vec<ColumnPos>,
    far_schedules: Vec<Region>,
    /// Regions whose stored objects were read, each with the step at which its copy may be freed.
    copies: VecDeque<(u64, Region)>,
}

impl Pager {
    /// Notes that more may be unloaded now, as after a save.
    pub fn plan_sweep(&mut self) {
        self.sweep_at.get_or_insert(self.steps + IDLE_STEPS);
    }

    /// Does a little loading and freeing. No tick may be running.
    pub fn step(&mut self, world: &mut SimWorld) {
        self.steps += 1;
        let (arrived, has_lost) = world.terrain.near.take_changes();
        self.arriving.extend(arrived);
        if has_lost {
            self.plan_sweep();
        }
        self.load(world);
        self.release_copies(world);
        if self.sweep_at.take_if(|&mut step| step <= self.steps).is_some() {
            self.sweep(world);
        }
        self.unload(world);
    }

    fn load(&mut self, world: &mut SimWorld) {
        let SimWorld { terrain, objects, inputs, output, .. } = world;
        let mut work = 0;
        self.arriving.retain(|&region| {
            if !terrain.near.contains(region) {
                return false;
            }
            let has_schedule = terrain.schedule.load_ahead(region, &mut work, WORK_PER_STEP);
            let has_awake = terrain.awake.unfinished.load_ahead(region);
            let Some(stored) = objects.population().stored().filter(|it| it.has_region(region))
            else {
                return !(has_schedule && has_awake);
            };
            let Some(read) = stored.request(region).filter(|_| self.read_objects.is_empty()) else {
                return true;
            };
            self.read_objects = read.map(|object| object.id).collect();
            if self.read_objects.is_empty()
                && let count @ 1.. = objects.table.forget_unreadable(region)
            {
                output.warn(format!("{count} saved objects in {region} cannot be read"));
            }
            true
        });
        let first = self.read_objects.len().saturating_sub(WORK_PER_STEP.saturating_sub(work));
        for id in self.read_objects.drain(first..) {
            // One is in an active chunk only if the save could not be read as that became active.
            if objects.table.load(id).is_some_and(|object| inputs.runs(object)) {
                objects.table.wake(id);
            }
        }
    }

    fn release_copies(&mut self, world: &mut SimWorld) {
        let (table, later) = (&mut world.objects.table, self.steps + IDLE_STEPS);
        let read = table.population.stored().map(|stored| stored.take_read_regions());
        self.copies.extend(read.into_iter().flatten().map(|region| (later, region)));
        for _ in 0..WORK_PER_STEP / WORK_PER_COPY {
            let Some((_, region)) = self.copies.pop_front_if(|(step, _)| *step <= self.steps)
            else {
                return;
            };
            // A region that is arriving keeps its copy until all of its objects are loaded.
            if self.arriving.contains(&region) || table.release_copy_if_unused(region) {
                self.copies.push_back((later, region));
            }
        }
    }

    fn sweep(&mut self, world: &mut SimWorld) {
        let SimWorld { terrain, objects, inputs, .. } = world;
        let is_far = |region| terrain.near.is_far(region, &inputs.active);
        let columns = objects.population().columns();
        self.far_columns = columns.filter(|&column| is_far(Region::of_column(column))).collect();
        self.far_schedules = terrain.schedule.loaded_regions().filter(|&it| is_far(it)).collect();
        terrain.awake.unload(is_far);
    }

    fn unload(&mut self, world: &mut SimWorld) {
        let SimWorld { terrain, objects, inputs, .. } = world;
        let is_far = |region| terrain.near.is_far(region, &inputs.active);
        let mut room = WORK_PER_STEP;
        while let Some(region) = self.far_schedules.pop_if(|_| room > 0) {
            if is_far(region) {
                room = room.saturating_sub(1 + terrain.schedule.unload(region));
            }
        }
        while let Some(column) = self.far_columns.pop_if(|_| room > 0) {
            if is_far(Region::of_column(column)) {
                room = room.saturating_sub(objects.table.unload(column, room).max(1));
                self.far_columns.extend((room == 0).then_some(column));
            }
            if self.far_columns.is_empty() {
                objects.table.forget_unloaded();
            }
        }
    }
}
