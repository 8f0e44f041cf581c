//! Stepping a world once a frame.

use godot::classes::node::{InternalMode, ProcessMode};
use godot::prelude::*;

use super::world::LoamWorld;

/// A hidden child of each `LoamWorld`. Being its own node, it runs while the tree is paused and
/// whatever a script on the world overrides.
#[derive(GodotClass)]
#[class(init, internal, base = Node)]
pub struct LoamHeartbeat {
    base: Base<Node>,
}

#[godot_api]
impl INode for LoamHeartbeat {
    fn process(&mut self, _delta: f64) {
        // Deferred, so that it sees all that scripts did this frame, and so that no borrow is
        // held when it calls them.
        let world = self.base().get_parent().map(|world| world.instance_id());
        let step = move |_: &[&Variant]| world.into_iter().for_each(LoamWorld::step);
        Callable::from_fn("step", step).call_deferred(&[]);
    }
}

impl LoamHeartbeat {
    pub fn add_to(world: &mut Node) {
        let mut heartbeat = Self::new_alloc();
        heartbeat.set_process_mode(ProcessMode::ALWAYS);
        world.add_child_ex(&heartbeat).internal(InternalMode::BACK).done();
    }
}
