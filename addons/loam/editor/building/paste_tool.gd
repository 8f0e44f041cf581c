@tool
extends "tool.gd"
## Puts a volume down where the mouse points. If it is being moved, it leaves its old place in the
## same step.

signal finished

var _volume: LoamVolume
## The lowest cell of where it is moved from, or null for a copy.
var _source: Variant
var _at: Vector3i
var _height: int = 0


func _init(bench: Bench = null, volume: LoamVolume = null, source: Variant = null) -> void:
	super(bench)
	_volume = volume
	_source = source


func hover(aim: Aim) -> void:
	var size: Vector3i = _size()
	_at = aim.cell + aim.normal - Vector3i(size.x >> 1, -_height, size.z >> 1)
	raise(0)


func press(aim: Aim) -> void:
	hover(aim)


func drag(aim: Aim) -> void:
	hover(aim)


func raise(cells: int) -> void:
	_height += cells
	_at.y += cells
	_bench.ghost.show_volume(_volume, _at, _bench.turn, _bench.is_mirrored)


func release() -> void:
	put(_at)
	finished.emit()


func put(at: Vector3i) -> void:
	var level: LoamLevel = _bench.site.begin()
	if _source != null:
		_bench.site.remove(_volume, _source)
	var orientation: int = LoamWorld.orientation_from_basis(_bench.turn)
	if level.paste(_volume, at, orientation, _bench.is_mirrored) != OK:
		_bench.site.cancel()
		return
	_bench.site.commit("Paste Blocks" if _source == null else "Move Blocks")
	_bench.select(at, at + _size() - Vector3i.ONE)


## Puts it back, turned about the middle of its floor.
func put_back() -> void:
	var shift: Vector3 = Vector3(_volume.size - _size()) / 2.0
	put(_source + Vector3i(int(shift.x), 0, int(shift.z)))


func _size() -> Vector3i:
	return Vector3i((_bench.turn * Vector3(_volume.size)).abs().round())
