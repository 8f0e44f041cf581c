//! Blocks and light in, vertex bytes and visibility out.
//!
//! The unit is a section of 2 x 2 x 2 chunks, which becomes at most one draw call for each of the
//! three materials. Meshing is a pure function of snapshots, and knows no graphics API.
//!
//! Read [`mesh_section`] first, `cubes.rs` for the fast path, and `vertex.rs` for the layout that
//! the shader include decodes. [`mesh_tile`] makes the far view in the same layout.

mod appearance;
mod cubes;
mod far;
mod mesher;
mod model;
mod neighborhood;
mod passages;
mod rows;
mod section;
mod shade;
mod shapes;
mod sight;
mod vertex;

pub use appearance::{Appearance, Appearances, Triangle};
pub use far::mesh_tile;
pub use mesher::{MeshData, mesh_section};
pub use model::{draw_portrait, mesh_model};
pub use passages::Passages;
pub use section::{ChunkSet, SectionPos};
pub use sight::Sight;
pub use vertex::{LookId, POSITION_MIN, POSITION_SPAN, Quad, Surface, TILE_POSITION_SPAN};
