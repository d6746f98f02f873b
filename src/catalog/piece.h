/* For formats whose keys are not the kernel's: one JSON object, parsed when it is first used. */
#pragma once

#include <jansson.h>

#include "catalog/importer.h"

struct piece {
	struct lazy_entry lazy; /* first, so that a pointer to it is one to the piece */
	const struct import *file;
	enum kind kind;
	const char *name, *groups; /* of its entry; `groups` may be NULL */
	const char *label;	   /* what the file calls it, for messages */
	struct span text;
	int line;
	/* Fill in the entry's other fields. The error need not say where. */
	bool (*convert)(const struct piece *piece, json_t *object, struct entry *entry,
			struct error *error);
	const void *context;
	const struct entry *converted;
};

/* Add its entry to the file's table. The piece is copied. */
bool piece_yield(const struct piece *piece, struct error *error);
/* Put the file, the line and the label before the error's message. Returns false. */
bool piece_fail(const struct piece *piece, struct error *error);

/* The file as JSON; NULL, with the file and line in the error, if it is not that. */
json_t *piece_parse_file(const struct import *file, struct error *error);
/* The same for the value of one of its keys, which must be an object. */
json_t *piece_parse_object(const struct import *file, const struct member *member,
			   struct error *error);
/* The members of the object that is the value of a key of the file. */
bool piece_members(const struct import *file, const struct member *member, members *found,
		   struct error *error);
/* A skimmed string or number, trimmed. NULL if it is absent, empty or something else. */
const char *member_text(struct arena *arena, members all, const char *key);
const char *member_key(struct arena *arena, const struct member *member);

/* The value of a key, in either case; NULL if it is absent or null. */
json_t *object_get(json_t *object, const char *key);
/* A string or a number, trimmed; NULL if it is absent or empty. */
bool object_text(struct arena *arena, json_t *object, const char *key, const char **text,
		 struct error *error);
bool object_needed_text(struct arena *arena, json_t *object, const char *key, const char **text,
			struct error *error);
/* The same, without its final period. */
bool object_prose(struct arena *arena, json_t *object, const char *key, const char **text,
		  struct error *error);
/* An array of strings, which is empty if the key is absent. */
bool object_texts(struct arena *arena, json_t *object, const char *key, strings *texts,
		  struct error *error);
