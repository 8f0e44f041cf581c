@tool
extends "tool.gd"
## Puts air in place of blocks. A drag stays in the layer where it began.

var _last: Vector3i
var _normal: Vector3i


func hover(aim: Aim) -> void:
	_bench.ghost.show_box(aim.cell, aim.cell, true)


func press(aim: Aim) -> void:
	_last = aim.cell
	_normal = aim.normal
	_bench.site.begin()
	_erase(_last)


func drag(aim: Aim) -> void:
	var cell: Variant = aim.cell_in_layer(_last, _normal, 1)
	if cell != null and cell != _last:
		Aim.line(_last, cell).map(_erase)
		_last = cell
		_bench.ghost.show_box(cell, cell, true)


func release() -> void:
	_bench.site.commit("Erase Blocks")


func _erase(cell: Vector3i) -> void:
	if _bench.site.has_block(cell):
		_bench.site.level.set_block(cell, &"air")
		_bench.site.level.set_block(_bench.site.world.get_main_cell(cell), &"air")
