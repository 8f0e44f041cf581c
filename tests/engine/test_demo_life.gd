extends "res://tests/support/demo_driver.gd"
## The demo's creatures and buildings, with their own scripts, in the real simulation.

var yard: Vector3i
var player: DemoPlayer


func _enter_yard() -> void:
	await start_hosting()
	yard = world.get_world_data(DemoLife.YARD_KEY)
	player = network.local_player
	player.set_physics_process(false)
	await world.load_area(yard - Vector3i.ONE * 40, yard + Vector3i.ONE * 40)
	_stand_at(Vector3i.ZERO)
	life.simulation.rain = 0.0
	life.simulation.step(20)


func _stand_at(cell: Vector3i) -> void:
	player.position = _feet(cell)


func _feet(cell: Vector3i) -> Vector3:
	return Vector3(yard + cell) + Vector3(0.5, 0.0, 0.5)


func _all(tag: StringName) -> Array[LoamObject]:
	return life.objects.find(yard, 200.0, tag)


func _own(property: StringName) -> Variant:
	return life.objects.get_player_object(1).get_property(property)


## As the player does it: by looking at it, and clicking.
func _click(object: LoamObject, button: StringName) -> void:
	var target: Vector3 = object.position + Vector3(0.0, 0.4, 0.0)
	player.camera.look_at_from_position(player.position + Vector3.UP * 1.6, target)
	if button == &"dig":
		player.builder.act(&"hit", DemoBuilder.HITTABLE)
	else:
		player.builder.act(&"use", [&"usable"])


## Walks a cat that has no mind of its own, and gives the message that ends its walk.
func _walk(from: Vector3i, to: Vector3i, meanwhile: Callable = Callable()) -> StringName:
	var cat: LoamObject = life.objects.spawn(&"cat", _feet(from), {})
	life.simulation.step()
	cat.stop_timer(&"think")
	var messages: Array = record(life.objects.message_received)
	cat.walk_to(yard + to)
	life.simulation.step(5)
	if meanwhile.is_valid():
		meanwhile.call()
	life.simulation.step(300)
	cat.despawn()
	return messages.filter(func(it: Array) -> bool: return it[0] == cat)[0][1]


func test_cats_wander_and_multiply_and_stay_behind_a_closed_door() -> void:
	await _enter_yard()
	var first: LoamObject = _all(&"cat")[0]
	var places: Dictionary = {}
	for second: int in 240:
		life.simulation.step(20)
		places[world.global_to_cell(first.position)] = true
	var pen: AABB = AABB(yard + DemoYard.PEN + Vector3i(1, -1, 0), Vector3(7, 3, 8))
	check(_all(&"cat").size() in range(5, 25) and places.size() > 10, str(_all(&"cat").size()))
	check(_all(&"cat").all(func(cat: LoamObject) -> bool: return pen.has_point(cat.position)))


func test_a_door_lets_a_cat_through_only_while_it_is_open() -> void:
	await _enter_yard()
	var door: LoamObject = life.objects.get_building_at(yard + DemoYard.DOOR)
	var ends: Array = [DemoYard.DOOR + Vector3i(0, 0, 5), DemoYard.DOOR + Vector3i(1, 0, -4)]
	_stand_at(DemoYard.DOOR + Vector3i(0, 0, -2))
	equal(_walk(ends[0], ends[1]), &"blocked")
	_click(door, &"place")
	equal(_walk(ends[0], ends[1]), &"arrived")
	equal(_walk(ends[0], ends[1], _click.bind(door, &"place")), &"blocked")
	world.request_block(yard + DemoYard.DOOR, &"air")
	life.simulation.step()
	equal([door.is_alive(), world.get_block(yard + DemoYard.DOOR + Vector3i.UP)], [false, &"air"])


func test_raising_the_drawbridge_reroutes_a_cat_or_stops_it() -> void:
	await _enter_yard()
	var winch: LoamObject = _all(&"drawbridge")[0]
	var ends: Array = [DemoYard.WINCH + Vector3i(-3, 0, 2), DemoYard.WORKSHOP + Vector3i.LEFT]
	equal(_walk(ends[0], ends[1]), &"arrived")
	equal(_walk(ends[0], ends[1], _click.bind(winch, &"place")), &"blocked")
	_click(winch, &"place")
	life.simulation.step(20)
	var causeway: Vector3i = yard + DemoYard.WORKSHOP + Vector3i(-2, -1, 4)
	world.fill_box(causeway, causeway + Vector3i.BACK, &"brick")
	equal(_walk(ends[0], ends[1], _click.bind(winch, &"place")), &"arrived")
	equal(world.get_block(yard + DemoYard.WINCH + Vector3i(2, 0, 2)), &"air")


func test_the_workshop_opens_and_saws_the_logs_that_are_put_into_it() -> void:
	await _enter_yard()
	life.items.request_item(0, &"log", 2)
	_stand_at(DemoYard.WORKSHOP + Vector3i.LEFT * 4)
	_click(_all(&"workshop")[0], &"place")
	var workshop: LoamInventory = main.get_node("Hud/Backpack/%Container").inventory
	player.inventory.request_transfer(0, workshop, 2)
	life.simulation.step(80)
	equal([workshop.count(&"log"), workshop.count(&"planks")], [0, 12])


func test_the_blob_attacks_what_it_sees_poisons_and_splits() -> void:
	await _enter_yard()
	var blob: LoamObject = _all(&"blob")[0]
	var lair: Vector3i = world.global_to_cell(blob.position) - yard
	_stand_at(lair + Vector3i.UP * 8)
	life.simulation.step(60)
	near(blob.position, _feet(lair))
	_stand_at(lair + Vector3i.FORWARD * 7)
	for tick: int in 200:
		life.simulation.step(int(_own(&"health") == 20))
	equal(_own(&"health"), 17)
	_click(blob, &"dig")
	life.simulation.step()
	_stand_at(Vector3i.ZERO)
	life.simulation.step(60)
	check(_own(&"health") in [14, 15], "three of poison, and perhaps one healed")
	equal(_all(&"blob").map(func(it: LoamObject) -> int: return it.get_property(&"size")), [2, 2])


func test_the_mine_comes_down_on_the_blob_and_the_player() -> void:
	await _enter_yard()
	var gallery: Vector3i = DemoYard.GALLERY
	_stand_at(gallery + Vector3i(-3, 0, 2))
	for prop: Vector3i in DemoYard.PROPS:
		world.fill_box(yard + gallery + prop, yard + gallery + prop + Vector3i.UP * 2, &"air")
	life.simulation.step(15)
	equal(_all(&"blob").size(), 0)
	near(player.position, world.cell_to_global(yard))


func test_a_sheep_follows_a_player_but_not_through_a_fence() -> void:
	await _enter_yard()
	life.simulation.cave_ins = false
	world.fill_box(yard + Vector3i(-6, 19, -6), yard + Vector3i(6, 19, 12), &"grass")
	world.fill_box(yard + Vector3i(-4, 20, -4), yard + Vector3i(4, 20, 4), &"fence")
	world.fill_box(yard + Vector3i(-3, 20, -3), yard + Vector3i(3, 20, 3), &"air")
	var sheep: LoamObject = life.objects.spawn(&"sheep", _feet(Vector3i(0, 20, -3)), {})
	_stand_at(Vector3i(0, 20, -1))
	_click(sheep, &"place")
	_stand_at(Vector3i(0, 20, 10))
	life.simulation.step(200)
	near(sheep.position, _feet(Vector3i(0, 20, 3)))
	world.set_block(yard + Vector3i(3, 20, 4), &"air")
	life.simulation.step(200)
	near(sheep.position, player.position, 2.6)


func test_zombies_come_by_night_and_strike_and_are_gone_by_day() -> void:
	await _enter_yard()
	equal(_all(&"zombie").size(), 0)
	world.daylight = 0.08
	for second: int in 90:
		life.simulation.step(20 * int(_own(&"health") == 20))
	check(_own(&"health") < 20 and not _all(&"zombie").is_empty(), "a zombie strikes")
	var nearest: LoamObject = life.objects.find(player.position, 9.0, &"zombie")[0]
	for blow: int in 3:
		life.objects.interact(nearest, &"hit", null)
	life.simulation.step()
	check(not nearest.is_alive(), "three blows end it")
	world.daylight = 1.0
	life.simulation.step(200)
	equal(_all(&"zombie").size(), 0)


func test_the_player_rows_a_boat_and_gets_out() -> void:
	await _enter_yard()
	life.simulation.cave_ins = false
	world.fill_box(yard + Vector3i(-3, 18, -12), yard + Vector3i(3, 20, 3), &"brick")
	world.fill_box(yard + Vector3i(-2, 19, -11), yard + Vector3i(2, 20, 1), &"water")
	var boat: LoamObject = life.objects.spawn(&"boat", _feet(Vector3i(0, 21, 0)), {})
	_stand_at(Vector3i(0, 21, 3))
	life.simulation.step(20)
	_click(boat, &"place")
	life.simulation.step()
	equal(boat.rider, 1)
	player.rotation.y = 0.0
	player.set_physics_process(true)
	Input.action_press(&"move_forward")
	await until(func() -> bool: return boat.position.z < yard.z - 1.0, "the boat go")
	Input.action_release(&"move_forward")
	near(player.position, boat.position + Vector3.UP * 0.4)
	Input.action_press(&"descend")
	await until(func() -> bool: return boat.rider == 0, "the player get out")
	Input.action_release(&"descend")
