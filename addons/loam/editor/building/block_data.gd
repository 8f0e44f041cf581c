@tool
extends RefCounted
## One block, for the inspector to show and edit.

const Site: GDScript = preload("site.gd")
const Bench: GDScript = preload("bench.gd")
const LOOT_KEY: String = "_loam_items"

var _site: Site
## Weak, since the bench holds this.
var _bench: WeakRef
var _cell: Vector3i


func _init(bench: Bench = Bench.new(), cell: Vector3i = Vector3i.ZERO) -> void:
	_site = bench.site
	_bench = weakref(bench)
	_cell = cell


func _get_property_list() -> Array[Dictionary]:
	var shown: int = PROPERTY_USAGE_EDITOR | PROPERTY_USAGE_READ_ONLY
	return [
		{"name": "cell", "type": TYPE_VECTOR3I, "usage": shown},
		{"name": "block", "type": TYPE_STRING, "usage": shown},
		{"name": "data", "type": TYPE_DICTIONARY, "usage": PROPERTY_USAGE_EDITOR},
		{
			"name": "loot",
			"type": TYPE_DICTIONARY,
			"hint": PROPERTY_HINT_DICTIONARY_TYPE,
			"hint_string": "String;int",
			"usage": PROPERTY_USAGE_EDITOR if _takes_loot() else PROPERTY_USAGE_NONE,
		},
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
			var data: Dictionary = _all_data()
			if _takes_loot():
				data.erase(LOOT_KEY)
			return data
		&"loot":
			var loot: Dictionary[String, int] = {}
			loot.assign(_all_data().get(LOOT_KEY, {}) if _takes_loot() else {})
			return loot
	return null


## One of the generator's blocks is built first, since data needs a block to go with.
func _set(property: StringName, value: Variant) -> bool:
	if property not in [&"data", &"loot"] or _get(&"block") in [null, "", "air"]:
		return false
	var data: Dictionary = value.duplicate() if property == &"data" else _get(&"data")
	var loot: Dictionary = value if property == &"loot" else _get(&"loot")
	if not loot.is_empty():
		data[LOOT_KEY] = loot
	var level: LoamLevel = _site.begin()
	if level.get_block(_cell).is_empty():
		level.set_block(_cell, _get(&"block"), _site.world.get_orientation(_cell))
	if level.set_block_data(_cell, data) == OK:
		_site.commit("Set Block Data")
	else:
		_site.cancel()
	return true


## The level's data comes first, since a world does not show what a block's inventory holds.
func _all_data() -> Dictionary:
	var level: LoamLevel = _site.world.built_level
	if level != null and not level.get_block(_cell).is_empty():
		return level.get_block_data(_cell)
	return _site.world.get_block_data(_cell)


## Loot that a script has written slot by slot stays among the data.
func _takes_loot() -> bool:
	var bench: Bench = _bench.get_ref()
	if bench == null or _site == null or not is_instance_valid(_site.world):
		return false
	var type: LoamBlockType = bench.library.get_type(_site.world.get_block(_cell))
	return type != null and type.slots > 0 and _all_data().get(LOOT_KEY, {}) is Dictionary


## The inspector asks for these. The site makes the step of undo.
func _dont_undo_redo() -> bool:
	return true


func _hide_script_from_inspector() -> bool:
	return true


func _hide_metadata_from_inspector() -> bool:
	return true
