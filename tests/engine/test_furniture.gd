extends "res://tests/support/together.gd"
## Placing and using blocks, blocks of several cells, fluids in blocks, and the common forms.

const Furniture: GDScript = preload("res://tests/support/furniture.gd")
const UP: Vector3i = Vector3i.UP
const LOOKS: Array[Vector3] = [Vector3.LEFT, Vector3.RIGHT, Vector3.FORWARD, Vector3.BACK]


func test_stairs_rise_away_and_a_furnace_faces_the_player() -> void:
	var world: LoamWorld = await loaded_world()
	for block: StringName in [&"stairs", &"wood_stairs", &"furnace", &"door", &"bed"]:
		for look: Vector3 in LOOKS:
			equal(_place_on_floor(world, Vector3i.ZERO, block, look + Vector3.DOWN), OK)
			near(_turn(world, Vector3i.ZERO) * Vector3.FORWARD, -look)
			if "stairs" in block:
				check(_is_filled(world, Vector3(0.5, 0.75, 0.5) + look / 4.0))
				check(not _is_filled(world, Vector3(0.5, 0.75, 0.5) - look / 4.0))
			equal(world.get_block(Vector3i(look)), &"bed" if block == &"bed" else &"air")
			world.set_block(Vector3i.ZERO, &"air")


func test_logs_slabs_torches_and_ladders_go_by_the_face_that_was_hit() -> void:
	var world: LoamWorld = await loaded_world({"position": Vector3(0, 0.25, 0)})
	world.set_block(UP * 3, &"brick")
	for look: Vector3 in LOOKS:
		var cell: Vector3i = UP * 3 - Vector3i(look)
		var middle: Vector3 = world.cell_to_global(cell)
		var place: Callable = func(block: StringName, rise: float) -> AABB:
			world.set_block(cell, &"air")
			var hit: LoamHit = world.raycast(middle + Vector3.UP * rise, look, 2.0)
			equal(world.request_placement(hit, block, look), OK)
			return world.get_block_boxes(cell)[0]
		place.call(&"log", 0.0)
		near(_turn(world, cell) * Vector3.UP, -look)
		equal(place.call(&"wood_slab", 0.1), AABB(Vector3.UP / 2.0, Vector3(1, 0.5, 1)))
		equal(place.call(&"slab", -0.1), AABB(Vector3.ZERO, Vector3(1, 0.5, 1)))
		for block: StringName in [&"torch", &"ladder"]:
			var box: AABB = place.call(block, 0.0)
			check(box.grow(0.01).has_point(Vector3.ONE / 2.0 + look / 2.0), str(box))
			check(box.size.y > box.size.dot(look.abs()) and world.get_block_boxes(cell).size() == 1)
		world.set_block(cell, &"air")


func test_nothing_solid_is_placed_in_a_body_a_creature_or_another_block() -> void:
	var world: LoamWorld = await loaded_world()
	var sheep: LoamObjectType = LoamObjectType.new()
	sheep.name = &"sheep"
	var objects: LoamObjects = add(LoamObjects.new(), {"types": [sheep]}, world)
	add(LoamBody.new(), {"position": Vector3(0.5, 0, 0.5)}, world)
	await frames(2)
	objects.spawn(&"sheep", Vector3(4.5, 0, 0.5), {})
	for cell: Vector3i in [Vector3i.ZERO, Vector3i(4, 0, 0)]:
		equal(_place_on_floor(world, cell, &"brick"), ERR_UNAVAILABLE)
		equal(
			_place_on_floor(world, cell + Vector3i.BACK, &"bed", Vector3.FORWARD), ERR_UNAVAILABLE
		)
		equal(_place_on_floor(world, cell, &"torch"), OK)
	equal(_place_on_floor(world, Vector3i.RIGHT, &"brick"), OK)

	var cell: Vector3i = Vector3i(9, 0, 9)
	world.set_block(cell + UP, &"glass")
	equal(_place_on_floor(world, cell, &"door"), ERR_UNAVAILABLE)
	equal(_place_on_floor(world, cell, &"wheat"), ERR_UNAVAILABLE)
	world.set_block(cell, &"tall_grass")
	equal([_place_on_floor(world, cell, &"brick"), world.get_block(cell)], [OK, &"brick"])
	expect_log("the hit is null")
	equal(world.request_placement(null, &"brick", Vector3.DOWN), ERR_INVALID_PARAMETER)


func test_a_door_is_placed_used_dug_and_undone_whole() -> void:
	var world: LoamWorld = await loaded_world()
	var cell: Vector3i = UP * 15
	var edits: Array = record(world.edited)
	var uses: Array = record(world.block_used)
	world.set_block(cell, &"door")
	world.set_block_data(cell, {"owner": "Ada"})
	equal([_door(world, cell), world.get_main_cell(cell + UP)], [[false, false], cell])
	equal(world.request_use(cell + UP), OK)
	equal([_door(world, cell), world.get_states(cell + UP)], [[true, true], {"open": true}])
	equal([uses, world.get_block_data(cell)], [[[cell, 1]], {"owner": "Ada"}])
	equal(world.request_use(cell + UP * 2), ERR_UNAVAILABLE)

	var drops: Array = record(world.block_data_dropped)
	world.request_block(cell + UP, &"air")
	equal([_door(world, cell), drops.size(), edits.size()], [[null, null], 1, 3])
	equal(edits[2][0].previous_block, &"door")
	world.undo()
	equal(_door(world, cell), [true, true])
	world.fill_sphere(cell + UP * 2, 1, &"brick")
	equal(world.get_block(cell), &"air")
	world.undo()
	equal(_door(world, cell), [true, true])

	world.edit_filter = func(edit: LoamEdit) -> bool: return edit.kind != LoamEdit.KIND_USE
	equal([world.request_use(cell), _door(world, cell)], [ERR_UNAUTHORIZED, [true, true]])


func test_a_player_sees_its_whole_door_at_once_and_only_one_of_two_digs_it() -> void:
	var host: LoamNetwork = hosting({}, {"guest_rights": LoamNetwork.RIGHTS_PLAYER})
	var guests: Array = [await _player_of(host, 4.5), await _player_of(host, -4.5)]
	var worlds: Array = [host.world, guests[0].world, guests[1].world]
	var uses: Array = worlds.map(func(it: LoamWorld) -> Array: return record(it.block_used))
	var expect: Callable = func(door: Array) -> void:
		await exchange(guests[1], guests[0])
		await exchange(guests[0], guests[1])
		equal(worlds.map(_door.bind(Vector3i.ZERO)), [door, door, door])

	equal(_place_on_floor(worlds[1], Vector3i(-5, 0, 0), &"brick"), ERR_UNAVAILABLE)
	equal(_place_on_floor(worlds[1], Vector3i.ZERO, &"door"), OK)
	equal(_door(worlds[1], Vector3i.ZERO), [false, false])
	await expect.call([false, false])
	worlds[2].request_use(UP)
	equal(_door(worlds[2], Vector3i.ZERO), [true, true])
	await expect.call([true, true])
	var use: Array = [[Vector3i.ZERO, 3]]
	equal(uses, [use, use, use])

	var edits: Array = record(host.world.edited)
	worlds[1].request_block(Vector3i.ZERO, &"air")
	worlds[2].request_block(UP, &"air")
	equal(_door(worlds[1], Vector3i.ZERO), [null, null])
	await expect.call([null, null])
	equal(edits.size(), 1)

	host.world.set_block(UP, &"brick")
	worlds[1].request_block(Vector3i.ZERO, &"door")
	await expect.call([null, null])
	equal(worlds[1].get_block(UP), &"brick")


func test_a_block_keeps_and_leaves_its_fluid_on_every_peer() -> void:
	var host: LoamNetwork = hosting({}, {"guest_rights": LoamNetwork.RIGHTS_PLAYER})
	var guest: LoamNetwork = await _player_of(host, 4.5)
	var cell: Vector3i = Vector3i.ZERO
	host.world.set_block(cell, &"lava")
	host.world.set_level(cell, 9)
	await exchange(guest)
	for step: Array in [[&"wood_slab", &"wood_slab"], [&"air", &"lava"]]:
		guest.world.request_block(cell, step[0])
		await exchange(guest)
		await host.world.flush()
		for world: LoamWorld in [host.world, guest.world]:
			equal([world.get_block(cell), world.get_fluid(cell)], [step[1], &"lava"])
			equal([world.get_level(cell), world.get_states(cell)], [9, {}])
			equal(world.get_block_light(cell).x, 15)
	guest.world.request_block(UP, &"wood_slab[@fluid=water]")
	await exchange(guest)
	equal([guest.world.get_block(UP), guest.world.get_fluid(UP)], [&"air", &""])


func test_bodies_rays_and_volumes_meet_a_held_fluid() -> void:
	var world: LoamWorld = await loaded_world()
	world.set_block(Vector3i.ZERO, &"wood_slab[@fluid=water]")
	var body: LoamBody = add(LoamBody.new(), {"position": Vector3.ONE / 2.0}, world)
	body.move_and_slide()
	check(body.is_in_fluid())
	equal(world.raycast(Vector3(0.5, 3, 0.5), Vector3.DOWN, 5).block, &"wood_slab")
	equal(world.raycast(Vector3(0.5, 3, 0.5), Vector3.DOWN, 5, 7).block, &"water")
	world.set_block(Vector3i.RIGHT, &"door")
	var volume: LoamVolume = world.copy(Vector3i.ZERO, Vector3i(1, 1, 0))
	equal([volume.get_fluid(Vector3i.ZERO), volume.get_states(Vector3i.ZERO)], [&"water", {}])
	check(volume.create_mesh(null) != null)
	world.paste(volume, Vector3i(5, 0, 5))
	equal(
		[world.get_fluid(Vector3i(5, 0, 5)), _door(world, Vector3i(6, 0, 5))],
		[&"water", [false, false]]
	)


func test_doors_and_fluids_outlast_a_reload_and_edits_of_unloaded_land() -> void:
	var folder: DirAccess = DirAccess.create_temp("furniture")
	var world: LoamWorld = await loaded_world({"save_path": folder.get_current_dir() + "/a.loam"})
	world.set_block(Vector3i.LEFT, &"gate[open=true]")
	world.set_block(Vector3i.RIGHT, &"fence[@fluid=water]")
	world.set_block(Vector3i.ZERO, &"door[open=true]")
	world.set_block(Vector3i(0, 15, 5), &"door")
	world.set_block(Vector3i(900, 15, 0), &"door")
	for is_cut: bool in [false, true]:
		await world.close()
		world.open()
		if not is_cut:
			world.fill_box(Vector3i(0, 16, 5), Vector3i(1, 16, 5), &"air")
	await world.load_area(Vector3i.ONE * -20, Vector3i.ONE * 20)
	await world.load_area(Vector3i(900, 0, 0), Vector3i(900, 20, 0))
	equal([_door(world, Vector3i.ZERO), world.get_fluid(Vector3i.RIGHT)], [[true, true], &"water"])
	equal(_door(world, Vector3i(900, 15, 0)), [false, false])
	equal(world.get_block(Vector3i(0, 15, 5)), &"air")
	await world.close()


func test_a_type_that_gains_or_changes_its_cells_loses_no_saved_block() -> void:
	var folder: DirAccess = DirAccess.create_temp("furniture")
	var seen: Array = []
	for cells: Array in [[], [UP], [Vector3i.LEFT, UP], [UP]]:
		var type: LoamBlockType = Furniture.named(
			&"loom", {"color": Color.RED, "extra_cells": cells}
		)
		var world: LoamWorld = await loaded_world(
			{
				"save_path": folder.get_current_dir() + "/a.loam",
				"library": Furniture.library([type])
			}
		)
		if cells.is_empty():
			world.set_block(Vector3i.ZERO, &"loom")
			world.set_block_data(Vector3i.ZERO, {"wool": 3})
		await frames(3)
		seen.append([world.get_block(UP), world.get_block_data(Vector3i.ZERO).get("wool")])
		await world.close()
	equal(seen, [[&"air", 3], [&"loom", 3], [&"loom", 3], [&"loom", 3]])


func test_a_drop_tells_its_level_and_states() -> void:
	var herb: LoamBlockType = LoamBlockType.create(
		LoamBlockType.FORM_CROP, &"herb", _picture(8, 32)
	)
	herb.states = {"wild": [false, true]}
	var world: LoamWorld = await loaded_world({"library": Furniture.library([herb])})
	var simulation: LoamSimulation = add(LoamSimulation.new(), {"paused": true}, world)
	var drops: Array = [
		record(simulation.block_dropped), record(simulation.block_dropped_with_states)
	]
	world.set_block(UP, &"herb[wild=true]")
	world.set_level(UP, 2)
	simulation.step(3)
	equal(drops, [[[UP, &"herb"]], [[UP, &"herb", 2, {"wild": true}]]])
	equal([herb.growth_stages, herb.level_textures.size()], [3, 4])


func test_every_form_is_sound_and_survives_a_resource_file() -> void:
	var folder: DirAccess = DirAccess.create_temp("forms")
	var world: LoamWorld = await loaded_world({"library": LoamLibrary.starter()})
	for form: int in LoamBlockType.FORM_CROP + 1:
		var path: String = "%s/%d.tres" % [folder.get_current_dir(), form]
		ResourceSaver.save(LoamBlockType.create(form, "form %d" % form, _picture(8, 16)), path)
		var type: LoamBlockType = load(path)
		equal(type.get_warnings(), PackedStringArray())
		world.library.add_type(type)
		equal(world.set_block(Vector3i(form * 2, 0, 0), type.name), OK)
		check(not world.get_block_boxes(Vector3i(form * 2, 0, 0)).is_empty())
		check(not type.create_thumbnail(16).get_image().is_invisible())
	equal(_door(world, Vector3i(LoamBlockType.FORM_DOOR * 2, 0, 0)), [false, false])
	expect_log("11 is none of the FORM_ constants")
	equal(LoamBlockType.create(11, &"x", null), null)


func test_a_wrong_definition_names_the_type_and_the_field() -> void:
	for case: Array in [
		[{"toggles": &"open"}, 'toggles "open", which is none of its states'],
		[{"extra_cells": [Vector3i(5, 0, 0)]}, "extra_cells that are left out"],
		[{"extra_cells": [UP], "falls": true}, "since it flows or falls"],
		[{"holds_fluid": true, "growth_stages": 2}, "cannot have holds_fluid"],
		[{"placement": 9}, "has a placement that"],
		[{"states": {"@fluid": [1]}}, "begins with @"],
		[{"parts": [Furniture.part({"cell": UP})]}, '"cell" is never (0, 1, 0)'],
		[{"parts": [Furniture.part({"corner": "round"})]}, '"corner" is never round'],
	]:
		var warnings: PackedStringArray = (
			Furniture.named(&"odd", case[0].merged({"color": Color.RED})).get_warnings()
		)
		check(
			warnings.size() == 1 and '"odd"' in warnings[0] and case[1] in warnings[0],
			str(warnings)
		)


func test_a_games_own_type_replaces_a_new_starter_block_whole() -> void:
	var own: Callable = func() -> LoamBlockType:
		return Furniture.named(&"door", {"color": Color.RED})
	for way: String in ["before", "appended", "while open"]:
		var library: LoamLibrary = LoamLibrary.starter()
		if way == "before":
			equal(library.add_type(own.call()), OK)
		elif way == "appended":
			library.blocks.append(own.call())
		var host: LoamNetwork = hosting({"library": library})
		var guest: LoamNetwork = offline({"library": Furniture.library([own.call()])})
		await host.world.load_area(FROM, TO)
		equal(await guest.join(LOOPBACK, host.get_port()), OK)
		await guest.world.load_area(FROM, TO)
		if way == "while open":
			host.world.set_block(UP * 5, &"door")
			equal(library.add_type(own.call()), OK)
			await frames(2)
		host.world.set_block(Vector3i.ZERO, &"door")
		await exchange(guest)
		for world: LoamWorld in [host.world, guest.world]:
			equal([world.get_block(Vector3i.ZERO), world.get_block(UP)], [&"door", &"air"])
			equal(world.get_states(Vector3i.ZERO), {})
		expect_log("there already is a type")
		equal(library.add_type(own.call()), ERR_ALREADY_EXISTS)


func _player_of(host: LoamNetwork, x: float) -> LoamNetwork:
	await host.world.load_area(FROM, TO)
	var guest: LoamNetwork = await guest_of(host)
	guest.local_player = add(Node3D.new(), {"position": Vector3(x, 0, 0.5)}, guest.world)
	await guest.world.load_area(FROM, TO)
	await get_tree().create_timer(0.4).timeout
	return guest


func _place_on_floor(
	world: LoamWorld, cell: Vector3i, block: StringName, looking: Vector3 = Vector3.FORWARD
) -> Error:
	var hit: LoamHit = world.raycast(Vector3(cell) + Vector3(0.5, 0.95, 0.5), Vector3.DOWN, 2.0)
	return world.request_placement(hit, block, looking)


## Whether each half of the door at `cell` is open, or null where there is none.
func _door(world: LoamWorld, cell: Vector3i) -> Array:
	return [world.get_state(cell, &"open"), world.get_state(cell + UP, &"open")]


func _turn(world: LoamWorld, cell: Vector3i) -> Basis:
	return LoamWorld.orientation_to_basis(world.get_orientation(cell))


func _is_filled(world: LoamWorld, point: Vector3) -> bool:
	var boxes: Array[AABB] = world.get_block_boxes(Vector3i.ZERO)
	return boxes.any(func(box: AABB) -> bool: return box.has_point(point))


func _picture(width: int, height: int) -> Texture2D:
	var image: Image = Image.create_empty(width, height, false, Image.FORMAT_RGB8)
	image.fill(Color.GREEN)
	return ImageTexture.create_from_image(image)
