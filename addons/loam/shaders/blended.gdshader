shader_type spatial;
render_mode cull_disabled;

#define LOAM_SEE_THROUGH
#include "res://addons/loam/shaders/loam.gdshaderinc"

uniform sampler2D depths : hint_depth_texture, filter_nearest, repeat_disable;

// What a fluid mirrors when it is seen at a low angle under the open sky.
const vec3 HORIZON = vec3(0.42, 0.6, 0.82);
// How much of the light from below each cell of a fluid takes, beyond what its texture does.
const float MURK = 0.16;

// The Compatibility renderer keeps colors in sRGB until fragment() is done.
vec3 from_linear(vec3 color) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	return pow(color, vec3(1.0 / 2.2));
#else
	return color;
#endif
}

// From the surface at `vertex` to what is behind it, in view space.
vec3 to_bed(vec2 pixel, vec3 vertex, mat4 from_clip) {
	float depth = textureLod(depths, pixel, 0.0).r;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	depth = depth * 2.0 - 1.0;
#endif
	vec4 bed = from_clip * vec4(pixel * 2.0 - 1.0, depth, 1.0);
	// Only its depth is used, so it does not matter which way up the screen is.
	return vertex * clamp(bed.z / bed.w / vertex.z - 1.0, 0.0, 1000.0);
}

void fragment() {
	vec4 albedo = loam_albedo();
	NORMAL = loam_normal(VERTEX, VIEW_MATRIX);
	float mirrored = 0.0;
	if (loam_is_fluid() && FRONT_FACING) {
		mirrored = 0.75 * pow(1.0 - abs(dot(NORMAL, VIEW)), 7.0);
		vec3 way = mat3(INV_VIEW_MATRIX) * to_bed(SCREEN_UV, VERTEX, INV_PROJECTION_MATRIX);
		bool is_level = dot(NORMAL, VIEW_MATRIX[1].xyz) > 0.5;
		// A fall is thin, whatever is behind it.
		float depth = is_level ? abs(way.y) : 1.0;
		float deep = 1.0 - exp(-MURK * depth);
		albedo.rgb *= from_linear(mix(vec3(1.3, 1.35, 1.05), vec3(0.45, 0.5, 0.7), deep));
		albedo.a = mix(albedo.a * 0.62, 1.0, deep);
		// Foam laps at whatever breaks the surface, in the blocks' own coarse grain.
		vec2 grain = (vec2(loam_cell().xz & ivec2(31)) + floor(loam_uv() * 8.0) / 8.0) * TAU / 32.0;
		float lapping = sin(dot(grain, vec2(9.0, 6.0)) + TIME * 1.3) * sin(dot(grain, vec2(-5.0, 11.0)) - TIME);
		float foam = 0.55 * (1.0 - smoothstep(0.22, 0.42, length(way) + 0.1 * lapping)) * float(is_level) * (1.0 - smoothstep(60.0, 160.0, length(VERTEX)));
		// A flat bed breaks no surface, however shallow the water on it is.
		vec3 bed = mat3(INV_VIEW_MATRIX) * VERTEX + way;
		vec3 across = cross(dFdx(bed), dFdy(bed));
		foam *= float(abs(across.y) < 0.7 * length(across));
		albedo = mix(albedo, vec4(0.9, 0.95, 1.0, 0.9), foam);
	}
#if CURRENT_RENDERER != RENDERER_COMPATIBILITY
	// Blended as linear light, a bright bed would show through far more and turn the water grey.
	albedo.a = 1.0 - pow(1.0 - albedo.a, loam_is_fluid() ? 1.7 : 1.0);
#endif
	ALBEDO = albedo.rgb * (1.0 - mirrored);
	ALPHA = mix(albedo.a, 1.0, mirrored);
	vec3 orm = loam_orm();
	ROUGHNESS = orm.g;
	METALLIC = orm.b;
	EMISSION = mix(loam_emission(albedo.rgb), from_linear(HORIZON * loam_sky_radiance()), mirrored);
}
