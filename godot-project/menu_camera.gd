extends Camera3D
## Looks slowly round the world behind the menu.

const TURN_SPEED: float = 0.02

@export var settings: DemoSettings

var _viewer: LoamViewer


func _process(delta: float) -> void:
	rotate_y(TURN_SPEED * delta)
	# A viewer has terrain loaded and meshed, which is a waste if nobody is looking.
	var is_watched: bool = current and DisplayServer.get_name() != "headless"
	if is_watched and _viewer == null:
		_viewer = LoamViewer.new()
		_viewer.collision_distance = 0
		add_child(_viewer)
	elif not is_watched and _viewer != null:
		_viewer.queue_free()
		_viewer = null
	if is_watched:
		settings.apply_view(self, _viewer)
