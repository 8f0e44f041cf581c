extends "res://tests/support/together.gd"
## Land from formulas and from Luau: inputs, failures, objects that come once, and the presets.

const PRESETS: String = "res://addons/loam/presets/%s.tres"
const DEN: String = """
return { generate = function(area, x, y, z)
	if x == 0 and y == 0 and z == 0 then
		area:set(-1, 0, 0, "chest")
		area:set_block_data(-1, 0, 0, { gold = 5 })
		area:spawn("bear", vector.create(-2.5, 0, 0.5), { age = 3 })
	end
	if x == 320 and y == 0 then %s end
end }
"""
const NEAR: Array[Vector3i] = [Vector3i(-8, -8, -8), Vector3i(8, 8, 8)]

var _folder: DirAccess = DirAccess.create_temp("land")
var _save: String = _folder.get_current_dir().path_join("land.loam")


func test_a_fast_noise_gives_the_values_that_godot_gives() -> void:
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = 1
	var rounded_otherwise: int = 0
	for trial: int in 72:
		var noise: FastNoiseLite = FastNoiseLite.new()
		var choices: Dictionary = {
			"noise_type": trial % 6,
			"seed": random.randi() - (1 << 31),
			"frequency": random.randf_range(0.005, 0.2),
			"offset": Vector3(random.randf(), random.randf(), random.randf()) * 50.0,
			"fractal_type": trial / 6 % 4,
			"fractal_octaves": random.randi_range(1, 4),
			"fractal_gain": random.randf(),
			"fractal_weighted_strength": random.randf() * (trial % 5 % 2),
			"cellular_distance_function": random.randi() % 4,
			"cellular_return_type": random.randi() % 7,
			"cellular_jitter": random.randf(),
			"domain_warp_enabled": trial >= 36,
			"domain_warp_type": random.randi() % 3,
			"domain_warp_fractal_type": random.randi() % 3,
		}
		for property: String in choices:
			noise.set(property, choices[property])
		var is_solid: bool = trial % 7 % 2 == 0
		var call: String = "it(x, 7, z)" if is_solid else "it(x, z)"
		var generator: LoamFormulaGenerator = _formulas([call + " * 500 - y"], {"it": noise})
		var world: LoamWorld = flat_world({"generator": generator, "min_y": -2000, "max_y": 2000})
		for x: int in range(-70000, 70000, 17011):
			var value: float = (
				noise.get_noise_3d(x, 7, -x) if is_solid else noise.get_noise_2d(x, -x)
			)
			var expected: int = clampi(ceili(value * 500.0), -2000, 2001)
			if world.get_generated_height(x, -x) != expected:
				rounded_otherwise += 1
				var is_simplex: bool = noise.domain_warp_enabled and noise.domain_warp_type < 2
				check(is_solid and is_simplex, "%s at %d" % [choices, x])
		world.free()
	check(rounded_otherwise <= 2, "only a simplex warp in 3D may round otherwise, and seldom")


func test_a_curve_gives_the_values_that_godot_gives() -> void:
	var curve: Curve = Curve.new()
	curve.add_point(Vector2(0.1, 0.2), 0.0, 3.0)
	curve.add_point(Vector2(0.5, 0.9), -2.0, 0.5)
	curve.add_point(Vector2(0.8, 0.0), 1.0, 0.0)
	var generator: LoamFormulaGenerator = _formulas(["it(x / 100) * 200 + 0.5 - y"], {"it": curve})
	var world: LoamWorld = flat_world({"generator": generator})
	for x: int in range(-10, 110):
		equal(world.get_generated_height(x, 0), ceili(curve.sample(x / 100.0) * 200.0 + 0.5))


func test_a_mistake_keeps_the_world_from_opening_and_is_named() -> void:
	var looped: LoamFormulaGenerator = _formulas([])
	looped.base = looped
	var cases: Dictionary = {
		"layers[1].where: there is no": _formulas(["-y", "hill - y"]),
		"layers[0].where gives NaN": _formulas(["sqrt(x)"]),
		"input it is (0, 0)": _formulas([], {"it": Vector2i.ZERO}),
		"is its own": looped,
		"has no luau": LoamLuauGenerator.new(),
	}
	for text: String in cases:
		var world: LoamWorld = flat_world({"generator": cases[text], "auto_open": false})
		check(text in world.get_warnings()[0], str(world.get_warnings()))
		expect_log(text)
		check(world.open() != OK and not world.is_open())
	looped.base = null


func test_land_that_fails_is_not_stored_and_edits_wait_for_it() -> void:
	var far: Vector3i = Vector3i(325, 2, 0)
	var host: LoamNetwork = hosting({"generator": _den("error('oops')"), "save_path": _save})
	var guest: LoamNetwork = await guest_of(host)
	var failures: Array = record(host.world.failed)
	expect_log("generator:8: oops")
	for world: LoamWorld in [guest.world, host.world]:
		equal(await world.load_area(far, far), ERR_CANT_CREATE)
		equal([await world.flush(), world.get_block(far)], [ERR_CANT_CREATE, &""])
		equal(await world.load_area(NEAR[0], NEAR[1]), OK)
		world.release_area(far, far)
		equal(await world.flush(), OK)
	check(failures.size() == 1 and "generator:8: oops" in failures[0][0], str(failures))
	host.world.set_block(far, &"brick")
	guest.leave()
	host.world.close()

	var mended: LoamLuauGenerator = _den("area:set(325, 3, 0, 'lamp')")
	var world: LoamWorld = flat_world({"generator": mended, "save_path": _save})
	equal(await world.load_area(far, far), OK)
	equal([world.get_block(far), world.get_block(far + Vector3i.UP)], [&"brick", &"lamp"])


func test_an_object_and_a_chests_data_come_once_with_or_without_a_save() -> void:
	for path: String in ["", _save]:
		var world: LoamWorld = flat_world({"generator": _den(""), "save_path": path})
		var objects: LoamObjects = _bears(world)
		var spawned: Array = record(objects.spawned)
		await world.load_area(NEAR[0], NEAR[1])
		await until(func() -> bool: return spawned.size() == 1, "the bear")
		equal(spawned[0][0].get_property(&"age"), 3)
		equal(world.get_block_data(Vector3i.LEFT), {"gold": 5})
		spawned[0][0].despawn()
		world.release_area(NEAR[0], NEAR[1])
		await until(func() -> bool: return world.get_block(Vector3i.LEFT) == &"", "it unload")
		if not path.is_empty():
			world.close()
			world.open()
		await world.load_area(NEAR[0], NEAR[1])
		await frames(3)
		equal([spawned.size(), world.get_block_data(Vector3i.LEFT)], [1, {"gold": 5}])
		world.free()


func test_an_object_waits_through_a_reload_for_its_type() -> void:
	var world: LoamWorld = flat_world({"generator": _den(""), "save_path": _save})
	await world.load_area(NEAR[0], NEAR[1])
	world.close()
	var spawned: Array = record(_bears(world).spawned)
	world.open()
	await until(func() -> bool: return spawned.size() == 1, "the bear")
	world.close()
	world.open()
	await world.load_area(NEAR[0], NEAR[1])
	await frames(3)
	equal(spawned.size(), 1)


func test_a_guest_and_luau_know_the_biomes() -> void:
	var host: LoamNetwork = hosting({"generator": load(PRESETS % "landscape"), "seed": 4})
	var guest: LoamWorld = (await guest_of(host)).world
	await guest.load_area(Vector3i.ZERO, Vector3i.ZERO)
	var seen: Dictionary = {}
	for index: int in 1500:
		var cell: Vector3i = Vector3i(index * 37 % 4000 - 2000, 0, index * 211 % 4000 - 2000)
		cell.y = host.world.get_generated_height(cell.x, cell.z) if index % 4 else -50
		seen[host.world.get_biome(cell)] = true
		equal(guest.get_biome(cell), host.world.get_biome(cell))
	check(seen.size() >= 14 and seen.has(&"lush_cave") and not seen.has(&""), str(seen.keys()))
	expect_log("only the host")
	equal(await guest.find_structures(&"village", Vector3i.ZERO, 100), [])

	var script: LoamLuau = LoamLuau.new()
	script.source = """return { tick = function(world)
		local found = world:find_structures("village", 0, 0, 0, 900)[1]
		local biome, height = world:get_biome(9, -50, 9), world:get_generated_height(700, 9)
		world:set_world_data("asked", { biome, height, found })
	end }"""
	add(LoamSimulation.new(), {"luau": script}, host.world)
	await until(func() -> bool: return host.world.get_world_data("asked") != null, "the answers")
	var villages: Array = await host.world.find_structures(&"village", Vector3i.ZERO, 900)
	var asked: Array = host.world.get_world_data("asked")
	equal(StringName(asked[0]), host.world.get_biome(Vector3i(9, -50, 9)))
	equal([asked[1], Vector3i(asked[2])], [host.world.get_generated_height(700, 9), villages[0]])


func test_a_gdscript_generator_asks_its_base_and_keeps_data() -> void:
	var script: GDScript = GDScript.new()
	script.source_code = """extends LoamScriptGenerator
func _generate(volume: LoamVolume, origin: Vector3i, _step: int, _seed: int) -> void:
	var cell: Vector3i = Vector3i(3, get_base_height(3, 3), 3)
	if volume.get_block(cell - origin) != &"":
		var found: Array[Vector3i] = find_base_structures(&"village", cell, 900)
		volume.set_block(cell - origin, &"chest")
		volume.set_block_data(cell - origin, {"biome": get_base_biome(cell), "found": found})
"""
	script.reload()
	var generator: LoamScriptGenerator = script.new()
	generator.base = load(PRESETS % "landscape")
	var world: LoamWorld = await loaded_world({"generator": generator})
	var cell: Vector3i = Vector3i(3, world.get_generated_height(3, 3), 3)
	var found: Array = await world.find_structures(&"village", cell, 900)
	check(not found.is_empty())
	equal(world.get_block_data(cell), {"biome": world.get_biome(cell), "found": found})


func test_each_preset_has_a_dry_start_and_structures() -> void:
	for preset: Array in [["landscape", "village"], ["islands", "shrine"], ["caverns", "dungeon"]]:
		for world_seed: int in 6:
			var generator: LoamGenerator = load(PRESETS % preset[0])
			var world: LoamWorld = flat_world({"generator": generator, "seed": world_seed})
			var start: Vector3i = Vector3i.UP * world.get_generated_height(0, 0)
			await world.load_area(start, start)
			var place: String = "%s %d at %s" % [preset[0], world_seed, start]
			check(start.y >= 0 and start.y < 16 and world.get_fluid(start) == &"", place)
			check(not (await world.find_structures(preset[1], start, 1200)).is_empty(), place)
			world.free()


func test_the_landscapes_water_is_at_rest() -> void:
	var world: LoamWorld = flat_world({"generator": load(PRESETS % "landscape")})
	var box: Array[Vector3i] = [Vector3i(-240, -128, -160), Vector3i(-80, 40, 60)]
	await world.load_area(box[0] - Vector3i.ONE, box[1] + Vector3i.ONE)
	var upstream: int = 0
	var leaks: Array[Vector3i] = []
	for y: int in range(-110, -106) + range(-6, 16):
		for z: int in range(box[0].z, box[1].z):
			for x: int in range(box[0].x, box[1].x):
				var cell: Vector3i = Vector3i(x, y, z)
				if world.get_fluid(cell) == &"":
					continue
				upstream += int(y > 1)
				for way: Vector3i in [
					Vector3i.LEFT, Vector3i.RIGHT, Vector3i.FORWARD, Vector3i.BACK, Vector3i.DOWN
				]:
					if world.get_block(cell + way) in [&"air", &"tall_grass", &"flower"]:
						leaks.append(cell)
	check(upstream > 500, "there is no river: %d" % upstream)
	equal(leaks.slice(0, 5), [] as Array[Vector3i])


func _formulas(wheres: Array, inputs: Dictionary = {}) -> LoamFormulaGenerator:
	var generator: LoamFormulaGenerator = LoamFormulaGenerator.new()
	generator.inputs = inputs
	for where: String in wheres:
		generator.layers.append(LoamLayer.new())
		generator.layers[-1].where = where
	return generator


## A chest and a bear by the origin, and `far_off` at an X of 320.
func _den(far_off: String) -> LoamLuauGenerator:
	var generator: LoamLuauGenerator = LoamLuauGenerator.new()
	generator.base = LoamFlatGenerator.new()
	generator.luau = LoamLuau.new()
	generator.luau.source = DEN % far_off
	generator.margin = 4
	return generator


func _bears(world: LoamWorld) -> LoamObjects:
	var bear: LoamObjectType = LoamObjectType.new()
	bear.name = &"bear"
	return add(LoamObjects.new(), {"types": [bear]}, world)
