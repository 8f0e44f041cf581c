//! What items look like, in a slot and on the ground.

use godot::classes::base_material_3d::{CullMode, TextureFilter, TextureParam, Transparency};
use godot::classes::node::PhysicsInterpolationMode;
use godot::classes::{
    AtlasTexture, BoxMesh, Mesh, MeshInstance3D, QuadMesh, StandardMaterial3D, Texture2D,
};
use godot::prelude::*;
use rustc_hash::FxHashMap;

use super::LoamItems;
use crate::nodes::world::{LoamWorld, with_session};
use crate::resources::{LoamBlockType, LoamItemType};
use crate::threads::Locked;

const ICON_PIXELS: i64 = 96;
/// In cells: the longest side of a dropped block, and the side of a dropped icon.
const BLOCK_SIDE: f32 = 0.3;
const CARD_SIDE: f32 = 0.55;
/// A dropped icon leans back this far, so that a player looks down on its face from any side.
const CARD_LEAN: f32 = 1.35;

/// The pictures and meshes that have been made, by the resource that each was made from.
#[derive(Default)]
pub(super) struct ItemLooks {
    icons: FxHashMap<Gd<LoamBlockType>, Option<Gd<Texture2D>>>,
    models: FxHashMap<InstanceId, Option<(Gd<Mesh>, Transform3D)>>,
}

impl LoamItems {
    pub(in crate::nodes) fn icon_of(
        mut this: Gd<Self>,
        item: &StringName,
    ) -> Option<Gd<Texture2D>> {
        let own = this.bind().type_named(item).and_then(|kind| kind.locked().icon.clone());
        own.or_else(|| {
            let block = this.bind().block_of(item)?;
            let draw = || icon_of_block(&block);
            this.bind_mut().looks.icons.entry(block.clone()).or_insert_with(draw).clone()
        })
    }

    pub(in crate::nodes) fn title_of(&self, item: &StringName) -> GString {
        let own = self
            .type_named(item)
            .map(|kind| kind.locked().title.clone())
            .filter(|it| !it.is_empty());
        self.base().tr(&StringName::from(&own.unwrap_or_else(|| GString::from(item).capitalize())))
    }

    /// A new node that shows a dropped stack of `item`, if `world` is in a game with items.
    pub(in crate::nodes) fn model_of(
        world: &Gd<LoamWorld>,
        item: &StringName,
    ) -> Option<Gd<Node3D>> {
        let model = Self::ruling(world)?.bind_mut().model(item);
        let mut shown = MeshInstance3D::new_alloc();
        let (mesh, transform) = model.unwrap_or_else(unknown_model);
        shown.set_mesh(&mesh);
        shown.set_transform(transform);
        let mut root = Node3D::new_alloc();
        // It is moved every drawn frame, by an interpolation of its own.
        root.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
        root.add_child(&shown);
        Some(root)
    }

    fn model(&mut self, item: &StringName) -> Option<(Gd<Mesh>, Transform3D)> {
        let (mesh, icon) = self
            .type_named(item)
            .map(|it| (it.locked().mesh.clone(), it.locked().icon.clone()))
            .unwrap_or_default();
        if let Some(mesh) = mesh {
            return Some((mesh, Transform3D::IDENTITY));
        }
        if let Some(icon) = icon {
            return self
                .looks
                .models
                .entry(icon.instance_id())
                .or_insert_with(|| Some(card_of(&icon)))
                .clone();
        }
        let block = self.block_of(item)?;
        let shrunk = || {
            let mesh = LoamBlockType::sample_mesh(&block)?;
            let bounds = mesh.get_aabb();
            let scale = BLOCK_SIDE / bounds.longest_axis_size().max(0.75);
            let foot = Vector3 { y: bounds.position.y, ..bounds.center() };
            Some((
                mesh.upcast(),
                Transform3D::new(Basis::from_scale(Vector3::splat(scale)), -foot * scale),
            ))
        };
        self.looks.models.entry(block.instance_id()).or_insert_with(shrunk).clone()
    }

    fn type_named(&self, name: &StringName) -> Option<Gd<LoamItemType>> {
        self.types.iter_shared().flatten().find(|kind| kind.locked().name == *name)
    }

    /// The type of the block that `item` places.
    fn block_of(&self, item: &StringName) -> Option<Gd<LoamBlockType>> {
        let name = self
            .type_named(item)
            .map(|kind| kind.locked().block.clone())
            .filter(|it| !it.is_empty());
        let name = name.as_ref().unwrap_or(item).to_string();
        with_session(&self.link.resolve(&self.base())?, |it| {
            it.world.shared.catalog.borrow().resource(&name).cloned()
        })?
    }
}

/// A thumbnail, cut to what it shows so that a torch is not lost in its slot.
fn icon_of_block(block: &Gd<LoamBlockType>) -> Option<Gd<Texture2D>> {
    let picture = LoamBlockType::create_thumbnail(block.clone(), ICON_PIXELS)?;
    let used = picture.get_image().map(|image| image.get_used_rect().to_rect2());
    let Some(used) = used.filter(|rect| rect.has_area()) else { return Some(picture.upcast()) };
    let side = Vector2::splat(used.size.x.max(used.size.y));
    let mut icon = AtlasTexture::new_gd();
    icon.set_atlas(&picture);
    icon.set_region(used);
    icon.set_margin(Rect2::new((side - used.size) / 2.0, side - used.size));
    Some(icon.upcast())
}

fn card_of(icon: &Gd<Texture2D>) -> (Gd<Mesh>, Transform3D) {
    let mut material = StandardMaterial3D::new_gd();
    material.set_texture(TextureParam::ALBEDO, icon);
    material.set_transparency(Transparency::ALPHA_SCISSOR);
    material.set_cull_mode(CullMode::DISABLED);
    material.set_texture_filter(TextureFilter::NEAREST);
    material.set_specular(0.0);
    let mut card = QuadMesh::new_gd();
    card.set_size(Vector2::splat(CARD_SIDE));
    card.set_material(&material);
    let lift = Vector3::UP * (CARD_SIDE / 2.0 * CARD_LEAN.cos() + 0.02);
    (card.upcast(), Transform3D::new(Basis::from_axis_angle(Vector3::RIGHT, -CARD_LEAN), lift))
}

/// A plain little box, for an item that has no look or that the game no longer has.
fn unknown_model() -> (Gd<Mesh>, Transform3D) {
    let mut cube = BoxMesh::new_gd();
    cube.set_size(Vector3::splat(BLOCK_SIDE));
    cube.set_material(&StandardMaterial3D::new_gd());
    (cube.upcast(), Transform3D::IDENTITY.translated(Vector3::UP * BLOCK_SIDE / 2.0))
}
