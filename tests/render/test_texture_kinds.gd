extends "res://tests/support/picture.gd"
## Each kind of Texture2D on a block in a world.
## With LOAM_PICTURES set to a folder, the picture is saved there.

const Textures: GDScript = preload("res://tests/support/textures.gd")
const ROW: int = 8
const UNLIT: String = """
shader_type spatial;
render_mode unshaded;
#include "res://addons/loam/shaders/loam.gdshaderinc"
void fragment() { ALBEDO = loam_albedo().rgb; }
"""


func test_each_kind_shows_its_picture() -> void:
	var textures: Dictionary = Textures.readable().merged(Textures.drawn(self))
	var method: String = RenderingServer.get_current_rendering_method()
	var device: RenderingDevice = null
	if method != "gl_compatibility":
		device = RenderingServer.get_rendering_device()
		textures["on the device"] = _on_device(device)
	expect_log('The ViewportTexture of "viewport" shows only one frame')
	var world: LoamWorld = _wall_of(textures)
	var picture: Image = await _picture(world)
	# Those that have to be drawn take a few frames.
	for attempt: int in 4:
		if not _wrong_ones(picture, textures.keys()).is_empty():
			picture = await _picture(world)
	equal(_wrong_ones(picture, textures.keys()), [])
	if OS.has_environment("LOAM_PICTURES"):
		picture.save_png(OS.get_environment("LOAM_PICTURES").path_join("textures_%s.png" % method))
	if device != null:
		var texture: RID = textures["on the device"].texture_rd_rid
		textures["on the device"].texture_rd_rid = RID()
		device.free_rid(texture)


func _wall_of(textures: Dictionary) -> LoamWorld:
	var library: LoamLibrary = LoamLibrary.starter()
	for kind: String in textures:
		library.add_type(Textures.block(kind, textures[kind]))
	var shader: Shader = Textures.made(Shader.new(), {"code": UNLIT})
	var material: ShaderMaterial = Textures.made(ShaderMaterial.new(), {"shader": shader})
	add(LoamViewer.new(), {"view_distance": 32, "far_distance": 0})
	var world: LoamWorld = flat_world({"library": library, "opaque_material": material})
	for index: int in textures.size():
		world.set_block(_cell(index), textures.keys()[index])
	_camera.set_orthogonal(4.6, 0.1, 20.0)
	_camera.position = Vector3(ROW / 2.0, 6.0, 5.0)
	return world


func _cell(index: int) -> Vector3i:
	@warning_ignore("integer_division")
	return Vector3i(index % ROW, 7 - index / ROW, 0)


func _wrong_ones(picture: Image, kinds: Array) -> Array:
	var is_wrong: Callable = func(kind: String) -> bool:
		var corner: Vector3 = _cell(kinds.find(kind))
		var points: Array = [Vector3(0.2, 0.8, 1.0), Vector3(0.8, 0.2, 1.0)]
		for index: int in 2:
			var color: Color = _at(picture, corner + points[index])
			if (color.r > color.g) != Textures.reds(kind)[index] or color.v < 0.3 or color.b > 0.2:
				return true
		return false
	return kinds.filter(is_wrong)


## It may be sampled, and not copied.
func _on_device(device: RenderingDevice) -> Texture2DRD:
	var format: RDTextureFormat = RDTextureFormat.new()
	format.format = RenderingDevice.DATA_FORMAT_R8G8B8A8_UNORM
	format.usage_bits = RenderingDevice.TEXTURE_USAGE_SAMPLING_BIT
	format.width = 16
	format.height = 16
	var rid: RID = device.texture_create(format, RDTextureView.new(), [Textures.image().get_data()])
	return Textures.made(Texture2DRD.new(), {"texture_rd_rid": rid})
