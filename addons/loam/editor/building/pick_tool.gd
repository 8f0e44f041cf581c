@tool
extends "tool.gd"
## Takes the block under the mouse in hand, with its states.


func press(aim: Aim) -> void:
	var world: LoamWorld = _bench.site.world
	if _bench.site.has_block(aim.cell):
		_bench.block = Bench.text_of(world.get_block(aim.cell), world.get_states(aim.cell))
		_bench.block_used.emit()
