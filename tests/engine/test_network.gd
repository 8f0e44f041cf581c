extends "res://tests/support/together.gd"
## A host and its guests over real loopback sockets.


func test_a_guest_gets_the_hosts_world_and_edits_reach_everyone() -> void:
	var host: LoamNetwork = hosting({"generator": null, "seed": 5, "max_y": 200, "daylight": 0.25})
	host.world.fill_sphere(Vector3i.ZERO, 6, &"air")
	var guests: Array[LoamNetwork] = [await guest_of(host), await guest_of(host)]
	var everyone: Array[LoamNetwork] = [guests[0], guests[1], host]
	var edits: Array = []
	for peer: LoamNetwork in everyone:
		equal(await peer.world.load_area(FROM, TO), OK)
		equal([peer.world.seed, peer.world.max_y, peer.world.daylight], [5, 200, 0.25])
		edits.append(record(peer.world.edited))

	equal(guests[0].world.request_block(Vector3i(0, -6, 0), &"torch"), OK)
	equal(guests[0].world.get_block(Vector3i(0, -6, 0)), &"torch")
	await guests[0].world.flush()
	for index: int in everyone.size():
		var world: LoamWorld = everyone[index].world
		await world.flush()
		equal(world.get_block_light(Vector3i(0, -5, 0)).x, 13)
		equal(world.get_area_hash(FROM, TO), host.world.get_area_hash(FROM, TO))
		equal([edits[index].size(), edits[index][0][0].peer], [1, guests[0].get_peer_id()])


func test_a_guest_far_from_the_host_loads_and_edits_there() -> void:
	var host: LoamNetwork = hosting()
	var guest: LoamNetwork = await guest_of(host)
	var far: Vector3i = Vector3i(-50_000, -1, 70_000)
	add(LoamViewer.new(), {"position": Vector3(far), "view_distance": 48}, guest.world)
	guest.world.set_block(far, &"brick")
	await guest.world.flush()
	equal(
		[guest.world.get_block(far), guest.world.get_block(far + Vector3i.RIGHT * 40)],
		[&"brick", &"stone"]
	)
	check(guest.world.get_statistics().meshes > 0 and host.world.get_statistics().meshes == 0)
	guest.leave()
	await host.peer_left
	await host.world.load_area(far, far)
	equal(host.world.get_block(far), &"brick")


func test_a_host_reads_the_light_of_land_that_only_a_guest_has_loaded() -> void:
	var host: LoamNetwork = hosting()
	var guest: LoamNetwork = await guest_of(host)
	host.world.set_block(Vector3i.ZERO, &"torch")
	equal(await guest.world.load_area(FROM, TO), OK)
	for world: LoamWorld in [guest.world, host.world]:
		equal(world.get_block_light(Vector3i.UP).x, 13)
		equal([world.get_sky_light(Vector3i.UP), world.get_sky_light(Vector3i.DOWN)], [15, 0])
		equal(world.get_sky_light(Vector3i(5000, 1, 0)), 0)


func test_a_flush_ends_while_edits_come_faster_than_physics_follows_them() -> void:
	var world: LoamWorld = flat_world({"frame_budget_msec": 0.0})
	add(LoamViewer.new(), {"view_distance": 48, "collision_distance": 48}, world)
	await world.flush()
	var edit := func() -> void:
		var height: int = 2 + Engine.get_process_frames() % 2
		for x: int in range(-32, 33, 16):
			world.set_block(Vector3i(x, height, 8), &"brick")
			world.set_block(Vector3i(x, 5 - height, 8), &"air")
	get_tree().process_frame.connect(edit)
	await frames(5)
	var far: Vector3i = Vector3i(8, 4, 40)
	world.set_block(far, &"brick")
	var ends: Array = record(world.flush())
	await until(func() -> bool: return not ends.is_empty(), "the flush ends")
	var point := PhysicsPointQueryParameters3D.new()
	point.position = Vector3(far) + Vector3.ONE / 2
	equal(world.get_world_3d().direct_space_state.intersect_point(point).size(), 1)
	get_tree().process_frame.disconnect(edit)


func test_refused_edits_are_taken_back() -> void:
	var host: LoamNetwork = hosting()
	host.world.edit_filter = func(edit: LoamEdit) -> bool: return edit.block != &"lava"
	var guest: LoamNetwork = await guest_of(host)
	await guest.world.load_area(FROM, TO)
	var before: int = guest.world.get_area_hash(FROM, TO)
	var refused: Array = record(guest.world.edit_refused)
	equal(guest.world.set_block(Vector3i.ZERO, &"lava"), OK)
	equal(guest.world.fill_box(FROM * 2, TO * 2, &"sand"), OK)
	check(guest.world.get_area_hash(FROM, TO) != before)
	await guest.world.flush()
	equal([guest.world.get_area_hash(FROM, TO), refused.size()], [before, 2])


func test_players_appear_move_and_leave() -> void:
	var scene: PackedScene = PackedScene.new()
	scene.pack(add(Node3D.new()))
	var host: LoamNetwork = hosting({"position": Vector3.LEFT * 1_000_000.0})
	host.player_scene = scene
	host.player_name = "[b]Höst"
	await frames(1)
	var guest: LoamNetwork = await guest_of(host, {"player_name": "é".repeat(40)})
	guest.world.position = Vector3(-1_000_000.0, 0.0, 10.0)
	guest.local_player = add(
		Node3D.new(), {"position": Vector3(0.01, 2, 13), "rotation": Vector3.UP}
	)
	var id: int = guest.get_peer_id()
	equal(
		[guest.get_peers(), guest.get_peer_name(1), guest.is_host()],
		[PackedInt32Array([1]), "[b]Höst", false]
	)
	equal([host.get_peers(), host.get_peer_name(id)], [PackedInt32Array([id]), "é".repeat(32)])

	var node: Node3D = host.get_player_node(id)
	await until(node.is_visible, "the guest's player")
	near(node.position, Vector3(0.01, 2, 3))
	near(node.rotation, Vector3.UP)
	var walk: Tween = create_tween()
	walk.tween_property(guest.local_player, ^"position:x", 600.0, 100.0)
	await until(
		func() -> bool: return absf(host.get_player_velocity(id).x - 6.0) < 1.0, "its speed"
	)
	check(host.get_player_position(id).x > 0.01 and node.position.x < guest.local_player.position.x)
	check(host.get_statistics().bytes_received > 0)

	var names: Array = []
	host.peer_left.connect(func(peer: int) -> void: names.append(host.get_peer_name(peer)))
	guest.leave()
	equal([guest.world.is_open(), guest.is_host(), guest.get_peers().size()], [false, true, 0])
	await node.tree_exited
	equal([names, host.get_peers().size()], [["é".repeat(32)], 0])


func test_a_guest_is_told_why_it_is_out() -> void:
	var host: LoamNetwork = hosting()
	var kicked: LoamNetwork = await guest_of(host)
	var stranded: LoamNetwork = await guest_of(host)
	equal(host.kick(kicked.get_peer_id(), "No digging."), OK)
	check("No digging." in await kicked.disconnected)
	host.leave()
	check("closed the game" in await stranded.disconnected)
	equal(
		[host.world.is_open(), kicked.world.is_open(), stranded.world.is_open()],
		[true, false, false]
	)
	equal(host.host(0), OK)
	equal(await kicked.join("localhost", host.get_port()), OK)


func test_a_guest_gets_its_own_settings_back_and_leaves_once() -> void:
	var host: LoamNetwork = hosting({"seed": 5, "max_y": 15})
	var guest: LoamNetwork = offline({"seed": 77})
	await guest.join(LOOPBACK, host.get_port())
	await guest_of(host)
	var left: Array = record(host.peer_left)
	host.peer_left.connect(func(_peer: int) -> void: host.leave())
	guest.leave()
	equal([guest.world.open(), guest.world.seed, guest.world.max_y], [OK, 77, 383])
	await until(func() -> bool: return host.get_port() == 0, "the host stop")
	equal(left, [[2], [3]])


func test_joining_fails_with_a_code_and_a_reason() -> void:
	var library: LoamLibrary = LoamLibrary.starter()
	library.blocks.erase(library.get_type(&"gravel"))
	var host: LoamNetwork = hosting({}, {"password": "sesame", "max_guests": 1})
	await _check_refusal(
		offline({}, {"password": "barley"}), host.get_port(), ERR_UNAUTHORIZED, "password"
	)
	var lacking: LoamNetwork = offline({"library": library}, {"password": "sesame"})
	await _check_refusal(lacking, host.get_port(), ERR_INVALID_DATA, '"gravel"')
	await guest_of(host, {"password": "sesame"})
	await _check_refusal(offline({}, {"password": "sesame"}), host.get_port(), ERR_BUSY, "full")
	var port: int = host.get_port()
	expect_log("in use")
	equal(offline({}, {"bind_address": LOOPBACK}).host(port), ERR_ALREADY_IN_USE)
	host.leave()
	await _check_refusal(offline(), port, ERR_CANT_CONNECT, "did not answer")


func test_a_key_is_the_same_at_every_visit_and_nobody_elses() -> void:
	var folder: DirAccess = DirAccess.create_temp("keys")
	var own: Dictionary = {"key_path": folder.get_current_dir().path_join("é x/player.key")}
	var host: LoamNetwork = hosting()
	var first: LoamNetwork = await guest_of(host, own)
	var twin: LoamNetwork = await guest_of(host, own)
	var key: String = first.get_peer_key(2)
	equal([key.length(), host.get_peer_key(2), twin.get_peer_key(2)], [64, key, key])
	equal([twin.get_peer_key(1), host.get_peer_key(9)], [host.get_peer_key(1), ""])
	check(host.get_peer_key(3) not in [key, host.get_peer_key(1)])

	var keys: Array = []
	host.peer_left.connect(func(peer: int) -> void: keys.append(host.get_peer_key(peer)))
	first.free()
	await host.peer_left
	await guest_of(host, own)
	equal([keys, host.get_peer_key(4)], [[key], key])

	var spoilt: String = folder.get_current_dir().path_join("notes")
	FileAccess.open(spoilt, FileAccess.WRITE).store_string("milk")
	expect_log("is no key file")
	await guest_of(host, {"key_path": spoilt})
	equal(FileAccess.get_file_as_string(spoilt), "milk")


func test_reach_and_speed_hold_a_guest_to_its_player() -> void:
	var host: LoamNetwork = hosting({}, {"guest_reach": 6.0, "guest_max_speed": 5.0})
	var guest: LoamNetwork = await guest_of(host)
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(0.5, 0, 0.5)}, guest.world)
	guest.local_player = body
	await guest.world.load_area(FROM, TO)
	for x: int in [3, 12]:
		guest.world.request_block(Vector3i(x, 0, 0), &"brick")
	await guest.world.flush()
	equal([3, 12].map(_block_at.bind(guest.world)), [&"brick", &"air"])

	body.position.z = 200.0
	body.velocity = Vector3.ONE
	near(await guest.teleported, Vector3(0.5, 0, 0.5))
	equal([body.position, body.velocity], [Vector3(0.5, 0, 0.5), Vector3.ZERO])

	equal(host.teleport(guest.get_peer_id(), Vector3(14, 0, 0)), OK)
	near(await guest.teleported, Vector3(14, 0, 0))
	guest.world.request_block(Vector3i(12, 0, 0), &"brick")
	await guest.world.flush()
	equal([_block_at(12, guest.world), body.position.x], [&"brick", 14.0])
	expect_log("only a host may")
	equal(guest.teleport(1, Vector3.ZERO), ERR_UNAUTHORIZED)


func test_a_guest_gets_only_as_much_terrain_as_the_host_allows() -> void:
	var host: LoamNetwork = hosting(
		{}, {"max_guest_view_distance": 32, "max_guest_held_columns": 30}
	)
	var guest: LoamNetwork = await guest_of(host)
	add(LoamViewer.new(), {}, guest.world)
	equal(await guest.world.flush(), OK)
	equal([30, 100].map(_block_at.bind(guest.world)), [&"air", &""])
	expect_log("max_guest_held_columns")
	equal(await guest.world.load_area(FROM, TO), ERR_PARAMETER_RANGE_ERROR)


func test_worlds_that_share_a_multiplayer_still_play_together() -> void:
	var host: LoamNetwork = add(LoamNetwork.new(), {"bind_address": LOOPBACK}, flat_world())
	var guest: LoamNetwork = add(LoamNetwork.new(), {}, flat_world())
	equal([host.host(0), await guest.join(LOOPBACK, host.get_port())], [OK, OK])
	equal(multiplayer.multiplayer_peer, host.get_multiplayer_peer())
	guest.leave()
	equal(multiplayer.multiplayer_peer, host.get_multiplayer_peer())


func _block_at(x: int, world: LoamWorld) -> StringName:
	return world.get_block(Vector3i(x, 0, 0))


func _check_refusal(guest: LoamNetwork, port: int, code: Error, word: String) -> void:
	var reasons: Array = record(guest.disconnected)
	equal(await guest.join(LOOPBACK, port), code)
	check(reasons.size() == 1 and word in reasons[0][0], str(reasons))
	check(guest.world.is_open() and guest.is_host())
