/*
 * Prints as JSON the layers that a path gives as a drop-in, for generate.py. It is how the build
 * reads any format but the kernel's, with the same importers as the program.
 */
#include <errno.h>
#include <stdio.h>

#include "base/file.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "catalog/compiled.h"
#include "catalog/stack.h"

/* This program comes before the compiled tables, and so has none. */
const char compiled_strings[1];
const uint32_t compiled_words[1], compiled_index[1];
const struct compiled_table compiled_tables[1];
const struct compiled_row compiled_rows[1];
const uint32_t compiled_table_count, compiled_row_count, compiled_layer_count;

struct dump {
	struct arena *arena;
	struct json_writer json;
	struct error error;
	size_t tables;
};

static bool write_entries(struct dump *d, const struct table *table, enum kind kind)
{
	json_open_array(&d->json, kind_names[kind]);
	for (size_t i = 0; i < table_size(table, kind); i++) {
		struct entry entry;

		if (!table_get(table, kind, i, &entry, &d->error))
			return false;
		if (!entry.field[FIELD_NAME])
			continue;
		entry.field[FIELD_FILE] = file_name(entry.field[FIELD_FILE]);
		json_open_object(&d->json, NULL);
		for (enum field field = 0; field < FIELD_COUNT; field++)
			if (entry.field[field])
				json_put_text(&d->json, field_names[field], entry.field[field]);
		json_close(&d->json);
	}
	json_close(&d->json);
	return true;
}

/* A copy of Intel's repository may have the files of some CPUs only. */
static bool is_there(const struct table *table)
{
	EACH(file, table->files)
		if (!file->is_optional && !file_exists(file->path))
			return false;
	return file_exists(table->folder);
}

/* `patterns` are those of the CPUs that it is for; none if it is for any. */
static bool write_table(struct dump *d, struct table *table, strings patterns)
{
	static const char *const scopes[] = {
		[SCOPE_SYS] = "sys", [SCOPE_MODEL] = "model", [SCOPE_COMMON] = "common"
	};
	const char *arch = table->arch;
	strings files = { 0 };

	if (!is_there(table))
		return true;
	if (!table_load(table, &d->error))
		return false;
	if (!arch && patterns.count)
		arch = arch_of_cpuid(pattern_example(d->arena, patterns.at[0], 0))->name;
	EACH(file, table->files)
		if (file->opened)
			PUSH(d->arena, files, file->path);
	d->tables++;
	json_open_object(&d->json, NULL);
	json_put_text(&d->json, "arch",
		      patterns.count || table->scope != SCOPE_MODEL ? or_else(arch, "") : "");
	json_put_text(&d->json, "folder", file_name(table->folder));
	json_put_text(&d->json, "scope", scopes[table->scope]);
	json_put_texts(&d->json, "patterns", patterns);
	json_put_texts(&d->json, "files", files);
	for (enum kind kind = 0; kind < KIND_COUNT; kind++)
		if (!write_entries(d, table, kind))
			return false;
	json_close(&d->json);
	return true;
}

/* A table comes once for each of its rows, which so keep their order. */
static bool write_layer(struct dump *d, const struct layer *layer)
{
	json_open_array(&d->json, NULL);
	EACH(row, layer->rows)
		if (!write_table(d, row->table, (strings){ .at = &row->pattern, .count = 1 }))
			return false;
	EACH(table, layer->tables)
		if (!write_table(d, *table, (*table)->made_for))
			return false;
	json_close(&d->json);
	return true;
}

static int write_out(void *stream, const char *data, size_t size)
{
	return fwrite(data, 1, size, stream) == size ? 0 : EIO;
}

static bool write_path(struct dump *d, const char *path)
{
	struct layer_request request = { .arena = d->arena,
					 .hybrid = true,
					 .warnings = NEW(d->arena, strings) };
	layers all;

	d->json.out = out_new(d->arena, write_out, stdout);
	if (!catalog_layers(&request, (strings){ .at = &path, .count = 1 }, &all, &d->error))
		return false;
	EACH(layer, all)
		if (!write_layer(d, layer))
			return false;
	if (!d->tables)
		return FAIL(&d->error, ERROR_INVALID, "%s: holds no tables", path);
	if (out_flush(d->json.out) || fflush(stdout))
		return FAIL(&d->error, ERROR_FAILED, "cannot write the tables");
	return true;
}

int main(int argc, char **argv)
{
	static struct dump d;
	jmp_buf guard;
	bool good;

	if (argc != 2) {
		fputs("usage: read_tables PATH\n", stderr);
		return 2;
	}
	d.arena = arena_new(&guard);
	if (!d.arena || setjmp(guard)) {
		fputs("out of memory\n", stderr);
		return 1;
	}
	good = write_path(&d, argv[1]);
	if (!good)
		fprintf(stderr, "%s\n", d.error.message);
	arena_free(d.arena);
	return !good;
}
