extends "res://tests/support/together.gd"
## Levels: as resources, in worlds, for guests, and in saves across a game's updates.

const CHEST: Vector3i = Vector3i(3, 0, 3)
const NEAR: Array[Vector3i] = [Vector3i(-32, -32, -32), Vector3i(31, 31, 31)]
const SCRIPT: String = """extends LoamScriptGenerator
func _generate(volume: LoamVolume, origin: Vector3i, _step: int, _world_seed: int) -> void:
	if origin.y == -16:
		volume.fill_box(Vector3i.ZERO, Vector3i.ONE * 15, &"brick")
"""

var _folder: DirAccess = DirAccess.create_temp("level")
var _save_path: String = _folder.get_current_dir().path_join("w.loam")


func test_a_level_has_a_volumes_getters_and_setters() -> void:
	var level: LoamLevel = LoamLevel.new()
	var far: Vector3i = Vector3i(-4_000_000, 200, 4_000_000)
	equal(level.get_bounds(), AABB())
	equal(level.set_block(far, &"furnace", 10), OK)
	level.set_block_data(far, {"coal": 2})
	level.set_state(far, &"lit", true)
	level.set_level(far, 3)
	var found: Array = [level.get_block(far), level.get_orientation(far), level.get_level(far)]
	equal(found, [&"furnace", 10, 3])
	equal([level.get_states(far), level.get_block_data(far)], [{"lit": true}, {"coal": 2}])
	level.rename(&"furnace", &"chest[@fluid=water]")
	equal([level.get_fluid(far), level.get_block_data(far)], [&"water", {"coal": 2}])
	level.erase(Vector3i.MIN, Vector3i.MAX)
	level.fill_box(Vector3i(-3, 0, 0), Vector3i(20, 1, 2), &"stone")
	level.set_block(Vector3i.ZERO, &"")
	equal(
		[level.count(&"stone"), level.get_bounds()],
		[143, AABB(Vector3(-3, 0, 0), Vector3(24, 2, 3))]
	)
	equal(Array(level.get_block_names()), ["stone"])
	equal(level.copy(Vector3i.ZERO, Vector3i.RIGHT).count(&""), 1)
	expect_log("has no block to keep data with")
	equal(level.set_block_data(Vector3i.ZERO, {"a": 1}), ERR_PARAMETER_RANGE_ERROR)
	expect_log("outside any world")
	equal(level.set_block(Vector3i.MAX, &"stone"), ERR_PARAMETER_RANGE_ERROR)


func test_one_block_changes_one_line_of_a_file_that_is_small() -> void:
	var level: LoamLevel = LoamLevel.new()
	level.fill_box(Vector3i.ZERO, Vector3i(399, 63, 399), &"stone")
	var path: String = _folder.get_current_dir().path_join("level.tres")
	ResourceSaver.save(level, path)
	var before: PackedStringArray = FileAccess.get_file_as_string(path).split("\n")
	check(FileAccess.get_size(path) < 500_000)
	level = load(path)
	equal(level.count(&"stone"), 10_240_000)
	level.set_block(Vector3i(77, 7, 7), &"lamp")
	ResourceSaver.save(level, path)
	var after: PackedStringArray = FileAccess.get_file_as_string(path).split("\n")
	equal(
		range(after.size()).filter(func(at: int) -> bool: return before[at] != after[at]).size(), 1
	)


func test_a_level_in_the_released_format_opens() -> void:
	var level: LoamLevel = load("res://tests/formats/level_1.tres")
	equal([level.count(&"planks"), level.get_block_data(CHEST)], [75, {"gold": 5}])
	equal([level.get_orientation(Vector3i(-20, 0, 0)), level.spawns[0].type_name], [16, &"cat"])


func test_a_damaged_or_newer_level_is_kept_and_takes_nothing_from_a_save() -> void:
	var level: LoamLevel = LoamLevel.new()
	for stored: Dictionary in [
		{"format": 2}, {"format": 1, "chunks": {Vector3i.ZERO: PackedByteArray([1, 2])}}
	]:
		var cause: String = "needs a newer Loam" if stored.format == 2 else "is damaged"
		for call: int in 3:
			expect_log(cause)
		level._stored = stored
		check(level.set_block(CHEST, &"stone") != OK and level._stored == stored)
		check(not flat_world({"built_level": level, "save_path": _save_path}).is_open())


func test_a_level_lies_over_any_land_and_the_world_follows_it() -> void:
	var level: LoamLevel = _hut()
	level.set_block(Vector3i(0, -1, 9), &"air")
	level.set_block(Vector3i(9, 15, 9), &"door")
	level.set_block(Vector3i(9, 0, 9), &"#102030")
	for generator: LoamGenerator in [
		LoamFlatGenerator.new(), LoamTerrainGenerator.new(), _scripted()
	]:
		var world: LoamWorld = await _open(level, {"generator": generator, "save_path": ""})
		var cells: Array = [CHEST, Vector3i(0, -1, 9), Vector3i(9, 16, 9), Vector3i(9, 0, 9)]
		equal(cells.map(world.get_block), [&"chest", &"air", &"door", &"#102030"])
		equal(world.get_block_data(CHEST), {"gold": 5})
		world.free()

	var world: LoamWorld = await _open(level)
	var drops: Array = record(world.block_data_dropped)
	level.erase(Vector3i(0, -9, 0), Vector3i(9, 15, 9))
	level.set_block(Vector3i(1, 1, 1), &"lamp")
	await world.flush()
	var cells: Array = [CHEST, Vector3i(0, -1, 9), Vector3i(9, 16, 9), Vector3i.ONE]
	equal(cells.map(world.get_block), [&"air", &"stone", &"air", &"lamp"])
	equal([world.get_block_light(Vector3i(1, 2, 1)).x, drops], [14, []])


func test_blocks_that_the_library_lacks_are_named_and_left_out() -> void:
	var level: LoamLevel = _hut()
	level.set_block(Vector3i.DOWN, &"marble")
	expect_log("marble")
	var world: LoamWorld = await _open(level)
	equal([world.get_block(Vector3i.DOWN), world.get_block(CHEST)], [&"stone", &"chest"])
	check("marble" in world.get_warnings()[0])


func test_an_update_reaches_a_save_but_for_what_has_changed_in_play() -> void:
	var level: LoamLevel = _hut()
	level.set_block(Vector3i(5, 0, 5), &"furnace")
	level.set_block(Vector3i(6, 0, 6), &"chest")
	level.set_block_data(Vector3i(6, 0, 6), {"gold": 1})
	var world: LoamWorld = await _open(level)
	world.set_block(Vector3i(0, 1, 0), &"air")
	world.set_block(Vector3i(1, 1, 0), &"glass")
	world.set_block_data(CHEST, {})
	world.set_state(Vector3i(5, 0, 5), &"lit", true)
	world.free()

	level.rename_all({"planks": "brick", "furnace": "lamp"})
	level.set_block_data(CHEST, {"gold": 50})
	level.set_block(Vector3i(6, 0, 6), &"")
	level.set_block(Vector3i(7, -1, 7), &"log")
	var sand: LoamFlatGenerator = LoamFlatGenerator.new()
	sand.block = &"sandstone"
	for visit: int in 2:
		world = flat_world({"built_level": level, "save_path": _save_path, "generator": sand})
		var drops: Array = record(world.block_data_dropped)
		await world.load_area(NEAR[0], NEAR[1])
		var wall: Array = range(3).map(
			func(x: int) -> StringName: return world.get_block(Vector3i(x, 1, 0))
		)
		equal(wall, [&"air", &"glass", &"brick"])
		var cells: Array = [Vector3i(5, 0, 5), Vector3i(6, 0, 6), Vector3i(7, -1, 7)]
		equal(cells.map(world.get_block), [&"furnace", &"air", &"log"])
		equal([world.get_block_data(CHEST), drops], [{}, []])
		world.free()


func test_a_block_of_several_cells_is_kept_or_updated_whole() -> void:
	var doors: Array[Vector3i] = [Vector3i(2, 0, 9), Vector3i(4, 15, 9), Vector3i(6, 15, 9)]
	var beds: Array[Vector3i] = [Vector3i(2, 0, 15), Vector3i(4, 0, 15)]
	var level: LoamLevel = LoamLevel.new()
	for cell: Vector3i in doors + beds:
		level.set_block(cell, &"door" if cell in doors else &"bed")
	var world: LoamWorld = await _open(level)
	var used: Array[Vector3i] = [doors[0], doors[1], beds[0]]
	for cell: Vector3i in used:
		world.set_block_data(cell, {"mine": 99})
	world.free()

	level.set_block(doors[2], &"door", 10)
	level.set_block(doors[1], &"door", 10)
	level.erase(Vector3i.ZERO, Vector3i(9, 0, 15))
	for next: LoamLevel in [level, null, level]:
		world = flat_world({"built_level": next, "save_path": _save_path})
		var drops: Array = record(world.block_data_dropped)
		await world.load_area(NEAR[0], NEAR[1])
		await frames(3)
		var volume: LoamVolume = world.copy(NEAR[0], NEAR[1])
		equal([volume.count(&"door"), volume.count(&"bed"), drops], [3 if next else 2, 1, []])
		equal(volume.count(&"air"), 64 * 64 * 32 - (8 if next else 6))
		equal(used.map(world.get_block_data), [{"mine": 99}, {"mine": 99}, {"mine": 99}])
		equal(world.get_orientation(doors[2] + Vector3i.UP), 10 if next else 0)
		world.free()


func test_a_renamed_type_or_a_lost_state_is_no_change_in_play() -> void:
	var level: LoamLevel = LoamLevel.new()
	for version: int in 3:
		var safe: LoamBlockType = LoamBlockType.new()
		safe.name = &"safe" if version == 0 else &"vault"
		safe.color = Color.GRAY
		safe.aliases = [] if version == 0 else ["safe"]
		safe.states = {"shut": [false, true]} if version < 2 else {}
		var library: LoamLibrary = LoamLibrary.starter()
		library.add_type(safe)
		level.erase(Vector3i.MIN, Vector3i.MAX)
		level.set_block(Vector3i.RIGHT * version, &"safe[shut=true]")
		level.set_block_data(Vector3i.RIGHT * version, {"gold": 5})
		var world: LoamWorld = await _open(level, {"library": library})
		equal(
			[
				world.copy(NEAR[0], NEAR[1]).count(safe.name),
				world.get_block(Vector3i.RIGHT * version)
			],
			[1, safe.name]
		)
		world.free()


func test_air_keeps_no_data() -> void:
	var level: LoamLevel = _hut()
	var volume: LoamVolume = level.copy(CHEST, CHEST)
	volume.rename(&"chest", &"air")
	level.paste(volume, Vector3i.ONE)
	level.rename(&"chest", &"air")
	equal([level.get_block_data(CHEST), level.get_block_data(Vector3i.ONE)], [{}, {}])


func test_a_block_type_that_is_new_since_the_last_tick_is_saved() -> void:
	var world: LoamWorld = await _open(_hut())
	add(LoamSimulation.new(), {"paused": true}, world).step()
	world.set_block(Vector3i.ONE, &"#102030")
	world.free()
	world = await _open(_hut())
	equal(world.get_block(Vector3i.ONE), &"#102030")


func test_a_spawn_is_known_by_its_properties_and_a_removed_one_is_forgotten() -> void:
	var level: LoamLevel = LoamLevel.new()
	var guard: LoamSpawn = _spawn_at(1)
	guard.properties = {"coat": 3}
	var coats: Array = []
	for spawns: Array in [[_spawn_at(1)], [guard, _spawn_at(2)], [], [_spawn_at(9)]]:
		level.spawns = spawns
		coats.append(await _take_cats(level))
	equal(coats, [[2], [3], [], [2]])


func test_a_first_level_reaches_land_that_has_been_played_in() -> void:
	for generator: LoamGenerator in [LoamFlatGenerator.new(), _scripted()]:
		var settings: Dictionary = {
			"generator": generator, "save_path": _save_path + str(generator.get_instance_id())
		}
		var world: LoamWorld = await _open(null, settings)
		world.set_block(Vector3i(1, -1, 1), &"glass")
		world.set_block(Vector3i(900, 0, 0), &"glass")
		world.free()
		var level: LoamLevel = LoamLevel.new()
		level.fill_box(Vector3i(0, -1, 1), Vector3i(20, -1, 1), &"log")
		level.fill_box(Vector3i(900, 0, 0), Vector3i(901, 0, 0), &"log")
		world = await _open(level, settings)
		await world.load_area(Vector3i(900, 0, 0), Vector3i(901, 0, 0))
		var cells: Array = [1, 2, 20].map(func(x: int) -> Vector3i: return Vector3i(x, -1, 1))
		cells += [Vector3i(900, 0, 0), Vector3i(901, 0, 0)]
		equal(cells.map(world.get_block), [&"glass", &"log", &"log", &"glass", &"log"])
		world.free()


func test_without_a_save_what_was_played_outlasts_unloading() -> void:
	var level: LoamLevel = _hut()
	var world: LoamWorld = await _open(level, {"save_path": ""})
	world.set_block_data(CHEST, {})
	world.release_area(NEAR[0], NEAR[1])
	await until(func() -> bool: return world.get_block(CHEST) == &"", "the hut unload")
	level.rename(&"planks", &"brick")
	await world.load_area(NEAR[0], NEAR[1])
	equal([world.get_block(Vector3i.UP), world.get_block_data(CHEST)], [&"brick", {}])


func test_each_object_spawns_once_in_a_save_even_if_an_update_moves_it() -> void:
	var level: LoamLevel = _hut()
	var counts: Array = []
	for places: Array in [[1, 5], [1, 5], [1, 9], [9], [9, 1], [9, 1, 20]]:
		level.spawns = places.map(_spawn_at)
		counts.append((await _take_cats(level)).size())
	equal(counts, [2, 0, 0, 0, 0, 1])


func test_a_guest_gets_its_hosts_level_and_changes_to_it() -> void:
	var level: LoamLevel = _hut()
	level.set_block_data(CHEST, {"gold": 5, "_code": 7})
	var host: LoamNetwork = hosting({"built_level": level})
	var guest: LoamNetwork = await guest_of(host)
	guest.world.built_level = LoamLevel.new()
	guest.world.built_level.set_block(Vector3i.ONE, &"glass")
	await guest.world.load_area(FROM, TO)
	equal(
		[guest.world.get_block_data(CHEST), guest.world.get_block(Vector3i.ONE)],
		[{"gold": 5}, &"air"]
	)
	level.set_block(Vector3i(9, 0, 9), &"door")
	level.set_block_data(CHEST, {})
	await exchange(host, guest)
	equal(
		[guest.world.get_block(Vector3i(9, 1, 9)), guest.world.get_block_data(CHEST)], [&"door", {}]
	)


func _hut() -> LoamLevel:
	var level: LoamLevel = LoamLevel.new()
	level.fill_box(Vector3i.ZERO, Vector3i(24, 2, 0), &"planks")
	level.set_block(CHEST, &"chest")
	level.set_block_data(CHEST, {"gold": 5})
	return level


## Opens the save, and gives the coats of its cats, which it removes.
func _take_cats(level: LoamLevel) -> Array:
	var world: LoamWorld = flat_world({"built_level": level, "save_path": _save_path})
	var type: LoamObjectType = LoamObjectType.new()
	type.name = &"cat"
	var objects: LoamObjects = add(LoamObjects.new(), {"types": [type]}, world)
	await world.load_area(NEAR[0], NEAR[1])
	await frames(2)
	var coats: Array = []
	for cat: LoamObject in objects.find(Vector3.ZERO, 30.0, &"cat"):
		coats.append(cat.get_property(&"coat"))
		cat.despawn()
	world.free()
	return coats


func _spawn_at(x: int) -> LoamSpawn:
	var spawn: LoamSpawn = LoamSpawn.new()
	spawn.type_name = &"cat"
	spawn.position = Vector3(x, 0, 9)
	spawn.properties = {"coat": 2}
	return spawn


func _scripted() -> LoamGenerator:
	var script: GDScript = GDScript.new()
	script.source_code = SCRIPT
	script.reload()
	return script.new()


func _open(level: LoamLevel, properties: Dictionary = {}) -> LoamWorld:
	var world: LoamWorld = flat_world(
		properties.merged({"built_level": level, "save_path": _save_path})
	)
	equal(await world.load_area(NEAR[0], NEAR[1]), OK)
	return world
