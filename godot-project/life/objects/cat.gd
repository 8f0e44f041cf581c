extends DemoFigure

const ADULT_SECONDS: float = 30.0
const COATS: Array[Color] = [
	Color(0.93, 0.55, 0.2), Color(0.5, 0.52, 0.57), Color(0.2, 0.19, 0.21), Color(0.9, 0.82, 0.68)
]

@onready var _body: MeshInstance3D = $Body
@onready var _tail: Node3D = $Tail
@onready var _legs: Array[Node3D] = [$FrontLeft, $FrontRight, $BackRight, $BackLeft]


func dress() -> void:
	var fur: StandardMaterial3D = _body.material_override
	fur.albedo_color = COATS[object.get_property(&"coat")]


func animate() -> void:
	var age: int = object.get_property(&"age")
	scale = Vector3.ONE * lerpf(0.5, 1.0, age / ADULT_SECONDS)
	_tail.rotation.z = sin(seconds * 3.0 + object.id) * 0.3
	for index: int in _legs.size():
		_legs[index].rotation.x = sin(seconds * 12.0 + index * PI) * minf(pace * 0.4, 0.7)
