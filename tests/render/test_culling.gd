extends "res://tests/support/picture.gd"
## What is left out must not show.

const HILLS: Dictionary = {"minimum_light": 0.2, "min_y": -64, "max_y": 127}
## Where two faces meet, the one that is drawn first may win a pixel.
const MAX_DIFFERING: int = 12


func test_no_pixel_changes_from_seeded_places() -> void:
	var world: LoamWorld = _still_world()
	add(LoamViewer.new(), {"view_distance": 80, "far_distance": 0})
	add(DirectionalLight3D.new(), {"rotation": Vector3(-0.7, 2.0, 0.0), "shadow_enabled": true})
	await world.flush()
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = 1
	var eyes: Array[Vector3] = [Vector3(0, 60, 0), Vector3(-40, 9, 30), _cave(world, random)]
	for eye: Vector3 in eyes:
		eye.y = maxf(eye.y, world.get_surface_y(int(eye.x), int(eye.z)) + 2) if eye.y > 0 else eye.y
		_camera.position = eye
		_camera.rotation = Vector3(random.randf_range(-0.6, -0.2), random.randf() * TAU, 0.0)
		await _compare(world, 0.5)


func test_no_pixel_of_the_far_view_changes() -> void:
	var world: LoamWorld = _still_world()
	add(LoamViewer.new(), {"view_distance": 32, "far_distance": 700}, _camera)
	_camera.look_at_from_position(Vector3(0, 60, 0), Vector3(100, 45, 60))
	get_viewport().disable_3d = true
	await world.flush()
	await until(func() -> bool: return world.get_statistics().far_tiles_pending == 0, "the tiles")
	await _compare(world, 0.7)


func test_a_leap_and_a_turn_after_the_worlds_step_show_in_that_frame() -> void:
	var world: LoamWorld = _near_world({"minimum_light": 0.5})
	world.fill_box(Vector3i(20, -42, 20), Vector3i(28, -36, 28), &"air")
	_camera.look_at_from_position(Vector3(0, 5, 0), Vector3(0, 0, -1))
	await _picture(world)
	# Timers end after every node's processing.
	await get_tree().create_timer(0.01).timeout
	_camera.look_at_from_position(Vector3(24, -39, 24), Vector3(28, -37, 20))
	equal(_count(await _next_picture(), _is_backdrop), 0)


func test_a_cave_shows_with_no_hole_as_it_is_dug_into() -> void:
	var world: LoamWorld = _near_world({"minimum_light": 0.2})
	world.fill_box(Vector3i(-20, -44, -20), Vector3i(20, -40, 20), &"air")
	world.fill_box(Vector3i(-20, -45, -20), Vector3i(20, -45, 20), &"lamp")
	world.fill_box(Vector3i(0, -39, 0), Vector3i(0, -2, 0), &"air")
	_camera.look_at_from_position(Vector3(0.5, 30, 0.5), Vector3(0.5, 0, 0.5), Vector3.FORWARD)
	_camera.fov = 3.0
	var floor_below: Vector3 = Vector3(0.5, -44, 0.5)
	var lid: Color = _at(await _picture(world), floor_below)
	await get_tree().process_frame
	world.set_block(Vector3i(0, -1, 0), &"air")
	var color: Color = lid
	for frame: int in 30:
		var picture: Image = await _next_picture()
		equal(_count(picture, _is_backdrop), 0)
		color = _at(picture, floor_below)
		if color.v > 0.9:
			break
	check(color.v > 0.9 and lid.v < 0.7, "%s, after %s" % [color, lid])


func test_a_lamp_in_a_cave_that_no_camera_is_in_casts_shadows() -> void:
	var world: LoamWorld = _near_world({"daylight": 0.0, "minimum_light": 0.0})
	world.fill_box(Vector3i(-3, -12, -3), Vector3i(3, -8, 3), &"air")
	var lamp: Dictionary = {
		"position": Vector3(0, -10, 0), "omni_range": 30.0, "light_energy": 16.0
	}
	var light: OmniLight3D = add(OmniLight3D.new(), lamp)
	add(MeshInstance3D.new(), {"mesh": BoxMesh.new(), "position": Vector3(0, 4, 0)})
	_camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_DISABLED
	_camera.environment.reflected_light_source = Environment.REFLECTION_SOURCE_DISABLED
	_camera.look_at_from_position(Vector3(0, 1, 1), Vector3(0, 4, 0))
	var brightness: Array[float] = []
	for has_shadows: bool in [false, true]:
		light.shadow_enabled = has_shadows
		brightness.append(_at(await _picture(world), Vector3(0, 3.5, 0)).v)
	check(brightness[0] > 0.2 and brightness[1] < 0.05, str(brightness))


func test_the_nearer_of_two_blended_blocks_shows_from_every_side() -> void:
	var world: LoamWorld = _near_world({"library": LoamLibrary.starter()})
	for color: Color in [Color(1, 0, 0, 0.9), Color(0, 1, 0, 0.9)]:
		var type: LoamBlockType = LoamBlockType.new()
		type.name = "red" if color.r > 0.0 else "green"
		type.color = color
		type.transparency = LoamBlockType.TRANSPARENCY_BLENDED
		world.library.add_type(type)
	# Within a section, across two, and across two batches.
	for case: Array in [
		[Vector3i(8, 8, 8), 1], [Vector3i(31, 31, 9), 1], [Vector3i(-1, 20, -1), 2]
	]:
		var axis: Vector3i = Vector3i.ZERO
		axis[case[0].x % 3 if case[0].x > 0 else 0] = case[1]
		world.set_block(case[0], &"red")
		world.set_block(case[0] + axis, &"green")
		var middle: Vector3 = Vector3(case[0]) + Vector3.ONE / 2.0 + Vector3(axis) / 2.0
		for side: int in [-1, 1]:
			var eye: Vector3 = middle + Vector3(axis).normalized() * 4.0 * side
			_camera.look_at_from_position(eye, middle, Vector3.ONE)
			var color: Color = _at(await _picture(world), middle)
			equal(color.g > color.r, side > 0)


## Compares the picture with one of everything, which must take that many times the triangles.
func _compare(world: LoamWorld, most_share: float) -> void:
	var pictures: Array[Image] = []
	var triangles: Array[int] = []
	for is_culled: bool in [true, false]:
		world.occlusion_culling = is_culled
		pictures.append(await _picture(world))
		triangles.append(
			get_viewport().get_render_info(
				Viewport.RENDER_INFO_TYPE_VISIBLE, Viewport.RENDER_INFO_PRIMITIVES_IN_FRAME
			)
		)
	var differing: int = 0
	for y: int in pictures[0].get_height():
		for x: int in pictures[0].get_width():
			var apart: Color = pictures[0].get_pixel(x, y) - pictures[1].get_pixel(x, y)
			differing += int(Vector3(apart.r, apart.g, apart.b).length() > 0.1)
	var place: String = "from %s: " % _camera.position
	check(differing <= MAX_DIFFERING, place + "%d pixels differ" % differing)
	check(triangles[0] < triangles[1] * most_share, place + str(triangles))
	check(_count(pictures[0], _is_backdrop) < 100000, place + "there is no land")
	if OS.has_environment("LOAM_PICTURES"):
		for index: int in 2:
			var file: String = "culling_%d_%d.png" % [triangles[1], index]
			pictures[index].save_png(OS.get_environment("LOAM_PICTURES").path_join(file))


## The default land, with nothing that moves.
func _still_world() -> LoamWorld:
	var still: LoamLibrary = LoamLibrary.starter()
	for type: LoamBlockType in still.blocks:
		type.sways = false
	var dry: LoamTerrainGenerator = LoamTerrainGenerator.new()
	dry.sea_block = &""
	dry.lava_block = &""
	return add(LoamWorld.new(), HILLS.merged({"library": still, "generator": dry}))


func _cave(world: LoamWorld, random: RandomNumberGenerator) -> Vector3:
	var cell: Vector3i = Vector3i.UP * 127
	while world.get_block(cell) != &"air" or cell.y > 0:
		cell = Vector3i(random.randi_range(-50, 50), -30, random.randi_range(-50, 50))
	return Vector3(cell) + Vector3.ONE / 2.0


func _next_picture() -> Image:
	await RenderingServer.frame_post_draw
	return get_viewport().get_texture().get_image()
