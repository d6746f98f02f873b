#include "catalog/mapfile.h"

#include "base/text.h"
#include "catalog/source.h"

/* The columns. Only Intel's has more than four. */
enum {
	PATTERN,
	VERSION,
	PATH,
	TYPE,
	CORE_ROLE = 6,
	COLUMNS
};

/* Take a cell, and the comma after it. It may be quoted, as a spreadsheet saves it. */
static const char *take_cell(struct arena *arena, const char **line)
{
	const char *start = *line + strspn(*line, " \t");
	bool quoted = *start == '"';
	size_t length;

	if (quoted)
		start++;
	length = strcspn(start, quoted ? "\"" : ",");
	*line = start + length + strcspn(start + length, ",");
	if (**line == ',')
		++*line;
	return text_trim(arena, start, length);
}

static bool is_misordered_header(const char *cells[COLUMNS])
{
	for (int column = 0; column < COLUMNS; column++) {
		if (column != PATTERN && same_name(cells[column], "Family-model"))
			return true;
		if (column != PATH && same_name(cells[column], "Filename"))
			return true;
	}
	return false;
}

static bool is_header_or_empty(const char *cells[COLUMNS])
{
	if (same_name(cells[PATTERN], "Family-model") || same_name(cells[VERSION], "Version"))
		return true;
	return !*cells[PATTERN] && !*cells[VERSION] && !*cells[PATH];
}

static const char *core_pmu_of(const char *cells[COLUMNS])
{
	if (same_name(cells[TYPE], "core")) /* the CPU has one core type */
		return NULL;
	if (same_name(cells[CORE_ROLE], "Core"))
		return "cpu_core";
	if (same_name(cells[CORE_ROLE], "Atom"))
		return "cpu_atom";
	if (same_name(cells[CORE_ROLE], "LowPower_Atom"))
		return "cpu_lowpower";
	return NULL;
}

bool mapfile_read(struct arena *arena, const char *path, mapfile_rows *rows, struct error *error)
{
	strings lines;

	*rows = (mapfile_rows){ 0 };
	if (!source_lines(arena, path, &lines, error))
		return false;
	for (size_t i = 0; i < lines.count; i++) {
		const char *rest = lines.at[i], *cells[COLUMNS];
		int line = (int)i + 1;

		for (int column = 0; column < COLUMNS; column++)
			cells[column] = take_cell(arena, &rest);
		if (*cells[PATTERN] == '#')
			continue;
		if (is_misordered_header(cells))
			return FAIL(
				error, ERROR_INVALID,
				"%s:%d: the columns must be Family-model,Version,Filename,EventType, in this order",
				path, line);
		if (is_header_or_empty(cells))
			continue;
		if (!*cells[PATTERN] || !*cells[PATH])
			return FAIL(error, ERROR_INVALID,
				    "%s:%d: expected 'CPU id,version,folder,type', with commas",
				    path, line);
		PUSH(arena, *rows,
		     { .line = line,
		       .pattern = cells[PATTERN],
		       .path = cells[PATH],
		       .type = cells[TYPE],
		       .core_pmu = core_pmu_of(cells) });
	}
	return true;
}
