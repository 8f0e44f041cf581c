@tool
@abstract
extends EditorImportPlugin
## What the importers share: a file in, and one resource out.

## Gives null once it has logged why the file at that absolute path cannot be read.
@abstract func _read(path: String, options: Dictionary) -> Resource


func _get_save_extension() -> String:
	return "res"


func _get_preset_count() -> int:
	return 1


func _get_preset_name(_preset: int) -> String:
	return "Default"


func _get_import_options(_path: String, _preset: int) -> Array[Dictionary]:
	return []


func _can_import_threaded() -> bool:
	return false


func _import(
	source: String,
	save_path: String,
	options: Dictionary,
	_platform_variants: Array[String],
	_generated: Array[String]
) -> Error:
	var resource: Resource = _read(ProjectSettings.globalize_path(source), options)
	if resource == null:
		return ERR_FILE_CORRUPT
	return ResourceSaver.save(resource, "%s.%s" % [save_path, _get_save_extension()])
