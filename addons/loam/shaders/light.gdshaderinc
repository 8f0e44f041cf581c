// A private part of loam.gdshaderinc: how voxel light and Godot's lights fall on a surface. Blocks
// and the meshes under a LoamLit share it. rust/godot/src/render/voxel_light.rs has the same sums.

// The sky's light comes from the voxels, so that none of it reaches a sealed cave.
render_mode ambient_light_disabled;

// Set by the LoamWorld, from its properties of the same names.
uniform float loam_daylight = 1.0;
uniform vec3 loam_sky_color : source_color = vec3(1.0);
uniform float loam_minimum_light = 0.004;

// Together these bring a level surface under Godot's default sun to about its own color.
const float _LOAM_SKY_STRENGTH = 0.58;
const float _LOAM_SUN_STRENGTH = 0.64;

// The Compatibility renderer keeps colors in sRGB until fragment() is done.
vec3 _loam_to_linear(vec3 _color) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	return pow(_color, vec3(2.2));
#else
	return _color;
#endif
}

vec3 _loam_from_linear(vec3 _color) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	return pow(_color, vec3(1.0 / 2.2));
#else
	return _color;
#endif
}

// Each level is a good deal dimmer than the one above, and level 0 is black.
float _loam_brightness(float _level) {
	return _level * _level * (0.35 + 0.65 * _level);
}

// The light of these red, green and blue levels. All three fall by one with each cell, so it is
// their differences that hold a lamp's hue. At the rim the weaker ones have run out, and are made up.
vec3 _loam_lamp_light(vec3 _levels) {
	float _strongest = max(_levels.r, max(_levels.g, _levels.b));
	vec3 _known = max(min(_levels * 7.5, 1.0), 0.75 - smoothstep(0.15, 0.5, _strongest) * 0.75);
	return _loam_brightness(_strongest) * exp2((_levels - _strongest) * 4.6) * _known;
}

vec3 _loam_sky_radiance(float _sky_light) {
	return _loam_to_linear(loam_sky_color) * _loam_brightness(_sky_light) * max(loam_daylight, 0.0);
}

float _loam_sun_share(float _sky_light) {
	return smoothstep(0.55, 0.97, _sky_light);
}

// The linear light of these block and sky `_levels` on a surface with this global `_normal`. That of
// the sky and that of blocks are each scaled by their part of `_relief`.
vec3 _loam_light_on(vec4 _levels, vec3 _normal, vec2 _relief) {
	vec3 _sides = _normal * _normal / dot(_normal, _normal);
	float _facing = dot(_sides, vec3(0.78, _normal.y > 0.0 ? 1.0 : 0.5, 0.66));
	vec3 _sky = _loam_sky_radiance(_levels.a) * _LOAM_SKY_STRENGTH;
	// Lamps fade into daylight instead of burning it out.
	vec3 _lamps = _loam_lamp_light(_levels.rgb) * max(1.65 - _sky.g * 2.5, 0.2);
	vec2 _shares = vec2(_facing, mix(_facing, 1.0, 0.5)) * _relief;
	return (_sky + loam_minimum_light) * _shares.x + _lamps * _shares.y;
}

// How much of a light a surface mirrors towards the eye, by the GGX distribution.
float _loam_highlight(vec3 _normal, vec3 _to_light, vec3 _to_eye, float _dullness) {
	vec3 _halfway = normalize(_to_light + _to_eye);
	float _lobe_width = pow(max(_dullness, 0.1), 4.0);
	float _aim = max(dot(_normal, _halfway), 0.0);
	float _lobe = _aim * _aim * (_lobe_width - 1.0) + 1.0;
	float _slant = max(dot(_to_light, _halfway), 0.3);
	return _lobe_width / (4.0 * _lobe * _lobe * _slant * _slant) * max(dot(_normal, _to_light), 0.0);
}

// The Compatibility renderer adds a sun with shadows in sRGB, which would burn the picture out. This
// is the amount that comes to the same as `_diffuse` on top of `_base` in the other renderers.
vec3 _loam_as_added_in_srgb(vec3 _diffuse, vec3 _base) {
	vec3 _gain = pow(_base + _diffuse, vec3(1.0 / 2.2)) - pow(_base, vec3(1.0 / 2.2));
	return pow(max(_gain, 0.0), vec3(2.2)) * 1.6;
}
