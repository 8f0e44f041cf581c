@tool
extends EditorContextMenuPlugin
## Makes a library of the PNGs in a folder of the FileSystem dock.

const FILE: String = "blocks.tres"


func _popup_menu(paths: PackedStringArray) -> void:
	if paths.size() == 1 and DirAccess.dir_exists_absolute(paths[0]):
		add_context_menu_item("Make Loam Blocks from PNGs", make_library)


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
