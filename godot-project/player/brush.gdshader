// A faint shell with a bright rim, for the round brushes.
shader_type spatial;
render_mode unshaded, shadows_disabled, fog_disabled, cull_disabled;

void fragment() {
	float slant = 1.0 - abs(dot(NORMAL, VIEW));
	ALBEDO = vec3(1.0);
	ALPHA = 0.12 + 0.7 * pow(slant, 3.0);
}
