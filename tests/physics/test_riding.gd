extends "res://tests/support/physical.gd"
## A LoamBody among Godot's bodies, each time beside a CharacterBody3D that does the same.

## How far along Z the CharacterBody3D is from the LoamBody.
const LANE: Vector3 = Vector3.BACK * 40.0

var _body: LoamBody
var _twin: CharacterBody3D


func test_a_wall_stops_it_only_if_its_mask_says_so() -> void:
	await _start(Vector3.ZERO)
	_add_pair(StaticBody3D, Vector3(1, 4, 4), Transform3D(Basis(), Vector3(3, 0, 0)))
	await _walk(Vector3.RIGHT * 5.0, 60)
	_expect_alike()
	check(_body.is_on_wall() and _body.get_wall_normal() == Vector3.LEFT)
	_body.collision_mask = 0
	await _walk(Vector3.RIGHT * 5.0, 60)
	check(_body.position.x > 7.0)


func test_it_slides_along_a_slanting_wall() -> void:
	await _start(Vector3.ZERO)
	var slant: Basis = Basis(Vector3.UP, PI / 4.0)
	_add_pair(StaticBody3D, Vector3(1, 4, 20), Transform3D(slant, Vector3(3, 0, 0)))
	await _walk(Vector3.RIGHT * 5.0, 90)
	_expect_alike(0.2)
	near(_body.get_wall_normal(), _twin.get_wall_normal(), 0.02)


func test_it_walks_up_and_down_a_ramp_but_not_up_a_steep_one() -> void:
	await _start(Vector3.ZERO)
	_add_pair(
		StaticBody3D, Vector3(20, 1, 4), Transform3D(Basis(Vector3.BACK, 0.4), Vector3.RIGHT * 3)
	)
	_add_pair(
		StaticBody3D, Vector3(20, 1, 4), Transform3D(Basis(Vector3.BACK, -1.1), Vector3.LEFT * 3)
	)
	await _walk(Vector3.RIGHT * 5.0, 70)
	check(_body.position.y > 1.5 and _body.is_on_floor_only(), str(_body.position))
	near(_body.get_floor_normal(), _twin.get_floor_normal(), 0.02)
	equal(_body.get_floor_block(), &"")
	for tick: int in 150:
		await _walk(Vector3.LEFT * 5.0, 1)
		check(_body.is_on_floor(), "at tick %d" % tick)
	_expect_alike(0.05)


func test_a_platform_carries_it_and_gives_it_its_speed_as_it_jumps_off() -> void:
	await _start(Vector3.UP * 5.5)
	var lifts: Array = _add_pair(
		AnimatableBody3D, Vector3(3, 1, 3), Transform3D(Basis(), Vector3.UP * 5)
	)
	await _walk(Vector3.ZERO, 10)
	for velocity: Vector3 in [
		Vector3(3, 0, 1), Vector3(0, 4, 0), Vector3(0, -6, 0), Vector3(-2, 0, 0)
	]:
		for tick: int in 40:
			await _walk(Vector3.ZERO, 1)
			check(_body.is_on_floor(), "at tick %d of %s" % [tick, velocity])
			for lift: AnimatableBody3D in lifts:
				lift.position += velocity / 60.0
		near(_body.get_platform_velocity(), velocity, 0.01)
		near(_body.position, lifts[0].position + Vector3.UP * 0.5, 0.12)
	_body.velocity.y = 5.0
	_twin.velocity.y = 5.0
	await _walk(Vector3.ZERO, 1)
	near(_body.velocity, _twin.velocity, 0.01)


func test_a_moving_wall_pushes_it_but_never_into_a_block() -> void:
	var world: LoamWorld = await _start(Vector3.ZERO)
	world.fill_box(Vector3i(3, 0, -2), Vector3i(3, 3, 2), &"brick")
	var walls: Array = _add_pair(
		AnimatableBody3D, Vector3(1, 4, 4), Transform3D(Basis(), Vector3.LEFT)
	)
	var furthest: float = 0.0
	for tick: int in 110:
		await _walk(Vector3.ZERO, 1)
		walls[0].position.x += 2.0 / 60.0
		furthest = maxf(furthest, _body.position.x)
	check(absf(furthest - 2.7) < 0.002, str(furthest))


func test_it_stands_still_on_a_ramp() -> void:
	await _start(Vector3(3, 2.5, 0))
	_add_pair(
		StaticBody3D, Vector3(20, 0.2, 4), Transform3D(Basis(Vector3.BACK, 0.5), Vector3.ZERO)
	)
	await _walk(Vector3.ZERO, 60)
	var landed: Vector3 = _body.position
	await _walk(Vector3.ZERO, 600)
	near(_body.position, landed, 0.005)


func test_it_stops_at_the_edge_of_a_platform() -> void:
	await _start(Vector3.ZERO)
	_add_pair(StaticBody3D, Vector3(2, 0.2, 2), Transform3D(Basis(), Vector3.UP * 5))
	_body.stops_at_edges = true
	for turn: int in 12:
		_body.position = Vector3.UP * 5.11
		await _walk(Vector3.ZERO, 5)
		await _walk(Vector3.RIGHT.rotated(Vector3.UP, turn * TAU / 12) * 3.0, 90)
		check(_body.position.y > 5.05 and _body.is_on_floor(), str(_body.position))
		check(maxf(absf(_body.position.x), absf(_body.position.z)) > 1.1, str(_body.position))


func test_its_own_children_are_not_in_its_way() -> void:
	await _start(Vector3.ZERO)
	add_shaped(
		AnimatableBody3D.new(), box(), {"position": Vector3.UP, "sync_to_physics": false}, _body
	)
	await _walk(Vector3.RIGHT * 5.0, 30)
	_expect_alike()
	near(_body.get_real_velocity(), Vector3.RIGHT * 5.0)
	near(_body.get_gravity(), _twin.get_gravity())


func _start(position: Vector3) -> LoamWorld:
	var world: LoamWorld = await viewed_world()
	_body = add(LoamBody.new(), {"position": position, "collision_mask": 1})
	_twin = add_shaped(CharacterBody3D.new(), box(_body.size), {"position": position + LANE})
	_twin.get_child(0).position.y = _body.size.y / 2.0
	return world


func _add_pair(type: Variant, size: Vector3, at: Transform3D) -> Array:
	var one: Callable = func(lane: Vector3) -> PhysicsBody3D:
		return add_shaped(type.new(), box(size), {"transform": at.translated(lane)})
	return [Vector3.ZERO, LANE].map(one)


func _walk(sideways: Vector3, ticks: int) -> void:
	for tick: int in ticks:
		await get_tree().physics_frame
		for body: Node3D in [_body, _twin]:
			body.velocity = sideways + Vector3.UP * (body.velocity.y - 0.5)
			body.move_and_slide()


func _expect_alike(slack: float = 0.02) -> void:
	near(_body.position + LANE, _twin.position, slack)
	equal([_body.is_on_floor(), _body.is_on_wall()], [_twin.is_on_floor(), _twin.is_on_wall()])
