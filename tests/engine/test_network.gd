extends "res://tests/support/case.gd"
## A host and its guests over real loopback sockets.

const LOOPBACK: String = "127.0.0.1"
const FROM: Vector3i = Vector3i(-20, -20, -20)
const TO: Vector3i = Vector3i(20, 20, 20)
const Demo: GDScript = preload("res://tests/support/demo_driver.gd")


func test_a_guest_gets_the_hosts_world_and_edits_reach_everyone() -> void:
	var host: LoamNetwork = _host({"generator": null, "seed": 5, "max_y": 200, "daylight": 0.25})
	host.world.fill_sphere(Vector3i.ZERO, 6, &"air")
	var guests: Array[LoamNetwork] = [await _guest(host), await _guest(host)]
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
	var host: LoamNetwork = _host()
	var guest: LoamNetwork = await _guest(host)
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


func test_refused_edits_are_taken_back() -> void:
	var host: LoamNetwork = _host()
	host.world.edit_filter = func(edit: LoamEdit) -> bool: return edit.block != &"lava"
	var guest: LoamNetwork = await _guest(host)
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
	var host: LoamNetwork = _host({"position": Vector3.LEFT * 1_000_000.0})
	host.player_scene = scene
	host.player_name = "[b]Höst"
	await frames(1)
	var guest: LoamNetwork = await _guest(host, {"player_name": "é".repeat(40)})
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
	var host: LoamNetwork = _host()
	var kicked: LoamNetwork = await _guest(host)
	var stranded: LoamNetwork = await _guest(host)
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
	var host: LoamNetwork = _host({"seed": 5, "max_y": 15})
	var guest: LoamNetwork = _network({"seed": 77})
	await guest.join(LOOPBACK, host.get_port())
	await _guest(host)
	var left: Array = record(host.peer_left)
	host.peer_left.connect(func(_peer: int) -> void: host.leave())
	guest.leave()
	equal([guest.world.open(), guest.world.seed, guest.world.max_y], [OK, 77, 383])
	await until(func() -> bool: return host.get_port() == 0, "the host stop")
	equal(left, [[2], [3]])


func test_joining_fails_with_a_code_and_a_reason() -> void:
	var library: LoamLibrary = LoamLibrary.starter()
	library.blocks.erase(library.get_type(&"gravel"))
	var host: LoamNetwork = _host({}, {"password": "sesame", "max_guests": 1})
	await _check_refusal(
		_network({}, {"password": "barley"}), host.get_port(), ERR_UNAUTHORIZED, "password"
	)
	var lacking: LoamNetwork = _network({"library": library}, {"password": "sesame"})
	await _check_refusal(lacking, host.get_port(), ERR_INVALID_DATA, '"gravel"')
	await _guest(host, {"password": "sesame"})
	await _check_refusal(_network({}, {"password": "sesame"}), host.get_port(), ERR_BUSY, "full")
	var port: int = host.get_port()
	expect_log("in use")
	equal(_network({}, {"bind_address": LOOPBACK}).host(port), ERR_ALREADY_IN_USE)
	host.leave()
	await _check_refusal(_network(), port, ERR_CANT_CONNECT, "did not answer")


func test_two_processes_play_the_demo_together() -> void:
	var demo: Demo = add(Demo.new())
	await demo.start_hosting()
	var port: String = str(demo.network.get_port())
	var guest: Dictionary = OS.execute_with_pipe(
		OS.get_executable_path(), godot_arguments("demo_guest.gd", [port]), false
	)
	var said: String = await demo.play_together(Vector3i(-2, 0, -6), Vector3i(2, 0, -6))
	equal(demo.verdict(), PackedStringArray())
	await until(func() -> bool: return not OS.is_process_running(guest.pid), "the guest quit")
	var output: String = guest.stdio.get_buffer(1 << 16).get_string_from_utf8()
	check(said in output, output)
	equal(
		[
			OS.get_process_exit_code(guest.pid),
			guest.stderr.get_buffer(1 << 16).get_string_from_utf8()
		],
		[0, ""]
	)


func _network(world: Dictionary = {}, properties: Dictionary = {}) -> LoamNetwork:
	return add(LoamNetwork.new(), properties, flat_world(world))


func _host(world: Dictionary = {}, properties: Dictionary = {}) -> LoamNetwork:
	var host: LoamNetwork = _network(world, properties.merged({"bind_address": LOOPBACK}))
	equal(host.host(0), OK)
	return host


func _guest(host: LoamNetwork, properties: Dictionary = {}) -> LoamNetwork:
	var guest: LoamNetwork = _network({}, properties)
	equal(await guest.join(LOOPBACK, host.get_port()), OK)
	return guest


func _check_refusal(guest: LoamNetwork, port: int, code: Error, word: String) -> void:
	var reasons: Array = record(guest.disconnected)
	equal(await guest.join(LOOPBACK, port), code)
	check(reasons.size() == 1 and word in reasons[0][0], str(reasons))
	check(not guest.world.is_open())
