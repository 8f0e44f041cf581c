//! The paths that a game asks for, which are found on the workers.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use loam_jobs::{JobQueue, Pool, Priority, Ticket};
use loam_map::{Cell, Map, Position};
use loam_path::{Agent, Footings, Search, SearchStatus, Stand, Terrain};

/// The stands that one search looks round: a square of 256 cells, or some 30 ms.
const BUDGET: u32 = 65_536;

/// Names a request in [`Event::Path`](crate::Event::Path).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathId(u64);

pub(crate) struct Paths {
    waiting: VecDeque<(PathId, Cell, Cell, Agent)>,
    running: BTreeMap<PathId, Ticket>,
    job_queue: JobQueue<(PathId, Vec<Cell>)>,
    /// How blocks are stood on, with how many types that was worked out for.
    footings: Option<(usize, Arc<Footings>)>,
    last_id: u64,
}

impl Paths {
    pub fn new(pool: &Pool) -> Self {
        Self {
            waiting: VecDeque::new(),
            running: BTreeMap::new(),
            job_queue: JobQueue::new(pool),
            footings: None,
            last_id: 0,
        }
    }

    pub fn ask(&mut self, from: Cell, to: Cell, agent: Agent) -> PathId {
        self.last_id += 1;
        self.waiting.push_back((PathId(self.last_id), from, to, agent));
        PathId(self.last_id)
    }

    /// Starts the searches that there is room for, all on one snapshot.
    pub fn step(&mut self, map: &Map) {
        let (count, types) =
            (self.waiting.len().min(self.job_queue.room()), map.table().types().len());
        if count == 0 {
            return;
        }
        self.footings.take_if(|&mut (known, _)| known != types);
        let (_, footings) =
            self.footings.get_or_insert_with(|| (types, Arc::new(Footings::new(map.table()))));
        let map = Arc::new(map.shared());
        for (id, from, to, agent) in self.waiting.drain(..count) {
            let (map, footings) = (map.clone(), footings.clone());
            let job =
                move || (id, find_path(&map, &footings, from, to, &agent).unwrap_or_default());
            self.running.insert(id, self.job_queue.spawn(Priority::Present, job));
        }
    }

    pub fn poll(&mut self) -> Option<(PathId, Vec<Cell>)> {
        self.job_queue.collect().inspect(|(id, _)| drop(self.running.remove(id)))
    }
}

/// The cells that `agent` stands in on a way between two. One that starts in mid-air, or at the
/// very edge of a ledge, steps from there.
pub fn find_path(
    map: &Map,
    footings: &Footings,
    from: Cell,
    to: Cell,
    agent: &Agent,
) -> Option<Vec<Cell>> {
    let mut terrain = Terrain::new(map, footings, agent, from);
    let is_free = map.get(from).is_some_and(|block| !map.table()[block].stops_bodies());
    let as_it_is = || {
        is_free.then(|| Stand::at(Position { cell: from, offset: [0.6, 0.0, 0.6].into() }, agent))
    };
    let start = terrain.stand_in(from).or_else(as_it_is)?;
    match Search::new(start, terrain.stand_in(to)?.cell(), BUDGET).run(&mut terrain, u32::MAX) {
        SearchStatus::Route(route) => Some(route.into_iter().map(Stand::cell).collect()),
        SearchStatus::NoWay | SearchStatus::Unfinished => None,
    }
}
