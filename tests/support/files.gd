extends RefCounted
## Writes other programs' files.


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


## One cell of each name, along X.
static func mts(path: String, names: Array) -> String:
	var bytes: PackedByteArray = "MTSM".to_ascii_buffer()
	bytes.append_array([0, 4, 0, names.size(), 0, 1, 0, 1, 127, 0, names.size()])
	var body: PackedByteArray = []
	for index: int in names.size():
		bytes += PackedByteArray([0, names[index].length()]) + names[index].to_ascii_buffer()
		body.append_array([0, index])
	for byte: int in 2 * names.size():
		body.append(127)
	return write(path, bytes + body.compress(FileAccess.COMPRESSION_DEFLATE))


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
