@tool
extends RefCounted
## Volumes as meshes, for the editor to show.


## The mesh has copies of its textures. The editor would compress any picture that it saw used in
## 3D, which blurs pixel art.
static func of(volume: LoamVolume, library: LoamLibrary) -> ArrayMesh:
	var mesh: ArrayMesh = volume.create_mesh(library)
	for surface: int in mesh.get_surface_count() if mesh != null else 0:
		if mesh.surface_get_material(surface) is not BaseMaterial3D:
			continue
		var material: BaseMaterial3D = mesh.surface_get_material(surface).duplicate()
		for slot: BaseMaterial3D.TextureParam in BaseMaterial3D.TEXTURE_MAX:
			var texture: Texture2D = material.get_texture(slot)
			var image: Image = texture.get_image() if texture != null else null
			if image != null:
				material.set_texture(slot, ImageTexture.create_from_image(image))
		mesh.surface_set_material(surface, material)
	return mesh
