extends "res://tests/support/picture.gd"
## What reaches the screen, in a real renderer.

const PLAIN_SHADER: String = """
shader_type spatial;
render_mode unshaded;
#include "res://addons/loam/shaders/loam.gdshaderinc"
uniform vec3 paint : source_color;
uniform vec2 color;
uniform vec2 albedo;
uniform vec2 size;
uniform vec2 levels;
void fragment() { ALBEDO = paint * loam_sky_light(); }
"""
const AREA_LIGHT_STAND_INS: String = """
#define LOAM_AREA_LIGHTS
#define LIGHT_IS_AREA true
#define LIGHT_AREA_DIFFUSE_MULTIPLIER vec3(0.0, 1.0, 0.0)
#define LIGHT_AREA_SPECULAR_MULTIPLIER vec3(0.0)
"""


func test_a_world_and_a_camera_show_lit_textured_terrain() -> void:
	_camera.look_at_from_position(Vector3(0, 8, 0), Vector3(0, 0, -4))
	var picture: Image = await _picture(add(LoamWorld.new()))
	equal(_count(picture, _is_backdrop), 0)
	var greens: Dictionary = {}
	_count(picture, func(c: Color) -> bool: return c.g > maxf(0.3, c.r) and greens.set(c, true))
	check(greens.size() > 20, "%d greens" % greens.size())


func test_a_sealed_cave_stays_dark_under_a_sun_and_a_bright_sky() -> void:
	_camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	_camera.environment.ambient_light_color = Color.WHITE
	add(DirectionalLight3D.new(), {"rotation": Vector3(-1.0, 0.5, 0.0), "light_energy": 4.0})
	var world: LoamWorld = _near_world()
	world.fill_box(Vector3i(-4, -5, -8), Vector3i(4, -2, 2), &"air")
	_camera.look_at_from_position(Vector3(0, -3, 0), Vector3(0, -5, -6))
	equal(_count(await _picture(world), func(c: Color) -> bool: return c.v > 0.08), 0)
	world.set_block(Vector3i(0, -5, -4), &"red_lamp")
	var middle: Color = _at(await _picture(world), Vector3(1.5, -5, -3))
	check(middle.r > 0.3 and middle.g < 0.1, str(middle))


## Godot 4.6 has no area lights, so a lamp stands in for one there.
func test_an_area_light_is_shaded_by_what_godot_sums_over_it() -> void:
	var world: LoamWorld = _near_world({"daylight": 0.0})
	var has_them: bool = ClassDB.class_exists(&"AreaLight3D")
	var light: Light3D = ClassDB.instantiate(&"AreaLight3D" if has_them else &"OmniLight3D")
	add(light, {"light_energy": 8.0, "light_color": Color.GREEN if has_them else Color.WHITE})
	light.look_at_from_position(Vector3(0, 1, -1), Vector3(0, 0, -1), Vector3.BACK)
	if not has_them:
		world.opaque_material = ShaderMaterial.new()
		world.opaque_material.shader = Shader.new()
		var opaque: Shader = load("res://addons/loam/shaders/opaque.gdshader")
		world.opaque_material.shader.code = AREA_LIGHT_STAND_INS + opaque.code
	_camera.look_at_from_position(Vector3(0, 3, 0), Vector3(0, 0, -1))
	var lit: Color = _at(await _picture(world), Vector3.FORWARD)
	check(lit.g > 0.3 and lit.r < 0.1, str(lit))


func test_daylight_dims_the_sky_without_new_meshes() -> void:
	var world: LoamWorld = _near_world()
	_camera.look_at_from_position(Vector3(0, 3, 0), Vector3(0, 0, -1))
	var day: Color = _at(await _picture(world), Vector3.FORWARD)
	world.daylight = 0.0
	await frames(1)
	equal(world.get_statistics().pending_jobs, 0)
	check(day.v > 0.25 and _at(await _picture(world), Vector3.FORWARD).v < 0.08)


func test_a_custom_shader_draws_the_same_faces_as_an_array_mesh() -> void:
	var material: ShaderMaterial = ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = PLAIN_SHADER
	material.set_shader_parameter(&"paint", Color.GREEN)
	var world: LoamWorld = _near_world({"opaque_material": material})
	world.fill_box(Vector3i(-99, -99, -99), Vector3i(99, 0, 99), &"air")
	world.fill_box(Vector3i(-3, 2, -2), Vector3i(2, 4, 1), &"brick")
	_camera.look_at_from_position(Vector3(6, 9, 7), Vector3(0, 3, 0))
	var packed: Image = await _picture(world)

	world.hide()
	var box: BoxMesh = BoxMesh.new()
	box.size = Vector3(6, 3, 4)
	add(MeshInstance3D.new(), {"mesh": box, "position": Vector3(0, 3.5, 0)})
	var from_arrays: Image = await _picture(world)
	var differing: int = 0
	for index: int in packed.get_width() * packed.get_height():
		var pixel: Vector2i = Vector2i(index % packed.get_width(), index / packed.get_width())
		differing += int(
			(packed.get_pixelv(pixel).g > 0.9) == _is_backdrop(from_arrays.get_pixelv(pixel))
		)
	check(differing < 40, "%d pixels differ" % differing)
	check(_count(packed, func(color: Color) -> bool: return color.g > 0.9) > 4000)


## Block light keeps faces from merging into strips, and must not change their occlusion.
func test_a_strip_is_shaded_as_its_faces_are() -> void:
	var material: ShaderMaterial = ShaderMaterial.new()
	material.shader = Shader.new()
	material.shader.code = PLAIN_SHADER.replace(
		"paint * loam_sky_light()", "vec3(loam_occlusion())"
	)
	var world: LoamWorld = _near_world({"opaque_material": material})
	for x: int in [1, 10]:
		world.fill_box(Vector3i(x, 0, 1), Vector3i(x, 0, 9), &"brick")
	world.fill_box(Vector3i(5, 0, 4), Vector3i(9, 0, 4), &"brick")
	_camera.look_at_from_position(Vector3(6, 8, 5.2), Vector3(6, 0, 5.2), Vector3.FORWARD)
	var strips: Image = await _picture(world)
	var triangles: int = world.get_statistics().triangles
	world.set_block(Vector3i(6, 0, 7), &"torch")
	var faces: Image = await _picture(world)
	check(world.get_statistics().triangles > triangles + 20)
	# Along an edge, where it does not matter how a quad is cut into triangles.
	for x: float in [2.2, 2.7, 3.5, 4.3, 4.8, 7.0, 9.4]:
		var point: Vector3 = Vector3(x, 0, 5.12)
		check(absf(_at(strips, point).g - _at(faces, point).g) < 0.05, str(point))
	check(_at(strips, Vector3(3.5, 0, 5.12)).g > _at(strips, Vector3(7, 0, 5.12)).g + 0.1)


func test_a_checkerboard_that_fills_many_pages_is_drawn_whole() -> void:
	var world: LoamWorld = _near_world()
	world.fill_box(Vector3i(-99, -99, -99), Vector3i(99, 0, 99), &"air")
	for index: int in 32 * 32 * 32:
		var cell: Vector3i = Vector3i(index & 31, index >> 5 & 31, index >> 10)
		if (cell.x + cell.y + cell.z) % 2 == 0:
			world.set_block(cell, &"sand")
	_camera.look_at_from_position(Vector3(16, 16, 42), Vector3(16, 16, 0))
	equal(_count(await _picture(world), _is_backdrop), 0)
	equal(world.get_statistics().triangles, 32 * 32 * 32 * 6)


func test_no_crack_or_hole_shows_while_borders_are_dug() -> void:
	var world: LoamWorld = _near_world({"position": Vector3(0.3, 0.1, 0.7)})
	var random: RandomNumberGenerator = RandomNumberGenerator.new()
	random.seed = 1
	for stud: int in 300:
		world.set_block(
			Vector3i(random.randi_range(-20, 20), 0, random.randi_range(-20, 20)), &"dirt"
		)
	_camera.look_at_from_position(Vector3(1.3, 9, 3.1), Vector3(0, 0, 0))
	await _picture(world)
	for frame: int in 24:
		world.set_block(Vector3i(-(frame % 2), -1 - frame / 12, frame % 12 / 2 - 3), &"air")
		_camera.rotate_y(0.05)
		await RenderingServer.frame_post_draw
		equal(_count(get_viewport().get_texture().get_image(), _is_backdrop), 0)


func test_each_side_gets_its_own_texture_whatever_its_size_and_upright() -> void:
	var world: LoamWorld = _near_world({"library": LoamLibrary.starter(), "minimum_light": 0.5})
	var sign_type: LoamBlockType = LoamBlockType.new()
	sign_type.name = &"sign"
	sign_type.texture = _texture(4, Image.FORMAT_RGB8, Color.BLUE, Color.BLUE)
	sign_type.front_texture = _texture(48, Image.FORMAT_RGBAF, Color.RED, Color.GREEN)
	world.library.add_type(sign_type)
	world.fill_box(Vector3i(-1, 1, 0), Vector3i(1, 1, 0), &"sign")
	world.set_block(
		Vector3i(1, 1, 0), &"sign", LoamWorld.orientation_from_basis(Basis(Vector3.UP, PI))
	)
	_camera.look_at_from_position(Vector3(0.5, 1.5, -3), Vector3(0.5, 1.5, 0))
	var picture: Image = await _picture(world)
	var strongest: Callable = func(x: float, y: float) -> int:
		var color: Color = _at(picture, Vector3(x, y, 0))
		return Vector3(color.r, color.g, color.b).max_axis_index()
	# Seen from -Z, left is +X.
	equal([strongest.call(0.8, 1.8), strongest.call(0.2, 1.8), strongest.call(0.8, 1.2)], [0, 1, 1])
	equal([strongest.call(-0.2, 1.8), strongest.call(1.5, 1.5)], [0, 2])


## The top left quarter is of one colour, and the rest of the other.
func _texture(side: int, format: Image.Format, corner: Color, rest: Color) -> Texture2D:
	var image: Image = Image.create_empty(side, side, false, format)
	image.fill(rest)
	image.fill_rect(Rect2i(0, 0, side / 2, side / 2), corner)
	return ImageTexture.create_from_image(image)
