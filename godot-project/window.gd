extends Node
## Sets up the window: full screen, smooth edges, and text that can be read when it is small.

const MIN_SIZE: Vector2i = Vector2i(640, 360)
## The menus and the hotbar still fit when they are this much larger.
const MAX_ENLARGEMENT: float = 4.0 / 3.0

@export var settings: DemoSettings

var _is_fullscreen: bool = false

@onready var _window: Window = get_window()


func _ready() -> void:
	# Mesa's software Vulkan driver crashes with it.
	if RenderingServer.get_video_adapter_type() != RenderingDevice.DEVICE_TYPE_CPU:
		_window.msaa_3d = Viewport.MSAA_4X
	_window.min_size = MIN_SIZE
	_window.size_changed.connect(_enlarge_text)
	settings.changed.connect(_on_settings_changed)
	_enlarge_text()


func _enlarge_text() -> void:
	var shrinkage: Vector2 = Vector2(_window.content_scale_size) / Vector2(_window.size)
	_window.content_scale_factor = clampf(maxf(shrinkage.x, shrinkage.y), 1.0, MAX_ENLARGEMENT)


func _on_settings_changed() -> void:
	# Only when it is this that changed, or any setting would shrink a maximised window.
	if settings.fullscreen != _is_fullscreen:
		_is_fullscreen = settings.fullscreen
		_window.mode = Window.MODE_FULLSCREEN if _is_fullscreen else Window.MODE_WINDOWED
