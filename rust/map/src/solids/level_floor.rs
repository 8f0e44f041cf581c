//! The stretch of level floor that a body is on.

use glam::{IVec2, Vec3, Vec3Swizzles};

use crate::{Aabb, Cell, Map};

/// A floor this far below a body counts, since the body may be on it in a moment.
const REACH: f32 = 0.25;

/// A flat box on as much of the floor under `body` as one rectangle round its middle can cover. Both
/// boxes are relative to `origin`. Only blocks that span their cell are a floor.
pub fn level_floor(map: &Map, origin: Cell, body: Aabb) -> Option<Aabb> {
    let middle = body.center();
    let tops = |column: IVec2, layer: i32| {
        let cell = origin + Cell::new(column.x, layer, column.y);
        let parts =
            map.get(cell).into_iter().flat_map(move |it| map.shape_at(cell, it).collision());
        let spans = |part: &Aabb| part.max.xz() - part.min.xz() == glam::Vec2::ONE;
        parts.filter(spans).map(move |part| layer as f32 + part.max.y)
    };
    let (start, heights) = (middle.xz().floor().as_ivec2(), body.min.y - REACH..middle.y);
    let layers = (heights.start.ceil() as i32 - 1..heights.end.ceil() as i32).rev();
    let top = layers.flat_map(|layer| tops(start, layer)).find(|top| heights.contains(top))?;
    let is_floor = |column| tops(column, top.ceil() as i32 - 1).any(|it| it == top);

    let limits = [body.min, body.max].map(|corner| corner.xz().floor().as_ivec2());
    let grown = |axes: [usize; 2]| {
        let mut corners = [start; 2];
        for (axis, end) in axes.into_iter().flat_map(|axis| [(axis, 0), (axis, 1)]) {
            while corners[end][axis] != limits[end][axis] {
                let mut next = corners[end];
                next[axis] += 2 * end as i32 - 1;
                let is_on_floor =
                    |at| is_floor(if axis == 0 { next.with_y(at) } else { next.with_x(at) });
                if !(corners[0][1 - axis]..=corners[1][1 - axis]).all(is_on_floor) {
                    break;
                }
                corners[end] = next;
            }
        }
        let [min, max] =
            [corners[0], corners[1] + 1].map(|it| Vec3::new(it.x as f32, top, it.y as f32));
        Aabb { min: min.max(body.min).with_y(top), max: max.min(body.max).with_y(top) }
    };
    let area = |floor: &Aabb| (floor.max - floor.min).xz().element_product();
    [[0, 1], [1, 0]].map(grown).into_iter().max_by(|a, b| area(a).total_cmp(&area(b)))
}
