extends SceneTree
## Tries a CharacterBody3D and a RigidBody3D on voxels, under the project's physics engine.

const Case: GDScript = preload("res://tests/support/case.gd")

var _case: Case = Case.new()


func _initialize() -> void:
	root.add_child(_case)
	await process_frame
	var far: Vector3i = Vector3i.RIGHT * 1_000_000
	var world: LoamWorld = _case.flat_world({"position": -Vector3(far), "collision_layer": 3})
	_case.add(LoamViewer.new(), {"view_distance": 32})
	world.fill_box(far + Vector3i(20, 0, -4), far + Vector3i(20, 3, 4), &"brick")
	world.set_block(far + Vector3i(-5, 0, 0), &"slab")
	await world.flush()
	await _walk_across_chunks_into_a_wall(world)
	await _rest_on_a_slab_until_it_is_dug(world, far + Vector3i(-5, 0, 0))

	var engine: String = ProjectSettings.get_setting("physics/3d/physics_engine")
	print("all is well under " + engine if _case.verdict().is_empty() else _case.verdict())
	quit()


func _walk_across_chunks_into_a_wall(world: LoamWorld) -> void:
	var walker: CharacterBody3D = _add(
		CharacterBody3D.new(), CapsuleShape3D.new(), Vector3(-2, 3, 2.5)
	)
	for tick: int in 240:
		await physics_frame
		walker.velocity = Vector3(8.0, walker.velocity.y - 0.5, 0.0)
		walker.move_and_slide()
	_case.near(walker.position, Vector3(19.5, 1.0, 2.5), 0.05)
	_case.check(walker.is_on_floor() and walker.is_on_wall())
	_case.check(walker.get_last_slide_collision().get_collider() == world)


func _rest_on_a_slab_until_it_is_dug(world: LoamWorld, slab: Vector3i) -> void:
	var box: BoxShape3D = BoxShape3D.new()
	box.size = Vector3.ONE * 0.5
	var crate: RigidBody3D = _add(RigidBody3D.new(), box, Vector3(-4.5, 1.5, 0.5))
	await _case.until(crate.is_sleeping, "the crate asleep")
	_case.near(crate.position, Vector3(-4.5, 0.75, 0.5), 0.05)
	world.fill_box(slab + Vector3i(-1, -2, -1), slab + Vector3i(1, 0, 1), &"air")
	await world.flush()
	await _case.physics_frames(180)
	_case.near(crate.position, Vector3(-4.5, -1.75, 0.5), 0.2)


func _add(body: PhysicsBody3D, shape: Shape3D, position: Vector3) -> PhysicsBody3D:
	_case.add(CollisionShape3D.new(), {"shape": shape}, body)
	return _case.add(body, {"position": position, "collision_mask": 2})
