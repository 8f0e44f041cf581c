extends "res://tests/support/stocked.gd"
## Handing a guest from one host to another, and announcements.

const SECRET: String = "sixteen bytes or more"

var _folder: DirAccess = DirAccess.create_temp("transfers")


func test_a_guest_follows_with_its_things_and_comes_back() -> void:
	var lobby: LoamNetwork = _server("lobby")
	var mine: LoamNetwork = _server("mine")
	lobby.servers = {"mine": _address(mine)}
	mine.servers[&"lobby"] = _address(lobby)
	var stores: Array[LoamItems] = [await stock(lobby), await stock(mine)]
	var guest: LoamNetwork = await guest_of(lobby)
	var items: LoamItems = await stock(guest)
	var peer: int = guest.get_peer_id()
	var key: String = lobby.get_peer_key(peer)
	var object: Callable = func(index: int) -> LoamObject:
		return objects_of(stores[index]).get_player_object(guest.get_peer_id())
	await until(func() -> bool: return object.call(0) != null, "its object")
	object.call(0).set_property(&"life", 7)
	stores[0].get_player_inventory(peer).add(&"log", 3)
	var store: Callable = func(_peer: int) -> void: lobby.world.set_player_data(key, {"gold": 5})
	lobby.peer_left.connect(store, CONNECT_ONE_SHOT)
	var heard: Array = [guest.transferring, guest.transferred, guest.disconnected].map(record)

	equal(lobby.transfer_player(peer, "mine"), OK)
	await until(func() -> bool: return heard[1].size() == 1, "the arrival")
	equal(heard, [[["mine"]], [["mine"]], []])
	equal([guest.get_port(), guest.world.is_open()], [mine.get_port(), true])
	equal([lobby.world.get_player_data(key), mine.world.get_player_data(key)], [{}, {"gold": 5}])
	equal([lobby.get_player_server(key), mine.get_player_server(key)], ["mine", ""])
	await until(func() -> bool: return object.call(1) != null, "its object in the mine")
	await exchange(guest)
	equal([contents(own(items)), object.call(1).get_property(&"life")], [["log 3"], 7])
	equal(Array(mine.multiplayer.get_peers()), [guest.multiplayer.get_unique_id()])

	guest.leave()
	equal(await guest.join(LOOPBACK, lobby.get_port()), OK)
	equal(guest.get_port(), mine.get_port())
	equal(mine.transfer_player(guest.get_peer_id(), "lobby"), OK)
	await until(func() -> bool: return heard[1].size() == 3, "the return")
	await exchange(guest)
	equal([contents(own(items)), lobby.get_player_server(key), heard[2]], [["log 3"], "", []])


func test_a_guest_that_is_not_let_in_is_told_and_can_be_recalled() -> void:
	var lobby: LoamNetwork = _server("lobby")
	lobby.servers = {"mine": _address(_server("mine", {"password": "sesame"}))}
	var guest: LoamNetwork = await guest_of(lobby)
	var key: String = lobby.get_peer_key(guest.get_peer_id())
	lobby.world.set_player_data(key, {"gold": 5})
	var partings: Array = record(guest.disconnected)
	lobby.transfer_player(guest.get_peer_id(), "mine")
	await until(func() -> bool: return partings.size() == 1, "the refusal")
	check("password" in partings[0][0])
	equal(await guest.join(LOOPBACK, lobby.get_port()), ERR_UNAUTHORIZED)

	guest.transferring.connect(guest.leave.unbind(1), CONNECT_ONE_SHOT)
	equal(await guest.join(LOOPBACK, lobby.get_port()), ERR_UNAVAILABLE)
	equal([guest.get_port(), partings.size()], [0, 2])
	equal(lobby.recall_player(key), OK)
	equal(await guest.join(LOOPBACK, lobby.get_port()), OK)
	equal([guest.get_port(), lobby.world.get_player_data(key)], [lobby.get_port(), {"gold": 5}])


func test_mistakes_are_named_and_move_nobody() -> void:
	var properties: Dictionary = {"bind_address": LOOPBACK, "server_name": "lobby"}
	var unsaved: LoamNetwork = offline({}, properties)
	for case: Array in [
		["", ERR_UNCONFIGURED, "a transfer secret"],
		["short", ERR_INVALID_PARAMETER, "at least 16 bytes"],
		[SECRET, ERR_UNCONFIGURED, "a world that is saved"],
	]:
		unsaved.transfer_secret = case[0]
		expect_log(case[2])
		equal([unsaved.host(0), unsaved.get_port()], [case[1], 0])

	var lobby: LoamNetwork = _server("lobby", {"servers": {"mine": "localhost:1"}})
	var guest: LoamNetwork = await guest_of(lobby)
	var peer: int = guest.get_peer_id()
	expect_log('the known ones are ["mine"]')
	equal(lobby.transfer_player(peer, "moon"), ERR_DOES_NOT_EXIST)
	expect_log("there is no guest 1")
	equal(lobby.transfer_player(1, "mine"), ERR_DOES_NOT_EXIST)
	expect_log("only a host may")
	equal(guest.transfer_player(1, "mine"), ERR_UNAUTHORIZED)
	lobby.servers.mine = "localhost"
	for attempt: int in 2:
		expect_log("is no address with a port")
		equal(lobby.transfer_player(peer, "mine"), ERR_INVALID_PARAMETER)
	lobby.servers.clear()
	await exchange(guest)
	equal(Array(lobby.get_peers()), [peer])


func test_an_announcement_reaches_every_peer() -> void:
	var host: LoamNetwork = hosting()
	var guest: LoamNetwork = await guest_of(host)
	var heard: Array = [host.announced, guest.announced].map(record)
	equal(host.announce("Back at nine"), OK)
	expect_log("at most 1024 bytes")
	equal(host.announce("a".repeat(1025)), ERR_PARAMETER_RANGE_ERROR)
	expect_log("LoamNetwork.announce")
	equal(guest.announce("I am the host"), ERR_UNAUTHORIZED)
	await exchange(guest)
	equal(heard, [[["Back at nine"]], [["Back at nine"]]])


func _server(called: String, properties: Dictionary = {}) -> LoamNetwork:
	var save: Dictionary = {"save_path": _folder.get_current_dir().path_join(called + ".loam")}
	return hosting(save, properties.merged({"server_name": called, "transfer_secret": SECRET}))


func _address(server: LoamNetwork) -> String:
	return "%s:%d" % [LOOPBACK, server.get_port()]
