@tool
extends "span_tool.gd"
## Builds a straight line of the block in hand.


func release() -> void:
	var level: LoamLevel = _bench.site.begin()
	for cell: Vector3i in Aim.line(_from, _to):
		level.set_block(cell, _bench.block, _orientation)
	_bench.site.commit("Build Line")
	_bench.block_used.emit()


func _show() -> void:
	_bench.ghost.show_cells(Aim.line(_from, _to))
