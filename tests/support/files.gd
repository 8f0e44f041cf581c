extends RefCounted
## Writes other programs' files.

const NBT_TYPES: Dictionary = {
	TYPE_INT: 3, TYPE_PACKED_BYTE_ARRAY: 7, TYPE_STRING: 8, TYPE_ARRAY: 9, TYPE_DICTIONARY: 10
}


## Each voxel is its X, Y and Z, with Z up, and the number from 1 of one of colors.
static func vox(path: String, voxels: Array, colors: Array) -> String:
	var cells: PackedByteArray = PackedInt32Array([voxels.size()]).to_byte_array()
	for voxel: Array in voxels:
		cells.append_array(voxel)
	var palette: PackedInt32Array = colors.map(func(it: Color) -> int: return it.to_abgr32())
	palette.resize(256)
	var chunks: PackedByteArray = _chunk("SIZE", PackedInt32Array([32, 32, 32]).to_byte_array())
	chunks += _chunk("XYZI", cells) + _chunk("RGBA", palette.to_byte_array())
	var head: PackedByteArray = "VOX ".to_ascii_buffer() + PackedByteArray([150, 0, 0, 0])
	return write(path, head + _chunk("MAIN", [], chunks))


## One cell of each name, along X. All have that chance and that param2.
static func mts(path: String, names: Array, chance: int = 127, param2: int = 0) -> String:
	var bytes: PackedByteArray = "MTSM".to_ascii_buffer()
	bytes.append_array([0, 4, 0, names.size(), 0, 1, 0, 1, 127, 0, names.size()])
	var body: PackedByteArray = []
	for index: int in names.size():
		bytes += PackedByteArray([0, names[index].length()]) + names[index].to_ascii_buffer()
		body.append_array([0, index])
	for byte: int in 2 * names.size():
		body.append(chance if byte < names.size() else param2)
	return write(path, bytes + body.compress(FileAccess.COMPRESSION_DEFLATE))


## A Sponge schematic with one cell of each block, along X. The first has the tags of entity.
static func schem(path: String, blocks: Array, entity: Dictionary = {}) -> String:
	var palette: Dictionary = {}
	for index: int in blocks.size():
		palette[blocks[index]] = index
	var root: Dictionary = {"Version": 2, "Width": blocks.size(), "Height": 1, "Length": 1}
	root.merge({"Palette": palette, "BlockData": PackedByteArray(range(blocks.size()))})
	if entity:
		root.BlockEntities = [entity.merged({"Pos": [0, 0, 0]})]
	return write(path, _nbt_entry("", root).compress(FileAccess.COMPRESSION_GZIP))


## A Java block model of one box, from and to in sixteenths. Its top has a texture of its own.
static func block_model(path: String, from: Array, to: Array, textures: Dictionary) -> String:
	var faces: Dictionary = {"up": {"texture": "#top"}}
	for side: String in ["north", "east", "south", "west", "down"]:
		faces[side] = {"texture": "#side"}
	var model: Dictionary = {"parent": "block/block", "textures": textures}
	model.elements = [{"from": from, "to": to, "faces": faces}]
	return write(path, JSON.stringify(model).to_utf8_buffer())


static func png(path: String, side: int, format: Image.Format, color_at: Callable) -> String:
	var image: Image = Image.create_empty(side, side, false, format)
	for pixel: int in side * side:
		@warning_ignore("integer_division")
		var at: Vector2i = Vector2i(pixel % side, pixel / side)
		image.set_pixelv(at, color_at.call(at))
	return write(path, image.save_png_to_buffer())


static func write(path: String, bytes: PackedByteArray) -> String:
	DirAccess.make_dir_recursive_absolute(path.get_base_dir())
	FileAccess.open(path, FileAccess.WRITE).store_buffer(bytes)
	return path


static func _chunk(
	id: String, content: PackedByteArray, children: PackedByteArray = []
) -> PackedByteArray:
	var sizes: PackedInt32Array = [content.size(), children.size()]
	return id.to_ascii_buffer() + sizes.to_byte_array() + content + children


static func _nbt_entry(name: String, value: Variant) -> PackedByteArray:
	return PackedByteArray([NBT_TYPES[typeof(value)]]) + _nbt(name) + _nbt(value)


static func _nbt(value: Variant) -> PackedByteArray:
	var bytes: PackedByteArray = []
	match typeof(value):
		TYPE_INT:
			bytes = PackedInt32Array([value]).to_byte_array()
			bytes.reverse()
		TYPE_STRING:
			bytes = _nbt(value.to_utf8_buffer()).slice(2)
		TYPE_PACKED_BYTE_ARRAY:
			bytes = _nbt(value.size()) + value
		TYPE_ARRAY:
			bytes = PackedByteArray([NBT_TYPES[typeof(value[0])]]) + _nbt(value.size())
			for item: Variant in value:
				bytes += _nbt(item)
		TYPE_DICTIONARY:
			for key: Variant in value:
				bytes += _nbt_entry(str(key), value[key])
			bytes.append(0)
	return bytes
