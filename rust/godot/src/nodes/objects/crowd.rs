//! Drawing all of one type at once.

use godot::classes::multi_mesh::TransformFormat;
use godot::classes::node::{InternalMode, PhysicsInterpolationMode};
use godot::classes::{Mesh, MultiMesh, MultiMeshInstance3D};
use godot::prelude::*;

use crate::nodes::world_link::Weak;

/// A transform, and a colour.
const FLOATS_EACH: usize = 16;

/// The instances of one frame, in global space, and the node that draws them.
#[derive(Default)]
pub(super) struct Crowd {
    node: Weak<MultiMeshInstance3D>,
    floats: Vec<f32>,
}

impl Crowd {
    pub fn add(
        &mut self,
        Transform3D { basis, origin }: Transform3D,
        [red, green, blue]: [f32; 3],
    ) {
        for (row, shift) in basis.rows.into_iter().zip(origin.to_array()) {
            self.floats.extend([row.x, row.y, row.z, shift]);
        }
        self.floats.extend([red, green, blue, 1.0]);
    }

    /// Draws those that were added since the last call. Returns whether there were any.
    pub fn submit(&mut self, mesh: Option<Gd<Mesh>>, parent: &mut Gd<Node3D>) -> bool {
        let count = self.floats.len() / FLOATS_EACH;
        let Some(mesh) = mesh.filter(|_| count > 0) else { return false };
        let Some(mut all) = self.node.get().unwrap_or_else(|| self.start(parent)).get_multimesh()
        else {
            return false;
        };
        if all.get_mesh().as_ref() != Some(&mesh) {
            all.set_mesh(&mesh);
        }
        // A change of size makes its buffer afresh.
        let room = count.next_power_of_two().max(all.get_instance_count() as usize);
        if room != all.get_instance_count() as usize {
            all.set_instance_count(room as i32);
        }
        // The spare ones repeat the first, or they would stretch its bounds to the origin.
        (count..room).for_each(|_| self.floats.extend_from_within(..FLOATS_EACH));
        all.set_visible_instance_count(count as i32);
        all.set_buffer(&PackedFloat32Array::from(&self.floats[..]));
        self.floats.clear();
        true
    }

    fn start(&mut self, parent: &mut Gd<Node3D>) -> Gd<MultiMeshInstance3D> {
        let (mut node, mut all) = (MultiMeshInstance3D::new_alloc(), MultiMesh::new_gd());
        all.set_transform_format(TransformFormat::TRANSFORM_3D);
        all.set_use_colors(true);
        node.set_multimesh(&all);
        node.set_as_top_level(true);
        node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        parent.add_child_ex(&node).internal(InternalMode::BACK).done();
        self.node = Weak::new(Some(&node));
        node
    }
}

impl Drop for Crowd {
    fn drop(&mut self) {
        self.node.get().into_iter().for_each(|mut node| node.queue_free());
    }
}
