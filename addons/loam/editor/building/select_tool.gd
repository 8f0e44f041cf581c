@tool
extends "span_tool.gd"
## Selects a box. Selecting one block shows its data.

const BlockData: GDScript = preload("block_data.gd")


func hover(aim: Aim) -> void:
	_bench.ghost.show_box(aim.cell, aim.cell)


func release() -> void:
	var world: LoamWorld = _bench.site.world
	if _from == _to and world.get_block(_from) not in [&"", &"air"]:
		_bench.inspected = BlockData.new(_bench.site, world.get_main_cell(_from))


func _cell_of(aim: Aim) -> Vector3i:
	return aim.cell


func _show() -> void:
	_bench.ghost.clear()
	_bench.select(_from, _to)
