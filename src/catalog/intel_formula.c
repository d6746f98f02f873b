/* Intel's formulas, whose words are aliases of events and constants, in our language. */
#include <inttypes.h>

#include "base/text.h"
#include "catalog/intel.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.#"

/* Linux counts energy in 2^-32 J; Intel's formulas expect units of 61 and 15.6 microjoules. */
#define PACKAGE_ENERGY "(power@energy\\-pkg@ / 4294967296 / 61e-6)"
#define DRAM_ENERGY "(power@energy\\-ram@ / 4294967296 / 15.6e-6)"

#define ALL_CPUS "system.sockets[0].cpus.count * system.socket_count"

enum {
	LONGEST_WRITTEN_OUT = 16 * MAX_FORMULA_LENGTH
};

struct meaning {
	const char *name, *formula;
};

/* What is no event of Intel's tables, but one that Linux names in sysfs. */
static const struct meaning kernel_events[] = {
	{ "PERF_METRICS.RETIRING", "topdown\\-retiring" },
	{ "PERF_METRICS.BAD_SPECULATION", "topdown\\-bad\\-spec" },
	{ "PERF_METRICS.FRONTEND_BOUND", "topdown\\-fe\\-bound" },
	{ "PERF_METRICS.BACKEND_BOUND", "topdown\\-be\\-bound" },
	{ "PERF_METRICS.HEAVY_OPERATIONS", "topdown\\-heavy\\-ops" },
	{ "PERF_METRICS.BRANCH_MISPREDICTS", "topdown\\-br\\-mispredict" },
	{ "PERF_METRICS.FETCH_LATENCY", "topdown\\-fetch\\-lat" },
	{ "PERF_METRICS.MEMORY_BOUND", "topdown\\-mem\\-bound" },
	{ "FREERUN_PKG_ENERGY_STATUS", PACKAGE_ENERGY },
	{ "UNC_PKG_ENERGY_STATUS", PACKAGE_ENERGY },
	{ "FREERUN_DRAM_ENERGY_STATUS", DRAM_ENERGY },
	{ "UNC_DRAM_ENERGY_STATUS", DRAM_ENERGY },
};

static const struct meaning constants[] = {
	{ "#NA", "NaN" },
	{ "DURATIONTIMEINSECONDS", "duration_time" },
	{ "DURATIONTIMEINMILLISECONDS", "(1000 * duration_time)" },
	{ "HYPERTHREADING_ON", "#smt_on" },
	{ "THREADS_PER_CORE", "(2 if #smt_on else 1)" },
	{ "CORES_PER_SOCKET", "(#num_cores / #num_packages)" },
	{ "system.sockets[0].cores.count", "(#num_cores / #num_packages)" },
	{ "system.sockets[0].cpus.count", "(#num_cpus_online / #num_packages)" },
	{ ALL_CPUS, "#num_cpus_online" },
	{ "system.socket_count", "#num_packages" },
	{ "system.cpu_count", "#num_cpus_online" },
};

/* A suffix of an event's name that has a number, and the term that it sets. */
static const struct meaning numbered_suffixes[] = {
	{ "ocr_msr_val=", "offcore_rsp" },
	{ "filter0=", "config1" },
	{ "filter1=", "config1" },
	{ "opc=", "filter_opc" },
	{ "tid=", "tid_en\\=1\\,filter_tid" },
	{ "amt", "any" },
	{ "eq", "eq" },
	{ "c", "cmask" },
	{ "e", "edge" },
	{ "i", "inv" },
	{ "u", "umask" },
};

static const char *look_up(const struct meaning *meanings, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (same_name(meanings[i].name, name))
			return meanings[i].formula;
	return NULL;
}

static const char *unsupported(struct arena *arena, const char *name)
{
	return arena_printf(arena, "absent(\"needs Intel's %s, which hwmetric cannot give\")",
			    text_join(arena, text_split(arena, name, "\""), ""));
}

/* Such as cmask\=1 for c1; NULL if the suffix is none of these. */
static const char *term_of(struct arena *arena, const char *event, const char *suffix)
{
	bool of_server_uncore =
		name_starts_with(event, "UNC_") && !name_starts_with(event, "UNC_ARB");

	for (size_t i = 0; i < LENGTH(numbered_suffixes); i++) {
		const char *start = numbered_suffixes[i].name, *term = numbered_suffixes[i].formula;
		uint64_t value;

		if (!name_starts_with(suffix, start) || !parse_u64(suffix + strlen(start), &value))
			continue;
		if (same(start, "filter1="))
			value <<= 32;
		if (same(term, "cmask") && of_server_uncore)
			term = "thresh";
		return arena_printf(arena, value < 16 ? "%s\\=%" PRIu64 : "%s\\=%#" PRIx64, term,
				    value);
	}
	return NULL;
}

static bool is_word(const char *text)
{
	return *text && !text[strspn(text, WORD_CHARACTERS)] && !strchr(text, '#');
}

/* An event with its suffixes, such as UOPS_RETIRED.MS:c1:e1, as a name; NULL if it has none. */
static const char *event_name(struct arena *arena, const char *written)
{
	strings parts = text_split(arena, written, ":"), terms = { 0 };
	const char *modifiers = "";

	if (!parts.count || !is_word(parts.at[0]))
		return NULL;
	for (size_t i = 1; i < parts.count; i++) {
		const char *suffix = parts.at[i], *term = term_of(arena, parts.at[0], suffix);

		if (term)
			PUSH(arena, terms, term);
		else if (same_name(suffix, "SUP"))
			modifiers = "k";
		else if (same_name(suffix, "USER"))
			modifiers = "u";
		else if (same_name(suffix, "retire_latency"))
			modifiers = "R";
		else if (!list_has_name("perf_metrics;one_unit", suffix))
			return NULL;
	}
	if (terms.count)
		return arena_printf(arena, "%s@%s@%s", parts.at[0], text_join(arena, terms, "\\,"),
				    modifiers);
	return arena_printf(arena, "%s%s%s", parts.at[0], *modifiers ? ":" : "", modifiers);
}

static const char *event_formula(const struct intel_metric *m, const char *written)
{
	const char *name = look_up(kernel_events, LENGTH(kernel_events), written);

	if (name)
		return name;
	if (same_name(written, "TSC"))
		return m->pmu ? arena_printf(m->arena, "msr@tsc\\,cpu\\=%s@", m->pmu) : "msr@tsc@";
	name = event_name(m->arena, written);
	if (!name)
		return unsupported(m->arena, written);
	if (strstr(text_lower(m->arena, written), ":one_unit"))
		return arena_printf(m->arena, "(%s / aggr_nr(%s))", name, name);
	return name;
}

/* The first of the metric's events whose name starts so, or NULL. */
static const char *event_starting(const struct intel_metric *m, const char *start)
{
	EACH(alias, m->aliases)
		if (alias->is_event && name_starts_with(alias->name, start))
			return event_name(m->arena, alias->name);
	return NULL;
}

/* NULL if the name is no constant's. */
static const char *constant_formula(const struct intel_metric *m, const char *name)
{
	const char *cha = event_starting(m, "UNC_CHA_"), *uncore = event_starting(m, "UNC_");
	const char *of_cpu = event_starting(m, "CPU_");
	double number;

	if (is_digit(*name) && !*scan_double(name, &number))
		return name;
	/* The top-down formulas divide it by the duration: there it is the ticks of the run. */
	if (same_name(name, "SYSTEM_TSC_FREQ"))
		return m->is_tma ? "(#system_tsc_freq * duration_time)" : "#system_tsc_freq";
	if (same_name(name, "CHAS_PER_SOCKET"))
		return arena_printf(m->arena, "source_count(%s)",
				    or_else(cha, "UNC_CHA_CLOCKTICKS"));
	/* Those that the counts are of, so that the value is right for one socket too. */
	if (same_name(name, "SOCKET_COUNT") && uncore)
		return arena_printf(m->arena, "(aggr_nr(%s) / source_count(%s))", uncore, uncore);
	if (same_name(name, "SOCKET_COUNT"))
		return "#num_packages";
	if (same_name(name, ALL_CPUS) && of_cpu) /* likewise for one core, and for -C */
		return arena_printf(m->arena, "(aggr_nr(%s) if #target_cpu else #num_cpus_online)",
				    of_cpu);
	if (same_name(name, "TSC"))
		return event_formula(m, name);
	return look_up(constants, LENGTH(constants), name);
}

/* Move past `wanted`, which may be written with spaces anywhere, if it comes next. */
static bool take(const char **text, const char *wanted)
{
	const char *at = *text;

	for (; *wanted; wanted++, at++) {
		at += strspn(at, " ");
		if (*at != *wanted)
			return false;
	}
	*text = at;
	return true;
}

static const char *event_use(const struct intel_metric *m, const char *written, const char **text)
{
	const char *name = event_name(m->arena, written), *after = *text;

	/* One unit of each socket. Linux does not number the units as Intel does: take the mean. */
	if (name && take(text, "[0]"))
		return arena_printf(m->arena, "(%s / source_count(%s))", name, name);
	if (m->without_latencies && name_ends_with(written, ":retire_latency") &&
	    take(&after, ">=0)")) {
		*text = after - 1;
		return "0";
	}
	return event_formula(m, written);
}

const char *intel_take_word(struct arena *arena, const char **text)
{
	size_t length = strspn(*text, WORD_CHARACTERS);

	*text += length;
	return arena_text(arena, *text - length, length);
}

static const char *read_word(const void *context, const char **text, struct error *error)
{
	const struct intel_metric *m = context;
	const char *word = intel_take_word(m->arena, text), *constant;

	EACH(alias, m->aliases) {
		if (!same(alias->alias, word))
			continue;
		if (alias->is_event)
			return event_use(m, alias->name, text);
		return or_else(constant_formula(m, alias->name),
			       unsupported(m->arena, alias->name));
	}
	if (list_has_name("if;else;min;max", word))
		return text_lower(m->arena, word);
	constant = constant_formula(m, word);
	if (!constant)
		error_set(error, ERROR_INVALID,
			  "the Formula has '%.200s', which is no Alias of its Events or Constants",
			  word);
	return constant;
}

/* An operator, a bracket or a space. */
static const char *read_sign(struct arena *arena, const char **text)
{
	static const struct meaning signs[] = {
		{ ">=", ">=" }, { "<=", "<=" }, { "&&", "&" }, { "||", "|" }
	};

	for (size_t i = 0; i < LENGTH(signs) && **text != ' '; i++)
		if (take(text, signs[i].name))
			return signs[i].formula;
	return arena_text(arena, (*text)++, 1);
}

const char *intel_respell(struct arena *arena, const char *text, intel_word_reader reader,
			  const void *context, struct error *error)
{
	strings pieces = { 0 };
	size_t length = 0;

	while (*text) {
		double number;
		const char *end =
			is_digit(*text) || *text == '.' ? scan_double(text, &number) : text;
		const char *piece;

		if (end > text) {
			piece = arena_text(arena, text, (size_t)(end - text));
			text = end;
		} else if (strchr(WORD_CHARACTERS, *text)) {
			piece = reader(context, &text, error);
		} else {
			piece = read_sign(arena, &text);
		}
		if (!piece)
			return NULL;
		length += strlen(piece);
		if (length > LONGEST_WRITTEN_OUT) {
			error_set(
				error, ERROR_INVALID,
				"with its aliases written out, the Formula is longer than %d bytes",
				LONGEST_WRITTEN_OUT);
			return NULL;
		}
		/* Intel has a space inside each bracket, and before a comma. */
		if (strchr("),", *piece) && pieces.count && same(pieces.at[pieces.count - 1], " "))
			pieces.count--;
		if (!same(piece, " ") || !pieces.count || !same(pieces.at[pieces.count - 1], "("))
			PUSH(arena, pieces, piece);
	}
	return text_join(arena, pieces, "");
}

const char *intel_formula(const struct intel_metric *metric, const char *formula,
			  struct error *error)
{
	return intel_respell(metric->arena, formula, read_word, metric, error);
}
