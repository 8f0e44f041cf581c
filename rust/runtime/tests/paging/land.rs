//! A simulation over a long stone floor that is always loaded, with or without a save.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use loam_jobs::Pool;
use loam_map::{
    Area, Cell, CellBox, Chunk, Edit, Map, Position, RecordKind, RecordReceiver, RecordSource,
    Region, Value, WorldBounds, starter,
};
use loam_objects::{Kind, Object, ObjectEvent, ObjectId, Population};
use loam_sim::{
    Event, GameData, ObjectError, ObjectSettings, ObjectType, Order, Progress, Script, Settings,
    Simulation, Spawn,
};
use loam_store::{
    Commit, Definition, Reply, SaveFile, Store, StoreError, WorldDefinition, WorldStore,
};

/// The floor reaches this far along X either way.
pub const LENGTH: i32 = 256;

pub struct Land {
    pub sim: Simulation,
    pub map: Map,
    pub events: Vec<Event>,
    /// How many regions have been read from the save.
    pub reads: Arc<AtomicUsize>,
    game: GameData,
    save: Option<(WorldStore, Store)>,
    _pool: Pool,
}

struct CountingSource(Arc<dyn RecordSource>, Arc<AtomicUsize>);

impl RecordSource for CountingSource {
    fn read(&self, kind: RecordKind, region: Region, receiver: RecordReceiver) {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.read(kind, region, receiver);
    }
}

pub fn floor() -> Map {
    let mut map = Map::new(WorldBounds::new(-16, 31).unwrap(), Arc::new(starter::table()));
    let cells = CellBox::new(Cell::new(-LENGTH - 64, -16, -64), Cell::new(LENGTH + 64, -1, 64));
    let stone = Chunk::uniform(map.table().block("stone").unwrap());
    cells.columns().for_each(|at| map.load(at, vec![Chunk::AIR, Chunk::AIR, stone.clone()]));
    map
}

pub fn at(x: i32) -> Position {
    Position { cell: Cell::new(x, 0, 0), offset: [0.5, 0.0, 0.5].into() }
}

/// A `cat` with this script, a `hut` and a `coin`.
pub fn types(cat_script: &str) -> ObjectSettings {
    let script = Some(Script { name: "cat".into(), source: cat_script.into() });
    let types = [
        ("cat".into(), ObjectType { script, speed: 4.0, ..ObjectType::default() }),
        ("hut".into(), ObjectType { kind: Kind::Building, ..ObjectType::default() }),
        ("coin".into(), ObjectType { kind: Kind::Item, ..ObjectType::default() }),
    ];
    ObjectSettings { types: types.into(), max_objects: 1 << 20, ..ObjectSettings::default() }
}

impl Land {
    /// Goes on with the save at `path`, which is made if it is missing. The blocks are not in it.
    pub fn open(path: Option<&Path>, map: Map, types: &ObjectSettings, threads: usize) -> Self {
        let (pool, reads) = (Pool::new(threads).unwrap(), Arc::<AtomicUsize>::default());
        let mut sim = Simulation::new(1, 0, Default::default(), &map, &pool);
        let save = path.map(|path| {
            let (name, generator) = ("main".into(), "{}".into());
            let worlds = vec![WorldDefinition { name, seed: 1, bounds: map.bounds(), generator }];
            let definition = Definition { blocks: Vec::new(), worlds };
            let file = match path.exists() {
                true => SaveFile::open(path),
                false => SaveFile::create(path, &definition),
            };
            let (mut store, _) = Store::new(file.unwrap(), map.table().clone(), "main").unwrap();
            let (mut world, records) = store.open_world(&definition.worlds[0]).unwrap();
            if let Some(bytes) = records.values.get("simulation") {
                let (tick, state, untold) = serde_json::from_slice(bytes).unwrap();
                sim = Simulation::new(1, tick, state, &map, &pool);
                sim.output_mut().restore_untold(untold);
            }
            let (source, summaries) = world.take_regions();
            sim.open_regions(Arc::new(CountingSource(source, reads.clone())), &summaries);
            (world, store)
        });
        sim.set_settings(Some(Settings::default()));
        sim.objects_mut().set_object_settings(Some(types.clone()));
        Self { sim, map, events: Vec::new(), reads, game: GameData::default(), save, _pool: pool }
    }

    pub fn save(&mut self) -> Result<(), StoreError> {
        let Some((world, store)) = &mut self.save else { return Ok(()) };
        let (mut changes, sim) = (world.changes(), &mut self.sim);
        let state = serde_json::to_vec(&(sim.tick(), sim.state(), sim.untold())).unwrap();
        changes.records.push(("simulation".into(), state.into()));
        changes.regions = sim.take_unsaved_regions(&self.map);
        store.commit(Commit { worlds: vec![changes], ..Commit::default() });
        store.wait().unwrap().1
    }

    /// What the save has told of damage and of reads that failed.
    pub fn complaints(&self) -> Vec<String> {
        let replies = std::iter::from_fn(|| self.save.as_ref()?.0.poll());
        let text = |(_, reply)| match reply {
            Reply::DamagedRecords(report) => report,
            Reply::UnreadRecords(error) => error.to_string(),
            _ => panic!("nothing was asked for"),
        };
        replies.map(text).collect()
    }

    /// Has the land within about 16 cells of `x` simulated, or none.
    pub fn stand_at(&mut self, x: Option<i32>) {
        let area = x.map(|x| Area::covering(CellBox::of(Cell::X * x).grown(16)).with_neighbors());
        self.sim.terrain_mut().claim(1, area.as_slice());
    }

    /// Saves, leaves, and lets so many frames pass that all is unloaded.
    pub fn store_all(&mut self) {
        self.stand_at(None);
        self.ticks(1);
        self.save().unwrap();
        self.frames(300);
        assert_eq!(self.population().loaded().count(), 0);
    }

    pub fn frames(&mut self, count: u32) {
        (0..count).for_each(|_| self.sim.page());
    }

    pub fn begin(&mut self) {
        self.sim.begin(&self.map, &|_| false);
    }

    pub fn finish(&mut self) {
        while self.sim.progress() != Progress::Idle {
            self.sim.advance(&mut self.map, &mut self.game, std::time::Duration::MAX);
            while let Some(edit) = self.sim.poll_edit() {
                self.map.apply(&edit);
            }
        }
        let events = std::iter::from_fn(|| self.sim.poll_event());
        self.events.extend(events.filter(|event| !matches!(event, Event::Ticked(_))));
        assert!(
            !self.events.iter().any(|it| matches!(it, Event::ScriptFailed(_))),
            "{:?}",
            self.events
        );
    }

    pub fn ticks(&mut self, count: u32) {
        for _ in 0..count {
            self.begin();
            self.finish();
        }
    }

    pub fn set_rate(&mut self, tick_rate: u32) {
        self.sim.set_settings(Some(Settings { tick_rate, ..Settings::default() }));
    }

    pub fn set(&mut self, cell: Cell, name: &str) {
        let (old, block) = (self.map.get(cell).unwrap(), self.map.table().block(name).unwrap());
        self.map.apply(&Edit::Block { cell, block });
        self.sim.terrain_mut().note_cell(cell, [old, block], &self.map);
        self.sim.objects_mut().tell_owners(CellBox::of(cell), 1);
    }

    pub fn schedule(&mut self, cell: Cell, delay: f64, message: &str) {
        self.sim.schedule(cell, delay, message.into(), &self.map).unwrap();
    }

    pub fn spawn(&mut self, name: &str, position: Position) -> ObjectId {
        let spawn =
            Spawn { type_name: name.into(), position, properties: Vec::new(), parent: None };
        self.sim.objects_mut().spawn(spawn).unwrap().id
    }

    pub fn order(&mut self, id: ObjectId, order: Order) -> Result<(), ObjectError> {
        self.sim.objects_mut().order(id, order).map(drop)
    }

    pub fn send(&mut self, id: ObjectId, message: &str, delay: f64) -> Result<(), ObjectError> {
        self.order(id, Order::Send(message.into(), Value::Nil, delay, None))
    }

    pub fn population(&self) -> &Population {
        self.sim.objects().population()
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        self.population().get(id).unwrap()
    }

    /// Every object as text, with all that a save keeps of it. A message that is overdue counts as due
    /// in the next tick.
    pub fn census(&self) -> BTreeMap<ObjectId, String> {
        let ids = self.population().find([0.0; 3].into(), 1e10, usize::MAX, |_| true);
        assert_eq!(ids.len(), self.population().count());
        let describe = |Object { facts, motion, mail, walk, .. }: &Object| {
            let next = self.sim.tick() + 1;
            let mail = mail.iter().map(|it| (it.due.max(next), it.period, &it.message, it.sender));
            let (mut mail, goal) = (mail.collect::<Vec<_>>(), walk.as_ref().map(|it| it.goal));
            mail.sort();
            format!("{:?}", (facts, motion.position, motion.velocity, goal, mail))
        };
        let all: BTreeMap<_, _> = ids.iter().map(|&id| (id, describe(self.object(id)))).collect();
        assert_eq!(all.len(), ids.len(), "an object is there twice");
        all
    }

    /// Takes the names of the messages that blocks have got, and that objects had no function for.
    pub fn take_messages(&mut self) -> Vec<String> {
        let name = |event| match event {
            Event::BlockMessage(_, name, _) | Event::Object(ObjectEvent::Message(_, name, _)) => {
                Some(name.to_string()).filter(|name| name != "spawned")
            }
            _ => None,
        };
        self.events.drain(..).filter_map(name).collect()
    }
}
