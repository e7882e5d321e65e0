// SPDX-License-Identifier: MIT
/*
 * Takes the input as a submit and its memory, and decodes it. The input is a series of pieces. The
 * first holds the commands, and its address is usc_exec_base. The others map the pages they are in.
 */
#include "decode/decode.h"

#include "fuzz.h"

#define PAGE_B 16384
#define MAX_PAGES 32
#define MAX_LINES 2000

struct __attribute__((packed)) piece {
	uint64_t address;
	uint16_t size_B;
};

static struct page {
	uint64_t number;
	uint8_t bytes[PAGE_B];
} pages[MAX_PAGES];
static unsigned page_count;

static struct page *find_page(uint64_t address)
{
	for (unsigned i = 0; i < page_count; i++) {
		if (pages[i].number == address / PAGE_B)
			return &pages[i];
	}
	return NULL;
}

static size_t read_pages(void *context UNUSED, uint64_t address, void *to, size_t size_B)
{
	const struct page *page = find_page(address);

	size_B = page ? MIN(size_B, PAGE_B - address % PAGE_B) : 0;
	if (page)
		memcpy(to, page->bytes + address % PAGE_B, size_B);
	return size_B;
}

static void place(uint64_t address, const uint8_t *bytes, size_t size_B)
{
	struct page *page = find_page(address);

	if (!page && page_count < MAX_PAGES) {
		page = memset(&pages[page_count++], 0, sizeof(*page));
		page->number = address / PAGE_B;
	}
	if (page)
		memcpy(page->bytes + address % PAGE_B, bytes,
		       MIN(size_B, PAGE_B - address % PAGE_B));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_B)
{
	struct decode_request request = { .memory.read = read_pages, .max_lines = MAX_LINES };
	struct g13_pbe_packed targets[DECODE_MAX_TARGETS];
	struct uapi_command command;
	struct piece piece;
	unsigned lines = 0;

	page_count = 0;
	for (size_t at = 0; size_B - at >= sizeof(piece); at += piece.size_B) {
		memcpy(&piece, data + at, sizeof(piece));
		at += sizeof(piece);
		piece.size_B = MIN(piece.size_B, size_B - at);
		if (request.commands) {
			place(piece.address, data + at, piece.size_B);
			continue;
		}
		request.commands = memcpy(xcalloc(1, piece.size_B), data + at, piece.size_B);
		request.size_B = piece.size_B;
		request.usc_exec_base = piece.address;
	}

	char *text = decode_submit_text(&request);

	for (const char *c = text; *c; c++)
		lines += *c == '\n';
	fuzz_require(lines <= MAX_LINES + 1 && (lines || !request.size_B));
	for (size_t at_B = 0; uapi_command_next(request.commands, request.size_B, &at_B, &command);)
		fuzz_require(decode_targets(&request, &command.work.render, targets) <=
			     DECODE_MAX_TARGETS);
	free(text);
	free((void *)request.commands);
	return 0;
}
