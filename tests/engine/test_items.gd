extends "res://tests/support/stocked.gd"
## LoamItems and LoamInventory, alone and as a guest.

var _folder: DirAccess = DirAccess.create_temp("items")
var _save_path: String = _folder.get_current_dir().path_join("w.loam")


func test_the_host_changes_inventories_and_mistakes_are_named() -> void:
	var items: LoamItems = await stock(flat_world(), {"player_slots": 3})
	items.types.append(made(LoamItemType.new(), {"name": &"egg", "max_stack": 16}))
	var inventory: LoamInventory = own(items)
	var changes: Array = record(inventory.changed)
	equal([inventory.add(&"egg", 20), inventory.add(&"log", 70), changes.size()], [0, 6, 2])
	equal([inventory.remove(&"egg", 21), inventory.remove(&"egg", 4)], [ERR_UNAVAILABLE, OK])
	equal(inventory.add_with_data(&"egg", 1, {"hen": "Ada"}), 0)
	equal(
		[contents(inventory), inventory.get_data(1)],
		[["egg 16", "egg 1", "log 64"], {"hen": "Ada"}]
	)
	check(items.get_player_inventory(2) == null and items.get_block_inventory(CHEST) == null)

	for mistake: Array in [
		['named "gge"', inventory.add.bind(&"gge", 2), 2],
		["the count is -1", inventory.remove.bind(&"egg", -1), ERR_PARAMETER_RANGE_ERROR],
		["no slot 3", items.request_drop.bind(3, 1), ERR_PARAMETER_RANGE_ERROR],
		[
			"no such slot",
			inventory.request_move.bind(0, inventory, -1, 1),
			ERR_PARAMETER_RANGE_ERROR
		],
		['recipe named "cake"', items.request_craft.bind(&"cake"), ERR_DOES_NOT_EXIST],
		["4096 bytes", inventory.add_with_data.bind(&"egg", 1, {"a": "a".repeat(5000)}), 1],
	]:
		expect_log(mistake[0])
		equal(mistake[1].call(), mistake[2])
	equal(contents(inventory), ["egg 16", "egg 1", "log 64"])
	for fault: String in ["has no results", 'names "wod"']:
		expect_log(fault)
	items.recipes.append(made(LoamRecipe.new(), {"name": &"air", "ingredients": {"log": 1}}))
	items.recipes.append(made(LoamRecipe.new(), {"shape": ["wod"], "results": {"egg": 1}}))
	await frames(2)


func test_a_chest_is_not_doubled_by_its_data_a_copy_or_undo() -> void:
	var items: LoamItems = await stock(flat_world(), {"pickup_range": 0.0})
	var world: LoamWorld = items.world
	var dropped: Array = record(world.block_data_dropped)
	world.set_block(CHEST, &"chest")
	var chest: LoamInventory = items.get_block_inventory(CHEST)
	chest.add(&"log", 100)
	var stale: Dictionary = world.get_block_data(CHEST).merged({"label": "Wood"})
	chest.remove(&"log", 30)
	world.set_block_data(CHEST, stale)
	own(items).add(&"torch", 1)
	world.set_player_data(world.get_player_key(1), {})
	equal([stale, chest.count(&"log"), contents(own(items))], [{"label": "Wood"}, 70, ["torch 1"]])

	world.paste(world.copy(CHEST, CHEST), -CHEST)
	equal(contents(items.get_block_inventory(-CHEST)), [])
	var changes: Array = record(chest.changed)
	world.set_block(CHEST, &"air")
	await frames(2)
	equal([changes.size(), chest.size], [1, 0])
	world.undo()
	equal([chest.size, contents(chest), ground(items)], [27, [], {"log": 70}])
	equal(dropped, [[CHEST, &"chest", {"label": "Wood"}]])


func test_a_guest_sees_its_requests_at_once_and_has_a_vetoed_one_taken_back() -> void:
	var pair: Array[LoamItems] = await stocked_pair({"player_slots": 5})
	var guest: LoamItems = pair[1]
	var seen: Array = []
	pair[0].request_filter = func(request: LoamItemRequest) -> bool:
		seen.append([request.kind, request.item, request.count, request.slot, request.to_slot])
		return request.to_slot != 4
	pair[0].world.set_block(CHEST, &"chest")
	pair[0].get_block_inventory(CHEST).add(&"log", 9)
	await guest.world.flush()
	var signals: Array = [guest.opened, guest.closed, guest.request_refused].map(record)
	check(guest.get_block_inventory(CHEST) == null and guest.get_player_inventory(1) == null)
	equal(guest.request_open(CHEST), OK)
	await guest.opened
	var chest: LoamInventory = guest.get_block_inventory(CHEST)
	equal(
		[chest.request_move(0, own(guest), 1, 2), chest.request_move(0, own(guest), 4, 3)], [0, 0]
	)
	equal(contents(own(guest)), ["", "log 2", "", "", "log 3"])
	await guest.request_refused
	await frames(1)
	equal([contents(own(guest)), contents(chest)], [["", "log 2"], ["log 7"]])
	equal(seen[1], [LoamItemRequest.KIND_MOVE, &"log", 2, 0, 1])
	check("filter" in signals[2][0][0].reason)
	expect_log("only the host")
	equal(own(guest).add(&"log", 1), 1)

	pair[0].world.set_block(CHEST, &"air")
	await guest.closed
	equal(
		[signals[0], signals[1], guest.get_open_inventory() == null], [[[chest]], [[chest]], true]
	)


func test_a_guest_digs_in_its_time_and_places_only_what_it_has() -> void:
	var pair: Array[LoamItems] = await stocked_pair()
	var guest: LoamItems = pair[1]
	var peer: int = guest.multiplayer.get_unique_id()
	pair[0].world.set_block(CHEST, &"leaves")
	pair[0].world.set_block(-CHEST, &"sand")
	await guest.world.flush()
	var signals: Array = [pair[0].dig_started, pair[0].dig_stopped, pair[0].world.edited].map(
		record
	)
	guest.request_dig(CHEST, 0)
	guest.stop_digging()
	equal([guest.request_dig(-CHEST, 0), guest.world.get_block(-CHEST)], [OK, &"sand"])
	await until(func() -> bool: return pair[0].get_dig_progress(peer) > 0.0, "the digging")
	await guest.request_accepted
	await frames(2)
	equal([contents(own(guest)), guest.world.get_block(CHEST)], [["sand 1"], &"leaves"])
	equal([signals[0], signals[1].size()], [[[peer, CHEST], [peer, -CHEST]], 2])
	equal([signals[2][0][0].peer, signals[2][0][0].previous_block], [peer, &"sand"])

	var hit: LoamHit = floor_at(guest.world, Vector3i.BACK * 2)
	for items: LoamItems in pair:
		equal(items.world.request_placement(hit, &"sand", Vector3.DOWN), ERR_UNAUTHORIZED)
	equal(
		guest.request_place(0, floor_at(guest.world, Vector3i.ZERO), Vector3.DOWN), ERR_UNAVAILABLE
	)
	equal(guest.request_place(0, hit, Vector3.DOWN), OK)
	equal(
		guest.request_place(0, floor_at(guest.world, Vector3i.BACK), Vector3.DOWN), ERR_UNAVAILABLE
	)
	await guest.world.flush()
	equal([pair[0].world.get_block(hit.previous_cell), contents(own(guest))], [&"sand", []])


func test_a_creative_game_gives_nothing_and_uses_nothing_up() -> void:
	var pair: Array[LoamItems] = await stocked_pair({"creative": true})
	var guest: LoamItems = pair[1]
	equal([guest.is_creative_game(), guest.request_item(2, &"brick", 1)], [true, OK])
	equal(guest.request_place(2, floor_at(guest.world, CHEST), Vector3.DOWN), OK)
	equal(
		[guest.request_dig(-CHEST + Vector3i.DOWN, 0), guest.world.request_block(-CHEST, &"log")],
		[0, 0]
	)
	await guest.world.flush()
	var cells: Array = [CHEST, -CHEST + Vector3i.DOWN, -CHEST]
	equal(cells.map(pair[0].world.get_block), [&"brick", &"air", &"log"])
	equal(contents(own(guest)), ["", "", "brick 1"])


func test_a_drop_flies_off_is_shown_and_is_picked_up_by_whoever_walks_over_it() -> void:
	var pair: Array[LoamItems] = await stocked_pair()
	var guest: LoamItems = pair[1]
	add(LoamViewer.new(), {"view_distance": 16, "far_distance": 0}, guest.world)
	pair[0].get_player_inventory(guest.multiplayer.get_unique_id()).add(&"brick", 5)
	await guest.world.flush()
	equal([guest.request_drop(0, 2), own(guest).count(&"brick")], [OK, 3])
	var stack: LoamObject = await objects_of(guest).spawned
	while stack.type != &"item":
		stack = await objects_of(guest).spawned
	await until(func() -> bool: return stack.position.y == 0.0, "it land")
	check(stack.position.z < -1.0 and stack.get_node().get_child(0).mesh is ArrayMesh)
	pair[0].world.get_node("Player").position = stack.position
	await own(pair[0]).changed
	equal([contents(own(pair[0])), ground(pair[0])], [["brick 2"], {}])


func test_inventories_go_from_world_to_world_and_an_objects_spills_as_it_ends() -> void:
	var items: LoamItems = await stock(flat_world())
	var cavern: LoamWorld = flat_world({"main_world": items.world, "world_name": &"cavern"})
	var below: LoamItems = await stock(cavern)
	var type: LoamObjectType = made(LoamObjectType.new(), {"name": &"mule", "slots": 2})
	objects_of(items).types.append(type)
	objects_of(below).types.append(type)
	var mule: LoamObject = objects_of(items).spawn(&"mule", CHEST, {})
	items.get_object_inventory(mule).add(&"log", 70)
	mule = mule.move_to(cavern, CHEST * 2)
	equal([mule.get_properties(), items.request_open_object(mule)], [{}, ERR_UNAUTHORIZED])
	cavern.move_player(1, Vector3.ZERO)
	equal(items.request_open_object(mule), OK)
	equal(items.get_open_inventory().request_transfer(0, own(items), 64), OK)
	cavern.set_block(CHEST, &"chest")
	equal(own(items).request_transfer(0, below.get_block_inventory(CHEST), 4), OK)
	mule.despawn()
	equal(own(items).spill(-CHEST), OK)
	equal([ground(below), ground(items), contents(own(below))], [{"log": 66}, {}, []])


func test_a_player_leaves_its_spilled_things_until_it_comes_back() -> void:
	var items: LoamItems = await stock(flat_world())
	var player: Node3D = objects_of(items).local_player
	own(items).add(&"log", 3)
	await until(func() -> bool: return objects_of(items).get_player_object(1) != null, "a player")
	equal(own(items).spill(player.position), OK)
	await get_tree().create_timer(1.5).timeout
	equal([contents(own(items)), ground(items)], [[], {"log": 3}])
	items.drop(Vector3(6.5, 0.0, 0.5), &"brick", 1)
	player.position.x += 6.0
	await until(func() -> bool: return own(items).count(&"brick") == 1, "a walk")
	player.position.x -= 6.0
	await until(func() -> bool: return own(items).count(&"log") == 3, "its things again")


func test_a_request_that_fails_at_once_has_a_reason_too() -> void:
	var recipe: Dictionary = {"name": &"planks", "ingredients": {"log": 1}, "results": {"planks": 4}}
	var pair: Array[LoamItems] = await stocked_pair()
	pair[0].recipes.append(made(LoamRecipe.new(), recipe))
	pair[0].world.set_block(CHEST, &"water")
	await frames(2)
	for items: LoamItems in pair:
		await items.world.flush()
		var refusals: Array = record(items.request_refused)
		check(not items.can_craft(&"planks"))
		equal(items.request_craft(&"planks", 3), ERR_UNAVAILABLE)
		equal([items.request_dig(CHEST, 0), items.request_dig(CHEST, 0)], [2, 2])
		var hit: LoamHit = items.world.raycast(Vector3(5.5, 3, 5.5), Vector3.DOWN, 9.0)
		equal(items.request_place(0, hit, Vector3.DOWN), ERR_UNAVAILABLE)
		await items.world.flush()
		equal(
			refusals.map(func(it: Array) -> Array: return [it[0].kind, it[0].count, it[0].reason]),
			[
				[LoamItemRequest.KIND_CRAFT, 3, "there is not enough of that"],
				[LoamItemRequest.KIND_DIG, 0, "that block cannot be dug"],
				[LoamItemRequest.KIND_PLACE, 0, "that cannot be placed there"]
			]
		)


func test_a_request_about_what_is_not_there_has_a_reason() -> void:
	var pair: Array[LoamItems] = await stocked_pair({"pickup_range": 0.0})
	pair[0].world.set_block(CHEST, &"chest")
	pair[0].drop(Vector3(1.5, 0.5, 0.5), &"log", 1)
	await until(func() -> bool: return _stacks(pair[1]).size() == 1, "the stack")
	pair[1].request_open(CHEST)
	await pair[1].world.flush()
	var chests: Array = pair.map(func(it: LoamItems) -> Object: return it.get_block_inventory(CHEST))
	var stacks: Array = pair.map(func(it: LoamItems) -> Object: return _stacks(it)[0])
	pair[0].world.set_block(CHEST, &"air")
	stacks[0].despawn()
	await until(func() -> bool: return _stacks(pair[1]).is_empty(), "no stack")
	for peer: int in 2:
		var refusals: Array = record(pair[peer].request_refused)
		check(pair[peer].request_dig(Vector3i(9000, -1, 0), 0) != OK)
		check(pair[peer].request_pick_up(stacks[peer]) != OK)
		check(chests[peer].request_transfer(0, own(pair[peer]), 1) != OK)
		equal(refusals.filter(func(it: Array) -> bool: return it[0].reason != "").size(), 3)


func test_a_transfer_of_more_than_there_is_moves_it_all() -> void:
	var items: LoamItems = await stock(flat_world())
	items.world.set_block(CHEST, &"chest")
	items.request_open(CHEST)
	own(items).add(&"log", 9)
	equal(own(items).request_transfer(0, items.get_block_inventory(CHEST), 64), OK)
	equal([contents(own(items)), contents(items.get_block_inventory(CHEST))], [[], ["log 9"]])


func test_closing_what_is_closed_is_no_refusal() -> void:
	var pair: Array[LoamItems] = await stocked_pair()
	var refusals: Array = record(pair[1].request_refused)
	pair[0].world.set_block(CHEST, &"chest")
	await until(func() -> bool: return pair[1].world.get_block(CHEST) == &"chest", "the chest")
	pair[1].request_open(CHEST)
	var chest: LoamInventory = await pair[1].opened
	equal([chest.request_close(), chest.request_close()], [OK, OK])
	await pair[1].world.flush()
	equal([refusals, pair[1].get_open_inventory() == null], [[], true])


func test_a_save_keeps_all_items_through_a_game_that_has_none_or_lacks_their_types() -> void:
	var world: LoamWorld = flat_world({"save_path": _save_path})
	var items: LoamItems = await stock(world)
	items.types.append(made(LoamItemType.new(), {"name": &"relic"}))
	own(items).add_with_data(&"relic", 2, {"age": 900})
	for cell: Vector3i in [CHEST, -CHEST]:
		world.set_block(cell, &"chest")
		items.get_block_inventory(cell).add(&"relic", 3)
	world.free()

	world = await loaded_world({"save_path": _save_path})
	world.set_block_data(CHEST, {})
	expect_log("dropped items wait")
	add(LoamSimulation.new(), {}, world)
	world.set_block(-CHEST, &"air")
	await frames(2)
	world.free()

	items = await stock(flat_world({"save_path": _save_path}))
	await frames(2)
	equal([contents(own(items)), own(items).get_data(0)], [["relic 2"], {"age": 900}])
	equal([contents(items.get_block_inventory(CHEST)), ground(items)], [["relic 3"], {"relic": 3}])


func test_the_released_save_with_items_opens_whole() -> void:
	DirAccess.copy_absolute("res://tests/formats/world_4_items.loam", _save_path)
	var world: LoamWorld = flat_world({"save_path": _save_path})
	var glass: Dictionary = {"ingredients": {"sand": 1}, "results": {"glass": 1}}
	glass.merge({"station": &"furnace", "seconds": 10.0})
	var items: LoamItems = add(LoamItems.new(), {"recipes": [made(LoamRecipe.new(), glass)]}, world)
	add(LoamObjects.new(), {"name": "Objects"}, world)
	var simulation: LoamSimulation = add(LoamSimulation.new(), {"paused": true}, world)
	await world.load_area(FROM, TO)
	var chest: LoamInventory = items.get_block_inventory(CHEST)
	var furnace: LoamInventory = items.get_block_inventory(-CHEST)
	equal([contents(chest), chest.get_data(2)], [["log 5", "", "pick 1"], {"wear": 7}])
	equal(ground(items), {"brick": 3, "torch": 4})
	check(is_equal_approx(furnace.get_progress(), 0.5))
	simulation.step(100)
	equal(contents(furnace), ["sand 1", "", "glass 1"])
	equal(contents(items.get_object_inventory(objects_of(items).get_object(1))), ["planks 6"])


func test_loot_in_the_data_of_a_running_world_is_refused() -> void:
	var items: LoamItems = await stock(flat_world())
	var world: LoamWorld = items.world
	var loot: Dictionary = {"label": "Loot", "_loam_items": [["torch", 8]]}
	world.set_block(CHEST, &"chest")
	items.get_block_inventory(CHEST).add(&"log", 5)
	equal(world.set_block_data(CHEST, {"label": "_loam_items"}), OK)
	expect_log('LoamWorld.set_block_data: "_loam_items" is loot')
	equal(world.set_block_data(CHEST, loot), ERR_INVALID_PARAMETER)
	equal(world.get_block_data(CHEST), {"label": "_loam_items"})
	equal(contents(items.get_block_inventory(CHEST)), ["log 5"])
	expect_log('LoamWorld.set_player_data: "_loam_items" is loot')
	equal(world.set_player_data("ada", loot), ERR_INVALID_PARAMETER)
	equal(world.get_player_data("ada"), {})


func _stacks(items: LoamItems) -> Array:
	return objects_of(items).find(Vector3.ZERO, 6.0, &"item")
