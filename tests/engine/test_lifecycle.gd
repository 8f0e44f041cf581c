extends "res://tests/support/case.gd"
## Opening, closing, quitting, and what scripts may do meanwhile.


class Scripted:
	extends LoamWorld

	var calls: int = 0

	func _enter_tree() -> void:
		calls += 1

	func _ready() -> void:
		calls += 1

	func _process(_delta: float) -> void:
		set_process(false)


class Reader:
	extends Logger

	var world: LoamWorld
	var seen: Array[StringName] = []

	func _log_error(
		_function: String,
		_file: String,
		_line: int,
		_code: String,
		_rationale: String,
		_editor_notify: bool,
		_error_type: int,
		_backtraces: Array[ScriptBacktrace]
	) -> void:
		seen.append(world.get_block(Vector3i.DOWN))


func test_it_opens_and_closes_with_the_tree() -> void:
	var world: LoamWorld = flat_world()
	var opened: Array = record(world.opened)
	var closed: Array = record(world.closed)
	check(world.is_open())
	await frames(2)
	remove_child(world)
	equal([world.is_open(), opened.size(), closed.size()], [false, 1, 1])
	add_child(world)
	equal(await world.load_area(Vector3i.ZERO, Vector3i.ZERO), OK)
	equal(await world.close(), OK)
	equal(
		[world.is_open(), opened.size(), closed.size(), world.get_child_count()], [false, 2, 2, 0]
	)


func test_a_wait_ends_once_when_the_world_closes_or_is_freed() -> void:
	for end: StringName in [&"close", &"free", &"queue_free"]:
		var world: LoamWorld = flat_world()
		var outcomes: Array = record(world.load_area(Vector3i.ZERO, Vector3i(2000, 0, 2000)))
		var flushes: Array = record(world.flush())
		world.call(end)
		equal(outcomes, [])
		await frames(4)
		equal([outcomes, flushes], [[[ERR_UNAVAILABLE]], [[ERR_UNAVAILABLE]]])


func test_handlers_may_close_or_free_the_world() -> void:
	var freed: LoamWorld = await loaded_world()
	freed.free()
	for end: StringName in [&"close", &"queue_free"]:
		var world: LoamWorld = flat_world()
		world.chunk_loaded.connect(func(_chunk: Vector3i) -> void: world.call(end))
		equal(await world.load_area(Vector3i.ZERO, Vector3i(2000, 0, 2000)), ERR_UNAVAILABLE)


func test_a_handler_of_edited_may_free_the_world_before_the_edit_returns() -> void:
	var scene: Node = add(Node.new())
	var world: LoamWorld = add(LoamWorld.new(), {"generator": LoamFlatGenerator.new()}, scene)
	world.edited.connect(func(_edit: LoamEdit) -> void: scene.free())
	equal(world.set_block(Vector3i.ZERO, &"stone"), OK)
	check(not is_instance_valid(world))


func test_a_logger_may_read_the_world_whose_edit_has_failed() -> void:
	var reader: Reader = Reader.new()
	reader.world = await loaded_world()
	expect_log("no block named")
	OS.add_logger(reader)
	equal(reader.world.set_block(Vector3i.ZERO, &"typo"), ERR_DOES_NOT_EXIST)
	OS.remove_logger(reader)
	equal(reader.seen, [&"stone"])


func test_edits_are_declared_to_return_an_error() -> void:
	var returns: Dictionary = {}
	for method: Dictionary in ClassDB.class_get_method_list(&"LoamWorld", true):
		returns[method.name] = method["return"]
	for edit: String in ["set_block", "request_block", "paste", "undo"]:
		equal(returns[edit], returns["open"])


func test_a_script_on_the_world_does_not_disable_it() -> void:
	var world: Scripted = add(Scripted.new())
	equal(await world.load_area(Vector3i.ZERO, Vector3i.ZERO), OK)
	equal(world.calls, 2)


func test_it_goes_on_loading_while_the_game_is_paused() -> void:
	get_tree().paused = true
	await loaded_world()
	get_tree().paused = false


func test_viewers_find_their_world_and_load_round_themselves() -> void:
	var first: LoamWorld = flat_world()
	var beside: LoamViewer = add(LoamViewer.new(), {"view_distance": 40})
	equal(beside.world, first)
	var second: LoamWorld = flat_world()
	equal(beside.world, null)
	beside.world = first
	add(LoamViewer.new(), {"view_distance": 40, "position": Vector3.RIGHT * 5000.0}, second)
	for world: LoamWorld in [first, second]:
		await world.flush()
		equal(world.is_area_loaded(Vector3i(-40, -40, 0), Vector3i(40, 40, 0)), world == first)
		equal(world.get_block(Vector3i(5000, -1, 0)), &"stone" if world == second else &"")
		check(world.get_statistics().meshes > 0 and world.get_statistics().pending_jobs == 0)
	beside.free()
	await first.flush()
	equal([first.get_statistics().meshes, first.get_statistics().memory_bytes], [0, 0])


func test_a_duplicate_finds_its_own_world() -> void:
	var body: LoamBody = add(LoamBody.new(), {}, flat_world())
	var other: LoamWorld = flat_world()
	equal(add(body.duplicate(), {}, other).world, other)


func test_headless_a_camera_loads_nothing() -> void:
	add(Camera3D.new())
	var world: LoamWorld = flat_world()
	await world.flush()
	equal(world.get_statistics().loaded_chunks, 0)


func test_its_statistics_are_among_the_monitors() -> void:
	var world: LoamWorld = await loaded_world()
	equal(Performance.get_custom_monitor(&"Loam/loaded_chunks"), 4 * 4 * 4)
	world.close()
	check(not Performance.has_custom_monitor(&"Loam/loaded_chunks"))


func test_quitting_during_a_large_load_is_clean() -> void:
	for frame: String in ["1", "5", "30"]:
		var outcome: Array = run_godot("quitter.gd", [frame])
		equal(outcome[0], 0)
		check("quitting while loading" in outcome[1], outcome[1])
		for complaint: String in ["leak", "ERROR", "WARNING", "in use"]:
			check(not complaint in outcome[1], outcome[1])


func test_twenty_worlds_leave_threads_and_memory_level() -> void:
	var after: Array[Dictionary] = []
	for index: int in 23:
		var world: LoamWorld = add(LoamWorld.new(), {"thread_count": 3})
		add(LoamViewer.new(), {"view_distance": 160}, world)
		add(LoamNetwork.new(), {"bind_address": "127.0.0.1"}, world).host(0)
		await world.flush()
		check(world.get_statistics().memory_bytes > 8 << 20)
		world.free()
		await frames(2)
		after.append(_usage())
	# The first few warm the allocator's and the engine's caches.
	var warm: Dictionary = after[2]
	equal([after[-1].threads, after[-1].objects], [warm.threads, warm.objects])
	check(after[-1].engine_bytes - warm.engine_bytes < 1 << 20, str(after))
	# Keeping the blocks of all twenty would take over 160 MiB.
	check(after[-1].resident_kib - warm.resident_kib < 32 << 10, str(after))


## Threads and resident memory are known only on Linux, and are 0 elsewhere.
func _usage() -> Dictionary:
	var status: Dictionary = {}
	var file: FileAccess = FileAccess.open("/proc/self/status", FileAccess.READ)
	while file != null and not file.eof_reached():
		var line: String = file.get_line()
		status[line.get_slice(":", 0)] = line.get_slice(":", 1).to_int()
	check(OS.get_name() != "Linux" or status.get("Threads", 0) > 0)
	return {
		"threads": status.get("Threads", 0),
		"resident_kib": status.get("VmRSS", 0),
		"engine_bytes": OS.get_static_memory_usage(),
		"objects": Performance.get_monitor(Performance.OBJECT_COUNT),
	}
