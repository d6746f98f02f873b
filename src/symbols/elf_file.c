#include "symbols/elf_file.h"

#include <endian.h>
#include <limits.h>
#include <link.h>
#include <sys/auxv.h>

#include "base/text.h"

enum {
	LARGEST_NOTES = 1 << 20,
	LONGEST_BUILD_ID = 64
};

static void close_file(void *state)
{
	const struct elf_file *file = state;

	file->lib->elf_end(file->elf);
}

static struct elf_file *new_file(struct arena *arena, const struct elfutils *lib, int fd)
{
	struct elf_file *file = NEW(arena, struct elf_file);

	file->lib = lib;
	file->fd = fd;
	if (fd >= 0)
		fstat(fd, &file->status);
	arena_defer(arena, close_file, file);
	return file;
}

static struct elf_file *checked(struct elf_file *file)
{
	return file->elf && file->lib->gelf_getehdr(file->elf, &file->header) ? file : NULL;
}

struct elf_file *elf_file_read(struct arena *arena, const struct elfutils *lib, int fd)
{
	struct elf_file *file = new_file(arena, lib, fd);

	file->elf = lib->elf_begin(fd, ELF_C_READ, NULL);
	return checked(file);
}

struct elf_file *elf_file_map(struct arena *arena, const struct elfutils *lib, int fd)
{
	struct elf_file *file = new_file(arena, lib, fd);

	file->elf = lib->elf_begin(fd, ELF_C_READ_MMAP, NULL);
	return checked(file);
}

/* The kernel maps the whole file, which ends with its section headers. */
struct elf_file *elf_file_of_vdso(struct arena *arena, const struct elfutils *lib)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	struct elf_file *file = new_file(arena, lib, -1);
	size_t size;

	if (!image)
		return NULL;
	size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
	file->elf = lib->elf_memory(arena_copy(arena, image, size), size);
	return checked(file);
}

bool elf_file_next_section(const struct elf_file *file, struct section *section)
{
	section->handle = file->lib->elf_nextscn(file->elf, section->handle);
	return section->handle && file->lib->gelf_getshdr(section->handle, &section->header);
}

bool elf_file_section_at(const struct elf_file *file, size_t index, struct section *section)
{
	section->handle = file->lib->elf_getscn(file->elf, index);
	return section->handle && file->lib->gelf_getshdr(section->handle, &section->header);
}

bool elf_file_section_named(const struct elf_file *file, const char *name, struct section *section)
{
	size_t names;

	if (file->lib->elf_getshdrstrndx(file->elf, &names))
		return false;
	*section = (struct section){ 0 };
	while (elf_file_next_section(file, section))
		if (section->header.sh_type != SHT_NOBITS &&
		    same(name, file->lib->elf_strptr(file->elf, names, section->header.sh_name)))
			return true;
	return false;
}

bool elf_file_section_of_type(const struct elf_file *file, unsigned type, struct section *section)
{
	*section = (struct section){ 0 };
	while (elf_file_next_section(file, section))
		if (section->header.sh_type == type)
			return true;
	return false;
}

Elf_Data *elf_file_contents(const struct elf_file *file, const struct section *section)
{
	Elf_Data *data = file->lib->elf_getdata(section->handle, NULL);

	return data && data->d_buf ? data : NULL;
}

bool elf_file_segment_at(const struct elf_file *file, size_t index, GElf_Phdr *segment)
{
	size_t count;

	return !file->lib->elf_getphdrnum(file->elf, &count) && index < MIN(count, INT_MAX) &&
	       file->lib->gelf_getphdr(file->elf, (int)index, segment);
}

static const char *build_id_in(struct arena *arena, const struct elf_file *file, Elf_Data *notes)
{
	size_t next = 0, name_at, id_at;
	GElf_Nhdr note;

	if (!notes)
		return NULL;
	while ((next = file->lib->gelf_getnote(notes, next, &note, &name_at, &id_at))) {
		const uint8_t *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name_at, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)) && note.n_descsz &&
		    note.n_descsz <= LONGEST_BUILD_ID)
			return hexadecimal(arena, bytes + id_at, note.n_descsz);
	}
	return NULL;
}

/* A program may have lost its section headers, and a debug file's segments may point anywhere. */
const char *elf_file_build_id(struct arena *arena, const struct elf_file *file)
{
	struct section section = { 0 };
	const char *id = NULL;
	GElf_Phdr segment;

	while (!id && elf_file_next_section(file, &section))
		if (section.header.sh_type == SHT_NOTE && section.header.sh_size <= LARGEST_NOTES)
			id = build_id_in(arena, file, elf_file_contents(file, &section));
	for (size_t i = 0; !id && elf_file_segment_at(file, i, &segment); i++)
		if (segment.p_type == PT_NOTE && segment.p_filesz <= LARGEST_NOTES)
			id = build_id_in(arena, file,
					 file->lib->elf_getdata_rawchunk(
						 file->elf, (int64_t)segment.p_offset,
						 segment.p_filesz,
						 segment.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
	return id;
}

const char *elf_build_id_of(struct symbols *symbols, struct arena *arena, int fd)
{
	const struct elfutils *lib = load_libelf(symbols);
	struct arena *holder = arena_child(arena);
	const struct elf_file *file = lib ? elf_file_read(holder, lib, fd) : NULL;
	const char *id = file ? elf_file_build_id(arena, file) : NULL;

	arena_free(holder);
	return id;
}

uint32_t elf_file_word(const struct elf_file *file, const void *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return file->header.e_ident[EI_DATA] == ELFDATA2MSB ? be32toh(word) : le32toh(word);
}
