extends SceneTree
## Starts a large load, awaits it, and quits on the frame named after "--".

var _world: LoamWorld = LoamWorld.new()
var _frames_left: int = OS.get_cmdline_user_args()[0].to_int()


func _initialize() -> void:
	var viewer: LoamViewer = LoamViewer.new()
	viewer.view_distance = 1024
	_world.add_child(viewer)
	root.add_child(_world)
	await _world.opened
	await _world.flush()


func _process(_delta: float) -> bool:
	_frames_left -= 1
	if (
		_frames_left == 0
		and _world.is_open()
		and not _world.is_area_loaded(Vector3i.ZERO, Vector3i(1000, 0, 0))
	):
		print("quitting while loading")
	return _frames_left <= 0
