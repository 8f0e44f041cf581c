// A private part of loam.gdshaderinc: it finds the quad that a vertex belongs to, and decodes it.
//
// All meshes are blank. Each instance of one draws 4 runs of up to 8 quads, and its custom data
// says where those runs are listed. rust/mesh/src/quad.rs has the layout of a quad, and
// rust/godot/src/render/batch.rs that of a run.

uniform sampler2DArray _loam_runs : filter_nearest;
uniform sampler2DArray _loam_quads : filter_nearest;

const int _LOAM_STRIP = 0;
const int _LOAM_LIT = 1;
const int _LOAM_SHAPED = 2;
const int _LOAM_FAR = 3;

// One corner of a quad.
struct _LoamCorner {
	// Where its mesh begins, from the origin of what is being drawn.
	vec3 origin;
	// These two are from where its mesh begins.
	vec3 cell;
	vec3 point;
	int kind;
	// -1 where a run has no more quads.
	int look;
	// 0 to 5 for a face, 6 for a plant and 7 for a model.
	int facing;
	int down;
	// 0 or 1 along each of a face's two axes.
	ivec2 steps;
	// The sums of red, green, blue and sky light in the four cells round it, where each opaque one
	// adds 64 to the last. On a strip, the last of those before and after each change along it.
	ivec4 shade;
	// The cells across which a strip's shade changes after its first. They are 0 on anything else.
	ivec2 strip;
	// The rest are for plants and models.
	vec2 uv;
	int normal;
	// What it shrinks towards from afar.
	vec3 core;
	bool is_slight;
};

// Four words of 30 bits. The bits left out keep each float a normal number.
ivec4 _loam_fetch(sampler2DArray _heap, int _address) {
	int _rows = textureSize(_heap, 0).y;
	int _row = _address >> 6;
	ivec3 _at = ivec3(_address & 63, _row & (_rows - 1), int(float(_row) / float(_rows)));
	uvec4 _bits = floatBitsToUint(texelFetch(_heap, _at, 0));
	return ivec4((_bits & uvec4(0x1fffffffu)) | ((_bits >> uvec4(31u)) << uvec4(29u)));
}

int _loam_word(ivec4 _words, int _which) {
	ivec2 _pair = _which < 2 ? _words.xy : _words.zw;
	return (_which & 1) == 0 ? _pair.x : _pair.y;
}

vec3 _loam_point_in_cell(int _word) {
	return vec3((ivec3(_word) >> ivec3(0, 10, 20)) & ivec3(1023)) / 512.0 - 0.5;
}

ivec4 _loam_unpack_shade(int _word) {
	return (ivec4(_word) >> ivec4(0, 6, 12, 18)) & ivec4(63, 63, 63, 255);
}

// A vector from its parts along the two axes of a face, and along the third.
vec3 _loam_on_face(int _facing, vec2 _along, float _across) {
	return _facing < 2 ? vec3(_across, _along.yx) : (_facing < 4 ? vec3(_along.x, _across, _along.y) : vec3(_along, _across));
}

_LoamCorner _loam_corner(vec2 _slot, int _vertex) {
	_LoamCorner _result;
	ivec4 _run = _loam_fetch(_loam_runs, (int(_slot.x) + int(_slot.y) * 1024) * 4 + (_vertex >> 5));
	int _in_run = (_vertex >> 2) & 7;
	ivec4 _words = _loam_fetch(_loam_quads, _run.x + _in_run);
	_result.origin = vec3(ivec3(_run.w & 32767, _run.z >> 8, _run.w >> 15) - ivec3(16384));
	_result.cell = vec3((ivec3(_words.x) >> ivec3(0, 5, 10)) & ivec3(31));
	_result.kind = _words.x >> 28;
	_result.look = _in_run < (_run.z & 15) ? (_words.x >> 15) & 8191 : -1;
	_result.facing = (_words.w >> 16) & 7;
	_result.down = (_words.w >> 19) & 7;
	bool _is_marked = (_words.w & (1 << 23)) != 0;
	ivec2 _values = _words.yz & ivec2(0xffffff);
	ivec2 _last = _words.yz >> ivec2(24);

	// The corners go round the other way on left, bottom and back faces.
	int _corner = ((_vertex + ((_words.w >> 22) & 1)) * (((0x25 >> _result.facing) & 1) * 2 + 1)) & 3;
	_result.steps = ivec2(((_corner + 1) >> 1) & 1, _corner >> 1);
	vec3 _unit = _loam_on_face(_result.facing, vec2(_result.steps), float(_result.facing & 1));
	vec3 _size = _loam_on_face(_result.facing, vec2(_last + 1), 1.0);
	int _edge = (_result.steps.y == 0 ? _values.x : _values.y);
	int _end = (_words.w >> (_result.steps.y * 8)) & 255;
	if (_result.kind == _LOAM_FAR) {
		float _pillar = float(1 << ((_run.z >> 4) & 15));
		_result.cell = vec3(_result.cell.x * _pillar, float(_values.x & 65535), _result.cell.z * _pillar);
		_size = vec3(_size.x * _pillar, float(_values.y & 65535), _size.z * _pillar);
	}
	_result.point = _result.cell + _unit * (_size - vec3(0.0, _is_marked ? 0.125 : 0.0, 0.0));
	bool _is_strip = _result.kind == _LOAM_STRIP && _last.x > 0;
	_result.strip = _is_strip ? ivec2(_words.w >> 24, _last.x) : ivec2(0);
	_result.shade = _is_strip ? ivec4((ivec3(_edge) >> ivec3(0, 8, 16)) & ivec3(255), _end)
			: ivec4(0, 0, 0, _result.kind == _LOAM_STRIP && _result.steps.x == 0 ? _edge & 255 : _end);
	if (_result.kind == _LOAM_FAR) {
		_result.shade.rgb = ((_values.xxy >> ivec3(16, 20, 16)) & ivec3(15)) * (4 - (_end >> 6));
	}
	_result.uv = vec2(_result.steps);
	_result.normal = 0;
	_result.core = _result.cell + 0.5;
	_result.is_slight = _is_marked && _result.facing >= 6;

	if (_result.kind == _LOAM_LIT || _result.kind == _LOAM_SHAPED) {
		int _extras = _run.y + _values.x;
		ivec4 _extra = _loam_fetch(_loam_quads, _extras + (_result.facing == 7 ? min(_corner, 2) : 0));
		if (_result.facing == 7) {
			_result.point = vec3(_extra.xyz) / 1024.0 - 16.0;
			_result.uv = vec2(ivec2(_extra.w & 255, (_extra.w >> 8) & 255)) / 128.0;
			_result.normal = _extra.w >> 16;
		} else if (_result.kind == _LOAM_SHAPED) {
			_result.point = _result.cell + _loam_point_in_cell(_loam_word(_extra, _corner));
			_result.core = (_result.point + _result.cell + _loam_point_in_cell(_loam_word(_extra, _corner ^ 1))) * 0.5;
			if (_result.facing < 6) {
				_extra = _loam_fetch(_loam_quads, _extras + 1);
			}
		}
		_result.shade = _result.facing < 6 ? _loam_unpack_shade(_loam_word(_extra, _corner))
				: ((ivec4(_values.y) >> ivec4(0, 4, 8, 12)) & ivec4(15)) * 4;
	}
	return _result;
}
