extends "res://tests/support/together.gd"
## LoamObjects and find_path from GDScript. How objects behave is in rust/runtime/tests/living.

const FEET: Vector3 = Vector3(0.5, 0.0, 0.5)

var simulation: LoamSimulation


func _type(type_name: StringName, properties: Dictionary = {}) -> LoamObjectType:
	var type: LoamObjectType = LoamObjectType.new()
	type.name = type_name
	for property: String in properties:
		type.set(property, properties[property])
	return type


func _objects(world: LoamWorld, types: Array) -> LoamObjects:
	simulation = add(LoamSimulation.new(), {"paused": true}, world)
	world.load_area(FROM, TO)
	return add(LoamObjects.new(), {"types": types}, world)


func _names(messages: Array) -> Array:
	return messages.map(func(it: Array) -> StringName: return it[1])


func test_a_game_can_be_written_in_gdscript_alone() -> void:
	var cat_type: LoamObjectType = _type(&"cat", {"properties": {"lives": 9}, "sight_range": 5.0})
	var objects: LoamObjects = _objects(flat_world(), [cat_type])
	var births: Array = record(objects.spawned)
	var messages: Array = record(objects.message_received)
	var cat: LoamObject = objects.spawn(&"cat", FEET + Vector3.UP, {"toys": [Color.RED]})
	var other: LoamObject = objects.spawn(&"cat", FEET + Vector3.RIGHT * 4.0, {&"lives": 1})
	equal([births, objects.get_object(cat.id), cat.type], [[[cat], [other]], cat, &"cat"])
	equal(
		[cat.get_properties(), other.get_property(&"lives")], [{"lives": 9, "toys": [Color.RED]}, 1]
	)
	other.add_tag(&"stray")
	equal(
		[objects.find(Vector3.RIGHT * 4.0, 9.0, &"cat"), objects.find(FEET, INF, &"stray")],
		[[other, cat], [other]]
	)
	equal(objects.raycast(Vector3(9.0, 1.0, 0.5), Vector3.LEFT, 20.0), other)

	cat.start_timer(&"think", 1.0)
	cat.send(&"pet", {"by": "Ada"}, 0.1)
	cat.walk_to(Vector3i(3, 0, 0))
	simulation.step(30)
	equal(_names(messages), [&"spawned", &"spawned", &"pet", &"think", &"arrived"])
	equal([messages[2], messages[3][2]], [[cat, &"pet", {"by": "Ada"}], [other]])
	near(cat.position, Vector3(3.5, 0.0, 0.5))


func test_a_handle_is_harmless_once_its_object_or_its_world_is_gone() -> void:
	var world: LoamWorld = flat_world()
	var objects: LoamObjects = _objects(world, [_type(&"coin", {"kind": LoamObjectType.KIND_ITEM})])
	var coin: LoamObject = objects.spawn(&"coin", FEET, {"worth": 5})
	var takings: Array = []
	objects.despawned.connect(
		func(it: LoamObject) -> void: takings.append(it.get_property(&"worth"))
	)
	objects.message_received.connect(
		func(it: LoamObject, ..._rest: Array) -> void: takings.append(it.despawn())
	)
	coin.send(&"take", null)
	simulation.step(2)
	equal([takings, coin.is_alive(), coin.get_property(&"worth")], [[5, OK], false, null])
	equal(
		[coin.send(&"take", null), coin.position, objects.get_count()],
		[ERR_DOES_NOT_EXIST, Vector3.ZERO, 0]
	)

	await world.close()
	world.open()
	var heir: LoamObject = objects.spawn(&"coin", FEET, {})
	equal([heir.id, coin.is_alive(), coin.despawn()], [coin.id, false, ERR_DOES_NOT_EXIST])
	world.free()
	check(not heir.is_alive() and heir.get_node() == null)


func test_mistakes_are_named() -> void:
	var objects: LoamObjects = _objects(flat_world(), [_type(&"cat")])
	expect_log('no object type named "dog"')
	equal(objects.spawn(&"dog", FEET, {}), null)
	expect_log("is no position")
	equal(objects.spawn(&"cat", Vector3.INF, {}), null)
	expect_log("a property's name is a string")
	equal(objects.spawn(&"cat", FEET, {1: 2}), null)
	var cat: LoamObject = objects.spawn(&"cat", FEET, {})
	expect_log("holds an object")
	equal(cat.set_property(&"friend", cat), ERR_INVALID_PARAMETER)
	expect_log("0 or more")
	equal(cat.send(&"purr", null, NAN), ERR_INVALID_PARAMETER)
	objects.max_objects = 1
	expect_log("which is max_objects")
	for attempt: int in 3:
		equal(objects.spawn(&"cat", FEET, {}), null)
	simulation.step()


func test_objects_near_a_viewer_appear_as_scenes_and_crowds() -> void:
	var scene: PackedScene = PackedScene.new()
	var model: Node3D = Node3D.new()
	scene.pack(model)
	model.free()
	var world: LoamWorld = flat_world({"position": Vector3.RIGHT * 100.0})
	var objects: LoamObjects = _objects(
		world, [_type(&"cat", {"scene": scene, "mesh": BoxMesh.new()})]
	)
	var cats: Array = [0.0, 40.0, 45.0, 200.0].map(
		func(z: float) -> LoamObject: return objects.spawn(&"cat", Vector3(100.5, 0.0, z), {})
	)
	await frames(2)
	equal(cats[0].get_node(), null)
	add(LoamViewer.new(), {"view_distance": 64, "far_distance": 0}, world)
	await frames(2)
	var node: Node3D = cats[0].get_node()
	near(node.global_position, cats[0].position)
	var crowd: MultiMesh = objects.get_child(-1, true).multimesh
	equal([objects.get_child_count(), crowd.visible_instance_count], [1, 2])

	cats[0].position += Vector3.RIGHT
	await frames(1)
	check(node.global_position.x < 101.5, "it glides")
	await until(func() -> bool: return node.global_position == cats[0].position, "it get there")
	cats[0].despawn()
	await frames(3)
	equal(objects.get_child_count(), 0)


func test_a_late_guest_sees_the_same_and_can_only_interact_within_reach() -> void:
	var host: LoamNetwork = hosting()
	var objects: LoamObjects = _objects(host.world, [_type(&"chest")])
	var chest: LoamObject = objects.spawn(&"chest", FEET, {"gold": 3, "lid": {"open": false}})
	var far: LoamObject = objects.spawn(&"chest", FEET + Vector3.RIGHT * 15.0, {})
	simulation.step()
	var messages: Array = record(objects.message_received)
	var guest: LoamNetwork = await guest_of(host, {"local_player": add(Node3D.new())})
	var seen: LoamObjects = add(LoamObjects.new(), {}, guest.world)
	await guest.world.load_area(FROM, TO)
	await exchange(guest)
	var copy: LoamObject = seen.get_object(chest.id)
	equal([copy.get_properties(), copy.position], [chest.get_properties(), chest.position])
	expect_log("only the host may")
	equal(copy.set_property(&"gold", 99), ERR_UNAUTHORIZED)
	expect_log("only the host may")
	equal(seen.spawn(&"chest", FEET, {}), null)

	for target: LoamObject in [seen.get_object(far.id), copy]:
		equal(seen.interact(target, &"open", 7), OK)
	await exchange(guest)
	simulation.step()
	var peer: int = guest.get_peer_id()
	var player: LoamObject = objects.get_player_object(peer)
	var request: Dictionary = {"action": &"open", "payload": 7, "peer": peer, "player": player.id}
	equal(
		messages.filter(func(it: Array) -> bool: return it[1] == &"interact"),
		[[chest, &"interact", request]]
	)

	var departures: Array = record(seen.despawned)
	player.set_property(&"health", 4)
	chest.despawn()
	await exchange(guest)
	equal([seen.get_player_object(peer).get_property(&"health"), departures], [4, [[copy]]])
	guest.leave()
	await until(func() -> bool: return not player.is_alive(), "the player's object go")


func test_a_released_save_opens_with_its_objects_and_schedule() -> void:
	var folder: DirAccess = DirAccess.create_temp("objects")
	var path: String = folder.get_current_dir().path_join("w.loam")
	equal(DirAccess.copy_absolute("res://tests/formats/world_2_alive.loam", path), OK)
	var world: LoamWorld = flat_world({"save_path": path})
	var objects: LoamObjects = _objects(world, [_type(&"cat")])
	var messages: Array = record(objects.message_received)
	var schedule: Array = record(simulation.block_message)
	var cat: LoamObject = objects.get_object(1)
	equal([cat.get_properties(), cat.has_tag(&"pet")], [{"name": "Mog", "toys": [1.5]}, true])
	equal([objects.get_building_at(Vector3i(5, 1, 5)).type, simulation.get_tick()], [&"hut", 10])
	simulation.step(90)
	equal(_names(messages), [&"purr", &"arrived", &"purr", &"dinner"])
	equal([messages[-1][2], schedule], ["fish", [[Vector3i.DOWN, &"ring", null]]])
	equal(objects.spawn(&"cat", FEET, {}).id, 3)
	equal(await world.close(), OK)


func test_an_object_that_has_left_memory_is_still_found_and_ordered() -> void:
	var folder: DirAccess = DirAccess.create_temp("objects")
	var world: LoamWorld = flat_world({"save_path": folder.get_current_dir().path_join("w.loam")})
	var hut_type: LoamObjectType = _type(&"hut", {"kind": LoamObjectType.KIND_BUILDING})
	var objects: LoamObjects = _objects(world, [hut_type])
	var far: Vector3i = Vector3i(5000, 0, 0)
	var held: LoamObject = objects.spawn(&"hut", far, {"gold": 3})
	held.claim(far, far)
	objects.spawn(&"hut", far + Vector3i.BACK * 9, {}).set_meta(&"sign", "Ada's")
	for i: int in 3000:
		objects.spawn(&"hut", far + Vector3i.RIGHT * (i + 20), {})
	var spare: WeakRef = weakref(objects.get_object(3))
	equal(await world.save(), OK)
	await until(func() -> bool: return spare.get_ref() == null, "a spare handle be freed")
	equal([objects.get_count(), objects.get_building_at(far)], [3002, held])
	equal([objects.find(far, 5.0), objects.get_object(2).get_meta(&"sign")], [[held], "Ada's"])
	equal([held.get_property(&"gold"), held.send(&"knock", null)], [3, OK])
	var messages: Array = record(objects.message_received)
	await world.load_area(far, far)
	simulation.step(2)
	equal(_names(messages.filter(func(it: Array) -> bool: return it[0] == held))[-1], &"knock")
	equal(await world.close(), OK)


func test_find_path_yields_the_cells_stood_in_or_nothing() -> void:
	var world: LoamWorld = await loaded_world()
	world.fill_box(Vector3i(2, 0, -48), Vector3i(2, 1, 47), &"door_closed")
	equal(await world.find_path(Vector3i.ZERO, Vector3i(4, 0, 0), null), [] as Array[Vector3i])
	var agent: LoamAgent = LoamAgent.new()
	agent.can_open_doors = true
	var path: Array[Vector3i] = await world.find_path(Vector3i.ZERO, Vector3i(4, 0, 0), agent)
	equal(path, range(5).map(func(x: int) -> Vector3i: return Vector3i(x, 0, 0)))
	var outcomes: Array = record(world.find_path(Vector3i.MIN, Vector3i.MAX, agent))
	await until(func() -> bool: return outcomes == [[[]]], "it give up")
	outcomes = record(world.find_path(Vector3i.ZERO, Vector3i.LEFT, agent))
	await world.close()
	await frames(1)
	equal(outcomes, [[[]]])
