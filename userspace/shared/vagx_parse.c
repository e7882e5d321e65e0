// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The checks of SUBMIT, and the parser of its command buffer. */
#include "vagx_validate.h"

#define MAX_DIMENSION_PX	16384
#define MAX_LAYERS		2048
#define ATTACHMENT_LINE_SIZE	128ULL
#define MAX_U32			0xffffffffULL

#define RENDER_FLAGS (DRM_ASAHI_RENDER_VERTEX_SCRATCH | \
		      DRM_ASAHI_RENDER_PROCESS_EMPTY_TILES | \
		      DRM_ASAHI_RENDER_NO_VERTEX_CLUSTERING | \
		      DRM_ASAHI_RENDER_DBIAS_IS_INT)

struct parser {
	struct vagx_command *command; /* the next to fill */
	__u16 seen[VAGX_RINGS];
	vagx_find_object_fn *find_object;
	void *context;
};

int vagx_check_submit(const struct drm_asahi_submit *args, bool queue_found)
{
	__u64 syncs = (__u64)args->in_sync_count + args->out_sync_count;

	if (args->flags || args->pad)
		return -EINVAL;
	if (!queue_found)
		return -ENOENT;
	if (syncs * sizeof(struct drm_asahi_sync) > VAGX_MAX_ARRAY_SIZE ||
	    args->cmdbuf_size > VAGX_MAX_ARRAY_SIZE)
		return -ENOMEM;
	return 0;
}

int vagx_check_sync(const struct drm_asahi_sync *sync)
{
	switch (sync->sync_type) {
	case DRM_ASAHI_SYNC_SYNCOBJ:
		return sync->timeline_value ? -EINVAL : 0;
	case DRM_ASAHI_SYNC_TIMELINE_SYNCOBJ:
		return 0;
	default:
		return -EINVAL;
	}
}

static int parse_stamp(struct parser *parser, enum vagx_stamp which,
		       const struct drm_asahi_timestamp *stamp)
{
	__u64 end = (__u64)stamp->offset + sizeof(__u64), size;
	void *object;

	if (!stamp->handle)
		return 0;

	object = parser->find_object(parser->context, stamp->handle, &size);
	if (!object)
		return -ENOENT;
	if (end > MAX_U32)
		return -EINVAL;
	if (end > size)
		return -ERANGE;

	parser->command->stamps[which].object = object;
	parser->command->stamps[which].offset = stamp->offset;
	return 0;
}

static bool valid_utile(__u8 width, __u8 height)
{
	return (width == 32 && (height == 32 || height == 16)) ||
	       (width == 16 && height == 16);
}

static int parse_render(struct parser *parser)
{
	const struct drm_asahi_cmd_render *cmd = &parser->command->payload.render;
	int err;

	if (cmd->flags & ~RENDER_FLAGS)
		return -EINVAL;
	if (!cmd->width_px || cmd->width_px > MAX_DIMENSION_PX)
		return -EINVAL;
	if (!cmd->height_px || cmd->height_px > MAX_DIMENSION_PX)
		return -EINVAL;

	err = parse_stamp(parser, VAGX_STAMP_START, &cmd->ts_vtx.start) ?:
	      parse_stamp(parser, VAGX_STAMP_VERTEX_END, &cmd->ts_vtx.end) ?:
	      parse_stamp(parser, VAGX_STAMP_FRAGMENT_START, &cmd->ts_frag.start) ?:
	      parse_stamp(parser, VAGX_STAMP_END, &cmd->ts_frag.end);
	if (err)
		return err;

	if (!cmd->layers || cmd->layers > MAX_LAYERS)
		return -EINVAL;
	if (!valid_utile(cmd->utile_width_px, cmd->utile_height_px))
		return -EINVAL;
	if (cmd->samples != 1 && cmd->samples != 2 && cmd->samples != 4)
		return -EINVAL;
	return 0;
}

static int parse_compute(struct parser *parser)
{
	const struct drm_asahi_cmd_compute *cmd = &parser->command->payload.compute;

	if (cmd->flags)
		return -EINVAL;

	return parse_stamp(parser, VAGX_STAMP_START, &cmd->ts.start) ?:
	       parse_stamp(parser, VAGX_STAMP_END, &cmd->ts.end);
}

/*
 * The real driver parses what follows a payload's last known field as the next
 * header, which fails if it is zero. We refuse every such tail.
 */
static int parse_work(struct parser *parser, enum vagx_ring ring,
		      const struct drm_asahi_cmd_header *header, const void *payload)
{
	struct vagx_command *command = parser->command;
	bool render = ring == VAGX_RING_RENDER;
	int err;

	if (header->size > (render ? sizeof(command->payload.render) :
				     sizeof(command->payload.compute)))
		return -EINVAL;

	command->ring = ring;
	command->barrier[VAGX_RING_RENDER] = header->vdm_barrier;
	command->barrier[VAGX_RING_COMPUTE] = header->cdm_barrier;
	memcpy(&command->payload, payload, header->size);

	err = render ? parse_render(parser) : parse_compute(parser);
	parser->command++;
	parser->seen[ring]++;
	return err;
}

static int check_attachment_barrier(__u16 barrier, __u16 seen)
{
	if (barrier == DRM_ASAHI_BARRIER_NONE)
		return 0;
	if (seen)
		return -EINVAL;

	vagx_note_reliance("a barrier on an attachment command");
	return 0;
}

/* Attachments are hints for the firmware, so they are checked and dropped. */
static int check_attachments(const struct parser *parser,
			     const struct drm_asahi_cmd_header *header,
			     const __u8 *payload)
{
	struct drm_asahi_attachment attachment;

	if (header->size % sizeof(attachment))
		return -EINVAL;
	if (header->size / sizeof(attachment) > VAGX_MAX_ATTACHMENTS)
		return -EINVAL;

	for (size_t at = 0; at < header->size; at += sizeof(attachment)) {
		memcpy(&attachment, payload + at, sizeof(attachment));
		if (attachment.flags || attachment.pad)
			return -EINVAL;
		if (attachment.size > MAX_U32 * ATTACHMENT_LINE_SIZE)
			return -EINVAL;
	}

	return check_attachment_barrier(header->vdm_barrier, parser->seen[VAGX_RING_RENDER]) ?:
	       check_attachment_barrier(header->cdm_barrier, parser->seen[VAGX_RING_COMPUTE]);
}

static bool valid_barrier(__u16 barrier, __u16 seen)
{
	return barrier == DRM_ASAHI_BARRIER_NONE || barrier <= seen;
}

static int parse_command(struct parser *parser,
			 const struct drm_asahi_cmd_header *header, const void *payload)
{
	if (!valid_barrier(header->vdm_barrier, parser->seen[VAGX_RING_RENDER]))
		return -EINVAL;
	if (!valid_barrier(header->cdm_barrier, parser->seen[VAGX_RING_COMPUTE]))
		return -EINVAL;

	switch (header->cmd_type) {
	case DRM_ASAHI_CMD_RENDER:
		return parse_work(parser, VAGX_RING_RENDER, header, payload);
	case DRM_ASAHI_CMD_COMPUTE:
		return parse_work(parser, VAGX_RING_COMPUTE, header, payload);
	case DRM_ASAHI_SET_VERTEX_ATTACHMENTS:
	case DRM_ASAHI_SET_FRAGMENT_ATTACHMENTS:
	case DRM_ASAHI_SET_COMPUTE_ATTACHMENTS:
		return check_attachments(parser, header, payload);
	default:
		return -EINVAL;
	}
}

int vagx_count_commands(const void *buffer, __u32 size)
{
	struct drm_asahi_cmd_header header;
	int count = 0;

	for (size_t at = 0; at < size; at += sizeof(header) + header.size) {
		if (size - at < sizeof(header))
			return -EINVAL;

		memcpy(&header, (const __u8 *)buffer + at, sizeof(header));
		if (header.cmd_type == DRM_ASAHI_CMD_RENDER ||
		    header.cmd_type == DRM_ASAHI_CMD_COMPUTE)
			count++;
	}

	return count && count <= VAGX_MAX_COMMANDS ? count : -EINVAL;
}

int vagx_parse_commands(const void *buffer, __u32 size,
			struct vagx_command *commands,
			vagx_find_object_fn *find_object, void *context)
{
	struct parser parser = {
		.command = commands,
		.find_object = find_object,
		.context = context,
	};
	struct drm_asahi_cmd_header header;
	const __u8 *bytes = buffer;

	for (size_t at = 0; at < size; at += header.size) {
		int err;

		memcpy(&header, bytes + at, sizeof(header));
		at += sizeof(header);
		if (header.size > size - at)
			return -EINVAL;

		err = parse_command(&parser, &header, bytes + at);
		if (err)
			return err;
	}
	return 0;
}
