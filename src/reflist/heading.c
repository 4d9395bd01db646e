#include "reflist/heading.h"
#include "reflist/text_ids.h"

#define NAME_BYTES 128

struct name {
	const char *text;
	struct heading heading;
};

/* A heading made of these alone is known by whichever is listed first. */
static const struct name words[] = {
	{ "doi", { HEADING_IDENTIFIER, ROLE_DOI } },
	{ "arxiv", { HEADING_IDENTIFIER, ROLE_ARXIV } },
	{ "pith", { HEADING_IDENTIFIER, ROLE_NUMBER } },
	{ "eprint", { HEADING_IDENTIFIER, ROLE_EPRINT } },
	{ "preprint", { HEADING_IDENTIFIER, ROLE_EPRINT } },
	{ "url", { HEADING_IDENTIFIER, ROLE_LINK } },
	{ "link", { HEADING_IDENTIFIER, ROLE_LINK } },
	{ "title", { HEADING_TITLE, ROLE_NONE } },
	{ "identifier", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "id", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "alias", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "paper", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "article", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "document", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "input", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "number", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "no", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "pdf", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "short", { HEADING_UNKNOWN, ROLE_NONE } },
	{ "full", { HEADING_UNKNOWN, ROLE_NONE } },
	{ "or", { HEADING_UNKNOWN, ROLE_NONE } },
	{ "es", { HEADING_UNKNOWN, ROLE_NONE } },
	{ "s", { HEADING_UNKNOWN, ROLE_NONE } },
};

static const struct name wholes[] = {
	{ "key", { HEADING_KEY, ROLE_NONE } },
	{ "citekey", { HEADING_KEY, ROLE_NONE } },
	{ "citationkey", { HEADING_KEY, ROLE_NONE } },
	{ "bibtexkey", { HEADING_KEY, ROLE_NONE } },
	{ "reference", { HEADING_VAGUE, ROLE_ALIAS } },
	{ "journal", { HEADING_VENUE, ROLE_VENUE } },
	{ "venue", { HEADING_VENUE, ROLE_VENUE } },
	{ "publication", { HEADING_VENUE, ROLE_VENUE } },
	{ "publicationtitle", { HEADING_VENUE, ROLE_VENUE } },
	{ "extra", { HEADING_VENUE, ROLE_NOTE } }, /* Zotero's */
};

/* One of these anywhere in a heading rules the column out. */
static const char *const others[] = { "abstract", "title", "note", "comment",
	"remark", "summary", "description", "author", "year", "keyword",
	"related", "cited", "cites", "seealso" };

/* Writes the letters and digits of text in lower case, as many as fit. */
static struct str
name_fold(struct str text, char name[NAME_BYTES])
{
	size_t n = 0;

	for (size_t i = 0; i < text.len && n < NAME_BYTES; i++)
		if (ascii_is_alnum(text.ptr[i]) || (uint8_t)text.ptr[i] >= 0x80)
			name[n++] = ascii_lower(text.ptr[i]);
	return str_make(name, n);
}

/* The first-listed of the words that make up name; NULL if others are in it. */
static const struct name *
words_match(struct str name)
{
	const struct name *best = NULL;

	while (name.len > 0) {
		const struct name *word = words;

		while (!str_take_ci(&name, word->text))
			if (++word == words + COUNT(words))
				return NULL;
		if (best == NULL || word < best)
			best = word;
	}
	return best;
}

struct heading
heading_classify(struct str text)
{
	char room[NAME_BYTES];
	struct str name = name_fold(text, room);
	const struct name *word = words_match(name);

	if (word != NULL)
		return word->heading;
	for (size_t i = 0; i < COUNT(wholes); i++)
		if (str_is(name, wholes[i].text))
			return wholes[i].heading;
	for (size_t i = 0; i < COUNT(others); i++)
		if (mention_has(name, others[i]))
			return (struct heading){ HEADING_OTHER, ROLE_NONE };
	return (struct heading){ HEADING_UNKNOWN, ROLE_NONE };
}

bool
heading_matches(struct str a, struct str b)
{
	char room_a[NAME_BYTES], room_b[NAME_BYTES];
	struct str name = name_fold(a, room_a);

	return name.len > 0 ? str_eq(name, name_fold(b, room_b))
			    : a.len > 0 && str_eq(a, b);
}
