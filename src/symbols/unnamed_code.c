/* What can be said of code that has no symbol: where its function starts, or what it jumps to. */
#include <dwarf.h>
#include <endian.h>
#include <limits.h>

#include "base/text.h"
#include "symbols/elf_file.h"

enum {
	UNWIND_HEADER_SIZE = 12,
	UNWIND_ROW_SIZE = 8,
};

/* .eh_frame_hdr is an index sorted by address. Every linker writes it in this one encoding. */
static const Elf_Data *unwind_index(const struct elf_file *file, uint64_t *address)
{
	static const uint8_t encoding[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					    DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	GElf_Phdr segment;

	for (size_t i = 0; elf_file_segment_at(file, i, &segment); i++) {
		const Elf_Data *data;

		if (segment.p_type != PT_GNU_EH_FRAME || segment.p_filesz < UNWIND_HEADER_SIZE)
			continue;
		data = file->lib->elf_getdata_rawchunk(file->elf, (int64_t)segment.p_offset,
						       segment.p_filesz, ELF_T_BYTE);
		*address = segment.p_vaddr;
		return data && !memcmp(data->d_buf, encoding, sizeof(encoding)) ? data : NULL;
	}
	return NULL;
}

ranges unwind_ranges(struct arena *arena, const struct elf_file *file)
{
	uint64_t base = 0;
	const Elf_Data *index = unwind_index(file, &base);
	ranges functions = { 0 };
	const uint8_t *bytes;

	if (!index)
		return functions;
	bytes = index->d_buf;
	functions.room = MIN(elf_file_word(file, bytes + 8),
			     (index->d_size - UNWIND_HEADER_SIZE) / UNWIND_ROW_SIZE);
	functions.at = arena_reserve(arena, functions.room * sizeof(*functions.at));
	for (size_t i = 0; i < functions.room; i++) {
		const uint8_t *row = bytes + UNWIND_HEADER_SIZE + i * UNWIND_ROW_SIZE;
		uint64_t start = base + (uint64_t)(int32_t)elf_file_word(file, row);

		if (i)
			functions.at[i - 1].end = start;
		functions.at[functions.count++] =
			(struct range){ .start = start, .end = UINT64_MAX };
	}
	return functions;
}

/*
 * A stub jumps through a slot, and the relocation that fills the slot names the function. The slot
 * is read from the stub's own instructions: the order of stubs differs from linker to linker.
 */
struct stub_code {
	const uint8_t *bytes;
	size_t size;
	uint64_t address;
};

static uint32_t little_word(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return le32toh(word);
}

/* jmp *slot(%rip), perhaps after endbr64, a bnd prefix, or mold's mov $index,%r11d. */
static bool x86_stub(struct stub_code code, size_t at, size_t size, struct stub *stub,
		     uint64_t *slot)
{
	size_t start = at - at % size, jump = start;

	if (start + size > code.size)
		return false;
	if (size > 8 && !memcmp(code.bytes + jump, "\xf3\x0f\x1e\xfa", 4))
		jump += 4;
	if (size > 8 && !memcmp(code.bytes + jump, "\x41\xbb", 2))
		jump += 6;
	else if (code.bytes[jump] == 0xf2)
		jump++;
	if (memcmp(code.bytes + jump, "\xff\x25", 2) != 0)
		return false;
	stub->start = code.address + start;
	*slot = code.address + jump + 6 + (uint64_t)(int32_t)little_word(code.bytes + jump + 2);
	return true;
}

static bool is_adrp_x16(uint32_t instruction)
{
	return (instruction & 0x9f00001f) == 0x90000010;
}

/* adrp x16, page; ldr x17, [x16, offset]; and up to three more instructions. */
static bool arm64_stub(struct stub_code code, size_t at, struct stub *stub, uint64_t *slot)
{
	size_t start = at - at % 4;
	uint32_t adrp, load;
	int64_t pages;

	while (start + 4 <= code.size && start && at - start < 16 &&
	       !is_adrp_x16(little_word(code.bytes + start)))
		start -= 4;
	if (start + 8 > code.size)
		return false;
	adrp = little_word(code.bytes + start);
	load = little_word(code.bytes + start + 4);
	if (!is_adrp_x16(adrp) || (load & 0xffc003ff) != 0xf9400211)
		return false;
	pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
	if (pages >> 20)
		pages -= 1 << 21;
	stub->start = code.address + start;
	*slot = (stub->start & ~(uint64_t)0xfff) + (uint64_t)(pages * 4096) +
		(uint64_t)(load >> 10 & 0xfff) * 8;
	return true;
}

static const char *symbol_name(const struct elf_file *file, size_t table, size_t index)
{
	struct section section;
	Elf_Data *symbols;
	GElf_Sym symbol;

	if (!elf_file_section_at(file, table, &section) || index > INT_MAX)
		return NULL;
	symbols = elf_file_contents(file, &section);
	if (!symbols || !file->lib->gelf_getsym(symbols, (int)index, &symbol))
		return NULL;
	return file->lib->elf_strptr(file->elf, section.header.sh_link, symbol.st_name);
}

static bool read_target_in(const struct elf_file *file, const char *name, uint64_t slot,
			   struct stub *stub)
{
	struct section section;
	GElf_Rela relocation;
	Elf_Data *data;

	if (!elf_file_section_named(file, name, &section))
		return false;
	data = elf_file_contents(file, &section);
	for (int i = 0; data && file->lib->gelf_getrela(data, i, &relocation); i++) {
		size_t symbol = GELF_R_SYM(relocation.r_info);

		if (relocation.r_offset != slot)
			continue;
		stub->resolver = (uint64_t)relocation.r_addend;
		stub->target = symbol ? symbol_name(file, section.header.sh_link, symbol) : NULL;
		return !symbol || stub->target;
	}
	return false;
}

static bool find_slot(const struct elf_file *file, const char *name, uint64_t address,
		      struct stub *stub, uint64_t *slot)
{
	struct section section;
	struct stub_code code;
	const Elf_Data *data;
	size_t at;

	if (!elf_file_section_named(file, name, &section) ||
	    address - section.header.sh_addr >= section.header.sh_size)
		return false;
	data = elf_file_contents(file, &section);
	if (!data)
		return false;
	code = (struct stub_code){ .bytes = data->d_buf,
				   .size = data->d_size,
				   .address = section.header.sh_addr };
	at = address - code.address;
	if (file->header.e_machine == EM_AARCH64)
		return arm64_stub(code, at, stub, slot);
	if (file->header.e_machine != EM_X86_64)
		return false;
	/* Stubs that are never bound lazily take 8 bytes, and a static program does not say so. */
	if (code.size >= 8 && !memcmp(code.bytes, "\xff\x25", 2) &&
	    !memcmp(code.bytes + 6, "\x66\x90", 2))
		return x86_stub(code, at, 8, stub, slot);
	return x86_stub(code, at, 16, stub, slot);
}

bool find_stub(const struct elf_file *file, uint64_t address, struct stub *stub)
{
	static const char *const tables[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	uint64_t slot;

	for (size_t i = 0; i < LENGTH(tables); i++)
		if (find_slot(file, tables[i], address, stub, &slot))
			return read_target_in(file, ".rela.plt", slot, stub) ||
			       read_target_in(file, ".rela.dyn", slot, stub);
	return false;
}
