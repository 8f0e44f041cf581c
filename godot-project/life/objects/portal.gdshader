// A whirl of violet light, in pixels as large as those of the blocks.
shader_type spatial;
render_mode unshaded, cull_disabled;

const vec2 CELLS = vec2(3.0, 4.0);

uniform vec3 deep : source_color = vec3(0.13, 0.03, 0.36);
uniform vec3 bright : source_color = vec3(0.62, 0.25, 1.0);
uniform vec3 core : source_color = vec3(0.8, 0.95, 1.0);

void fragment() {
	vec2 at = (floor(UV * CELLS * 16.0) + 0.5) / 16.0 - CELLS / 2.0;
	float radius = length(at * vec2(1.0, 0.8));
	float angle = atan(at.y, at.x);
	float arms = sin(angle * 3.0 + radius * 6.0 + TIME * 2.0);
	arms += 0.45 * sin(angle * 5.0 + radius * 13.0 + TIME * 3.0);
	float rim = smoothstep(0.3, 0.0, min(CELLS.x / 2.0 - abs(at.x), CELLS.y / 2.0 - abs(at.y)));
	float light = clamp(0.4 + arms * 0.32 + rim * 0.5, 0.0, 1.0);
	float middle = smoothstep(0.9, 0.0, radius - arms * 0.18);
	ALBEDO = mix(mix(deep, bright, round(light * 5.0) / 5.0), core, round(middle * middle * 5.0) / 5.0);
}
