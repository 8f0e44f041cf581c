class_name DemoHall
extends RefCounted
## The hall where players arrive in the cavern: a dome with dripstones, a lake and a pool of lava.

const RADIUS: int = 30
## The lowest and the highest cell of the volume that is pasted.
const FROM: Vector3i = Vector3i(-RADIUS - 4, -6, -RADIUS - 4)
const TO: Vector3i = Vector3i(RADIUS + 4, 26, RADIUS + 4)
const PORTAL: Vector3i = Vector3i(0, 0, -16)
const LAIR: Vector3i = Vector3i(0, 0, 20)
## Each is its middle's X and Z, and its radius.
const LAKE: Vector3 = Vector3(-12, -1, 10)
const LAVA: Vector3 = Vector3(11, -3, 8)
## Bedrock closes the caves in, this far from the hall.
const WALL_DISTANCE: int = 256

var _volume: LoamVolume = LoamVolume.create(TO - FROM + Vector3i.ONE)
var _bumps: FastNoiseLite = FastNoiseLite.new()
var _drips: FastNoiseLite = FastNoiseLite.new()
var _random: RandomNumberGenerator = RandomNumberGenerator.new()


func _init() -> void:
	_random.seed = 1
	_bumps.frequency = 0.06
	_bumps.fractal_octaves = 2
	_drips.noise_type = FastNoiseLite.TYPE_CELLULAR
	_drips.fractal_type = FastNoiseLite.FRACTAL_NONE
	_drips.frequency = 0.14


## Nothing needs to be loaded: the edits wait until a player comes.
func dig(cavern: LoamWorld) -> void:
	for x: int in range(FROM.x, TO.x + 1):
		for z: int in range(FROM.z, TO.z + 1):
			_shape_column(x, z)
	for z: int in range(PORTAL.z + 7, LAIR.z, 9):
		for x: int in [-2, 2]:
			_fill(x, z, -1, 0, &"cobblestone")
			_fill(x, z, 1, 1, &"torch")
	cavern.paste(_volume, FROM)
	_close_in(cavern)


func _shape_column(x: int, z: int) -> void:
	var bump: float = _bumps.get_noise_2d(x, z)
	# 0 in the middle of the hall, and 1 at its wall.
	var out: float = Vector2(x, z).length() / RADIUS + bump * 0.12
	if out > 1.0:
		return
	var drip: float = maxf(-0.66 - _drips.get_noise_2d(x, z), 0.0) * 30.0
	var roof: int = roundi(7.0 + 14.0 * sqrt(1.0 - out * out) + bump * 3.0 - drip)
	_fill(x, z, FROM.y, roof + roundi(drip) + 2, &"stone")
	_fill(x, z, 0, roof - 1, &"air")
	if drip > 7.8 or _random.randf() < 0.012:
		_fill(x, z, roof - 1 - _random.randi() % 2, roof, &"crystal")

	var from_lake: float = _distance(LAKE, x, z) + bump * 0.3
	var from_lava: float = _distance(LAVA, x, z) + bump * 0.3
	if absi(x) <= 1:
		_fill(x, z, -1, -1, &"cobblestone")
	elif from_lake < 1.0:
		_fill(x, z, -2, -1, &"water")
		if _random.randf() < 0.05:
			_fill(x, z, -3, -3, &"blue_lamp" if _random.randf() < 0.65 else &"green_lamp")
	elif from_lava < 1.0:
		_fill(x, z, -2, -1, &"lava")
	elif absi(x) > 3:
		_decorate(x, z, floori(maxf(out - 0.6 + bump * 0.2, 0.0) * 9.0 + drip * out * 0.9))


func _decorate(x: int, z: int, ground: int) -> void:
	var luck: float = _random.randf()
	_fill(x, z, -1, ground - 1, &"gold_ore" if luck > 0.96 else &"stone")
	if luck < 0.018:
		_fill(x, z, ground, ground + _random.randi() % 3, &"crystal")
	elif luck < 0.06:
		_fill(x, z, ground, ground, &"mushroom")


## The generator's caves go on for ever, and are open at the top of the world.
func _close_in(cavern: LoamWorld) -> void:
	var far: int = WALL_DISTANCE
	var low: Vector3i = Vector3i(-far, cavern.min_y, -far)
	var high: Vector3i = Vector3i(far, cavern.max_y, far)
	cavern.fill_box(Vector3i(-far, high.y, -far), high, &"bedrock")
	for corner: Vector3i in [Vector3i(far, 0, -far), Vector3i(-far, 0, far)]:
		cavern.fill_box(low, corner + Vector3i.UP * high.y, &"bedrock")
		cavern.fill_box(high, corner + Vector3i.UP * low.y, &"bedrock")


## 0 in the middle of a pool, and 1 at its shore.
func _distance(pool: Vector3, x: int, z: int) -> float:
	return Vector2(x - pool.x, z - pool.y).length() / pool.z


func _fill(x: int, z: int, bottom: int, top: int, block: StringName) -> void:
	_volume.fill_box(Vector3i(x, bottom, z) - FROM, Vector3i(x, top, z) - FROM, block)
