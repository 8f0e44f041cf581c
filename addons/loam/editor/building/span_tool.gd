@tool
@abstract
extends "tool.gd"
## A tool that is dragged from one cell to another, and acts as it is let go.

var _from: Vector3i
var _to: Vector3i
var _orientation: int

var _pointed: Vector3i
var _height: int = 0

@abstract func _show() -> void


func hover(aim: Aim) -> void:
	_bench.ghost.show_block(_bench.block, _cell_of(aim), _bench.orientation_for(aim))


func press(aim: Aim) -> void:
	_from = _cell_of(aim)
	_orientation = _bench.orientation_for(aim)
	_height = 0
	drag(aim)


func drag(aim: Aim) -> void:
	_pointed = _cell_of(aim)
	raise(0)


func raise(cells: int) -> void:
	_height += cells
	_to = _pointed + Vector3i.UP * _height
	_show()


func _cell_of(aim: Aim) -> Vector3i:
	return _bench.cell_for(aim)
