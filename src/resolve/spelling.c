/*
 * Formulas whose events are written as for -e. Whether page-faults is a name or a difference
 * depends on the names that there are, so this is settled here, before the grammar sees the text.
 * An event that is written so also has the unit that -e shows: task-clock is in milliseconds.
 */
#include "expr/spelling.h"
#include "base/out.h"
#include "base/text.h"
#include "catalog/common.h"
#include "resolve/resolver.h"

enum {
	MOST_WORDS_IN_NAME = 8
};

/* NULL if the name is no event's. */
static const struct tally *event_named(struct resolver *r, const char *name)
{
	struct error ignored; /* binding the name meets it again */

	return resolve_event(r, name, &ignored);
}

static bool is_known(struct resolver *r, const char *name)
{
	double number;

	if (is_digit(*name) && !*scan_double(name, &number))
		return true;
	if (list_has_name("min;max;d_ratio;source_count;aggr_nr;has_event;NaN", name))
		return true;
	if (r->refusals->given && map_get(r->refusals->given, text_lower(r->arena, name)))
		return true;
	return definition_named(r, name) || common_name_find(name) ||
	       catalog_find(r->catalog, KIND_METRIC, name).count || event_named(r, name);
}

/* What -e shows, for each 1 that a table's formula sees. */
static double unit_of(const struct tally *tally)
{
	return tally && tally->events.count && tally->scale ? tally->scale / tally->formula_scale
							    : 1;
}

/* Of the longest name among the words with hyphens that start the text. */
static size_t hyphenated_length(struct resolver *r, const char *text, bool is_surely_name)
{
	size_t ends[MOST_WORDS_IN_NAME] = { spelling_name_length(text) }, words = 1;

	for (; words < LENGTH(ends) && text[ends[words - 1]] == '-'; words++) {
		const char *word = text + ends[words - 1] + 1;
		size_t length = spelling_name_length(word);

		if (!length || *word == '#' || word[length] == '(' || memchr(word, '@', length))
			break;
		ends[words] = ends[words - 1] + 1 + length;
	}
	if (words == 1 || is_surely_name)
		return ends[words - 1];
	for (size_t i = words - 1; i > 0; i--)
		if (is_known(r, arena_text(r->arena, text, ends[i])))
			return ends[i];
	/* A misspelt name is reported whole. */
	return is_known(r, arena_text(r->arena, text, ends[0])) ? ends[0] : ends[words - 1];
}

/* Of the event with terms that starts the text, or 0. a/b/u and a/b/-c can also be quotients. */
static size_t with_terms_length(struct resolver *r, const char *text)
{
	size_t length = spelling_event_length(text), first = strcspn(text, "/");
	const char *prefix;

	if (!length)
		return 0;
	prefix = arena_text(r->arena, text, first);
	if (strchr(prefix, '-') && !event_named(r, prefix)) /* x-cpu/cycles/ */
		return 0;
	if (memchr(text, '=', length) || lookup_prefix(r, prefix).count)
		return length;
	return is_known(r, prefix) ? 0 : length;
}

/* The functions of an event take its bare name. */
static bool is_argument(const char *formula, const char *at)
{
	static const char *const functions[] = { "has_event", "source_count", "aggr_nr",
						 "strcmp_cpuid_str" };

	while (at > formula && is_space(at[-1]))
		at--;
	if (at == formula || *--at != '(')
		return false;
	while (at > formula && is_space(at[-1]))
		at--;
	for (size_t i = 0; i < LENGTH(functions); i++) {
		size_t length = strlen(functions[i]);

		if ((size_t)(at - formula) >= length && starts_with(at - length, functions[i]))
			return true;
	}
	return false;
}

static void write_scaled(struct out *out, const char *name, double factor)
{
	if (factor == 1) {
		out_raw(out, name);
		return;
	}
	out_char(out, '(');
	out_raw(out, name);
	out_raw(out, " * ");
	out_real(out, factor);
	out_char(out, ')');
}

/* Of what starts the text and is not to be changed. */
static size_t plain_length(const char *text)
{
	const char *closing = *text == '"' ? strchr(text + 1, '"') : NULL;

	return closing ? (size_t)(closing + 1 - text) : MAX(spelling_name_length(text), 1);
}

/* Of the event that starts the text, if it is written as only -e has it; else 0. */
static size_t written_length(struct resolver *r, const char *formula, const char *text)
{
	size_t plain = spelling_name_length(text), length;
	double number;

	if (!plain || *text == '#' || (text[plain] != '-' && text[plain] != '/'))
		return 0;
	if (scan_double(text, &number) == text + plain || memchr(text, '\\', plain) ||
	    memchr(text, '@', plain))
		return 0;
	length = with_terms_length(r, text);
	if (!length)
		length = hyphenated_length(r, text, is_argument(formula, text));
	return length > plain ? length : 0;
}

/* Such an event has a - or a / right after a word. Few of the tables' formulas do. */
static bool may_have_written_event(const char *formula)
{
	for (const char *at = strpbrk(formula, "-/"); at; at = strpbrk(at + 1, "-/"))
		if (at > formula && at[-1] != ' ' && at[-1] != '\\')
			return true;
	return false;
}

const char *resolve_table_spelling(struct resolver *r, const char *formula)
{
	const char *at = formula, *copied = formula;
	struct out *out = NULL;

	if (!may_have_written_event(formula))
		return formula;
	while (*at) {
		size_t length = written_length(r, formula, at);
		const char *name;

		if (!length) {
			at += plain_length(at);
			continue;
		}
		if (!out)
			out = out_gathering(r->arena);
		name = arena_text(r->arena, at, length);
		out_bytes(out, copied, (size_t)(at - copied));
		write_scaled(out, spelling_escape(r->arena, name),
			     is_argument(formula, at) || definition_named(r, name)
				     ? 1
				     : unit_of(event_named(r, name)));
		at += length;
		copied = at;
	}
	if (!out)
		return formula;
	out_raw(out, copied);
	return out_gathered(out);
}

/* Only sysfs has the units of other PMUs' events, so on another machine they may not be known. */
static bool has_known_unit(const struct tally *tally, const char *name)
{
	enum pmu_kind kind;

	if (!tally || !tally->events.count)
		return !strchr(name, '/');
	kind = tally->events.at[0]->pmu->kind;
	return kind == PMU_CORE || kind == PMU_SOFTWARE || starts_with(name, "msr/");
}

const char *resolve_usual_spelling(struct resolver *r, const char *formula)
{
	struct out *out = out_gathering(r->arena);

	for (const char *at = formula; *at;) {
		const char *escaped = arena_text(r->arena, at, plain_length(at));
		const char *name = expr_unescape(r->arena, escaped);
		const struct tally *tally = same(name, escaped) ? NULL : event_named(r, name);

		if (*at == '"' || !has_known_unit(tally, name))
			out_raw(out, escaped);
		else
			write_scaled(out, name, is_argument(formula, at) ? 1 : 1 / unit_of(tally));
		at += strlen(escaped);
	}
	return out_gathered(out);
}
