/* SPDX-License-Identifier: MIT */
/*
 * Runs a submit on the model, up to any of its events. Each run starts from the recorded memory, so
 * none costs more than one submit.
 */
#pragma once

#include "model/observer.h"
#include "query/query.h"
#include "query/replay/memory.h"
#include "streams/streams.h"

/* "3.2.17": a submit, one of its commands, and a draw or launch of that. Each counts from 1. */
struct event_id {
	uint32_t submit;
	uint32_t command, work; /* 0 for all of the one before */
};

static inline int event_id_compare(struct event_id a, struct event_id b)
{
	return COMPARE(a.submit, b.submit)           ?:
		       COMPARE(a.command, b.command) ?:
						       COMPARE(a.work, b.work);
}

static inline bool event_id_is_within(struct event_id id, struct event_id outer)
{
	return id.submit == outer.submit && (!outer.command || id.command == outer.command) &&
	       (!outer.work || id.work == outer.work);
}

/* A block of a control stream, as it ran. Its serial is its place among its command's, from 1. */
struct survey_block {
	uint64_t address;
	uint32_t records; /* a bit for each that a State block or a PPP update sets */
	uint8_t type;     /* an enum stream_block */
	bool is_in_call;
};

/* A draw or a launch. */
struct survey_work {
	uint32_t serial;
	struct event_totals totals;
	struct stream_path path;
	union {
		struct {
			struct g13_cdm_size grid, local;
			bool counts_groups;
		} launch;
		struct {
			uint32_t count, instances, start;
			uint64_t indices; /* the address of the first, or 0 */
			uint8_t index_B, primitive, pass_type;
			bool is_rasterised;
		} draw;
	};
};

struct survey_command {
	bool is_render;
	union vagx_payload payload;
	size_t start_B, end_B; /* in the submit's commands */
	struct event_totals totals;
	bool stopped_in_stream; /* it faulted at the last of its blocks */
	VEC(struct survey_block) blocks;
	VEC(struct survey_work) works;
};

struct survey_problem {
	struct event_id event;
	uint64_t count;
	const char *advice; /* of a finding */
	struct model_fault fault;
};

/* What one run of a whole submit showed, under the checker. */
struct survey {
	VEC(struct survey_command) commands;
	VEC(struct survey_problem) problems; /* in order */
	size_t size_B;
	bool is_estimated;
};

/* The number of the draw or launch whose block has this serial, or 0. */
uint32_t survey_find_work(const struct survey_command *command, uint64_t serial);

/* An event that exists. It holds until another submit of the capture is located. */
struct place {
	struct event_id id;
	struct timeline_submit *submit;
	const struct survey_command *command; /* NULL for a submit */
	const struct survey_work *work;       /* NULL for a submit or a command */
};

/* The serial of the block that a place's waves have as their site. Tile programs have 0. */
static inline uint64_t place_serial(const struct place *place)
{
	return place->work ? place->work->serial : 0;
}

enum moment {
	MOMENT_AFTER,
	MOMENT_BEFORE,
	MOMENT_RECORDED, /* as the recording device left it, after the whole submit */
};

struct run {
	enum moment moment;
	bool stores_depth; /* the place's render stores even what it would discard */
	struct observer
		*observer; /* optional. Without it, a run that was just made is not repeated */
	bool observes_all; /* the observer gets every command, and not only the place's */
};

struct replayer {
	struct timeline timeline;
	struct submit_memory memory;
	struct query_settings settings;
	const struct query_request *request; /* the one being answered */

	struct model *model;
	struct observer *checker;
	struct drm_asahi_params_global chip; /* of the submit that `memory` is of */
	size_t surveys_B;

	/* What `memory` holds, unless the submit is 0. */
	struct event_id held_event;
	struct run held_run;
};

/* Close it even if this fails. */
bool replayer_open(struct replayer *replayer, const char *path, struct query_settings settings,
		   struct error *error);
void replayer_close(struct replayer *replayer);

/* False if the request is cancelled. */
bool replayer_poll(const struct replayer *replayer, struct error *error);

/* Reads on, until there are so many submits, the file ends or a deadline that is not 0 passes. */
bool replayer_read(struct replayer *replayer, uint64_t submits, uint64_t deadline_ns,
		   struct error *error);

/* Finds an event. The first time for each submit, that takes a survey. */
bool replayer_locate(struct replayer *replayer, struct event_id id, struct place *place,
		     struct error *error);

/* Gives the events of a located submit their estimated times, unless it fails on the model. */
bool survey_estimate(struct replayer *replayer, struct timeline_submit *submit,
		     struct error *error);

/* Moves to the next event, with children after their parent. Past the last, the submit is 0. */
bool replayer_next(struct replayer *replayer, struct event_id *id, struct error *error);

/* Brings `memory` to the place. A command's fault is no failure here: the survey has it. */
bool replayer_run(struct replayer *replayer, const struct place *place, struct run run,
		  struct error *error);

/* For an observer that has seen enough: ends the run, and leaves `memory` at no event. */
_Noreturn void replayer_stop(struct worker *worker);

/* For an observer, in an event that is marked "first": the rest of the command takes one thread. */
void replayer_keep_order(struct worker *worker);

/* Of the place's command, or of all its submit's, in the memory that is held. */
struct decode_request replayer_for_decoder(struct replayer *replayer, const struct place *place);

/* The rest are for the files of this folder. */

/* Finds a submit's render and compute commands, without running them. Free the list. */
struct survey survey_list_commands(const struct timeline_submit *submit);
bool survey_submit(struct replayer *replayer, struct timeline_submit *submit, struct error *error);
void surveys_free(struct replayer *replayer);

/* Makes `memory` that of a submit at a time, and so at no event. */
void replayer_reset(struct replayer *replayer, const struct timeline_submit *submit, uint32_t time);

/* Notes that all of the submit has run since the reset. */
void replayer_hold_submit(struct replayer *replayer, const struct timeline_submit *submit);

/* `job` has its command, and may have observers and a limit of blocks. */
bool replayer_run_job(struct replayer *replayer, const struct timeline_submit *submit,
		      struct model_job job, struct model_fault *fault, struct error *error);
