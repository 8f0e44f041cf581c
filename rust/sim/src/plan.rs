//! Choosing a tick's jobs.

use loam_map::{ChunkPos, Face, Map};
use rustc_hash::FxHashSet;

use crate::Simulation;
use crate::commit::Finale;
use crate::jobs::Job;
use crate::systems::weather;

impl Simulation {
    /// In a fixed order, which is that of their messages too.
    pub(crate) fn plan(&mut self, map: &Map) -> (Vec<Job>, Finale) {
        let (stage, settings) = (&self.stage, &self.stage.settings);
        let mut unlevel = FxHashSet::default();
        let due = self.agenda.take_due(stage, |position, duties| {
            let Some(chunk) = map.chunk(position) else { return false };
            let fluids = || chunk.palette().iter().filter_map(|&block| stage.nature[block].fluid);
            if duties.flow_until > 0 && fluids().any(|it| !it.is_spring && it.levels_at(stage.tick))
            {
                unlevel.insert(position);
            }
            duties.are_due(position, chunk, stage)
        });
        let mut jobs: Vec<Job> =
            due.into_iter().map(|(at, duties)| Job::Chunk(at, duties)).collect();
        jobs.extend(clusters(unlevel).into_iter().map(Job::Level));

        if !(settings.cave_ins || settings.tree_felling) {
            self.removals.clear();
        }
        let removed = self.removals.take_some();
        jobs.extend(
            removed
                .iter()
                .filter(|_| settings.cave_ins)
                .map(|(at, it)| Job::Search(*at, it.clone())),
        );
        if settings.rain > 0.0 && settings.fluids {
            let columns = stage.active.columns().map(|(column, _)| column);
            let mut wet: Vec<_> =
                columns.filter(|&column| weather::is_due(column, stage)).collect();
            wet.sort_unstable();
            jobs.extend(wet.into_iter().map(Job::Rain));
        }
        let finale = Finale { cuts: if settings.tree_felling { removed } else { Vec::new() } };
        jobs.extend(self.plan_objects());
        (jobs, finale)
    }
}

/// `chunks` in groups that touch, in a fixed order.
fn clusters(mut chunks: FxHashSet<ChunkPos>) -> Vec<Vec<ChunkPos>> {
    let mut in_order: Vec<ChunkPos> = chunks.iter().copied().collect();
    in_order.sort_unstable_by_key(|position| position.order());
    let grow = |first: ChunkPos| {
        let (mut cluster, mut next) = (vec![chunks.take(&first)?], 0);
        while let Some(&position) = cluster.get(next) {
            cluster.extend(
                Face::ALL
                    .iter()
                    .filter_map(|face| chunks.take(&ChunkPos(position.0 + face.normal()))),
            );
            next += 1;
        }
        Some(cluster)
    };
    in_order.into_iter().filter_map(grow).collect()
}
