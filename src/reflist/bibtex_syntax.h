/* BibTeX's syntax, shared by the code that reads and that edits entries. */

#ifndef PITH_REFLIST_BIBTEX_SYNTAX_H
#define PITH_REFLIST_BIBTEX_SYNTAX_H

#include "base/strmap.h"
#include "reflist/bibtex.h"

/* One attempt to read one item.  Set rest, and zero what is not wanted. */
struct bibtex_parser {
	struct str rest;
	const struct strmap *macros; /* by lower-case name */
	bool suspect; /* the start of an entry ends any open value */

	struct str type, key;
	char closer;
	bool closed; /* the closer has been read */
	size_t expanded;
	const char *fault; /* set by whatever fails */

	/* The last field. */
	struct str lead;  /* from the end of the value before it to its name */
	struct str field; /* its name */
	struct str written; /* its value, with delimiters */
	struct buf value;   /* joined, and with abbreviations expanded */

	/* A bit for each bib_field that the entry has, or must not be given. */
	unsigned taken;
};

/* Reads "@misc{".  False, with only type set, if it is not that. */
bool bibtex_head_take(struct bibtex_parser *p);
void bibtex_key_take(struct bibtex_parser *p);

/* Reads the next field.  False at the closer, or at a fault. */
bool bibtex_field_next(struct bibtex_parser *p);

/* Reads up to and over a closer that lies outside all braces. */
bool bibtex_group_take(struct bibtex_parser *p, char closer, struct str *group);

/* Whether text has been seen since a line began or a brace closed, after c. */
static inline bool
bibtex_follows_text(bool after_text, char c)
{
	return c == ' ' || c == '\t' ? after_text : c != '\n' && c != '}';
}

#endif
