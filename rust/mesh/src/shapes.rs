//! Blocks that are drawn one cell at a time: boxes, crosses, models and the edges of fluids.

use glam::{USizeVec3, UVec3, Vec3};
use loam_map::{Aabb, Block, BlockTable, CellShape, Face, MAX_LEVEL, Shape, Transparency};

use crate::data::{Extent, MeshBuilder};
use crate::neighborhood::Neighborhood;
use crate::quad::{CORNERS, Kind, PackedQuad, Paint};
use crate::rows::{PaddedCell, SectionMask, beside, plane_axes};
use crate::shade::{Samples, Shade};
use crate::{Appearances, Octets, Texel};

/// The height of a full fluid that lies open, so that its banks show.
pub const FLUID_BRIM: f32 = 0.875;

/// Draws single cells.
pub(crate) struct ShapeMesher<'a> {
    pub near: &'a Neighborhood<'a>,
    pub opaque: &'a SectionMask,
    pub samples: &'a Samples,
    pub appearances: &'a Appearances,
    /// Which of its type's parts is being drawn, if not the block's own shape.
    pub part: Option<usize>,
}

impl ShapeMesher<'_> {
    /// Adds `block`, which is at `spot`. Of a fluid it leaves out what was merged.
    pub fn add(&self, mesh: &mut MeshBuilder, spot: PaddedCell, block: Block) {
        if mesh.is_full(self.near.table[block].transparency) {
            return;
        }

        let shape = self.shape_at(spot, block);
        self.add_shape(mesh, spot, block, shape.own());
        for (at, part, turn) in shape.parts() {
            let turned = Block::new(block.id(), turn, block.level());
            Self { part: Some(at), ..*self }.add_shape(mesh, spot, turned, &part.shape);
        }
    }

    fn shape_at(&self, spot: PaddedCell, block: Block) -> CellShape<'_> {
        self.near.table.shape_of(block, |face| Some(self.near.block(beside(spot, face))))
    }

    fn add_shape(&self, mesh: &mut MeshBuilder, spot: PaddedCell, block: Block, shape: &Shape) {
        match shape {
            Shape::Boxes(parts) => {
                for part in parts {
                    self.add_box(mesh, spot, block, part.turned(block.orientation()));
                }
            }
            Shape::Cross => self.add_cross(mesh, spot, block),
            Shape::Mesh(_) => self.add_model(mesh, spot, block),
            Shape::Fluid => self.add_fluid(mesh, spot, block),
            Shape::Empty | Shape::Cube | Shape::Parts => {}
        }
    }

    fn add_box(&self, mesh: &mut MeshBuilder, spot: PaddedCell, block: Block, part: Aabb) {
        for face in Face::ALL {
            let next = beside(spot, face);
            let runs_on = self.part.is_none()
                && reaches(part, face.opposite())
                && self.near.block(next) == block;
            let is_hidden = reaches(part, face) && (self.opaque.get(next) || runs_on);
            if !is_hidden && !self.is_inner(spot, block, part, face) {
                self.add_side(mesh, spot, block, part, face);
            }
        }
    }

    /// Whether that side of a see-through block's `part` lies against more of the same, where it would
    /// show as a seam.
    fn is_inner(&self, spot: PaddedCell, block: Block, part: Aabb, face: Face) -> bool {
        let table = self.near.table;
        if table[block].transparency == Transparency::Opaque || table[block].parts.is_empty() {
            return false;
        }
        let beyond = face.normal().as_vec3() / 64.0;
        let [from, to] = [[0, 0], [1, 1]].map(|steps| Self::corner_of(part, face, steps) + beyond);
        let covers = |it: Aabb| it.min.cmple(from).all() && it.max.cmpge(to).all();
        if !reaches(part, face) {
            return self.shape_at(spot, block).boxes().any(covers);
        }
        // Of that block's own neighbours, only those beside this one's are in reach.
        let (next, other) = (beside(spot, face), self.near.block(beside(spot, face)));
        let neighbor = |side| (side != face).then(|| self.near.block(beside(next, side)));
        table.is_same_type(block, other)
            && table
                .shape_of(other, neighbor)
                .boxes()
                .any(|it| covers(it.shifted(face.normal().as_vec3())))
    }

    /// Adds the unmerged faces of a fluid. Its surface slopes to meet its neighbours'. Only a full
    /// cell that lies open stays level, as it must for such cells to merge.
    fn add_fluid(&self, mesh: &mut MeshBuilder, spot: PaddedCell, block: Block) {
        let is_same = |spot| is_same_fluid(self.near.table, block, self.near.block(spot));
        let heights_of = |spot: PaddedCell| {
            let is_sunk = self.is_sunk(spot, block);
            move |corner: PaddedCell| if is_sunk { 1.0 } else { self.corner_height(corner, block) }
        };
        let own = heights_of(spot);
        let mut add = |face: Face, floor: &dyn Fn(PaddedCell) -> f32| {
            self.add_quad(mesh, spot, block, face, face != Face::Top, |steps| {
                let unit = Self::corner_of(Aabb::CELL, face, steps);
                let corner = [spot[0] + unit.x as usize, spot[1], spot[2] + unit.z as usize];
                unit.with_y(if unit.y > 0.0 { own(corner) } else { floor(corner).min(own(corner)) })
            });
        };
        let is_merged = block.level() == MAX_LEVEL && self.near.block(spot) == block;
        if !is_merged && !self.is_sunk(spot, block) {
            add(Face::Top, &|_| 0.0);
        }
        for face in [Face::Bottom].into_iter().chain(Face::SIDES) {
            let next = beside(spot, face);
            if !is_same(next) && !self.opaque.get(next) {
                add(face, &|_| 0.0);
            } else if face != Face::Bottom
                && is_same(next)
                && self.is_sunk(spot, block)
                && !self.is_sunk(next, block)
            {
                add(face, &heights_of(next));
            }
        }
    }

    /// Whether `fluid` fills the cell at `spot` to its top.
    fn is_sunk(&self, spot: PaddedCell, fluid: Block) -> bool {
        let above = beside(spot, Face::Top);
        is_same_fluid(self.near.table, fluid, self.near.block(above))
            || (self.near.block(spot).level() == MAX_LEVEL && self.opaque.get(above))
    }

    /// The height of the surface of `fluid` where the cell at `spot` meets the three before it.
    fn corner_height(&self, [x, y, z]: PaddedCell, fluid: Block) -> f32 {
        let (mut levels, mut count) = (0.0, 0.0);
        for spot in [[x, y, z], [x - 1, y, z], [x, y, z - 1], [x - 1, y, z - 1]] {
            let there = self.near.block(spot);
            if !is_same_fluid(self.near.table, fluid, there) {
                count += f32::from(there == Block::AIR || self.near.table[there].holds_fluid);
            } else if there.level() == MAX_LEVEL || self.is_sunk(spot, fluid) {
                return FLUID_BRIM;
            } else {
                (levels, count) = (levels + f32::from(there.level()), count + 1.0);
            }
        }
        FLUID_BRIM * levels / count.max(1.0) / f32::from(MAX_LEVEL)
    }

    /// Adds a side of `part`, shaded as that patch of a whole face would be.
    fn add_side(
        &self,
        mesh: &mut MeshBuilder,
        spot: PaddedCell,
        block: Block,
        part: Aabb,
        face: Face,
    ) {
        self.add_quad(mesh, spot, block, face, reaches(part, face), |steps| {
            Self::corner_of(part, face, steps)
        });
    }

    /// The corner of a side of `part` that one of [`CORNERS`] names.
    fn corner_of(part: Aabb, face: Face, [along_u, along_v]: [usize; 2]) -> Vec3 {
        let ([u, v], mut corner) =
            (plane_axes(face), if face.is_positive() { part.max } else { part.min });
        corner[u] = [part.min, part.max][along_u][u];
        corner[v] = [part.min, part.max][along_v][v];
        corner
    }

    /// Adds a quad of `block`. If it `is_outer` it is lit by the next cell, and otherwise by its
    /// own.
    fn add_quad(
        &self,
        mesh: &mut MeshBuilder,
        spot: PaddedCell,
        block: Block,
        face: Face,
        is_outer: bool,
        place: impl Fn([usize; 2]) -> Vec3,
    ) {
        let whole = self.samples.corners(if is_outer { beside(spot, face) } else { spot }, face);
        let [u, v] = plane_axes(face);
        let corners = CORNERS.map(place);
        let shades = corners.map(|corner| Shade::between(whole, corner[u], corner[v]));
        let slopes = corners.iter().any(|corner| corner[face.axis()] != corners[0][face.axis()]);
        let paint = self.appearances.of(block, self.part).paint(block, face);
        let extras = [Texel::of_points(corners), Texel::of_shades(shades)];
        self.push(mesh, spot, block, paint.marked(slopes).split_for(shades), extras);
    }

    fn add_cross(&self, mesh: &mut MeshBuilder, spot: PaddedCell, block: Block) {
        // Short of the corners, so that each sheet is one cell wide and its texture is square.
        const NEAR: f32 = 0.5 - std::f32::consts::FRAC_1_SQRT_2 / 2.0;
        const FAR: f32 = 1.0 - NEAR;
        let paint = Paint::plant(self.appearances.of(block, self.part).look(block));
        let turn = block.orientation().matrix();
        let place = turn * scatter(spot);
        for (left_z, right_z) in [(NEAR, FAR), (FAR, NEAR)] {
            let (left, right) = (Vec3::new(NEAR, 0.0, left_z), Vec3::new(FAR, 0.0, right_z));
            let corners = CORNERS.map(|[u, v]| [left, right][u].with_y(1.0 - v as f32));
            let corners = corners.map(|corner| place + turn * (corner - 0.5) + 0.5);
            self.push(
                mesh,
                spot,
                block,
                paint.marked(self.is_slight(block)),
                [Texel::of_points(corners)],
            );
        }
    }

    fn add_model(&self, mesh: &mut MeshBuilder, spot: PaddedCell, block: Block) {
        let (look, turn) =
            (self.appearances.of(block, self.part).look(block), block.orientation().matrix());
        for triangle in self.appearances.of(block, self.part).triangles() {
            // The texture repeats, so whole steps can go, and what is left fits the vertex.
            let whole = triangle.uvs[0].min(triangle.uvs[1]).min(triangle.uvs[2]).floor();
            let corners = [0, 1, 2].map(|corner| {
                Texel::of_model_corner(
                    cell_of(spot).as_vec3() + turn * (triangle.corners[corner] - 0.5) + 0.5,
                    triangle.uvs[corner] - whole,
                    triangle.normals.map(|normals| turn * normals[corner]),
                )
            });
            let paint = Paint::model(triangle.look.unwrap_or(look));
            self.push(mesh, spot, block, paint.marked(self.is_slight(block)), corners);
        }
    }

    /// Whether nobody would miss `block` from afar.
    fn is_slight(&self, block: Block) -> bool {
        let kind = &self.near.table[block];
        !kind.solid && kind.light == [0; 3] && self.appearances.overhang(block) == 0.0
    }

    fn push<const N: usize>(
        &self,
        mesh: &mut MeshBuilder,
        spot: PaddedCell,
        block: Block,
        paint: Paint,
        extras: [Texel; N],
    ) {
        let values = [mesh.push_extras(extras), self.samples.levels(spot), 0];
        let quad = PackedQuad::new(Kind::Shaped, cell_of(spot), [1, 1], paint, values);
        let cell = cell_of(spot).as_ivec3();
        let mut extent = Extent::of_cells(cell, cell, paint.face().unwrap_or(Face::Top));
        if self.appearances.overhang(block) > 0.0 {
            extent.octets = Octets::ALL;
        }
        mesh.push(self.near.table[block].transparency, quad, extent, self.appearances);
    }
}

/// Whether `other` is or holds the fluid that `fluid` is, or a spring of it.
pub(crate) fn is_same_fluid(table: &BlockTable, fluid: Block, other: Block) -> bool {
    let other = table.holders().fluid_in(other);
    fluid.id() == other.id()
        || (other != Block::AIR && table[fluid].fluid_name() == table[other].fluid_name())
}

/// Whether `part` touches that side of its cell.
fn reaches(part: Aabb, face: Face) -> bool {
    if face.is_positive() { part.max[face.axis()] >= 1.0 } else { part.min[face.axis()] <= 0.0 }
}

/// A nudge within the cell, so that a meadow does not grow in rows. It ignores Y, so that a stack
/// of crosses stays one plant.
fn scatter([x, _, z]: PaddedCell) -> Vec3 {
    let hash = ((x * 64 + z) as u32).wrapping_mul(0x9e37_79b9);
    let [.., across, along] = (hash ^ hash >> 15).wrapping_mul(0x85eb_ca6b).to_le_bytes();
    (Vec3::new(across.into(), 127.5, along.into()) - 127.5) / 127.5 * 0.22
}

fn cell_of(spot: PaddedCell) -> UVec3 {
    USizeVec3::from(spot).as_uvec3() - 1
}
