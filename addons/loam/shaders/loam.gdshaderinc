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

// A world defines this for the surfaces whose looks are all still pictures of one array, so that
// the code for all else is compiled away.
#ifdef _LOAM_PLAIN_LOOKS
#define _LOAM_MAY_HAVE_MORE false
#else
#define _LOAM_MAY_HAVE_MORE true
#endif

// And this where no block takes a biome's color.
#ifdef _LOAM_NO_BIOME_TINTS
#define _LOAM_MAY_HAVE_TINTS false
#else
#define _LOAM_MAY_HAVE_TINTS true
#endif

// Set by the LoamWorld, from its properties of the same names.
uniform float loam_daylight = 1.0;
uniform vec3 loam_sky_color : source_color = vec3(1.0);
uniform float loam_minimum_light = 0.004;

uniform sampler2DArray _loam_small_layers : source_color, filter_nearest_mipmap, repeat_enable;
uniform sampler2DArray _loam_large_layers : source_color, filter_nearest_mipmap, repeat_enable;
uniform sampler2D _loam_tints : source_color, filter_nearest;
uniform sampler2D _loam_traits : filter_nearest;
// The biomes' colors, in pages. The first layer is a hash table of the others.
uniform sampler2DArray _loam_biome_pages : filter_linear, repeat_disable;
uniform mat4 _loam_to_cells;

varying vec3 _loam_point;
// The texture's place, and how many cells along a strip this is.
varying vec3 _loam_uv;
// Block and sky light. A strip has no block light, and four shades of sky along it instead.
varying vec4 _loam_levels;
varying vec4 _loam_openness;
// The cell at the mesh's origin, or the very cell of a plant or a model. Then the two cells across
// which a strip's shade changes after its first, in five bits each, or 0 if this is no strip.
varying flat vec4 _loam_place;
varying vec3 _loam_normal;
varying flat vec4 _loam_tint;
// The layer, the glow, the motion and the facing. A look with frames, variants or maps has no one
// layer, and holds minus the place of its details in _loam_traits instead. Twice the number of
// the biome's tint is added to the glow, which leaves a varying more for a game's own shader.
varying flat vec4 _loam_look;

const float _LOAM_SWAYS = 1.0;
const float _LOAM_RIPPLES = 2.0;
const float _LOAM_PLANT = 6.0;
const float _LOAM_MODEL = 7.0;
const float _LOAM_SMOOTH_MODEL = 8.0;
const float _LOAM_FIRST_LARGE_LAYER = 2048.0;
// A look's details. Each is a first layer, a number of frames, their rate and a number of variants.
const int _LOAM_NORMAL_MAP = 0;
const int _LOAM_EMISSION_MAP = 1;
const int _LOAM_ORM_MAP = 2;
const int _LOAM_FIRST_VARIANT = 3;
const int _LOAM_PAGE_ENTRIES = 1536;
// Whole waves fit the 32 cells of a mesh, so that they run on into the next.
const float _LOAM_WAVE = TAU / 32.0;

struct _LoamVertex {
	vec3 point;
	vec3 normal;
	vec3 uv;
	vec4 levels;
	vec4 openness;
	vec4 place;
	vec4 tint;
	vec4 look;
};

vec3 _loam_direction(int face) {
	int axis = face >> 1;
	return vec3(bvec3(axis == 0, axis == 1, axis == 2)) * float((face & 1) * 2 - 1);
}

// A direction from its place on an unfolded octahedron.
vec3 _loam_unpack_normal(int bits) {
	vec2 unfolded = (vec2(ivec2(bits & 31, bits >> 5)) - 16.0) / 15.0;
	float y = 1.0 - abs(unfolded.x) - abs(unfolded.y);
	vec2 xz = unfolded + sign(unfolded) * min(y, 0.0);
	return normalize(vec3(xz.x, y, xz.y));
}

_LoamVertex _loam_decode(vec3 point, vec2 words, vec4 color, mat4 to_world, mat4 to_view) {
	ivec2 bits = ivec2(round(words * 65535.0));
	int facing = bits.x >> 13;
	ivec2 entry = ivec2(bits.x & 127, (bits.x & 8191) >> 7);
	vec4 traits = texelFetch(_loam_traits, entry, 0);
	vec4 sums = round(color * 255.0);
	ivec2 strip = facing < 6 ? ivec2(bits.y >> 11, (bits.y >> 6) & 31) : ivec2(0);
	vec4 opaque_cells = floor(sums / 64.0);
	sums -= opaque_cells * 64.0;
	opaque_cells = strip.y > 0 ? opaque_cells : opaque_cells.aaaa;

	_LoamVertex result;
	result.point = round(point * 1024.0) / 1024.0;
	result.levels = sums / (15.0 * (4.0 - opaque_cells));
	result.openness = 1.0 - opaque_cells / 3.0;
	// Far from the origin this comes out inexact, but meshes begin at every 32nd X and Z.
	vec3 mesh_steps = vec3(32.0, 1.0, 32.0);
	vec3 first_cell = round((_loam_to_cells * to_world[3]).xyz / mesh_steps) * mesh_steps;
	result.place = vec4(_LOAM_MAY_HAVE_MORE || _LOAM_MAY_HAVE_TINTS ? first_cell : vec3(0.0), float(strip.x * 32 + strip.y));
	result.uv.z = float(((bits.y >> 4) & 1) * (strip.y + 1));
	result.tint = texelFetch(_loam_tints, entry, 0);
	result.look = vec4(traits.x, traits.y + 2.0 * traits.w, traits.z, float(facing));
	if (facing < 6) {
		result.normal = _loam_direction(facing);
		vec3 down = _loam_direction(bits.y & 7);
		result.uv.xy = vec2(dot(result.point, cross(result.normal, down)), dot(result.point, down));
		// About a twentieth of a pixel.
		float hair = length((to_view * to_world * vec4(result.point, 1.0)).xyz) * 0.0001;
#ifdef LOAM_SEE_THROUGH
		// Two kinds of leaves side by side both draw the face between them.
		result.point -= result.normal * hair * float(traits.z != _LOAM_RIPPLES);
#else
		// Overlapping slightly closes the pinholes where a corner meets a longer edge.
		vec2 outwards = vec2(ivec2((bits.y >> 4) & 1, (bits.y >> 5) & 1)) * 2.0 - 1.0;
		vec3 across_x = vec3(0.0, outwards.yx);
		vec3 across_y = vec3(outwards.x, 0.0, outwards.y);
		vec3 within = facing < 2 ? across_x : (facing < 4 ? across_y : vec3(outwards, 0.0));
		result.point += within * hair * float((bits.y >> 3) & 1);
#endif
	} else {
		ivec4 bytes = ivec4(round(color * 255.0));
		result.levels = vec4(bytes & ivec4(15)) / 15.0;
		result.openness = vec4(1.0);
		ivec4 halves = bytes >> ivec4(4);
		// Two bits of each coordinate tell the block's cell from the others near this corner.
		vec3 known = vec3(ivec3(halves.r & 3, halves.r >> 2, halves.g & 3));
		result.place.xyz += known + 4.0 * round((result.point - 0.5 - known) / 4.0);
		int normal = (halves.g >> 2) | (halves.b << 2) | (halves.a << 6);
		result.normal = normal > 0 ? _loam_unpack_normal(normal) : vec3(0.0, 1.0, 0.0);
		result.look.w += float(normal > 0);
		result.uv.xy = vec2(ivec2(bits.y & 255, bits.y >> 8)) / 128.0;
	}
	if (result.look.w == _LOAM_PLANT) {
		result.openness = vec4(1.0 - 0.5 * result.uv.y);
		float phase = dot(result.point.xz, vec2(3.0, 2.0)) * _LOAM_WAVE;
		vec2 wind = sin(vec2(1.7, 1.1) * TIME + phase * vec2(1.0, 2.0)) * vec2(0.07, 0.04);
		result.point.xz += wind * (1.0 - result.uv.y) * float(traits.z == _LOAM_SWAYS);
	}
	return result;
}

#define LOAM_VERTEX \
	_LoamVertex _loam_vertex = _loam_decode(VERTEX, UV, COLOR, MODEL_MATRIX, VIEW_MATRIX); \
	VERTEX = _loam_vertex.point; \
	NORMAL = _loam_vertex.normal; \
	_loam_point = _loam_vertex.point; \
	_loam_normal = normalize(MODEL_NORMAL_MATRIX * _loam_vertex.normal); \
	_loam_uv = _loam_vertex.uv; \
	_loam_levels = _loam_vertex.levels; \
	_loam_openness = _loam_vertex.openness; \
	_loam_place = _loam_vertex.place; \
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
	float middle = floor(_loam_place.w / 32.0);
	vec3 changed = clamp(_loam_uv.z - vec3(0.0, middle, _loam_place.w - middle * 32.0), 0.0, 1.0);
	return _loam_place.w > 0.0 ? values.x + dot(values.yzw - values.xyz, changed) : values.w;
}

// Sky light, 0 to 1, whatever the time of day. Also for light().
float loam_sky_light() {
	return clamp(_loam_along_strip(_loam_levels), 0.0, 1.0);
}

// Red, green and blue block light, each 0 to 1.
vec3 loam_block_light() {
	return _loam_place.w > 0.0 ? vec3(0.0) : clamp(_loam_levels.rgb, 0.0, 1.0);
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

// The cell of the block that this is a part of, wherever the world stands. Also for light().
ivec3 loam_cell() {
	if (_loam_look.w >= _LOAM_PLANT) {
		return ivec3(_loam_place.xyz);
	}
	// A face lies on the border of its cell, so step in by more than rounding can undo.
	float step_in = 0.0005 + length(_loam_point) * 0.000004;
	return ivec3(_loam_place.xyz + floor(_loam_point - _loam_direction(int(_loam_look.w)) * step_in));
}

// The place in the block's texture, 0 to 1 from its top left. Also for light().
vec2 loam_uv() {
	return _loam_look.w == _LOAM_PLANT ? clamp(_loam_uv.xy, 0.0, 1.0) : fract(_loam_uv.xy);
}

// Where textures are read. Fluids move, and run downhill.
vec2 _loam_texture_uv() {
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
	return uv;
}

bool _loam_has_details() {
	return _LOAM_MAY_HAVE_MORE && _loam_look.x < 0.0;
}

vec4 _loam_detail(int which) {
	int index = which - int(_loam_look.x);
	return texelFetch(_loam_traits, ivec2(index & 127, index >> 7), 0);
}

bool _loam_has_map(int which_map) {
	if (_loam_has_details()) {
		return _loam_detail(which_map).y > 0.0;
	}
	return false;
}

// The present frame of a map or a variant.
vec4 _loam_read(int which) {
	vec2 uv = _loam_texture_uv();
	// Taken before the branch, since the next pixel may be of a variant in the other array.
	vec2 across = dFdx(uv);
	vec2 down = dFdy(uv);
	vec4 picture = _loam_detail(which);
	float layer = picture.x + float(int(TIME * picture.z) % int(picture.y));
	if (layer < _LOAM_FIRST_LARGE_LAYER) {
		return textureGrad(_loam_small_layers, vec3(uv, layer), across, down);
	}
	return textureGrad(_loam_large_layers, vec3(uv, layer - _LOAM_FIRST_LARGE_LAYER), across, down);
}

// A map that holds numbers. It shares its array with colors, so their decoding is undone.
vec3 _loam_read_numbers(int which_map) {
	vec3 read = _loam_read(which_map).rgb;
#if CURRENT_RENDERER != RENDERER_COMPATIBILITY
	read = mix(read * 12.92, 1.055 * pow(read, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, read));
#endif
	return read;
}

int _loam_variant() {
	uvec3 mixed = uvec3(loam_cell()) * uvec3(1597334673u, 1779033703u, 2027808485u);
	uint hash = mixed.x + mixed.y + mixed.z;
	hash = (hash ^ (hash >> 15u)) * 1540483477u;
	hash = (hash ^ (hash >> 13u)) * 1540483477u;
	return int(hash >> 16u) % int(_loam_detail(_LOAM_FIRST_VARIANT).w);
}

// 0 for none, and else 1 to 3 for grass, foliage and water.
float _loam_biome_tint() {
	return _LOAM_MAY_HAVE_TINTS ? floor(_loam_look.y * 0.5) : 0.0;
}

// Two 16-bit numbers from the table of pages.
ivec2 _loam_page_words(int entry, int which) {
	ivec3 texel = ivec3((entry & 15) * 2 + which, entry >> 4, 0);
	ivec4 bytes = ivec4(round(texelFetch(_loam_biome_pages, texel, 0) * 255.0));
	return bytes.xz + bytes.yw * 256;
}

// The layer that a page is in, or 0 if it has not come.
int _loam_page_layer(ivec2 page, int depth) {
	ivec2 key = page & ivec2(65535);
	int first = key.x * 97 + key.y * 761 + depth * 389;
	for (int tried = 0; tried < _LOAM_PAGE_ENTRIES; tried++) {
		int entry = (first + tried) % _LOAM_PAGE_ENTRIES;
		ivec2 found = _loam_page_words(entry, 1);
		if (found.x == 0 || (found.y == depth && _loam_page_words(entry, 0) == key)) {
			return found.x;
		}
	}
	return 0;
}

// The biome's color here, from the finest page that there is.
vec3 _loam_biome_color() {
	// In whole cells first, which are exact however far from the origin.
	ivec2 cell = (ivec2(_loam_place.xz) & ivec2(-32)) + ivec2(floor(_loam_point.xz));
	for (int depth = 3; depth <= 6; depth++) {
		int layer = _loam_page_layer(cell >> ivec2(depth + 5), depth);
		if (layer > 0) {
			vec2 inside = vec2(cell & ivec2((32 << depth) - 1)) + fract(_loam_point.xz);
			vec2 texel = inside / float(1 << depth) + vec2(0.5, 0.5 + 33.0 * (_loam_biome_tint() - 1.0));
			vec3 at = vec3(texel / vec2(33.0, 99.0), float(layer));
			vec3 color = textureLod(_loam_biome_pages, at, 0.0).rgb * (255.0 / 128.0);
#if CURRENT_RENDERER != RENDERER_COMPATIBILITY
			color = pow(color, vec3(2.2));
#endif
			return color;
		}
	}
	return vec3(1.0);
}

vec4 _loam_own_albedo() {
	if (_loam_has_details()) {
		return _loam_read(_LOAM_FIRST_VARIANT + _loam_variant()) * _loam_tint;
	}
	vec3 at = vec3(_loam_texture_uv(), _loam_look.x);
	if (!_LOAM_MAY_HAVE_MORE || at.z < _LOAM_FIRST_LARGE_LAYER) {
		return texture(_loam_small_layers, at) * _loam_tint;
	}
	return texture(_loam_large_layers, vec3(at.xy, at.z - _LOAM_FIRST_LARGE_LAYER)) * _loam_tint;
}

// The block's texture and color, tinted by its biome.
vec4 loam_albedo() {
	vec4 albedo = _loam_own_albedo();
	if (_loam_biome_tint() > 0.0) {
		albedo.rgb = min(albedo.rgb * _loam_biome_color(), 1.0);
	}
	return albedo;
}

// The block's occlusion, roughness and metal. The last two are for ROUGHNESS and METALLIC.
vec3 loam_orm() {
	if (_loam_has_map(_LOAM_ORM_MAP)) {
		return _loam_read_numbers(_LOAM_ORM_MAP);
	}
	return vec3(1.0, 1.0, 0.0);
}

// How fast `amount` grows along the surface, and which way, in the space of `point`.
vec3 _loam_gradient(float amount, vec3 point) {
	vec3 across = dFdx(point);
	vec3 down = dFdy(point);
	vec3 facet = cross(across, down);
	vec3 rise = cross(down, facet) * dFdx(amount) + cross(facet, across) * dFdy(amount);
	return rise / max(dot(facet, facet), 1e-30);
}

// The texture's rightward and upward directions in the space of `point`, and a zero.
mat3 _loam_texture_axes(vec3 point) {
	vec3 right = _loam_gradient(_loam_uv.x, point);
	vec3 up = -_loam_gradient(_loam_uv.y, point);
	return mat3(right / max(length(right), 1e-6), up / max(length(up), 1e-6), vec3(0.0));
}

// The normal map's direction. Its blue is not read, since Godot's compression drops it.
vec3 _loam_bump() {
	vec2 lean = _loam_read_numbers(_LOAM_NORMAL_MAP).xy * 2.0 - 1.0;
	return vec3(lean, sqrt(max(1.0 - dot(lean, lean), 0.0)));
}

// The normal in view space, before any normal map. Fluids ripple.
vec3 _loam_surface_normal(vec3 vertex, mat4 to_view) {
	vec3 facet = normalize(cross(dFdx(vertex), dFdy(vertex)));
	facet = dot(facet, vertex) > 0.0 ? -facet : facet;
	if (_loam_look.w == _LOAM_MODEL) {
		return facet;
	}
	vec3 normal = _loam_normal;
	if (loam_is_fluid()) {
		vec2 at = _loam_point.xz * _LOAM_WAVE;
		vec2 swell = sin(vec2(dot(at, vec2(5.0, 3.0)), dot(at, vec2(-2.0, 7.0))) + TIME * vec2(1.1, 0.9));
		vec2 chop = sin(vec2(dot(at, vec2(13.0, -9.0)), dot(at, vec2(11.0, 16.0))) + swell.yx + TIME * 1.7);
		normal.xz += (swell + chop) * 0.03 / (1.0 + length(vertex) * 0.04);
	}
	normal = normalize(mat3(to_view) * normal);
	// A see-through model shows its back too.
	return _loam_look.w == _LOAM_SMOOTH_MODEL && dot(normal, facet) < 0.0 ? -normal : normal;
}

// For NORMAL, given VERTEX and VIEW_MATRIX.
vec3 loam_normal(vec3 vertex, mat4 to_view) {
	vec3 normal = _loam_surface_normal(vertex, to_view);
	if (_loam_has_map(_LOAM_NORMAL_MAP)) {
		vec3 bump = _loam_bump();
		return normalize(_loam_texture_axes(vertex) * bump + normal * bump.z);
	}
	return normal;
}

// By how much the normal map brightens the light of the sky, and that of blocks. Voxel light has no
// direction, so it is taken to come from where it is stronger, and the sky's from above as well.
vec2 _loam_relief() {
	if (!_loam_has_map(_LOAM_NORMAL_MAP)) {
		return vec2(1.0);
	}
	vec3 levels = loam_block_light();
	vec3 to_lamp = _loam_gradient(max(levels.r, max(levels.g, levels.b)) * 15.0, _loam_point);
	vec3 to_sky = _loam_gradient(loam_sky_light() * 15.0, _loam_point) + vec3(0.0, 1.0, 0.0);
	vec3 bump = _loam_bump();
	vec3 lean = _loam_texture_axes(_loam_point) * bump;
	float sky = dot(lean, to_sky) / max(length(to_sky), 1.0);
	float lamp = dot(lean, to_lamp) / max(length(to_lamp), 1.0);
	return max(bump.z + vec2(0.6 * sky, 1.2 * lamp), 0.15);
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

// The linear light from the sky and from blocks, each scaled by its part of `relief`.
vec3 _loam_voxel_light(vec2 relief) {
	vec3 sides = _loam_normal * _loam_normal / dot(_loam_normal, _loam_normal);
	float facing = dot(sides, vec3(0.78, _loam_normal.y > 0.0 ? 1.0 : 0.5, 0.66));
	vec3 sky = loam_sky_radiance() * 0.62;
	// Lamps fade into daylight instead of burning it out.
	vec3 lamps = _loam_brightness(vec4(loam_block_light(), 0.0)).rgb * max(1.8 - sky.g * 2.6, 0.2);
	vec2 shares = vec2(facing, mix(facing, 1.0, 0.5)) * relief;
	return ((sky + loam_minimum_light) * shares.x + lamps * shares.y) * loam_occlusion();
}

// For EMISSION: a surface of this albedo, lit by the sky and by blocks, and glowing if it does.
vec3 loam_emission(vec3 albedo) {
	float full_glow = 1.5;
	float glow = _loam_look.y - 2.0 * _loam_biome_tint();
	vec3 light = mix(_loam_voxel_light(_loam_relief()) * loam_orm().r, vec3(full_glow), glow);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	// This renderer keeps colours in sRGB until fragment() is done.
	light = pow(light, vec3(1.0 / 2.2));
	full_glow = pow(full_glow, 1.0 / 2.2);
#endif
	if (_loam_has_map(_LOAM_EMISSION_MAP)) {
		vec4 emitted = _loam_read(_LOAM_EMISSION_MAP);
		return max(albedo * light, emitted.rgb * emitted.a * full_glow);
	}
	return albedo * light;
}

// How much of a light a surface mirrors towards the eye, by the GGX distribution.
float _loam_highlight(vec3 normal, vec3 to_light, vec3 to_eye, float dullness) {
	vec3 halfway = normalize(to_light + to_eye);
	float lobe_width = pow(max(dullness, 0.1), 4.0);
	float aim = max(dot(normal, halfway), 0.0);
	float lobe = aim * aim * (lobe_width - 1.0) + 1.0;
	float slant = max(dot(to_light, halfway), 0.3);
	return lobe_width / (4.0 * lobe * lobe * slant * slant) * max(dot(normal, to_light), 0.0);
}

#ifndef LOAM_CUSTOM_LIGHT
void light() {
	vec3 arriving = LIGHT_COLOR / PI * ATTENUATION;
	if (LIGHT_IS_DIRECTIONAL) {
		arriving *= loam_sun_share() * 0.75;
	}
	vec3 diffuse = arriving * max(dot(NORMAL, LIGHT), 0.0);
	vec3 glint = vec3(0.0);
	bool has_orm = _loam_has_map(_LOAM_ORM_MAP);
	if (has_orm) {
		vec3 mirrored = mix(vec3(0.04), ALBEDO, METALLIC);
		glint = arriving * mirrored * _loam_highlight(NORMAL, LIGHT, VIEW, ROUGHNESS);
	} else if (loam_is_fluid()) {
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
		vec3 base = _loam_voxel_light(vec2(1.0));
		vec3 gain = pow(base + diffuse, vec3(1.0 / 2.2)) - pow(base, vec3(1.0 / 2.2));
		diffuse = pow(max(gain, 0.0), vec3(2.2)) * 1.6;
	}
#endif
	DIFFUSE_LIGHT += diffuse;
	if (has_orm || loam_is_fluid()) {
		SPECULAR_LIGHT += glint;
	}
}
#endif
