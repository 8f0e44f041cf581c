@tool
extends "tool.gd"
## Turns the blocks under the mouse into the one in hand.


func press(aim: Aim) -> void:
	_bench.site.begin()
	drag(aim)


## A block keeps its direction, so that stairs can be given another material.
func drag(aim: Aim) -> void:
	var world: LoamWorld = _bench.site.world
	if _bench.site.has_block(aim.cell):
		var cell: Vector3i = world.get_main_cell(aim.cell)
		_bench.site.level.set_block(cell, _bench.block, world.get_orientation(cell))
	hover(aim)


func release() -> void:
	_bench.site.commit("Paint Blocks")
	_bench.block_used.emit()
