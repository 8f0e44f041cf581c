shader_type spatial;

#include "res://addons/loam/shaders/loam.gdshaderinc"

void fragment() {
	ALBEDO = loam_albedo().rgb;
	NORMAL = loam_normal(VERTEX, VIEW_MATRIX);
	vec3 orm = loam_orm();
	ROUGHNESS = orm.g;
	METALLIC = orm.b;
	EMISSION = loam_emission(ALBEDO);
}
