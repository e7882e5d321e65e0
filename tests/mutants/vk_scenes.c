// SPDX-License-Identifier: MIT
/*
 * Usage: vk_scenes KERNEL VERTEX-SHADER
 *
 * What `make model-mutants` records on Honeykrisp: the words that Mesa's GL driver does not emit.
 * The files are sample.glsl, as SPIR-V.
 */
#include "../mesa_bugs/vk_context.h"

#define SIDE 128
#define FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define COLOUR VK_IMAGE_ASPECT_COLOR_BIT

/* Its first block has memory, and the others have none. */
static VkImage create_sparse_image(void)
{
	const VkExtent3D block = { SIDE, SIDE, 1 };
	VkMemoryRequirements needs;
	VkImage image;
	VkQueue queue;

	CHECK(vkCreateImage(device,
			    INFO(VkImageCreateInfo, IMAGE_CREATE_INFO,
				 .flags = VK_IMAGE_CREATE_SPARSE_BINDING_BIT |
					  VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT,
				 .imageType = VK_IMAGE_TYPE_2D, .format = FORMAT,
				 .extent = { 2 * SIDE, SIDE, 1 }, .mipLevels = 1, .arrayLayers = 1,
				 .samples = 1,
				 .usage = VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
					  VK_IMAGE_USAGE_SAMPLED_BIT |
					  VK_IMAGE_USAGE_TRANSFER_DST_BIT),
			    NULL, &image));
	vkGetImageMemoryRequirements(device, image, &needs);

	const VkSparseImageMemoryBind bind = { .subresource.aspectMask = COLOUR,
					       .extent = block,
					       .memory = allocate(needs) };

	vkGetDeviceQueue(device, 0, 0, &queue);
	CHECK(vkQueueBindSparse(
		queue, 1,
		INFO(VkBindSparseInfo, BIND_SPARSE_INFO, .imageBindCount = 1,
		     .pImageBinds = &(VkSparseImageMemoryBindInfo){ image, 1, &bind }),
		VK_NULL_HANDLE));
	CHECK(vkQueueWaitIdle(queue));
	return image;
}

static VkDescriptorSet describe(VkImage image, VkDescriptorSetLayout *layout)
{
	const VkDescriptorType sampled = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
			       stored = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
	const VkDescriptorSetLayoutBinding bindings[] = {
		{ 0, sampled, 8, VK_SHADER_STAGE_ALL, NULL },
		{ 1, stored, 1, VK_SHADER_STAGE_ALL, NULL }
	};
	const VkDescriptorPoolSize sizes[] = { { sampled, 8 }, { stored, 1 } };
	VkDescriptorImageInfo map = { .imageLayout = GENERAL };
	VkDescriptorPool pool;
	VkDescriptorSet set;

	CHECK(vkCreateSampler(
		device,
		INFO(VkSamplerCreateInfo, SAMPLER_CREATE_INFO, .magFilter = VK_FILTER_LINEAR), NULL,
		&map.sampler));
	CHECK(vkCreateImageView(device,
				INFO(VkImageViewCreateInfo, IMAGE_VIEW_CREATE_INFO, .image = image,
				     .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = FORMAT,
				     .subresourceRange = { COLOUR, 0, 1, 0, 1 }),
				NULL, &map.imageView));
	CHECK(vkCreateDescriptorSetLayout(device,
					  INFO(VkDescriptorSetLayoutCreateInfo,
					       DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 2,
					       .pBindings = bindings),
					  NULL, layout));
	CHECK(vkCreateDescriptorPool(device,
				     INFO(VkDescriptorPoolCreateInfo, DESCRIPTOR_POOL_CREATE_INFO,
					  .maxSets = 1, .poolSizeCount = 2, .pPoolSizes = sizes),
				     NULL, &pool));
	CHECK(vkAllocateDescriptorSets(device,
				       INFO(VkDescriptorSetAllocateInfo,
					    DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorPool = pool,
					    .descriptorSetCount = 1, .pSetLayouts = layout),
				       &set));

	const VkWriteDescriptorSet writes[] = {
		*INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set,
		      .descriptorCount = 8, .descriptorType = sampled,
		      .pImageInfo =
			      (VkDescriptorImageInfo[]){ map, map, map, map, map, map, map, map }),
		*INFO(VkWriteDescriptorSet, WRITE_DESCRIPTOR_SET, .dstSet = set, .dstBinding = 1,
		      .descriptorCount = 1, .descriptorType = stored,
		      .pBufferInfo = &(VkDescriptorBufferInfo){ buffer, BUFFER_B / 2, 512 }),
	};

	vkUpdateDescriptorSets(device, 2, writes, 0, NULL);
	return set;
}

static VkPipelineShaderStageCreateInfo make_stage(VkShaderStageFlagBits kind, const char *path)
{
	static uint32_t code[4096];
	FILE *file = fopen(path, "r");
	VkShaderModule module;

	CHECK(file ? 0 : -1);

	size_t size_B = fread(code, 1, sizeof(code), file);

	fclose(file);
	CHECK(vkCreateShaderModule(device,
				   INFO(VkShaderModuleCreateInfo, SHADER_MODULE_CREATE_INFO,
					.codeSize = size_B, .pCode = code),
				   NULL, &module));
	return *INFO(VkPipelineShaderStageCreateInfo, PIPELINE_SHADER_STAGE_CREATE_INFO,
		     .stage = kind, .module = module, .pName = "main");
}

static void dispatch(VkPipelineLayout layout, VkDescriptorSet set, const char *path)
{
	VkPipeline pipeline;

	CHECK(vkCreateComputePipelines(
		device, VK_NULL_HANDLE, 1,
		INFO(VkComputePipelineCreateInfo, COMPUTE_PIPELINE_CREATE_INFO,
		     .stage = make_stage(VK_SHADER_STAGE_COMPUTE_BIT, path), .layout = layout),
		NULL, &pipeline));
	vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
	vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0,
				NULL);
	vkCmdDispatch(commands, 1, 1, 1);
}

static void draw(VkPipelineLayout layout, VkDescriptorSet set, const char *path)
{
	const VkPipelineShaderStageCreateInfo stage = make_stage(VK_SHADER_STAGE_VERTEX_BIT, path);
	const void *input =
		INFO(VkPipelineVertexInputStateCreateInfo, PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO);
	const void *assembly = INFO(VkPipelineInputAssemblyStateCreateInfo,
				    PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
				    .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
	const void *raster = INFO(VkPipelineRasterizationStateCreateInfo,
				  PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
				  .rasterizerDiscardEnable = 1, .lineWidth = 1);
	VkPipeline pipeline;

	CHECK(vkCreateGraphicsPipelines(
		device, VK_NULL_HANDLE, 1,
		INFO(VkGraphicsPipelineCreateInfo, GRAPHICS_PIPELINE_CREATE_INFO, .stageCount = 1,
		     .pStages = &stage, .pVertexInputState = input, .pInputAssemblyState = assembly,
		     .pRasterizationState = raster, .layout = layout),
		NULL, &pipeline));
	vkCmdBeginRendering(commands, INFO(VkRenderingInfo, RENDERING_INFO,
					   .renderArea.extent = { 1, 1 }, .layerCount = 1));
	vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
	vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 0,
				NULL);
	vkCmdDraw(commands, 3, 1, 0, 0);
	vkCmdEndRendering(commands);
}

int main(int argc, char **argv)
{
	const VkBufferImageCopy corner = { .imageSubresource = { COLOUR, .layerCount = 1 },
					   .imageExtent = { 16, 16, 1 } };
	VkPhysicalDeviceVulkan12Features *halves =
		INFO(VkPhysicalDeviceVulkan12Features, PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
		     .shaderFloat16 = 1);
	const VkPhysicalDeviceFeatures features = { .shaderSampledImageArrayDynamicIndexing = 1,
						    .shaderResourceResidency = 1,
						    .sparseBinding = 1,
						    .sparseResidencyImage2D = 1 };
	VkDescriptorSetLayout set_layout;
	VkPipelineLayout layout;

	CHECK(argc - 3);
	more_features = INFO(VkPhysicalDeviceFeatures2, PHYSICAL_DEVICE_FEATURES_2, .pNext = halves,
			     .features = features);
	open_device();

	VkImage sparse = create_sparse_image();
	VkDescriptorSet set = describe(sparse, &set_layout);

	CHECK(vkCreatePipelineLayout(device,
				     INFO(VkPipelineLayoutCreateInfo, PIPELINE_LAYOUT_CREATE_INFO,
					  .setLayoutCount = 1, .pSetLayouts = &set_layout),
				     NULL, &layout));
	for (uint32_t i = 0; i < 256; i++)
		words[i] = i * 0x9e3779b1;
	vkCmdCopyBufferToImage(commands, buffer, sparse, GENERAL, 1, &corner);
	barrier();
	dispatch(layout, set, argv[1]);
	draw(layout, set, argv[2]);
	barrier();

	/* The stream outgrows its first buffer. */
	for (uint32_t i = 0; i < 1800; i++)
		vkCmdFillBuffer(commands, buffer, 4 * i, 4, i);
	read_image(sparse, COLOUR, 16);
	return 0;
}
