extends Node
## Goes between the menu and the game. Alone, hosting or as a guest, the game is the same.

const PLAYER: PackedScene = preload("res://godot-project/player/player.tscn")
const MENU_TURN_SPEED: float = 0.02
const SERVER_FPS: int = 60
const HOSTED_WORLD: String = "user://worlds/Hosted world.loam"

var _player: DemoPlayer

@onready var _world: LoamWorld = $World
@onready var _network: LoamNetwork = $Network
@onready var _life: DemoLife = $Life
@onready var _menu_camera: Camera3D = $MenuCamera
@onready var _menu: DemoMenu = $Menu
@onready var _hud: DemoHud = $Hud


func _enter_tree() -> void:
	$World.library = LoamLibrary.starter()


func _ready() -> void:
	# Mesa's software Vulkan driver crashes with it.
	if RenderingServer.get_video_adapter_type() != RenderingDevice.DEVICE_TYPE_CPU:
		get_viewport().msaa_3d = Viewport.MSAA_4X
	if get_tree().current_scene == self:
		follow(DemoArguments.new(OS.get_cmdline_user_args()))


func _process(delta: float) -> void:
	_menu_camera.rotate_y(MENU_TURN_SPEED * delta)


func _unhandled_input(event: InputEvent) -> void:
	if _player == null or not event.is_action_pressed(&"ui_cancel"):
		return
	if Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	else:
		_return_to_menu("")


## Does what the command line asks for. With nothing asked, the menu stays.
func follow(arguments: DemoArguments) -> void:
	if not arguments.problem.is_empty():
		_give_up("%s\n%s" % [arguments.problem, DemoArguments.USAGE])
		return
	_network.password = arguments.value("password")
	_network.bind_address = arguments.value("bind", _network.bind_address)
	var save_path: String = arguments.value("world", HOSTED_WORLD)
	if arguments.has("tour"):
		_take_tour(arguments.value("tour"))
	elif arguments.has("dedicated"):
		_serve(arguments.port, save_path)
	elif arguments.has("host"):
		host(arguments.value("name", "Host"), arguments.port, save_path)
	elif arguments.has("join"):
		join(arguments.value("name", "Guest"), arguments.address, arguments.port)


## Plays the save at that path, which is made from the seed if it is new. With no path, it is the
## world behind the menu, and nothing is kept.
func play(save_path: String = "", world_seed: int = 0) -> void:
	if _open(save_path, world_seed):
		_add_player()


func host(player_name: String, port: int, save_path: String = "") -> void:
	if not _open(save_path, 0):
		return
	_network.player_name = player_name
	if _network.host(port) == OK:
		_add_player()
	else:
		_return_to_menu("Port %d cannot be used. Is another game hosting on it?" % port)


func join(player_name: String, address: String, port: int) -> void:
	_network.player_name = player_name
	_menu.wait("Joining %s..." % address)
	if await _network.join(address, port) == OK:
		_add_player()


func _serve(port: int, save_path: String) -> void:
	_network.player_name = "Server"
	if not _open(save_path, 0) or _network.host(port) != OK:
		_give_up("The server cannot start.")
		return
	Engine.max_fps = SERVER_FPS
	_menu.wait("This is a dedicated server.")
	print("Serving %s on port %d" % [save_path, _network.get_port()])


func _give_up(message: String) -> void:
	printerr(message)
	get_tree().quit(1)


func _open(save_path: String, world_seed: int) -> bool:
	if _world.is_open() and save_path == _world.save_path:
		return true
	_world.close()
	# It stays open if it cannot be saved, rather than lose anything.
	if _world.is_open():
		return false
	_world.save_path = save_path
	_world.seed = world_seed
	if _world.open() == OK:
		return true
	if not save_path.is_empty():
		_open("", 0)
	return false


func _add_player() -> void:
	_player = PLAYER.instantiate()
	_player.owns_world = _network.is_host()
	_player.objects = _life.objects
	add_child(_player)
	_network.local_player = _player
	_hud.follow(_player)
	_menu.hide()
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED


func _return_to_menu(message: String) -> void:
	if _player != null:
		remove_child(_player)
		_player.queue_free()
		_player = null
	_network.leave()
	_hud.follow(null)
	if not message.is_empty():
		print(DemoChat.one_line(message))
	_menu_camera.make_current()
	_menu.open(message)
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
	_open("", 0)


func _on_world_failed(message: String) -> void:
	if _player != null:
		_hud.tell(message)
	else:
		_menu.open(message)


func _take_tour(folder: String) -> void:
	var tour: DemoTour = DemoTour.new(_life, folder)
	add_child(tour)
	await tour.save_picture("menu")
	play()
	await tour.save_picture("game")
	_return_to_menu("")
	_menu.hide()
	await tour.fly()
	get_tree().quit()
