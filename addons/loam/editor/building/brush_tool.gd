@tool
extends "tool.gd"
## Sculpts with a LoamBrush.

## These add ground or take it away, so a drag that followed the surface would run at the camera or
## from it.
const DEEP_MODES: Array[int] = [LoamBrush.MODE_SET, LoamBrush.MODE_CARVE, LoamBrush.MODE_FILL]

var _last: Vector3i
var _start: Vector3
var _facing: Vector3


func hover(aim: Aim) -> void:
	_bench.ghost.show_brush(_bench.brush, aim.cell)


func press(aim: Aim) -> void:
	_bench.brush.block = _bench.block
	_bench.brush.replaces = [_bench.site.world.get_block(aim.cell)]
	_last = aim.cell
	_start = Vector3(aim.cell) + Vector3.ONE * 0.5
	_facing = aim.normal
	_bench.site.begin()
	_stroke(_last)


func drag(aim: Aim) -> void:
	var is_deep: bool = _bench.brush.mode in DEEP_MODES
	var cell: Variant = aim.cell_on_plane(_facing, _start) if is_deep else aim.cell
	if cell != null and cell != _last:
		_stroke(cell)


func release() -> void:
	_bench.site.commit("Sculpt")


func _stroke(to: Vector3i) -> void:
	var world: LoamWorld = _bench.site.world
	world._build_stroke(_bench.site.level, _bench.brush, _last, to)
	_bench.site.clip()
	world._follow_level()
	_last = to
	_bench.ghost.show_brush(_bench.brush, to)
