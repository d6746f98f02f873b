/* Files that hold no table for us: those beside a vendor's tables, and those of other tools. */
#include "base/file.h"
#include "base/text.h"
#include "catalog/foreign.h"
#include "catalog/importer.h"
#include "catalog/source.h"

/* Intel's lists of the bits of a register, and Arm's schemas and index. */
static bool is_side_file(const struct import *file)
{
	const struct outline *outline = &file->outline;

	if (!outline->is_whole || member_named(file->first, "EventName"))
		return false;
	if (member_named(file->first, "BitName") || member_named(file->first, "MATRIX_REQUEST"))
		return true;
	if (outline_has_key(outline, "$schema") && outline_has_key(outline, "properties"))
		return true;
	return same(file_name(file->path), "mapping.json") && outline->keys.count &&
	       starts_with(outline->keys.at[0].key.start, "0x");
}

static bool pass_over(const struct import *file, struct error *error)
{
	(void)file, (void)error;
	return true;
}

const struct importer side_file_importer = {
	.recognises = is_side_file,
	.read = pass_over,
};

static bool has_line(const char *text, const char *start)
{
	for (const char *at = strstr(text, start); at; at = strstr(at + 1, start))
		if (at == text || at[-1] == '\n')
			return true;
	return false;
}

static const char *text_format(const char *text)
{
	char first = text[strspn(text, " \t\r\n")];

	if (first == '[' || first == '{')
		return NULL;
	if (has_line(text, "EVENTSET"))
		return "a performance group of LIKWID's";
	if (has_line(text, "EVENT_") && has_line(text, "UMASK_"))
		return "a list of LIKWID's events";
	if (has_line(text, "cpu/event=") && strstr(text, "name='"))
		return "a list of PerfSpect's events";
	if (has_line(text, "PRESET,PAPI_"))
		return "a list of PAPI's presets";
	if (has_line(text, "class Frontend_Bound"))
		return "a model of toplev's";
	if (first == '<' && strstr(text, "<metric name="))
		return "a list of metrics for Intel's EMON";
	return NULL;
}

static const char *format_of(const struct import *file)
{
	if (member_named(file->first, "MetricExpr"))
		return NULL;
	if (member_named(file->first, "expression") &&
	    (member_named(file->first, "name") || member_named(file->first, "MetricName")))
		return "a list of PerfSpect's metrics";
	if (outline_has_key(&file->outline, "PerfmonMetricsFile"))
		return "a choice of metrics for PerfSpect";
	return file->outline.is_whole ? NULL : text_format(file->text.start);
}

static bool refuse_format(const char *path, const char *format, struct error *error)
{
	return FAIL(
		error, ERROR_INVALID,
		"%s: this is %s, which hwmetric does not read. It reads the JSON of the kernel, "
		"of Intel's perfmon, of Arm's telemetry and of 'perf list -j'; and "
		"-M 'NAME = FORMULA' takes a formula as it is",
		path, format);
}

static bool is_foreign(const struct import *file)
{
	return format_of(file);
}

static bool refuse(const struct import *file, struct error *error)
{
	return refuse_format(file->path, format_of(file), error);
}

const struct importer foreign_importer = {
	.recognises = is_foreign,
	.read = refuse,
};

bool foreign_check(struct arena *arena, const char *path, struct error *error)
{
	size_t size;
	const char *text = source_text(arena, path, &size, error);
	const char *format = text ? text_format(text) : NULL;

	return !format || refuse_format(path, format, error);
}
