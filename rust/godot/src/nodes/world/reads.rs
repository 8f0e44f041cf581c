//! Asking about cells. A read never loads anything.

use godot::prelude::*;
use loam_light::{ChunkLight, Light, MAX_LIGHT, REACH};
use loam_map::{
    Block, Cell, CellBox, ChunkPos, ColumnPos, LocalCell, MAX_EDIT_CELLS, Map, Orientation, Ray,
    RayTargets,
};

use super::LoamWorld;
use crate::convert::{Placement, ToEngine, ToLoam, cell_box};
use crate::failure::{Failure, LogFailure};
use crate::records::LoamHit;
use crate::resources;

#[godot_api(secondary)]
impl LoamWorld {
    /// Returns the block at `cell`, or `&""` if the cell is not loaded or is outside the world.
    #[func]
    fn get_block(&self, cell: Vector3i) -> StringName {
        self.session().map(|it| it.names.of(it.world.map().get(cell.to_loam()))).unwrap_or_default()
    }

    /// Returns how the block at `cell` is turned: 0 to 23, as in `GridMap`. 0 faces -Z.
    #[func]
    fn get_orientation(&self, cell: Vector3i) -> i32 {
        self.block_at(cell).map_or(0, |block| block.orientation().index().into())
    }

    /// Returns the amount of the fluid at `cell`, from 1 to 15 (full), or another block's growth
    /// stage.
    #[func]
    fn get_level(&self, cell: Vector3i) -> i32 {
        self.block_at(cell).map_or(0, |block| block.level().into())
    }

    /// Returns one state of the block at `cell`: a bool, an int or a `String`. Returns null if the
    /// block has no such state, or is not loaded.
    #[func]
    fn get_state(&self, cell: Vector3i, name: StringName) -> Variant {
        let read = |map: &Map, block| {
            map.table()[block].state(&name.to_string()).map(resources::state_variant)
        };
        self.read_block(cell, read).flatten().unwrap_or_default()
    }

    /// Returns all the states of the block at `cell`, by name.
    #[func]
    fn get_states(&self, cell: Vector3i) -> VarDictionary {
        let read = |map: &Map, block| resources::states_dictionary(&map.table()[block].states);
        self.read_block(cell, read).unwrap_or_default()
    }

    /// Returns the fluid in `cell`, alone or in a block that `holds_fluid`, or `&""` if there is
    /// none. `get_level` returns its amount.
    #[func]
    fn get_fluid(&self, cell: Vector3i) -> StringName {
        let fluid = self.read_block(cell, |map, block| map.table().holders().fluid_in(block));
        self.session()
            .map(|it| it.names.of(fluid.filter(|&it| it != Block::AIR)))
            .unwrap_or_default()
    }

    /// Returns the main cell of the block at `cell`. It differs from `cell` only for a block with
    /// `extra_cells`. Keep such a block's data in its main cell.
    #[func]
    fn get_main_cell(&self, cell: Vector3i) -> Vector3i {
        self.read_block(cell, |map, block| map.table().main_cell(cell.to_loam(), block).to_engine())
            .unwrap_or(cell)
    }

    /// Returns the boxes that rays hit in the block at `cell`, as it is turned and connected there.
    /// They are relative to the cell's lowest corner. Use them to draw an outline.
    #[func]
    fn get_block_boxes(&self, cell: Vector3i) -> Array<Aabb> {
        let read = |map: &Map, block| {
            map.shape_at(cell.to_loam(), block).boxes().map(ToEngine::to_engine).collect()
        };
        self.read_block(cell, read).unwrap_or_default()
    }

    /// Returns the sky light at `cell`, 0 to 15, whatever `daylight` is, or 0 if not loaded.
    /// On land that a host has loaded only for its guests, each call works the light out afresh.
    #[func]
    fn get_sky_light(&self, cell: Vector3i) -> i32 {
        self.light_at(cell).sky.into()
    }

    /// Returns the red, green and blue light from blocks at `cell`, each 0 to 15.
    #[func]
    fn get_block_light(&self, cell: Vector3i) -> Vector3i {
        Vector3i::from_array(self.light_at(cell).block.map(i32::from))
    }

    /// Returns the smooth sky and block light at a global `position`, at this time of day and
    /// without Godot's own lights. Unloaded space counts as open sky.
    ///
    /// The colour is in sRGB, and may be over 1 near a lamp. Multiply a `modulate` or a material's
    /// albedo by it. For meshes, a `LoamLit` does this for you.
    #[func]
    fn get_light_color(&self, position: Vector3) -> Color {
        let place =
            Placement::of(&self.base()).position(position).logged("LoamWorld.get_light_color");
        let levels = place.and_then(|it| self.levels_at(it.point())).unwrap_or(glam::Vec4::W);
        let light = self.ambience().light(levels);
        Color::from_rgb(light.x, light.y, light.z).linear_to_srgb()
    }

    /// Returns the Y of the cell above the highest block that dims the sky, such as ground, water
    /// or leaves. Returns `NO_SURFACE` if no such block is loaded.
    #[func]
    fn get_surface_y(&self, x: i32, z: i32) -> i32 {
        self.session().and_then(|it| it.world.map().surface_y(x, z)).unwrap_or(Self::NO_SURFACE)
    }

    /// Returns a hash of the names, states, orientations and levels in a box of up to 268,435,456
    /// cells. Equal content has an equal hash on any peer. Returns 0 if any of the box is not
    /// loaded.
    #[func]
    fn get_area_hash(&self, from: Vector3i, to: Vector3i) -> i64 {
        let cells = cell_box(from, to);
        if cells.volume() > MAX_EDIT_CELLS {
            Failure::out_of_range(format!("{cells} has over {MAX_EDIT_CELLS} cells"))
                .log("LoamWorld.get_area_hash");
            return 0;
        }
        let map = self.session().map(|session| session.world.map());
        let hash = map.and_then(|map| map.hash(cells.intersection(map.bounds().cells())?));
        hash.map_or(0, |hash| hash.max(1) as i64)
    }

    /// Returns the first block that a ray in global space hits, following block shapes. `mask`
    /// combines any of `RAY_SOLID`, `RAY_PASSABLE` and `RAY_FLUID`. Returns null if the ray misses
    /// or reaches unloaded space.
    #[func]
    fn raycast(
        &self,
        origin: Vector3,
        direction: Vector3,
        distance: f64,
        #[opt(default = 3)] mask: i64,
    ) -> Option<Gd<LoamHit>> {
        let placement = Placement::of(&self.base());
        let ray = ray(&placement, origin, direction, distance, mask).logged("LoamWorld.raycast")?;
        let session = self.session()?;
        let hit = ray.cast(&session.world.map())?;
        let point = ray.origin.point() + ray.direction * hit.distance;
        Some(Gd::from_object(LoamHit {
            height: (point.y - f64::from(hit.cell.y)) as f32,
            cell: hit.cell.to_engine(),
            previous_cell: hit.previous_cell.to_engine(),
            normal: hit.normal.to_engine(),
            point: placement.global_point(point),
            distance: hit.distance,
            block: session.names.of(Some(hit.block)),
        }))
    }

    /// Returns the cell that holds a point in global space.
    #[func]
    fn global_to_cell(&self, point: Vector3) -> Vector3i {
        let position =
            Placement::of(&self.base()).position(point).logged("LoamWorld.global_to_cell");
        position.unwrap_or_default().cell.to_engine()
    }

    /// Returns the centre of `cell`, in global space.
    #[func]
    fn cell_to_global(&self, cell: Vector3i) -> Vector3 {
        Placement::of(&self.base()).global_point(cell.to_loam().as_dvec3() + 0.5)
    }

    /// Returns the block orientation, 0 to 23, nearest to a rotation.
    #[func]
    fn orientation_from_basis(basis: Basis) -> i32 {
        if !basis.is_finite() {
            Failure::invalid(format!("{basis} is not finite"))
                .log("LoamWorld.orientation_from_basis");
            return 0;
        }
        Orientation::nearest(basis.to_loam()).index().into()
    }

    /// Returns the rotation of a block orientation, 0 to 23.
    #[func]
    fn orientation_to_basis(orientation: i64) -> Basis {
        let orientation =
            resources::orientation(orientation).logged("LoamWorld.orientation_to_basis");
        orientation.unwrap_or_default().matrix().to_engine()
    }
}

impl LoamWorld {
    #[inline]
    fn block_at(&self, cell: Vector3i) -> Option<Block> {
        self.session()?.world.map().get(cell.to_loam())
    }

    fn read_block<T>(&self, cell: Vector3i, read: impl FnOnce(&Map, Block) -> T) -> Option<T> {
        Some(read(&self.session()?.world.map(), self.block_at(cell)?))
    }

    fn light_at(&self, cell: Vector3i) -> Light {
        let Some(world) = self.session().map(|session| &session.world) else {
            return Light::default();
        };
        let cell = cell.to_loam();
        let lit = world.local().light().get(cell);
        lit.or_else(|| work_out_light(cell, &world.map())).unwrap_or_default()
    }
}

/// The light of a cell that nothing keeps lit, as one that a host has loaded only for its guests. `None`
/// unless all that could shine on it is loaded.
fn work_out_light(cell: Cell, map: &Map) -> Option<Light> {
    if cell.y > map.bounds().cells().max().y {
        return map.column(ColumnPos::of(cell)).map(|_| Light { block: [0; 3], sky: MAX_LIGHT });
    }
    let is_known = map.get(cell).is_some() && map.holds(CellBox::of(cell).grown(REACH));
    is_known.then(|| ChunkLight::of(map, ChunkPos::of(cell)).get(LocalCell::of(cell)))
}

#[inline]
fn ray(
    placement: &Placement,
    origin: Vector3,
    direction: Vector3,
    distance: f64,
    mask: i64,
) -> Result<Ray, Failure> {
    let length = direction.to_loam().as_dvec3().length();
    if !(length.is_finite() && length > 0.0) {
        return Err(Failure::invalid(format!(
            "{direction} is no direction: it must be finite and not zero"
        )));
    }
    if distance.is_nan() || distance < 0.0 {
        return Err(Failure::invalid(format!(
            "{distance} is no distance: it must not be negative"
        )));
    }
    let has = |flag: i32| mask & i64::from(flag) != 0;
    Ok(Ray {
        origin: placement.position(origin)?,
        direction: placement.local_vector(direction) / length,
        distance,
        targets: RayTargets {
            solid: has(LoamWorld::RAY_SOLID),
            passable: has(LoamWorld::RAY_PASSABLE),
            fluid: has(LoamWorld::RAY_FLUID),
        },
    })
}
