/* SPDX-License-Identifier: MIT */
/* A small asahi client for the tests of the shim and of vagx. Any failure fails the test. */
#pragma once

#include <sys/types.h>

#include "cmd/stream.h"
#include "util/test.h"

#define PROGRAM_LIMIT_S 300
#define PATIENCE_MS 60000
#define MOMENT_MS 50 /* long enough for what should not happen to show */

/* What a spinning job and its client share. */
struct spin_flags {
	volatile uint32_t released, started;
};

struct client {
	int fd;
	struct gpu_device device;
	struct gpu_vm vm;
	struct gpu_queue queue;
	struct cmd_pool data, usc;
	struct gpu_buffer *flag_buffer;
	struct spin_flags *flags;
	struct drm_asahi_cmd_compute spin, nothing;
};

void client_open(struct client *client);
void client_close(struct client *client);

/* The second maps the buffer's first page. */
uint32_t node_create_buffer(int fd, uint64_t size_B);
void *node_map_buffer(int fd, uint32_t handle);

bool pages_can_be_given_back(void);

void client_bind(const struct client *client, uint32_t handle, uint64_t address);
uint32_t client_syncobj(const struct client *client);

/* Gives 0 or an errno. `in` and `out` are syncobjs; `in` may be 0, and a point makes a timeline. */
int client_try_submit(const struct client *client, const struct drm_asahi_cmd_compute *command,
		      uint32_t in, uint32_t out, uint64_t out_point);

/* Both give the job's sync file. The second job is running, and ends once it is released. */
int client_submit(const struct client *client, const struct drm_asahi_cmd_compute *command,
		  int in_sync_file);
int client_spin(const struct client *client);

/* Gives a dma-buf of the flags. */
int client_export_flags(const struct client *client);
void client_bind_as_flags(const struct client *client, uint32_t handle);

/* Imports a dma-buf, binds it in place of the flags, and sees a job read and write it. */
void client_run_on_dma_buf(struct client *client, int dma_buf, struct spin_flags *mapped);

int syncobj_to_sync_file(const struct client *client, uint32_t syncobj);
int sync_file_status(int fd);

/* Polls until the fence signals, closes the file and gives its status. */
int sync_file_finish(int fd);

void dma_buf_attach_fence(int dma_buf, uint32_t access, int sync_file);

/* Gives the events that come within the time. */
short poll_for(int fd, short events, int timeout_ms);

void assert_exits_cleanly(pid_t child);

/* In a child process, a failed assertion must end it, not go on to the next test. */
pid_t fork_test_child(void);
