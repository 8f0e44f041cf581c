extends "res://tests/support/together.gd"
## Following, throwing, spawn rules and riding from GDScript. How creatures behave is in
## rust/runtime/tests/living.

const FEET: Vector3 = Vector3(0.5, 0.0, 0.5)

var simulation: LoamSimulation


func _objects(world: LoamWorld, properties: Dictionary = {}) -> LoamObjects:
	var model: Node3D = Node3D.new()
	var cart: LoamObjectType = LoamObjectType.new()
	cart.name = &"cart"
	cart.speed = 10.0
	cart.seat_height = 0.5
	cart.scene = PackedScene.new()
	cart.scene.pack(model)
	model.free()
	if simulation == null:
		simulation = add(LoamSimulation.new(), {"paused": true}, world)
	add(LoamViewer.new(), {"view_distance": 32, "far_distance": 0}, world)
	await world.load_area(FROM, TO)
	return add(LoamObjects.new(), properties.merged({"types": [cart]}), world)


func test_following_and_throwing_are_heard_of() -> void:
	var objects: LoamObjects = await _objects(flat_world())
	var cart: LoamObject = objects.spawn(&"cart", FEET, {})
	var other: LoamObject = objects.spawn(&"cart", FEET + Vector3.RIGHT * 9.0, {})
	simulation.step()
	var messages: Array = record(objects.message_received)
	equal(cart.follow(other, 4.0), OK)
	simulation.step(30)
	near(cart.position, Vector3(5.5, 0.0, 0.5), 0.51)
	equal([messages, cart.is_walking()], [[[cart, &"arrived", Vector3i(9, 0, 0)]], true])

	messages.clear()
	cart.stop_walking()
	objects.types[0].friction = 0.0
	objects.types[0].gravity_scale = 0.0
	cart.velocity = Vector3.RIGHT * 2.0
	simulation.step(60)
	var hit: Dictionary = {
		"object": other.id, "normal": Vector3i.LEFT, "velocity": Vector3(2, 0, 0)
	}
	equal(messages, [[cart, &"collided", hit]])


func test_mistakes_are_named() -> void:
	var player: Node3D = add(Node3D.new())
	var objects: LoamObjects = await _objects(flat_world())
	var cart: LoamObject = objects.spawn(&"cart", FEET, {})
	expect_log("the target is null")
	equal(cart.follow(null), ERR_INVALID_PARAMETER)
	expect_log("cannot follow itself")
	equal(cart.follow(cart), ERR_INVALID_PARAMETER)
	expect_log("needs a local_player")
	equal(cart.mount(1), ERR_INVALID_PARAMETER)
	expect_log("there is no player 7")
	equal(cart.mount(7), ERR_DOES_NOT_EXIST)
	expect_log("only its rider steers")
	equal(cart.steer(Vector3.ONE), ERR_UNAUTHORIZED)
	objects.local_player = player
	objects.world.set_block(Vector3i(0, 2, 0), &"stone")
	equal([cart.mount(1), cart.dismount()], [ERR_UNAVAILABLE, OK])
	objects.world.set_block(Vector3i(0, 2, 0), &"air")
	equal(cart.mount(1), OK)
	expect_log("is not finite")
	equal(cart.steer(Vector3.INF), ERR_INVALID_PARAMETER)
	cart.despawn()
	equal(objects.get_ride(), null)
	equal([cart.steer(Vector3.ONE), cart.rider], [ERR_DOES_NOT_EXIST, 0])

	var faults: Dictionary = {
		"names none of the types": {"type_name": &"dog"},
		"min_light <= max_light": {"min_light": 9, "max_light": 3},
		"min_distance <= max_distance": {"max_distance": NAN},
		"needs a despawn_distance": {"despawn_distance": 5.0},
		"needs a despawn_light": {"despawn_light": 9},
		"a finite interval": {"interval": INF},
		'spawn rule for "cart", ': {"blocks": ["grss"]},
	}
	for words: String in faults:
		var rule: LoamSpawnRule = LoamSpawnRule.new()
		rule.type_name = &"cart"
		for property: String in faults[words]:
			rule.set(property, faults[words][property])
		expect_log(words)
		objects.spawn_rules = [rule]
		simulation.step(2)


func test_a_mount_jumps_flies_and_follows_a_player_in_a_world_that_is_moved() -> void:
	var world: LoamWorld = flat_world({"position": Vector3(100, 0, 0), "rotation": Vector3.UP})
	var player: Node3D = add(Node3D.new())
	var objects: LoamObjects = await _objects(world, {"local_player": player})
	var cart: LoamObject = objects.spawn(&"cart", world.position, {})
	equal([cart.mount(1), objects.get_ride(), cart.rider], [OK, cart, 1])
	near(player.position, world.position + Vector3.UP * 0.5)
	equal(objects.raycast(player.position, Vector3.DOWN, 5.0), null)
	for frame: int in 15:
		await physics_frames(1)
		cart.steer(Vector3.UP)
	check(cart.position.y > 1.0 and cart.position.y < 1.4, str(cart.position))

	objects.types[0].agent = LoamAgent.new()
	objects.types[0].agent.can_fly = true
	for frame: int in 45:
		await physics_frames(1)
		cart.steer(Vector3(0.0, 3.0, 4.0))
	near(cart.velocity, Vector3(0.0, 3.0, 4.0), 0.05)

	player.position = Vector3(103, 6, 2)
	player.rotation.y = 1.5
	player.reset_physics_interpolation()
	await physics_frames(2)
	await frames(2)
	near(cart.get_node().global_position, Vector3(103, 5.5, 2))
	near(cart.get_node().global_basis.z, player.basis.z)
	player.position.x += 1.0
	equal([cart.dismount(), objects.get_ride() == null], [OK, true])
	near(cart.position, Vector3(104, 5.5, 2))


func test_a_guest_steers_with_no_delay_and_the_host_follows() -> void:
	var host: LoamNetwork = hosting({}, {"guest_max_speed": 3.0})
	var objects: LoamObjects = await _objects(host.world)
	var cart: LoamObject = objects.spawn(&"cart", FEET, {})
	var player: Node3D = add(Node3D.new())
	var guest: LoamNetwork = await guest_of(host, {"local_player": player})
	var seen: LoamObjects = await _objects(guest.world)
	var peer: int = guest.get_peer_id()
	await until(func() -> bool: return objects.get_player_object(peer) != null, "its object")
	await exchange(guest)
	var copy: LoamObject = seen.get_object(cart.id)
	expect_log("only the host may")
	equal(copy.mount(peer), ERR_UNAUTHORIZED)
	equal(cart.mount(peer), OK)
	await until(func() -> bool: return seen.get_ride() == copy, "the ride")
	equal([copy.rider, player.position], [peer, FEET + Vector3.UP * 0.5])

	await physics_frames(1)
	equal(copy.steer(Vector3.RIGHT * 10.0), OK)
	check(copy.position.x > FEET.x and cart.position == FEET, "it has moved ahead of the host")
	for frame: int in 5:
		await physics_frames(1)
		copy.steer(Vector3.RIGHT * 10.0)
	var is_drawn_there: Callable = func(it: LoamObject) -> bool:
		return it.get_node() != null and it.get_node().position.distance_to(copy.position) < 0.01
	await until(func() -> bool: return [copy, cart].all(is_drawn_there), "both be drawn there")
	near(cart.position, copy.position)

	equal([copy.dismount(), seen.get_ride() == null, cart.rider], [OK, true, peer])
	await until(func() -> bool: return cart.rider == 0, "the host hear of it")
	cart.mount(peer)
	await until(func() -> bool: return seen.get_ride() == copy, "another ride")
	guest.leave()
	await until(func() -> bool: return cart.rider == 0, "the cart be free")
