@tool
extends RefCounted
## What the mouse does in the 3D view. A tool is made as it is chosen.

const Aim: GDScript = preload("aim.gd")
const Bench: GDScript = preload("bench.gd")

var _bench: Bench


func _init(bench: Bench = null) -> void:
	_bench = bench


## Shows what a click would do.
func hover(aim: Aim) -> void:
	_bench.ghost.show_box(aim.cell, aim.cell)


func press(_aim: Aim) -> void:
	pass


func drag(_aim: Aim) -> void:
	pass


func release() -> void:
	pass


## Makes what is being dragged out higher or lower.
func raise(_cells: int) -> void:
	pass
