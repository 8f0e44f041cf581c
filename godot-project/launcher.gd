class_name DemoLauncher
extends Node
## Starts the game as the command line asks. With nothing asked, the menu stays.

const SETTINGS: String = "user://settings.json"
const HOSTED_WORLD: String = "user://worlds/Hosted world.loam"
const SERVER_FPS: int = 60

@onready var _main: DemoMain = get_parent()


func _ready() -> void:
	await _main.ready
	# Tests and benchmarks use the demo too, with arguments of their own.
	if get_tree().current_scene != _main:
		return
	var arguments: DemoArguments = DemoArguments.new(OS.get_cmdline_user_args())
	# The tour's pictures are the same for everyone.
	if not arguments.has("tour"):
		_main.settings.keep_in(SETTINGS)
	follow(arguments)


func follow(arguments: DemoArguments) -> void:
	if not arguments.problem.is_empty():
		_give_up("%s\n%s" % [arguments.problem, DemoArguments.USAGE])
		return
	_main.network.bind_address = arguments.value("bind", _main.network.bind_address)
	if arguments.has("builders"):
		_main.network.guest_rights = LoamNetwork.RIGHTS_BUILDER
	var password: String = arguments.value("password")
	var save_path: String = arguments.value("world", HOSTED_WORLD)
	if arguments.has("tour"):
		_take_tour(arguments.value("tour"), arguments.value("stops").split(",", false))
	elif arguments.has("dedicated"):
		_serve(arguments.port, save_path, password)
	elif arguments.has("host"):
		_main.host(arguments.value("name", "Host"), arguments.port, save_path, password)
	elif arguments.has("join"):
		_main.join(arguments.value("name", "Guest"), arguments.address, arguments.port, password)


func _serve(port: int, save_path: String, password: String) -> void:
	_main.network.player_name = "Server"
	_main.network.password = password
	if not _main.open_world(save_path) or _main.network.host(port) != OK:
		_give_up("The server cannot start.")
		return
	Engine.max_fps = SERVER_FPS
	_main.menu.show_serving(_main.network.get_port())
	print("Serving %s on port %d" % [save_path, _main.network.get_port()])


func _take_tour(folder: String, stops: PackedStringArray) -> void:
	var tour: DemoTour = DemoTour.new(_main.life, folder)
	tour.stops = stops
	add_child(tour)
	await tour.save_picture("menu")
	_main.play()
	await tour.save_picture("game")
	_main.leave()
	_main.menu.hide()
	await tour.fly()
	get_tree().quit()


func _give_up(message: String) -> void:
	printerr(message)
	get_tree().quit(1)
