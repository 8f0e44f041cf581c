extends SceneTree
## Counts the coins in the save named after "--", plays on with the seed named after that, and is
## killed at some moment of the game.

const CoinGame: GDScript = preload("res://tests/support/coin_game.gd")

var _killer: Thread = Thread.new()


func _initialize() -> void:
	var game_seed: int = OS.get_cmdline_user_args()[1].to_int()
	var game: CoinGame = CoinGame.new()
	root.add_child(game)
	await process_frame
	await game.open(OS.get_cmdline_user_args()[0], game_seed)
	await game.audit()
	print("counted ", game.verdict())
	await game.play(40)
	print("played ", game.verdict())
	seed(game_seed)
	_killer.start(_kill.bind(randi() % 400_000))
	await game.play(100_000)


## From another thread, so that it can come in the middle of a handler or a commit.
func _kill(delay_usec: int) -> void:
	OS.delay_usec(delay_usec)
	OS.kill(OS.get_process_id())
