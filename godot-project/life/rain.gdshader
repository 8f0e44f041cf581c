// Each instance is a thin upright sheet, with drops that run down it.
shader_type spatial;
render_mode unshaded, cull_disabled, depth_draw_never, world_vertex_coords;

uniform vec3 color : source_color;

varying float along;

void vertex() {
	vec3 foot = MODEL_MATRIX[3].xyz;
	vec3 across = normalize(cross(vec3(0.0, 1.0, 0.0), CAMERA_POSITION_WORLD - foot));
	VERTEX = vec3(foot.x, VERTEX.y, foot.z) + across * (UV.x - 0.5) * 0.025;
	along = VERTEX.y + fract(sin(dot(mod(foot.xz, 97.0), vec2(12.9, 78.2))) * 437.5) * 5.0;
}

void fragment() {
	ALBEDO = color;
	ALPHA = smoothstep(0.15, 0.0, fract(along / 5.0 + TIME * 3.0)) * 0.55;
}
