//! Blocks as a mesh that needs no shader of Loam's, and as a small picture.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec3Swizzles, Vec4};
use loam_light::LightMap;
use loam_map::{
    BlockTable, Cell, CellBox, Chunk, Edit, Map, Orientation, Patch, Transparency, WorldBounds,
};

use crate::mesher::mesh;
use crate::neighborhood::Neighborhood;
use crate::{Appearances, ChunkSet, LookId, Quad, SectionPos};

/// The faces of `volume` when it stands alone in the air. `None` if it is taller than a world.
pub fn mesh_model(
    volume: Patch,
    size: Cell,
    table: Arc<BlockTable>,
    appearances: &Appearances,
) -> Option<Vec<Quad>> {
    let cells = CellBox::new(Cell::ZERO, size - 1);
    let mut map = Map::new(WorldBounds::new(-1, size.y).ok()?, table);
    let air = vec![Chunk::AIR; map.bounds().layers().iter().count()];
    cells.grown(1).columns().for_each(|column| map.load(column, air.clone()));
    map.apply(&Edit::Paste {
        volume: Arc::new(volume),
        at: Cell::ZERO,
        turn: Orientation::UPRIGHT,
    });
    let (mut quads, dark) = (Vec::new(), LightMap::default());
    for section in SectionPos::touching(cells) {
        let own = section.chunks().into_iter().filter(|chunk| chunk.cells().overlaps(cells));
        let chunks = own.map(ChunkSet::of).fold(ChunkSet::NONE, ChunkSet::union);
        let mesh = mesh(Neighborhood::new(&map, &dark, section, chunks), appearances, false);
        let moved = |corner| corner + section.origin().as_vec3();
        quads.extend(mesh.quads(1).map(|quad| Quad { corners: quad.corners.map(moved), ..quad }));
    }
    Some(quads)
}

/// A square of `side` pixels with `quads` as seen from above their front, on nothing. `paint` gives
/// the colour of a look at some texture coordinates. All colours are sRGB from 0 to 1, with alpha.
pub fn draw_portrait(
    quads: &[Quad],
    side: usize,
    paint: impl Fn(LookId, Vec2) -> Vec4,
) -> Vec<[u8; 4]> {
    // Each pixel is the mean of four.
    let fine = 2 * side;
    let back = Vec3::new(-1.0, 0.8165, -1.0).normalize();
    let right = Vec3::Y.cross(back).normalize();
    let view =
        |point: Vec3| Vec3::new(point.dot(right), -point.dot(back.cross(right)), point.dot(back));
    // A flower or a torch is not blown up to the size of a whole block.
    let first_cell = CellBox::new(Cell::ZERO, Cell::ONE).cells().map(|corner| corner.as_vec3());
    let corners =
        quads.iter().flat_map(|quad| quad.corners).chain(first_cell).map(|it| view(it).xy());
    let (low, high) = corners
        .fold((Vec2::INFINITY, Vec2::NEG_INFINITY), |(low, high), it| (low.min(it), high.max(it)));
    let scale = fine as f32 / (high - low).max_element();
    let place = |point: Vec3| {
        ((view(point).xy() - low.midpoint(high)) * scale + fine as f32 / 2.0).extend(view(point).z)
    };

    let mut canvas =
        PortraitCanvas { side: fine, pixels: vec![(f32::NEG_INFINITY, Vec4::ZERO); fine * fine] };
    let (blended, solid): (Vec<&Quad>, Vec<&Quad>) =
        quads.iter().partition(|it| it.transparency == Transparency::Blended);
    for quad in
        solid.into_iter().chain(blended.into_iter().filter(|quad| quad.normal.dot(back) > 0.0))
    {
        let light = (quad.normal * quad.normal).dot(Vec3::new(0.66, 1.0, 0.82));
        for triangle in [[0, 1, 2], [0, 2, 3]] {
            canvas.fill(triangle.map(|corner| place(quad.corners[corner])), |weights| {
                let uv = (0..3).map(|it| quad.uvs[triangle[it]] * weights[it]).sum();
                let color = paint(quad.look, uv);
                let alpha = match quad.transparency {
                    Transparency::Opaque => 1.0,
                    Transparency::Cutout => color.w.round(),
                    Transparency::Blended => color.w,
                };
                (color.truncate()
                    * light
                    * weights.dot(triangle.map(|it| quad.openness()[it]).into()))
                .extend(1.0)
                    * alpha
            });
        }
    }
    let pixel = |index: usize| {
        let first = index / side * 2 * fine + index % side * 2;
        let sum: Vec4 =
            [0, 1, fine, fine + 1].iter().map(|step| canvas.pixels[first + step].1).sum();
        ((sum.truncate() / sum.w.max(1e-6)).extend(sum.w / 4.0) * 255.0)
            .round()
            .as_u8vec4()
            .to_array()
    };
    (0..side * side).map(pixel).collect()
}

/// For each pixel, how near it is and its colour times its alpha.
struct PortraitCanvas {
    side: usize,
    pixels: Vec<(f32, Vec4)>,
}

impl PortraitCanvas {
    /// Draws a triangle. `shade` is given the share that each corner has in a pixel.
    fn fill(&mut self, [a, b, c]: [Vec3; 3], shade: impl Fn(Vec3) -> Vec4) {
        let area = (b - a).xy().perp_dot((c - a).xy());
        let [low, high] = [a.min(b).min(c), a.max(b).max(c)]
            .map(|it| it.xy().as_usizevec2().min([self.side - 1; 2].into()));
        for (x, y) in (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| (x, y))) {
            // Off the middle, so that no pixel lies just on an edge.
            let [to_a, to_b, to_c] =
                [a, b, c].map(|corner| corner.xy() - Vec2::new(x as f32 + 0.503, y as f32 + 0.497));
            let weights =
                Vec3::new(to_b.perp_dot(to_c), to_c.perp_dot(to_a), to_a.perp_dot(to_b)) / area;
            let (nearness, (nearest, behind)) =
                (weights.dot(Vec3::new(a.z, b.z, c.z)), &mut self.pixels[y * self.side + x]);
            if area != 0.0 && weights.cmpge(Vec3::ZERO).all() && nearness > *nearest {
                let color = shade(weights);
                *behind = color + *behind * (1.0 - color.w);
                *nearest = if color.w == 1.0 { nearness } else { *nearest };
            }
        }
    }
}
