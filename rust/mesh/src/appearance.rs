//! Which picture goes on which face of which block.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use loam_map::{Block, Face, Orientation};

use crate::quad::{LookId, MODEL_MIN, Paint};

/// A triangle of a mesh block, clockwise from the front, in the unit cell.
#[derive(Clone, Copy, Debug)]
pub struct Triangle {
    /// The corners, which may stand out of the cell by up to 15 cells.
    pub corners: [Vec3; 3],
    /// The texture coordinates of the corners.
    pub uvs: [Vec2; 3],
    /// The normals of the corners. With none, the triangle is shaded flat.
    pub normals: Option<[Vec3; 3]>,
    /// The triangle's own look, in place of its block's.
    pub look: Option<LookId>,
}

/// How one block type is drawn.
#[derive(Clone, Debug)]
pub struct Appearance {
    /// For each level from 0, and each orientation, the paint of each face as it ends up.
    paints: Vec<[[Paint; 6]; Orientation::COUNT as usize]>,
    triangles: Arc<[Triangle]>,
    /// How each of the type's [parts](loam_map::BlockType::parts) is drawn.
    parts: Vec<Appearance>,
    /// How far the triangles stand out of the cell.
    overhang: f32,
}

/// How the types of a block table are drawn.
#[derive(Clone, Debug, Default)]
pub struct Appearances {
    /// In the table's order.
    types: Vec<Appearance>,
    /// How each look is drawn. One with no entry has the default.
    pub looks: Vec<LookStyle>,
}

/// What a mesh needs to know of a look.
#[derive(Clone, Copy, Debug)]
pub struct LookStyle {
    /// For each transparency, the number of the material that draws it.
    pub materials: [u8; 3],
    /// Whether it is of cut-out cubes whose holes close from afar, and hide the faces behind them.
    pub is_foliage: bool,
}

impl Default for LookStyle {
    fn default() -> Self {
        Self { materials: [0, 1, 2], is_foliage: false }
    }
}

impl Appearance {
    /// `levels` has the looks of the unturned faces, in the order of [`Face::ALL`], for each level
    /// from 0. Its last entry serves for all higher levels. Crosses and meshes use the left face's.
    pub fn new(levels: &[[LookId; 6]], triangles: impl Into<Arc<[Triangle]>>) -> Self {
        let triangles = triangles.into();
        let turned = |looks: &[LookId; 6], orientation: Orientation| {
            let mut paints = [Paint::default(); 6];
            for face in Face::ALL {
                let down = match face {
                    Face::Top => Face::Back,
                    Face::Bottom => Face::Front,
                    _ => Face::Bottom,
                };
                let (facing, down) = (orientation.turn_face(face), orientation.turn_face(down));
                paints[facing as usize] = Paint::projected(looks[face as usize], facing, down);
            }
            paints
        };
        let all_turns = |looks| {
            let mut orientations = Orientation::all();
            std::array::from_fn(|_| turned(looks, orientations.next().unwrap_or_default()))
        };
        let levels = if levels.is_empty() { &[[LookId(0); 6]] } else { levels };
        let corners = triangles.iter().flat_map(|triangle| triangle.corners);
        let overhang = corners.map(|at| (at - 0.5).abs().max_element() - 0.5).fold(0.0, f32::max);
        Self {
            paints: levels.iter().map(all_turns).collect(),
            triangles,
            parts: Vec::new(),
            overhang: overhang.min(-MODEL_MIN),
        }
    }

    /// `look` on every face, at every level.
    pub fn plain(look: LookId) -> Self {
        Self::new(&[[look; 6]], Vec::new())
    }

    /// The appearance with those of its type's parts.
    pub fn with_parts(self, parts: Vec<Self>) -> Self {
        let overhang = parts.iter().map(|part| part.overhang).fold(self.overhang, f32::max);
        Self { parts, overhang, ..self }
    }

    #[inline]
    pub(crate) fn paint(&self, block: Block, face: Face) -> Paint {
        let level = usize::from(block.level()).min(self.paints.len() - 1);
        self.paints[level][usize::from(block.orientation().index())][face as usize]
    }

    /// The look of a block that has no faces as such.
    pub(crate) fn look(&self, block: Block) -> LookId {
        self.paint(block, block.orientation().turn_face(Face::Left)).look()
    }

    pub(crate) fn triangles(&self) -> &[Triangle] {
        &self.triangles
    }
}

impl FromIterator<Appearance> for Appearances {
    fn from_iter<I: IntoIterator<Item = Appearance>>(types: I) -> Self {
        Self { types: types.into_iter().collect(), looks: Vec::new() }
    }
}

impl Appearances {
    #[inline]
    pub(crate) fn style(&self, look: LookId) -> LookStyle {
        self.looks.get(usize::from(look.0)).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn paint(&self, block: Block, face: Face) -> Paint {
        self.of(block, None).paint(block, face)
    }

    /// How `block` is drawn, or that `part` of its type's.
    #[inline]
    pub(crate) fn of(&self, block: Block, part: Option<usize>) -> &Appearance {
        let whole = &self.types[block.id().index()];
        part.and_then(|part| whole.parts.get(part)).unwrap_or(whole)
    }

    pub(crate) fn overhang(&self, block: Block) -> f32 {
        self.types[block.id().index()].overhang
    }
}
