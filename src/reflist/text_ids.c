/*
 * Spots identifiers in running text, be it plain, TeX, Markdown, HTML or XML.
 *
 * The markup is never parsed.  At the start of each word we ask whether a link,
 * a DOI or a labelled id begins there; if so, its characters are copied up to
 * whatever could not belong to it, and alias_parse has the last word.
 */

#include "reflist/private.h"

/* Enough of a word to tell what it starts. */
#define HEAD_BYTES 128

enum {
	UNLABELLED,
	AFTER_EPRINT, /* vouches for a valid arXiv id, and for nothing else */
	AFTER_ARXIV,
	AFTER_DOI,
	AFTER_PITH,
	AFTER_FILLER /* leaves the label as it was */
};

static const char *const labels[] = {
	[AFTER_EPRINT] = "corr eprint showeprint",
	[AFTER_ARXIV] = "arxiv arxivid",
	[AFTER_DOI] = "doi",
	[AFTER_PITH] = "pith pithnumber",
	[AFTER_FILLER] =
	    "e eprints id identifier nbsp no number org preprint print prints",
};

/* What markup writes in place of an identifier's characters. */
static const struct {
	const char *written, *meant;
} escapes[] = {
	{ "\\textunderscore{}", "_" },
	{ "\\textunderscore ", "_" },
	{ "\\textunderscore", "_" },
	{ "\\allowbreak{}", "" },
	{ "\\allowbreak ", "" },
	{ "\\allowbreak", "" },
	{ "\\textless{}", "<" },
	{ "\\textgreater{}", ">" },
	{ "\\\\_", "_" },
	{ "\\-", "" },
	{ "%\n", "" },
	{ "&amp;", "&" },
	{ "&lt;", "<" },
	{ "&gt;", ">" },
	{ "&#x2f;", "/" },
	{ "&#47;", "/" },
	{ "&nbsp;", " " },
	{ "&quot;", " " },
	{ "&#", " " },
	{ "<wbr>", "" },
	{ "<wbr/>", "" },
};

/*
 * Whether c can sit in an identifier: letters that look like Latin ones, and
 * the dashes, ligatures and invisible characters that alias_parse mends.
 */
static bool
is_inner_char(int32_t c)
{
	return c == 0xad || (c >= 0xc0 && c < 0x530) || c == 0x200b ||
	    (c >= 0x2010 && c <= 0x2013) || (c >= 0xfb00 && c <= 0xfb06);
}

/* Removes one character, or the escape for it, and returns what it means. */
static struct str
char_take(struct str *s)
{
	struct str start = *s;

	if (scan_is_in(s->ptr[0], "\\%&<"))
		for (size_t i = 0; i < COUNT(escapes); i++)
			if (str_take_ci(s, escapes[i].written))
				return str_from(escapes[i].meant);
	if (s->len > 1 && s->ptr[0] == '\\' && scan_is_in(s->ptr[1], "_%#&/."))
		return str_skip(scan_count(s, 2), 1);
	if ((uint8_t)s->ptr[0] < 0x80)
		return scan_count(s, 1);
	return is_inner_char(text_next(s)) ? str_head(start, start.len - s->len)
					   : STR(" ");
}

/* Whether a DOI of the SICI kind, full of brackets, has yet to end in s. */
static bool
is_in_sici(struct str s)
{
	s = str_limit(s, HEAD_BYTES);
	return text_has(scan_until(&s, " \n\""), ".co;2");
}

/* Whether c ends the word so far.  after is what follows c. */
static bool
word_ends(struct str word, char c, struct str after)
{
	if (scan_is_in(c, "<>[]"))
		return !is_in_sici(after) || !text_has(word, ")");
	if (c == ';')
		return !str_ends_ci(word, ".co");
	if (c == '~')
		return !str_ends_ci(word, "/");
	if (c == '(')
		return after.len == 0 || !ascii_is_alnum(after.ptr[0]) ||
		    str_starts_ci(after, "http") ||
		    str_starts_ci(after, "arxiv");
	return (uint8_t)c <= ' ' || scan_is_in(c, "\"'`|*^,$\\\x7f");
}

/* Moves from *s to word what could be a link or an identifier. */
static void
word_take(struct str *s, struct buf *word)
{
	size_t braces = 0, brackets = 0;

	/* The word's first half may have left a bracket open. */
	for (size_t i = 0; i < word->len; i++)
		brackets = word->ptr[i] == '(' ||
		    (brackets > 0 && word->ptr[i] != ')');
	while (s->len > 0 && word->len < LIMIT_ALIAS_BYTES) {
		struct str after = *s, c = char_take(&after);
		char first = c.len > 0 ? c.ptr[0] : '-';

		if (word_ends(buf_str(word), first, after) ||
		    (first == '}' && braces-- == 0) ||
		    (first == ')' && brackets-- == 0))
			break;
		braces += first == '{';
		brackets += first == '(';
		if (first != '{' && first != '}')
			buf_add(word, c);
		*s = after;
	}
}

/* Cuts the word after an arXiv id, unless what follows could be more of it. */
static void
word_cut_at_id(struct buf *word, size_t start)
{
	size_t end = start + arxiv_id_length(str_skip(buf_str(word), start));
	struct str after = str_skip(buf_str(word), end);
	int32_t c;

	if (end == start || after.len == 0)
		return;
	c = text_next(&after);
	if (c < 0x80 ? !ascii_is_alnum(c) : c >= 0x2000)
		if (c != '.' || scan_digits(&after).len == 0)
			word->len = end;
}

/* Parses the word, less the sentence's punctuation and a page's own path. */
static bool
word_parse(struct text_ids *ids)
{
	struct buf *word = &ids->word;

	while (word->len > 0 && scan_is_in(word->ptr[word->len - 1], ".:!?_-"))
		word->len--;
	if (alias_parse(buf_str(word), &ids->alias, &ids->error) == STATUS_OK)
		return true;
	for (size_t i = 0, whole = word->len; i < whole && i < HEAD_BYTES;
	     i++) {
		if (i == 0 || scan_is_in(word->ptr[i - 1], "/:."))
			word_cut_at_id(word, i);
		if (word->len == whole)
			continue;
		if (alias_parse(buf_str(word), &ids->alias, &ids->error) ==
		    STATUS_OK)
			return true;
		word->len = whole;
		break;
	}
	return false;
}

static bool
starts_doi(struct str s)
{
	struct str rest = s;

	/* No registrant has fewer than four digits; "10.5/20" is a score. */
	if (!str_take_ci(&rest, "10.") || scan_digits(&rest).len < 4)
		return false;
	rest = str_skip(s, doi_prefix_length(s));
	return rest.len > 0 && str_is(char_take(&rest), "/");
}

static bool
starts_link(struct str s)
{
	struct str host = scan_letters(&s, "0123456789.-");

	if (str_starts(s, STR("://")))
		return str_is_ci(host, "https") || str_is_ci(host, "http");
	return str_starts(s, STR("/")) && host.len > 3 &&
	    str_find_byte(host, '.') < host.len - 2 &&
	    ascii_is_alpha(host.ptr[host.len - 1]) &&
	    (!str_starts_ci(host, "arxiv.") || text_has(host, ".org"));
}

/* Whether a DOI that stops in last at the end of a line goes on with next. */
static bool
doi_continues(char last, struct str next, struct str after)
{
	struct str rest = next;
	size_t digits = scan_digits(&rest).len;

	if (text_digits(next) == 0 || starts_doi(next) ||
	    text_has(next, ".org/") || (text_has(next, ":") && digits == 0))
		return false;
	if (scan_is_in(last, "/-_:") ||
	    (scan_is_in(next.ptr[0], "./-") && ascii_is_alnum(last)))
		return true;

	/* Some styles break anywhere: "(02)" "00366-3", or "286" "942.286957".
	 */
	if (last != '.')
		return digits > 0 && rest.len > 0 &&
		    scan_is_in(rest.ptr[0], ".-") &&
		    (rest.len > 1 || digits != strlen("2020")) &&
		    arxiv_id_length(next) == 0;
	if (digits == 0)
		return (next.ptr[0] >= 'a' && next.ptr[0] <= 'z') ||
		    2 * text_digits(next) > next.len;

	/* A plain number may be a year, or alone on its line, a page's. */
	return rest.len > 0 || digits > 4 || next.ptr[0] == '0' ||
	    (digits < 4 && str_starts(after, STR(" ")));
}

static bool
is_version(struct str s)
{
	return scan_byte(&s, 'v') && scan_digits(&s).len > 0 &&
	    (s.len == 0 || str_is(s, "."));
}

/*
 * Reads the word that starts the text.  A typesetter may have broken it in two,
 * and the first half alone would be nothing, or worse, another DOI.
 */
static bool
word_read(struct text_ids *ids)
{
	struct buf whole = { 0 };
	struct str after, gap, next;
	size_t half;
	bool sound, wrapped, join;

	word_take(&ids->rest, &ids->word);
	buf_set(&whole, buf_str(&ids->word));
	half = whole.len;
	sound = word_parse(ids);
	after = ids->rest;
	gap = scan_while(&after, " \t\n");
	wrapped = str_find_byte(gap, '\n') < gap.len;
	if (gap.len > 0)
		word_take(&after, &whole);
	next = str_skip(buf_str(&whole), half);
	if (!sound)
		join = next.len > 0 && !starts_doi(next) && !text_is_link(next);
	else if (ids->alias.kind == ALIAS_DOI)
		join =
		    wrapped && doi_continues(whole.ptr[half - 1], next, after);
	else
		join = ids->alias.kind == ALIAS_ARXIV && is_version(next);
	if (join) {
		buf_set(&ids->word, buf_str(&whole));
		if (word_parse(ids) &&
		    (ids->alias.kind == ALIAS_ARXIV ||
			(ids->alias.kind == ALIAS_DOI && wrapped &&
			    (sound ||
				scan_is_in(whole.ptr[half - 1], "/."))))) {
			ids->rest = after;
			sound = true;
		} else {
			buf_set(&ids->word, str_head(buf_str(&whole), half));
			sound = word_parse(ids);
		}
	}
	buf_free(&whole);
	return sound;
}

static enum text_id_kind
address_read(struct text_ids *ids)
{
	bool sound = word_read(ids);
	struct str link = buf_str(&ids->word);

	/* A paper's own supplement has the paper's DOI in its address. */
	if (sound)
		return text_has(link, "/supplemental/") ? TEXT_ID_LINK
							: TEXT_ID_PROVEN;
	return text_claims_arxiv(link) ||
		(link_is_registry(link) &&
		    text_has_any(link, "/citations/|/p/|/paper/|/pith/"))
	    ? TEXT_ID_DAMAGED
	    : TEXT_ID_LINK;
}

/*
 * arxiv_read, doi_word_read and number_read say whether they found anything,
 * and then set its kind.
 */
static bool
arxiv_read(struct text_ids *ids, struct str head)
{
	bool glued = str_starts_ci(head, "arxiv:");
	struct str word;

	if ((ids->sound = word_read(ids))) {
		/* An old id's archive is its label. */
		ids->kind = glued || ids->label == AFTER_ARXIV ||
			ids->label == AFTER_EPRINT ||
			ascii_is_alpha(head.ptr[0])
		    ? TEXT_ID_PROVEN
		    : TEXT_ID_BARE;
		return ids->alias.kind == ALIAS_ARXIV;
	}
	word = buf_str(&ids->word);
	ids->kind =
	    glued || ids->label == AFTER_ARXIV ? TEXT_ID_DAMAGED : TEXT_ID_BARE;

	/* Reading lists write dates as "arXiv 2012.05". */
	if (glued)
		return text_digits(word) >= (text_has(word, ".") ? 4 : 7);
	return text_digits(word) >= 7 &&
	    (text_is_id_shaped(word) || !text_is_ascii(word));
}

static bool
doi_word_read(struct text_ids *ids)
{
	ids->kind = word_read(ids) ? TEXT_ID_PROVEN : TEXT_ID_DAMAGED;
	return ids->kind == TEXT_ID_PROVEN ||
	    text_digits(buf_str(&ids->word)) >= 6;
}

static bool
number_read(struct text_ids *ids, struct str head)
{
	bool glued = str_starts_ci(head, "pith:");
	struct str rest;

	if (!glued)
		buf_add(&ids->word, STR("pith:"));
	word_take(&ids->rest, &ids->word);
	ids->kind = word_parse(ids) ? TEXT_ID_PROVEN : TEXT_ID_DAMAGED;
	rest = str_skip(buf_str(&ids->word), strlen("pith"));
	if (glued)
		return ids->kind == TEXT_ID_PROVEN ||
		    (rest.len > NUMBER_SHORTEST && text_digits(rest) > 0);

	/* "The pith analysis" names no number. */
	return ids->kind == TEXT_ID_PROVEN &&
	    (ids->alias.len == NUMBER_LENGTH || head.ptr[-1] == '{' ||
		(text_digits(rest) > 0 &&
		    str_find(rest, alias_value(&ids->alias)) < rest.len));
}

/* Tries the word that starts the text as each kind of identifier. */
static bool
id_read(struct text_ids *ids)
{
	struct str head = str_limit(ids->rest, HEAD_BYTES), number = head;
	bool digit = ascii_is_digit(head.ptr[0]);

	ids->word.len = 0;
	if (starts_doi(head) ||
	    (ids->label == AFTER_DOI && str_starts(head, STR("10."))))
		return doi_word_read(ids);
	if (arxiv_id_length(head) > 0 || str_starts_ci(head, "arxiv:") ||
	    (digit &&
		(ids->label == AFTER_ARXIV ||
		    text_is_id_shaped(scan_while(&number, "0123456789.")))))
		return arxiv_read(ids, head);
	if (starts_link(head)) {
		ids->kind = address_read(ids);
		return true;
	}
	return (str_starts_ci(head, "pith:") || ids->label == AFTER_PITH) &&
	    number_read(ids, head);
}

/* Skips a word, which may label the next.  A tag or command may come between.
 */
static void
word_skip(struct text_ids *ids, bool markup)
{
	struct str word = scan_letters(&ids->rest, "");
	int label = (int)LIST_FIND(labels, word);

	if (word.len == 0)
		scan_letters(&ids->rest, "0123456789");
	if (label == UNLABELLED && markup)
		label = AFTER_FILLER;
	if (str_ends_ci(word, "arxiv") ||
	    (str_is(word, "abs") && ids->rest.len > 0 &&
		scan_is_in(ids->rest.ptr[0], "/\\")))
		label = AFTER_ARXIV;
	if (label != AFTER_FILLER &&
	    (label != AFTER_EPRINT || ids->label != AFTER_ARXIV))
		ids->label = label;
}

bool
text_ids_next(struct text_ids *ids)
{
	bool markup = false;

	while (ids->rest.len > 0) {
		struct str start = ids->rest;

		if (!ascii_is_alnum(start.ptr[0])) {
			markup = scan_is_in(start.ptr[0], "\\<") ||
			    (markup && start.ptr[0] == '/');
			ids->rest = str_skip(start, 1);
		} else if (id_read(ids)) {
			ids->span = str_head(start, start.len - ids->rest.len);

			ids->sound = ids->kind == TEXT_ID_BARE
			    ? ids->sound
			    : ids->kind == TEXT_ID_PROVEN;

			/* One label serves "arXiv:A, B". */
			ids->label = ids->kind == TEXT_ID_PROVEN &&
				ids->alias.kind == ALIAS_ARXIV &&
				str_starts(ids->rest, STR(","))
			    ? AFTER_EPRINT
			    : UNLABELLED;
			return true;
		} else if (ids->word.len <= HEAD_BYTES) {
			/* An identifier may start later in a short word. */
			ids->rest = start;
			word_skip(ids, markup);
			markup = false;
		}
	}
	buf_free(&ids->word);
	return false;
}

bool
text_has_id(struct str text)
{
	struct text_ids ids = { .rest = text };
	bool found = false;

	while (text_ids_next(&ids))
		found |= ids.kind <= TEXT_ID_DAMAGED;
	return found;
}

size_t
text_digits(struct str text)
{
	size_t n = 0;

	for (size_t i = 0; i < text.len; i++)
		n += ascii_is_digit(text.ptr[i]);
	return n;
}

size_t
text_words(struct str text)
{
	size_t count = 0;

	for (struct str word; str_next_word(&text, &word);) {
		while (word.len > 0 && !ascii_is_alnum(word.ptr[0]) &&
		    (uint8_t)word.ptr[0] < 0x80)
			word = str_skip(word, 1);
		count += word.len > 0;
	}
	return count;
}

size_t
text_sentence_words(struct str text)
{
	size_t count = 0;

	for (struct str word; str_next_word(&text, &word);)
		count += str_is_among(word,
		    "are has have is it my our that this was we were which");
	return count;
}

bool
text_is_id_shaped(struct str text)
{
	struct str date = scan_digits(&text);
	unsigned yymm = date.len <= 4 ? scan_value(date) : 0;

	if (yymm < 704 || yymm % 100 < 1 || yymm % 100 > 12 ||
	    (!scan_byte(&text, '.') && !scan_byte(&text, ',')) ||
	    scan_digits(&text).len == 0)
		return false;
	if (scan_byte(&text, 'v'))
		scan_digits(&text);
	return text.len == 0;
}

bool
text_claims_arxiv(struct str text)
{
	return text_digits(text) >= 4 &&
	    (str_starts_ci(text, "arxiv:") ||
		text_has_any(
		    text, "arxiv.org/abs/|arxiv.org/pdf/|10.48550/arxiv"));
}

bool
text_is_link(struct str text)
{
	return text_has(text, "://") || str_starts_ci(text, "www.");
}

void
text_add_opening(struct buf *out, struct str text)
{
	struct str rest = text;

	while (rest.len > 0 && text.len - rest.len < OPENING_BYTES)
		text_next(&rest);
	text_collapse(out, str_head(text, text.len - rest.len));
}

unsigned
text_next_year(struct str *text)
{
	while (text->len > 0) {
		struct str digits;

		scan_until(text, "0123456789");
		digits = scan_digits(text);
		if (digits.len == 4 && scan_value(digits) >= 1900 &&
		    scan_value(digits) <= 2099)
			return scan_value(digits);
	}
	return 0;
}

unsigned
list_find(const char *const *lists, size_t count, struct str word)
{
	for (unsigned i = 0; i < count; i++)
		if (lists[i] != NULL && str_is_among(word, lists[i]))
			return i;
	return 0;
}

bool
text_has_any(struct str text, const char *parts)
{
	for (struct str rest = str_from(parts); rest.len > 0;) {
		struct str part = str_cut(&rest, '|');
		char copy[HEAD_BYTES] = "";

		memcpy(copy, part.ptr, part.len);
		if (text_has(text, copy))
			return true;
	}
	return false;
}
