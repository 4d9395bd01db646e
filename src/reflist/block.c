/*
 * Turns one block of running text into entries.  To fetch, each identifier is
 * an entry.  To check, the block is a reference: its identifiers go together,
 * with the words among which the title should be.
 */

#include "reflist/block.h"
#include "alias/scan.h"
#include "base/strmap.h"
#include "base/text.h"
#include "reflist/text_ids.h"
#include "tex/tex.h"

/* A paragraph that is longer than this is not one reference. */
#define REFERENCE_BYTES 1500

/* Nor is an item longer than this, unless it has an identifier or a year. */
#define TITLE_BYTES 300

struct found {
	unsigned long line;
	size_t spelling, len; /* in the block's spellings */
	size_t at;            /* where it stood among the block's words */
	enum alias_kind kind;
	bool damaged, versioned;
};

static struct found *
found_at(const struct block *block, size_t i)
{
	return (struct found *)(void *)block->found.ptr + i;
}

static size_t
found_count(const struct block *block)
{
	return block->found.len / sizeof(struct found);
}

static struct str
found_spelling(const struct block *block, const struct found *found)
{
	return str_make(block->spellings.ptr + found->spelling, found->len);
}

struct str
group_take(struct str *s, char opener, char closer)
{
	struct str rest = *s;
	size_t depth = 0;

	scan_while(&rest, " %\n");
	if (!scan_byte(&rest, opener))
		return STR_NONE;
	for (size_t i = 0; i < rest.len && i < LIMIT_ALIAS_BYTES; i++) {
		if (rest.ptr[i] == closer && depth == 0) {
			*s = str_skip(rest, i + 1);
			return str_head(rest, i);
		}
		if (rest.ptr[i] == '\\' &&
		    str_starts(str_skip(rest, i), STR("\\bibitem")))
			break;
		depth += rest.ptr[i] == '{';
		depth -= rest.ptr[i] == '}' && depth > 0;
	}
	return STR_NONE;
}

/*
 * Removes a command that only lays a reference out, and returns what stands for
 * it.  NULL for any other.
 */
static const char *
command_skip(struct str *s)
{
	/* Their first argument is a label, or a second copy of the title. */
	static const char *const with_argument[] = { "apacinsertmetastar",
		"apacrefatitle", "apacrefbtitle", "begin", "bibfield",
		"bibinfo", "end", "field", "label", "list", "name", "natexlab",
		"strng", "verb" };
	struct str rest = str_skip(*s, 1), name = scan_letters(&rest, "@");

	if (name.len == 0 &&
	    (scan_byte(&rest, ' ') || scan_byte(&rest, '\n'))) {
		*s = rest;
		return " ";
	}
	if (name.len == 0 || tex_is_known(name))
		return NULL;
	*s = rest;
	if (scan_is_listed(name, with_argument, COUNT(with_argument)))
		group_take(s, '{', '}');
	return str_is(name, "harvardand") || str_is(name, "BBA") ? " and "
								 : "\n";
}

/*
 * Removes a tag and returns what stands for it, or returns NULL.  A link within
 * a tag cuts the text in two, so the tag may have no end.
 */
static const char *
tag_skip(struct str *s, bool *in_tag)
{
	static const char *const inline_tags[] = { "b", "em", "i", "italic",
		"math", "mi", "mn", "mo", "mrow", "msub", "msubsup", "msup",
		"mtext", "sc", "span", "strong", "sub", "sup" };
	struct str rest = str_skip(*s, 1), name;

	scan_while(&rest, "/!?");
	name = scan_letters(&rest, "");
	if (name.len == 0)
		return NULL;
	/* The "b" of Word's <b:Title> is a namespace. */
	if (scan_byte(&rest, ':'))
		name = scan_letters(&rest, "");
	scan_until(&rest, "<>$");
	*in_tag = rest.len == 0;
	if (!*in_tag && !scan_byte(&rest, '>'))
		return NULL;
	*s = rest;
	return scan_is_listed(name, inline_tags, COUNT(inline_tags)) ? ""
								     : "\n";
}

/* Removes the tag that starts a line of a tagged record, if it has one. */
static bool
line_tag_skip(struct str *s)
{
	struct str rest = *s;
	bool percent = scan_byte(&rest, '%');
	size_t len =
	    scan_while(&rest, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789").len;

	if ((percent ? len != 1 : len < 2 || len > 4) ||
	    scan_while(&rest, " -").len == 0)
		return false;
	*s = rest;
	return true;
}

/* Removes the number at the foot of a page, and the form feed after it. */
static void
page_break_skip(struct str *s)
{
	struct str rest = str_limit(*s, sizeof("\n\n1000\n\n\f"));

	scan_while(&rest, "\n");
	scan_digits(&rest);
	if (scan_while(&rest, "\n").len > 0 && scan_byte(&rest, '\f'))
		*s = str_skip(*s, (size_t)(rest.ptr - s->ptr));
}

/* Removes the likes of "}, title={", which parts the fields of amsrefs. */
static bool
field_gap_skip(struct str *s)
{
	struct str rest = *s;

	if (!str_take_ci(&rest, "},") || scan_while(&rest, " \n").len == 0 ||
	    scan_letters(&rest, "").len == 0 || !str_take_ci(&rest, "={"))
		return false;
	*s = rest;
	return true;
}

const char *
glyph_spelling(char c)
{
	static const char *const cork[' '] = { [0x10] = "\n",
		"\n",
		[0x15] = "\u2013",
		"\u2014",
		[0x1b] = "ff",
		"fi",
		"fl",
		"ffi",
		"ffl" };

	return (uint8_t)c < COUNT(cork) ? cork[(uint8_t)c] : NULL;
}

/* Removes layout from the start of *s and returns what stands for it. */
static const char *
layout_skip(const struct block *block, struct str *s, bool *in_tag)
{
	static const char *const boundaries[] = { "**", "``", "''", "\"", "|",
		"](", "][", "“", "”" };

	if (scan_byte(s, '\n')) {
		if (block->mark == MARK_TAGGED && line_tag_skip(s))
			return "\n";
		page_break_skip(s);
		return str_ends_ci(buf_str(&block->words), "-") ? "" : " ";
	}
	if (glyph_spelling(s->ptr[0]) != NULL)
		return glyph_spelling(scan_count(s, 1).ptr[0]);
	if (s->ptr[0] == '<')
		return tag_skip(s, in_tag);
	if (s->ptr[0] == '\\')
		return command_skip(s);
	if (str_take_ci(s, "%\n") || scan_byte(s, '\f'))
		return "";
	for (size_t i = 0; i < COUNT(boundaries); i++)
		if (str_take_ci(s, boundaries[i]))
			return "\n";
	return scan_byte(s, '[') || field_gap_skip(s) ? "\n" : NULL;
}

/* Adds text that lies between links and identifiers to the words. */
static void
words_add(struct block *block, struct str s, bool *in_tag)
{
	if (*in_tag) {
		scan_until(&s, ">");
		*in_tag = !scan_byte(&s, '>');
	}
	while (s.len > 0) {
		const char *meant = ascii_is_alnum(s.ptr[0]) || s.ptr[0] == ' '
		    ? NULL
		    : layout_skip(block, &s, in_tag);

		if (meant != NULL)
			buf_add_cstr(&block->words, meant);
		else /* A backslash protects the quote in \"o. */
			buf_add(&block->words,
			    scan_count(
				&s, s.ptr[0] == '\\' && s.len > 1 ? 2 : 1));
	}
	buf_add_byte(&block->words, '\n');
}

/* Sets the entry's text to those pieces of words that say anything. */
static void
text_set(struct block *block, struct str words)
{
	block->text.len = 0;
	while (words.len > 0) {
		struct str piece = str_cut(&words, '\n');

		if (text_words(piece) == 0)
			continue;
		if (block->text.len > 0)
			buf_add_byte(&block->text, '\n');
		scan_while(&piece, " .,;)]}");
		text_collapse(&block->text, piece);
	}
}

/* Whether only decoration lies between a bare id and one of these bytes. */
static bool
is_alone(struct str text, struct str span, const char *bounds)
{
	size_t before = (size_t)(span.ptr - text.ptr), start = before;
	struct str after = str_skip(text, before + span.len);

	while (start > 0 && scan_is_in(text.ptr[start - 1], " \t`*["))
		start--;
	scan_while(&after, " \t`*]");
	return (start == 0 || scan_is_in(text.ptr[start - 1], bounds)) &&
	    (after.len == 0 || scan_is_in(after.ptr[0], bounds));
}

/*
 * A bare id counts where it is not part of a sentence: at the head of a list
 * item, as a cell under "arXiv", or in a run of lines that hold nothing else.
 * The words before it start at last.
 */
static bool
bare_counts(const struct block *block, struct setting setting, struct str text,
    struct str span, const char *last)
{
	struct str lead = str_trim(str_make(last, (size_t)(span.ptr - last)));
	struct str after =
	    str_trim(str_skip(text, (size_t)(span.ptr - text.ptr) + span.len));

	if (block->mark == MARK_ROW)
		return setting.bare_cells && is_alone(text, span, "|<>");
	if (block->mark == MARK_BULLET && last == text.ptr &&
	    text_words(lead) == 0)
		return true;
	return !setting.body && is_alone(text, span, "\n") &&
	    (lead.len == 0 ? last == text.ptr || found_count(block) > 0
			   : str_ends_ci(lead, ":") ||
			text_is_id_shaped(str_trim(str_cut(&after, '\n'))));
}

/* Keeps an identifier, unless the block has given it already. */
static void
found_add(struct block *block, const struct text_ids *ids, unsigned long line,
    struct strmap *seen)
{
	bool damaged = !ids->sound;
	struct found found = { line, block->spellings.len, ids->word.len,
		block->words.len, damaged ? ALIAS_ARXIV : ids->alias.kind,
		damaged, !damaged && ids->alias.version > 0 };
	struct str name =
	    damaged ? buf_str(&ids->word) : alias_value(&ids->alias);
	struct str earlier = strmap_get(seen, name);
	size_t i = found_count(block);

	buf_add(&block->spellings, buf_str(&ids->word));
	if (earlier.ptr != NULL) {
		struct found *first;
		struct alias alias;
		struct error err;

		memcpy(&i, earlier.ptr, sizeof(i));
		first = found_at(block, i);

		/* A link and its caption often differ only in the version. */
		if (found.versioned && !first->versioned) {
			first->spelling = found.spelling;
			first->len = found.len;
			first->versioned = true;
		}
		if (!found.versioned ||
		    alias_parse(found_spelling(block, first), &alias, &err) !=
			STATUS_OK ||
		    alias.version == ids->alias.version)
			return;
		i = found_count(block);
	}
	strmap_put(seen, name, str_make(&i, sizeof(i)));
	buf_add(&block->found, str_make(&found, sizeof(found)));
}

static void
ids_collect(struct block *block, struct str text, unsigned long line,
    struct setting setting)
{
	struct text_ids ids = { .rest = text };
	struct strmap seen = { 0 };
	const char *last = text.ptr, *counted = text.ptr, *copied = text.ptr;
	bool in_tag = false;

	while (text_ids_next(&ids)) {
		bool passed = ids.kind == TEXT_ID_BARE &&
		    !bare_counts(block, setting, text, ids.span, last);

		last = ids.span.ptr + ids.span.len;
		block->has_bare |= passed &&
		    (!ids.sound ||
			strmap_get(&seen, alias_value(&ids.alias)).ptr == NULL);
		if (passed)
			continue;
		for (; counted < ids.span.ptr; counted++)
			line += *counted == '\n';
		if (block->references)
			words_add(block,
			    str_make(copied, (size_t)(ids.span.ptr - copied)),
			    &in_tag);
		copied = last;
		if (ids.kind != TEXT_ID_LINK)
			found_add(block, &ids, line, &seen);
	}
	if (block->references)
		words_add(block, str_skip(text, (size_t)(copied - text.ptr)),
		    &in_tag);
	strmap_free(&seen);
}

/* Whether most of the first words have capitals, as names and titles do. */
static bool
starts_formally(struct str text)
{
	size_t count = 0, capitals = 0;
	struct str word;

	for (; count < 5 && str_next_word(&text, &word); count++)
		capitals += word.len > 1 && word.ptr[0] >= 'A' &&
		    word.ptr[0] <= 'Z' &&
		    !(word.ptr[1] >= 'A' && word.ptr[1] <= 'Z');
	return capitals >= 2 && 2 * capitals > count;
}

/* Whether a paragraph starts with authors, or stands among references. */
static bool
is_citation(struct str words, struct setting setting)
{
	struct str rest = words;

	if (text_next_year(&rest) == 0)
		return false;
	if (text_starts_with_names(words))
		return true;

	/* "OpenAI. A title. Where, 2025.", but not the end of one. */
	rest = str_skip(words, str_find(words, STR(". ")));
	return setting.bibliography && words.len - rest.len < OPENING_BYTES &&
	    words.ptr[0] != ascii_lower(words.ptr[0]) &&
	    !str_starts_ci(rest, ". arxiv") && text_ends_with_year(words);
}

/* Less is asked of a paragraph straight after another.  A dash is ditto. */
static bool
continues_series(struct str words)
{
	if (text_starts_with_names(words))
		return true;
	return (text_may_start_with_author(words) ||
		   str_starts(words, STR("--")) ||
		   str_starts(words, STR("\u2014"))) &&
	    text_next_year(&words) != 0;
}

/* Whether a block that has no identifier is a reference all the same. */
static bool
is_reference(const struct block *block, struct str text, struct setting setting)
{
	struct str words = str_trim(buf_str(&block->words)), rest = words;
	size_t count = text_words(words);

	if (!setting.wanted || setting.body || count < 3)
		return false;
	if (block->mark >= MARK_CITATION)
		return true;
	if (text.len > REFERENCE_BYTES || block->mark == MARK_HEADING)
		return false;
	if (block->mark == MARK_NONE)
		return count >= 6 && block->cites;
	if (text_has(text, "](#") || text_has(text, "href=\"#"))
		return false;

	/* Reading lists have tools too: "[Name](link) - what it does". */
	return text_next_year(&rest) != 0 ||
	    (words.len <= TITLE_BYTES &&
		(!text_is_link(text) ||
		    text_words(str_cut(&words, '\n')) >= 3));
}

bool
header_has_comments(struct str header)
{
	static const char *const names[] = { "comment", "descri", "idea",
		"note", "summary", "takeaway", "tl;dr", "tldr" };

	return text_has_any(header, names, COUNT(names)) &&
	    !text_has(header, "title");
}

bool
cell_has_caption(struct str cell)
{
	str_cut(&cell, '[');
	return text_words(str_cut(&cell, ']')) > 2;
}

static bool
row_has_title(struct str text)
{
	while (text.len > 0) {
		struct str cell = str_cut(&text, '|');

		if (starts_formally(cell) || cell_has_caption(cell))
			return true;
	}
	return false;
}

/* REVTeX labels every field, and by default prints no title. */
static bool
labels_no_title(struct str text)
{
	return (text_has(text, "\\bibinfo {author}") ||
		   text_has(text, "\\bibinfo{author}")) &&
	    !text_has(text, "{title}");
}

/* Whether the block may speak of a paper without giving its title. */
static bool
is_passing(const struct block *block, struct str text, struct setting setting)
{
	struct str words = str_trim(buf_str(&block->words)), rest = words;
	struct str first = str_cut(&rest, '\n');

	if (block->mark == MARK_ROW && setting.commented && block->count > 0)
		return !row_has_title(text);
	if (block->mark > MARK_HEADING)
		return setting.body && block->mark != MARK_BULLET &&
		    block->mark != MARK_ROW;
	if (setting.body || text.len > REFERENCE_BYTES)
		return true;
	if (block->cites)
		return false;
	return (setting.bibliography && block->mark == MARK_NONE &&
		   !text_is_link(text)) ||
	    text_words(first) < 4 ||
	    !(starts_formally(first) || str_starts(text, STR("[")) ||
		str_starts(text, STR("**")));
}

/* One arXiv id, one DOI and one number are taken to name one paper. */
static bool
is_one_paper(const struct block *block)
{
	unsigned kinds = 0;

	for (size_t i = 0; i < found_count(block); i++) {
		const struct found *found = found_at(block, i);

		if (found->damaged || (kinds & 1U << found->kind) != 0)
			return false;
		kinds |= 1U << found->kind;
	}
	return true;
}

/*
 * Some BibTeX styles draw a rule in place of authors who are those of the item
 * before.  Those styles all set the title in italics or quotes.  Removes such a
 * rule from text, and makes the authors the block's first words.
 */
static void
ditto_take(struct block *block, struct str *text)
{
	static const char *const title_starts[] = { "\\emph{", "{\\em ", "``" };
	static const char *const dittos[] = { "\\bysame", "\\leavevmode\\vrule",
		"---" };
	struct str lead = *text;
	bool in_tag = false;

	for (size_t i = 0; i < COUNT(title_starts); i++)
		lead.len = str_find(lead, str_from(title_starts[i]));
	if (lead.len == text->len)
		lead.len = 0;
	for (size_t i = 0; i < COUNT(dittos); i++)
		if (str_starts_ci(str_trim(lead), dittos[i]) &&
		    !text_has_id(lead)) {
			words_add(block, buf_str(&block->authors), &in_tag);
			*text = str_skip(*text, lead.len);
			return;
		}
	buf_set(&block->authors, lead);
}

void
block_start(struct block *block, struct str text, unsigned long line,
    struct setting setting)
{
	struct marker marker = marker_read(text);
	struct str label = scan_count(&text, marker.len), words;

	block->found.len = block->spellings.len = block->words.len = 0;
	block->given = 0;
	block->has_bare = false;
	block->linked = text_is_link(text);
	block->references = setting.references;
	block->mark = marker.mark;
	block->line = line;
	block->key.len = 0;
	text_collapse(&block->key, marker.key);
	if (setting.references && block->key.len > 0)
		ditto_take(block, &text);
	for (const char *at = label.ptr; at < text.ptr; at++)
		line += *at == '\n';
	ids_collect(block, text, line, setting);
	block->count = found_count(block);
	if (!setting.references)
		return;
	words = str_trim(buf_str(&block->words));
	block->cites = is_citation(words, setting) ||
	    (block->in_series && continues_series(words));
	block->passing = is_passing(block, str_trim(text), setting);
	block->grouped =
	    block->count == 0 || (!block->passing && is_one_paper(block));
	if (block->grouped)
		block->count =
		    block->count > 0 || is_reference(block, text, setting);
	if (text_words(words) > 1 || text_is_bibliography_heading(words))
		block->in_series =
		    block->cites || text_is_bibliography_heading(words);
	/* Its venue must not pass for a title. */
	if (block->grouped && labels_no_title(text))
		block->words.len = 0;
}

static void
id_give(const struct block *block, const struct found *found,
    struct reference *entry)
{
	entry->input = found_spelling(block, found);
	entry->kind =
	    alias_parse(entry->input, &entry->alias, &entry->error) == STATUS_OK
	    ? REFERENCE_ALIAS
	    : REFERENCE_BROKEN;
}

/* Gives the block as one reference, by its best identifier if it has any. */
static void
group_give(struct block *block, struct reference *entry)
{
	const struct found *best = NULL;

	for (size_t i = 0; i < found_count(block); i++) {
		const struct found *found = found_at(block, i);

		id_give(block, found, entry);
		reference_add_id(&block->ids, STR("text"), &entry->alias);
		if (found->kind == ALIAS_DOI)
			entry->venue = VENUE_PUBLISHED;
		if (best == NULL || best->kind == ALIAS_DOI ||
		    found->kind == ALIAS_ARXIV)
			best = found;
	}
	text_set(block, buf_str(&block->words));
	if (best != NULL) {
		id_give(block, best, entry);
		return;
	}
	text_add_opening(&block->spellings, buf_str(&block->text));
	entry->input =
	    block->key.len > 0 ? entry->key : buf_str(&block->spellings);
	error_set(&entry->error, STATUS_INVALID, NO_IDENTIFIER);
}

/* Gives one of several identifiers, with the words on either side of it. */
static void
part_give(struct block *block, size_t i, struct reference *entry)
{
	size_t from = i > 0 ? found_at(block, i - 1)->at : 0;
	size_t to = i + 1 < block->count ? found_at(block, i + 1)->at
					 : block->words.len;

	id_give(block, found_at(block, i), entry);
	entry->line = found_at(block, i)->line;
	if (!block->references)
		return;
	text_set(block, str_skip(str_head(buf_str(&block->words), to), from));
	entry->passing |= i > 0;
	if (entry->kind == REFERENCE_ALIAS)
		reference_add_id(&block->ids, STR("text"), &entry->alias);
}

/* The year counts only where the text cites the preprint, and has no other. */
static void
preprint_note(struct reference *entry)
{
	static const char *const cues[] = { "arxiv preprint", "arxiv e-print",
		"corr," };
	struct str rest = entry->text;
	unsigned year = text_next_year(&rest);

	if (entry->passing || entry->venue != VENUE_UNKNOWN ||
	    !text_has_any(entry->text, cues, COUNT(cues)))
		return;
	entry->venue = VENUE_PREPRINT;
	entry->year = text_next_year(&rest) == 0 ? year : 0;
}

bool
block_next(struct block *block, struct reference *entry)
{
	if (block->given >= block->count)
		return false;
	reference_init(entry, REFERENCE_NO_IDENTIFIER, STR_NONE);
	entry->line = block->line;
	entry->key = block->key.len > 0 && block->given == 0
	    ? buf_str(&block->key)
	    : STR_NONE;
	entry->passing = block->references && block->passing;
	block->ids.len = 0;
	if (block->references && block->grouped)
		group_give(block, entry);
	else
		part_give(block, block->given, entry);
	block->given++;
	if (block->references) {
		entry->text = buf_str(&block->text);
		entry->elsewhere = entry->has_link = block->linked;
		entry->ids = buf_str(&block->ids);
		preprint_note(entry);
	}
	return true;
}

void
block_free(struct block *block)
{
	buf_free(&block->found);
	buf_free(&block->key);
	buf_free(&block->spellings);
	buf_free(&block->words);
	buf_free(&block->ids);
	buf_free(&block->text);
	buf_free(&block->authors);
}
