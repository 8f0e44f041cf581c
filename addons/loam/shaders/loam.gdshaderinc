// All that a shader for a LoamWorld needs. The shortest one is opaque.gdshader, beside this file.
//
// Names that start with "loam_" or "LOAM_" are public. Those that start with "_loam" are not, and
// neither is the vertex layout: do not read UV or COLOR. Local names begin with "_" too, since
// Godot takes a local for any uniform of the same name.
//
// Define these before the #include to change what it brings:
//   LOAM_SEE_THROUGH    for a cut-out or blended material
//   LOAM_CUSTOM_VERTEX  to write vertex() yourself; begin it with LOAM_VERTEX
//   LOAM_CUSTOM_LIGHT   to write light() yourself; scale directional lights by loam_sun_share()
//   LOAM_AREA_LIGHTS    to have light() handle an AreaLight3D; it needs Godot 4.7

#include "res://addons/loam/shaders/light.gdshaderinc"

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

uniform sampler2DArray _loam_small_layers : source_color, filter_nearest_mipmap, repeat_enable;
uniform sampler2DArray _loam_large_layers : source_color, filter_nearest_mipmap, repeat_enable;
uniform sampler2D _loam_traits : filter_nearest;
// The biomes' colors, in pages. The first layer is a hash table of the others.
uniform sampler2DArray _loam_biome_pages : filter_linear, repeat_disable;
uniform mat4 _loam_to_cells;
// How far off plants and other slight things have all gone.
uniform float _loam_slight_distance;

#include "res://addons/loam/shaders/quads.gdshaderinc"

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
// Foliage has this motion, and up to a half more as its holes close with distance.
const float _LOAM_CLOSES = 3.0;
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
// What the inside of a crown is multiplied by.
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
const float LOAM_CROWN_SHADE = 0.55;
#else
const float LOAM_CROWN_SHADE = 0.27;
#endif

struct _LoamVertex {
	// From the origin of what is being drawn, and from that of its mesh.
	vec3 position;
	vec3 point;
	vec3 normal;
	vec3 uv;
	vec4 levels;
	vec4 openness;
	vec4 place;
	vec4 tint;
	vec4 look;
};

vec3 _loam_direction(int _face) {
	int _axis = _face >> 1;
	return vec3(bvec3(_axis == 0, _axis == 1, _axis == 2)) * float((_face & 1) * 2 - 1);
}

// A direction from its place on an unfolded octahedron.
vec3 _loam_unpack_normal(int _bits) {
	vec2 _unfolded = (vec2(ivec2(_bits & 31, _bits >> 5)) - 16.0) / 15.0;
	float _y = 1.0 - abs(_unfolded.x) - abs(_unfolded.y);
	vec2 _xz = _unfolded + sign(_unfolded) * min(_y, 0.0);
	return normalize(vec3(_xz.x, _y, _xz.y));
}

// The distance of a `_point` from the camera, where 1 is that at which slight things have all gone.
float _loam_remoteness(vec3 _point, mat4 _to_world, vec3 _main_eye) {
	return length(mat3(_loam_to_cells) * ((_to_world * vec4(_point, 1.0)).xyz - _main_eye)) / _loam_slight_distance;
}

_LoamVertex _loam_decode(_LoamCorner _corner, mat4 _to_world, vec3 _eye, vec3 _main_eye) {
	int _facing = _corner.facing;
	ivec2 _entry = ivec2((_corner.look & 63) * 2, max(_corner.look, 0) >> 6);
	vec4 _traits = texelFetch(_loam_traits, _entry, 0);
	vec4 _opaque_cells = vec4(_corner.strip.y > 0 ? _corner.shade >> ivec4(6) : ivec4(_corner.shade.a >> 6));

	_LoamVertex _result;
	_result.point = _corner.point;
	_result.levels = vec4(_corner.shade & ivec4(63)) / (15.0 * (4.0 - _opaque_cells));
	_result.openness = 1.0 - _opaque_cells / 3.0;
	// Far from the origin this comes out inexact, but batches begin at every 32nd X and Z.
	vec3 _batch_steps = vec3(32.0, 1.0, 32.0);
	vec3 _first_cell = round((_loam_to_cells * _to_world[3]).xyz / _batch_steps) * _batch_steps + _corner.origin;
	_result.place = vec4(_LOAM_MAY_HAVE_MORE || _LOAM_MAY_HAVE_TINTS ? _first_cell : vec3(0.0), float(_corner.strip.x * 32 + _corner.strip.y));
	_result.uv.z = float(_corner.steps.x * (_corner.strip.y + 1));
	_result.tint = texelFetch(_loam_traits, _entry + ivec2(1, 0), 0);
	_result.look = vec4(_traits.x, _traits.y + 2.0 * _traits.w, _traits.z, float(_facing));
	if (_facing < 6) {
		_result.normal = _loam_direction(_facing);
		vec3 _down = _loam_direction(_corner.down);
		_result.uv.xy = vec2(dot(_result.point, cross(_result.normal, _down)), dot(_result.point, _down));
		// About a twentieth of a pixel.
		float _hair = distance((_to_world * vec4(_corner.origin + _result.point, 1.0)).xyz, _eye) * 0.0001;
#ifndef LOAM_SEE_THROUGH
		float _closed = 1.0;
#else
		float _closed = 0.0;
		if (_traits.z == _LOAM_CLOSES) {
			float _remoteness = _loam_remoteness(_corner.origin + _corner.cell + 0.5, _to_world, _main_eye);
			_closed = clamp((_remoteness - 0.25) / 0.15, 0.0, 1.0);
		}
		_result.look.z += _closed * 0.5;
		// Two kinds of leaves side by side both draw the face between them.
		_result.point -= _result.normal * _hair * float(_traits.z != _LOAM_RIPPLES) * (1.0 - _closed);
#endif
		// Overlapping slightly closes the pinholes where a corner meets a longer edge. A tile's walls
		// do not rise, since those at its edge would show through level ground.
		vec3 _outwards = _loam_on_face(_facing, vec2(_corner.steps) * 2.0 - 1.0, 0.0);
		_outwards.y = _corner.kind == _LOAM_FAR ? min(_outwards.y, 0.0) : _outwards.y;
		_result.point += _outwards * _hair * float(_corner.kind != _LOAM_SHAPED) * _closed;
	} else {
		_result.place.xyz += _corner.cell;
		_result.normal = _corner.normal > 0 ? _loam_unpack_normal(_corner.normal) : vec3(0.0, 1.0, 0.0);
		_result.look.w += float(_corner.normal > 0);
		_result.uv.xy = _corner.uv;
		if (_corner.is_slight) {
			// Each goes at a distance of its own, so that a meadow thins out.
			float _end = 0.6 + 0.4 * fract(dot(_corner.cell.xz, vec2(0.754878, 0.56984)));
			float _remoteness = _loam_remoteness(_corner.origin + _corner.cell + 0.5, _to_world, _main_eye);
			_result.point = mix(_corner.core, _result.point, clamp((_end - _remoteness) * 6.0, 0.0, 1.0));
		}
		if (_result.look.w == _LOAM_PLANT) {
			_result.openness = vec4(1.0 - 0.5 * _result.uv.y);
			float _phase = dot(_result.point.xz, vec2(3.0, 2.0)) * _LOAM_WAVE;
			vec2 _wind = sin(vec2(1.7, 1.1) * TIME + _phase * vec2(1.0, 2.0)) * vec2(0.07, 0.04);
			_result.point.xz += _wind * (1.0 - _result.uv.y) * float(_traits.z == _LOAM_SWAYS);
		}
	}
	_result.position = _corner.look < 0 ? vec3(0.0) : _corner.origin + _result.point;
	return _result;
}

#define LOAM_VERTEX \
	_LoamVertex _loam_vertex = _loam_decode(_loam_corner(INSTANCE_CUSTOM.xy, VERTEX_ID), MODEL_MATRIX, INV_VIEW_MATRIX[3].xyz, MAIN_CAM_INV_VIEW_MATRIX[3].xyz); \
	VERTEX = _loam_vertex.position; \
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
float _loam_along_strip(vec4 _values) {
	float _middle = floor(_loam_place.w / 32.0);
	vec3 _changed = clamp(_loam_uv.z - vec3(0.0, _middle, _loam_place.w - _middle * 32.0), 0.0, 1.0);
	return _loam_place.w > 0.0 ? _values.x + dot(_values.yzw - _values.xyz, _changed) : _values.w;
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
	float _closed = 1.0 - clamp(_loam_along_strip(_loam_openness), 0.0, 1.0);
	return 1.0 - 0.78 * _closed * (1.35 - 0.35 * _closed);
}

// How much of a DirectionalLight3D gets here, 0 to 1. Also for light().
float loam_sun_share() {
	return _loam_sun_share(loam_sky_light());
}

// Whether this is the surface of a fluid. Also for light().
bool loam_is_fluid() {
	return _loam_look.z == _LOAM_RIPPLES;
}

// Whether this is of leaves, whose backs are the dark inside of a crown. Also for light().
bool loam_is_foliage() {
	return _loam_look.z >= _LOAM_CLOSES;
}

// Whether this is foliage so far off that it has no holes. Its backs are then left out, as those of opaque blocks are.
bool _loam_is_closed() {
	return _loam_look.z >= _LOAM_CLOSES + 0.5;
}

// The cell of the block that this is a part of, wherever the world stands. Also for light().
ivec3 loam_cell() {
	if (_loam_look.w >= _LOAM_PLANT) {
		return ivec3(_loam_place.xyz);
	}
	// A face lies on the border of its cell, so step in by more than rounding can undo.
	float _step_in = 0.0005 + length(_loam_point) * 0.000004;
	return ivec3(_loam_place.xyz + floor(_loam_point - _loam_direction(int(_loam_look.w)) * _step_in));
}

// The place in the block's texture, 0 to 1 from its top left. Also for light().
vec2 loam_uv() {
	return _loam_look.w == _LOAM_PLANT ? clamp(_loam_uv.xy, 0.0, 1.0) : fract(_loam_uv.xy);
}

// Where textures are read. Fluids move, and run downhill.
vec2 _loam_texture_uv() {
	vec2 _uv = _loam_uv.xy;
	vec3 _facet = cross(dFdx(_loam_point), dFdy(_loam_point));
	if (loam_is_fluid()) {
		_uv += 0.06 * sin(_uv.yx * _LOAM_WAVE * 7.0 + TIME * vec2(0.9, 0.7)) + TIME / vec2(40.0, 60.0);
		// In whole steps, since a speed that differed from pixel to pixel would tear the texture up.
		vec2 _slope = _facet.xz / (abs(_facet.y) > 0.0 ? _facet.y : 1.0);
		vec2 _downhill = sign(_slope) * step(0.037, abs(_slope));
		_uv -= (abs(_loam_normal.y) > 0.5 ? _downhill : vec2(0.0, 2.0)) * fract(TIME * 0.7);
	} else if (_loam_look.w == _LOAM_PLANT) {
		// Or its roots would wrap round to its top.
		_uv = clamp(_uv, 0.002, 0.998);
	}
	return _uv;
}

bool _loam_has_details() {
	return _LOAM_MAY_HAVE_MORE && _loam_look.x < 0.0;
}

vec4 _loam_detail(int _which) {
	int _index = _which - int(_loam_look.x);
	return texelFetch(_loam_traits, ivec2(_index & 127, _index >> 7), 0);
}

bool _loam_has_map(int _which_map) {
	if (_loam_has_details()) {
		return _loam_detail(_which_map).y > 0.0;
	}
	return false;
}

// The present frame of a map or a variant.
vec4 _loam_read(int _which) {
	vec2 _uv = _loam_texture_uv();
	// Taken before the branch, since the next pixel may be of a variant in the other array.
	vec2 _across = dFdx(_uv);
	vec2 _down = dFdy(_uv);
	vec4 _picture = _loam_detail(_which);
	float _layer = _picture.x + float(int(TIME * _picture.z) % int(_picture.y));
	if (_layer < _LOAM_FIRST_LARGE_LAYER) {
		return textureGrad(_loam_small_layers, vec3(_uv, _layer), _across, _down);
	}
	return textureGrad(_loam_large_layers, vec3(_uv, _layer - _LOAM_FIRST_LARGE_LAYER), _across, _down);
}

// A map that holds numbers. It shares its array with colors, so their decoding is undone.
vec3 _loam_read_numbers(int _which_map) {
	vec3 _read = _loam_read(_which_map).rgb;
#if CURRENT_RENDERER != RENDERER_COMPATIBILITY
	_read = mix(_read * 12.92, 1.055 * pow(_read, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, _read));
#endif
	return _read;
}

int _loam_variant() {
	uvec3 _mixed = uvec3(loam_cell()) * uvec3(1597334673u, 1779033703u, 2027808485u);
	uint _hash = _mixed.x + _mixed.y + _mixed.z;
	_hash = (_hash ^ (_hash >> 15u)) * 1540483477u;
	_hash = (_hash ^ (_hash >> 13u)) * 1540483477u;
	return int(_hash >> 16u) % int(_loam_detail(_LOAM_FIRST_VARIANT).w);
}

// 0 for none, and else 1 to 3 for grass, foliage and water.
float _loam_biome_tint() {
	return _LOAM_MAY_HAVE_TINTS ? floor(_loam_look.y * 0.5) : 0.0;
}

// Two 16-bit numbers from the table of pages.
ivec2 _loam_page_words(int _entry, int _which) {
	ivec3 _texel = ivec3((_entry & 15) * 2 + _which, _entry >> 4, 0);
	ivec4 _bytes = ivec4(round(texelFetch(_loam_biome_pages, _texel, 0) * 255.0));
	return _bytes.xz + _bytes.yw * 256;
}

// The layer that a page is in, or 0 if it has not come.
int _loam_page_layer(ivec2 _page, int _depth) {
	ivec2 _key = _page & ivec2(65535);
	int _first = _key.x * 97 + _key.y * 761 + _depth * 389;
	for (int _tried = 0; _tried < _LOAM_PAGE_ENTRIES; _tried++) {
		int _entry = (_first + _tried) % _LOAM_PAGE_ENTRIES;
		ivec2 _found = _loam_page_words(_entry, 1);
		if (_found.x == 0 || (_found.y == _depth && _loam_page_words(_entry, 0) == _key)) {
			return _found.x;
		}
	}
	return 0;
}

// Drier and lusher patches, a few cells across, so that no meadow is all one green. They repeat after 1,024 cells.
vec3 _loam_patchiness(vec2 _cell) {
	vec2 _at = _cell * (TAU / 1024.0);
	vec2 _broad = sin(vec2(dot(_at, vec2(23.0, 14.0)), dot(_at, vec2(-11.0, 31.0))));
	vec2 _fine = sin(vec2(dot(_at, vec2(97.0, -59.0)), dot(_at, vec2(47.0, 113.0))) + 2.0 * _broad.yx);
	return 1.0 + (_broad.x * _broad.y + 0.7 * _fine.x * _fine.y) * vec3(0.12, 0.05, 0.01);
}

// The biome's color here, from the finest page that there is.
vec3 _loam_biome_color() {
	// In whole cells first, which are exact however far from the origin.
	ivec2 _cell = (ivec2(_loam_place.xz) & ivec2(-32)) + ivec2(floor(_loam_point.xz));
	for (int _depth = 3; _depth <= 6; _depth++) {
		int _layer = _loam_page_layer(_cell >> ivec2(_depth + 5), _depth);
		if (_layer > 0) {
			vec2 _inside = vec2(_cell & ivec2((32 << _depth) - 1)) + fract(_loam_point.xz);
			vec2 _texel = _inside / float(1 << _depth) + 0.5;
			vec2 _size = vec2(textureSize(_loam_biome_pages, 0).xy);
			// A deep page has other colors below a border, as for a cave.
			if (_size.y > 99.0) {
				vec2 _border = texelFetch(_loam_biome_pages, ivec3(ivec2(_texel) + ivec2(0, 198), _layer), 0).rg;
				float _height = dot(round(_border * 255.0), vec2(1.0, 256.0)) - 32768.0;
				_texel.y += float(loam_cell().y) < _height ? 99.0 : 0.0;
			}
			_texel.y += 33.0 * (_loam_biome_tint() - 1.0);
			vec3 _at = vec3(_texel / _size, float(_layer));
			vec3 _color = textureLod(_loam_biome_pages, _at, 0.0).rgb * (255.0 / 128.0);
			_color *= _loam_biome_tint() < 3.0 ? _loam_patchiness(vec2(_cell & ivec2(1023))) : vec3(1.0);
#if CURRENT_RENDERER != RENDERER_COMPATIBILITY
			_color = pow(_color, vec3(2.2));
#endif
			return _color;
		}
	}
	return vec3(1.0);
}

vec4 _loam_own_albedo() {
	if (_loam_has_details()) {
		return _loam_read(_LOAM_FIRST_VARIANT + _loam_variant()) * _loam_tint;
	}
	vec3 _at = vec3(_loam_texture_uv(), _loam_look.x);
	if (!_LOAM_MAY_HAVE_MORE || _at.z < _LOAM_FIRST_LARGE_LAYER) {
		return texture(_loam_small_layers, _at) * _loam_tint;
	}
	return texture(_loam_large_layers, vec3(_at.xy, _at.z - _LOAM_FIRST_LARGE_LAYER)) * _loam_tint;
}

// The block's texture and color, tinted by its biome.
vec4 loam_albedo() {
	vec4 _albedo = _loam_own_albedo();
#ifdef LOAM_SEE_THROUGH
	if (loam_is_foliage()) {
		// A hole that has closed is as dark as the inside of a crown.
		_albedo = vec4(_albedo.rgb * mix(LOAM_CROWN_SHADE, 1.0, _albedo.a), min(_albedo.a + 2.0 * (_loam_look.z - _LOAM_CLOSES), 1.0));
	}
#endif
	if (_loam_biome_tint() > 0.0) {
		_albedo.rgb = min(_albedo.rgb * _loam_biome_color(), 1.0);
	}
	return _albedo;
}

// The block's occlusion, roughness and metal. The last two are for ROUGHNESS and METALLIC.
vec3 loam_orm() {
	if (_loam_has_map(_LOAM_ORM_MAP)) {
		return _loam_read_numbers(_LOAM_ORM_MAP);
	}
	return vec3(1.0, 1.0, 0.0);
}

// How fast `_amount` grows along the surface, and which way, in the space of `_point`.
vec3 _loam_gradient(float _amount, vec3 _point) {
	vec3 _across = dFdx(_point);
	vec3 _down = dFdy(_point);
	vec3 _facet = cross(_across, _down);
	vec3 _rise = cross(_down, _facet) * dFdx(_amount) + cross(_facet, _across) * dFdy(_amount);
	return _rise / max(dot(_facet, _facet), 1e-30);
}

// The texture's rightward and upward directions in the space of `_point`, and a zero.
mat3 _loam_texture_axes(vec3 _point) {
	vec3 _right = _loam_gradient(_loam_uv.x, _point);
	vec3 _up = -_loam_gradient(_loam_uv.y, _point);
	return mat3(_right / max(length(_right), 1e-6), _up / max(length(_up), 1e-6), vec3(0.0));
}

// The normal map's direction. Its blue is not read, since Godot's compression drops it.
vec3 _loam_bump() {
	vec2 _lean = _loam_read_numbers(_LOAM_NORMAL_MAP).xy * 2.0 - 1.0;
	return vec3(_lean, sqrt(max(1.0 - dot(_lean, _lean), 0.0)));
}

// The normal in view space, before any normal map. Fluids ripple.
vec3 _loam_surface_normal(vec3 _vertex, mat4 _to_view) {
	vec3 _facet = normalize(cross(dFdx(_vertex), dFdy(_vertex)));
	_facet = dot(_facet, _vertex) > 0.0 ? -_facet : _facet;
	if (_loam_look.w == _LOAM_MODEL) {
		return _facet;
	}
	vec3 _normal = _loam_normal;
	if (loam_is_fluid()) {
		vec2 _at = _loam_point.xz * _LOAM_WAVE;
		vec2 _swell = sin(vec2(dot(_at, vec2(5.0, 3.0)), dot(_at, vec2(-2.0, 7.0))) + TIME * vec2(1.1, 0.9));
		vec2 _chop = sin(vec2(dot(_at, vec2(13.0, -9.0)), dot(_at, vec2(11.0, 16.0))) + _swell.yx + TIME * 1.7);
		_normal.xz += (_swell + _chop) * 0.03 / (1.0 + length(_vertex) * 0.04);
	}
	_normal = normalize(mat3(_to_view) * _normal);
	// A see-through model shows its back too.
	return _loam_look.w == _LOAM_SMOOTH_MODEL && dot(_normal, _facet) < 0.0 ? -_normal : _normal;
}

// For NORMAL, given VERTEX and VIEW_MATRIX.
vec3 loam_normal(vec3 _vertex, mat4 _to_view) {
	vec3 _normal = _loam_surface_normal(_vertex, _to_view);
	if (_loam_has_map(_LOAM_NORMAL_MAP)) {
		vec3 _bump = _loam_bump();
		return normalize(_loam_texture_axes(_vertex) * _bump + _normal * _bump.z);
	}
	return _normal;
}

// By how much the normal map brightens the light of the sky, and that of blocks. Voxel light has no
// direction, so it is taken to come from where it is stronger, and the sky's from above as well.
vec2 _loam_relief() {
	if (!_loam_has_map(_LOAM_NORMAL_MAP)) {
		return vec2(1.0);
	}
	vec3 _levels = loam_block_light();
	vec3 _to_lamp = _loam_gradient(max(_levels.r, max(_levels.g, _levels.b)) * 15.0, _loam_point);
	vec3 _to_sky = _loam_gradient(loam_sky_light() * 15.0, _loam_point) + vec3(0.0, 1.0, 0.0);
	vec3 _bump = _loam_bump();
	vec3 _lean = _loam_texture_axes(_loam_point) * _bump;
	float _sky = dot(_lean, _to_sky) / max(length(_to_sky), 1.0);
	float _lamp = dot(_lean, _to_lamp) / max(length(_to_lamp), 1.0);
	return max(_bump.z + vec2(0.6 * _sky, 1.2 * _lamp), 0.15);
}

// The linear light that the sky gives here at this time of day.
vec3 loam_sky_radiance() {
	return _loam_sky_radiance(loam_sky_light());
}

// The linear light from the sky and from blocks, each scaled by its part of `_relief`.
vec3 _loam_voxel_light(vec2 _relief) {
	return _loam_light_on(vec4(loam_block_light(), loam_sky_light()), _loam_normal, _relief) * loam_occlusion();
}

// For EMISSION: a surface of this albedo, lit by the sky and by blocks, and glowing if it does.
vec3 loam_emission(vec3 _albedo) {
	float _full_glow = 1.5;
	float _glow = _loam_look.y - 2.0 * _loam_biome_tint();
	vec3 _light = mix(_loam_voxel_light(_loam_relief()) * loam_orm().r, vec3(_full_glow), _glow);
	_light = _loam_from_linear(_light);
	if (_loam_has_map(_LOAM_EMISSION_MAP)) {
		vec4 _emitted = _loam_read(_LOAM_EMISSION_MAP);
		return max(_albedo * _light, _emitted.rgb * _emitted.a * _loam_from_linear(vec3(_full_glow)));
	}
	return _albedo * _light;
}

#ifndef LOAM_CUSTOM_LIGHT
void light() {
	vec3 _arriving = LIGHT_COLOR / PI * ATTENUATION;
	if (LIGHT_IS_DIRECTIONAL) {
		_arriving *= loam_sun_share() * _LOAM_SUN_STRENGTH;
	}
	vec3 _diffuse = _arriving * max(dot(NORMAL, LIGHT), 0.0);
	vec3 _glint = vec3(0.0);
	bool _has_orm = _loam_has_map(_LOAM_ORM_MAP);
	if (_has_orm) {
		vec3 _mirrored = mix(vec3(0.04), ALBEDO, METALLIC);
		_glint = _arriving * _mirrored * _loam_highlight(NORMAL, LIGHT, VIEW, ROUGHNESS);
	} else if (loam_is_fluid()) {
		_glint = _arriving * pow(max(dot(NORMAL, normalize(LIGHT + VIEW)), 0.0), 400.0) * 3.0;
	}
#ifdef LOAM_AREA_LIGHTS
	// Such a light comes from no one direction, so Godot sums it over its surface.
	if (LIGHT_IS_AREA) {
		_diffuse = LIGHT_COLOR * ATTENUATION * LIGHT_AREA_DIFFUSE_MULTIPLIER;
		_glint = LIGHT_COLOR * ATTENUATION * LIGHT_AREA_SPECULAR_MULTIPLIER * SPECULAR_AMOUNT;
	}
#endif
	_diffuse *= mix(loam_occlusion(), 1.0, 0.4);
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	if (LIGHT_IS_DIRECTIONAL) {
		_diffuse = _loam_as_added_in_srgb(_diffuse, _loam_voxel_light(vec2(1.0)));
	}
#endif
	DIFFUSE_LIGHT += _diffuse;
	if (_has_orm || loam_is_fluid()) {
		SPECULAR_LIGHT += _glint;
	}
}
#endif
