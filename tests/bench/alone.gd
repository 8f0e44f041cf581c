extends "res://tests/bench/bench.gd"
## A world of one's own.

const FLIGHT_SPEED: float = 60.0
const FLIGHT_FRAMES: int = 900

var _world: LoamWorld = LoamWorld.new()
var _viewer: LoamViewer = LoamViewer.new()


func _initialize() -> void:
	Engine.max_fps = 60
	await process_frame
	await _show_how_views_grow()
	var cpu: float = await _load(_world, _viewer)
	_cost("Empty scene to all meshed, view 256", cpu, "CPU s", "godot_voxel*", 10.5)
	var counts: Dictionary = _world.get_statistics()
	print("  %d chunks, %d triangles" % [counts.loaded_chunks, counts.triangles])
	_read_and_write()
	_cast_rays()
	await _edit_to_mesh()
	await _fly("Main thread a frame at 60 cells/s, p99")
	_viewer.far_distance = 2048
	await _settle(_world)
	await _fly("The same with a far view of 2,048")
	await _keep_empty_worlds()
	quit()


## The last has ten times the ground of the others. One frame's budget would hide the workers' part.
func _show_how_views_grow() -> void:
	for setting: Vector2i in [Vector2i(256, 1), Vector2i(256, 2), Vector2i(810, 2)]:
		var world: LoamWorld = LoamWorld.new()
		var viewer: LoamViewer = LoamViewer.new()
		viewer.view_distance = setting.x
		world.thread_count = setting.y
		world.frame_budget_msec = 8.0
		var start: int = Time.get_ticks_usec()
		var cpu: float = await _load(world, viewer)
		var seconds: float = (Time.get_ticks_usec() - start) / 1e6
		_cost("Waiting for a view of %d, %d thread(s)" % [setting.x, setting.y], seconds, "s")
		print("  %.2f CPU s" % cpu)
		world.free()


## Gives the CPU seconds that it took.
func _load(world: LoamWorld, viewer: LoamViewer) -> float:
	var cpu: float = _cpu_seconds()
	viewer.position.y = 10.0
	viewer.far_distance = 0
	world.add_child(viewer)
	root.add_child(world)
	await world.flush()
	cpu = _cpu_seconds() - cpu
	var reach: int = viewer.view_distance
	_require(world.is_area_loaded(Vector3i(-reach, -128, 0), Vector3i(reach, 256, 0)))
	_require(world.get_statistics().meshes > reach * reach / 65)
	return cpu


func _read_and_write() -> void:
	var best_read: float = 0.0
	var best_write: float = 0.0
	for block: StringName in [&"brick", &"glass", &"sand", &"planks", &"air"]:
		var start: int = Time.get_ticks_usec()
		for y: int in range(100, 164):
			for z: int in range(64, 128):
				for x: int in range(64, 128):
					_world.set_block(Vector3i(x, y, z), block)
		var middle: int = Time.get_ticks_usec()
		var found: int = 0
		for y: int in range(100, 164):
			for z: int in range(64, 128):
				for x: int in range(64, 128):
					if _world.get_block(Vector3i(x, y, z)) == block:
						found += 1
		best_read = maxf(best_read, float(found) / (Time.get_ticks_usec() - middle))
		best_write = maxf(best_write, float(found) / (middle - start))
		_require(found == 64 * 64 * 64)
	_rate("get_block from GDScript", best_read, "million/s", "godot_voxel*", 6.0)
	_rate("set_block from GDScript", best_write, "million/s", "godot_voxel*", 3.0)


## Each has a simulation and objects, as a game's own would.
func _keep_empty_worlds() -> void:
	const COUNT: int = 100
	var worlds: Node = Node.new()
	root.add_child(worlds)
	var cpu: float = await _cpu_seconds_a_frame()
	for number: int in COUNT:
		var world: LoamWorld = LoamWorld.new()
		world.main_world = _world
		world.world_name = "empty %d" % number
		world.add_child(LoamSimulation.new())
		world.add_child(LoamObjects.new())
		worlds.add_child(world)
		_require(world.is_open())
	cpu = await _cpu_seconds_a_frame() - cpu
	_cost("A world that nobody is in, a frame", cpu * 1e6 / COUNT, "us")
	worlds.free()


func _cpu_seconds_a_frame() -> float:
	const FRAMES: int = 180
	await process_frame
	var start: float = _cpu_seconds()
	for frame: int in FRAMES:
		await process_frame
	return (_cpu_seconds() - start) / FRAMES


func _cast_rays() -> void:
	const COUNT: int = 50_000
	var best: float = 0.0
	var total: float = 0.0
	for run: int in 5:
		total = 0.0
		var start: int = Time.get_ticks_usec()
		for ray: int in COUNT:
			total += (
				_world
				. raycast(Vector3(0.5, 38.0, 0.5), Vector3(sin(ray), -1.5, cos(ray)), 100.0)
				. distance
			)
		best = maxf(best, COUNT * 1e6 / (Time.get_ticks_usec() - start))
	_require(total / COUNT > 38.0)
	_rate("Rays that hit at %.0f cells" % (total / COUNT), best, "/s", "godot_voxel*", 117e3)


func _edit_to_mesh() -> void:
	await _world.flush()
	var worst: int = 0
	for x: int in 40:
		await process_frame
		var triangles: int = _world.get_statistics().triangles
		var start: int = Engine.get_process_frames()
		_world.set_block(Vector3i(x * 2, 30, 3), &"brick")
		while _world.get_statistics().triangles == triangles:
			await process_frame
		worst = maxi(worst, Engine.get_process_frames() - start)
	_cost("Single edit to its mesh submitted, worst", worst, "frames")


func _fly(work: String) -> void:
	var camera: Camera3D = Camera3D.new()
	camera.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
	_viewer.add_child(camera)
	var sun: DirectionalLight3D = DirectionalLight3D.new()
	sun.shadow_enabled = true
	sun.rotation_degrees = Vector3(-50.0, 30.0, 0.0)
	camera.add_child(sun)
	var micros: Array[int] = []
	for frame: int in FLIGHT_FRAMES:
		_viewer.position += Vector3(0.8, 0.0, 0.6) * FLIGHT_SPEED / 60.0
		var below: Vector3i = _world.global_to_cell(_viewer.position)
		_viewer.position.y = lerpf(
			_viewer.position.y, _world.get_surface_y(below.x, below.z) + 12.0, 0.2
		)
		await process_frame
		micros.append(_world.get_statistics().step_usec)
	var ahead: Vector3i = _world.global_to_cell(_viewer.position + Vector3(0.8, 0.0, 0.6) * 220.0)
	_require(_world.is_area_loaded(ahead, ahead))
	micros.sort()
	var p99: float = micros[FLIGHT_FRAMES * 99 / 100] / 1000.0
	_cost(work, p99, "ms", "godot_voxel* budgets", 8.0)
	print(
		(
			"  median %.2f ms, worst %.2f ms"
			% [micros[FLIGHT_FRAMES / 2] / 1000.0, micros[-1] / 1000.0]
		)
	)
