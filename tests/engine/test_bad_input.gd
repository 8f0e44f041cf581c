extends "res://tests/support/case.gd"
## Each mistake gets an error at once that names it, and changes nothing.

const RANGE: Error = ERR_PARAMETER_RANGE_ERROR
const NONSENSE: Array[Vector3] = [Vector3(NAN, 0, 0), Vector3(0, -INF, 0)]


func test_unknown_names() -> void:
	var world: LoamWorld = await loaded_world()
	for block: StringName in [&"stoen", &"", &"100%s\n"]:
		for times: int in 4:
			expect_log('no block named "%s"' % block.c_escape())
		equal(world.set_block(Vector3i.DOWN, block), ERR_DOES_NOT_EXIST)
		equal(world.request_block(Vector3i.DOWN, block), ERR_DOES_NOT_EXIST)
		equal(world.fill_box(Vector3i.DOWN, Vector3i.UP, block), ERR_DOES_NOT_EXIST)
		equal(world.fill_sphere(Vector3i.DOWN, 3, block), ERR_DOES_NOT_EXIST)
	equal(world.get_block(Vector3i.DOWN), &"stone")


func test_extreme_cells() -> void:
	var world: LoamWorld = await loaded_world()
	for cell: Vector3i in [Vector3i.MIN, Vector3i.MAX, Vector3i(0, 384, 0), Vector3i(0, -129, 0)]:
		for times: int in 5:
			expect_log("is outside the world")
		equal(world.set_block(cell, &"stone"), RANGE)
		equal(world.set_level(cell, 1), RANGE)
		equal(world.fill_box(cell, cell, &"stone"), RANGE)
		equal(world.fill_sphere(cell, 0, &"stone"), RANGE)
		equal(await world.load_area(cell, cell), RANGE)
		equal(
			[world.get_block(cell), world.get_level(cell), world.get_block_light(cell).x],
			[&"", 0, 0]
		)
		equal([world.is_area_loaded(cell, cell), world.get_area_hash(cell, cell)], [false, 0])
	equal(world.get_surface_y(Vector3i.MAX.x, Vector3i.MIN.z), LoamWorld.NO_SURFACE)


func test_huge_boxes() -> void:
	var world: LoamWorld = await loaded_world()
	var before: int = world.get_area_hash(Vector3i.ONE * -9, Vector3i.ONE * 9)
	var boxes: Array = [
		[Vector3i.ZERO, Vector3i.ONE * 9999],
		[Vector3i.ZERO, Vector3i(999_999, 0, 999_999)],
		[Vector3i.MIN, Vector3i.MAX],
	]
	for box: Array in boxes:
		expect_log("is too large")
		equal(world.fill_box(box[0], box[1], &"brick"), RANGE)
		expect_log("is too large")
		equal(await world.load_area(box[0], box[1]), RANGE)
		expect_log("has over 268435456 cells")
		equal(world.get_area_hash(box[0], box[1]), 0)
		check(not world.is_area_loaded(box[0], box[1]))
	for radius: int in [-1, 323, 1 << 40]:
		expect_log("the radius is %d" % radius)
		equal(world.fill_sphere(Vector3i.ZERO, radius, &"brick"), RANGE)
	equal(world.get_area_hash(Vector3i.ONE * -9, Vector3i.ONE * 9), before)


func test_vectors_that_are_not_finite() -> void:
	var world: LoamWorld = await loaded_world()
	var body: LoamBody = add(LoamBody.new())
	for vector: Vector3 in NONSENSE:
		expect_log("is no position")
		equal(world.raycast(vector, Vector3.DOWN, 5.0), null)
		expect_log("is no direction")
		equal(world.raycast(Vector3.UP, vector, 5.0), null)
		expect_log("is no position")
		equal(world.global_to_cell(vector), Vector3i.ZERO)
		expect_log("is not finite")
		body.velocity = vector
		body.move_and_slide()
		equal(body.position, Vector3.ZERO)
	expect_log("is no direction")
	equal(world.raycast(Vector3.UP, Vector3.ZERO, 5.0), null)
	expect_log("is no distance")
	equal(world.raycast(Vector3.UP, Vector3.DOWN, NAN), null)
	equal(world.raycast(Vector3(0.5, 1e8, 0.5), Vector3.DOWN, INF).cell, Vector3i.DOWN)


func test_numbers_out_of_range() -> void:
	var world: LoamWorld = await loaded_world()
	expect_log("24 is no orientation")
	equal(world.set_block(Vector3i.ZERO, &"stairs", 24), RANGE)
	expect_log("16 is no level")
	equal(world.set_level(Vector3i.ZERO, 16), RANGE)
	expect_log("99999 is not within 0 to 1024")
	equal(add(LoamViewer.new(), {"view_distance": 99999}).view_distance, 1024)
	expect_log("is no size for a volume")
	check(LoamVolume.create(Vector3i.ONE * 10_000) == null)


func test_a_closed_world() -> void:
	var world: LoamWorld = flat_world({"auto_open": false})
	expect_log("the world is closed")
	equal(world.set_block(Vector3i.ZERO, &"stone"), ERR_UNAVAILABLE)
	expect_log("the world is closed")
	equal(await world.load_area(Vector3i.ZERO, Vector3i.ZERO), ERR_UNAVAILABLE)
	equal(await world.flush(), ERR_UNAVAILABLE)
	equal(world.get_block(Vector3i.ZERO), &"")


func test_settings_that_make_no_world() -> void:
	var steep: LoamTerrainGenerator = LoamTerrainGenerator.new()
	steep.biomes[1].trees[0].density = NAN
	var cases: Dictionary = {
		"at most 4096 cells tall": {"min_y": -4000},
		"thread_count is 1000": {"thread_count": 1000},
		"biomes[1].trees[0].density is NaN": {"generator": steep},
		"has no script": {"generator": LoamScriptGenerator.new()},
	}
	for cause: String in cases:
		expect_log(cause)
		var world: LoamWorld = flat_world(cases[cause])
		check(cause in await world.failed)
		check(not world.is_open())
