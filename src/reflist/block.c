/*
 * Turns one block of running text into entries.  To fetch, each identifier is
 * an entry.  To check, the block is a reference: its identifiers go together,
 * with the words among which the title should be.
 */

#include "reflist/private.h"

/* A paragraph that is longer than this is not one reference. */
#define REFERENCE_BYTES 1500

/* An item longer than this is a reference only with an identifier or a year. */
#define TITLE_BYTES 300

struct found {
	unsigned long line;
	size_t spelling, len; /* in the block's spellings */
	size_t at;            /* where it stood among the block's words */
	enum alias_kind kind;
	bool damaged, versioned;
	bool wrapped; /* a line ends in it or straight after it */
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
bare_counts(const struct block *block, struct str text, struct str span,
    const char *last)
{
	struct str lead = str_trim(str_make(last, (size_t)(span.ptr - last)));
	struct str after =
	    str_trim(str_skip(text, (size_t)(span.ptr - text.ptr) + span.len));

	if (block->mark == MARK_ROW)
		return block->context.bare_cells && is_alone(text, span, "|<>");
	if (block->mark >= MARK_BULLET && last == text.ptr &&
	    text_words(lead) == 0)
		return true;
	return block->context.zone != ZONE_BODY && is_alone(text, span, "\n") &&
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
		damaged, !damaged && ids->alias.version > 0,
		text_has(ids->span, "\n") ||
		    (str_starts(ids->rest, STR("\n")) &&
			str_trim(ids->rest).len > 0) };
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
ids_collect(struct block *block, struct str text, unsigned long line)
{
	struct text_ids ids = { .rest = text };
	struct strmap seen = { 0 };
	const char *last = text.ptr, *counted = text.ptr;
	struct str uncopied = text;

	while (text_ids_next(&ids)) {
		bool ignored = ids.kind == TEXT_ID_BARE &&
		    !bare_counts(block, text, ids.span, last);

		last = ids.span.ptr + ids.span.len;
		block->has_bare |= ignored &&
		    (!ids.sound ||
			strmap_get(&seen, alias_value(&ids.alias)).ptr == NULL);
		if (ignored)
			continue;
		for (; counted < ids.span.ptr; counted++)
			line += *counted == '\n';
		if (block->context.references)
			markup_move(&block->words, &uncopied, ids.span.ptr);
		if (uncopied.ptr < last)
			uncopied = ids.rest;
		if (ids.kind != TEXT_ID_LINK)
			found_add(block, &ids, line, &seen);
	}
	if (block->context.references)
		markup_remove(&block->words, uncopied);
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

/* Whether the words start with authors, and go on as a reference does. */
static bool
is_citation(const struct block *block, struct str words, struct byline byline)
{
	struct str rest = str_skip(words, byline.len);

	if (byline.len == 0 || block->mark == MARK_HEADING ||
	    rest.len > REFERENCE_BYTES)
		return false;

	/* After another reference, accept an organisation, or a missing year.
	 */
	if (block->in_list &&
	    (byline.certain || byline.initials || byline.dated))
		return text_words(rest) > 0;
	return (block->in_list || byline.people > 0 ||
		   (byline.certain && !byline.ditto)) &&
	    text_next_year(&rest) != 0;
}

/* Whether a block that has no identifier is a reference all the same. */
static bool
is_reference(const struct block *block, struct str text, struct byline byline,
    bool is_bibitem)
{
	struct str words = str_trim(buf_str(&block->words)), rest = words;
	bool listed = block->context.zone == ZONE_BIBLIOGRAPHY;
	bool has_year = text_next_year(&rest) != 0;
	size_t count = text_words(words);

	if (block->context.ids_only || (count == 0 && !block->has_link) ||
	    block->mark == MARK_HEADING)
		return false;
	if (is_bibitem)
		return true;
	if (listed && block->in_list &&
	    (block->mark == MARK_CITATION ||
		(block->mark == MARK_BULLET && block->context.typeset)))
		return true;
	if (block->context.zone == ZONE_BODY || count < 3)
		return false;
	if (block->cites)
		return listed || block->mark != MARK_NONE || count >= 6;
	if (block->mark == MARK_CITATION)
		return !listed || has_year;
	if (words.len > REFERENCE_BYTES || text_has(text, "](#") ||
	    text_has(text, "href=\"#"))
		return false;

	/* A paragraph with no authors, and no year, may be an appendix. */
	if (listed && block->in_list)
		return block->mark != MARK_NONE || byline.len > 0 ||
		    (has_year && text_sentence_words(words) == 0);
	if (listed && (!has_year || text_sentence_words(words) > 0))
		return false;
	if (block->mark == MARK_NONE || block->context.typeset)
		return false;

	/* Reading lists have tools too: "[Name](link) - what it does". */
	return has_year ||
	    (words.len <= TITLE_BYTES &&
		(!block->has_link || text_words(str_cut(&words, '\n')) >= 3));
}

bool
header_has_comments(struct str header)
{
	return text_has_any(header,
		   "comment|descri|idea|note|summary|takeaway|tl;dr|tldr") &&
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

/* Whether the first identifier follows a word such as "see". */
static bool
link_is_in_sentence(const struct block *block)
{
	struct str before =
	    str_head(buf_str(&block->words), found_at(block, 0)->at);
	struct str word, last = STR("");

	while (scan_word(&before, " \n:", &word))
		last = word;
	return last.len > 0 &&
	    str_is_among(last, "cf. from like one read see than this with");
}

/* Whether a block with an identifier may not give that paper's title. */
static bool
is_mention(const struct block *block, struct str text, bool is_bibitem)
{
	struct str words = str_trim(buf_str(&block->words)), rest = words;
	struct str first = str_cut(&rest, '\n');
	struct context context = block->context;

	if (block->mark == MARK_ROW && context.commented)
		return !row_has_title(text);
	if (is_bibitem || (block->cites && context.zone != ZONE_BODY))
		return false;
	if (link_is_in_sentence(block))
		return true;
	if (context.zone == ZONE_BODY)
		return context.typeset ||
		    (block->mark != MARK_BULLET && block->mark != MARK_ROW);
	if (block->mark > MARK_HEADING)
		return context.typeset && !block->in_list &&
		    block->mark != MARK_CITATION;
	if (text.len > REFERENCE_BYTES || context.typeset)
		return true;
	return (context.zone == ZONE_BIBLIOGRAPHY && block->mark == MARK_NONE &&
		   !block->has_link) ||
	    text_words(first) < 4 ||
	    !(starts_formally(first) || str_starts(text, STR("[")) ||
		str_starts(text, STR("**")));
}

/*
 * Whether the block's words must stay on this machine.  They may leave only if
 * they are a reference: a \bibitem or the like, an item under a heading such as
 * "References", or one that surely cites a work in a file that is mostly such.
 * An identifier proves nothing, as a remark may have one.
 */
static bool
is_private(const struct block *block, bool is_bibitem)
{
	enum zone zone = block->context.zone;
	struct str words = buf_str(&block->words);

	/* The list may hold endnotes or e-mail addresses, which give no year.
	 */
	if (text_has_any(words, "private commun|personal commun") ||
	    ((text_has(words, "@") ||
		 (!block->cites && text_sentence_words(words) > 1)) &&
		text_next_year(&words) == 0))
		return true;
	if (is_bibitem ||
	    (zone == ZONE_BIBLIOGRAPHY &&
		(block->cites ||
		    (block->in_list && block->mark > MARK_HEADING))))
		return false;
	return zone != ZONE_LIST || !block->cites_surely;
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

/* A boundary in the markup ends the authors, unless it comes before any do. */
static struct byline
byline_find(struct str words)
{
	struct byline byline =
	    byline_read(str_head(words, str_find_byte(words, '\n')));

	return byline.people > 0 ? byline : byline_read(words);
}

/* Puts the last reference's authors in place of a dash, or else keeps these. */
static void
ditto_resolve(struct block *block, struct str words, struct byline byline)
{
	struct buf whole = { 0 };

	if (!byline.ditto) {
		buf_set(&block->authors, str_head(words, byline.len));
		return;
	}

	/* The places of several identifiers among the words must not move. */
	if (!block->grouped)
		return;
	words = str_skip(words, byline.len);
	if (block->authors.len > 0 &&
	    scan_is_in(block->authors.ptr[block->authors.len - 1], ".,"))
		scan_while(&words, ".,");
	buf_add(&whole, buf_str(&block->authors));
	buf_add(&whole, words);
	buf_free(&block->words);
	block->words = whole;
}

/* Whether a block of so many words, which cites nothing, ends a list of such.
 */
static bool
list_ends(const struct block *block, size_t words)
{
	if (block->context.zone != ZONE_BIBLIOGRAPHY)
		return words > 1;
	if (block->context.is_heading)
		return true;

	/* Columns and pages leave scraps among the references. */
	if (block->context.typeset)
		return block->count == 0 && words > 5;

	/* "To do" ends the list, but not "We used these:" or "### Books". */
	return words > 0 && block->count == 0 && !block->after_heading &&
	    block->mark == MARK_NONE;
}

/* Decides whether the block is one reference, several mentions, or nothing. */
static void
block_classify(struct block *block, struct str text, bool is_bibitem)
{
	struct str words = str_trim(buf_str(&block->words));
	struct byline byline = byline_find(words);
	bool heading = text_is_bibliography_heading(words);
	size_t count = text_words(words);

	block->cites = is_citation(block, words, byline);
	block->cites_surely = block->cites &&
	    (byline.certain || byline.initials || byline.people > 1);

	/* Another kind of marker, or numbers that start again, end the list.
	 */
	if (!block->cites && !block->after_heading &&
	    block->mark > MARK_HEADING &&
	    (block->mark != block->list_mark ||
		(block->number == 1 && block->list_number > 0)))
		block->in_list = false;
	block->is_mention =
	    block->count > 0 && is_mention(block, text, is_bibitem);
	block->is_private = is_private(block, is_bibitem);
	block->grouped =
	    block->count == 0 || (!block->is_mention && is_one_paper(block));
	if (block->grouped)
		block->count = block->count > 0 ||
		    (!heading && is_reference(block, text, byline, is_bibitem));
	if (block->count > 0 && (block->cites || block->mark > MARK_HEADING))
		ditto_resolve(block, words, byline);

	if (heading || (block->count > 0 && block->mark > MARK_HEADING)) {
		block->list_mark = block->mark;
		block->list_number = block->number;
	}
	if (heading || block->cites) {
		block->in_list = true;
		block->after_heading = heading;
	} else if (block->mark > MARK_HEADING &&
	    block->context.zone == ZONE_BIBLIOGRAPHY) {
		block->after_heading = false;
	} else if (list_ends(block, count)) {
		block->in_list = false;
	}
}

void
block_start(struct block *block, struct str text, unsigned long line,
    struct context context)
{
	struct marker marker = marker_read(text);
	struct str label = scan_count(&text, marker.len);

	block->context = context;
	block->found.len = block->spellings.len = block->words.len = 0;
	block->given = 0;
	block->has_bare = false;
	block->has_link = text_is_link(text);
	block->mark = context.is_heading ? MARK_HEADING : marker.mark;
	block->number = marker.number;
	block->line = line;
	block->key.len = 0;
	text_collapse(&block->key, marker.key);
	for (const char *at = label.ptr; at < text.ptr; at++)
		line += *at == '\n';
	ids_collect(block, text, line);
	block->count = found_count(block);
	if (context.references)
		block_classify(block, str_trim(text),
		    marker.mark == MARK_CITATION && marker.closer != NULL);
}

static void
id_give(const struct block *block, const struct found *found,
    struct reference *entry)
{
	entry->input = found_spelling(block, found);
	entry->doi_may_be_cut |= found->kind == ALIAS_DOI && found->wrapped;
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
	if (!block->context.references)
		return;
	text_set(block, str_skip(str_head(buf_str(&block->words), to), from));
	entry->is_mention |= i > 0;
	if (entry->kind == REFERENCE_ALIAS)
		reference_add_id(&block->ids, STR("text"), &entry->alias);
}

/*
 * Recognises text that cites a preprint.  Its year is then kept, to be checked
 * against the paper's, unless the text has several.
 */
static void
preprint_recognise(struct reference *entry)
{
	struct str rest = entry->text;
	unsigned year = text_next_year(&rest);

	if (entry->is_mention || entry->venue != VENUE_UNKNOWN ||
	    !text_has_any(entry->text, "arxiv preprint|arxiv e-print|corr,"))
		return;
	entry->venue = VENUE_PREPRINT;
	entry->year = text_next_year(&rest) == 0 ? year : 0;
}

/* Some styles put the type in square brackets after the title. */
static enum work_type
type_recognise(struct str text)
{
	if (text_has_any(text, "software]|source code]"))
		return WORK_SOFTWARE;
	if (text_has_any(text, "data set]|dataset]"))
		return WORK_DATASET;
	return text_has_any(text, "blog post]|\nwikipedia.|\nwikipedia,")
	    ? WORK_WEB_PAGE
	    : WORK_UNKNOWN;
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
	entry->is_mention = block->context.references && block->is_mention;
	block->ids.len = 0;
	if (block->context.references && block->grouped)
		group_give(block, entry);
	else
		part_give(block, block->given, entry);
	block->given++;
	if (block->context.references) {
		entry->text = buf_str(&block->text);
		entry->has_link = block->has_link;
		entry->is_private = block->is_private || entry->is_mention;
		entry->ids = buf_str(&block->ids);
		entry->type = type_recognise(entry->text);
		preprint_recognise(entry);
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
