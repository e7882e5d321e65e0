// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <linux/dma-buf.h>

#include "asahi.h"

IGT_TEST_DESCRIPTION("Sharing buffers and their fences as dma-bufs.");

#define TAG 0x9710000u

static struct asahi *gpu;

static int attempt_export(struct drm_prime_handle *prime)
{
	return asahi_ioctl(gpu, PRIME_HANDLE_TO_FD, prime) ?: close(prime->fd);
}

static struct drm_prime_handle valid(void)
{
	return (struct drm_prime_handle){ .handle = asahi_gem_create(gpu, ASAHI_PAGE_B, 0) };
}

/* Takes over the dma-buf, and gives its first page's address. */
static uint64_t import_and_bind(struct asahi *file, int dma_buf)
{
	uint64_t va = asahi_reserve(file, 1);

	asahi_bind(file, asahi_import(file, dma_buf), 0, 1, va, ASAHI_READ_WRITE);
	close(dma_buf);
	return va;
}

/* How Mesa does implicit sync: the writer's fence travels on the dma-buf. */
static void test_fence(void)
{
	struct asahi *reader = asahi_open();
	struct asahi_bo bo = asahi_bo_bound(gpu, 1);
	struct asahi_cell release = asahi_cell(gpu, 0), result = asahi_cell(reader, 0);
	struct asahi_job write = asahi_job(gpu), read = asahi_job(reader);
	struct dma_buf_import_sync_file attach = { .flags = DMA_BUF_SYNC_WRITE };
	struct dma_buf_export_sync_file extract = { .flags = DMA_BUF_SYNC_READ };
	uint32_t written = asahi_syncobj(reader, 0);
	int dma_buf = asahi_export(gpu, bo.handle);

	asahi_job_add(&write, asahi_spin(gpu, release));
	asahi_job_add_after(&write, asahi_store(gpu, ASAHI_COMPUTE, bo.va, TAG), 0, 1);
	asahi_job_submit(&write);
	igt_assert_eq(drmSyncobjExportSyncFile(gpu->fd, write.done, &attach.fd), 0);
	igt_assert_eq(drmIoctl(dma_buf, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &attach), 0);
	igt_assert_eq(drmIoctl(dma_buf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &extract), 0);
	igt_assert_eq(drmSyncobjImportSyncFile(reader->fd, written, extract.fd), 0);
	igt_assert(asahi_sync_is_busy(reader, written, 0));

	asahi_job_wait_for(&read, written, 0);
	asahi_job_add(&read, asahi_copy(reader, ASAHI_COMPUTE, result.va,
					import_and_bind(reader, dma_buf)));
	asahi_job_submit(&read);
	*release.word = 1;
	asahi_job_wait(&read);
	igt_assert_eq_u32(*result.word, TAG);
	close(attach.fd);
	close(extract.fd);
	asahi_close(reader);
}

int igt_main()
{
	igt_fixture()
		gpu = asahi_open();

	igt_describe("Importing a file's own export gives the handle that it already has.");
	igt_subtest("self-import") {
		uint32_t handle = valid().handle;
		int dma_buf = asahi_export(gpu, handle);

		igt_assert_eq_u32(asahi_import(gpu, dma_buf), handle);
		close(dma_buf);
	}

	igt_describe("Seeking to a dma-buf's end gives its size, in whole pages.");
	igt_subtest("size") {
		int dma_buf = asahi_export(gpu, asahi_gem_create(gpu, 2 * ASAHI_PAGE_B + 1, 0));

		igt_assert_eq_u64(lseek(dma_buf, 0, SEEK_END), 3 * ASAHI_PAGE_B);
		close(dma_buf);
	}

	igt_describe("A mapping of the dma-buf itself shows what the GPU wrote.");
	igt_subtest("mmap") {
		struct asahi_bo bo = asahi_bo_bound(gpu, 1);
		int dma_buf = asahi_export(gpu, bo.handle);
		uint32_t *words = mmap(NULL, bo.size_B, PROT_READ, MAP_SHARED, dma_buf, 0);

		igt_assert(words != MAP_FAILED);
		asahi_gpu_write(gpu, bo.va, TAG);
		igt_assert_eq_u32(words[0], TAG);
		munmap(words, bo.size_B);
		close(dma_buf);
	}

	igt_describe("One file's job reads what another file's job wrote to a shared buffer.");
	igt_subtest("between-files") {
		struct asahi *other = asahi_open();
		struct asahi_bo bo = asahi_bo_bound(gpu, 1);

		asahi_gpu_write(other, import_and_bind(other, asahi_export(gpu, bo.handle)), TAG);
		igt_assert_eq_u32(asahi_gpu_read(gpu, bo.va), TAG);
		asahi_close(other);
	}

	igt_describe(
		"A child process opens the device, imports a buffer and writes it with the GPU.");
	igt_subtest("between-processes") {
		struct asahi_bo bo = asahi_bo_bound(gpu, 1);
		int dma_buf = asahi_export(gpu, bo.handle);

		asahi_require_streams(gpu);
		igt_fork(child, 1) {
			struct asahi *own = asahi_open();

			asahi_gpu_write(own, import_and_bind(own, dma_buf), TAG);
		}
		igt_waitchildren();
		igt_assert_eq_u32(bo.words[0], TAG);
		close(dma_buf);
	}

	igt_describe("A dma-buf alone keeps the contents, after its exporter's file is closed.");
	igt_subtest("outlives-exporter") {
		struct asahi *other = asahi_open();
		struct asahi_bo bo = asahi_bo_tagged(other, 1, TAG);
		int dma_buf = asahi_export(other, bo.handle);

		munmap(bo.words, bo.size_B);
		asahi_close(other);
		igt_assert_eq_u32(asahi_gpu_read(gpu, import_and_bind(gpu, dma_buf)), TAG);
	}

	igt_describe("GEM_CLOSE in one file leaves another file's mapping of the buffer.");
	igt_subtest("close-spares-importer") {
		struct asahi *other = asahi_open();
		struct asahi_bo bo = asahi_bo_tagged(gpu, 1, TAG);
		uint64_t va = import_and_bind(other, asahi_export(gpu, bo.handle));

		asahi_gem_close(gpu, bo.handle);
		igt_assert_eq_u32(asahi_gpu_read(other, va), TAG);
		asahi_close(other);
	}

	igt_describe("A job's fence, attached to a dma-buf, holds back another file's job.");
	igt_subtest("fence")
		test_fence();

	igt_describe("A VM_PRIVATE buffer cannot be exported.");
	igt_subtest("bad-export-private")
		asahi_assert_refused(attempt_export, valid(), handle,
				     asahi_gem_create(gpu, ASAHI_PAGE_B, DRM_ASAHI_GEM_VM_PRIVATE),
				     EINVAL);

	igt_describe("The handle to export must exist.");
	igt_subtest("bad-export-handle")
		asahi_assert_refused(attempt_export, valid(), handle, ASAHI_UNKNOWN_ID, ENOENT);

	igt_describe("A descriptor that is no dma-buf cannot be imported.");
	igt_subtest("bad-import") {
		struct drm_prime_handle prime = { .fd = open("/dev/null", O_RDONLY) };

		igt_assert_eq(asahi_ioctl(gpu, PRIME_FD_TO_HANDLE, &prime), EINVAL);
		close(prime.fd);
	}

	igt_describe("A dma-buf cannot be written as a file.");
	igt_subtest("bad-write") {
		struct asahi_bo bo = asahi_bo_tagged(gpu, 1, TAG);
		int dma_buf = asahi_export(gpu, bo.handle);
		const uint32_t word = 0;

		igt_assert_eq(write(dma_buf, &word, sizeof(word)), -1);
		igt_assert_eq(pwrite(dma_buf, &word, sizeof(word), 0), -1);
		igt_assert_eq_u32(bo.words[0], TAG);
		close(dma_buf);
	}

	igt_fixture()
		asahi_close(gpu);
}
