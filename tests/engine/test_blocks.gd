extends "res://tests/support/case.gd"
## Reading and editing cells, light, and rays.

const EDGES: Array[int] = [-17, -16, -1, 0, 15, 16]


func test_cells_at_chunk_borders_read_back_and_are_hit_by_rays() -> void:
	var world: LoamWorld = await loaded_world()
	world.fill_box(Vector3i.ONE * -32, Vector3i.ONE * 31, &"air")
	for x: int in EDGES:
		for y: int in EDGES:
			for z: int in EDGES:
				var cell: Vector3i = Vector3i(x, y, z)
				equal(world.set_block(cell, "brick"), OK)
				equal(world.get_block(cell), &"brick")
				equal(world.global_to_cell(world.cell_to_global(cell)), cell)
				for way: Vector3 in [Vector3.LEFT, Vector3.UP, Vector3.BACK]:
					var hit: LoamHit = world.raycast(
						world.cell_to_global(cell) + way * 9.0, -way * 3.0, 20.0
					)
					equal(
						[hit.cell, hit.previous_cell, hit.block],
						[cell, cell + Vector3i(way), &"brick"]
					)
					equal([hit.normal, hit.distance], [Vector3i(way), 8.5])
					near(hit.point, world.cell_to_global(cell) + way / 2.0)
				world.set_block(cell, &"air")


func test_a_read_loads_nothing_and_unloaded_is_not_air() -> void:
	var world: LoamWorld = flat_world()
	equal(world.get_block(Vector3i.ZERO), &"")
	equal(await world.flush(), OK)
	equal(world.get_block(Vector3i.ZERO), &"")
	equal(world.get_surface_y(0, 0), LoamWorld.NO_SURFACE)
	equal(world.get_area_hash(Vector3i.ZERO, Vector3i.ONE), 0)
	equal(world.raycast(Vector3.UP, Vector3.DOWN, 9.0), null)
	equal(world.get_statistics().loaded_chunks, 0)


func test_fills_wait_in_order_for_unloaded_space_and_outlast_a_release() -> void:
	var world: LoamWorld = flat_world()
	var far: Vector3i = Vector3i(900_000, 40, -900_000)
	equal(world.fill_box(far + Vector3i.ONE * 9, far - Vector3i.ONE * 9, &"brick"), OK)
	equal(world.fill_sphere(far, 5, &"glass"), OK)
	for visit: int in 2:
		equal(await world.load_area(far, far + Vector3i.ONE * 10), OK)
		var steps: Array = [Vector3i(3, 4, 0), Vector3i(3, 4, 1), Vector3i(10, 0, 0)]
		var blocks: Array = steps.map(
			func(step: Vector3i) -> StringName: return world.get_block(far + step)
		)
		equal(blocks, [&"glass", &"brick", &"air"])
		world.release_area(far, far + Vector3i.ONE * 10)
		await world.flush()
		check(not world.is_area_loaded(far, far))


func test_an_area_is_held_until_released_as_often_as_loaded() -> void:
	var world: LoamWorld = flat_world()
	var loaded: Array = record(world.chunk_loaded)
	var unloaded: Array = record(world.chunk_unloaded)
	world.load_area(Vector3i.ZERO, Vector3i.ONE)
	world.load_area(Vector3i.ONE, Vector3i.ZERO)
	for is_still_held: bool in [true, false]:
		await world.flush()
		world.release_area(Vector3i.ZERO, Vector3i.ONE)
		await world.flush()
		equal(world.is_area_loaded(Vector3i.ZERO, Vector3i.ONE), is_still_held)
	equal([loaded, unloaded], [[[Vector3i.ZERO]], [[Vector3i.ZERO]]])


func test_orientations_are_those_of_grid_map() -> void:
	var world: LoamWorld = await loaded_world()
	var grid: GridMap = add(GridMap.new())
	for index: int in 24:
		var basis: Basis = grid.get_basis_with_orthogonal_index(index)
		equal(LoamWorld.orientation_to_basis(index), basis)
		equal(LoamWorld.orientation_from_basis(basis.rotated(Vector3.UP, 0.3) * 2.0), index)
		world.set_block(Vector3i(0, 9, 0), &"slab", index)
		equal(world.get_orientation(Vector3i(0, 9, 0)), index)
		# Whichever way it is turned, the slab's top is in the middle of the cell.
		near(
			world.raycast(Vector3(0.5, 9.5, 0.5) + basis.y * 3.0, -basis.y, 9.0).point,
			Vector3(0.5, 9.5, 0.5)
		)


func test_fluids_are_placed_full_and_rays_choose_what_they_hit() -> void:
	var world: LoamWorld = await loaded_world()
	world.set_block(Vector3i.ZERO, &"torch")
	world.set_block(Vector3i.UP, &"water")
	equal(world.get_level(Vector3i.UP), 15)
	equal(world.set_level(Vector3i.UP, 3), OK)
	var above: Vector3 = Vector3(0.5, 5.0, 0.5)
	near(world.raycast(above, Vector3.DOWN, 9.0, LoamWorld.RAY_FLUID).point, Vector3(0.5, 1.2, 0.5))
	equal(world.raycast(above, Vector3.DOWN, 9.0).block, &"torch")
	equal(world.raycast(above, Vector3.DOWN, 9.0, LoamWorld.RAY_SOLID).block, &"stone")
	equal(world.raycast(above + Vector3.LEFT * 0.3, Vector3.DOWN, 9.0).block, &"stone")
	equal(world.raycast(above, Vector3.DOWN, 4.0), null)
	var inside: LoamHit = world.raycast(Vector3(5.5, -0.5, 5.5), Vector3(0.1, -1.0, 0.0), 9.0)
	equal([inside.cell, inside.previous_cell], [Vector3i(5, -1, 5), Vector3i(5, 0, 5)])
	world.set_level(Vector3i.UP, 0)
	equal(world.get_block(Vector3i.UP), &"air")


func test_rays_and_cells_follow_the_nodes_transform() -> void:
	var turned: Transform3D = Transform3D(Basis(Vector3.UP, PI / 2.0) * 0.5, Vector3(100, 7, 0))
	var world: LoamWorld = await loaded_world({"transform": turned})
	var hit: LoamHit = world.raycast(turned * Vector3(3.5, 8.0, -2.5), Vector3.DOWN, 5.0)
	equal(hit.cell, Vector3i(3, -1, -3))
	near(hit.point, turned * Vector3(3.5, 0.0, -2.5))
	check(is_equal_approx(hit.distance, 4.0))


func test_light_follows_lamps_and_roofs() -> void:
	var world: LoamWorld = await loaded_world()
	world.set_block(Vector3i.ZERO, &"red_lamp")
	world.set_block(Vector3i(4, 0, 0), &"blue_lamp")
	world.fill_box(Vector3i(-32, 70, -32), Vector3i(31, 70, 31), &"stone")
	equal(world.get_surface_y(0, 0), 71)
	await world.flush()
	equal(world.get_block_light(Vector3i(1, 1, 0)), Vector3i(13, 0, 11))
	equal([world.get_sky_light(Vector3i.UP), world.get_sky_light(Vector3i(31, 1, 0))], [0, 14])
	equal([world.get_sky_light(Vector3i.UP * 384), world.get_sky_light(Vector3i.MAX)], [15, 0])
	world.set_block(Vector3i.ZERO, &"air")
	world.set_block(Vector3i(0, 70, 0), &"glass")
	await world.flush()
	equal(world.get_block_light(Vector3i(1, 1, 0)), Vector3i(0, 0, 11))
	equal([world.get_sky_light(Vector3i.UP), world.get_surface_y(0, 0)], [15, 0])


func test_edits_are_told_and_a_handler_may_edit() -> void:
	var world: LoamWorld = await loaded_world()
	var edits: Array = record(world.edited)
	var areas: Array = record(world.area_changed)
	world.edited.connect(
		func(edit: LoamEdit) -> void:
			if edit.block == &"log":
				world.fill_box(edit.from + Vector3i.UP * 2, edit.from + Vector3i.UP, &"leaves")
	)
	world.set_block(Vector3i.DOWN, &"log", 5)
	await world.flush()
	var log_edit: LoamEdit = edits[0][0]
	var fill: LoamEdit = edits[1][0]
	equal([log_edit.kind, log_edit.peer, log_edit.orientation], [LoamEdit.KIND_BLOCK, 0, 5])
	equal(log_edit.previous_block, &"stone")
	equal([fill.kind, fill.from, fill.to], [LoamEdit.KIND_FILL, Vector3i.ZERO, Vector3i.UP])
	equal([edits.size(), areas.size()], [2, 2])


func test_the_filter_judges_requests_but_not_the_hosts_scripts() -> void:
	var world: LoamWorld = await loaded_world()
	world.edit_filter = func(edit: LoamEdit) -> bool:
		return edit.peer == 1 and edit.block != &"lava"
	var refused: Array = record(world.edit_refused)
	equal(world.request_block(Vector3i.ZERO, &"lava"), ERR_UNAUTHORIZED)
	equal([world.get_block(Vector3i.ZERO), refused.size()], [&"air", 1])
	equal(world.request_block(Vector3i.ZERO, &"sand"), OK)
	equal(world.set_block(Vector3i.ZERO, &"lava"), OK)
