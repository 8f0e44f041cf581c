extends "res://tests/support/together.gd"
## Blocks with states and parts.

const Furniture: GDScript = preload("res://tests/support/furniture.gd")
const CELL: Vector3i = Vector3i(1, 0, 1)
const COAL: Dictionary = {"coal": 3}


func test_a_state_changes_the_light_and_keeps_all_else() -> void:
	var world: LoamWorld = await loaded_world(_furnished())
	var simulation: LoamSimulation = add(LoamSimulation.new(), {"paused": true}, world)
	var heard: Array = [world.edited, world.block_data_dropped, simulation.block_message].map(
		record
	)
	equal(world.set_block(CELL, &"kiln[fuel=2]", 10), OK)
	equal([world.get_block(CELL), world.get_states(CELL)], [&"kiln", {"fuel": 2, "lit": false}])
	world.set_block_data(CELL, COAL)
	simulation.schedule(CELL, 0.1, &"done")
	equal(world.set_state(CELL, &"lit", true), OK)
	await world.flush()
	equal([world.get_state(CELL, &"lit"), world.get_state(CELL, &"hot")], [true, null])
	equal([world.get_orientation(CELL), world.get_block_light(CELL)], [10, Vector3i(13, 6, 0)])
	var edit: LoamEdit = heard[0][-1][0]
	equal([edit.kind, edit.block], [LoamEdit.KIND_STATE, &"kiln"])
	equal([edit.states.lit, edit.previous_states.lit], [true, false])

	equal(world.undo(), OK)
	equal(world.get_states(CELL), {"fuel": 2, "lit": false})
	world.fill_box(CELL, CELL + Vector3i.ONE, &"kiln[lit=true]")
	simulation.step(3)
	equal([world.get_block_data(CELL), heard[1], heard[2].size()], [COAL, [], 1])
	world.set_block(CELL, &"air")
	equal(heard[1], [[CELL, &"kiln", COAL]])


func test_a_bad_state_is_named_and_changes_nothing() -> void:
	var world: LoamWorld = await loaded_world(_furnished())
	world.set_block(CELL, &"kiln")
	var before: int = world.get_area_hash(FROM, TO)
	expect_log('"kiln" has no state "hot"')
	equal(world.set_block(CELL, &"kiln[hot=true]"), ERR_DOES_NOT_EXIST)
	expect_log("its values are 0, 1, 2")
	equal(world.set_state(CELL, &"fuel", 3), ERR_DOES_NOT_EXIST)
	expect_log("is no block: write one with states as")
	equal(world.fill_box(CELL, CELL, &"kiln[lit]"), ERR_INVALID_PARAMETER)
	expect_log("is no value of a state")
	equal(world.set_state(CELL, &"lit", "true,fuel=2"), ERR_INVALID_PARAMETER)
	expect_log("is not loaded")
	equal(world.set_state(Vector3i.RIGHT * 900, &"lit", true), ERR_UNAVAILABLE)
	equal(world.get_area_hash(FROM, TO), before)
	world.set_state(CELL, &"lit", true)
	check(world.get_area_hash(FROM, TO) != before)


func test_a_wrong_definition_is_named_with_its_field() -> void:
	var box: Dictionary = {"boxes": [AABB(Vector3.ZERO, Vector3.ONE)]}
	var wrongs: Dictionary = {
		"over 4096 combinations": {"states": {"a": range(65), "b": range(64)}},
		'"a" needs an array': {"states": {"a": true}},
		"the value 1.5": {"states": {"a": [1.5]}},
		"the value 1 twice": {"states": {"a": [1, "1"]}},
		'"hot", which is no state': {"parts": [Furniture.part({"hot": true})]},
		"can never hold": {"states": {"a": [1]}, "parts": [Furniture.part({"a": [1, 2]})]},
		"connects_to is empty": {"parts": [Furniture.part({"up": true}, box)]},
		"needs a shape": {"connects_to": ["cube"], "parts": [Furniture.part({"up": true})]},
		"collision_boxes": {"collision_boxes": [AABB(Vector3.ZERO, Vector3(1, 2, 1))]},
		"SHAPE_PARTS": {"shape": LoamBlockType.SHAPE_PARTS},
		"is a fluid": {"shape": LoamBlockType.SHAPE_FLUID, "states": {"a": [1]}},
	}
	for text: String in wrongs:
		var type: LoamBlockType = Furniture.named(&"odd", wrongs[text].merged({"color": Color.RED}))
		var library: LoamLibrary = Furniture.library([type])
		var warnings: Array = flat_world({"auto_open": false, "library": library}).get_warnings()
		check(
			warnings.size() == 1 and '"odd"' in warnings[0] and text in warnings[0], str(warnings)
		)


func test_a_save_loses_nothing_as_states_and_values_come_and_go() -> void:
	var folder: DirAccess = DirAccess.create_temp("loam")
	var path: String = folder.get_current_dir().path_join("w.loam")
	var world: LoamWorld = await _reopen(null, path, [Furniture.kiln()])
	world.set_block(CELL, &"kiln[lit=true,fuel=2]")
	world.set_block_data(CELL, COAL)
	var whole: Dictionary = {"fuel": 2, "lit": true}
	for step: Array in [
		[{"fuel": [2, 0, 1], "lit": [true, false]}, whole],
		[{"lit": [false, true], "fuel": [0, 1]}, {"fuel": 0, "lit": true}],
		[{"lit": [false, true]}, {"lit": true}],
		[{}, {}],
		[null, {}],
		[{"lit": [false, true], "fuel": [0, 2], "size": ["7", "big"]}, whole.merged({"size": "7"})],
	]:
		world = await _reopen(world, path, [] if step[0] == null else [Furniture.kiln(step[0])])
		equal([world.get_block(CELL), world.get_states(CELL)], [&"kiln", step[1]])
		equal(world.get_block_data(CELL), COAL)
		# So that the chunk is written again.
		world.set_block(CELL + Vector3i.UP, &"air" if step[1] else &"brick")
	world.free()


func test_a_type_with_the_most_combinations_reaches_guests_who_predict_its_states() -> void:
	var states: Dictionary = {"lit": [false, true], "fuel": range(2048)}
	var host: LoamNetwork = hosting(_furnished(states))
	var guest: LoamNetwork = offline(_furnished(states))
	equal(await guest.join(LOOPBACK, host.get_port()), OK)
	await guest.world.load_area(FROM, TO)
	guest.world.set_block(CELL, &"kiln[fuel=2047]")
	await exchange(guest)
	host.world.set_block_data(CELL, COAL)
	# Each changes its own state, and neither undoes the other's.
	equal(
		[guest.world.set_state(CELL, &"lit", true), host.world.set_state(CELL, &"fuel", 9)],
		[OK, OK]
	)
	equal(guest.world.get_state(CELL, &"lit"), true)
	await exchange(guest)
	for world: LoamWorld in [host.world, guest.world]:
		equal(
			[world.get_states(CELL), world.get_block_data(CELL)], [{"fuel": 9, "lit": true}, COAL]
		)

	guest.world.set_state(CELL, &"lit", false)
	host.world.set_block(CELL, &"air")
	await exchange(guest)
	equal([host.world.get_block(CELL), guest.world.get_block(CELL)], [&"air", &"air"])


func test_a_guest_with_a_players_rights_chooses_no_states() -> void:
	var host: LoamNetwork = hosting(_furnished(), {"guest_rights": LoamNetwork.RIGHTS_PLAYER})
	var guest: LoamNetwork = offline(_furnished(), {"local_player": add(Node3D.new())})
	equal(await guest.join(LOOPBACK, host.get_port()), OK)
	await guest.world.load_area(FROM, TO)
	await exchange(guest)
	var refused: Array = record(guest.world.edit_refused)
	guest.world.request_block(CELL, &"kiln")
	guest.world.set_state(CELL, &"lit", true)
	guest.world.request_block(CELL + Vector3i.UP, &"kiln[fuel=2]")
	await exchange(guest)
	equal([guest.world.get_states(CELL), refused.size()], [{"fuel": 0, "lit": false}, 2])


func test_volumes_brushes_and_generators_take_states() -> void:
	var generator: LoamFlatGenerator = LoamFlatGenerator.new()
	generator.block = &"kiln[fuel=1]"
	var world: LoamWorld = await loaded_world(_furnished().merged({"generator": generator}))
	world.set_state(Vector3i.DOWN, &"lit", true)
	var volume: LoamVolume = world.copy(Vector3i(0, -1, 0), Vector3i(2, -1, 0))
	equal(
		[volume.get_block(Vector3i.ZERO), volume.get_state(Vector3i.ZERO, &"lit")], [&"kiln", true]
	)
	volume.set_block_data(Vector3i.RIGHT, COAL)
	equal(volume.set_state(Vector3i.RIGHT, &"fuel", 2), OK)
	equal([&"kiln", &"kiln[fuel=1]", &"kiln[lit=true]"].map(volume.count), [3, 2, 1])
	check(
		(
			volume.create_mesh(world.library) != null
			and volume.get_block_names() == PackedStringArray(["kiln"])
		)
	)
	equal(world.paste(volume, Vector3i.ZERO), OK)
	equal(
		[world.get_state(Vector3i.RIGHT, &"fuel"), world.get_block_data(Vector3i.RIGHT)], [2, COAL]
	)

	var brush: LoamBrush = LoamBrush.new()
	brush.mode = LoamBrush.MODE_REPLACE
	brush.block = &"brick"
	for step: Array in [["kiln[fuel=2]", &"kiln"], ["kiln", &"brick"]]:
		brush.replaces = [step[0]]
		equal(world.apply_brush(brush, Vector3i.ZERO), OK)
		equal([Vector3i.RIGHT, Vector3i.ZERO].map(world.get_block), [&"brick", step[1]])


func test_a_rule_runs_for_the_states_that_it_names_and_sets_them() -> void:
	var rule: LoamRule = LoamRule.new()
	rule.blocks = ["kiln[lit=true]"]
	rule.luau = LoamLuau.new()
	rule.luau.source = """return { update = function(world, x, y, z)
		local fuel = world:get_state(x, y, z, "fuel")
		if fuel > 0 then world:set_state(x, y, z, "fuel", fuel - 1)
		elseif world:get_states(x, y, z).lit then world:set(x, y, z, "kiln[lit=false]") end
	end }"""
	var world: LoamWorld = await loaded_world(_furnished())
	var simulation: LoamSimulation = add(LoamSimulation.new(), {"paused": true, "rules": [rule]})
	world.set_block(CELL, &"kiln[lit=true,fuel=2]")
	world.set_block(CELL * 3, &"kiln[fuel=2]")
	world.set_block_data(CELL, COAL)
	simulation.step(20)
	equal([world.get_states(CELL), world.get_block_data(CELL)], [{"fuel": 0, "lit": false}, COAL])
	equal(world.get_state(CELL * 3, &"fuel"), 2)


func test_a_fence_follows_its_neighbours_across_chunks_and_through_undo() -> void:
	var world: LoamWorld = await loaded_world(_furnished())
	var reach: Callable = func() -> AABB:
		return world.get_block_boxes(Vector3i.ZERO).reduce(
			func(a: AABB, b: AABB) -> AABB: return a.merge(b)
		)
	world.set_block(Vector3i.ZERO, &"fence")
	near(reach.call().size, Vector3(0.25, 1, 0.25))
	world.set_block(Vector3i.LEFT, &"fence")
	world.set_block(Vector3i.BACK, &"stone")
	world.set_block(Vector3i.RIGHT, &"torch")
	equal(reach.call(), AABB(Vector3(0, 0, 0.375), Vector3(0.625, 1, 0.625)))
	check(world.raycast(Vector3(0.1, 3, 0.5), Vector3.DOWN, 9.0).block == &"fence")
	for edit: int in 3:
		world.undo()
	near(reach.call().size, Vector3(0.25, 1, 0.25))


func test_nothing_jumps_or_finds_a_way_over_a_fence() -> void:
	var world: LoamWorld = await loaded_world(_furnished())
	world.fill_box(Vector3i(-3, 0, -3), Vector3i(3, 0, 3), &"fence")
	world.fill_box(Vector3i(-2, 0, -2), Vector3i(2, 0, 2), &"air")
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3(2.5, 1.25, 0.1)})
	body.velocity = Vector3.RIGHT * 600.0
	body.move_and_slide()
	near(body.position, Vector3(3.1375, 1.25, 0.1), 0.07)
	equal(
		await world.find_path(Vector3i.ZERO, Vector3i.RIGHT * 9, LoamAgent.new()),
		[] as Array[Vector3i]
	)
	world.set_block(Vector3i.RIGHT * 3, &"air")
	check(
		not (await world.find_path(Vector3i.ZERO, Vector3i.RIGHT * 9, LoamAgent.new())).is_empty()
	)


func _furnished(states: Dictionary = Furniture.kiln().states) -> Dictionary:
	return {"library": Furniture.library([Furniture.kiln(states), Furniture.fence()])}


func _reopen(old: LoamWorld, path: String, types: Array) -> LoamWorld:
	if old != null:
		old.free()
	return await loaded_world({"save_path": path, "library": Furniture.library(types)})
