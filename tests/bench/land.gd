extends "res://tests/bench/bench.gd"
## Generating land from formulas and from Luau, and a large level. Times are those of all threads.

const LANDSCAPE: Array[Vector3i] = [Vector3i(-320, -128, -320), Vector3i(319, 111, 319)]
## Reads each cell of the chunks at the surface, and writes those of the base's top layer.
const EVERY_CELL: String = """
return { generate = function(area, x, y, z)
	for b = y, y + 15 do
		for c = z, z + 15 do
			for a = x, x + 15 do
				if area:get(a, b, c) == "stone" and b == 7 then area:set(a, b, c, "brick") end
			end
		end
	end
end }
"""


func _initialize() -> void:
	Engine.max_fps = 60
	await process_frame
	await _float_islands()
	await _load_landscapes()
	await _run_luau()
	await _build_a_large_level()
	quit()


func _float_islands() -> void:
	var generator: LoamFormulaGenerator = LoamFormulaGenerator.new()
	generator.base = LoamTerrainGenerator.new()
	generator.layers = [LoamLayer.new()]
	var islands: String = "noise3(x, y * 1.6, z, 50, 3) - abs(y - 84) / 60"
	generator.layers[0].where = "min(%s, y - 47, 113 - y)" % islands
	generator.layers[0].surface_block = &"grass"
	generator.layers[0].soil_block = &"dirt"
	var best: float = INF
	for run: int in 3:
		var world: LoamWorld = _world_of(generator)
		var viewer: LoamViewer = LoamViewer.new()
		viewer.far_distance = 0
		world.add_child(viewer)
		var start: float = _cpu_seconds()
		root.add_child(world)
		await world.flush()
		best = minf(best, _cpu_seconds() - start)
		_require(world.copy(Vector3i(0, 80, 0), Vector3i(199, 88, 99)).count(&"grass") > 100)
		world.free()
	_cost("View 256 with floating islands, meshed", best, "CPU s", "godot_voxel*", 10.0)


func _load_landscapes() -> void:
	var peer: Array = ["Luanti*", 2230.0]
	if OS.has_environment("LOAM_BENCH_LUANTI"):
		var text: String = FileAccess.get_file_as_string(OS.get_environment("LOAM_BENCH_LUANTI"))
		peer = ["Luanti", JSON.parse_string(text).generated_chunks_per_second]
	var preset: LoamGenerator = load("res://addons/loam/presets/landscape.tres")
	var rates: Array[float] = [0.0, 0.0]
	for run: int in 6:
		var generator: LoamGenerator = LoamTerrainGenerator.new() if run % 2 else preset
		rates[run % 2] = maxf(rates[run % 2], await _chunks_a_second(generator, LANDSCAPE))
	_rate("Generate and light the landscape preset", rates[0], "/s", peer[0], peer[1])
	_rate("  the default landscape, in the same way", rates[1], "/s", peer[0], peer[1])


func _run_luau() -> void:
	var generator: LoamLuauGenerator = LoamLuauGenerator.new()
	generator.base = LoamFlatGenerator.new()
	generator.base.height = 8
	generator.luau = LoamLuau.new()
	generator.luau.source = EVERY_CELL
	var best: float = 0.0
	for run: int in 3:
		var box: Array[Vector3i] = [Vector3i(-320, 0, -320), Vector3i(319, 15, 319)]
		best = maxf(best, await _chunks_a_second(generator, box, &"brick"))
	_rate("Chunks whose every cell Luau visits", best, "/s")


## Ten million cells of real land, in a world that shows the middle of them.
func _build_a_large_level() -> void:
	var box: Array[Vector3i] = [Vector3i(-200, -40, -200), Vector3i(199, 23, 199)]
	var world: LoamWorld = _world_of(LoamTerrainGenerator.new())
	root.add_child(world)
	await world.load_area(box[0], box[1])
	var level: LoamLevel = LoamLevel.new()
	level.paste(world.copy(box[0], box[1]), box[0])
	world.free()
	var folder: DirAccess = DirAccess.create_temp("level")
	var path: String = folder.get_current_dir().path_join("level.tres")
	ResourceSaver.save(level, path)
	var start: int = Time.get_ticks_usec()
	level = load(path)
	_cost("Load a level of ten million cells", (Time.get_ticks_usec() - start) / 1000.0, "ms")

	world = _world_of(LoamFlatGenerator.new())
	world.built_level = level
	root.add_child(world)
	await world.load_area(Vector3i.ONE * -64, Vector3i.ONE * 64)
	start = Time.get_ticks_usec()
	level.set_block(Vector3i.ZERO, &"lamp")
	world.flush()
	_require(world.get_block(Vector3i.ZERO) == &"lamp")
	_cost(
		"  change a block of it, in its world too", (Time.get_ticks_usec() - start) / 1000.0, "ms"
	)
	start = Time.get_ticks_usec()
	ResourceSaver.save(level, path)
	_cost("  save it", (Time.get_ticks_usec() - start) / 1000.0, "ms")
	_cost("  its file", FileAccess.get_size(path) / 1024.0, "KiB")
	world.free()


## For each CPU second, in a world that is just as high as `box`.
func _chunks_a_second(
	generator: LoamGenerator, box: Array[Vector3i], block: StringName = &"coal_ore"
) -> float:
	var world: LoamWorld = _world_of(generator)
	world.min_y = box[0].y
	world.max_y = box[1].y
	var start: float = _cpu_seconds()
	root.add_child(world)
	_require(await world.load_area(box[0], box[1]) == OK)
	var seconds: float = _cpu_seconds() - start
	_require(world.copy(Vector3i(0, box[0].y, 0), Vector3i(63, 15, 63)).count(block) > 0)
	world.free()
	var size: Vector3i = (box[1] - box[0] + Vector3i.ONE) / 16
	return size.x * size.y * size.z / seconds


func _world_of(generator: LoamGenerator) -> LoamWorld:
	var world: LoamWorld = LoamWorld.new()
	world.generator = generator
	world.frame_budget_msec = 8.0
	return world
