class_name DemoSky
extends LoamSky
## The demo's sky, with a key that skips time, and the fog that the cavern has instead.

const DAY_SECONDS: float = 600.0
const SKIP_FACTOR: float = 60.0
## How far one can see through the cavern's fog, in cells.
const CAVERN_SIGHT: int = 96

@export var cavern: LoamWorld
@export var network: LoamNetwork
@export var cavern_environment: Environment

var is_running: bool = true

@onready var _cavern_air: WorldEnvironment = $CavernAir


func _process(_delta: float) -> void:
	var is_skipping: bool = (
		Input.is_action_pressed(&"skip_time") and not DemoControls.are_taken(get_viewport())
	)
	day_length = DAY_SECONDS / (SKIP_FACTOR if is_skipping else 1.0) if is_running else 0.0
	var air: Environment = cavern_environment if is_underground() else null
	if _cavern_air.environment != air:
		_cavern_air.environment = air
	cavern_environment.fog_depth_end = minf(CAVERN_SIGHT, get_viewport().get_camera_3d().far)


func is_underground() -> bool:
	return network.get_peer_id() in cavern.get_players()
