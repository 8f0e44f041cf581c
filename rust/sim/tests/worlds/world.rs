//! A simulation over a small stone floor, with the least that a host does round it.

use std::sync::Arc;

use loam_jobs::Pool;
use loam_map::{
    Area, BlockTable, BlockType, Cell, CellBox, Chunk, Edit, Map, Position, Value, WorldBounds,
};
use loam_objects::{Kind, Object, ObjectEvent, ObjectId};
use loam_sim::{
    Event, GameData, HostRequest, ObjectSettings, ObjectType, Order, Progress, Script, Settings,
    Simulation, Spawn, State,
};

pub struct World {
    pub sim: Simulation,
    pub map: Map,
    pub game: GameData,
    pub events: Vec<Event>,
    _pool: Pool,
}

pub fn script(source: &str) -> Script {
    Script { name: "test".into(), source: source.into() }
}

pub fn scripted(source: &str) -> ObjectType {
    ObjectType { script: Some(script(source)), ..ObjectType::default() }
}

pub fn item() -> ObjectType {
    ObjectType { kind: Kind::Item, ..ObjectType::default() }
}

pub fn at(x: i32) -> Position {
    Position { cell: Cell::new(x, 0, 0), offset: [0.5, 0.0, 0.5].into() }
}

impl World {
    /// The world `name` of a game that has `surface` and `cavern`, after `tick` ticks.
    pub fn new(name: &str, tick: u64, settings: Settings) -> Self {
        let table = BlockTable::new([BlockType::cube("stone")]);
        let mut map = Map::new(WorldBounds::new(-16, 15).unwrap(), Arc::new(table.unwrap()));
        let cells = CellBox::new(Cell::splat(-16), Cell::splat(15));
        let air = vec![Chunk::AIR; map.bounds().layers().iter().count()];
        cells.grown(32).columns().for_each(|column| map.load(column, air.clone()));
        let floor = CellBox::new(cells.min(), cells.max().with_y(-1));
        map.apply(&Edit::Box { cells: floor, block: map.table().block("stone").unwrap() });
        let pool = Pool::new(1).unwrap();
        let mut sim = Simulation::new(1, tick, State::default(), &map, &pool);
        sim.set_settings(Some(settings));
        sim.set_worlds(name.into(), ["surface".into(), "cavern".into()].into());
        sim.terrain_mut().claim(1, &[Area::covering(cells).with_neighbors()]);
        Self { sim, map, game: GameData::default(), events: Vec::new(), _pool: pool }
    }

    /// A surface at 20 ticks a second, and a much older cavern at 50, with the same types.
    pub fn pair(types: &[(&str, ObjectType)]) -> [Self; 2] {
        [("surface", 0, 20), ("cavern", 9000, 50)].map(|(name, tick, tick_rate)| {
            let mut world = Self::new(name, tick, Settings { tick_rate, ..Settings::default() });
            world.set_types(types, 100);
            world.ticks(1);
            world
        })
    }

    pub fn set_types(&mut self, types: &[(&str, ObjectType)], max_objects: u32) {
        let types = types.iter().map(|(name, kind)| ((*name).into(), kind.clone())).collect();
        let settings = ObjectSettings { types, max_objects, ..ObjectSettings::default() };
        self.sim.objects_mut().set_object_settings(Some(settings));
    }

    /// Begins a tick, and advances it so many times or until it is over. Returns whether it is.
    pub fn begin(&mut self, slices: u32) -> bool {
        self.sim.begin(&self.map, &|_| false);
        (0..slices).for_each(|_| self.advance());
        self.sim.progress() == Progress::Idle
    }

    pub fn finish(&mut self) {
        while self.sim.progress() != Progress::Idle {
            self.advance();
        }
        self.hear();
    }

    pub fn ticks(&mut self, count: u32) {
        for _ in 0..count {
            self.begin(0);
            self.finish();
        }
    }

    pub fn hear(&mut self) {
        let events = std::iter::from_fn(|| self.sim.poll_event());
        self.events.extend(events.filter(|event| !matches!(event, Event::Ticked(_))));
    }

    pub fn spawn(&mut self, name: &str, x: i32) -> ObjectId {
        let spawn =
            Spawn { type_name: name.into(), position: at(x), properties: Vec::new(), parent: None };
        self.sim.objects_mut().spawn(spawn).unwrap().id
    }

    pub fn order(&mut self, id: ObjectId, order: Order) {
        self.sim.objects_mut().order(id, order).unwrap();
    }

    pub fn send(&mut self, id: ObjectId, message: &str, payload: i64, delay: f64) {
        self.order(id, Order::Send(message.into(), Value::Int(payload), delay, None));
    }

    pub fn object(&self, id: ObjectId) -> &Object {
        self.sim.objects().population().get(id).unwrap()
    }

    pub fn count(&self) -> usize {
        self.sim.objects().population().count()
    }

    /// A property that is a whole number, or 0.
    pub fn number(&self, id: ObjectId, name: &str) -> i64 {
        if let Value::Int(number) = *self.object(id).facts.get(name) { number } else { 0 }
    }

    pub fn requests(&mut self) -> Vec<HostRequest> {
        self.sim.output_mut().take_requests()
    }

    /// The payloads of the messages that have come back.
    pub fn undelivered(&self) -> Vec<Value> {
        let payload = |event: &Event| match event {
            Event::Object(ObjectEvent::Undelivered(.., payload)) => Some(payload.clone()),
            _ => None,
        };
        self.events.iter().filter_map(payload).collect()
    }

    /// Takes the messages of the scripts that have failed, as one text.
    pub fn failures(&mut self) -> String {
        let failures = self.events.extract_if(.., |it| matches!(it, Event::ScriptFailed(_)));
        failures.map(|it| format!("{it:?}")).collect()
    }

    fn advance(&mut self) {
        self.sim.advance(&mut self.map, &mut self.game, std::time::Duration::MAX);
        while let Some(edit) = self.sim.poll_edit() {
            self.map.apply(&edit);
        }
    }
}
