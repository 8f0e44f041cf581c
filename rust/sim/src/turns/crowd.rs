//! The mobiles and players of a snapshot by place, for finding those that touch one in bounded time.

use std::sync::{Arc, Mutex, OnceLock};

use glam::Vec3;
use loam_map::{Cell, ColumnPos, Position, Random};
use loam_objects::{Impulse, Kind, Object, ObjectId, Walk};
use rustc_hash::FxHashMap;

use crate::objects::ObjectType;
use crate::snapshot::Snapshot;

/// A column's side, in cells. It is cut into as many rows along X.
const SIDE: usize = 16;
/// Of a row with more in range, only an even sample of so many is looked at. So a heap of any size
/// costs each of its members no more than a throng does.
const MAX_PER_ROW: usize = 12;

/// A snapshot's index. Each column is sorted by the first job that needs it.
#[derive(Default)]
pub(crate) struct Crowd(Mutex<FxHashMap<ColumnPos, Arc<OnceLock<Column>>>>);

/// One job's way into the [`Crowd`], which remembers the last few columns.
pub(super) struct CrowdReader<'a> {
    pub snapshot: &'a Snapshot,
    /// The greatest [extent](Member::extent) of any type.
    widest: f32,
    /// No column shares a slot with one that it touches.
    recent: [Option<(ColumnPos, Arc<OnceLock<Column>>)>; 16],
}

/// What others need to know of a mobile or a player.
pub(super) struct Member {
    pub id: ObjectId,
    /// Where its feet are, from the lowest corner of the column at height 0.
    feet: Vec3,
    pub size: Vec3,
    /// The radius of the room that it keeps. At 0 it pushes nobody.
    pub radius: f32,
    /// What it is making for, by [`errand_of`], if it is walking.
    pub errand: Option<u32>,
    /// Whether it rests, and would give way if it were woken.
    pub is_dozing: bool,
    pub is_player: bool,
    /// Whether thrown objects stop at it.
    pub collides: bool,
    /// Whether it is thrown itself.
    pub is_thrown: bool,
}

#[derive(Default)]
struct Column {
    /// The members, sorted by row, then by X, then by number.
    members: Vec<Member>,
    /// Where each row begins in `members`, and where the last ends.
    rows: [u32; SIDE + 1],
    /// The greatest extent of any member.
    widest: f32,
}

impl<'a> CrowdReader<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let kinds = snapshot.inputs.objects.types.values().filter(|it| it.kind == Kind::Mobile);
        let extent = |it: &ObjectType| half_width(it.agent.bounded_size()) * it.separation.max(1.0);
        // Players need no type.
        let widest = kinds.map(extent).fold(extent(&ObjectType::default()), f32::max);
        Self { snapshot, widest, recent: Default::default() }
    }

    /// Whether it is soon seen that no member reaches to within `reach` of `object` along X and Z. Where
    /// objects are few, this look at each costs less than sorting their columns.
    #[inline]
    pub fn is_alone(&self, object: &Object, reach: f32) -> bool {
        const MAX_LOOKED_AT: usize = 24;
        let (center, reach) = (object.motion.position, reach + self.widest);
        let is_apart = |other: &Object| {
            let Position { cell, offset } = other.motion.position;
            let way = (cell.wrapping_sub(center.cell)).as_vec3() + offset - center.offset;
            other.id == object.id || way.x.abs().max(way.z.abs()) > reach
        };
        columns_within(center, reach).all(|column| {
            let mut others = self.snapshot.objects.loaded().in_column(column);
            others.len() <= MAX_LOOKED_AT && others.all(is_apart)
        })
    }

    /// Shows `visit` the members that may reach to within `reach` of `center` along X and Z, each with
    /// the way from there to its feet. In a heap, `seed` picks which.
    #[inline]
    pub fn near(
        &mut self,
        center: Position,
        reach: f32,
        seed: u64,
        mut visit: impl FnMut(&Member, Vec3),
    ) {
        for position in columns_within(center, reach + self.widest) {
            let column = self.column(position);
            if column.members.is_empty() {
                continue;
            }
            let own = (center.cell - corner_of(position)).as_vec3() + center.offset;
            let reach = reach + column.widest;
            for row in row_of(own.z - reach)..=row_of(own.z + reach) {
                let row = &column.members[column.rows[row] as usize..column.rows[row + 1] as usize];
                let row = &row[row.partition_point(|it| it.feet.x < own.x - reach)..];
                let is_in_range = |it: &&Member| it.feet.x <= own.x + reach;
                if row.get(MAX_PER_ROW).filter(is_in_range).is_none() {
                    row.iter().take_while(is_in_range).for_each(|it| visit(it, it.feet - own));
                    continue;
                }
                let row = &row[..row.partition_point(|it| is_in_range(&it))];
                let gap = row.len().div_ceil(MAX_PER_ROW);
                let sample = row.iter().skip(seed as usize % gap).step_by(gap);
                sample.for_each(|it| visit(it, it.feet - own));
            }
        }
    }

    #[inline]
    fn column(&mut self, position: ColumnPos) -> &Column {
        let (snapshot, slot) = (self.snapshot, (position.z & 3) * 4 + (position.x & 3));
        let recent = &mut self.recent[slot as usize];
        recent.take_if(|(known, _)| *known != position);
        let (_, column) = recent.get_or_insert_with(|| {
            let mut all = snapshot.crowd.0.lock().expect("nothing panics while it holds the lock");
            (position, all.entry(position).or_default().clone())
        });
        column.get_or_init(|| Column::of(position, snapshot))
    }
}

impl Column {
    fn of(position: ColumnPos, snapshot: &Snapshot) -> Self {
        // Whether the objects of a column that is not simulated are in memory depends on the disk.
        if snapshot.inputs.active.layers(position).is_none() {
            return Self::default();
        }
        let (types, corner) = (&snapshot.inputs.objects.types, corner_of(position));
        let (mut column, mut last) = (Self::default(), None::<(&Arc<str>, Option<&ObjectType>)>);
        let mobiles =
            || snapshot.objects.in_column(position).filter(|it| it.facts.kind == Kind::Mobile);
        column.members.reserve_exact(mobiles().count());
        for object in mobiles() {
            let name = &object.facts.type_name;
            last.take_if(|(known, _)| *known != name);
            let (_, kind) = *last.get_or_insert_with(|| (name, types.get(name)));
            column.members.extend(Member::of(object, kind, corner));
        }
        // Such floats sort as their bits do.
        column
            .members
            .sort_unstable_by_key(|it| (row_of(it.feet.z), it.feet.x.abs().to_bits(), it.id));
        for member in &column.members {
            column.rows[row_of(member.feet.z) + 1] += 1;
            column.widest = column.widest.max(member.extent());
        }
        (0..SIDE).for_each(|row| column.rows[row + 1] += column.rows[row]);
        column
    }
}

impl Member {
    fn of(object: &Object, kind: Option<&ObjectType>, corner: Cell) -> Option<Self> {
        let Object { id, facts, motion, walk, .. } = object;
        let usual = facts.peer.map(|_| (1.0, true));
        let (separation, collides) = kind.map(|it| (it.separation, it.collides)).or(usual)?;
        Some(Self {
            id: *id,
            feet: (motion.position.cell - corner).as_vec3() + motion.position.offset,
            size: facts.size,
            radius: half_width(facts.size) * separation,
            is_player: facts.peer.is_some(),
            errand: walk.as_ref().map(errand_of),
            is_dozing: motion.is_resting && facts.peer.is_none() && facts.rider.is_none(),
            collides,
            is_thrown: motion.impulse != Impulse::Spent,
        })
    }

    /// How far its box or its room reaches from its middle.
    fn extent(&self) -> f32 {
        self.radius.max(half_width(self.size))
    }
}

/// A number that is the same for all who follow one object, or walk to one cell.
pub(super) fn errand_of(walk: &Walk) -> u32 {
    let random = Random::new(0);
    walk.follow
        .map_or_else(|| random.at_cell(walk.goal), |it| random.keyed(it.target as i64))
        .bits() as u32
}

pub(super) fn half_width(size: Vec3) -> f32 {
    size.x.max(size.z) / 2.0
}

/// The columns that are partly within `reach` of `center` along X and Z.
#[inline]
fn columns_within(center: Position, reach: f32) -> impl Iterator<Item = ColumnPos> {
    // A cast is faster than `floor`, and may only add a column that is not needed.
    let [low, high] = [center.offset - reach - 1.0, center.offset + reach];
    let [first, last] =
        [low, high].map(|it| ColumnPos::of(center.cell.saturating_add(it.as_ivec3())));
    (first.z..last.z + 1).flat_map(move |z| (first.x..last.x + 1).map(move |x| ColumnPos { x, z }))
}

fn corner_of(column: ColumnPos) -> Cell {
    column.chunk(0).origin()
}

fn row_of(z: f32) -> usize {
    (z as usize).min(SIDE - 1)
}
