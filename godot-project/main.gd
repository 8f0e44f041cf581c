class_name DemoMain
extends Node
## Goes between the menu and the game. Alone, hosting or as a guest, the game is the same.

const PLAYER: PackedScene = preload("res://godot-project/player/player.tscn")

var _player: DemoPlayer

@onready var world: LoamWorld = $World
@onready var cavern: LoamWorld = $Cavern
@onready var network: LoamNetwork = $Network
@onready var settings: DemoSettings = $Settings
@onready var life: DemoLife = $Life
@onready var menu: DemoMenu = $Menu
@onready var _menu_camera: Camera3D = $MenuCamera
@onready var _hud: DemoHud = $Hud
@onready var _pause: DemoPause = $Pause


func _enter_tree() -> void:
	$World.library = DemoCatalog.make_library()


## Plays the save at that path, which is made from the seed if it is new. With no path, it is the
## world behind the menu, and nothing is kept.
func play(save_path: String = "", world_seed: int = 0, is_survival: bool = false) -> void:
	if open_world(save_path, world_seed):
		if is_survival:
			life.begin_survival()
		_add_player()


func host(player_name: String, port: int, save_path: String = "", password: String = "") -> void:
	if not open_world(save_path):
		return
	network.player_name = player_name
	network.password = password
	if network.host(port) == OK:
		_add_player()
	else:
		leave()
		menu.tell("Could not host", "Port %d cannot be used. Is another game hosting on it?" % port)


## If it fails, the network's "disconnected" says why.
func join(player_name: String, address: String, port: int, password: String = "") -> void:
	network.player_name = player_name
	network.password = password
	menu.show_joining(player_name, address, port)
	var outcome: Error = await network.join(address, port)
	# The host may have let us in and dropped us again since the last frame.
	if outcome == OK and not network.is_host():
		_add_player()
	elif outcome == ERR_UNAUTHORIZED:
		menu.ask_for_password(not password.is_empty())


## Saves the game or gives up joining one, and goes back to the menu.
func leave() -> void:
	_remove_player()
	network.leave()
	menu.open()
	open_world("")
	# A game with no save was played in the world behind the menu, which has stayed open.
	if 1 in cavern.get_players():
		world.move_player(1, _menu_camera.position)


func quit() -> void:
	_remove_player()
	world.close()
	if world.is_open():
		# It could not be saved, and the player should hear of that.
		leave()
	else:
		get_tree().quit()


## Gives whether it could. If not, the world's "failed" says why.
func open_world(save_path: String, world_seed: int = 0) -> bool:
	if world.is_open() and save_path == world.save_path:
		return true
	world.close()
	# It stays open if it cannot be saved, rather than lose anything.
	if world.is_open():
		return false
	world.save_path = save_path
	world.seed = world_seed
	cavern.seed = world_seed
	if world.open() == OK:
		return true
	if not save_path.is_empty():
		open_world("")
	return false


func _add_player() -> void:
	_player = PLAYER.instantiate()
	_player.world = world
	_player.owns_world = network.is_host()
	_player.life = life
	_player.inventory = life.items.get_player_inventory(network.get_peer_id())
	_player.settings = settings
	add_child(_player)
	network.local_player = _player
	_player.spawn()
	_follow_rights()
	menu.hide()
	_hud.follow(_player)
	_pause.follow(_player)


func _remove_player() -> void:
	if _player == null:
		return
	remove_child(_player)
	_player.queue_free()
	_player = null
	_hud.follow(null)
	_pause.follow(null)
	_menu_camera.make_current()


func _follow_rights() -> void:
	var rights: int = network.get_peer_rights(network.get_peer_id())
	_player.sculptor.is_allowed = rights == LoamNetwork.RIGHTS_BUILDER


func _on_network_teleported(_place: Vector3) -> void:
	if _player != null:
		_player.arrive()


func _on_network_peer_rights_changed(peer: int, rights: int) -> void:
	if peer != network.get_peer_id() or _player == null:
		return
	_follow_rights()
	var is_builder: bool = rights == LoamNetwork.RIGHTS_BUILDER
	_hud.tell("You may use edit mode now." if is_builder else "You may no longer use edit mode.")


func _on_network_transferring(server: String) -> void:
	_remove_player()
	menu.show_transfer(DemoChat.one_line(server))


func _on_network_transferred(_server: String) -> void:
	# If it was sent on while it was joining, join() has added the player.
	if _player == null and not network.is_host():
		_add_player()


func _on_network_disconnected(reason: String) -> void:
	var heading: String = "Disconnected" if _player != null else DemoMenu.JOIN_FAILED
	print(DemoChat.one_line(reason))
	leave()
	menu.tell(heading, DemoChat.one_line(reason))


func _on_world_failed(message: String) -> void:
	if _player != null:
		_hud.tell(message)
	else:
		menu.tell("There is a problem with the world", message)
