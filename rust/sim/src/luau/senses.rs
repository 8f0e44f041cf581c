//! The functions of `world` that a creature perceives with: rays, and the light of day.

use loam_map::{Ray, RayTargets, Value};
use loam_objects::Object;
use loam_script::{Plain, Vector};
use mlua::{Error, Result as LuaResult};

use super::api::cell;
use super::arguments::Place;
use super::context::Methods;
use super::handle_cache::HandleOf;

/// The longest ray, in cells.
const MAX_DISTANCE: f64 = 256.0;

pub(super) fn add_to_world(world: &Methods) -> LuaResult<()> {
    world.add("get_daylight", |it, ()| Ok(it.snapshot.inputs.daylight))?;
    world.add("get_time_of_day", |it, ()| Ok(it.snapshot.inputs.time_of_day))?;
    world.add("get_light", |it, at| Ok(it.lights.brightness(cell(at)?, &it.snapshot)))?;
    world.add("raycast", |it, (origin, direction, distance, mask): (_, _, _, Option<u8>)| {
        // The bits are those of `LoamWorld`'s `RAY_` constants.
        let [solid, passable, fluid] = [1, 2, 4].map(|bit| mask.unwrap_or(3) & bit != 0);
        let ray = ray(origin, direction, distance, RayTargets { solid, passable, fluid })?;
        let Some(hit) = ray.cast(&it.snapshot.map) else { return Ok(None) };
        Ok(Some(Plain(Value::record([
            ("cell", Value::Vector3i(hit.cell)),
            ("previous_cell", Value::Vector3i(hit.previous_cell)),
            ("normal", Value::Vector3i(hit.normal)),
            ("point", Value::point(ray.origin.point() + ray.direction * hit.distance)),
            ("distance", Value::Float(hit.distance)),
            ("block", it.snapshot.map.table()[hit.block].name.as_str().into()),
        ]))))
    })?;
    world.add("raycast_objects", |it, (origin, direction, distance)| {
        let ray = ray(origin, direction, distance, RayTargets::SOLID)?;
        // A little way in, so that it meets the building that the block belongs to.
        let free = ray.cast(&it.snapshot.map).map_or(ray.distance, |hit| hit.distance + 0.001);
        let (from, own) = (ray.origin.point(), it.own.as_ref().map(|own| own.object.id));
        let is_other = |object: &Object| Some(object.id) != own;
        Ok(it
            .snapshot
            .objects
            .first_along(from, from + ray.direction * free, is_other)
            .map(HandleOf))
    })
}

fn ray(
    Place(origin): Place,
    Vector(direction): Vector,
    distance: f64,
    targets: RayTargets,
) -> LuaResult<Ray> {
    let direction = direction
        .try_normalize()
        .ok_or_else(|| Error::runtime("a ray's direction is finite, and not zero"))?;
    if !(0.0..=MAX_DISTANCE).contains(&distance) {
        return Err(Error::runtime(format!("a ray's distance is 0 to {MAX_DISTANCE} cells")));
    }
    Ok(Ray { origin, direction, distance, targets })
}
