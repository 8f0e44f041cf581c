// What a standard material becomes under a LoamLit. rust/godot/src/render/lit_material.rs puts the
// render modes and these defines before it:
//   SAMPLING                 the hints of every texture
//   VERTEX_COLOR, IN_SRGB    the vertices' colors are albedo, and are not linear
//   BLENDED, SCISSOR, HASH   the kinds of transparency
//   NORMAL_MAPPED, TRIPLANAR, IN_WORLD
//   CROWD                    each instance's custom data has its levels of light

#include "res://addons/loam/shaders/light.gdshaderinc"

uniform vec4 levels;
uniform vec4 albedo_color : source_color;
uniform sampler2D albedo_texture : source_color, hint_default_white, SAMPLING;
uniform sampler2D normal_texture : hint_normal, SAMPLING;
uniform float normal_scale;
uniform vec3 emission : source_color;
uniform sampler2D emission_texture : source_color, hint_default_black, SAMPLING;
uniform float emission_energy;
uniform bool is_emission_product;
uniform sampler2D occlusion_texture : hint_default_white, SAMPLING;
uniform sampler2D roughness_texture : hint_default_white, SAMPLING;
uniform sampler2D metallic_texture : hint_default_white, SAMPLING;
// The columns pick the channels of those three.
uniform mat4 channels;
uniform float roughness;
uniform float metallic;
uniform float alpha_scissor_threshold;
uniform vec3 uv1_scale;
uniform vec3 uv1_offset;
uniform float uv1_triplanar_sharpness;

varying flat vec4 own_levels;
varying vec3 global_normal;
varying vec3 place;
varying vec3 weights;

#ifdef TRIPLANAR
#define READ(picture) (texture(picture, place.zy * vec2(-1.0, 1.0)) * weights.x + texture(picture, place.xz) * weights.y + texture(picture, place.xy) * weights.z)
#else
#define READ(picture) texture(picture, place.xy)
#endif

void vertex() {
#ifdef CROWD
	own_levels = INSTANCE_CUSTOM;
#else
	own_levels = levels;
#endif
	global_normal = normalize(MODEL_NORMAL_MATRIX * NORMAL);
#ifdef TRIPLANAR
#ifdef IN_WORLD
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	weights = pow(abs(global_normal), vec3(uv1_triplanar_sharpness));
#else
	place = VERTEX;
	weights = pow(abs(NORMAL), vec3(uv1_triplanar_sharpness));
#endif
	place = (place * uv1_scale + uv1_offset) * vec3(1.0, -1.0, 1.0);
	weights /= dot(weights, vec3(1.0));
#else
	place = vec3(UV, 0.0) * uv1_scale + uv1_offset;
#endif
#if defined(IN_SRGB) && CURRENT_RENDERER != RENDERER_COMPATIBILITY
	COLOR.rgb = pow(COLOR.rgb, vec3(2.2));
#endif
}

void fragment() {
	vec4 color = READ(albedo_texture) * albedo_color;
#ifdef VERTEX_COLOR
	color *= COLOR;
#endif
	ALBEDO = color.rgb;
#if defined(BLENDED) || defined(SCISSOR) || defined(HASH)
	ALPHA = color.a;
#endif
#ifdef SCISSOR
	ALPHA_SCISSOR_THRESHOLD = alpha_scissor_threshold;
#endif
#ifdef HASH
	ALPHA_HASH_SCALE = 1.0;
#endif
#ifdef NORMAL_MAPPED
	NORMAL_MAP = READ(normal_texture).rgb;
	NORMAL_MAP_DEPTH = normal_scale;
#endif
	ROUGHNESS = dot(READ(roughness_texture), channels[1]) * roughness;
	METALLIC = dot(READ(metallic_texture), channels[2]) * metallic;
	vec3 voxel_light = _loam_light_on(own_levels, global_normal, vec2(1.0)) * dot(READ(occlusion_texture), channels[0]);
	vec3 glow = READ(emission_texture).rgb;
	glow = is_emission_product ? emission * glow : emission + glow;
	EMISSION = ALBEDO * _loam_from_linear(voxel_light) + glow * emission_energy;
}

void light() {
	vec3 arriving = LIGHT_COLOR / PI * ATTENUATION;
	if (LIGHT_IS_DIRECTIONAL) {
		arriving *= _loam_sun_share(own_levels.a) * _LOAM_SUN_STRENGTH;
	}
	vec3 diffuse = arriving * max(dot(NORMAL, LIGHT), 0.0);
#ifdef LOAM_AREA_LIGHTS
	if (LIGHT_IS_AREA) {
		diffuse = LIGHT_COLOR * ATTENUATION * LIGHT_AREA_DIFFUSE_MULTIPLIER;
	}
#endif
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	if (LIGHT_IS_DIRECTIONAL) {
		diffuse = _loam_as_added_in_srgb(diffuse, _loam_light_on(own_levels, global_normal, vec2(1.0)));
	}
#endif
	DIFFUSE_LIGHT += diffuse;
	if (ROUGHNESS < 1.0) {
		SPECULAR_LIGHT += arriving * mix(vec3(0.04), ALBEDO, METALLIC) * _loam_highlight(NORMAL, LIGHT, VIEW, ROUGHNESS);
	}
}
