extends "res://tests/support/picture.gd"
## Meshes that the voxels light, the sky, and lamps from afar.

const BLOCK: Vector3 = Vector3(-0.5, 0.5, 0.5)
const PROP: Vector3 = Vector3(1.5, 0.5, 0.5)
const CLAY: Color = Color(0.7, 0.5, 0.4)


func test_a_prop_looks_as_the_block_beside_it_by_day_by_a_torch_and_in_the_dark() -> void:
	var world: LoamWorld = _clay_world()
	var lit: LoamLit = add(LoamLit.new())
	var prop: MeshInstance3D = add(_box(), {"position": PROP + Vector3.UP * 3}, lit)
	world.set_block(Vector3i(-1, 3, 0), &"clay")
	_camera.look_at_from_position(Vector3(0.5, 5.5, 3), Vector3(0.5, 3.5, 0.5))
	for scene: String in ["day", "torch", "dark"]:
		if scene == "torch":
			world.fill_box(Vector3i(-6, 0, -6), Vector3i(6, 9, 6), &"brick")
			world.fill_box(Vector3i(-5, 1, -5), Vector3i(5, 8, 5), &"air")
			world.set_block(Vector3i(-1, 3, 0), &"clay")
		world.set_block(Vector3i(0, 3, -3), &"torch" if scene == "torch" else &"air")
		var picture: Image = await _picture(world)
		for side: Vector3 in [Vector3(0, 3.5, 0), Vector3(0, 3, 0.5)]:
			var colors: Array = [_at(picture, BLOCK + side), _at(picture, PROP + side)]
			var most: float = 0.1 if scene == "torch" else 0.02
			check(_distance(colors[0], colors[1]) < most * 2.0, "%s: %s" % [scene, colors])
			equal(colors[1].v > 0.2, scene != "dark")
	equal(prop.get_surface_override_material(0), null)


func test_a_block_that_is_being_dug_has_cracks_until_that_stops() -> void:
	var world: LoamWorld = _clay_world()
	world.library.get_type(&"clay").hardness = 1000.0
	var items: LoamItems = add(LoamItems.new(), {}, world)
	world.set_block(Vector3i.ZERO, &"clay")
	_camera.look_at_from_position(Vector3(0.5, 0.5, 1.25), Vector3.ONE / 2.0)
	var brightness: float = _at(await _picture(world), Vector3(0.5, 0.5, 1.0)).v
	var is_crack: Callable = func(color: Color) -> bool: return color.v < brightness * 0.6
	items.request_dig(Vector3i.ZERO, 0)
	var cracked: int = _count(await _picture(world), is_crack)
	items.stop_digging()
	equal(
		[cracked > 200, cracked < 30_000, _count(await _picture(world), is_crack)], [true, true, 0]
	)


func test_a_change_to_a_material_shows_and_a_mesh_that_leaves_gets_its_own_back() -> void:
	var world: LoamWorld = _cave_world()
	var prop: MeshInstance3D = add(_box(), {"position": PROP}, add(LoamLit.new()))
	check(_at(await _picture(world), PROP).v < 0.1)
	var glowing: StandardMaterial3D = StandardMaterial3D.new()
	prop.material_override = glowing
	check(_at(await _picture(world), PROP).v < 0.1)
	prop.material_override = glowing
	check(_at(await _picture(world), PROP).v < 0.1, "set to what it was")
	glowing.emission_enabled = true
	glowing.emission = Color.GREEN
	check(_at(await _picture(world), PROP).g > 0.9)
	prop.material_override = null
	prop.reparent(self)
	check(_at(await _picture(world), PROP).v > 0.3)


func test_creatures_and_crowds_are_lit_unless_their_type_says_not() -> void:
	var world: LoamWorld = _cave_world()
	var scene: PackedScene = PackedScene.new()
	scene.pack(add(_box(), {"position": Vector3.UP * 99}))
	var types: Array[LoamObjectType] = []
	var mesh: Mesh = get_child(-1).mesh
	for look: Dictionary in [{"scene": scene}, {"mesh": mesh}, {"scene": scene, "lit": false}]:
		types.append(LoamObjectType.new())
		types[-1].name = str(types.size())
		for key: String in look:
			types[-1].set(key, look[key])
	var objects: LoamObjects = add(LoamObjects.new(), {"types": types}, world)
	await world.flush()
	var places: Array = [Vector3(-1, 1, 0), Vector3(0.5, 1, 0), Vector3(2, 1, 0)]
	for index: int in 3:
		objects.spawn(types[index].name, places[index], {})
	var is_bright: Callable = func(picture: Image) -> Array:
		return places.map(func(it: Vector3) -> bool: return _at(picture, it).v > 0.25)
	equal(is_bright.call(await _picture(world)), [false, false, true])
	world.set_block(Vector3i(0, 2, 1), &"lamp")
	equal(is_bright.call(await _picture(world)), [true, true, true])


func test_the_light_color_is_what_a_white_block_shows() -> void:
	var world: LoamWorld = _near_world({"library": LoamLibrary.starter(), "daylight": 0.3})
	world.fill_box(Vector3i(-9, -1, -9), Vector3i(9, -1, 9), &"#ffffff")
	world.set_block(Vector3i(-4, 0, 0), &"torch")
	_camera.look_at_from_position(Vector3(0, 7, 0.1), Vector3.ZERO)
	var picture: Image = await _picture(world)
	for x: float in [0.0, 2.0, 6.0]:
		var point: Vector3 = Vector3(x, 0.0, 0.0)
		var colors: Array = [_at(picture, point), world.get_light_color(point)]
		check(_distance(colors[0], colors[1]) < 0.04, str(colors))


func test_a_torchs_rim_is_no_redder_than_its_middle() -> void:
	var world: LoamWorld = _near_world({"daylight": 0.0, "minimum_light": 0.0})
	world.set_block(Vector3i.ZERO, &"torch")
	await world.flush()
	for x: int in range(2, 13):
		var color: Color = world.get_light_color(Vector3(x + 0.5, 0.5, 0.5))
		check(color.g > 0.6 * color.r and color.b > 0.3 * color.r, "%d: %s" % [x, color])


func test_a_sky_is_blue_by_day_dark_by_night_and_closes_in_under_water() -> void:
	var world: LoamWorld = _near_world()
	world.fill_box(Vector3i(-40, -6, -40), Vector3i(40, -1, 40), &"water")
	var sky: LoamSky = add(LoamSky.new(), {"day_length": 0.0, "clouds": 0.0})
	_camera.environment = null
	var seen: Array[Color] = []
	for case: Array in [[12.0, 3.0], [0.0, 3.0], [12.0, -3.0]]:
		sky.time_of_day = case[0]
		_camera.position.y = case[1]
		seen.append(_at(await _picture(world), _camera.position + Vector3(0, 0.1, -1)))
	check(seen[0].b > 0.8 and seen[0].b > seen[0].r + 0.1 and seen[1].v < 0.3, str(seen))
	check(seen[2].b > seen[2].r * 2.0 and seen[2].v < seen[0].v - 0.2, str(seen))


func test_each_camera_has_its_own_fog() -> void:
	var world: LoamWorld = _near_world()
	world.fill_box(Vector3i(-3, -6, -3), Vector3i(3, -1, 3), &"water")
	add(LoamSky.new(), {"day_length": 0.0})
	_camera.environment = null
	_camera.position.y = -3.0
	var always: int = SubViewport.UPDATE_ALWAYS
	var map: SubViewport = add(
		SubViewport.new(), {"size": Vector2i(32, 32), "render_target_update_mode": always}
	)
	var above: Dictionary = {"position": Vector3(20, 200, 0), "rotation": Vector3.LEFT * PI / 2.0}
	add(Camera3D.new(), above.merged({"projection": Camera3D.PROJECTION_ORTHOGONAL}), map)
	await _picture(world)
	var stone: Color = map.get_texture().get_image().get_pixel(16, 16)
	check(stone.s < 0.2 and stone.v > 0.3, str(stone))


func test_a_torch_shows_by_night_in_the_far_view() -> void:
	var world: LoamWorld = flat_world({"daylight": 0.0})
	add(LoamViewer.new(), {"view_distance": 32, "far_distance": 800}, _camera)
	world.set_block(Vector3i(601, 0, 3), &"torch")
	_camera.fov = 10.0
	_camera.look_at_from_position(Vector3(0, 200, 0), Vector3(601, 0, 3))
	await world.flush()
	await until(func() -> bool: return world.get_statistics().far_tiles_pending == 0, "the tiles")
	var picture: Image = await _picture(world)
	check(_at(picture, Vector3(602, 0, 2)).r > 0.3 and _at(picture, Vector3(602, 0, 40)).v < 0.1)


func _clay_world() -> LoamWorld:
	add(DirectionalLight3D.new(), {"rotation": Vector3(-1.0, 0.5, 0.0), "shadow_enabled": true})
	_camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	_camera.environment.ambient_light_color = Color.WHITE
	var clay: LoamBlockType = LoamBlockType.new()
	clay.name = &"clay"
	clay.color = CLAY
	var library: LoamLibrary = LoamLibrary.starter()
	library.add_type(clay)
	return _near_world({"library": library})


func _cave_world() -> LoamWorld:
	var world: LoamWorld = _clay_world()
	world.fill_box(Vector3i(-6, -1, -6), Vector3i(6, 6, 6), &"brick")
	world.fill_box(Vector3i(-5, 0, -5), Vector3i(5, 5, 5), &"air")
	_camera.look_at_from_position(Vector3(0.5, 2, 4), Vector3(0.5, 0.5, 0))
	return world


func _box() -> MeshInstance3D:
	var box: MeshInstance3D = MeshInstance3D.new()
	box.mesh = BoxMesh.new()
	box.mesh.material = StandardMaterial3D.new()
	box.mesh.material.albedo_color = CLAY
	return box


func _distance(a: Color, b: Color) -> float:
	return Vector3(a.r - b.r, a.g - b.g, a.b - b.b).length()
