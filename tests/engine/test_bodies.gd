extends "res://tests/support/case.gd"
## LoamBody, and Godot's own bodies under both physics engines.

const GRAVITY: Vector3 = Vector3.DOWN * 30.0


func test_a_body_spawned_before_its_ground_waits_and_lands() -> void:
	var world: LoamWorld = flat_world()
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(0.5, 3.0, 0.5)})
	await _walk(body, Vector3.ZERO, 20)
	equal(
		[body.position, body.velocity, body.is_on_floor()],
		[Vector3(0.5, 3.0, 0.5), Vector3.ZERO, false]
	)
	await world.load_area(Vector3i.ONE * -9, Vector3i.ONE * 9)
	await _walk(body, Vector3.ZERO, 40)
	near(body.position, Vector3(0.5, 0.0, 0.5))
	equal([body.velocity, body.is_on_floor(), body.is_on_wall()], [Vector3.ZERO, true, false])


func test_a_body_does_not_tunnel_at_200_cells_a_second() -> void:
	var world: LoamWorld = await loaded_world()
	world.fill_box(Vector3i(20, 0, -3), Vector3i(20, 5, 3), &"glass")
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(-20.0, 0.0, 0.5)})
	await _walk(body, Vector3.RIGHT * 200.0, 20)
	near(body.position, Vector3(19.7, 0.0, 0.5))
	check(body.is_on_wall())


func test_a_body_climbs_a_slab_while_sliding_along_a_wall() -> void:
	var world: LoamWorld = await loaded_world()
	world.fill_box(Vector3i(-2, 0, 1), Vector3i(9, 3, 1), &"brick")
	world.fill_box(Vector3i(2, 0, 0), Vector3i(9, 0, 0), &"slab")
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(0.5, 0.0, 0.5)})
	await _walk(body, Vector3(6.0, 0.0, 6.0), 40)
	near(body.position, Vector3(4.5, 0.5, 0.7))
	check(body.is_on_wall() and body.is_on_floor())


func test_a_body_gets_out_of_a_block_and_feels_water_and_ceilings() -> void:
	var world: LoamWorld = await loaded_world()
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(0.5, 0.0, 0.5)})
	world.fill_box(Vector3i(-3, 0, -3), Vector3i(3, 0, 3), &"sand")
	world.set_block(Vector3i.UP, &"water")
	world.set_block(Vector3i.UP * 3, &"stone")
	await _walk(body, Vector3.ZERO, 2)
	near(body.position, Vector3(0.5, 1.0, 0.5))
	check(body.is_in_fluid())
	body.velocity.y = 30.0
	await _walk(body, Vector3.ZERO, 1)
	check(body.is_on_ceiling() and not body.is_on_floor())


func test_a_body_walks_true_a_million_cells_out_once_the_world_is_moved_back() -> void:
	var far: Vector3i = Vector3i.RIGHT * 1_000_000
	var world: LoamWorld = flat_world({"position": -Vector3(far)})
	await world.load_area(far - Vector3i.ONE * 9, far + Vector3i.ONE * 9)
	world.set_block(far + Vector3i.RIGHT, &"brick")
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(0.0, 0.0, 0.5)})
	await _walk(body, Vector3.RIGHT * 0.06, 30)
	near(body.position, Vector3(0.03, 0.0, 0.5), 0.00001)
	await _walk(body, Vector3.RIGHT * 6.0, 20)
	near(body.position, Vector3(0.7, 0.0, 0.5), 0.00001)
	equal(world.global_to_cell(body.position), far)


func test_godots_own_bodies_work_with_both_physics_engines() -> void:
	for engine: String in ["GodotPhysics3D", "Jolt Physics"]:
		# The engine is chosen at start-up, so each needs a project of its own.
		var folder: DirAccess = DirAccess.create_temp("loam")
		var project: String = folder.get_current_dir()
		var settings: ConfigFile = ConfigFile.new()
		settings.set_value("", "config_version", 5)
		settings.set_value("physics", "3d/physics_engine", engine)
		equal(settings.save(project.path_join("project.godot")), OK)
		_copy("res://addons/loam", project.path_join("addons/loam"))
		_copy("res://tests/support", project.path_join("tests/support"))
		folder.make_dir(".godot")
		folder.copy(
			"res://.godot/extension_list.cfg", project.path_join(".godot/extension_list.cfg")
		)

		var arguments: PackedStringArray = godot_arguments("physics.gd", [])
		arguments[arguments.find("--path") + 1] = project
		var output: Array = []
		var code: int = OS.execute(
			OS.get_executable_path(),
			PackedStringArray(["--fixed-fps", "60"]) + arguments,
			output,
			true
		)
		check(code == 0 and "all is well under " + engine in output[0], output[0])
		check(not "ERROR" in output[0] and not "WARNING" in output[0], output[0])


## Leaves out the import files, so that this also tries a project which no editor has opened.
func _copy(from: String, to: String) -> void:
	DirAccess.make_dir_recursive_absolute(to)
	for file: String in DirAccess.get_files_at(from):
		if not file.get_extension() in ["import", "uid"]:
			equal(DirAccess.copy_absolute(from.path_join(file), to.path_join(file)), OK)
	for folder: String in DirAccess.get_directories_at(from):
		_copy(from.path_join(folder), to.path_join(folder))


func _walk(body: LoamBody, sideways: Vector3, ticks: int) -> void:
	for tick: int in ticks:
		await get_tree().physics_frame
		body.velocity = sideways + Vector3.UP * body.velocity.y + GRAVITY / 60.0
		body.move_and_slide()
