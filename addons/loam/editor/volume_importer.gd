@tool
extends "importer.gd"
## MagicaVoxel models and Luanti schematics.


func _get_importer_name() -> String:
	return "loam.volume"


func _get_visible_name() -> String:
	return "Loam Volume"


func _get_recognized_extensions() -> PackedStringArray:
	return ["vox", "mts"]


func _get_resource_type() -> String:
	return "LoamVolume"


func _get_import_options(_path: String, _preset: int) -> Array[Dictionary]:
	var mapping: Dictionary[String, String] = {}
	return [
		{
			"name": "mapping",
			"default_value": mapping,
			"property_hint": PROPERTY_HINT_DICTIONARY_TYPE,
			"hint_string": "String;String"
		}
	]


func _read(path: String, options: Dictionary) -> Resource:
	var volume: LoamVolume = LoamVolume.load_file(path)
	return volume if volume != null and volume.rename_all(options.mapping) == OK else null
