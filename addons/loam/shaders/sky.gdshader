// The sky of a LoamSky: a gradient with a sun, a moon, stars and clouds.
shader_type sky;

uniform vec3 sun = vec3(0.0, 1.0, 0.0);
uniform float day = 1.0;
uniform float clouds = 0.35;
uniform float overcast = 0.0;
uniform vec3 horizon : source_color = vec3(0.72, 0.84, 0.96);
uniform vec3 zenith : source_color = vec3(0.24, 0.49, 0.9);

float hash(vec3 at) {
	uvec3 bits = uvec3(ivec3(at) + 4096) * uvec3(73856093u, 19349663u, 83492791u);
	uint mixed = (bits.x ^ bits.y ^ bits.z) * 2654435761u;
	return float(((mixed ^ (mixed >> 15u)) * 2246822519u) >> 8u) / 16777216.0;
}

float noise(vec2 at) {
	vec3 corner = vec3(floor(at), 0.0);
	vec2 share = smoothstep(0.0, 1.0, fract(at));
	float near = mix(hash(corner), hash(corner + vec3(1.0, 0.0, 0.0)), share.x);
	float far = mix(hash(corner + vec3(0.0, 1.0, 0.0)), hash(corner + vec3(1.0, 1.0, 0.0)), share.x);
	return mix(near, far, share.y);
}

// The sun and the moon are squares, like everything else here.
float square(vec3 eye, vec3 middle, float size) {
	vec3 across = normalize(cross(middle, vec3(0.0, -0.56, 0.83)));
	vec2 offset = abs(vec2(dot(eye, across), dot(eye, cross(middle, across))));
	return smoothstep(size, size - 0.003, max(offset.x, offset.y)) * step(0.0, dot(eye, middle));
}

// Clouds are flat boxes. This gives whether the eye meets one, and whether that is from the side.
vec2 cloud_at(vec3 eye) {
	// They drift with the sun, so the sky is drawn again only when that moves.
	vec2 drift = sun.xy * 20.0;
	for (int slice = 0; slice < 12; slice++) {
		vec2 box = floor(eye.xz / eye.y * (5.0 + float(slice) * 0.025) + drift);
		if (noise(box * 0.2) * 0.85 + hash(vec3(box, 1.0)) * 0.15 > mix(0.88, 0.36, clouds)) {
			return vec2(1.0, float(slice > 0));
		}
	}
	return vec2(0.0);
}

// Colours are mixed as linear light, which the Compatibility renderer leaves to the shader.
vec3 to_linear(vec3 color) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	return pow(color, vec3(2.2));
#else
	return color;
#endif
}

void sky() {
	float above = smoothstep(0.0, 0.12, EYEDIR.y);
	vec3 low = to_linear(horizon);
	vec3 color = mix(low, to_linear(zenith), smoothstep(0.0, 1.0, pow(max(EYEDIR.y, 0.0), 0.6) * 1.25));

	vec3 lights = vec3(1.0, 0.8, 0.5) * (pow(max(dot(EYEDIR, sun), 0.0), 60.0) * 0.4 * day);
	lights += vec3(3.0, 2.7, 2.0) * square(EYEDIR, sun, 0.05);
	lights += vec3(0.02, 0.03, 0.06) * pow(max(dot(EYEDIR, -sun), 0.0), 40.0);
	lights += vec3(0.8, 0.88, 1.0) * square(EYEDIR, -sun, 0.035);
	vec3 star = EYEDIR * 130.0;
	float twinkle = smoothstep(0.985, 1.0, hash(floor(star)));
	lights += twinkle * smoothstep(0.35, 0.1, length(fract(star) - 0.5)) * pow(1.0 - day, 3.0);
	color += lights * above * (1.0 - overcast);

	if (EYEDIR.y > 0.04 && clouds > 0.0) {
		vec2 cloud = cloud_at(EYEDIR);
		vec3 lit = mix(low * 1.2, vec3(1.0), day * day * mix(0.45, 0.95, cloud.y));
		lit = mix(lit, low * mix(0.45, 0.7, cloud.y), overcast);
		color = mix(color, lit, cloud.x * smoothstep(0.04, 0.3, EYEDIR.y) * 0.85);
	}

#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	color = pow(color, vec3(1.0 / 2.2));
#endif
	COLOR = color;
}
