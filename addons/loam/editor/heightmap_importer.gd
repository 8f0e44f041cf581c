@tool
extends "importer.gd"
## PNGs that are chosen as height maps in the Import dock.


func _get_importer_name() -> String:
	return "loam.heightmap"


func _get_visible_name() -> String:
	return "Loam Heightmap"


func _get_recognized_extensions() -> PackedStringArray:
	return ["png"]


func _get_resource_type() -> String:
	return "LoamHeightmap"


## Below that of textures, which a PNG stays unless it is told.
func _get_priority() -> float:
	return 0.1


func _read(path: String, _options: Dictionary) -> Resource:
	return LoamHeightmap.load_file(path)
