extends "res://tests/support/case.gd"
## Saves, and the game's own data.

const DEMO: PackedScene = preload("res://godot-project/main.tscn")
const NEAR: Array[Vector3i] = [Vector3i(-32, -32, -32), Vector3i(31, 31, 31)]
const FAR: Vector3i = Vector3i(5000, 3, 5000)
const FIRST_FORMAT_HASH: int = 7111092301645592073
const CHEST: Dictionary = {"items": [&"torch", 3, 2.5, "é"], Vector3i(1, 2, 3): {"deep": Color.RED}}

var _folder: String = "user://loam tests %d/déjà vu" % OS.get_process_id()
var _path: String = _folder.path_join("my wörld.loam")


class Counter:
	extends LoamScriptGenerator

	var calls: Dictionary = {}

	func _generate(_volume: LoamVolume, origin: Vector3i, _step: int, _world_seed: int) -> void:
		calls[origin] = calls.get(origin, 0) + 1


func _exit_tree() -> void:
	if DirAccess.dir_exists_absolute(_folder):
		for file: String in DirAccess.get_files_at(_folder):
			DirAccess.remove_absolute(_folder.path_join(file))
		DirAccess.remove_absolute(_folder)
		DirAccess.remove_absolute(_folder.get_base_dir())


func test_a_world_comes_back_whole_with_its_library_reordered() -> void:
	var world: LoamWorld = await loaded_world({"save_path": _path, "seed": 12, "generator": null})
	world.fill_sphere(Vector3i.ZERO, 9, &"glass")
	world.set_block(FAR, &"stairs", 16)
	equal([world.set_block_data(Vector3i.UP, CHEST), world.set_block_data(FAR, CHEST)], [OK, OK])
	equal(world.set_world_data("time", 4.5), OK)
	var before: int = world.get_area_hash(NEAR[0], NEAR[1])
	var saves: Array = record(world.save())
	world.free()
	await frames(1)
	equal([saves, DirAccess.get_files_at(_folder)], [[[OK]], PackedStringArray(["my wörld.loam"])])

	var library: LoamLibrary = LoamLibrary.starter()
	library.blocks.reverse()
	world = await loaded_world({"save_path": _path, "library": library, "max_y": 40})
	await world.load_area(FAR, FAR)
	equal([world.seed, world.max_y, world.get_world_data("time")], [12, 383, 4.5])
	equal(world.get_area_hash(NEAR[0], NEAR[1]), before)
	equal([world.get_block(FAR), world.get_orientation(FAR)], [&"stairs", 16])
	equal([world.get_block_data(Vector3i.UP), world.get_block_data(FAR)], [CHEST, CHEST])


func test_a_fill_that_was_saved_or_autosaved_survives_a_kill() -> void:
	for how: String in ["save", "autosave"]:
		var path: String = _folder.path_join(how)
		check("dying" in run_godot("saver.gd", [path, how])[1])
		var world: LoamWorld = await loaded_world({"save_path": path})
		var found: int = 0
		for index: int in 64 * 64 * 64:
			var cell: Vector3i = NEAR[0] + Vector3i(index & 63, index >> 6 & 63, index >> 12)
			found += int(world.get_block(cell) == &"brick")
		equal(found, 262_144)


func test_a_signal_ends_the_game_in_order_and_another_kills_one_that_hangs() -> void:
	if OS.get_name() == "Windows":
		skipped_since = "Windows has no such signals"
		return
	# Without an output array, Godot hands the arguments over untouched.
	var is_under_nohup: bool = OS.execute("sh", ["-c", "kill -s HUP $$; exit 77"]) == 77
	for signal_name: String in ["TERM", "INT"] + ([] if is_under_nohup else ["HUP"]):
		var path: String = _folder.path_join(signal_name)
		var outcome: Array = run_godot("signalled.gd", [path, signal_name])
		equal([outcome[0], "ended in order" in outcome[1]], [0, true])
		equal((await loaded_world({"save_path": path})).get_block(Vector3i.ONE), &"brick")
	check("ended in order" not in run_godot("signalled.gd", [_path, "TERM", "hang"])[1])


func test_a_copy_of_an_open_save_opens_and_a_torn_one_is_refused() -> void:
	var world: LoamWorld = flat_world({"save_path": _path, "autosave_interval": 0.0})
	var copies: Array[PackedByteArray] = []
	for gold: int in 2:
		world.set_world_data("gold", gold)
		equal(await world.save(), OK)
		copies.append(FileAccess.get_file_as_bytes(_path))
	var copy: LoamWorld = flat_world({"save_path": _path + ".copy", "auto_open": false})
	var torn: PackedByteArray = copies[0].slice(0, 8192) + copies[1].slice(8192)
	_write(copy.save_path, torn)
	expect_log("is an incomplete copy")
	equal(copy.open(), ERR_FILE_CORRUPT)
	_write(copy.save_path, copies[1])
	equal([copy.open(), copy.get_world_data("gold"), await copy.close()], [OK, 1, OK])


func test_a_chunk_that_was_edited_before_it_loaded_is_not_called_damaged() -> void:
	var world: LoamWorld = flat_world({"save_path": _path, "autosave_interval": 0.0})
	var failures: Array = record(world.failed)
	world.set_block(FAR, &"brick")
	for visit: int in 2:
		await world.load_area(FAR, FAR + Vector3i.DOWN * 40)
		equal(world.get_block(FAR), &"brick")
		world.release_area(FAR, FAR + Vector3i.DOWN * 40)
		await world.flush()
	equal(failures, [])


func test_block_data_is_a_copy_and_goes_with_its_blocks_type() -> void:
	var world: LoamWorld = await loaded_world()
	var edits: Array = record(world.edited)
	world.set_block(Vector3i.ZERO, &"stairs")
	world.set_block_data(Vector3i.ZERO, CHEST)
	world.get_block_data(Vector3i.ZERO).items.clear()
	world.set_block(Vector3i.ZERO, &"stairs", 10)
	world.fill_box(NEAR[0], NEAR[1], &"stairs")
	equal(world.get_block_data(Vector3i.ZERO), CHEST)
	world.set_block(Vector3i.ZERO, &"slab")
	equal(world.get_block_data(Vector3i.ZERO), {})
	equal(
		[edits[1][0].kind, edits[1][0].data, edits[4][0].previous_data],
		[LoamEdit.KIND_DATA, CHEST, CHEST]
	)


func test_only_plain_values_within_the_limits_are_kept() -> void:
	var world: LoamWorld = await loaded_world()
	var nodes: Array[Node] = []
	var cycle: Array = []
	cycle.append(cycle)
	world.set_world_data("kept", 1)
	for value: Variant in [self, [{1: get_script()}], {self: 1}, check, ready, nodes, cycle]:
		expect_log("LoamWorld.set_world_data: the data")
		equal(world.set_world_data("kept", value), ERR_INVALID_PARAMETER)
		expect_log("LoamWorld.set_block_data: the data")
		equal(world.set_block_data(Vector3i.ZERO, {"value": value}), ERR_INVALID_PARAMETER)
	cycle.clear()
	expect_log("a block has at most 32768")
	equal(world.set_block_data(Vector3i.ZERO, {1: "x".repeat(40_000)}), ERR_PARAMETER_RANGE_ERROR)
	equal([world.get_world_data("kept"), world.get_world_data("other")], [1, null])
	expect_log("without a save_path")
	equal(await world.save(), ERR_UNCONFIGURED)


func test_guests_get_block_data_and_placeholders_and_write_no_data() -> void:
	var library: LoamLibrary = LoamLibrary.starter()
	library.add_type(_marble())
	var world: LoamWorld = flat_world({"save_path": _path, "library": library})
	world.set_block(Vector3i.ZERO, &"marble")
	world.set_block_data(Vector3i.ZERO, CHEST)
	world.close()
	world.library = null
	world.open()

	var host: LoamNetwork = add(LoamNetwork.new(), {"bind_address": "127.0.0.1"}, world)
	var guest: LoamNetwork = add(LoamNetwork.new(), {}, flat_world())
	host.host(0)
	equal(await guest.join("127.0.0.1", host.get_port()), OK)
	await guest.world.load_area(Vector3i.ZERO, Vector3i.ONE)
	world.set_block_data(Vector3i.ONE, {"n": 1})
	await guest.world.flush()
	equal(
		[guest.world.get_block(Vector3i.ZERO), guest.world.get_block_data(Vector3i.ZERO)],
		[&"marble", CHEST]
	)
	equal(guest.world.get_block_data(Vector3i.ONE), {"n": 1})
	for times: int in 3:
		expect_log("only the host may")
	equal(guest.world.set_block_data(Vector3i.ZERO, {}), ERR_UNAUTHORIZED)
	equal(guest.world.set_world_data("key", 1), ERR_UNAUTHORIZED)
	equal(await guest.world.save(), ERR_UNAUTHORIZED)


func test_an_alias_renames_a_block() -> void:
	var world: LoamWorld = flat_world({"save_path": _path})
	world.set_block(Vector3i.ZERO, &"brick")
	world.free()
	var library: LoamLibrary = LoamLibrary.starter()
	library.get_type(&"brick").aliases = ["brick"]
	library.get_type(&"brick").name = &"masonry"
	world = await loaded_world({"save_path": _path, "library": library})
	equal(world.get_block(Vector3i.ZERO), &"masonry")


func test_a_second_writer_and_a_foreign_file_are_refused() -> void:
	flat_world({"save_path": _path})
	var second: LoamWorld = flat_world({"save_path": _path, "auto_open": false})
	var failures: Array = record(second.failed)
	expect_log("is open in another")
	equal(second.open(), ERR_FILE_ALREADY_IN_USE)
	second.save_path = _folder.path_join("notes.txt")
	FileAccess.open(second.save_path, FileAccess.WRITE).store_string("milk")
	expect_log("is no Loam save")
	equal(second.open(), ERR_FILE_UNRECOGNIZED)
	equal([failures.size(), FileAccess.get_file_as_string(second.save_path)], [2, "milk"])


func test_a_world_outside_the_tree_loads_and_saves() -> void:
	var world: LoamWorld = LoamWorld.new()
	world.save_path = _path
	equal(world.open(), OK)
	equal([await world.load_area(FAR, FAR), await world.save()], [OK, OK])
	world.free()


func test_a_script_is_asked_for_a_chunk_only_once() -> void:
	var generator: Counter = Counter.new()
	var world: LoamWorld = flat_world(
		{"save_path": _path, "generator": generator, "autosave_interval": 0.0}
	)
	for visit: int in 2:
		await world.load_area(FAR, FAR)
		world.release_area(FAR, FAR)
		await world.flush()
	equal(generator.calls.values().max(), 1)


func test_a_child_can_store_data_as_the_world_is_freed() -> void:
	var world: LoamWorld = flat_world({"save_path": _path})
	add(Node.new(), {}, world).tree_exiting.connect(world.set_world_data.bind("last", "words"))
	world.free()
	equal(flat_world({"save_path": _path}).get_world_data("last"), "words")


func test_the_demo_creates_lists_and_continues_a_world() -> void:
	var world_name: String = "Test wörld %d" % OS.get_process_id()
	var main: Node = add(DEMO.instantiate())
	var network: LoamNetwork = main.get_node("Network")
	main.get_node("Menu/%NewName").text = world_name
	main.get_node("Menu/%NewSeed").text = "7"
	main.get_node("Menu/%Create").pressed.emit()
	await until(func() -> bool: return network.local_player.is_on_floor(), "the player land")
	network.local_player.is_flying = true
	network.local_player.position = Vector3(300.0, 200.0, -4.0)
	await physics_frames(2)
	await frames(2)
	var stood: Vector3 = network.local_player.position
	main.free()

	main = add(DEMO.instantiate())
	equal(main.get_node("Menu/%Worlds").get_item_text(0), world_name)
	main.get_node("Menu/%Play").pressed.emit()
	near(main.get_node("Network").local_player.position, stood)
	equal(main.get_node("World").seed, 7)
	var path: String = main.get_node("World").save_path
	main.free()
	equal(DirAccess.remove_absolute(path), OK)


func test_a_world_saved_in_the_first_format_opens_whole() -> void:
	DirAccess.make_dir_recursive_absolute(_folder)
	DirAccess.copy_absolute("res://tests/formats/world_1.loam", _path)
	var world: LoamWorld = flat_world({"save_path": _path})
	await world.load_area(Vector3i(-16, -40, -16), Vector3i(31, 23, 31))
	await world.load_area(FAR, FAR + Vector3i.ONE * 4)
	equal([world.seed, world.min_y, world.max_y], [-1234567890123, -40, 23])
	equal(world.get_area_hash(Vector3i(-16, -40, -16), Vector3i(31, 23, 31)), FIRST_FORMAT_HASH)
	equal(
		[world.get_block(Vector3i(1, 9, 1)), world.get_orientation(Vector3i(1, 9, 1))],
		[&"marble", 22]
	)
	equal([world.get_block_data(Vector3i(1, 9, 1)), world.get_world_data("chest")], [CHEST, CHEST])
	var far_cells: Array = range(5).map(func(x: int) -> Vector3i: return FAR + Vector3i.RIGHT * x)
	equal(far_cells.map(world.get_block), [&"water", &"glass", &"glass", &"brick", &"air"])
	equal([world.get_level(FAR), world.get_block_data(FAR)], [6, CHEST])


func test_a_world_saved_in_the_second_format_opens_whole() -> void:
	DirAccess.make_dir_recursive_absolute(_folder)
	DirAccess.copy_absolute("res://tests/formats/world_2.loam", _path)
	var world: LoamWorld = flat_world({"save_path": _path})
	# These were still waiting for their chunks: a stroke in each mode, and a paste.
	await world.load_area(Vector3i(5000, -8, 0), Vector3i(5015, 7, 15))
	var blocks: LoamVolume = world.copy(Vector3i(5000, -8, 0), Vector3i(5015, 7, 15))
	equal([&"brick", &"sand", &"glass", &"snow"].map(blocks.count), [54, 36, 72, 9])
	equal(world.get_block_data(Vector3i(5001, 5, 9)), {"gold": 12})


func test_a_world_saved_in_the_third_format_opens_whole() -> void:
	DirAccess.make_dir_recursive_absolute(_folder)
	DirAccess.copy_absolute("res://tests/formats/world_3.loam", _path)
	var world: LoamWorld = flat_world({"save_path": _path})
	var drops: Array = record(world.block_data_dropped)
	var simulation: LoamSimulation = add(LoamSimulation.new(), {"paused": true}, world)
	var objects: LoamObjects = add(LoamObjects.new(), {}, world)
	var coin_type: LoamObjectType = LoamObjectType.new()
	coin_type.name = &"coin"
	coin_type.kind = LoamObjectType.KIND_ITEM
	objects.types.append(coin_type)
	var messages: Array = record(objects.message_received)
	await world.load_area(Vector3i.ZERO, Vector3i.ZERO)
	equal(world.get_block_data(Vector3i(1, 0, 1)), {"gold": 1, "_code": 4711})
	equal(drops, [[Vector3i(2, 0, 1), &"planks", {"gold": 2}]])
	# One of these had been picked up. The other has a vector from Luau, and a message that is due
	# in a second, which was 40 ticks there and is 20 here.
	var coins: Array[LoamObject] = objects.find(Vector3.ZERO, 16.0, &"coin")
	equal(coins.map(func(coin: LoamObject) -> int: return coin.get_property(&"count")), [3, 4])
	near(coins[1].get_property(&"home"), Vector3(0.1, 0.2, 0.3))
	simulation.step(18)
	equal(messages, [])
	simulation.step(4)
	equal(messages.map(func(it: Array) -> StringName: return it[1]), [&"ring"])


func _write(path: String, bytes: PackedByteArray) -> void:
	FileAccess.open(path, FileAccess.WRITE).store_buffer(bytes)


func _marble() -> LoamBlockType:
	var marble: LoamBlockType = LoamBlockType.new()
	marble.name = &"marble"
	marble.color = Color.PINK
	return marble
