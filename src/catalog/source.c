#include "catalog/source.h"

#include <errno.h>

#include "base/file.h"
#include "base/text.h"
#include "schema.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const char *source_text(struct arena *arena, const char *path, size_t *size, struct error *error)
{
	const char *text = file_read(arena, path, MAX_FILE_SIZE, size);

	if (!text && errno == EFBIG) {
		error_set(error, ERROR_INVALID, "%s: the file is larger than %d MiB", path,
			  MAX_FILE_SIZE >> 20);
		return NULL;
	}
	if (!text) {
		error_set(error, ERROR_INVALID, "%s: %m", path);
		return NULL;
	}
	if (memchr(text, '\0', MIN(*size, 4))) { /* as UTF-16 has */
		error_set(error, ERROR_INVALID, "%s:1: the text is not UTF-8; save it as UTF-8",
			  path);
		return NULL;
	}
	if (starts_with(text, BYTE_ORDER_MARK)) {
		*size -= strlen(BYTE_ORDER_MARK);
		text += strlen(BYTE_ORDER_MARK);
	}
	return text;
}

bool source_lines(struct arena *arena, const char *path, strings *lines, struct error *error)
{
	size_t size;
	const char *text = source_text(arena, path, &size, error);

	*lines = (strings){ 0 };
	if (!text)
		return false;
	if (strlen(text) < size)
		return FAIL(error, ERROR_INVALID,
			    "%s: the file holds a NUL byte, so it is not text", path);
	while (*text) {
		size_t length = strcspn(text, "\r\n");

		PUSH(arena, *lines, text_trim(arena, text, length));
		text += length;
		if (*text == '\r')
			text++;
		if (*text == '\n')
			text++;
	}
	return true;
}
