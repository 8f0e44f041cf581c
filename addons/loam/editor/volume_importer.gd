@tool
extends "importer.gd"
## MagicaVoxel models and the schematics of Luanti and Minecraft.


func _get_importer_name() -> String:
	return "loam.volume"


func _get_visible_name() -> String:
	return "Loam Volume"


func _get_recognized_extensions() -> PackedStringArray:
	return ["vox", "mts", "schem", "schematic", "litematic", "nbt"]


func _get_resource_type() -> String:
	return "LoamVolume"


func _get_import_options(path: String, _preset: int) -> Array[Dictionary]:
	var mapping: Dictionary[String, String] = {}
	return [
		{
			"name": "mapping",
			"default_value": mapping,
			"property_hint": PROPERTY_HINT_DICTIONARY_TYPE,
			"hint_string": "String;String"
		},
		# Games that were made before this option rename the blocks of a .mts file themselves.
		{"name": "convert", "default_value": path.get_extension().to_lower() not in ["vox", "mts"]},
		{
			"name": "library",
			"default_value": "",
			"property_hint": PROPERTY_HINT_FILE,
			"hint_string": "*.tres,*.res"
		}
	]


## After the pictures, which a library needs.
func _get_import_order() -> int:
	return IMPORT_ORDER_DEFAULT + 1


func _read(path: String, options: Dictionary) -> Resource:
	var volume: LoamVolume = LoamVolume.load_file(path)
	if volume == null or volume.rename_all(options.mapping) != OK:
		return null
	if not options.convert:
		return volume
	var library: LoamLibrary = null
	if options.library:
		if ResourceLoader.exists(options.library):
			library = load(options.library) as LoamLibrary
		if library == null:
			push_error(
				"The library of %s is %s, which is no LoamLibrary." % [path, options.library]
			)
			return null
	var guesses: PackedStringArray = volume.convert(library)
	if not guesses.is_empty():
		print("%s: these became the nearest blocks: %s" % [path.get_file(), ", ".join(guesses)])
	return volume
