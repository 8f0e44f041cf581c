class_name DemoHud
extends Control
## The crosshair, the hotbar, the backpack, the loading indicator, news and the statistics. It runs
## in a pause too, since the world goes on loading.

const REFRESH_SECONDS: float = 0.1
const NEWS_SECONDS: float = 4.0
## Walking always keeps a few jobs going, which is not worth an indicator.
const QUIET_JOBS: int = 500
const HINTS: Dictionary[StringName, String] = {
	&"dig": "dig",
	&"place": "place, use",
	&"inventory": "inventory",
	&"toggle_flying": "fly",
	&"toggle_sculpting": "edit mode",
	&"chat": "chat",
	&"show_keys": "all keys",
	&"pause": "menu",
}

@export var network: LoamNetwork

var _player: DemoPlayer
var _until_refresh: float = 0.0
var _most_jobs: int = 0
var _news_fade: Tween

@onready var _hotbar: DemoHotbar = $Hotbar
@onready var _backpack: DemoBackpack = $Backpack
@onready var _loading: ProgressBar = $Loading
@onready var _news: Label = $News
@onready var _status: Label = $Status
@onready var _help: Label = $Help
@onready var _statistics: Label = $Statistics


func _enter_tree() -> void:
	$Chat.network = network
	$Connection.network = network


func _process(delta: float) -> void:
	_until_refresh -= delta
	if _player == null or _until_refresh > 0.0:
		return
	_until_refresh = REFRESH_SECONDS
	var counts: Dictionary = _player.world.get_statistics()
	_show_progress(counts.pending_jobs)
	_statistics.text = _describe(counts)
	_status.text = _describe_player(_player.objects.get_player_object(network.get_peer_id()))
	var sculptor: DemoSculptor = _player.sculptor
	_help.text = sculptor.describe() if sculptor.is_active else DemoControls.hints(HINTS)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"toggle_statistics"):
		_statistics.visible = not _statistics.visible


## Shows itself for a player, and hides for null.
func follow(player: DemoPlayer) -> void:
	_player = player
	_hotbar.builder = player.builder if player != null else null
	_backpack.follow(_hotbar.builder)
	visible = player != null
	if player != null:
		player.builder.hinted.connect(tell)


## Shows a line of plain text for a while.
func tell(news: String) -> void:
	_news.text = news
	_news.modulate.a = 1.0
	if _news_fade != null:
		_news_fade.kill()
	_news_fade = create_tween()
	_news_fade.tween_property(_news, ^"modulate:a", 0.0, 1.0).set_delay(NEWS_SECONDS)


func _show_progress(jobs: int) -> void:
	_most_jobs = maxi(_most_jobs, jobs) if jobs > QUIET_JOBS / 4.0 else 0
	_loading.visible = _most_jobs > QUIET_JOBS or not _player.has_landed
	_loading.value = 1.0 - jobs / maxf(_most_jobs, 1.0)


func _describe(counts: Dictionary) -> String:
	var lines: PackedStringArray = [
		"%d fps, Loam %.2f ms" % [Engine.get_frames_per_second(), counts.step_usec / 1000.0],
		"%s, cell %s" % [_player.world.name, _player.world.global_to_cell(_player.position)],
		"%d chunks, %s" % [counts.loaded_chunks, String.humanize_size(counts.memory_bytes)],
		"%d of %d meshes unoccluded" % [counts.unoccluded_meshes, counts.meshes],
		"%d triangles, %d jobs" % [counts.triangles, counts.pending_jobs],
		"%d far tiles, %d triangles" % [counts.far_tiles, counts.far_triangles],
	]
	return "\n".join(lines)


func _describe_player(object: LoamObject) -> String:
	return "Health %d" % object.get_property(&"health") if object != null else ""
