class_name DemoPlayer
extends LoamBody
## Walks, jumps, swims and flies, in first person.

const WALK_SPEED: float = 4.6
const SWIM_SPEED: float = 3.0
const FLY_SPEED: float = 16.0
const SCULPTING_FLY_SPEED: float = 36.0
const SPRINT_FACTOR: float = 1.7
const JUMP_SPEED: float = 8.6
const GRAVITY: float = 28.0
const MAX_FALL_SPEED: float = 60.0
const SINK_SPEED: float = 1.2
## How quickly the speed follows the keys, a second.
const GROUND_GRIP: float = 14.0
const AIR_GRIP: float = 4.0
const RADIANS_PER_PIXEL: float = 0.0025
const MAX_PITCH: float = deg_to_rad(89.5)
const EYE_HEIGHT: float = 1.62
## Players start somewhere within this many cells of the origin, so as not to be in one another.
const SPAWN_SPREAD: int = 3
## The key of the world's data that says where the player stands.
const PLACE_KEY: String = "player"

var objects: LoamObjects
var settings: DemoSettings
var owns_world: bool = true
var is_flying: bool = false
var has_landed: bool = false

@onready var camera: Camera3D = $Camera
@onready var builder: DemoBuilder = $Builder
@onready var sculptor: DemoSculptor = $Sculptor
@onready var viewer: LoamViewer = $Viewer


func _ready() -> void:
	camera.make_current()
	camera.position.y = EYE_HEIGHT
	viewer.world = world
	settings.apply_view(camera, viewer)
	settings.changed.connect(_on_settings_changed)
	_spawn()


func _process(_delta: float) -> void:
	# The camera turns with every mouse event, and only its position is smoothed between ticks.
	camera.position = get_global_transform_interpolated().origin + Vector3.UP * EYE_HEIGHT


func _physics_process(delta: float) -> void:
	if not has_landed:
		return
	var keys: Vector2 = Input.get_vector(&"move_left", &"move_right", &"move_forward", &"move_back")
	var wish: Vector3 = basis * Vector3(keys.x, 0.0, keys.y)
	if Input.is_action_pressed(&"sprint"):
		wish *= SPRINT_FACTOR
	var rise: float = Input.get_axis(&"descend", &"jump")
	if DemoControls.are_taken(get_viewport()):
		wish = Vector3.ZERO
		rise = 0.0
	if is_flying:
		var speed: float = SCULPTING_FLY_SPEED if sculptor.is_active else FLY_SPEED
		_steer((wish + Vector3.UP * rise) * speed, GROUND_GRIP * delta)
	elif is_in_fluid():
		_swim(wish, rise, delta)
	else:
		_walk(wish, rise > 0.0, delta)
	move_and_slide()
	_remember_place()


func _unhandled_input(event: InputEvent) -> void:
	var motion: InputEventMouseMotion = event as InputEventMouseMotion
	if motion != null:
		_look(motion.screen_relative)
	elif event.is_action_pressed(&"toggle_flying"):
		is_flying = not is_flying


func _look(pixels: Vector2) -> void:
	var turn: Vector2 = pixels * RADIANS_PER_PIXEL * settings.mouse_sensitivity / 100.0
	if settings.invert_y:
		turn.y = -turn.y
	rotation.y -= turn.x
	var pitch: float = clampf(camera.rotation.x - turn.y, -MAX_PITCH, MAX_PITCH)
	camera.rotation = Vector3(pitch, rotation.y, 0.0)


func _on_settings_changed() -> void:
	settings.apply_view(camera, viewer)


## It is done at every tick, so that each autosave has it. A guest's place is not kept.
func _remember_place() -> void:
	if owns_world:
		var place: Dictionary = {"at": position, "looks": camera.rotation, "flies": is_flying}
		world.set_world_data(PLACE_KEY, place)


func _spawn() -> void:
	var place: Variant = world.get_world_data(PLACE_KEY)
	if place is Dictionary:
		position = place.at
		camera.rotation = place.looks
		rotation.y = camera.rotation.y
		is_flying = place.flies
		reset_physics_interpolation()
		has_landed = true
	else:
		_spawn_on_the_ground()


func _spawn_on_the_ground() -> void:
	var x: int = randi_range(-SPAWN_SPREAD, SPAWN_SPREAD)
	var z: int = randi_range(-SPAWN_SPREAD, SPAWN_SPREAD)
	var bottom: Vector3i = Vector3i(x, world.min_y, z)
	var top: Vector3i = Vector3i(x, world.max_y, z)
	if await world.load_area(bottom, top) != OK or not is_inside_tree():
		return
	position = Vector3(x + 0.5, maxi(world.get_surface_y(x, z), world.min_y), z + 0.5)
	# Towards the yard.
	rotation.y = PI
	camera.rotation.y = PI
	reset_physics_interpolation()
	world.release_area(bottom, top)
	has_landed = true


func _walk(wish: Vector3, jumps: bool, delta: float) -> void:
	var grip: float = GROUND_GRIP if is_on_floor() else AIR_GRIP
	_steer(wish * WALK_SPEED + Vector3.UP * velocity.y, grip * delta)
	velocity.y = maxf(velocity.y - GRAVITY * delta, -MAX_FALL_SPEED)
	if jumps and is_on_floor():
		velocity.y = JUMP_SPEED


func _swim(wish: Vector3, rise: float, delta: float) -> void:
	var upwards: float = rise * SWIM_SPEED if rise != 0.0 else -SINK_SPEED
	_steer(wish * SWIM_SPEED + Vector3.UP * upwards, AIR_GRIP * delta)
	# A push off the bank, or there would be no way out of the water.
	if rise > 0.0 and is_on_wall():
		velocity.y = JUMP_SPEED


func _steer(target: Vector3, amount: float) -> void:
	velocity = velocity.lerp(target, 1.0 - exp(-amount))
