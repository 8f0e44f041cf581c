shader_type spatial;
// Darkening suits any block in any light.
render_mode unshaded, depth_draw_never, fog_disabled, shadows_disabled;

uniform float progress;

const float TEXELS = 16.0;
const float STAGES = 8.0;

varying vec3 in_cell;
varying vec3 facing;

vec2 scatter(vec2 site) {
	return fract(sin(vec2(dot(site, vec2(41.3, 17.9)), dot(site, vec2(23.7, 59.1)))) * 917.3);
}

// How far a point is from the nearest border between scattered shards.
float to_border(vec2 point) {
	vec2 nearest = vec2(9.0);
	for (int index = 0; index < 9; index++) {
		vec2 site = floor(point) + vec2(float(index % 3 - 1), float(index / 3 - 1));
		float away = distance(point, site + scatter(site));
		nearest = vec2(min(nearest.x, away), clamp(away, nearest.x, nearest.y));
	}
	return nearest.y - nearest.x;
}

void vertex() {
	in_cell = VERTEX;
	facing = abs(NORMAL);
}

void fragment() {
	vec2 uv = facing.x > 0.5 ? in_cell.zy : (facing.y > 0.5 ? in_cell.xz : in_cell.xy);
	vec2 texel = (floor(clamp(uv, 0.0, 0.999) * TEXELS) + 0.5) / TEXELS;
	float stage = (floor(progress * STAGES) + 1.0) / STAGES;
	bool is_reached = distance(texel, vec2(0.5)) < stage * 0.7;
	bool is_crack = is_reached && to_border(texel * 3.0 + 4.3) < 0.1 + stage * 0.04;
	ALBEDO = vec3(0.0);
	ALPHA = is_crack ? 0.8 : stage * 0.12;
}
