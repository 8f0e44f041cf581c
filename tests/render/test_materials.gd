extends "res://tests/support/picture.gd"
## Frames, variants, maps and materials, on a wall that the camera faces squarely.

const Textures: GDScript = preload("res://tests/support/textures.gd")
const INCLUDE: String = """
shader_type spatial;
render_mode unshaded;
#include "res://addons/loam/shaders/loam.gdshaderinc"
"""
## Green in the wanted cell, and red in the top left quarter of each texture.
const PROBE: String = """
uniform ivec3 wanted;
void fragment() {
	ALBEDO = vec3(float(max(loam_uv().x, loam_uv().y) < 0.5), float(loam_cell() == wanted), 0.0);
}
"""
const PRIMARIES: Array[Color] = [Color.RED, Color.GREEN, Color.BLUE]
const FRONT: Vector3 = Vector3(0.5, 0.5, 1.0)
## Normal maps that lean to the texture's right, and to its top.
const RIGHTWARDS: Color = Color(0.85, 0.5, 0.85)
const UPWARDS: Color = Color(0.5, 0.85, 0.85)


func test_strips_and_animations_show_each_frame_and_only_with_a_frame_rate() -> void:
	var animation: AnimatedTexture = Textures.made(AnimatedTexture.new(), {"frames": 3})
	for index: int in 3:
		animation.set_frame_texture(index, Textures.plain(PRIMARIES[index], 4 << index))
		animation.set_frame_duration(index, 0.1 + 0.05 * index)
	var types: Dictionary = {
		"down": {"texture": Textures.strip(PRIMARIES), "frame_rate": 7.3},
		"along": {"texture": Textures.strip(PRIMARIES, Vector2i.RIGHT), "frame_rate": 7.3},
		"animation": {"texture": animation},
	}
	types["still"] = {"texture": types.down.texture}
	types["paused"] = {"texture": Textures.made(animation.duplicate(), {"pause": true})}
	var world: LoamWorld = _row_of(types)
	await _picture(world)
	var seen: Array[Dictionary] = [{}, {}, {}, {}, {}]
	var has_shown_all: Callable = func() -> bool:
		var picture: Image = get_viewport().get_texture().get_image()
		for x: int in 5:
			var ends: Array = [Vector3(x + 0.1, 4.9, 1.0), Vector3(x + 0.9, 4.1, 1.0)]
			seen[x][ends.map(func(it: Vector3) -> int: return _primary(_at(picture, it)))] = true
		return seen.slice(0, 3).all(func(it: Dictionary) -> bool: return it.size() >= 3)
	await until(has_shown_all, "three frames of each")
	var all: Dictionary = {[0, 0]: true, [1, 1]: true, [2, 2]: true}
	equal(seen, [all, all, all, {[0, 2]: true}, {[0, 0]: true}] as Array[Dictionary])


func test_variants_go_by_the_cell_however_the_world_is_moved_and_faces_are_merged() -> void:
	# One is large, so that they are in both arrays.
	var others: Array = [Textures.plain(Color.GREEN), Textures.plain(Color.BLUE, 256)]
	var world: LoamWorld = _row_of(
		{"mixed": {"texture": Textures.plain(Color.RED), "texture_variants": others}}
	)
	world.fill_box(Vector3i(0, 2, 0), Vector3i(7, 5, 0), &"mixed")
	var first: Array = _variants(await _picture(world), world)
	for primary: int in 3:
		check(first.count(primary) >= 5, str(first))
	world.transform = Transform3D(
		Basis(Vector3(1, 2, 3).normalized(), 1.0), Vector3(-77.3, 5.6, 41.5)
	)
	get_children().filter(_is_viewer)[0].position = world.position
	_camera.transform = world.transform * _camera.transform
	# This splits the wall's quads.
	world.set_block(Vector3i(3, 1, 1), &"lamp")
	equal(_variants(await _picture(world), world), first)


func test_a_types_material_knows_its_cell_and_follows_its_uniforms() -> void:
	var material: ShaderMaterial = Textures.shader_material(INCLUDE + PROBE)
	var cube: Dictionary = {"color": Color.GRAY, "material": material}
	var wide: BoxMesh = Textures.made(BoxMesh.new(), {"size": Vector3(3.0, 0.8, 0.8)})
	var world: LoamWorld = _row_of(
		{
			"cube": cube,
			"plant": cube.merged({"shape": LoamBlockType.SHAPE_CROSS}),
			"wide": cube.merged({"shape": LoamBlockType.SHAPE_MESH, "mesh": wide}),
			"usual": {"color": Color.BLUE},
		}
	)
	var far: Vector3i = Vector3i(-4_000_003, 4, 3_000_031)
	world.position = -Vector3(far.x, 0, far.z)
	world.fill_box(far, far + Vector3i(2, 0, 0), &"cube")
	for x: int in [3, 5, 7]:
		world.set_block(far + Vector3i(x, 0, 0), {3: &"plant", 5: &"wide", 7: &"usual"}[x])
	for greens: Array in [[1], [3], [4, 5, 6]]:
		material.set_shader_parameter("wanted", far + Vector3i(greens[greens.size() >> 1], 0, 0))
		var picture: Image = await _picture(world)
		var is_green: Callable = func(x: int) -> bool:
			return _at(picture, Vector3(x + 0.5, 4.4, 1.0)).g > 0.5
		equal(range(8).filter(is_green), greens)
		check(_at(picture, Vector3(2.3, 4.7, 1.0)).r > 0.9, "loam_uv starts at the top left")
		check(_at(picture, Vector3(2.7, 4.7, 1.0)).r < 0.1, "loam_uv goes to the right")
		check(_at(picture, Vector3(7.5, 4.5, 1.0)).b > 0.5, "other types are drawn as ever")


func test_a_normal_map_responds_to_a_lamp_and_to_the_sun() -> void:
	var world: LoamWorld = _row_of(
		{
			"bare": {"color": Color.GRAY},
			"flat": {"color": Color.GRAY, "normal_texture": Textures.plain(Color(0.5, 0.5, 1.0))},
			"right": {"color": Color.GRAY, "normal_texture": Textures.plain(RIGHTWARDS)},
			"up": {"color": Color.GRAY, "normal_texture": Textures.plain(UPWARDS)},
		}
	)
	world.daylight = 0.0
	world.fill_box(Vector3i(0, 2, 0), Vector3i(7, 5, 0), &"right")
	world.fill_box(Vector3i(0, 2, 0), Vector3i(7, 2, 0), &"flat")
	world.fill_box(Vector3i(4, 2, 0), Vector3i(7, 2, 0), &"bare")
	world.set_block(Vector3i(0, 3, 0), &"up")
	world.set_block(Vector3i(3, 4, 1), &"lamp")
	var picture: Image = await _picture(world)
	var at: Callable = func(image: Image, x: int, y: int) -> float:
		return _at(image, Vector3(x, y, 0) + FRONT).v
	check(
		at.call(picture, 1, 4) > at.call(picture, 5, 4) * 1.5, "it leans to the lamp on its right"
	)
	check(absf(at.call(picture, 1, 2) - at.call(picture, 5, 2)) < 0.02, "a flat map is as none")

	world.set_block(Vector3i(3, 4, 1), &"air")
	var sun: DirectionalLight3D = add(DirectionalLight3D.new())
	sun.look_at(Vector3(-1.0, 0.0, -0.3))
	picture = await _picture(world)
	check(at.call(picture, 1, 4) > at.call(picture, 5, 2) * 1.2, "it leans to the sun")
	sun.look_at(Vector3(0.0, -1.0, -0.3))
	picture = await _picture(world)
	check(at.call(picture, 0, 3) > at.call(picture, 5, 2) * 1.2, "green is up")


func test_only_what_an_emission_map_shows_glows_and_what_is_smooth_shines() -> void:
	var fire: Texture2D = Textures.strip([Color.TRANSPARENT, Color.GREEN])
	var world: LoamWorld = _row_of(
		{
			"lit": {"color": Color.RED, "light": Vector3i.ONE * 4},
			"fire": {"color": Color.RED, "light": Vector3i.ONE * 4, "emission_texture": fire},
			"side": {"color": Color.RED, "light": Vector3i.ONE * 4, "front_emission_texture": fire},
			"rough": {"color": Color.RED, "orm_texture": Textures.plain(Color(1.0, 1.0, 0.0))},
			"smooth": {"color": Color.RED, "orm_texture": Textures.plain(Color(1.0, 0.3, 0.0))},
			"metal": {"color": Color.RED, "orm_texture": Textures.plain(Color(1.0, 0.3, 1.0))},
			"shut in": {"color": Color.RED, "orm_texture": Textures.plain(Color(0.1, 1.0, 0.0))},
		}
	)
	world.daylight = 0.0
	var picture: Image = await _picture(world)
	var glows: Callable = func(x: int, y: float) -> bool:
		return _at(picture, Vector3(x + 0.5, y, 1.0)).v > 0.5
	equal([range(4).filter(glows.bind(4.75)), range(4).filter(glows.bind(4.25))], [[0], [0, 1]])
	equal(_primary(_at(picture, Vector3(1.5, 4.25, 1.0))), 1)

	world.daylight = 1.0
	picture = await _picture(world)
	check(_in_row(picture, 6).r < _in_row(picture, 3).r * 0.6, "occlusion darkens")
	add(DirectionalLight3D.new())
	picture = await _picture(world)
	check(_in_row(picture, 4).g > _in_row(picture, 3).g + 0.25, "a highlight is white")
	check(_in_row(picture, 5).g < 0.2 and _in_row(picture, 5).r > 0.9, "but on metal")


func test_a_mesh_keeps_its_materials_and_its_smooth_normals() -> void:
	var pair: ArrayMesh = ArrayMesh.new()
	for index: int in 2:
		var half: QuadMesh = Textures.made(
			QuadMesh.new(),
			{"size": Vector2(1, 0.5), "center_offset": Vector3(0, 0.25 - index / 2.0, 0)}
		)
		pair.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, half.get_mesh_arrays())
		var paint: Array = [
			{"albedo_color": Color.RED}, {"albedo_texture": Textures.plain(Color.GREEN)}
		]
		pair.surface_set_material(index, Textures.made(StandardMaterial3D.new(), paint[index]))
	var post: CylinderMesh = Textures.made(CylinderMesh.new(), {"height": 1, "radial_segments": 4})
	var mesh: Dictionary = {"shape": LoamBlockType.SHAPE_MESH, "mesh": pair}
	var world: LoamWorld = _row_of(
		{
			"pair": mesh,
			"painted": mesh.merged({"color": Color.BLUE}),
			"post": mesh.merged({"mesh": post, "color": Color.GRAY}, true),
			"turned": mesh.merged({"mesh": post, "color": Color.GRAY}, true),
		}
	)
	# Upside down.
	world.set_block(Vector3i(3, 4, 0), &"turned", 2)
	var picture: Image = await _picture(world)
	var points: Array = [Vector3(0.5, 4.75, 1), Vector3(0.5, 4.25, 1), Vector3(1.5, 4.75, 1)]
	equal(points.map(func(it: Vector3) -> int: return _primary(_at(picture, it))), [0, 1, 2])
	world.daylight = 0.0
	add(DirectionalLight3D.new()).look_at(Vector3(-1.0, 0.0, -0.1))
	picture = await _picture(world)
	for x: int in [2, 3]:
		var across: Array = [0.55, 0.75, 0.95].map(
			func(it: float) -> float: return _at(picture, Vector3(x + it, 4.5, 1.0)).v
		)
		check(across[0] + 0.02 < across[1] and across[1] + 0.02 < across[2], str(across))


func test_a_map_can_join_a_plain_world_and_the_far_view_shows_it() -> void:
	var world: LoamWorld = _row_of({"plain": {"color": Color.BLUE}})
	equal(_primary(_in_row(await _picture(world), 0)), 2)
	var glowing: Dictionary = {
		"color": Color.BLACK, "emission_texture": Textures.plain(Color.GREEN)
	}
	world.library.add_type(Textures.made(LoamBlockType.new(), glowing.merged({"name": "glowing"})))
	world.fill_box(Vector3i(0, 0, -130), Vector3i(7, 7, -120), &"glowing")
	get_children().filter(_is_viewer)[0].far_distance = 200
	_camera.far = 300.0
	await _picture(world)
	var is_shown: Callable = func() -> bool:
		return _in_row(get_viewport().get_texture().get_image(), 4).is_equal_approx(Color.GREEN)
	await until(is_shown, "the far block glow")
	equal(_primary(_in_row(await _picture(world), 0)), 2)


## A world with a block of each type, from (0, 4, 0) along X.
func _row_of(types: Dictionary) -> LoamWorld:
	var library: LoamLibrary = LoamLibrary.starter()
	for type: String in types:
		library.add_type(Textures.made(LoamBlockType.new(), types[type].merged({"name": type})))
	add(LoamViewer.new(), {"view_distance": 16, "far_distance": 0})
	var world: LoamWorld = flat_world({"library": library})
	for index: int in types.size():
		world.set_block(Vector3i(index, 4, 0), types.keys()[index])
	_camera.set_orthogonal(4.6, 0.1, 20.0)
	_camera.position = Vector3(4.0, 4.0, 15.0)
	return world


func _in_row(picture: Image, x: int) -> Color:
	return _at(picture, Vector3(x, 4, 0) + FRONT)


## The primary colour of each cell of the wall, which must be the same at opposite corners.
func _variants(picture: Image, world: LoamWorld) -> Array:
	var found: Array = []
	for index: int in 32:
		var corner: Vector3 = Vector3(index & 7, 2 + (index >> 3), 1.0)
		found.append(_primary(_at(picture, world.to_global(corner + Vector3(0.1, 0.1, 0.0)))))
		equal(_primary(_at(picture, world.to_global(corner + Vector3(0.9, 0.9, 0.0)))), found[-1])
	return found


func _is_viewer(node: Node) -> bool:
	return node is LoamViewer


func _primary(color: Color) -> int:
	return Vector3(color.r, color.g, color.b).max_axis_index()
