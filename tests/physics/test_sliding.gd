extends "res://tests/support/physical.gd"
## Nothing catches on flat ground, however that is split into shapes.

const SPEEDS: Array[float] = [1.5, 4.0, 9.0]
const SECONDS: int = 5


func test_across_chunk_borders_and_corners() -> void:
	await viewed_world()
	for direction: Vector3 in [Vector3.RIGHT, Vector3.FORWARD, Vector3(1, 0, 1).normalized()]:
		await _cross(Vector3(0.3, 0.0, 0.2), direction)


func test_beside_holes() -> void:
	var world: LoamWorld = await viewed_world()
	for x: int in [-17, -16, -9, -3, 0, 2, 3, 15]:
		world.set_block(Vector3i(x, -1, 6), &"air")
		world.set_block(Vector3i(x + 2, -1, 3), &"air")
	await world.flush()
	await _cross(Vector3(0.0, 0.0, 5.3), Vector3.RIGHT)
	await _cross(Vector3(0.0, 0.0, 5.0), Vector3.LEFT)


func test_between_walls_and_over_materials_and_upper_slabs() -> void:
	var world: LoamWorld = await viewed_world()
	var over: int = LoamWorld.orientation_from_basis(Basis(Vector3.RIGHT, PI))
	for x: int in range(-26, 26):
		var block: StringName = [&"brick", &"glass", &"slab", &"slab", &"sand"][posmod(x, 5)]
		for z: int in [4, 5]:
			world.set_block(Vector3i(x, -1, z), block, over)
		world.set_block(Vector3i(x, x & 1, 6), &"brick")
	await world.flush()
	await _cross(Vector3(0.0, 0.0, 5.3), Vector3.RIGHT)


func test_over_a_floor_of_slabs() -> void:
	var world: LoamWorld = await viewed_world()
	world.fill_box(Vector3i(-26, 0, -3), Vector3i(26, 0, 3), &"slab")
	await world.flush()
	await _cross(Vector3(0.0, 0.5, 0.3), Vector3.RIGHT)


## Drops boxes and balls without friction, and sends each along a line through middle.
func _cross(middle: Vector3, direction: Vector3) -> void:
	var speeds: Dictionary = {}
	var errors: Dictionary = {}
	for speed: float in SPEEDS:
		for shape: Shape3D in [box(), box(Vector3.ONE * 0.4), SphereShape3D.new()]:
			var properties: Dictionary = {
				"position": middle - direction * speed * SECONDS / 2.0 + Vector3.UP,
				"physics_material_override": material(0.0),
				"linear_damp_mode": RigidBody3D.DAMP_MODE_REPLACE,
				"collision_layer": 2,
			}
			speeds[add_shaped(RigidBody3D.new(), shape, properties)] = speed
	await physics_frames(60)
	for body: RigidBody3D in speeds:
		body.linear_velocity = direction * speeds[body]
	for tick: int in 60 * SECONDS:
		await get_tree().physics_frame
		for body: RigidBody3D in speeds:
			var error: float = body.linear_velocity.distance_to(direction * speeds[body])
			errors[body] = maxf(errors.get(body, 0.0), error)
	for body: RigidBody3D in speeds:
		var facts: Array = [body.get_child(0).shape, speeds[body], errors[body]]
		check(errors[body] < 0.3, "%s at %s cells/s was off by %s" % facts)
		body.free()
