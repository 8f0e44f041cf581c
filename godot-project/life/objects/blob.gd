extends DemoFigure


func animate() -> void:
	var size: int = object.get_property(&"size")
	var wobble: float = sin(seconds * 7.0 + object.id) * (0.05 + minf(pace, 2.0) * 0.06)
	scale = Vector3(1.0 + wobble, 1.0 - wobble, 1.0 + wobble) * (0.25 + 0.25 * size)
