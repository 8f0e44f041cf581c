extends "res://tests/support/together.gd"
## Nothing is lost or doubled as blocks of several cells, and blocks with fluids, meet filters,
## brushes, volumes, rules and undo.

const UP: Vector3i = Vector3i.UP
const HERE: Vector3i = Vector3i.ZERO
const THERE: Vector3i = Vector3i(5, 0, 5)


func test_a_filter_sees_the_main_cells_data_from_any_cell() -> void:
	var world: LoamWorld = await loaded_world()
	world.set_block(HERE, &"door")
	world.set_block_data(HERE, {"locked": true})
	world.edit_filter = func(edit: LoamEdit) -> bool: return not edit.previous_data.has("locked")
	for cell: Vector3i in [HERE, UP]:
		equal(world.request_use(cell), ERR_UNAUTHORIZED)
		equal(world.request_block(cell, &"air"), ERR_UNAUTHORIZED)


func test_a_request_crushes_nothing_in_its_other_cells() -> void:
	var world: LoamWorld = await loaded_world()
	world.set_block(UP, &"lamp")
	equal([world.request_block(HERE, &"door"), world.get_block(UP)], [ERR_UNAUTHORIZED, &"lamp"])
	world.set_block(UP, &"air")
	equal([world.request_block(HERE, &"door"), world.request_block(HERE, &"bed")], [OK, OK])


func test_a_replaced_or_renamed_door_stays_one_door() -> void:
	var world: LoamWorld = await loaded_world({"library": LoamLibrary.starter()})
	var picture: Texture2D = world.library.get_type(&"planks").texture
	world.library.add_type(LoamBlockType.create(LoamBlockType.FORM_DOOR, &"oak", picture))
	var turn: int = LoamWorld.orientation_from_basis(Basis(Vector3.UP, PI))
	world.set_block(HERE, &"door", turn)
	var volume: LoamVolume = world.copy(HERE, UP)
	equal(volume.count(&"door"), 1)
	volume.rename(&"door", &"oak")
	volume.set_state(HERE, &"open", true)
	world.paste(volume, THERE)
	equal(world.get_state(THERE + UP, &"open"), true)

	var brush: LoamBrush = LoamBrush.new()
	brush.mode = LoamBrush.MODE_REPLACE
	brush.replaces = ["door"]
	brush.block = &"oak"
	brush.radius = 3
	world.apply_brush(brush, HERE)
	for cell: Vector3i in [HERE, THERE]:
		equal(_column(world, cell), [&"oak", &"oak", &"air"])
		equal([world.get_main_cell(cell + UP), world.get_orientation(cell)], [cell, turn])


func test_a_bed_that_another_overlaps_drops_its_data_once() -> void:
	var world: LoamWorld = await loaded_world()
	var drops: Array = record(world.block_data_dropped)
	for way: String in ["set", "paste"]:
		world.set_block(HERE, &"bed")
		world.set_block_data(HERE, {"gold": 5})
		drops.clear()
		if way == "set":
			world.set_block(Vector3i.FORWARD, &"bed")
		else:
			world.paste(world.copy(HERE, Vector3i.BACK), Vector3i.FORWARD)
		equal([drops.size(), world.get_block_data(HERE)], [1, {}])
		world.set_block(HERE, &"air")


func test_a_copy_of_a_main_cell_alone_pastes_as_the_whole_block() -> void:
	var world: LoamWorld = await loaded_world()
	var drops: Array = record(world.block_data_dropped)
	world.set_block(HERE, &"door")
	world.set_block_data(HERE, {"gold": 5})
	world.paste(world.copy(HERE, HERE), THERE)
	equal(_column(world, THERE), [&"door", &"door", &"air"])
	equal([drops, world.get_block_data(THERE)], [[], {"gold": 5}])


func test_a_renamed_block_keeps_its_fluid_if_it_can() -> void:
	var world: LoamWorld = await loaded_world()
	world.set_block(HERE, &"fence[@fluid=water]")
	world.set_level(HERE, 7)
	for case: Array in [[&"wall", &"water", 7], [&"air", &"water", 7], [&"brick", &"", 0]]:
		var volume: LoamVolume = world.copy(HERE, HERE)
		volume.rename(&"fence", case[0])
		equal(world.paste(volume, THERE), OK)
		equal([world.get_fluid(THERE), world.get_level(THERE)], case.slice(1))


func test_a_rule_runs_once_for_a_door() -> void:
	var world: LoamWorld = await loaded_world()
	var rule: LoamRule = LoamRule.new()
	rule.blocks = ["door"]
	rule.interval = 1
	rule.chance = 1.0
	rule.luau = LoamLuau.new()
	rule.luau.source = "return { update = function(world, x, y, z) world:send(x, y, z, 'pay') end }"
	var simulation: LoamSimulation = add(
		LoamSimulation.new(), {"paused": true, "rules": [rule]}, world
	)
	var messages: Array = record(simulation.block_message)
	world.set_block(HERE, &"door")
	await frames(2)
	simulation.step(3)
	check(messages.size() >= 2 and messages.all(func(it: Array) -> bool: return it[0] == HERE))


func test_undo_takes_back_a_block_that_has_been_used_or_flooded() -> void:
	var host: LoamNetwork = hosting()
	var guest: LoamNetwork = await guest_of(host)
	var world: LoamWorld = host.world
	await world.load_area(FROM, TO)
	world.set_block(HERE, &"door")
	world.request_use(HERE)
	world.undo()
	equal(_column(world, HERE), [&"air", &"air", &"air"])

	world.set_block(HERE, &"fence")
	guest.world.set_block(HERE, &"fence[@fluid=water]")
	await exchange(guest)
	world.undo()
	equal([world.get_block(HERE), world.get_level(HERE)], [&"water", 15])


func test_a_filter_sees_the_fluid_that_a_block_brings() -> void:
	var world: LoamWorld = await loaded_world()
	world.edit_filter = func(edit: LoamEdit) -> bool: return "lava" not in edit.blocks
	equal(world.request_block(HERE, &"fence[@fluid=lava]"), ERR_UNAUTHORIZED)
	for text: StringName in [&"stone[@fluid=water]", &"fence[@fluid=stone]"]:
		expect_log("that takes a type with holds_fluid, and a fluid")
		equal(world.set_block(HERE, text), ERR_DOES_NOT_EXIST)


func test_a_chest_keeps_its_data_when_the_games_own_type_takes_its_place() -> void:
	var world: LoamWorld = await loaded_world({"library": LoamLibrary.starter()})
	world.set_block(HERE, &"chest")
	world.set_block_data(HERE, {"gold": 5})
	var own: LoamBlockType = LoamBlockType.new()
	own.name = &"chest"
	own.color = Color.RED
	world.library.add_type(own)
	await frames(2)
	world.set_block(HERE, &"chest")
	equal(world.get_block_data(HERE), {"gold": 5})


func test_players_cannot_put_out_a_furnace_dig_a_fence_twice_or_wall_themselves_in() -> void:
	var host: LoamNetwork = hosting({}, {"guest_rights": LoamNetwork.RIGHTS_PLAYER})
	await host.world.load_area(FROM, TO)
	host.world.set_block(HERE, &"fence[@fluid=water]")
	host.world.set_block(THERE, &"furnace[lit=true]")
	var guests: Array[LoamNetwork] = []
	for x: float in [2.5, 3.5]:
		var guest: LoamNetwork = await guest_of(host)
		guest.local_player = add(Node3D.new(), {"position": Vector3(x, 0, 0.5)}, guest.world)
		await guest.world.load_area(FROM, TO)
		guests.append(guest)
	await get_tree().create_timer(0.4).timeout
	for guest: LoamNetwork in guests:
		guest.world.request_block(HERE, &"air")
		guest.world.request_block(THERE, &"furnace")
	await exchange(guests[0], guests[1])
	await exchange(guests[1], guests[0])
	equal([host.world.get_block(HERE), host.world.get_state(THERE, &"lit")], [&"water", true])
	var hit: LoamHit = guests[0].world.raycast(Vector3(2.5, 1, 0.5), Vector3.DOWN, 2.0)
	equal(guests[0].world.request_placement(hit, &"brick", Vector3.DOWN), ERR_UNAVAILABLE)


func _column(world: LoamWorld, cell: Vector3i) -> Array:
	return [0, 1, 2].map(func(y: int) -> StringName: return world.get_block(cell + UP * y))
