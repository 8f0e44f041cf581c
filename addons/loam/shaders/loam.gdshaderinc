// All that a shader for a LoamWorld needs. The shortest one is opaque.gdshader, beside this file.
//
// Names that start with "loam_" or "LOAM_" are public. Those that start with "_loam" are not, and
// neither is the vertex layout: do not read UV or COLOR.
//
// Define these before the #include to change what it brings:
//   LOAM_SEE_THROUGH    for a cut-out or blended material
//   LOAM_CUSTOM_VERTEX  to write vertex() yourself; begin it with LOAM_VERTEX
//   LOAM_CUSTOM_LIGHT   to write light() yourself; scale directional lights by loam_sun_share()
//   LOAM_AREA_LIGHTS    to have light() handle an AreaLight3D; it needs Godot 4.7

// The sky's light comes from the voxels, so that none of it reaches a sealed cave.
render_mode ambient_light_disabled;

// Set by the LoamWorld, from its properties of the same names.
uniform float loam_daylight = 1.0;
uniform vec3 loam_sky_color : source_color = vec3(1.0);
uniform float loam_minimum_light = 0.004;

uniform sampler2DArray _loam_layers : source_color, filter_nearest_mipmap, repeat_enable;
uniform sampler2D _loam_tints : source_color, filter_nearest;
uniform sampler2D _loam_traits : filter_nearest;

varying vec3 _loam_point;
// The texture's place, and how many cells along a strip this is.
varying vec3 _loam_uv;
// Block and sky light. A strip has no block light, and four shades of sky along it instead.
varying vec4 _loam_levels;
varying vec4 _loam_openness;
// The cells across which a strip's shade changes, after its first. They are 0 if this is none.
varying flat vec2 _loam_strip;
varying flat vec3 _loam_normal;
varying flat vec4 _loam_tint;
// The layer, the glow, the motion and the facing.
varying flat vec4 _loam_look;

const float _LOAM_SWAYS = 1.0;
const float _LOAM_RIPPLES = 2.0;
const float _LOAM_PLANT = 6.0;
const float _LOAM_MODEL = 7.0;
// Whole waves fit the 32 cells of a mesh, so that they run on into the next.
const float _LOAM_WAVE = TAU / 32.0;

struct _LoamVertex {
	vec3 point;
	vec3 normal;
	vec3 uv;
	vec4 levels;
	vec4 openness;
	vec2 strip;
	vec4 tint;
	vec4 look;
};

vec3 _loam_direction(int face) {
	int axis = face >> 1;
	return vec3(bvec3(axis == 0, axis == 1, axis == 2)) * float((face & 1) * 2 - 1);
}

_LoamVertex _loam_decode(vec3 point, vec2 words, vec4 color, mat4 to_view) {
	ivec2 bits = ivec2(round(words * 65535.0));
	int facing = bits.x >> 13;
	ivec2 entry = ivec2(bits.x & 127, (bits.x & 8191) >> 7);
	vec4 traits = round(texelFetch(_loam_traits, entry, 0) * 255.0);
	vec4 sums = round(color * 255.0);
	ivec2 strip = facing < 6 ? ivec2(bits.y >> 11, (bits.y >> 6) & 31) : ivec2(0);
	vec4 opaque_cells = floor(sums / 64.0);
	sums -= opaque_cells * 64.0;
	opaque_cells = strip.y > 0 ? opaque_cells : opaque_cells.aaaa;

	_LoamVertex result;
	result.point = round(point * 1024.0) / 1024.0;
	result.levels = sums / (15.0 * (4.0 - opaque_cells));
	result.openness = 1.0 - opaque_cells / 3.0;
	result.strip = vec2(strip);
	result.uv.z = float(((bits.y >> 4) & 1) * (strip.y + 1));
	result.tint = texelFetch(_loam_tints, entry, 0);
	result.look = vec4(traits.r + traits.g * 256.0, traits.b / 255.0, traits.a, float(facing));
	if (facing < 6) {
		result.normal = _loam_direction(facing);
		vec3 down = _loam_direction(bits.y & 7);
		result.uv.xy = vec2(dot(result.point, cross(result.normal, down)), dot(result.point, down));
		// About a twentieth of a pixel.
		float hair = length((to_view * vec4(result.point, 1.0)).xyz) * 0.0001;
#ifdef LOAM_SEE_THROUGH
		// Two kinds of leaves side by side both draw the face between them.
		result.point -= result.normal * hair * float(traits.a != _LOAM_RIPPLES);
#else
		// Overlapping slightly closes the pinholes where a corner meets a longer edge.
		vec2 outwards = vec2(ivec2((bits.y >> 4) & 1, (bits.y >> 5) & 1)) * 2.0 - 1.0;
		vec3 across_x = vec3(0.0, outwards.yx);
		vec3 across_y = vec3(outwards.x, 0.0, outwards.y);
		vec3 within = facing < 2 ? across_x : (facing < 4 ? across_y : vec3(outwards, 0.0));
		result.point += within * hair * float((bits.y >> 3) & 1);
#endif
	} else {
		result.normal = vec3(0.0, 1.0, 0.0);
		result.uv.xy = vec2(ivec2(bits.y & 255, bits.y >> 8)) / 128.0;
	}
	if (result.look.w == _LOAM_PLANT) {
		result.openness = vec4(1.0 - 0.5 * result.uv.y);
		float phase = dot(result.point.xz, vec2(3.0, 2.0)) * _LOAM_WAVE;
		vec2 wind = sin(vec2(1.7, 1.1) * TIME + phase * vec2(1.0, 2.0)) * vec2(0.07, 0.04);
		result.point.xz += wind * (1.0 - result.uv.y) * float(traits.a == _LOAM_SWAYS);
	}
	return result;
}

#define LOAM_VERTEX \
	_LoamVertex _loam_vertex = _loam_decode(VERTEX, UV, COLOR, VIEW_MATRIX * MODEL_MATRIX); \
	VERTEX = _loam_vertex.point; \
	NORMAL = _loam_vertex.normal; \
	_loam_point = _loam_vertex.point; \
	_loam_normal = normalize(MODEL_NORMAL_MATRIX * _loam_vertex.normal); \
	_loam_uv = _loam_vertex.uv; \
	_loam_levels = _loam_vertex.levels; \
	_loam_openness = _loam_vertex.openness; \
	_loam_strip = _loam_vertex.strip; \
	_loam_tint = _loam_vertex.tint; \
	_loam_look = _loam_vertex.look;

#ifndef LOAM_CUSTOM_VERTEX
void vertex() {
	LOAM_VERTEX
}
#endif

// The rest is for fragment(), and for light() too where it says so.

// What a strip's four values come to here. On anything else, it is the last.
float _loam_along_strip(vec4 values) {
	vec3 changed = clamp(_loam_uv.z - vec3(0.0, _loam_strip), 0.0, 1.0);
	return _loam_strip.y > 0.0 ? values.x + dot(values.yzw - values.xyz, changed) : values.w;
}

// Sky light, 0 to 1, whatever the time of day. Also for light().
float loam_sky_light() {
	return clamp(_loam_along_strip(_loam_levels), 0.0, 1.0);
}

// Red, green and blue block light, each 0 to 1.
vec3 loam_block_light() {
	return _loam_strip.y > 0.0 ? vec3(0.0) : clamp(_loam_levels.rgb, 0.0, 1.0);
}

// Ambient occlusion: 1 in the open, and less in corners. Also for light().
float loam_occlusion() {
	float closed = 1.0 - clamp(_loam_along_strip(_loam_openness), 0.0, 1.0);
	return 1.0 - 0.78 * closed * (1.35 - 0.35 * closed);
}

// How much of a DirectionalLight3D gets here, 0 to 1. Also for light().
float loam_sun_share() {
	return smoothstep(0.55, 0.97, loam_sky_light());
}

// Whether this is the surface of a fluid. Also for light().
bool loam_is_fluid() {
	return _loam_look.z == _LOAM_RIPPLES;
}

// The block's texture and color. Fluids move, and run downhill.
vec4 loam_albedo() {
	vec2 uv = _loam_uv.xy;
	vec3 facet = cross(dFdx(_loam_point), dFdy(_loam_point));
	if (loam_is_fluid()) {
		uv += 0.06 * sin(uv.yx * _LOAM_WAVE * 7.0 + TIME * vec2(0.9, 0.7)) + TIME / vec2(40.0, 60.0);
		// In whole steps, since a speed that differed from pixel to pixel would tear the texture up.
		vec2 slope = facet.xz / (abs(facet.y) > 0.0 ? facet.y : 1.0);
		vec2 downhill = sign(slope) * step(0.037, abs(slope));
		uv -= (abs(_loam_normal.y) > 0.5 ? downhill : vec2(0.0, 2.0)) * fract(TIME * 0.7);
	} else if (_loam_look.w == _LOAM_PLANT) {
		// Or its roots would wrap round to its top.
		uv = clamp(uv, 0.002, 0.998);
	}
	return texture(_loam_layers, vec3(uv, _loam_look.x)) * _loam_tint;
}

// For NORMAL, given VERTEX and VIEW_MATRIX. Meshes are shaded flat, and fluids ripple.
vec3 loam_normal(vec3 vertex, mat4 to_view) {
	vec3 facet = normalize(cross(dFdx(vertex), dFdy(vertex)));
	if (_loam_look.w == _LOAM_MODEL) {
		return dot(facet, vertex) > 0.0 ? -facet : facet;
	}
	vec3 normal = _loam_normal;
	if (loam_is_fluid()) {
		vec2 at = _loam_point.xz * _LOAM_WAVE;
		vec2 swell = sin(vec2(dot(at, vec2(5.0, 3.0)), dot(at, vec2(-2.0, 7.0))) + TIME * vec2(1.1, 0.9));
		vec2 chop = sin(vec2(dot(at, vec2(13.0, -9.0)), dot(at, vec2(11.0, 16.0))) + swell.yx + TIME * 1.7);
		normal.xz += (swell + chop) * 0.03 / (1.0 + length(vertex) * 0.04);
	}
	return normalize(mat3(to_view) * normal);
}

// Each level is a good deal dimmer than the one above, and level 0 is black.
vec4 _loam_brightness(vec4 levels) {
	return levels * levels * (0.35 + 0.65 * levels);
}

// The linear light that the sky gives here at this time of day.
vec3 loam_sky_radiance() {
	vec3 color = loam_sky_color;
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	color = pow(color, vec3(2.2));
#endif
	return color * _loam_brightness(vec4(loam_sky_light())).a * max(loam_daylight, 0.0);
}

// The linear light from the sky and from blocks.
vec3 _loam_voxel_light() {
	vec3 sides = _loam_normal * _loam_normal;
	float facing = dot(sides, vec3(0.78, _loam_normal.y > 0.0 ? 1.0 : 0.5, 0.66));
	vec3 sky = loam_sky_radiance() * 0.62;
	// Lamps fade into daylight instead of burning it out.
	vec3 lamps = _loam_brightness(vec4(loam_block_light(), 0.0)).rgb * max(1.8 - sky.g * 2.6, 0.2);
	return ((sky + loam_minimum_light) * facing + lamps * mix(facing, 1.0, 0.5)) * loam_occlusion();
}

// For EMISSION: a surface of this albedo, lit by the sky and by blocks, and glowing if it does.
vec3 loam_emission(vec3 albedo) {
	vec3 light = mix(_loam_voxel_light(), vec3(1.5), _loam_look.y);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	// This renderer keeps colours in sRGB until fragment() is done.
	light = pow(light, vec3(1.0 / 2.2));
#endif
	return albedo * light;
}

#ifndef LOAM_CUSTOM_LIGHT
void light() {
	vec3 arriving = LIGHT_COLOR / PI * ATTENUATION;
	if (LIGHT_IS_DIRECTIONAL) {
		arriving *= loam_sun_share() * 0.75;
	}
	vec3 diffuse = arriving * max(dot(NORMAL, LIGHT), 0.0);
	vec3 glint = vec3(0.0);
	if (loam_is_fluid()) {
		glint = arriving * pow(max(dot(NORMAL, normalize(LIGHT + VIEW)), 0.0), 400.0) * 3.0;
	}
#ifdef LOAM_AREA_LIGHTS
	// Such a light comes from no one direction, so Godot sums it over its surface.
	if (LIGHT_IS_AREA) {
		diffuse = LIGHT_COLOR * ATTENUATION * LIGHT_AREA_DIFFUSE_MULTIPLIER;
		glint = LIGHT_COLOR * ATTENUATION * LIGHT_AREA_SPECULAR_MULTIPLIER * SPECULAR_AMOUNT;
	}
#endif
	diffuse *= mix(loam_occlusion(), 1.0, 0.4);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	// Here a sun with shadows is added in sRGB, which would burn the picture out. This is the
	// amount that comes to the same as in the other renderers.
	if (LIGHT_IS_DIRECTIONAL) {
		vec3 base = _loam_voxel_light();
		vec3 gain = pow(base + diffuse, vec3(1.0 / 2.2)) - pow(base, vec3(1.0 / 2.2));
		diffuse = pow(max(gain, 0.0), vec3(2.2)) * 1.6;
	}
#endif
	DIFFUSE_LIGHT += diffuse;
	if (loam_is_fluid()) {
		SPECULAR_LIGHT += glint;
	}
}
#endif
