extends "res://tests/support/case.gd"
## Each kind of Texture2D on a block, where no frame is drawn. tests/render has them in a world.

const Textures: GDScript = preload("res://tests/support/textures.gd")


func test_a_mesh_and_a_thumbnail_have_the_pixels_of_each_kind() -> void:
	var textures: Dictionary = Textures.readable()
	for name: String in textures:
		# An atlas that is the whole of it makes the mesh keep the pixels that were read.
		var pixels: Image = _pixels(Textures.atlas(textures[name], Rect2()))
		var corners: Array = [0.2, 0.8].map(
			func(at: float) -> Color: return pixels.get_pixelv(pixels.get_size() * at)
		)
		for index: int in 2:
			var color: Color = corners[index]
			var is_right: bool = (color.r > color.g) == Textures.reds(name)[index]
			check(is_right and color.v > 0.3 and color.b < 0.2, "%s has %s" % [name, corners])
		var thumbnail: Image = Textures.block(name, textures[name]).create_thumbnail().get_image()
		var middle: Color = thumbnail.get_pixel(32, 16)
		check(middle.v > 0.3 and middle.b < 0.2, "%s's thumbnail has %s" % [name, middle])


func test_an_atlas_keeps_its_margin() -> void:
	var sheet: Texture2D = load("res://tests/textures/vram.png")
	var pixels: Image = _pixels(Textures.atlas(sheet, Textures.PATTERN, Rect2(4, 2, 8, 4)))
	equal([pixels.get_size(), pixels.get_used_rect()], [Vector2i(24, 20), Rect2i(4, 2, 16, 16)])
	equal([pixels.get_pixel(4, 2), pixels.get_pixel(19, 17)], [Color.RED, Color.GREEN])


func test_noise_is_at_once_what_its_texture_comes_to_show() -> void:
	var ramp: Gradient = Textures.gradient([Color.RED, Color.BLUE])
	for properties: Dictionary in [
		{},
		{"seamless": true, "invert": true, "seamless_blend_skirt": 0.4},
		{"in_3d_space": true, "normalize": false, "color_ramp": ramp},
		{"as_normal_map": true, "bump_strength": 3.0}
	]:
		var noise: NoiseTexture2D = Textures.noise(properties)
		equal(noise.get_image(), null)
		var pixels: Image = _pixels(Textures.atlas(noise, Rect2()))
		await noise.changed
		var own: Image = noise.get_image()
		own.convert(Image.FORMAT_RGBA8)
		own.clear_mipmaps()
		check(pixels.compute_image_metrics(own, false).max <= 1, str(properties))


func test_an_animation_shows_its_first_frame_and_says_so() -> void:
	var animation: AnimatedTexture = Textures.made(AnimatedTexture.new(), {"frames": 2})
	animation.set_frame_texture(0, ImageTexture.create_from_image(Textures.image()))
	animation.set_frame_texture(1, PlaceholderTexture2D.new())
	animation.current_frame = 1
	expect_log('of "block" shows only one frame')
	equal(_pixels(Textures.atlas(animation, Rect2())).get_data(), Textures.image().get_data())


func test_a_world_says_once_why_a_texture_cannot_be_used() -> void:
	var sheet: Texture2D = load("res://tests/textures/lossless.png")
	var faults: Dictionary = {
		"it is a placeholder": PlaceholderTexture2D.new(),
		"it has no picture": ImageTexture.new(),
		"it has no atlas": AtlasTexture.new(),
		"its region lies outside": Textures.atlas(sheet, Rect2(64, 0, 8, 8)),
		"its region or its margin is too large": Textures.atlas(sheet, Rect2(0, 0, 99999, 8)),
		"it draws nothing": Texture2DRD.new(),
		"it is a live feed": CameraTexture.new(),
	}
	var library: LoamLibrary = LoamLibrary.starter()
	for reason: String in faults:
		var type: String = faults[reason].get_class()
		library.add_type(Textures.block(reason, faults[reason]))
		expect_log('The %s of "%s" cannot be used: %s' % [type, reason, reason])
	add(LoamViewer.new(), {"view_distance": 16, "far_distance": 0})
	var world: LoamWorld = flat_world({"library": library})
	equal(await world.flush(), OK)
	# A new colour has the looks made again.
	equal(world.set_block(Vector3i.ZERO, &"#123456"), OK)
	equal(await world.flush(), OK)


func test_a_thumbnail_says_why_it_lacks_a_texture_that_must_be_drawn() -> void:
	expect_log('of "painted" cannot be used: it has to be drawn before it can be read')
	check(Textures.block("painted", Textures.Painted.new()).create_thumbnail() != null)


func test_a_compressed_picture_in_a_folder_is_cut_out_as_its_pixels_are() -> void:
	var library: LoamLibrary = LoamLibrary.new()
	equal(library.add_folder("res://tests/textures/blocks"), OK)
	equal(library.get_type(&"mesh").transparency, LoamBlockType.TRANSPARENCY_CUTOUT)


## The picture that a mesh of a block with this texture has.
func _pixels(texture: AtlasTexture) -> Image:
	var library: LoamLibrary = LoamLibrary.new()
	library.add_type(Textures.block("block", texture))
	var volume: LoamVolume = LoamVolume.create(Vector3i.ONE)
	volume.set_block(Vector3i.ZERO, &"block")
	var shown: Texture2D = volume.create_mesh(library).surface_get_material(0).albedo_texture
	check(shown is ImageTexture, "a material would show all of an atlas")
	return shown.get_image()
