shader_type spatial;
render_mode cull_disabled;

#define LOAM_SEE_THROUGH
#include "res://addons/loam/shaders/loam.gdshaderinc"

// What a fluid mirrors when it is seen at a low angle under the open sky.
const vec3 HORIZON = vec3(0.42, 0.6, 0.82);

void fragment() {
	vec4 albedo = loam_albedo();
	NORMAL = loam_normal(VERTEX, VIEW_MATRIX);
	float slant = 1.0 - abs(dot(NORMAL, VIEW));
	float mirrored = loam_is_fluid() && FRONT_FACING ? 0.75 * pow(slant, 7.0) : 0.0;
	vec3 sky = HORIZON * loam_sky_radiance();
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	sky = pow(sky, vec3(1.0 / 2.2));
#else
	// Blended as linear light, a bright bed would show through far more and turn the water grey.
	albedo.a = 1.0 - pow(1.0 - albedo.a, loam_is_fluid() ? 1.7 : 1.0);
#endif
	ALBEDO = albedo.rgb * (1.0 - mirrored);
	ALPHA = mix(albedo.a, 1.0, mirrored);
	vec3 orm = loam_orm();
	ROUGHNESS = orm.g;
	METALLIC = orm.b;
	EMISSION = mix(loam_emission(albedo.rgb), sky, mirrored);
}
