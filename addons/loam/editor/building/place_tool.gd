@tool
extends "tool.gd"
## Puts the block in hand down. A drag stays in the layer where it began.

var _last: Vector3i
var _normal: Vector3i
var _orientation: int


func hover(aim: Aim) -> void:
	_bench.ghost.show_block(_bench.block, _bench.cell_for(aim), _bench.orientation_for(aim))


func press(aim: Aim) -> void:
	_last = _bench.cell_for(aim)
	_normal = aim.normal
	_orientation = _bench.orientation_for(aim)
	_bench.site.begin().set_block(_last, _bench.block, _orientation)


func drag(aim: Aim) -> void:
	var cell: Variant = aim.cell_in_layer(_last, _normal, -1)
	if cell != null and cell != _last:
		for step: Vector3i in Aim.line(_last, cell):
			_bench.site.level.set_block(step, _bench.block, _orientation)
		_last = cell
		_bench.ghost.show_box(cell, cell)


func release() -> void:
	_bench.site.commit("Place Blocks")
	_bench.block_used.emit()
