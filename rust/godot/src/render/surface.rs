//! Handing vertex bytes to the rendering server as they are.
//!
//! `mesh_add_surface` is undocumented and checks no sizes, but it is a hundred times faster than
//! the way through arrays. `tests/render/test_drawing.gd` compares the two.

use godot::classes::RenderingServer;
use godot::classes::rendering_server::{ArrayFormat, PrimitiveType};
use godot::obj::EngineBitfield;
use godot::prelude::*;
use loam_mesh::Surface;

/// Godot reads indices as 16 bits up to this many vertices, and as 32 beyond.
const MAX_SHORT_VERTICES: usize = 1 << 16;
const QUAD: [u32; 6] = [0, 1, 2, 0, 2, 3];

/// Adds surfaces to meshes.
pub struct SurfaceWriter {
    /// The argument of `mesh_add_surface`, filled in again for each surface.
    description: VarDictionary,
    /// The 16-bit indices, which are the same for every surface of quads as far as it goes.
    short_indices: Vec<u8>,
}

impl SurfaceWriter {
    /// A writer whose positions are scaled by `range`. That is the same for all meshes, so that
    /// borders meet exactly.
    pub fn new(range: Aabb) -> Self {
        let format = ArrayFormat::VERTEX
            | ArrayFormat::COLOR
            | ArrayFormat::TEX_UV
            | ArrayFormat::INDEX
            | ArrayFormat::FLAG_COMPRESS_ATTRIBUTES
            | ArrayFormat::FLAG_FORMAT_VERSION_2;
        let short = indices(MAX_SHORT_VERTICES / 4).flat_map(|index| (index as u16).to_le_bytes());
        Self {
            description: vdict! {
                "primitive" => PrimitiveType::TRIANGLES.ord(),
                "format" => format.ord() as i64,
                "aabb" => range,
            },
            short_indices: short.collect(),
        }
    }

    pub fn add(
        &mut self,
        server: &mut RenderingServer,
        mesh: Rid,
        surface: &Surface,
        material: Rid,
    ) {
        let quads = surface.quad_count();
        let index_data: PackedByteArray = if quads * 4 <= MAX_SHORT_VERTICES {
            self.short_indices[..quads * QUAD.len() * 2].into()
        } else {
            indices(quads).flat_map(u32::to_le_bytes).collect::<Vec<u8>>().into()
        };
        self.description.set("vertex_count", quads as i64 * 4);
        self.description.set("vertex_data", &PackedByteArray::from(surface.position_bytes()));
        self.description.set("attribute_data", &PackedByteArray::from(surface.attribute_bytes()));
        self.description.set("index_count", (quads * QUAD.len()) as i64);
        self.description.set("index_data", &index_data);
        self.description.set("material", material);
        server.mesh_add_surface(mesh, &self.description);
    }
}

fn indices(quads: usize) -> impl Iterator<Item = u32> {
    (0..quads as u32).flat_map(|quad| QUAD.map(|corner| quad * 4 + corner))
}
