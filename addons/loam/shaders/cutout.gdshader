shader_type spatial;
render_mode cull_disabled;

#define LOAM_SEE_THROUGH
#include "res://addons/loam/shaders/loam.gdshaderinc"

void fragment() {
	vec4 albedo = loam_albedo();
	ALBEDO = albedo.rgb * (loam_is_foliage() && !FRONT_FACING ? LOAM_CROWN_SHADE : 1.0);
	// Which side is the front differs in the pass for shadows.
	ALPHA = _loam_is_closed() && !FRONT_FACING && !IN_SHADOW_PASS ? 0.0 : albedo.a;
	// Under a half, since thin leaves lose alpha in the smaller mipmaps.
	ALPHA_SCISSOR_THRESHOLD = 0.4;
	NORMAL = loam_normal(VERTEX, VIEW_MATRIX);
	vec3 orm = loam_orm();
	ROUGHNESS = orm.g;
	METALLIC = orm.b;
	EMISSION = loam_emission(ALBEDO);
}
