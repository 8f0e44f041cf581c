class_name DemoSky
extends WorldEnvironment
## Day and night: the sun, the moon, the sky, the fog, and the world's daylight. In the cavern
## there is only fog.

const DAY_SECONDS: float = 600.0
const MORNING: float = 9.0
const SKIP_FACTOR: float = 60.0
const NIGHT_DAYLIGHT: float = 0.07
## How sharply daylight changes as the sun crosses the horizon.
const DUSK_SHARPNESS: float = 3.0
## The sun's path leans to the south, so that noon has shadows too.
const SUN_TILT: float = 0.6

const DAY_ZENITH: Color = Color(0.24, 0.49, 0.9)
const DAY_HORIZON: Color = Color(0.72, 0.84, 0.96)
const DUSK_HORIZON: Color = Color(0.98, 0.66, 0.45)
const NIGHT_ZENITH: Color = Color(0.02, 0.03, 0.09)
const NIGHT_HORIZON: Color = Color(0.07, 0.1, 0.2)
const SUNLIGHT: Color = Color(1.0, 0.95, 0.84)
const MOONLIGHT: Color = Color(0.58, 0.7, 1.0)
const DAY_SHADE: Color = Color(0.93, 0.96, 1.0)
const RAIN_SKY: Color = Color(0.56, 0.61, 0.68)
const DEEP_WATER: Color = Color(0.09, 0.3, 0.48)
const CAVERN_FOG: Color = Color(0.07, 0.1, 0.2)
## How far one can see through the cavern's fog, in cells.
const CAVERN_SIGHT: int = 96

@export var world: LoamWorld
@export var cavern: LoamWorld
@export var network: LoamNetwork

## 0 to 24. The sun rises at 6 and sets at 18.
var hour: float = MORNING
var is_running: bool = true
## 0 to 1: how grey a shower has made it.
var overcast: float = 0.0

var _speed: float = 1.0
var _knows_hour: bool = false

@onready var _clock: Timer = $Clock
@onready var _light: DirectionalLight3D = $Light
@onready var _material: ShaderMaterial = environment.sky.sky_material


func _ready() -> void:
	network.peer_joined.connect(_tell_hour.unbind(1))
	_clock.timeout.connect(_tell_hour)


func _process(delta: float) -> void:
	if network.is_host():
		_speed = _chosen_speed()
		_knows_hour = false
		var height: float = tanh(_sun().y * DUSK_SHARPNESS)
		world.daylight = remap(height, -1.0, 1.0, NIGHT_DAYLIGHT, 1.0)
	elif not _knows_hour:
		# A host without this script, such as `loam serve`, has an endless morning.
		hour = MORNING
	# It is painted in a pause too, so that the fog follows the settings.
	if not get_tree().paused:
		hour = fmod(hour + _speed * delta * 24.0 / DAY_SECONDS, 24.0)
	_paint(_sun())
	_light.visible = not is_underground()
	environment.glow_enabled = is_underground()


func is_underground() -> bool:
	return network.get_peer_id() in cavern.get_players()


func _chosen_speed() -> float:
	if not is_running:
		return 0.0
	if Input.is_action_pressed(&"skip_time") and not DemoControls.are_taken(get_viewport()):
		return SKIP_FACTOR
	return 1.0


func _tell_hour() -> void:
	if network.is_host():
		_hear_hour.rpc(hour, _speed)


@rpc("authority", "unreliable_ordered")
func _hear_hour(hosts_hour: float, speed: float) -> void:
	hour = hosts_hour
	_speed = speed
	_knows_hour = true


func _sun() -> Vector3:
	return Vector3.RIGHT.rotated(Vector3.BACK, (hour - 6.0) * PI / 12.0).rotated(
		Vector3.RIGHT, SUN_TILT
	)


func _paint(sun: Vector3) -> void:
	var day: float = smoothstep(-0.25, 0.2, sun.y)
	var dusk: float = 1.0 - smoothstep(0.0, 0.3, absf(sun.y - 0.03))
	var horizon: Color = NIGHT_HORIZON.lerp(DAY_HORIZON, day).lerp(DUSK_HORIZON, dusk * 0.8)
	var grey: Color = NIGHT_HORIZON.lerp(RAIN_SKY, day)
	var zenith: Color = NIGHT_ZENITH.lerp(DAY_ZENITH, day).lerp(grey.darkened(0.25), overcast)
	horizon = horizon.lerp(grey, overcast)
	_material.set_shader_parameter(&"overcast", overcast)
	_material.set_shader_parameter(&"sun", sun)
	_material.set_shader_parameter(&"day", day)
	_material.set_shader_parameter(&"horizon", horizon)
	_material.set_shader_parameter(&"zenith", zenith)
	world.sky_color = MOONLIGHT.lerp(DAY_SHADE, day).lerp(DUSK_HORIZON, dusk * 0.3)
	environment.ambient_light_color = Color.WHITE if is_underground() else world.sky_color

	var is_day: bool = sun.y > 0.0
	_light.basis = Basis.looking_at(-sun if is_day else sun)
	_light.light_color = SUNLIGHT.lerp(DUSK_HORIZON, dusk) if is_day else MOONLIGHT
	_light.light_energy = smoothstep(0.0, 0.15, absf(sun.y)) * (1.3 if is_day else 0.16)
	_light.light_energy *= 1.0 - 0.85 * overcast
	_paint_fog(horizon)


## The fog hides where the view ends, and under water it closes in.
func _paint_fog(horizon: Color) -> void:
	var camera: Camera3D = get_viewport().get_camera_3d()
	if _is_under_water(camera):
		environment.fog_light_color = (
			DEEP_WATER * (0.6 if is_underground() else sqrt(world.daylight))
		)
		environment.fog_depth_begin = 0.0
		environment.fog_depth_end = 28.0
		environment.fog_sky_affect = 1.0
	elif is_underground():
		environment.fog_light_color = CAVERN_FOG
		environment.fog_depth_begin = 6.0
		environment.fog_depth_end = minf(CAVERN_SIGHT, camera.far)
		environment.fog_sky_affect = 1.0
	else:
		environment.fog_light_color = horizon
		environment.fog_depth_begin = minf(60.0, camera.far / 2.0)
		environment.fog_depth_end = camera.far
		environment.fog_sky_affect = 0.0


func _is_under_water(camera: Camera3D) -> bool:
	var here: LoamWorld = cavern if is_underground() else world
	var cell: Vector3i = here.global_to_cell(camera.global_position + Vector3.UP * 0.125)
	return here.get_block(cell) in [&"sea", &"water"]
