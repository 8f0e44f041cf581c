extends "res://tests/support/picture.gd"
## The far view on the screen.


func test_cubes_a_thousand_cells_away_show() -> void:
	var world: LoamWorld = flat_world()
	add(LoamViewer.new(), {"view_distance": 32, "far_distance": 1200}, _camera)
	_camera.fov = 10.0
	for x: int in [-1000, 1000]:
		world.fill_box(Vector3i(x, 0, 0), Vector3i(x + 31, 31, 31), &"red_lamp")
	for x: int in [-984, 1016]:
		_camera.look_at_from_position(Vector3(0, 20, 16), Vector3(x, 16, 16))
		var picture: Image = await _far_picture(world)
		var color: Color = _at(picture, Vector3(x, 16, 16))
		check(color.r > color.g + 0.2 and not _is_backdrop(color), str(color))
		check(_is_backdrop(_at(picture, Vector3(x, 44, 16))))


func test_no_sky_shows_through_the_ground_from_a_moving_camera() -> void:
	var world: LoamWorld = add(LoamWorld.new(), {"min_y": -48})
	add(LoamViewer.new(), {"view_distance": 48, "far_distance": 900}, _camera)
	# Every ray meets the ground within the far view.
	_camera.fov = 30.0
	_camera.look_at_from_position(Vector3(0, 230, 300), Vector3(0, 0, -20))
	equal(_count(await _far_picture(world), _is_backdrop), 0)
	for frame: int in 8:
		_camera.position += Vector3(9, 0, -14)
		await _check_next_picture()

	_camera.fov = 70.0
	_camera.look_at_from_position(Vector3(0, 36, 0), Vector3(10, 0, 24))
	await _far_picture(world)
	for frame: int in 14:
		_camera.position += Vector3(-3, 2, 5)
		_camera.rotate_y(0.5)
		await _check_next_picture()


func _check_next_picture() -> void:
	await RenderingServer.frame_post_draw
	equal(_count(get_viewport().get_texture().get_image(), _is_backdrop), 0)


func _far_picture(world: LoamWorld) -> Image:
	get_viewport().disable_3d = true
	world.frame_budget_msec = 100.0
	await world.flush()
	await until(func() -> bool: return world.get_statistics().far_tiles_pending == 0, "the tiles")
	return await _picture(world)
