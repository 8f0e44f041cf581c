@tool
extends "span_tool.gd"
## Builds a box of the block in hand.


func release() -> void:
	_bench.site.begin().fill_box(_from, _to, _bench.block, _orientation)
	_bench.site.commit("Build Box")
	_bench.block_used.emit()


func _show() -> void:
	_bench.ghost.show_box(_from, _to)
