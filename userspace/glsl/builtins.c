// SPDX-License-Identifier: MIT
/*
 * The built-ins that core GLSL has lost, and what stands in for each. State that no script can
 * change is a constant with OpenGL's initial value.
 */
#include "glsl/declarations.h"
#include "glsl/private.h"

#define VS BIT(IR_STAGE_VERTEX)
#define FS BIT(IR_STAGE_FRAGMENT)
#define ANY UINT32_MAX

#define TEXT(macro) TEXT_OF(macro)
#define TEXT_OF(value) #value

#define PROJECTION "uniform mat4 " GLSL_PROJECTION " = mat4(1);"
#define VERTEX "in vec4 piglit_vertex;"

#define BLACK "vec4(0, 0, 0, 1)"
#define ZERO "vec4(0)"
#define SEVEN(value) value "," value "," value "," value "," value "," value "," value
#define EIGHT(type, value) type "[](" value "," SEVEN(value) ")"

#define DEPTH_RANGE "struct legacy_DepthRange { highp float near, far, diff; };"
#define POINT                                                                                      \
	"struct legacy_Point { float size, sizeMin, sizeMax, fadeThresholdSize,"                   \
	"distanceConstantAttenuation, distanceLinearAttenuation, distanceQuadraticAttenuation; };"
#define FOG "struct legacy_Fog { vec4 color; float density, start, end, scale; };"
#define MATERIAL                                                                                   \
	"struct legacy_Material { vec4 emission, ambient, diffuse, specular; float shininess; };"
#define LIGHT                                                                                      \
	"struct legacy_LightSource { vec4 ambient, diffuse, specular, position, halfVector;"       \
	"vec3 spotDirection; float spotExponent, spotCutoff, spotCosCutoff, constantAttenuation,"  \
	"linearAttenuation, quadraticAttenuation; };"
#define LIGHT_MODEL "struct legacy_LightModel { vec4 ambient; };"
#define MODEL_PRODUCTS "struct legacy_LightModelProducts { vec4 sceneColor; };"
#define PRODUCTS "struct legacy_LightProducts { vec4 ambient, diffuse, specular; };"

#define A_MATERIAL                                                                                 \
	"legacy_Material(" BLACK ", vec4(.2, .2, .2, 1), vec4(.8, .8, .8, 1)," BLACK ", 0)"
#define A_LIGHT(colour)                                                                            \
	"legacy_LightSource(" BLACK "," colour "," colour ", vec4(0, 0, 1, 0), vec4(0, 0, 1, 1),"  \
	"vec3(0, 0, -1), 0, 180, -1, 1, 0, 0)"
#define LIGHTS "legacy_LightSource[](" A_LIGHT("vec4(1)") "," SEVEN(A_LIGHT(BLACK)) ")"
#define LIT "legacy_LightProducts(" BLACK ", vec4(.8, .8, .8, 1)," BLACK ")"
#define UNLIT "legacy_LightProducts(" BLACK "," BLACK "," BLACK ")"
#define ALL_PRODUCTS "legacy_LightProducts[](" LIT "," SEVEN(UNLIT) ")"
#define SCENE "legacy_LightModelProducts(vec4(.04, .04, .04, 1))"

/* clang-format off */
#define SAME(from, to) { from, to, ANY, { 0 }, NULL }
#define IN(stages, from, to, ...) { from, to, stages, { __VA_ARGS__ }, NULL }

#define MATRIX(name, value, ...)                                                                   \
	IN(ANY, name, value, __VA_ARGS__),                                                         \
	IN(ANY, name "Inverse", "inverse(" value ")", __VA_ARGS__),                                \
	IN(ANY, name "Transpose", "transpose(" value ")", __VA_ARGS__),                            \
	IN(ANY, name "InverseTranspose", "transpose(inverse(" value "))", __VA_ARGS__)
#define IDENTITY(name, value)                                                                      \
	SAME(name, value), SAME(name "Inverse", value), SAME(name "Transpose", value),             \
	SAME(name "InverseTranspose", value)
#define PLANES(name)                                                                               \
	SAME(name "S", EIGHT("vec4", "vec4(1, 0, 0, 0)")),                                         \
	SAME(name "T", EIGHT("vec4", "vec4(0, 1, 0, 0)")),                                         \
	SAME(name "R", EIGHT("vec4", ZERO)), SAME(name "Q", EIGHT("vec4", ZERO))
#define SIDE(side)                                                                                 \
	IN(ANY, "gl_" side "Material", A_MATERIAL, MATERIAL),                                      \
	IN(ANY, "gl_" side "LightModelProduct", SCENE, MODEL_PRODUCTS),                            \
	IN(ANY, "gl_" side "LightProduct", ALL_PRODUCTS, PRODUCTS)
#define TEXTURE_COORDINATE(unit) IN(VS, "gl_MultiTexCoord" #unit, BLACK, NULL)

#define COUNTER(op) SAME("atomicCounter" op "ARB", "atomicCounter" op)

#define LOOKUPS(each, shape)                                                                       \
	each(shape, ""), each(shape "Lod", "Lod"), each(shape "Proj", "Proj"),                     \
	each(shape "ProjLod", "ProjLod"), each(shape "GradARB", "Grad"),                           \
	each(shape "ProjGradARB", "ProjGrad")
#define TEXTURE(old, new) SAME("texture" old, "texture" new)

/* The result is that of GL_LUMINANCE, the initial depth mode. */
#define SHADOW(old, new) { "shadow" old, "vec4(vec3(texture" new "(", ANY, { 0 }, ")), 1)" }

/* Since GLSL 4.40, noise is 0. */
#define NOISE(size, type) { "noise" #size, "((", ANY, { 0 }, "), " type "(0))" }
/* clang-format on */

static const struct glsl_rename renames[] = {
	IN(VS, "attribute", "in", NULL),
	IN(ANY & ~FS, "varying", "out", NULL),
	IN(FS, "varying", "in", NULL),

	IN(VS, "gl_Vertex", "piglit_vertex", VERTEX),
	IN(VS, "gl_MultiTexCoord0", "piglit_texcoord", "in vec4 piglit_texcoord;"),
	TEXTURE_COORDINATE(1),
	TEXTURE_COORDINATE(2),
	TEXTURE_COORDINATE(3),
	TEXTURE_COORDINATE(4),
	TEXTURE_COORDINATE(5),
	TEXTURE_COORDINATE(6),
	TEXTURE_COORDINATE(7),
	IN(VS, "gl_Color", GLSL_COLOUR, "uniform vec4 " GLSL_COLOUR " = vec4(1);"),
	IN(VS, "gl_SecondaryColor", BLACK, NULL),
	IN(VS, "gl_Normal", "vec3(0, 0, 1)", NULL),
	IN(VS, "gl_FogCoord", "float(0)", NULL),
	IN(VS, "gl_InstanceIDARB", "gl_InstanceID", NULL),
	{ "ftransform", "(" GLSL_PROJECTION " * piglit_vertex", VS, { PROJECTION, VERTEX }, ")" },

	IN(FS, "gl_FragColor", "legacy_FragColor", "out highp vec4 legacy_FragColor;"),
	IN(FS, "gl_FragData", "legacy_FragData",
	   "out highp vec4 legacy_FragData[" TEXT(GLSL_MAX_DRAW_BUFFERS) "];"),

	SAME("gl_MaxLights", "8"),
	SAME("gl_MaxTextureCoords", "8"),
	SAME("gl_MaxTextureUnits", "8"),
	SAME("gl_MaxClipPlanes", TEXT(GLSL_MAX_CLIP_PLANES)),
	SAME("gl_MaxVaryingFloats", "gl_MaxVaryingComponents"),

	IDENTITY("gl_ModelViewMatrix", "mat4(1)"),
	IDENTITY("gl_TextureMatrix", EIGHT("mat4", "mat4(1)")),
	MATRIX("gl_ProjectionMatrix", GLSL_PROJECTION, PROJECTION),
	MATRIX("gl_ModelViewProjectionMatrix", GLSL_PROJECTION, PROJECTION),
	SAME("gl_NormalMatrix", "mat3(1)"),
	SAME("gl_NormalScale", "float(1)"),
	IN(ANY, "gl_ClipPlane", GLSL_READ_PLANES,
	   "uniform vec4 " GLSL_READ_PLANES "[" TEXT(GLSL_MAX_CLIP_PLANES) "];"),
	SAME("gl_TextureEnvColor", EIGHT("vec4", ZERO)),
	PLANES("gl_EyePlane"),
	PLANES("gl_ObjectPlane"),

	IN(ANY, "gl_DepthRangeParameters", "legacy_DepthRange", DEPTH_RANGE),
	IN(ANY, "gl_DepthRange", "legacy_DepthRange(0.0, 1.0, 1.0)", DEPTH_RANGE),
	IN(ANY, "gl_PointParameters", "legacy_Point", POINT),
	IN(ANY, "gl_Point", "legacy_Point(1, 0, 255, 1, 1, 0, 0)", POINT),
	IN(ANY, "gl_FogParameters", "legacy_Fog", FOG),
	IN(ANY, "gl_Fog", "legacy_Fog(" ZERO ", 1, 0, 1, 1)", FOG),
	IN(ANY, "gl_MaterialParameters", "legacy_Material", MATERIAL),
	IN(ANY, "gl_LightSourceParameters", "legacy_LightSource", LIGHT),
	IN(ANY, "gl_LightSource", LIGHTS, LIGHT),
	IN(ANY, "gl_LightModelParameters", "legacy_LightModel", LIGHT_MODEL),
	IN(ANY, "gl_LightModel", "legacy_LightModel(vec4(.2, .2, .2, 1))", LIGHT_MODEL),
	IN(ANY, "gl_LightModelProducts", "legacy_LightModelProducts", MODEL_PRODUCTS),
	IN(ANY, "gl_LightProducts", "legacy_LightProducts", PRODUCTS),
	SIDE("Front"),
	SIDE("Back"),

	COUNTER("Add"),
	COUNTER("Subtract"),
	COUNTER("Min"),
	COUNTER("Max"),
	COUNTER("And"),
	COUNTER("Or"),
	COUNTER("Xor"),
	COUNTER("Exchange"),
	COUNTER("CompSwap"),
	LOOKUPS(TEXTURE, "1D"),
	LOOKUPS(TEXTURE, "2D"),
	LOOKUPS(TEXTURE, "3D"),
	LOOKUPS(TEXTURE, "Cube"),
	LOOKUPS(TEXTURE, "2DRect"),
	LOOKUPS(TEXTURE, "1DArray"),
	LOOKUPS(TEXTURE, "2DArray"),
	LOOKUPS(SHADOW, "1D"),
	LOOKUPS(SHADOW, "2D"),
	LOOKUPS(SHADOW, "2DRect"),
	LOOKUPS(SHADOW, "1DArray"),
	LOOKUPS(SHADOW, "2DArray"),
	NOISE(1, "float"),
	NOISE(2, "vec2"),
	NOISE(3, "vec3"),
	NOISE(4, "vec4"),
};

const struct glsl_rename *glsl_find_rename(const struct token *word, enum ir_stage stage)
{
	/* Most words can be told at once from all of them. */
	if (word->length < strlen("noise1") || !strchr("afgnstv", *word->text))
		return NULL;
	for (const struct glsl_rename *r = renames; r < renames + ARRAY_SIZE(renames); r++) {
		if (r->stages & BIT(stage) && token_is(word, r->from))
			return r;
	}
	return NULL;
}

bool glsl_reads_depth_mode(const struct shader *shader)
{
	bool found = false;

	for (const struct glsl_rename *r = renames; r < renames + ARRAY_SIZE(renames); r++)
		found |= !strncmp(r->from, "shadow", strlen("shadow")) &&
			 shader_uses(shader, WORD(r->from));
	return found;
}
