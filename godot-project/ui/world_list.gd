class_name DemoWorldList
extends ItemList
## The saved worlds, with the one played last on top.

const FOLDER: String = "user://worlds"
const EXTENSION: String = "loam"
## With none saved yet, there is this one to start.
const FIRST_WORLD: String = "My world"


static func path_of(world_name: String) -> String:
	return FOLDER.path_join("%s.%s" % [world_name, EXTENSION])


func refresh() -> void:
	var names: Array[String] = []
	if DirAccess.dir_exists_absolute(FOLDER):
		for file: String in DirAccess.get_files_at(FOLDER):
			if file.get_extension() == EXTENSION:
				names.append(file.get_basename())
	if names.is_empty():
		names.append(FIRST_WORLD)
	names.sort_custom(func(a: String, b: String) -> bool: return _played_at(a) > _played_at(b))
	clear()
	for world_name: String in names:
		add_item(world_name)
	select(0)


func chosen_path() -> String:
	return path_of(get_item_text(get_selected_items()[0]))


func _played_at(world_name: String) -> int:
	return FileAccess.get_modified_time(path_of(world_name))
