// SPDX-License-Identifier: MIT
/*
 * LLVM's own linkers give code for an address in this process, and may put stubs and absolute
 * addresses in it. This accepts only the relocations that hold wherever the model maps the code.
 */
#include "jit/link.h"

#include <elf.h>

#include "util/alloc.h"

#define ARM64_PAGE_LOG2 12

/* Each changes the word at `here` to refer to `there`. */
#ifdef __x86_64__
static bool relocate(uint32_t *word, unsigned type, int64_t here, int64_t there)
{
	*word = there - here;
	return type == R_X86_64_PC32;
}
#else
static bool relocate(uint32_t *word, unsigned type, int64_t here, int64_t there)
{
	static const unsigned by_size[] = {
		R_AARCH64_LDST8_ABS_LO12_NC,   R_AARCH64_LDST16_ABS_LO12_NC,
		R_AARCH64_LDST32_ABS_LO12_NC,  R_AARCH64_LDST64_ABS_LO12_NC,
		R_AARCH64_LDST128_ABS_LO12_NC,
	};
	uint32_t pages = (there >> ARM64_PAGE_LOG2) - (here >> ARM64_PAGE_LOG2);

	if (type == R_AARCH64_ADR_PREL_PG_HI21) {
		*word |= (pages & BIT_MASK(2)) << 29 | (pages >> 2 & BIT_MASK(19)) << 5;
		return true;
	}
	for (unsigned size_log2 = 0; size_log2 < ARRAY_SIZE(by_size); size_log2++) {
		if (type == by_size[size_log2] || type == R_AARCH64_ADD_ABS_LO12_NC) {
			*word |= (there & BIT_MASK(ARM64_PAGE_LOG2)) >> size_log2 << 10;
			return true;
		}
	}
	return false;
}
#endif

/* An entry of a section that is a table. The object need not be aligned. */
#define entry(type, object, section, index)                                                        \
	(*(type *)memcpy(&(type){ 0 }, (object) + (section)->sh_offset + (index) * sizeof(type),   \
			 sizeof(type)))

static bool apply(const uint8_t *object, const Elf64_Shdr *sections, const Elf64_Shdr *table,
		  uint8_t *code, struct error *error)
{
	const Elf64_Shdr *symbols = &sections[table->sh_link];

	for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Rela); i++) {
		Elf64_Rela rela = entry(Elf64_Rela, object, table, i);
		Elf64_Sym symbol = entry(Elf64_Sym, object, symbols, ELF64_R_SYM(rela.r_info));
		int64_t here = sections[table->sh_info].sh_addr + rela.r_offset;
		uint32_t word;

		if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= SHN_LORESERVE)
			return error_set(error, ERROR_UNSUPPORTED, "the code needs %s",
					 object + sections[symbols->sh_link].sh_offset +
						 symbol.st_name);
		memcpy(&word, code + here, sizeof(word));
		if (!relocate(&word, ELF64_R_TYPE(rela.r_info), here,
			      sections[symbol.st_shndx].sh_addr + symbol.st_value + rela.r_addend))
			return error_set(error, ERROR_UNSUPPORTED, "a relocation of type %u",
					 (unsigned)ELF64_R_TYPE(rela.r_info));
		memcpy(code + here, &word, sizeof(word));
	}
	return true;
}

uint8_t *link_object(const uint8_t *object, size_t *size_B, struct error *error)
{
	Elf64_Ehdr header;

	memcpy(&header, object, sizeof(header));

	Elf64_Shdr *sections = xcalloc(header.e_shnum, sizeof(*sections));
	Elf64_Shdr *end = mempcpy(sections, object + header.e_shoff, header.e_shnum * sizeof(*end));
	VEC(uint8_t) code = { 0 };

	/* .text comes first. */
	for (Elf64_Shdr *s = sections; s < end; s++) {
		if (s->sh_type != SHT_PROGBITS || !(s->sh_flags & SHF_ALLOC))
			continue;
		s->sh_addr = ALIGN_UP(code.count, MAX(s->sh_addralign, 1));
		vec_reserve(&code, s->sh_addr + s->sh_size);
		memset(code.items + code.count, 0, s->sh_addr - code.count);
		memcpy(code.items + s->sh_addr, object + s->sh_offset, s->sh_size);
		code.count = s->sh_addr + s->sh_size;
	}
	for (const Elf64_Shdr *s = sections; s < end && code.items; s++)
		if (s->sh_type == SHT_RELA && !apply(object, sections, s, code.items, error))
			vec_free(&code);
	free(sections);
	*size_B = code.count;
	return code.items;
}
