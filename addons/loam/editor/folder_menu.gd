@tool
extends EditorContextMenuPlugin
## Makes a library of the PNGs in a folder of the FileSystem dock, or a block type of a model.

const FILE: String = "blocks.tres"


func _popup_menu(paths: PackedStringArray) -> void:
	if paths.size() == 1 and DirAccess.dir_exists_absolute(paths[0]):
		add_context_menu_item("Make Loam Blocks from PNGs", make_library)
	# An importer would claim every JSON file in the project.
	if Array(paths).all(_is_json) and not paths.is_empty():
		add_context_menu_item("Make Loam Block from Model", make_block_types)


## A new library has the starter blocks too, which the default terrain needs.
## One that is there is added to.
func make_library(paths: PackedStringArray) -> void:
	var path: String = paths[0].path_join(FILE)
	var library: LoamLibrary = (
		load(path) as LoamLibrary if FileAccess.file_exists(path) else LoamLibrary.starter()
	)
	if library == null:
		push_error("%s is in the way, and is no LoamLibrary: rename it." % path)
	elif library.add_folder(paths[0]) == OK and ResourceSaver.save(library, path) == OK:
		EditorInterface.get_resource_filesystem().update_file(path)
		EditorInterface.select_file(path)


## Saves each model's type beside it. One that is there gets the new parts, and keeps its settings.
func make_block_types(paths: PackedStringArray) -> void:
	for model: String in paths:
		var path: String = model.get_basename() + ".tres"
		var made: LoamBlockType = LoamBlockType.load_file(model)
		if made == null:
			continue
		var type: LoamBlockType = (
			load(path) as LoamBlockType if FileAccess.file_exists(path) else made
		)
		if type == null:
			push_error("%s is in the way, and is no LoamBlockType: rename it." % path)
			continue
		type.parts = made.parts
		if ResourceSaver.save(type, path) == OK:
			EditorInterface.get_resource_filesystem().update_file(path)
			EditorInterface.select_file(path)


func _is_json(path: String) -> bool:
	return path.get_extension().to_lower() == "json"
