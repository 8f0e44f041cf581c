extends "res://tests/support/case.gd"
## LoamBody among the blocks.

const GRAVITY: Vector3 = Vector3.DOWN * 30.0


func test_a_body_spawned_before_its_ground_waits_and_lands() -> void:
	var world: LoamWorld = flat_world()
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(0.5, 3.0, 0.5)})
	await _walk(body, Vector3.ZERO, 20)
	equal(
		[body.position, body.velocity, body.is_on_floor()],
		[Vector3(0.5, 3.0, 0.5), Vector3.ZERO, false]
	)
	await world.load_area(Vector3i.ONE * -9, Vector3i.ONE * 9)
	await _walk(body, Vector3.ZERO, 40)
	near(body.position, Vector3(0.5, 0.0, 0.5))
	equal([body.velocity, body.is_on_floor(), body.is_on_wall()], [Vector3.ZERO, true, false])


func test_a_body_does_not_tunnel_at_200_cells_a_second() -> void:
	var world: LoamWorld = await loaded_world()
	world.fill_box(Vector3i(20, 0, -3), Vector3i(20, 5, 3), &"glass")
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(-20.0, 0.0, 0.5)})
	await _walk(body, Vector3.RIGHT * 200.0, 20)
	near(body.position, Vector3(19.7, 0.0, 0.5))
	check(body.is_on_wall())


func test_a_body_climbs_a_slab_while_sliding_along_a_wall() -> void:
	var world: LoamWorld = await loaded_world()
	world.fill_box(Vector3i(-2, 0, 1), Vector3i(9, 3, 1), &"brick")
	world.fill_box(Vector3i(2, 0, 0), Vector3i(9, 0, 0), &"slab")
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(0.5, 0.0, 0.5)})
	await _walk(body, Vector3(6.0, 0.0, 6.0), 40)
	near(body.position, Vector3(4.5, 0.5, 0.7))
	check(body.is_on_wall() and body.is_on_floor())


func test_a_body_gets_out_of_a_block_and_feels_water_and_ceilings() -> void:
	var world: LoamWorld = await loaded_world()
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(0.5, 0.0, 0.5)})
	world.fill_box(Vector3i(-3, 0, -3), Vector3i(3, 0, 3), &"sand")
	world.set_block(Vector3i.UP, &"water")
	world.set_block(Vector3i.UP * 3, &"stone")
	await _walk(body, Vector3.ZERO, 2)
	near(body.position, Vector3(0.5, 1.0, 0.5))
	check(body.is_in_fluid())
	body.velocity.y = 30.0
	await _walk(body, Vector3.ZERO, 1)
	check(body.is_on_ceiling() and not body.is_on_floor())


func test_a_body_walks_true_a_million_cells_out_once_the_world_is_moved_back() -> void:
	var far: Vector3i = Vector3i.RIGHT * 1_000_000
	var world: LoamWorld = flat_world({"position": -Vector3(far)})
	await world.load_area(far - Vector3i.ONE * 9, far + Vector3i.ONE * 9)
	world.set_block(far + Vector3i.RIGHT, &"brick")
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(0.0, 0.0, 0.5)})
	await _walk(body, Vector3.RIGHT * 0.06, 30)
	near(body.position, Vector3(0.03, 0.0, 0.5), 0.00001)
	await _walk(body, Vector3.RIGHT * 6.0, 20)
	near(body.position, Vector3(0.7, 0.0, 0.5), 0.00001)
	equal(world.global_to_cell(body.position), far)


func test_a_fall_that_meets_unloaded_land_goes_on_as_fast() -> void:
	var world: LoamWorld = flat_world({"min_y": -400})
	world.fill_box(Vector3i(-2, -390, -2), Vector3i(2, -1, 2), &"air")
	await world.load_area(Vector3i.ZERO, Vector3i.ZERO)
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(0.5, 0.0, 0.5)})
	body.velocity.y = -60.0
	var speed: float = 0.0
	while body.velocity.y != 0.0:
		speed = body.velocity.y
		await _walk(body, Vector3.ZERO, 1)
	var stop: float = body.position.y
	await _walk(body, Vector3.ZERO, 20)
	equal([body.position.y, body.is_on_floor()], [stop, false])
	await world.load_area(Vector3i.DOWN * 200, Vector3i.ZERO)
	await _walk(body, Vector3.ZERO, 1)
	near(body.velocity, Vector3.UP * speed, 0.51)
	near(body.position, Vector3(0.5, stop + speed / 60.0, 0.5), 0.01)


func test_a_body_stays_on_the_floor_down_stairs() -> void:
	var world: LoamWorld = await loaded_world()
	for x: int in 4:
		world.fill_box(Vector3i(2 * x, 0, 0), Vector3i(2 * x + 1, 3 - x, 0), &"stone")
		world.set_block(Vector3i(2 * x + 1, 3 - x, 0), &"slab")
	for snap: float in [0.6, 0.0]:
		var body: LoamBody = add(
			LoamBody.new(), {"position": Vector3(0.5, 4.0, 0.5), "floor_snap_length": snap}
		)
		var floors: Dictionary = {}
		while body.position.x < 9.0:
			await _walk(body, Vector3.RIGHT * 9.0, 1)
			floors[body.get_floor_block()] = body.is_on_floor()
		equal(floors.has(&""), snap == 0.0)
		check(snap == 0.0 or floors == {&"stone": true, &"slab": true}, str(floors))


func test_a_body_that_stops_at_edges_hangs_over_one_until_it_jumps() -> void:
	var world: LoamWorld = await loaded_world()
	world.fill_box(Vector3i(0, 0, 0), Vector3i(0, 2, 0), &"brick")
	var body: LoamBody = add(
		LoamBody.new(), {"position": Vector3(0.5, 3.0, 0.5), "stops_at_edges": true}
	)
	await _walk(body, Vector3(5.0, 0.0, -3.0), 25)
	near(body.position, Vector3(1.3, 3.0, -0.3), 0.01)
	equal([body.get_floor_block(), body.is_on_floor_only()], [&"brick", true])
	equal([body.get_floor_normal(), body.get_wall_normal()], [Vector3.UP, Vector3.ZERO])
	body.velocity.y = 3.0
	await _walk(body, Vector3.RIGHT, 50)
	equal([body.position.y, body.get_floor_block()], [0.0, &"stone"])


func _walk(body: LoamBody, sideways: Vector3, ticks: int) -> void:
	for tick: int in ticks:
		await get_tree().physics_frame
		body.velocity = sideways + Vector3.UP * body.velocity.y + GRAVITY / 60.0
		body.move_and_slide()
