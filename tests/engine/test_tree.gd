extends "res://tests/support/together.gd"
## Changing parents, and leaving the tree for good.

const CELL: Vector3i = Vector3i.ONE


func test_reparenting_keeps_a_game_with_its_edits_worlds_and_guests() -> void:
	var level: Node3D = add(Node3D.new())
	var host: LoamNetwork = _network(add(_world(), {}, level))
	var world: LoamWorld = host.world
	var cavern: LoamWorld = add(_world(), {"main_world": world, "world_name": &"cavern"}, level)
	var guest: LoamNetwork = _network(flat_world())
	equal(host.host(0), OK)
	equal(await guest.join(LOOPBACK, host.get_port()), OK)
	await guest.world.load_area(FROM, TO)
	var endings: Array = [world.closed, cavern.closed, guest.world.closed, host.peer_left].map(
		record
	)
	var blocks: Array[StringName] = [&"brick", &"sand", &"glass", &"planks", &"dirt"]
	for node: Node in [world, cavern, level, host, guest.world]:
		var block: StringName = blocks.pop_back()
		equal(guest.world.set_block(CELL, block), OK)
		node.reparent(add(Node3D.new(), {}, world if node == host else self))
		await exchange(guest)
		equal([world.get_block(CELL), host.get_peers().size()], [block, 1])
	equal(endings, [[], [], [], []])


func test_a_world_that_stays_out_closes_as_the_frame_ends() -> void:
	var host: LoamNetwork = hosting()
	var guest: LoamNetwork = await guest_of(host)
	var world: LoamWorld = host.world
	var heard: Array = [world.closed, host.peer_left].map(record)
	remove_child(world)
	await frames(1)
	equal([heard[0].size(), heard[1].size()], [1, 1])
	await guest.disconnected
	world.free()


func test_the_next_world_gets_the_save_and_the_port_at_once() -> void:
	var folder: DirAccess = DirAccess.create_temp("loam")
	var saved: Dictionary = {"save_path": folder.get_current_dir().path_join("w.loam")}
	var old: LoamNetwork = hosting(saved)
	var port: int = old.get_port()
	var world: LoamWorld = old.world
	world.set_block(CELL, &"brick")
	remove_child(world)
	var next: LoamNetwork = offline(saved, {"bind_address": LOOPBACK})
	equal([next.host(port), await next.world.load_area(CELL, CELL)], [OK, OK])
	equal(next.world.get_block(CELL), &"brick")
	world.free()
	next.world.free()


func test_a_world_that_comes_back_with_new_settings_opens_with_them() -> void:
	var world: LoamWorld = await loaded_world()
	remove_child(world)
	world.min_y = -20
	add_child(world)
	await world.load_area(Vector3i.DOWN * 40, Vector3i.ZERO)
	equal(
		[world.get_block(Vector3i.DOWN * 20), world.get_block(Vector3i.DOWN * 39)], [&"stone", &""]
	)


func test_a_branch_that_is_freed_is_whole_while_its_guests_leave() -> void:
	for end: StringName in [&"free", &"queue_free"]:
		var level: Node = add(Node.new())
		var host: LoamNetwork = _network(add(_world(), {}, level))
		var keeper: WeakRef = weakref(add(Node.new(), {}, level))
		var seen: Array = []
		host.peer_left.connect(func(_peer: int) -> void: seen.append(keeper.get_ref() != null))
		equal(host.host(0), OK)
		var guest: LoamNetwork = await guest_of(host)
		level.call(end)
		await guest.disconnected
		equal(seen, [true])


func test_guests_leave_while_a_scene_that_is_changed_is_still_in_the_tree() -> void:
	var scene: Node = add(Node.new(), {}, get_tree().root)
	get_tree().current_scene = scene
	var host: LoamNetwork = _network(add(_world(), {}, scene))
	var seen: Array = []
	host.peer_left.connect(func(_peer: int) -> void: seen.append(scene.is_inside_tree()))
	equal(host.host(0), OK)
	var guest: LoamNetwork = await guest_of(host)
	get_tree().change_scene_to_node(Node.new())
	await guest.disconnected
	equal(seen, [true])
	get_tree().unload_current_scene()


func _world() -> LoamWorld:
	var world: LoamWorld = LoamWorld.new()
	world.generator = LoamFlatGenerator.new()
	return world


func _network(world: LoamWorld) -> LoamNetwork:
	var properties: Dictionary = {"bind_address": LOOPBACK, "install_multiplayer": false}
	return add(LoamNetwork.new(), properties.merged({"guest_rights": 2}), world)
