extends "res://tests/support/case.gd"
## No coin is made or lost, however a game of them goes and ends.

const CoinGame: GDScript = preload("res://tests/support/coin_game.gd")
## The environment's LOAM_KILLS asks for another number.
const KILLS: int = 10

var _folder: DirAccess = DirAccess.create_temp("coins")


func test_the_sum_holds_through_play_and_orderly_ends() -> void:
	var counts: Dictionary = {}
	for game_seed: int in 6:
		var game: CoinGame = add(CoinGame.new())
		await game.open(_path(0), game_seed)
		await game.audit()
		await game.play(150)
		if game_seed % 3 == 0:
			await game.audit()
		elif game_seed % 3 == 1:
			equal(await game.world.close(), OK)
		remove_child(game)
		equal(game.verdict(), PackedStringArray())
		counts.merge(game.counts)
		game.free()
	check(counts.size() == 11, "not everything happened: %s" % counts)


func test_the_sum_holds_through_kills() -> void:
	var kills: int = maxi(KILLS, OS.get_environment("LOAM_KILLS").to_int())
	for kill: int in kills:
		var result: Array = run_godot("coin_player.gd", [_path(kill / KILLS), str(kill)])
		var is_sound: bool = "counted []" in result[1] and "played []" in result[1]
		# On Windows, a process that Godot kills exits with 0.
		var is_killed: bool = result[0] != 0 or OS.get_name() == "Windows"
		check(is_killed and is_sound and "ERROR" not in result[1], "%d: %s" % [kill, result])
		if (kill + 1) % KILLS == 0:
			var game: CoinGame = add(CoinGame.new())
			await game.open(_path(kill / KILLS), 0)
			await game.audit()
			equal(game.verdict(), PackedStringArray())
			check(game.world.get_world_data("vault") < CoinGame.TOTAL, "nothing was saved")
			game.free()


func _path(number: int) -> String:
	return "%s/%d.loam" % [_folder.get_current_dir(), number]
