//! One guest that walks, digs, fills in again, and checks its replica.

use std::collections::VecDeque;
use std::f32::consts::TAU;
use std::time::Duration;

use anyhow::bail;
use fastrand::Rng;
use glam::{Quat, Vec3};
use loam_map::{Area, Block, Body, Cell, ChunkPos, Contacts, Edit, Position};
use loam_protocol::{GridId, GridRequest, Pose};
use loam_runtime::{Event, Frame, Game, Prompt, Viewer};

use super::tally::Tally;

/// In cells and seconds.
const WALK_SPEED: f32 = 4.3;
const JUMP_SPEED: f32 = 8.6;
const SWIM_SPEED: f32 = 3.0;
const GRAVITY: f32 = 28.0;
const MAX_FALL_SPEED: f32 = 60.0;
const EDIT_INTERVAL: Duration = Duration::from_millis(500);

/// What a bot is to do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BotPhase {
    /// The bot stands, and waits for its terrain.
    Loading,
    /// The bot walks, and edits twice a second.
    Playing,
    /// The bot fills its last hole in.
    Finishing,
}

/// One guest that plays by itself.
pub struct Bot {
    game: Game,
    random: Rng,
    view_distance: u32,
    view: Option<Area>,
    body: Body,
    has_landed: bool,
    has_had_view: bool,
    contacts: Contacts,
    heading: Quat,
    rise: f32,
    stepped_at: Duration,
    edit_at: Option<Duration>,
    /// What puts back the block that it dug.
    mending: Option<Edit>,
    /// When each unanswered edit was made.
    unanswered: VecDeque<Duration>,
}

impl Bot {
    /// A bot walks this often, which is as often as a game reports its player's pose. In between, it
    /// only takes in what arrives.
    pub const STRIDE: Duration = Duration::from_millis(50);

    /// A bot that starts in a square of `spread` cells round the origin.
    pub fn new(game: Game, seed: u64, spread: u32, view_distance: u32) -> Self {
        let mut random = Rng::with_seed(seed);
        let [x, z] = [(); 2].map(|()| random.u32(..spread) as i32 - spread as i32 / 2);
        let heights = game.map(GridId::MAIN).bounds().cells();
        let cell = Cell::new(x, 0.clamp(heights.min().y, heights.max().y), z);
        let position = Position { cell, offset: Vec3::new(0.5, 0.0, 0.5) };
        let allowed = game.guest().map_or(0, |guest| guest.limits().view_distance);
        Self {
            game,
            heading: Quat::from_rotation_y(random.f32() * TAU),
            random,
            view_distance: view_distance.min(allowed),
            view: None,
            body: Body::new(position, Vec3::new(0.6, 1.8, 0.6), 0.6),
            has_landed: false,
            has_had_view: false,
            contacts: Contacts::default(),
            rise: 0.0,
            stepped_at: Duration::ZERO,
            edit_at: None,
            mending: None,
            unanswered: VecDeque::new(),
        }
    }

    /// Whether the bot has all the terrain that it has asked for.
    pub fn has_view(&self) -> bool {
        self.has_landed
            && self.view.is_some_and(|view| self.game.map(self.game.own_grid()).holds_area(view))
    }

    /// Whether the bot has filled its holes in, and has had all its answers.
    pub fn is_done(&self) -> bool {
        self.mending.is_none() && self.unanswered.is_empty()
    }

    /// Whether the bot waits for its first terrain or for an answer, and so should not leave what
    /// arrives until its next stride.
    pub fn is_waiting(&self) -> bool {
        !(self.has_had_view && self.unanswered.is_empty())
    }

    /// Takes in what has arrived, and if there is a `phase`, does what belongs to that.
    pub fn step(
        &mut self,
        phase: Option<BotPhase>,
        now: Duration,
        tally: &mut Tally,
    ) -> anyhow::Result<()> {
        let mut frame = Frame::new(now, Duration::ZERO);
        while let Some((grid, prompt)) = frame.poll(&mut self.game, || Duration::ZERO) {
            match (prompt, phase) {
                (Prompt::Event(event), _) => self.note(event, now, tally)?,
                (Prompt::Look, Some(phase)) if grid == self.game.own_grid() => {
                    self.act(phase, now, tally)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn act(&mut self, phase: BotPhase, now: Duration, tally: &mut Tally) -> anyhow::Result<()> {
        let seconds = (now - std::mem::replace(&mut self.stepped_at, now)).as_secs_f32().min(0.1);
        if !self.has_landed {
            self.land();
        } else if phase == BotPhase::Playing {
            tally.cells_walked += self.walk(seconds);
        }
        self.look_around();
        self.has_had_view = self.has_had_view || self.has_view();
        if self.has_landed {
            let pose =
                Pose { position: self.body.position, rotation: self.heading, ..Pose::default() };
            self.game.report_pose(Some(pose), now);
        }
        if let Some(edit) = self.next_edit(phase, now) {
            self.game.edit(self.game.own_grid(), &edit, self.game.peer())?;
            self.unanswered.push_back(now);
        }

        Ok(())
    }

    fn note(&mut self, event: Event, now: Duration, tally: &mut Tally) -> anyhow::Result<()> {
        match event {
            Event::Edited(ref record) | Event::EditRefused(ref record)
                if record.author == self.game.peer() =>
            {
                tally.delays.extend(self.unanswered.pop_front().map(|asked_at| now - asked_at));
                tally.refused_edits += usize::from(matches!(event, Event::EditRefused(_)));
                if tally.delays.len() % 4 == 1 {
                    self.audit(record.edit.cells().min());
                }
            }
            Event::Edited(record) if self.random.u8(..64) == 0 => {
                self.audit(record.edit.cells().min())
            }
            Event::Audited(chunk, is_equal) => {
                tally.checked_chunks += 1;
                if !is_equal {
                    tally.wrong_chunks.push(chunk);
                }
            }
            Event::Placed(position) => {
                (self.body.position, self.view) = (position, None);
                tally.corrections += 1;
            }
            Event::Disconnected(why) => bail!("it was disconnected: {:?}", why.to_string()),
            _ => {}
        }
        Ok(())
    }

    fn audit(&mut self, cell: Cell) {
        self.request(GridRequest::Audit(ChunkPos::of(cell)));
    }

    fn request(&mut self, request: GridRequest) {
        let grid = self.game.own_grid();
        if let Some(guest) = self.game.guest_mut() {
            guest.request(grid, request);
        }
    }

    fn land(&mut self) {
        let (map, cell) = (self.game.map(self.game.own_grid()), &mut self.body.position.cell);
        if map.get(*cell).is_some() {
            cell.y = map.surface_y(cell.x, cell.z).unwrap_or(cell.y);
            self.has_landed = true;
        }
    }

    /// Asks for what a viewer's meshes would need, and so loads the server as a player does.
    fn look_around(&mut self) {
        let anchor = Viewer::anchor(self.body.position.cell, self.view.map(Area::origin));
        let view = Area::around(anchor, self.view_distance).loaded_to_mesh();
        if self.view.replace(view) != Some(view) {
            self.request(GridRequest::Want(vec![view]));
        }
    }

    /// Gives how far it got.
    fn walk(&mut self, seconds: f32) -> f64 {
        let Contacts { floor, wall, fluid, .. } = self.contacts;
        if self.random.f32() < seconds * if wall { 2.0 } else { 0.1 } {
            self.heading = Quat::from_rotation_y(self.random.f32() * TAU);
        }
        self.rise = match (floor || fluid, wall) {
            (true, true) => JUMP_SPEED,
            (true, false) if fluid => SWIM_SPEED,
            (true, false) => 0.0,
            (false, _) => (self.rise - GRAVITY * seconds).max(-MAX_FALL_SPEED),
        };
        let from = self.body.position.point();
        let velocity = (self.heading * Vec3::NEG_Z * WALK_SPEED).with_y(self.rise);
        self.contacts = self.body.slide(self.game.map(self.game.own_grid()), velocity * seconds);
        (self.body.position.point() - from).with_y(0.0).length()
    }

    fn next_edit(&mut self, phase: BotPhase, now: Duration) -> Option<Edit> {
        if phase != BotPhase::Playing {
            return self.mending.take();
        }
        // Each starts at a moment of its own, as people would.
        let due =
            self.edit_at.get_or_insert_with(|| now + EDIT_INTERVAL.mul_f32(self.random.f32()));
        if now < *due {
            return None;
        }
        *due += EDIT_INTERVAL;
        self.mending.take().or_else(|| self.dig())
    }

    /// Digs just behind the bot, so as not to fall in. Blocks with data are left alone, as are those
    /// that a player may not dig or could not put back.
    fn dig(&mut self) -> Option<Edit> {
        let (map, behind) = (
            self.game.map(self.game.own_grid()),
            self.body.position.shifted(self.heading * Vec3::Z * 1.5).cell,
        );
        let is_plain = |&(cell, block): &(Cell, Block)| {
            block != Block::AIR && map.data(cell).is_none() && map.table().is_placeable(block)
        };
        let below = (1..8).map(|depth| behind - Cell::Y * depth);
        let (cell, block) = below.filter_map(|cell| Some((cell, map.get(cell)?))).find(is_plain)?;
        self.mending = Some(Edit::Block { cell, block });
        Some(Edit::Block { cell, block: Block::AIR })
    }
}
