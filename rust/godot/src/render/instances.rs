//! A rendering-server instance for each section or tile with anything to draw.

use std::hash::Hash;

use godot::classes::RenderingServer;
use godot::classes::geometry_instance_3d::{GiMode, ShadowCastingSetting};
use godot::classes::rendering_server::{self, InstanceFlags};
use godot::prelude::*;
use loam_map::{Cell, TilePos};
use loam_mesh::{MeshData, POSITION_MIN, POSITION_SPAN, SectionPos, TILE_POSITION_SPAN};
use rustc_hash::FxHashMap;

use super::materials::Materials;
use super::surface::SurfaceWriter;
use crate::convert::{Placement, ToEngine};

/// How many meshes a step frees, unless they pile up. Vulkan frees meshes slowly and at the end of
/// the frame, where no time budget sees it.
const MAX_FREES_PER_STEP: usize = 24;

/// Where and how the instances are drawn.
#[derive(Clone, Copy, PartialEq)]
pub struct DrawTarget {
    /// The scenario to draw in. Invalid while the world is hidden or outside the tree.
    pub scenario: Rid,
    pub placement: Placement,
    pub layers: u32,
    pub shadows: ShadowCastingSetting,
    pub gi_mode: GiMode,
}

#[derive(Clone, Copy, Default)]
pub struct MeshCounts {
    pub meshes: usize,
    pub unoccluded_meshes: usize,
    pub triangles: usize,
}

/// The position of a mesh: that of a section or a tile.
pub trait MeshPosition: Copy + Eq + Hash {
    /// The lowest coordinate of a vertex, and the distance to the highest.
    const RANGE: (f32, f32);

    /// The cell at the mesh's origin, in a world whose lowest Y is `floor`.
    fn mesh_origin(self, floor: i32) -> Cell;
}

impl MeshPosition for SectionPos {
    const RANGE: (f32, f32) = (POSITION_MIN, POSITION_SPAN);

    fn mesh_origin(self, _: i32) -> Cell {
        self.origin()
    }
}

impl MeshPosition for TilePos {
    const RANGE: (f32, f32) = (0.0, TILE_POSITION_SPAN);

    fn mesh_origin(self, floor: i32) -> Cell {
        self.corner(0, 0).with_y(floor)
    }
}

pub struct Instances<P> {
    floor: i32,
    server: Gd<RenderingServer>,
    writer: SurfaceWriter,
    shown: FxHashMap<P, ShownMesh>,
    uploaded: Vec<(P, Option<UploadedMesh>)>,
    unused_meshes: Vec<Rid>,
    materials: Vec<Rid>,
    target: Option<DrawTarget>,
}

struct ShownMesh {
    rid: Rid,
    mesh: UploadedMesh,
    is_visible: bool,
}

struct UploadedMesh {
    rid: Rid,
    /// For each surface, the number of its material.
    materials: Vec<usize>,
    quads: usize,
}

impl<P: MeshPosition> Instances<P> {
    pub fn new(floor: i32) -> Self {
        let (lowest, span) = P::RANGE;
        Self {
            floor,
            server: RenderingServer::singleton(),
            writer: SurfaceWriter::new(Aabb::new(Vector3::splat(lowest), Vector3::splat(span))),
            shown: FxHashMap::default(),
            uploaded: Vec::new(),
            unused_meshes: Vec::new(),
            materials: Vec::new(),
            target: None,
        }
    }

    pub fn place(&mut self, target: DrawTarget) {
        let before = self.target.replace(target);
        for (place, instance) in self.shown.iter().filter(|_| before != Some(target)) {
            target.apply(&mut self.server, instance.rid, place.mesh_origin(self.floor), before);
        }
    }

    pub fn set_materials(&mut self, materials: &[Rid]) {
        if self.materials == materials {
            return;
        }
        self.materials = materials.to_vec();
        let uploaded = self.uploaded.iter().filter_map(|(_, mesh)| mesh.as_ref());
        for mesh in self.shown.values().map(|instance| &instance.mesh).chain(uploaded) {
            for (surface, &number) in (0..).zip(&mesh.materials) {
                let material = *materials.get(number).unwrap_or(&materials[0]);
                self.server.mesh_surface_set_material(mesh.rid, surface, material);
            }
        }
    }

    /// Makes the mesh, which is the slow part, without showing it yet.
    pub fn upload(&mut self, place: P, data: &MeshData, materials: &Materials) {
        let mesh = data.bounds.map(|bounds| {
            let rid = self.server.mesh_create();
            let mut mesh = UploadedMesh { rid, materials: Vec::new(), quads: 0 };
            materials.for_each_surface(data, |number, surface| {
                self.writer.add(&mut self.server, rid, surface, self.materials[number]);
                mesh.materials.push(number);
                mesh.quads += surface.quad_count();
            });
            // With room for plants to sway.
            self.server.mesh_set_custom_aabb(rid, bounds.grown(0.25).to_engine());
            mesh
        });
        self.uploaded.push((place, mesh));
    }

    /// Swaps in all that was uploaded.
    pub fn show_uploaded(&mut self, is_visible: impl Fn(P) -> bool) {
        for (place, mesh) in std::mem::take(&mut self.uploaded) {
            let old = self.shown.remove(&place);
            self.unused_meshes.extend(old.as_ref().map(|old| old.mesh.rid));
            let Some(mesh) = mesh else {
                if let Some(old) = old {
                    self.server.free_rid(old.rid);
                }
                continue;
            };
            let rid = old.map_or_else(|| self.new_instance(place), |old| old.rid);
            let is_visible = is_visible(place);
            self.server.instance_set_base(rid, mesh.rid);
            self.server.instance_set_visible(rid, is_visible);
            self.shown.insert(place, ShownMesh { rid, mesh, is_visible });
        }
    }

    pub fn cull(&mut self, is_visible: impl Fn(P) -> bool) {
        for (&place, instance) in &mut self.shown {
            if is_visible(place) != instance.is_visible {
                instance.is_visible = !instance.is_visible;
                self.server.instance_set_visible(instance.rid, instance.is_visible);
            }
        }
    }

    /// Frees a few unused meshes, and more if they are piling up.
    pub fn free_some(&mut self) {
        let count = MAX_FREES_PER_STEP.max(self.unused_meshes.len() / 16);
        let kept = self.unused_meshes.len().saturating_sub(count);
        self.unused_meshes.drain(kept..).for_each(|mesh| self.server.free_rid(mesh));
    }

    pub fn counts(&self) -> MeshCounts {
        MeshCounts {
            meshes: self.shown.len(),
            unoccluded_meshes: self.shown.values().filter(|instance| instance.is_visible).count(),
            triangles: 2 * self.shown.values().map(|instance| instance.mesh.quads).sum::<usize>(),
        }
    }

    fn new_instance(&mut self, place: P) -> Rid {
        let rid = self.server.instance_create();
        if let Some(target) = self.target {
            target.apply(&mut self.server, rid, place.mesh_origin(self.floor), None);
        }
        rid
    }
}

impl DrawTarget {
    /// Gives the instance at `origin` those of these settings that are not as they were `before`.
    fn apply(
        self,
        server: &mut RenderingServer,
        instance: Rid,
        origin: Cell,
        before: Option<Self>,
    ) {
        server.instance_set_transform(instance, self.placement.transform_at(origin));
        if before.is_none_or(|it| Self { placement: self.placement, ..it } != self) {
            let shadows = rendering_server::ShadowCastingSetting::from_ord(self.shadows.ord());
            server.instance_set_layer_mask(instance, self.layers);
            server.instance_geometry_set_cast_shadows_setting(instance, shadows);
            for (flag, mode) in [
                (InstanceFlags::USE_BAKED_LIGHT, GiMode::STATIC),
                (InstanceFlags::USE_DYNAMIC_GI, GiMode::DYNAMIC),
            ] {
                server.instance_geometry_set_flag(instance, flag, self.gi_mode == mode);
            }
            server.instance_set_scenario(instance, self.scenario);
        }
    }
}

impl<P> Drop for Instances<P> {
    fn drop(&mut self) {
        let shown = self.shown.values().flat_map(|instance| [instance.rid, instance.mesh.rid]);
        let uploaded = self.uploaded.iter().filter_map(|(_, mesh)| Some(mesh.as_ref()?.rid));
        shown
            .chain(uploaded)
            .chain(self.unused_meshes.drain(..))
            .for_each(|rid| self.server.free_rid(rid));
    }
}
