// Draws only the edges of a unit box, a couple of pixels wide at any size and distance.
shader_type spatial;
render_mode unshaded, shadows_disabled, fog_disabled, cull_disabled;

varying vec3 corner;

void vertex() {
	corner = VERTEX;
}

void fragment() {
	vec3 pixels = (0.5 - abs(corner)) / max(fwidth(corner), 0.0001);
	float nearest = min(pixels.x, min(pixels.y, pixels.z));
	float furthest = max(pixels.x, max(pixels.y, pixels.z));
	// One of the three is the face itself, so the middle one is the way to an edge.
	float to_edge = pixels.x + pixels.y + pixels.z - nearest - furthest;
	ALBEDO = vec3(1.0);
	ALPHA = 0.75 * (1.0 - smoothstep(1.0, 2.2, to_edge));
}
