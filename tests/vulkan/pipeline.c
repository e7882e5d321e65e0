// SPDX-License-Identifier: MIT
#include "pipeline.h"

#include "util/file.h"

#define MAX_SHADER_B (1 << 20)
#define PATCH_VERTICES 4

static VkPipelineShaderStageCreateInfo stage_create(struct context *context,
						    VkShaderStageFlagBits stage, const char *shader)
{
	char *path = xasprintf(SHADER_FOLDER "/%s.spv", shader);
	struct error error;
	size_t size_B;
	void *code = file_read(path, MAX_SHADER_B, &size_B, &error);
	VkShaderModule module;

	if (!code)
		fail_msg("%s", error.text);
	CHECK(vkCreateShaderModule(context->device,
				   INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
					.codeSize = size_B, .pCode = code),
				   NULL, &module));
	context_own(context, VK_OBJECT_TYPE_SHADER_MODULE, module);
	free(code);
	free(path);
	return *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
		     .stage = stage, .module = module, .pName = "main");
}

void pipeline_bind_compute(struct context *context, const char *shader)
{
	VkPipeline pipeline;

	CHECK(vkCreateComputePipelines(
		context->device, VK_NULL_HANDLE, 1,
		INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
		     .stage = stage_create(context, VK_SHADER_STAGE_COMPUTE_BIT, shader),
		     .layout = context->layout),
		NULL, &pipeline));
	context_own(context, VK_OBJECT_TYPE_PIPELINE, pipeline);
	vkCmdBindPipeline(context->commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
}

static bool pass_has_stencil(const struct pass *pass)
{
	return pass->depth && pass->depth->aspects & VK_IMAGE_ASPECT_STENCIL_BIT;
}

void pass_begin(struct context *context, const struct pass *pass)
{
	VkRenderingAttachmentInfo colour = {
		.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
		.imageView = pass->colour->view,
		.imageLayout = VK_IMAGE_LAYOUT_GENERAL,
		.loadOp = pass->load ? VK_ATTACHMENT_LOAD_OP_LOAD : VK_ATTACHMENT_LOAD_OP_CLEAR,
		.storeOp = VK_ATTACHMENT_STORE_OP_STORE,
		.clearValue.color = colour_to_clear_value(BACKGROUND),
	};
	VkRenderingAttachmentInfo depth = colour;

	depth.imageView = pass->depth ? pass->depth->view : VK_NULL_HANDLE;
	depth.clearValue.depthStencil = (VkClearDepthStencilValue){ PASS_DEPTH, PASS_STENCIL };
	if (pass->resolve) {
		colour.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
		colour.resolveImageView = pass->resolve->view;
		colour.resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
	}
	context_barrier(context);
	vkCmdBeginRendering(context->commands,
			    INFO(VkRenderingInfo, RENDERING_INFO, .renderArea = WHOLE_TARGET,
				 .layerCount = 1, .colorAttachmentCount = 1,
				 .pColorAttachments = &colour, .pDepthAttachment = &depth,
				 .pStencilAttachment = pass_has_stencil(pass) ? &depth : NULL));
}

/* Gives their number. */
static unsigned stages_create(struct context *context, const struct pipeline *pipeline,
			      VkPipelineShaderStageCreateInfo *stages)
{
	/* In the order of the bits of VkShaderStageFlagBits. */
	const char *shaders[] = {
		"place.vert",
		pipeline->control,
		pipeline->evaluation,
		pipeline->geometry,
		pipeline->fragment ?: "smooth.frag",
	};
	unsigned count = 0;

	for (unsigned i = 0; i < ARRAY_SIZE(shaders); i++) {
		if (shaders[i])
			stages[count++] = stage_create(context, BIT(i), shaders[i]);
	}
	return count;
}

#define STATE(Name, NAME, ...)                                                                     \
	INFO(VkPipeline##Name##StateCreateInfo, PIPELINE_##NAME##_STATE_CREATE_INFO, __VA_ARGS__)

void pipeline_bind(struct context *context, const struct pass *pass, struct pipeline pipeline)
{
	static const VkVertexInputBindingDescription binding = { .stride = sizeof(struct vertex) };
	static const VkVertexInputAttributeDescription attributes[] = {
		{ 0, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(struct vertex, x) },
		{ 1, 0, VK_FORMAT_R8G8B8A8_UNORM, offsetof(struct vertex, colour) },
	};
	static const VkViewport viewport = { 0, 0, TARGET_WIDTH, TARGET_HEIGHT, 0, 1 };
	const VkPipelineColorBlendAttachmentState blend = {
		.blendEnable = pipeline.add,
		.srcColorBlendFactor = VK_BLEND_FACTOR_ONE,
		.dstColorBlendFactor = VK_BLEND_FACTOR_ONE,
		.srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
		.colorWriteMask = BIT_MASK(4),
	};
	VkFormat depth = pass->depth ? pass->depth->format : VK_FORMAT_UNDEFINED;
	VkPipelineShaderStageCreateInfo stages[5];
	const VkGraphicsPipelineCreateInfo info = {
		.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
		.pNext = INFO(VkPipelineRenderingCreateInfo, PIPELINE_RENDERING_CREATE_INFO,
			      .colorAttachmentCount = 1,
			      .pColorAttachmentFormats = &pass->colour->format,
			      .depthAttachmentFormat = depth,
			      .stencilAttachmentFormat =
				      pass_has_stencil(pass) ? depth : VK_FORMAT_UNDEFINED),
		.stageCount = stages_create(context, &pipeline, stages),
		.pStages = stages,
		.pVertexInputState =
			STATE(VertexInput, VERTEX_INPUT, .vertexBindingDescriptionCount = 1,
			      .pVertexBindingDescriptions = &binding,
			      .vertexAttributeDescriptionCount = ARRAY_SIZE(attributes),
			      .pVertexAttributeDescriptions = attributes),
		.pInputAssemblyState =
			STATE(InputAssembly, INPUT_ASSEMBLY, .topology = pipeline.topology,
			      .primitiveRestartEnable = pipeline.restart),
		.pTessellationState =
			STATE(Tessellation, TESSELLATION, .patchControlPoints = PATCH_VERTICES),
		.pViewportState =
			STATE(Viewport, VIEWPORT, .viewportCount = 1, .pViewports = &viewport,
			      .scissorCount = 1, .pScissors = &WHOLE_TARGET),
		.pRasterizationState = STATE(Rasterization, RASTERIZATION, .lineWidth = 1),
		.pMultisampleState = STATE(Multisample, MULTISAMPLE,
					   .rasterizationSamples = pass->colour->samples),
		.pDepthStencilState =
			STATE(DepthStencil, DEPTH_STENCIL, .depthTestEnable = true,
			      .depthWriteEnable = true, .depthCompareOp = VK_COMPARE_OP_LESS),
		.pColorBlendState = STATE(ColorBlend, COLOR_BLEND, .attachmentCount = 1,
					  .pAttachments = &blend),
		.layout = context->layout,
	};
	VkPipeline handle;

	CHECK(vkCreateGraphicsPipelines(context->device, VK_NULL_HANDLE, 1, &info, NULL, &handle));
	context_own(context, VK_OBJECT_TYPE_PIPELINE, handle);
	vkCmdBindPipeline(context->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, handle);
}

void vertices_bind(struct context *context, const struct vertex *vertices, size_t count)
{
	VkDeviceSize offset_B = context_offset_B(
		context, context_alloc(context, vertices, count * sizeof(*vertices)));

	vkCmdBindVertexBuffers(context->commands, 0, 1, &context->buffer, &offset_B);
}

void vertices_of_rect(struct vertex corners[4], VkRect2D rect, float z, uint32_t colour)
{
	for (unsigned i = 0; i < 4; i++)
		corners[i] = (struct vertex){ rect.offset.x + (i & 1 ? rect.extent.width : 0),
					      rect.offset.y + (i & 2 ? rect.extent.height : 0), z,
					      colour };
}

void draw_rect(struct context *context, VkRect2D rect, float z, uint32_t colour)
{
	struct vertex corners[4];

	vertices_of_rect(corners, rect, z, colour);
	vertices_bind(context, corners, ARRAY_SIZE(corners));
	vkCmdDraw(context->commands, ARRAY_SIZE(corners), 1, 0, 0);
}
