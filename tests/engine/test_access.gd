extends "res://tests/support/together.gd"
## Who gets into a game, what they may do and know there, and how they leave.

const CELL: Vector3i = Vector3i(2, 0, 2)

var _folder: DirAccess = DirAccess.create_temp("access")


func test_a_guest_is_a_player_until_the_host_says_otherwise() -> void:
	var host: LoamNetwork = offline({}, {"bind_address": LOOPBACK})
	equal(host.host(0), OK)
	var guest: LoamNetwork = await guest_of(host)
	guest.local_player = add(Node3D.new(), {}, guest.world)
	var peer: int = guest.get_peer_id()
	var changes: Array = record(guest.peer_rights_changed)
	var refusals: Array = record(guest.world.edit_refused)
	guest.world.set_block(CELL, &"brick")
	guest.world.fill_box(CELL, CELL, &"log")
	guest.world.undo()
	await exchange(guest)
	await host.world.load_area(FROM, TO)
	equal([host.world.get_block(CELL), refusals.size()], [&"brick", 2])
	for network: LoamNetwork in [host, guest]:
		var rights: Array = [1, peer, 99].map(network.get_peer_rights)
		equal(rights, [LoamNetwork.RIGHTS_BUILDER, LoamNetwork.RIGHTS_PLAYER, 0])

	equal(host.set_peer_rights(peer, LoamNetwork.RIGHTS_BUILDER), OK)
	host.guest_rights = LoamNetwork.RIGHTS_VISITOR
	equal(host.get_peer_rights(peer), LoamNetwork.RIGHTS_BUILDER)
	guest.world.fill_box(CELL, CELL, &"log")
	await exchange(guest)
	equal([host.world.get_block(CELL), changes], [&"log", [[peer, LoamNetwork.RIGHTS_BUILDER]]])
	var visitor: LoamNetwork = await guest_of(host)
	await exchange(visitor, guest)
	equal([visitor.get_peer_rights(peer), guest.get_peer_rights(visitor.get_peer_id())], [2, 0])

	expect_log("3 is none of the RIGHTS_ constants")
	equal(host.set_peer_rights(peer, 3), ERR_PARAMETER_RANGE_ERROR)
	expect_log("only a host may")
	equal(visitor.set_peer_rights(peer, 0), ERR_UNAUTHORIZED)


func test_private_keys_and_properties_stay_on_the_host() -> void:
	var host: LoamNetwork = hosting()
	var guest: LoamNetwork = await guest_of(host)
	host.local_player = add(Node3D.new(), {}, host.world)
	var objects: Array = [host, guest].map(
		func(it: LoamNetwork) -> LoamObjects: return add(LoamObjects.new(), {}, it.world)
	)
	await host.world.load_area(FROM, TO)
	var prices: Dictionary[String, int] = {"sword": 5, "_cost": 3}
	var locks: Array[Dictionary] = [{"_pins": [1], "kind": Color.RED, "prices": prices}]
	var data: Dictionary = {"label": "_x", &"_code": 1, "lock": locks}
	var public: Dictionary = {"label": "_x", "lock": [{"kind": Color.RED, "prices": {"sword": 5}}]}
	for round_number: int in 2:
		data._code += 1
		host.world.set_block_data(CELL + Vector3i.DOWN, data)
		for key: StringName in data:
			objects[0].get_player_object(1).set_property(key, data[key])
		await guest.world.load_area(FROM, TO)
		await exchange(guest)
		equal(guest.world.get_block_data(CELL + Vector3i.DOWN), public)
		var seen: Dictionary = objects[1].get_player_object(1).get_properties()
		equal([seen.size(), seen.lock], [2, public.lock])
		equal(host.world.get_block_data(CELL + Vector3i.DOWN), data)


func test_the_auth_callback_decides_who_comes_in() -> void:
	var host: LoamNetwork = hosting()
	var joined: Array = record(host.peer_joined)
	var names: Array = []
	host.multiplayer.auth_callback = func(peer: int, token: PackedByteArray) -> void:
		names.append(host.get_peer_name(peer))
		if token.get_string_from_utf8() == "sesame":
			host.multiplayer.complete_auth(peer)
		else:
			host.multiplayer.disconnect_peer(peer)
	host.multiplayer.peer_connected.connect(host.teleport.bind(Vector3.ONE))
	var asked: Array = []
	var guests: Array[LoamNetwork] = []
	for token: String in ["sesame", "barley", "sesame"]:
		var guest: LoamNetwork = offline({}, {"player_name": token})
		guest.local_player = add(Node3D.new(), {}, guest.world)
		guest.multiplayer.auth_callback = func(_peer: int, _token: PackedByteArray) -> void: pass
		guest.multiplayer.peer_authenticating.connect(
			func(peer: int) -> void:
				asked.append(peer)
				guest.multiplayer.send_auth(peer, token.to_utf8_buffer())
				guest.multiplayer.complete_auth(peer)
		)
		var outcome: Error = await guest.join(LOOPBACK, host.get_port())
		equal(outcome, OK if token == "sesame" else ERR_UNAUTHORIZED)
		guests.append(guest)
	guests[2].world.set_block(CELL, &"brick")
	await guests[0].world.load_area(FROM, TO)
	await exchange(guests[2], guests[0])
	equal(
		[guests[0].world.get_block(CELL), guests[0].local_player.position], [&"brick", Vector3.ONE]
	)
	equal([names, joined.size(), asked], [["sesame", "barley", "sesame"], 2, [1, 1, 1]])
	equal(guests[0].multiplayer.get_peers(), PackedInt32Array([1, guests[2].get_peer_id()]))


func test_a_join_that_fails_or_is_called_off_leaves_the_own_world_open() -> void:
	var host: LoamNetwork = hosting({}, {"password": "right"})
	var guest: LoamNetwork = offline({"save_path": _folder.get_current_dir() + "/own.loam"})
	var closings: Array = record(guest.world.closed)
	await guest.world.load_area(FROM, TO)
	guest.world.set_block(CELL, &"brick")
	equal(await guest.join(LOOPBACK, host.get_port()), ERR_UNAUTHORIZED)
	guest.password = "right"
	var joining: Signal = guest.join(LOOPBACK, host.get_port())
	guest.leave()
	equal(await joining, ERR_UNAVAILABLE)
	equal([guest.world.get_block(CELL), guest.world.undo(), closings], [&"brick", OK, []])

	joining = guest.join(LOOPBACK, host.get_port())
	guest.world.set_block(CELL, &"log")
	equal([await joining, closings.size()], [OK, 1])
	guest.leave()
	guest.world.open()
	await guest.world.load_area(FROM, TO)
	equal(guest.world.get_block(CELL), &"log")


func test_a_guests_last_edits_arrive_however_it_goes() -> void:
	var host: LoamNetwork = hosting({}, {"max_guest_edits_per_second": 200})
	await host.world.load_area(FROM, TO)
	for way: int in 3:
		var guest: LoamNetwork = await guest_of(host)
		var corner: Vector3i = FROM + Vector3i.UP * (21 + way)
		for i: int in 900:
			guest.world.set_block(corner + Vector3i(i % 30, 0, i / 30), &"brick")
		if way < 2:
			# It has to wait for the host to number the colour.
			guest.world.set_block(corner, "#12345%d" % way)
		if way == 0:
			equal(await guest.world.close(), OK)
		else:
			(guest.leave if way == 1 else guest.world.free).call()
			await until(func() -> bool: return host.get_peers().is_empty(), "the guest go")
		var built: LoamVolume = host.world.copy(corner, corner + Vector3i(29, 0, 29))
		equal([built.count(&"air"), built.count(&"brick")], [0, 899 if way < 2 else 900])


func test_many_new_colors_in_one_frame_do_not_use_up_the_rate() -> void:
	var host: LoamNetwork = hosting({}, {"max_guest_edits_per_second": 200})
	var guest: LoamNetwork = await guest_of(host)
	var edits: Array = record(host.world.edited)
	# At the cost of a request for each, these would take three minutes.
	for x: int in 600:
		guest.world.set_block(Vector3i(x, 0, 0), "#%06x" % x)
	await until(func() -> bool: return edits.size() == 600, "all the colors")


func test_a_host_that_closes_lets_both_scripts_store_its_guests_things() -> void:
	var script: LoamLuau = LoamLuau.new()
	script.source = """return { peer_left = function(world, peer)
		world:set_world_data("luau", (world:get_world_data("luau") or 0) + 1)
	end }"""
	var path: String = _folder.get_current_dir() + "/hosted.loam"
	for way: int in 3:
		var host: LoamNetwork = hosting({"save_path": path})
		var world: LoamWorld = host.world
		add(LoamSimulation.new(), {"luau": script}, world)
		host.peer_left.connect(func(_peer: int) -> void: world.set_world_data("gdscript", way + 1))
		await guest_of(host)
		if way == 0:
			host.leave()
			await frames(2)
		(world.free if way == 2 else world.close).call()
		var again: LoamWorld = flat_world({"save_path": path})
		equal([again.get_world_data("luau"), again.get_world_data("gdscript")], [way + 1, way + 1])
		again.free()


func test_a_guests_last_interaction_is_dealt_with_before_it_leaves() -> void:
	var host: LoamNetwork = hosting()
	var guest: LoamNetwork = await guest_of(host)
	guest.local_player = add(Node3D.new(), {}, guest.world)
	var coin_type: LoamObjectType = LoamObjectType.new()
	coin_type.name = &"coin"
	coin_type.kind = LoamObjectType.KIND_ITEM
	var objects: LoamObjects = add(LoamObjects.new(), {}, host.world)
	var seen: LoamObjects = add(LoamObjects.new(), {}, guest.world)
	objects.types.append(coin_type)
	add(LoamSimulation.new(), {"paused": true}, host.world)
	var told: Array = []
	host.peer_left.connect(func(_peer: int) -> void: told.append(&"left"))
	objects.message_received.connect(
		func(object: LoamObject, message: StringName, payload: Variant) -> void:
			if message != &"spawned":
				told.append(message)
			if message == &"interact":
				objects.get_player_object(payload.peer).pick_up(object)
	)
	var id: int = objects.spawn(&"coin", Vector3.ONE, {}).id
	await guest.world.load_area(FROM, TO)
	await until(func() -> bool: return seen.get_object(id) != null, "the coin")
	equal(seen.interact(seen.get_object(id), &"take", null), OK)
	equal(await guest.world.close(), OK)
	await until(told.has.bind(&"left"), "the guest leave")
	equal(told, [&"interact", &"picked_up", &"left"])


func test_a_login_that_takes_too_long_is_unauthorized() -> void:
	var host: LoamNetwork = hosting()
	var guest: LoamNetwork = offline()
	for network: LoamNetwork in [host, guest]:
		network.multiplayer.auth_callback = func(_peer: int, _token: PackedByteArray) -> void: pass
		network.multiplayer.auth_timeout = 0.1 if network == guest else 60.0
	equal(await guest.join(LOOPBACK, host.get_port()), ERR_UNAUTHORIZED)


func test_close_says_so_when_the_host_goes_before_it_has_answered() -> void:
	var host: LoamNetwork = hosting()
	var guest: LoamNetwork = await guest_of(host)
	guest.world.set_block(CELL, &"brick")
	var closing: Signal = guest.world.close()
	host.leave()
	equal(await closing, ERR_CONNECTION_ERROR)


func test_both_edited_handlers_run_before_the_next_request() -> void:
	var host: LoamNetwork = hosting()
	var script: LoamLuau = LoamLuau.new()
	script.source = """return {
		edit_filter = function(world, edit) return world:get_world_data("bricks") > 0 end,
		edited = function(world, edit)
			world:set_world_data("bricks", world:get_world_data("bricks") - 1)
		end,
	}"""
	add(LoamSimulation.new(), {"luau": script, "paused": true}, host.world)
	host.world.set_world_data("bricks", 3)
	var guest: LoamNetwork = await guest_of(host)
	var refusals: Array = record(guest.world.edit_refused)
	for x: int in 10:
		guest.world.set_block(Vector3i(x, 0, 0), &"brick")
	await exchange(guest)
	equal([refusals.size(), host.world.get_world_data("bricks")], [7, 0])

	host.world.set_world_data("bricks", 1)
	host.world.edit_filter = func(_edit: LoamEdit) -> bool:
		return host.world.get_world_data("bricks") > 0
	equal(host.world.request_block(CELL, &"brick"), OK)
	equal(host.world.request_block(CELL, &"brick"), ERR_UNAUTHORIZED)


func test_what_is_sent_to_a_player_arrives_before_it_goes() -> void:
	var host: LoamNetwork = hosting()
	host.local_player = add(Node3D.new(), {}, host.world)
	var objects: LoamObjects = add(LoamObjects.new(), {}, host.world)
	add(LoamSimulation.new(), {"paused": true}, host.world)
	var paid: Array = []
	objects.message_received.connect(
		func(player: LoamObject, message: StringName, coins: Variant) -> void:
			if message == &"pay":
				paid.append([coins, host.get_peer_key(player.peer).length()])
	)
	for coins: int in 3:
		var guest: LoamNetwork = await guest_of(host)
		var peer: int = guest.get_peer_id()
		guest.local_player = add(Node3D.new(), {}, guest.world)
		await until(func() -> bool: return objects.get_player_object(peer) != null, "its object")
		objects.get_player_object(peer).send(&"pay", coins)
		[guest.leave, host.kick.bind(peer), host.leave][coins].call()
		await until(func() -> bool: return objects.get_player_object(peer) == null, "it go")
	objects.get_player_object(1).send(&"pay", 3)
	host.local_player.free()
	await frames(2)
	equal(paid, [[0, 64], [1, 64], [2, 64], [3, 64]])


func test_a_password_that_is_set_too_late_says_so() -> void:
	var host: LoamNetwork = hosting()
	expect_log("password was changed while connected")
	host.password = "late"
	await frames(3)
