/* SPDX-License-Identifier: MIT */
#include <spirv/unified1/spirv.h>

#include "glsl/glsl.h"
#include "libagxkit/agxkit.h"
#include "util/test.h"
#include "vulkan_spirv.h"

#define assert_fails(call, text)                                                                   \
	do {                                                                                       \
		assert_false(call);                                                                \
		assert_non_null(strstr(agxkit_error(), text));                                     \
	} while (0)

static struct agxkit_program *create_program(struct agxkit_device *device, enum ir_stage stage,
					     const char *text)
{
	struct glsl_program compiled;
	struct error error;

	assert_true(glsl_compile(&(struct glsl_source){ stage, text, "test", 1, 450 }, 1, &compiled,
				 &error));

	struct agxkit_spirv module = { compiled.spirv[stage].items,
				       compiled.spirv[stage].count * sizeof(uint32_t) };
	struct agxkit_program *program = agxkit_program_create(device, &module, 1);

	glsl_program_free(&compiled);
	assert_non_null(program);
	return program;
}

TEST(a_dispatch_sees_its_uniforms_and_buffers)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *program = create_program(
		device, IR_STAGE_COMPUTE,
		"layout(local_size_x = 5) in; uniform uint scale[2];"
		"layout(binding = 3, std430) buffer Out { uint words[]; };"
		"void main() { words[gl_GlobalInvocationID.x] += scale[gl_WorkGroupID.x] * gl_NumWorkGroups.x; }");
	struct agxkit_buffer *buffer = agxkit_buffer_create(device, (uint32_t[11]){ 1 }, 44);

	assert_fails(agxkit_dispatch(program, 2, 1, 1), "no buffer is bound for Out");
	assert_true(agxkit_program_set_buffer(program, 3, buffer));
	assert_true(agxkit_program_set_uniform(program, "scale", (uint32_t[]){ 3, 4 }, 8));
	assert_true(agxkit_dispatch(program, 2, 1, 1));
	assert_true(agxkit_finish(device));
	assert_memory_equal(agxkit_buffer_map(buffer),
			    ((uint32_t[]){ 7, 6, 6, 6, 6, 8, 8, 8, 8, 8, 0 }), 44);

	assert_fails(agxkit_program_set_uniform(program, "scale[1]", (uint32_t[]){ 3, 4 }, 8),
		     "do not fit");
	assert_fails(agxkit_program_set_uniform(program, "scale[2]", (uint32_t[]){ 3 }, 4),
		     "no uniform named");
	agxkit_buffer_destroy(buffer);
	assert_fails(agxkit_dispatch(program, 2, 1, 1), "no buffer is bound");
	agxkit_close(device);
}

TEST(a_vulkan_module_takes_descriptors_addresses_and_push_constants)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *program = agxkit_program_create(
		device, &(struct agxkit_spirv){ vulkan_comp, sizeof(vulkan_comp) }, 1);
	struct agxkit_buffer *sums = agxkit_buffer_create(device, NULL, 12), *terms[3];
	uint64_t address = agxkit_buffer_address(sums);

	assert_true(agxkit_program_set_uniform(program, "Push.sums", &address, sizeof(address)));
	assert_true(agxkit_program_set_buffer(
		program, 0, agxkit_buffer_create(device, (uint32_t[]){ 100 }, 4)));
	for (uint32_t i = 3; i--;) {
		terms[i] = agxkit_buffer_create(device, (uint32_t[]){ 7 * i }, 4);
		assert_true(agxkit_program_set_descriptor(program, 2, 0, i, terms[i]));
	}
	assert_true(agxkit_dispatch(program, 1, 1, 1));
	assert_true(agxkit_finish(device));
	assert_memory_equal(agxkit_buffer_map(sums), ((uint32_t[]){ 100, 107, 114 }), 12);

	agxkit_buffer_destroy(terms[1]);
	assert_fails(agxkit_dispatch(program, 1, 1, 1), "Term, at set 2, binding 0, element 1");
	agxkit_close(device);
}

TEST(an_invalid_module_is_refused)
{
	struct agxkit_device *device = agxkit_open(NULL);
	uint32_t words[ARRAY_SIZE(vulkan_comp)], *sum = words;

	memcpy(words, vulkan_comp, sizeof(words));
	assert_fails(agxkit_program_create(device,
					   &(struct agxkit_spirv){ words, sizeof(words) - 1 }, 1),
		     "not whole words");
	while (*sum != (5 << SpvWordCountShift | SpvOpIAdd))
		sum++;
	*sum += SpvOpFAdd - SpvOpIAdd;
	assert_fails(
		agxkit_program_create(device, &(struct agxkit_spirv){ words, sizeof(words) }, 1),
		"is not a scalar or vector of floats");
	agxkit_close(device);
}

TEST(bad_arguments_are_named)
{
	struct agxkit_device *device = agxkit_open(NULL);
	struct agxkit_program *program =
		create_program(device, IR_STAGE_VERTEX, "void main() { gl_Position = vec4(0); }");
	struct agxkit_target *target = agxkit_target_create(device, 8, 8);
	struct agxkit_draw draw = { .topology = AGXKIT_PATCHES, .count = 3, .instances = 1 };

	assert_fails(agxkit_open("/dev/null"), "not an asahi DRM device");
	assert_fails(agxkit_target_create(device, 0, 8), "sides go from 1");
	assert_fails(agxkit_buffer_create(device, NULL, SIZE_MAX), "out of GPU addresses");
	assert_fails(
		agxkit_program_create(device, &(struct agxkit_spirv){ (uint32_t[8]){ 0 }, 32 }, 1),
		"SPIR-V");
	assert_fails(agxkit_program_set_attribute(program, 32, NULL, 4, 0, 0),
		     "locations go up to");
	assert_fails(agxkit_dispatch(program, 1, 1, 1), "needs a compute program");
	assert_fails(agxkit_draw(target, program, &draw),
		     "without tessellation cannot draw patches");
	draw.topology = AGXKIT_TRIANGLES;
	draw.indices = agxkit_buffer_create(device, NULL, 8);
	assert_fails(agxkit_draw(target, program, &draw), "has 8 bytes, and needs 12");
	agxkit_close(device);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_dispatch_sees_its_uniforms_and_buffers),
		cmocka_unit_test(a_vulkan_module_takes_descriptors_addresses_and_push_constants),
		cmocka_unit_test(an_invalid_module_is_refused),
		cmocka_unit_test(bad_arguments_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
