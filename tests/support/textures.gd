extends RefCounted
## A texture of each kind.
## Unless its name says otherwise, its top left is red and its bottom right green.

const IMPORTS: Array[String] = ["lossless", "lossy", "vram", "vram_fine", "uncompressed", "basis"]
## Where the pictures in tests/textures have the pattern. The rest of each is blue.
const PATTERN: Rect2 = Rect2(16, 32, 16, 16)
const SVG: String = """<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16">
<rect width="16" height="16" fill="#0f0"/><rect width="8" height="8" fill="#f00"/></svg>"""


class Painted:
	extends Texture2D

	func _get_width() -> int:
		return 16

	func _get_height() -> int:
		return 16

	func _draw_rect(item: RID, area: Rect2, _tile: bool, _tint: Color, _transpose: bool) -> void:
		RenderingServer.canvas_item_add_rect(item, area, Color.GREEN)
		RenderingServer.canvas_item_add_rect(item, Rect2(area.position, area.size / 2), Color.RED)


## Those whose pixels can be read at once, by name.
static func readable() -> Dictionary[String, Texture2D]:
	var all: Dictionary[String, Texture2D] = {}
	for mode: String in IMPORTS:
		all["atlas of " + mode] = atlas(load("res://tests/textures/%s.png" % mode), PATTERN)
	var half: Texture2D = atlas(load("res://tests/textures/vram.png"), Rect2(0, 32, 0, 32))
	all["nested atlas"] = atlas(half, Rect2(16, 0, 16, 16))
	all["atlas with no region"] = atlas(ImageTexture.create_from_image(image()), Rect2())
	var enlarged: ImageTexture = ImageTexture.create_from_image(image())
	enlarged.set_size_override(Vector2i(64, 64))
	all["atlas of an overridden size"] = atlas(enlarged, Rect2(16, 16, 32, 32))
	for format: Image.Format in [
		Image.FORMAT_RG8, Image.FORMAT_RGB565, Image.FORMAT_RGBH, Image.FORMAT_RGBE9995
	]:
		var converted: Image = image()
		converted.convert(format)
		all["format %d" % format] = ImageTexture.create_from_image(converted)
	for mode: Image.CompressMode in [Image.COMPRESS_S3TC, Image.COMPRESS_BPTC]:
		var compressed: Image = image()
		compressed.compress(mode)
		all["compressed %d" % mode] = ImageTexture.create_from_image(compressed)
	for mode: int in [
		PortableCompressedTexture2D.COMPRESSION_MODE_LOSSLESS,
		PortableCompressedTexture2D.COMPRESSION_MODE_S3TC
	]:
		var portable: PortableCompressedTexture2D = PortableCompressedTexture2D.new()
		portable.create_from_image(image(), mode)
		all["portable %d" % mode] = portable
	all["canvas"] = made(CanvasTexture.new(), {"diffuse_texture": all["atlas of vram"]})
	all["svg"] = DPITexture.create_from_string(SVG)
	var ramp: Gradient = gradient([Color.RED, Color.GREEN])
	all["gradient"] = made(GradientTexture1D.new(), {"gradient": ramp, "width": 16})
	all["gradient 2D"] = made(GradientTexture2D.new(), {"gradient": ramp})
	all["curves"] = made(
		CurveXYZTexture.new(), {"curve_x": curve(1, 0), "curve_y": curve(0, 1), "width": 32}
	)
	all["red curve"] = made(
		CurveTexture.new(), {"texture_mode": CurveTexture.TEXTURE_MODE_RED, "curve": curve(1, 1)}
	)
	all["green noise"] = noise({"color_ramp": gradient([Color.GREEN, Color.DARK_GREEN])})
	return all


## Those that have to be drawn first. Their viewport is put under parent.
static func drawn(parent: Node) -> Dictionary[String, Texture2D]:
	var whole: Texture2D = ImageTexture.create_from_image(image())
	var viewport: SubViewport = made(SubViewport.new(), {"size": Vector2i(16, 16)})
	viewport.add_child(made(TextureRect.new(), {"texture": whole}))
	parent.add_child(viewport)
	var arrays: Array = []
	arrays.resize(Mesh.ARRAY_MAX)
	var corners: Array = [Vector2.ZERO, Vector2(2, 0), Vector2(0, 2)]
	arrays[Mesh.ARRAY_TEX_UV] = PackedVector2Array(corners)
	arrays[Mesh.ARRAY_VERTEX] = Transform2D().scaled(Vector2(16, 16)) * PackedVector2Array(corners)
	var mesh: ArrayMesh = ArrayMesh.new()
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	var on_mesh: Dictionary = {"mesh": mesh, "base_texture": whole, "image_size": Vector2(16, 16)}
	return {
		"scripted": Painted.new(),
		"atlas of scripted": atlas(Painted.new(), Rect2(2, 2, 12, 12)),
		"viewport": viewport.get_texture(),
		"mesh": made(MeshTexture.new(), on_mesh),
	}


## Whether the texture of that name is to be red, at its top left and at its bottom right.
static func reds(name: String) -> Array[bool]:
	return [not name.begins_with("green"), name.begins_with("red")]


static func image() -> Image:
	var pattern: Image = Image.create_empty(16, 16, false, Image.FORMAT_RGBA8)
	pattern.fill(Color.GREEN)
	pattern.fill_rect(Rect2i(0, 0, 8, 8), Color.RED)
	return pattern


## A square of each colour, one after the other along step.
static func strip(colors: Array, step: Vector2i = Vector2i.DOWN, side: int = 8) -> ImageTexture:
	var size: Vector2i = (Vector2i.ONE + step * (colors.size() - 1)) * side
	var squares: Image = Image.create_empty(size.x, size.y, false, Image.FORMAT_RGBA8)
	for index: int in colors.size():
		squares.fill_rect(Rect2i(step * index * side, Vector2i.ONE * side), colors[index])
	return ImageTexture.create_from_image(squares)


static func plain(color: Color, side: int = 8) -> ImageTexture:
	return strip([color], Vector2i.DOWN, side)


static func shader_material(code: String) -> ShaderMaterial:
	return made(ShaderMaterial.new(), {"shader": made(Shader.new(), {"code": code})})


static func atlas(of: Texture2D, region: Rect2, margin: Rect2 = Rect2()) -> AtlasTexture:
	return made(AtlasTexture.new(), {"atlas": of, "region": region, "margin": margin})


static func noise(properties: Dictionary) -> NoiseTexture2D:
	var usual: Dictionary = {"noise": FastNoiseLite.new(), "width": 32, "height": 32}
	return made(NoiseTexture2D.new(), usual.merged(properties))


static func gradient(colors: PackedColorArray) -> Gradient:
	return made(Gradient.new(), {"colors": colors})


static func curve(from: float, to: float) -> Curve:
	var line: Curve = Curve.new()
	line.add_point(Vector2(0, from))
	line.add_point(Vector2(1, to))
	return line


static func block(name: String, texture: Texture2D) -> LoamBlockType:
	return made(LoamBlockType.new(), {"name": name, "texture": texture})


static func made(object: Object, properties: Dictionary) -> Object:
	for property: String in properties:
		object.set(property, properties[property])
	return object
