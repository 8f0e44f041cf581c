extends "res://tests/support/case.gd"
## Calls from threads other than the main one.

const REFUSAL: String = "%s: it was called from another thread, and works only on the main thread"
const SIDE: int = 24


## A node that tries to dig, once, on the thread of its process group.
class Digger:
	extends Node

	var world: LoamWorld
	var outcome: Array = []

	func _process(_delta: float) -> void:
		if outcome.is_empty():
			outcome = [Thread.is_main_thread(), world.set_block(Vector3i.DOWN, &"air")]


func test_a_refused_call_gives_one_error_and_a_result_of_its_type() -> void:
	var world: LoamWorld = await loaded_world()
	var objects: LoamObjects = add(LoamObjects.new(), {}, world)
	for method: String in ["get_block", "set_block", "raycast", "get_statistics", "get_seed"]:
		expect_log(REFUSAL % ("LoamWorld." + method))
	expect_log(REFUSAL % "LoamObjects.find")
	var typed_calls: Callable = func() -> Array:
		var found: Array[LoamObject] = objects.find(Vector3.ZERO, 8.0, &"")
		return [
			world.get_block(Vector3i.DOWN),
			world.set_block(Vector3i.DOWN, &"air", 0),
			world.raycast(Vector3.UP, Vector3.DOWN, 8.0, LoamWorld.RAY_SOLID) == null,
			world.get_statistics(),
			world.seed,
			found
		]
	equal(_on_thread(typed_calls), [&"", ERR_UNAVAILABLE, true, {}, 0, []])
	equal(world.get_block(Vector3i.DOWN), &"stone")


func test_every_method_of_every_node_is_refused() -> void:
	var world: LoamWorld = await loaded_world()
	var nodes: Array[Node] = [world]
	for type: StringName in ClassDB.get_inheriters_from_class(&"Node"):
		if (
			type.begins_with("Loam")
			and type not in ["LoamWorld", "LoamEditorPlugin", "LoamHeartbeat"]
		):
			nodes.append(add(ClassDB.instantiate(type), {}, world))
	check(nodes.size() >= 6)
	for node: Node in nodes:
		for method: Dictionary in ClassDB.class_get_method_list(node.get_class(), true):
			if method.flags & (METHOD_FLAG_STATIC | METHOD_FLAG_VIRTUAL):
				continue
			expect_log(REFUSAL % (node.get_class() + "." + method.name))
			var result: Variant = _on_thread(node.call.bind(method.name))
			check(result == null or typeof(result) == method["return"].type, method.name)
	equal(world.get_block(Vector3i.DOWN), &"stone")


func test_an_awaited_call_yields_its_refusal() -> void:
	var world: LoamWorld = await loaded_world()
	var outcomes: Array = []
	expect_log(REFUSAL % "LoamWorld.flush")
	var flush: Callable = func() -> void: outcomes.append(await world.flush())
	WorkerThreadPool.wait_for_task_completion(WorkerThreadPool.add_task(flush))
	await until(func() -> bool: return not outcomes.is_empty(), "it resume")
	equal(outcomes, [ERR_UNAVAILABLE])


func test_what_needs_no_world_works_on_any_thread() -> void:
	var world: LoamWorld = await loaded_world()
	var hit: LoamHit = world.raycast(Vector3(0.5, 2.0, 0.5), Vector3.DOWN, 8.0)
	var read: Callable = func() -> Array:
		var library: LoamLibrary = LoamLibrary.starter()
		var turn: int = LoamWorld.orientation_from_basis(Basis.IDENTITY)
		return [hit.block, library.get_type(&"sand").falls, turn]
	equal(_on_thread(read), [&"stone", true, 0])


func test_a_world_runs_in_a_sub_thread_group_whose_scripts_are_refused() -> void:
	var group: Node = add(Node.new(), {"process_thread_group": PROCESS_THREAD_GROUP_SUB_THREAD})
	var world: LoamWorld = add(LoamWorld.new(), {"generator": LoamFlatGenerator.new()}, group)
	world.set_process(true)
	equal(await world.load_area(Vector3i.DOWN, Vector3i.DOWN), OK)
	expect_log(REFUSAL % "LoamWorld.set_block")
	var digger: Digger = add(Digger.new(), {"world": world}, group)
	await until(func() -> bool: return not digger.outcome.is_empty(), "it try")
	equal([digger.outcome, world.get_block(Vector3i.DOWN)], [[false, ERR_UNAVAILABLE], &"stone"])


func test_the_multiplayer_peer_is_refused() -> void:
	var world: LoamWorld = await loaded_world()
	var network: LoamNetwork = add(LoamNetwork.new(), {"bind_address": "127.0.0.1"}, world)
	equal(network.host(0), OK)
	var peer: MultiplayerPeer = multiplayer.multiplayer_peer
	expect_log(REFUSAL % "LoamMultiplayerPeer.get_unique_id")
	equal([_on_thread(peer.get_unique_id), peer.get_unique_id()], [0, 1])


func test_a_scene_is_instantiated_on_a_thread() -> void:
	var world: LoamWorld = LoamWorld.new()
	world.seed = 7
	world.generator = LoamFlatGenerator.new()
	var cavern: LoamWorld = add(LoamWorld.new(), {"name": "Cavern", "main_world": world}, world)
	var viewer: LoamViewer = add(LoamViewer.new(), {"name": "Eye", "view_distance": 16}, world)
	cavern.world_name = "cavern"
	cavern.owner = world
	viewer.owner = world
	var scene: PackedScene = PackedScene.new()
	equal(scene.pack(world), OK)
	world.free()

	_on_thread(func() -> void: scene.instantiate().free())
	var copy: LoamWorld = add(_on_thread(scene.instantiate))
	expect_log(REFUSAL % "LoamViewer.set_view_distance")
	_on_thread(copy.get_node("Eye").set.bind(&"view_distance", 32))
	equal(await copy.load_area(Vector3i.DOWN, Vector3i.DOWN), OK)
	equal([copy.seed, copy.get_node("Eye").view_distance], [7, 16])
	check(copy.get_node("Cavern").main_world == copy and copy.get_node("Cavern").is_open())


func test_a_node_made_on_a_thread_neither_opens_there_nor_reaches_a_running_world() -> void:
	var world: LoamWorld = await loaded_world()
	for method: String in ["open", "set_main_world", "set_main_world"]:
		expect_log(REFUSAL % ("LoamWorld." + method))
	var make: Callable = func() -> LoamWorld:
		var made: LoamWorld = LoamWorld.new()
		made.open()
		made.set_main_world(world)
		made.set(&"main_world", world)
		return made
	var other: LoamWorld = _on_thread(make)
	equal([other.is_open(), other.main_world], [false, null])
	other.free()


func test_an_open_world_that_is_freed_on_a_thread_saves_on_the_main_one() -> void:
	var folder: DirAccess = DirAccess.create_temp("threads")
	var path: String = folder.get_current_dir().path_join("world.loam")
	var world: LoamWorld = LoamWorld.new()
	world.generator = LoamFlatGenerator.new()
	world.save_path = path
	equal(world.open(), OK)
	equal(world.set_block(Vector3i.ZERO, &"brick"), OK)
	var id: int = world.get_instance_id()
	_on_thread(func() -> void: world.free())
	check(is_instance_id_valid(id), "it was freed on the thread")
	await until(func() -> bool: return not is_instance_id_valid(id), "it freed")
	var again: LoamWorld = await loaded_world({"save_path": path})
	equal(again.get_block(Vector3i.ZERO), &"brick")
	again.free()


func test_volumes_are_filled_on_workers_and_pasted() -> void:
	var volumes: Array = []
	volumes.resize(8)
	var fill: Callable = func(index: int) -> void:
		var volume: LoamVolume = LoamVolume.create(Vector3i(SIDE, 1, SIDE))
		volume.fill_box(Vector3i.ZERO, volume.size, &"sand")
		for cell: int in SIDE * SIDE:
			@warning_ignore("integer_division")
			var at: Vector3i = Vector3i(cell % SIDE, 0, cell / SIDE)
			volume.set_block(at, &"log" if volume.get_block(at) == &"sand" else &"ice", index)
		volume.rename(&"log", &"oak")
		volume.rename_all({"oak": "stairs"})
		volume.set_level(Vector3i.ZERO, volume.get_orientation(Vector3i.ZERO))
		volume.set_block_data(Vector3i.ZERO, {"names": volume.get_block_names()})
		volumes[index] = volume.duplicate()
	WorkerThreadPool.wait_for_group_task_completion(WorkerThreadPool.add_group_task(fill, 8))

	var world: LoamWorld = await loaded_world()
	for index: int in volumes.size():
		var at: Vector3i = Vector3i(0, index, 0)
		equal(volumes[index].count(&"stairs"), SIDE * SIDE)
		equal(world.paste(volumes[index], at), OK)
		equal([world.get_block(at), world.get_orientation(at)], [&"stairs", index])
		equal(world.get_level(at), index)
		equal(world.get_block_data(at), {"names": PackedStringArray(["stairs"])})


func test_threads_share_a_volume_while_it_is_pasted() -> void:
	var world: LoamWorld = await loaded_world()
	var volume: LoamVolume = LoamVolume.create(Vector3i(SIDE, 4, SIDE))
	var fill: Callable = func(y: int) -> void:
		for turn: int in 24:
			for cell: int in SIDE * SIDE:
				@warning_ignore("integer_division")
				volume.set_block(Vector3i(cell % SIDE, y, cell / SIDE), &"stairs", turn)
	var threads: Array[Thread] = []
	for y: int in 4:
		threads.append(Thread.new())
		threads[y].start(fill.bind(y))
	while threads.any(func(thread: Thread) -> bool: return thread.is_alive()):
		equal(world.paste(volume, Vector3i.ZERO), OK)
	for thread: Thread in threads:
		thread.wait_to_finish()
	equal(volume.count(&"stairs"), SIDE * 4 * SIDE)


func test_a_library_is_changed_on_a_thread_while_a_world_reads_it() -> void:
	var world: LoamWorld = await loaded_world({"library": LoamLibrary.starter()})
	var library: LoamLibrary = world.library
	var thread: Thread = Thread.new()
	var grow: Callable = func() -> void:
		for index: int in 200:
			var type: LoamBlockType = LoamBlockType.new()
			type.name = "block %d" % index
			type.color = Color.RED
			library.add_type(type)
	thread.start(grow)
	while thread.is_alive():
		world.paste(LoamVolume.new(), Vector3i.ZERO)
	thread.wait_to_finish()
	equal(world.set_block(Vector3i.ZERO, &"block 199"), OK)


func test_what_reads_textures_is_refused_rather_than_left_to_wait() -> void:
	var volume: LoamVolume = LoamVolume.new()
	expect_log(REFUSAL % "LoamVolume.create_mesh")
	equal(_on_thread(volume.create_mesh.bind(null)), null)
	expect_log(REFUSAL % "LoamBlockType.create_thumbnail")
	equal(_on_thread(LoamBlockType.new().create_thumbnail), null)
	expect_log(REFUSAL % "LoamLibrary.add_folder")
	equal(_on_thread(LoamLibrary.new().add_folder.bind("res://tests/textures")), ERR_UNAVAILABLE)


func _on_thread(work: Callable) -> Variant:
	var thread: Thread = Thread.new()
	thread.start(func() -> Variant: return work.call())
	return thread.wait_to_finish()
