@tool
extends RefCounted
## One block, for the inspector to show and edit.

const Site: GDScript = preload("site.gd")
const Bench: GDScript = preload("bench.gd")

var _site: Site
var _cell: Vector3i


func _init(site: Site = null, cell: Vector3i = Vector3i.ZERO) -> void:
	_site = site
	_cell = cell


func _get_property_list() -> Array[Dictionary]:
	var shown: int = PROPERTY_USAGE_EDITOR | PROPERTY_USAGE_READ_ONLY
	return [
		{"name": "cell", "type": TYPE_VECTOR3I, "usage": shown},
		{"name": "block", "type": TYPE_STRING, "usage": shown},
		{"name": "data", "type": TYPE_DICTIONARY, "usage": PROPERTY_USAGE_EDITOR},
	]


func _get(property: StringName) -> Variant:
	if _site == null or not is_instance_valid(_site.world):
		return null
	var world: LoamWorld = _site.world
	match property:
		&"cell":
			return _cell
		&"block":
			return Bench.text_of(world.get_block(_cell), world.get_states(_cell))
		&"data":
			return world.get_block_data(_cell)
	return null


## One of the generator's blocks is built first, since data needs a block to go with.
func _set(property: StringName, value: Variant) -> bool:
	if property != &"data" or _get(&"block") in [null, "", "air"]:
		return false
	var level: LoamLevel = _site.begin()
	if level.get_block(_cell).is_empty():
		level.set_block(_cell, _get(&"block"), _site.world.get_orientation(_cell))
	if level.set_block_data(_cell, value) == OK:
		_site.commit("Set Block Data")
	else:
		_site.cancel()
	return true


## The inspector asks for these. The site makes the step of undo.
func _dont_undo_redo() -> bool:
	return true


func _hide_script_from_inspector() -> bool:
	return true


func _hide_metadata_from_inspector() -> bool:
	return true
