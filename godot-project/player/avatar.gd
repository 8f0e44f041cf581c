extends Node3D
## Another player: a named figure in its own colour, lit by the voxels, that swings its limbs.

const STRIDE_RADIANS_PER_CELL: float = 2.0
const MAX_SWING: float = 0.8
## Spreads the peers' hues evenly, however many there are.
const GOLDEN_RATIO: float = 0.618

var _stride: float = 0.0

@onready var _network: LoamNetwork = get_parent()
@onready var _limbs: Array[Node3D] = [$LeftLeg, $RightLeg, $RightArm, $LeftArm]


func _ready() -> void:
	var label: Label3D = $Name
	label.text = DemoChat.one_line(_network.get_peer_name(get_multiplayer_authority()))
	for part: MeshInstance3D in find_children("*", "MeshInstance3D"):
		var material: StandardMaterial3D = part.material_override
		if material.resource_name == "shirt":
			var hue: float = fmod(get_multiplayer_authority() * GOLDEN_RATIO + 0.4, 1.0)
			material.albedo_color = Color.from_hsv(hue, 0.65, 0.85)


func _process(delta: float) -> void:
	var velocity: Vector3 = _network.get_player_velocity(get_multiplayer_authority())
	var speed: float = minf(Vector2(velocity.x, velocity.z).length(), DemoPlayer.WALK_SPEED)
	_stride += speed * STRIDE_RADIANS_PER_CELL * delta
	var swing: float = sin(_stride) * MAX_SWING * speed / DemoPlayer.WALK_SPEED
	for index: int in _limbs.size():
		_limbs[index].rotation.x = swing if index % 2 == 0 else -swing
