//! From a scene graph to where each of its models stands.

use dot_vox::{Dict, DotVoxData, SceneNode};
use glam::{IVec3, UVec3};
use loam_map::Cell;
use rustc_hash::{FxHashMap, FxHashSet};

use super::listing::ChunkListing;
use crate::error::{FormatError, damaged};

/// The most nodes that are visited. Groups may be shared, so a small graph can have any number of
/// ways through it.
const MAX_VISITS: usize = 1 << 20;
/// How far from the origin anything may be moved.
const MAX_SHIFT: i32 = 1 << 20;

/// A model, placed once in the scene.
pub(super) struct PlacedModel {
    pub model: usize,
    /// The cell corner that the model turns about.
    pivot: IVec3,
    transform: Transform,
}

/// A turn and a shift in the file's axes, where Z is up. The turn may mirror.
#[derive(Clone, Copy)]
struct Transform {
    rows: [IVec3; 3],
    shift: IVec3,
}

/// The scene's visible models, in the order that they are drawn.
pub(super) fn instances(
    file: &DotVoxData,
    listing: &ChunkListing,
) -> Result<Vec<PlacedModel>, FormatError> {
    let instance = |model: u32, transform| {
        let size = file
            .models
            .get(model as usize)
            .ok_or_else(|| damaged(format!("it has no model {model}")))?
            .size;
        let pivot = (UVec3::new(size.x, size.y, size.z).min(UVec3::splat(1 << 16)) / 2).as_ivec3();
        Ok(PlacedModel { model: model as usize, pivot, transform })
    };
    // Without a graph, any further models are the frames of an animation.
    if file.scenes.is_empty() {
        return file.models.first().map(|_| instance(0, Transform::IDENTITY)).into_iter().collect();
    }
    let nodes: FxHashMap<u32, &SceneNode> =
        listing.nodes.iter().copied().zip(&file.scenes).collect();
    let layers = listing.layers.iter().zip(&file.layers);
    let hidden: FxHashSet<u32> =
        layers.filter(|(_, layer)| is_hidden(&layer.attributes)).map(|(&id, _)| id).collect();
    let (mut open, mut found, mut visits) = (vec![(0, 0, Transform::IDENTITY)], Vec::new(), 0);
    while let Some((id, depth, transform)) = open.pop() {
        if depth > nodes.len() {
            return Err(damaged("its scene graph has a cycle"));
        }
        let before = open.len();
        match nodes.get(&id).ok_or_else(|| damaged(format!("its scene graph has no node {id}")))? {
            SceneNode::Transform { attributes, layer_id, .. }
                if is_hidden(attributes) || hidden.contains(layer_id) => {}
            SceneNode::Transform { frames, child, .. } => {
                let own = frames
                    .first()
                    .map_or(Some(Transform::IDENTITY), |frame| Transform::of(&frame.attributes));
                let both = own.and_then(|own| transform.after(own));
                open.push((
                    *child,
                    depth + 1,
                    both.ok_or_else(|| {
                        damaged(format!("node {id} has an impossible turn or place"))
                    })?,
                ));
            }
            SceneNode::Group { children, .. } => {
                open.extend(children.iter().rev().map(|&child| (child, depth + 1, transform)))
            }
            SceneNode::Shape { models, .. } => {
                found.extend(models.first().map(|it| instance(it.model_id, transform)).transpose()?)
            }
        }
        visits += open.len() - before;
        if visits > MAX_VISITS {
            return Err(FormatError::TooLarge(format!(
                "its scene graph unfolds into over {MAX_VISITS} nodes"
            )));
        }
    }
    Ok(found)
}

impl PlacedModel {
    /// Where a voxel of its model ends up, with Y up.
    pub fn cell_of(&self, voxel: IVec3) -> Cell {
        // In half cells, so that it is the voxel's middle that turns.
        let middle = self.transform.turn((voxel - self.pivot) * 2 + 1) + self.transform.shift * 2;
        Cell::new(middle.x, middle.z, -middle.y) >> 1
    }
}

impl Transform {
    const IDENTITY: Self = Self { rows: IVec3::AXES, shift: IVec3::ZERO };

    /// Reads a node's transform. A turn is a byte: two bits each for where the first two rows have
    /// their one, and then a sign for each row.
    fn of(frame: &Dict) -> Option<Self> {
        let bits: usize = frame.get("_r").map_or(Some(4), |text| text.trim().parse().ok())?;
        let [first, second] = [bits & 3, bits >> 2 & 3];
        if first == 3 || second == 3 || first == second {
            return None;
        }
        let row = |row: usize| {
            IVec3::AXES[[first, second, 3 - first - second][row]]
                * (1 - 2 * (bits >> (4 + row) & 1) as i32)
        };
        let shift: Vec<i32> = frame
            .get("_t")
            .map_or("0 0 0", |it| it)
            .split_whitespace()
            .map(|it| it.parse().ok())
            .collect::<Option<_>>()?;
        let shift = IVec3::from_array(shift.try_into().ok()?);
        Self { rows: std::array::from_fn(row), shift }.within_reach()
    }

    fn after(self, inner: Self) -> Option<Self> {
        let rows = self
            .rows
            .map(|row| inner.rows[0] * row.x + inner.rows[1] * row.y + inner.rows[2] * row.z);
        Self { rows, shift: self.turn(inner.shift) + self.shift }.within_reach()
    }

    fn within_reach(self) -> Option<Self> {
        self.shift.to_array().iter().all(|it| (-MAX_SHIFT..=MAX_SHIFT).contains(it)).then_some(self)
    }

    fn turn(&self, vector: IVec3) -> IVec3 {
        self.rows.map(|row| row.dot(vector)).into()
    }
}

fn is_hidden(attributes: &Dict) -> bool {
    attributes.get("_hidden").is_some_and(|it| it == "1")
}
