/* A user's text, in each format. */
#include "base/out.h"
#include "base/text.h"

enum {
	LINE_WIDTH = 80
};

static bool is_plain(char c)
{
	return (unsigned char)(c - ' ') < 0x7f - ' ';
}

/* The bytes of the UTF-8 sequence that starts with `first`, or 0 if none can. */
static size_t sequence_size(unsigned char first)
{
	if (first < 0x80)
		return 1;
	if (first < 0xc0)
		return 0;
	if (first < 0xe0)
		return 2;
	if (first < 0xf0)
		return 3;
	return first < 0xf8 ? 4 : 0;
}

/* The bytes of the printable character at `text`; 0 for a control or one that is not UTF-8. */
static size_t printable(const char *text)
{
	static const uint32_t least[] = { 0, ' ', 0xa0, 0x800, 0x10000 };
	uint32_t code = (unsigned char)*text;
	size_t size = sequence_size((unsigned char)*text);
	bool is_surrogate;

	if (size < 2)
		return is_plain(*text);
	code &= 0x7fU >> size;
	for (size_t i = 1; i < size; i++) {
		if (((unsigned char)text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | ((unsigned char)text[i] & 0x3f);
	}
	is_surrogate = (code & ~0x7ffU) == 0xd800;
	if (code < least[size] || code > 0x10ffff || is_surrogate)
		return 0;
	return size;
}

static size_t plain_ascii(const char *text, size_t length)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	size_t i = 0;

	/* Eight at once: a byte under ' ' borrows into its top bit, and 0x7f carries into it. */
	for (uint64_t word; i + sizeof(word) <= length; i += sizeof(word)) {
		memcpy(&word, text + i, sizeof(word));
		if ((word | (word - ' ' * ones) | (word + ones)) & 0x80 * ones)
			break;
	}
	while (i < length && is_plain(text[i]))
		i++;
	return i;
}

/* `write` is given each byte that is in `special` or is not printable. */
static void escape(struct out *out, const char *text, size_t length, const char *special,
		   void (*write)(struct out *, unsigned char))
{
	const char *end = text + length;

	while (text < end) {
		size_t size = (size_t)(end - text);

		if (*special) {
			size_t before_special = strcspn(text, special);

			size = MIN(size, before_special);
		}
		size = plain_ascii(text, size);
		if (!size && *text & 0x80)
			size = printable(text);
		if (size)
			out_bytes(out, text, size);
		else
			write(out, (unsigned char)*text);
		text += MAX(size, 1);
	}
}

static void as_hex(struct out *out, unsigned char c)
{
	out_printf(out, "\\x%02x", c);
}

void out_text(struct out *out, const char *text)
{
	escape(out, text, strlen(text), "", as_hex);
}

void out_lines(struct out *out, const char *text)
{
	do {
		size_t length = strcspn(text, "\n");

		escape(out, text, length, "", as_hex);
		out_char(out, '\n');
		text += length;
	} while (*text++);
}

size_t text_width(const char *text)
{
	size_t width = 0;

	while (*text) {
		size_t size = printable(text);

		width += size ? 1 : strlen("\\x00");
		text += MAX(size, 1);
	}
	return width;
}

void out_column(struct out *out, const char *text, ptrdiff_t width)
{
	ptrdiff_t taken = (ptrdiff_t)text_width(text);

	out_spaces(out, -width - taken);
	out_text(out, text);
	out_spaces(out, width - taken);
}

/* How much of `text`, which has `left` bytes, goes on a line with `room` columns. */
static size_t line_length(const char *text, size_t left, size_t room)
{
	const char *line_end = memchr(text, '\n', MIN(left, room));

	if (line_end)
		return (size_t)(line_end - text);
	if (left <= room)
		return left;
	for (size_t i = room; i; i--)
		if (text[i] == ' ')
			return i;
	return strcspn(text, " \n"); /* a word that is too long stays whole */
}

void out_paragraph(struct out *out, const char *label, size_t indent, const char *text)
{
	size_t column = strlen(label), left = strlen(text);

	out_raw(out, label);
	for (;;) {
		size_t room = column < LINE_WIDTH ? LINE_WIDTH - column : 1;
		size_t length = line_length(text, left, room);

		escape(out, text, length, "", as_hex);
		out_char(out, '\n');
		length += strspn(text + length, " \n");
		text += length;
		left -= length;
		if (!left)
			return;
		column = indent;
		out_spaces(out, (ptrdiff_t)indent);
	}
}

void out_paragraphs(struct arena *arena, struct out *out, const char *text)
{
	while (*text) {
		size_t length = strcspn(text, "\n"), indent = strspn(text, " ");

		out_paragraph(out, arena_text(arena, text, indent), indent + 2,
			      arena_text(arena, text + indent, length - indent));
		text += length + (text[length] != '\0');
	}
}

static void as_json(struct out *out, unsigned char c)
{
	if (c == '"' || c == '\\')
		out_printf(out, "\\%c", c);
	else
		out_printf(out, "\\u%04x", c < 0x80 ? c : 0xfffd);
}

void out_json(struct out *out, const char *text)
{
	size_t plain = 0;

	if (!text) {
		out_raw(out, "null");
		return;
	}
	/* Nearly all text is short and needs no escape, which one pass over it shows. */
	while (is_plain(text[plain]) && text[plain] != '"' && text[plain] != '\\')
		plain++;
	out_char(out, '"');
	out_bytes(out, text, plain);
	if (text[plain])
		escape(out, text + plain, strlen(text + plain), "\"\\", as_json);
	out_char(out, '"');
}

static void as_csv(struct out *out, unsigned char c)
{
	if (c == '"')
		out_raw(out, "\"\"");
	else
		as_hex(out, c);
}

void out_csv(struct out *out, const char *text, const char *separator)
{
	const char *end = text;
	bool formula = *text == '=' || *text == '+' || *text == '-' || *text == '@', quoted;

	while (is_plain(*end) && *end != '"' && *end != *separator)
		end++;
	if (!*end && !formula) {
		out_bytes(out, text, (size_t)(end - text));
		return;
	}
	quoted = strchr(text, '"') || (*separator && strstr(text, separator));
	out_raw(out, quoted ? "\"" : "");
	if (formula)
		out_char(out, '\'');
	escape(out, text, strlen(text), "\"", as_csv);
	out_raw(out, quoted ? "\"" : "");
}

static void as_entity(struct out *out, unsigned char c)
{
	if (c < ' ' || c >= 0x7f)
		as_hex(out, c);
	else
		out_printf(out, "&#%u;", c);
}

void out_html(struct out *out, const char *text)
{
	escape(out, text, strlen(text), "<>&\"'", as_entity);
}

void out_markdown(struct out *out, const char *text)
{
	escape(out, text, strlen(text), "<>&|`*[]\\", as_entity);
}

static void as_label(struct out *out, unsigned char c)
{
	if (c == '"' || c == '\\')
		out_printf(out, "\\%c", c);
	else
		out_printf(out, "\\\\x%02x", c); /* as on a terminal */
}

void out_label(struct out *out, const char *text)
{
	out_char(out, '"');
	escape(out, text, strlen(text), "\"\\", as_label);
	out_char(out, '"');
}
