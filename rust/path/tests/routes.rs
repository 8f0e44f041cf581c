//! Routes against a plain breadth-first search, and the rules of walking one by one.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use glam::Vec3;
use loam_map::{Cell, CellBox, Chunk, Edit, Face, Map, Orientation, WorldBounds, starter};
use loam_path::{Agent, Footings, Search, SearchStatus, Terrain};

struct Field(Map);

impl Field {
    /// Stone below 0, for 32 cells round the origin.
    fn new() -> Self {
        let mut map = Map::new(WorldBounds::new(-16, 15).unwrap(), Arc::new(starter::table()));
        CellBox::new(Cell::splat(-32), Cell::splat(31))
            .columns()
            .for_each(|at| map.load(at, vec![Chunk::AIR; 2]));
        Self(map).with([-32, -16, -32], [31, -1, 31], "stone")
    }

    /// A corridor along X, one cell wide.
    fn corridor() -> Self {
        Self::new().with([-1, 0, -1], [9, 9, 1], "stone").with([0, 0, 0], [8, 9, 0], "air")
    }

    fn with(mut self, from: [i32; 3], to: [i32; 3], name: &str) -> Self {
        let block = self.0.table().block(name).unwrap();
        self.0.apply(&Edit::Box { cells: CellBox::new(from.into(), to.into()), block });
        self
    }

    fn is(&self, cell: Cell, name: &str) -> bool {
        self.0.get(cell) == self.0.table().block(name)
    }

    /// In slices, to show that a search can be put down.
    fn route(&self, agent: Agent, from: Cell, to: Cell, budget: u32) -> Option<Vec<Cell>> {
        let footings = Footings::new(self.0.table());
        let terrain = || Terrain::new(&self.0, &footings, &agent, from);
        let mut search =
            Search::new(terrain().stand_in(from)?, terrain().stand_in(to)?.cell(), budget);
        for _ in 0..=budget / 7 + 1 {
            match search.run(&mut terrain(), 7) {
                SearchStatus::Route(route) => {
                    return Some(route.into_iter().map(|it| it.cell()).collect());
                }
                SearchStatus::NoWay => return None,
                SearchStatus::Unfinished => {}
            }
        }
        panic!("it went past its budget");
    }

    fn passes(&self, agent: Agent) -> bool {
        self.route(agent, Cell::ZERO, Cell::X * 8, 1000).is_some()
    }

    /// The default agent's steps among whole cubes, worked out the obvious way.
    fn steps(&self, from: Cell) -> Vec<Cell> {
        let is_free = |cell| self.is(cell, "air") || self.is(cell, "flower");
        let all_free = |at: Cell, low: i32, high: i32| (low..=high).all(|y| is_free(at.with_y(y)));
        let can = |to: &Cell| {
            let top = from.y.max(to.y) + 1;
            self.is(to - Cell::Y, "stone")
                && all_free(*to, to.y, top)
                && all_free(from, from.y, top)
        };
        Face::SIDES
            .iter()
            .flat_map(|side| (-3..=1).map(move |up| from + side.normal() + Cell::Y * up))
            .filter(can)
            .collect()
    }

    /// How many steps there are to `to`, and how many cells it took to find out.
    fn breadth_first(&self, from: Cell, to: Cell) -> Option<(usize, u32)> {
        let (mut open, mut seen) = (VecDeque::from([(from, 0)]), HashSet::from([from]));
        while let Some((cell, steps)) = open.pop_front() {
            if cell == to {
                return Some((steps, seen.len() as u32));
            }
            open.extend(
                self.steps(cell)
                    .into_iter()
                    .filter(|&it| seen.insert(it))
                    .map(|it| (it, steps + 1)),
            );
        }
        None
    }
}

#[test]
fn a_valid_route_is_found_just_when_breadth_first_finds_one() {
    let mut outcomes = [0; 2];
    for seed in 0..40 {
        let (mut random, mut field) = (fastrand::Rng::with_seed(seed), Field::new());
        for _ in 0..700 {
            let corner = Cell::new(random.i32(-32..32), random.i32(-5..4), random.i32(-32..32));
            let far = corner + Cell::new(random.i32(0..6), random.i32(0..4), random.i32(0..6));
            let name = random
                .choice(["stone", "stone", "stone", "air", "air", "flower", "lava", "water"])
                .unwrap();
            field = field.with(corner.into(), far.into(), name);
        }
        let is_stand = |&cell: &Cell| {
            field.is(cell - Cell::Y, "stone")
                && field.is(cell, "air")
                && field.is(cell + Cell::Y, "air")
        };
        let stands: Vec<Cell> = CellBox::new(Cell::new(-32, -5, -32), Cell::new(31, 8, 31))
            .cells()
            .filter(is_stand)
            .collect();
        for _ in 0..10 {
            let [from, to] = [(); 2].map(|()| *random.choice(&stands).unwrap());
            let best = field.breadth_first(from, to);
            let route =
                field.route(Agent::default(), from, to, best.map_or(50_000, |(_, work)| work));
            assert_eq!(route.is_some(), best.is_some(), "seed {seed}: {from} to {to}");
            outcomes[usize::from(best.is_some())] += 1;
            let Some((route, (steps, _))) = route.zip(best) else { continue };
            assert_eq!([route[0], route[route.len() - 1]], [from, to]);
            assert!(
                route.array_windows().all(|[from, to]| field.steps(*from).contains(to)),
                "seed {seed}"
            );
            assert!(route.len() <= steps * 3 / 2 + 1, "seed {seed}");
        }
    }
    assert!(outcomes.iter().all(|&count| count > 40), "{outcomes:?}");
}

#[test]
fn what_lies_in_a_corridor_stops_just_those_that_it_should() {
    let plain = Agent::default();
    let agents = [
        plain,
        Agent { size: Vec3::splat(0.5), jump_height: 0, max_drop: 0, ..plain },
        Agent { can_swim: true, can_open_doors: true, jump_height: 2, ..plain },
    ];
    for (low, high, name, expected) in [
        (0, 0, "tall_grass", [true, true, true]),
        (0, 0, "slab", [true, true, true]),
        (0, 0, "brick", [true, false, true]),
        (0, 1, "brick", [false, false, true]),
        (1, 9, "brick", [false, true, false]),
        (-2, -1, "air", [false, false, true]),
        (-4, -1, "air", [false, false, false]),
        (-3, -1, "water", [false, false, true]),
        (-1, -1, "lava", [false, false, false]),
        (0, 1, "door_closed", [false, false, true]),
        (0, 1, "door_open", [true, true, true]),
        (0, 1, "door", [false, false, true]),
        (0, 1, "door[open=true]", [true, true, true]),
        (0, 0, "gate[open=true]", [true, true, true]),
        (-1, -1, "trapdoor", [true, false, true]),
        (0, 1, "ladder[@fluid=lava]", [false, false, false]),
    ] {
        let field = Field::corridor().with([4, low, 0], [4, high, 0], name);
        assert_eq!(
            agents.map(|agent| field.passes(agent)),
            expected,
            "{name} from {low} to {high}"
        );
    }
}

#[test]
fn one_who_cannot_jump_or_drop_takes_stairs_from_their_low_side() {
    let agent = Agent { jump_height: 0, max_drop: 0, ..Agent::default() };
    let passes = |[up, down]: [Orientation; 2]| {
        let mut field = Field::corridor().with([4, 0, 0], [4, 0, 0], "stone");
        for (x, turn) in [(3, up), (5, down)] {
            let block = field.0.table().placed(field.0.table().id("stairs").unwrap(), turn);
            field.0.apply(&Edit::Block { cell: Cell::X * x, block });
        }
        field.passes(agent)
    };
    let facing =
        |side| Orientation::YAWS.into_iter().find(|it| it.turn_face(Face::Front) == side).unwrap();
    let (west, east) = (facing(Face::Left), facing(Face::Right));
    assert_eq!([[west, east], [east, east], [west, west]].map(passes), [true, false, false]);
}

#[test]
fn a_wide_agent_needs_a_wide_gap_and_a_sealed_goal_fails_within_the_budget() {
    for (gap, expected) in
        [(0, [false; 3]), (1, [true, false, false]), (2, [true, true, false]), (3, [true; 3])]
    {
        let field = Field::new().with([4, 0, -32], [4, 5, 8], "stone").with(
            [4, 0, 9 + gap],
            [4, 5, 31],
            "stone",
        );
        let passes = |width| {
            field
                .route(
                    Agent { size: Vec3::new(width, 1.0, 0.5), ..Agent::default() },
                    Cell::ZERO,
                    Cell::X * 8,
                    2000,
                )
                .is_some()
        };
        assert_eq!([1.0, 1.4, 3.0].map(passes), expected, "a gap of {gap}");
    }
}
