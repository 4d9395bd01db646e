/*
 * An alias is read in layers.  Each layer is cleaned and stripped of its
 * wrapping; what is left is an identifier, or a link or an encoding that holds
 * the next layer.  A DOI found in a link is cleaned and stripped again as the
 * next layer, so its normal form always parses as itself.
 */

#include <utf8proc.h>

#include "alias/alias.h"
#include "alias/private.h"
#include "base/scan.h"
#include "base/text.h"

#define MAX_LAYERS 8
#define LIST_SEPARATORS " ,;|"

/* What the outer layers have said about the text. */
struct layer {
	unsigned depth;
	enum label label;
	bool decoded; /* percent signs are now data */
	bool *repaired;
};

static enum status read_layer(struct str text, struct layer layer,
    struct alias *alias, struct error *err);

/* The forms that programs write, which need no cleaning and no allocation. */
static bool
read_plain(struct str s, struct alias *alias)
{
	if (s.len > 0 && ascii_lower(s.ptr[0]) == 'a' &&
	    str_take_ci(&s, "arxiv:"))
		return arxiv_id_read_plain(s, alias);
	if (s.len > 0 && ascii_lower(s.ptr[0]) == 'p' &&
	    str_take_ci(&s, "pith:"))
		return number_text_read(s, true, alias);
	return number_text_read(s, false, alias) ||
	    arxiv_id_read_plain(s, alias);
}

/* Removes words from *s until one is an identifier. */
static bool
next_identifier(struct str *s, struct layer layer, struct alias *alias)
{
	struct str word;
	struct error ignored;

	layer.label = LABEL_NONE;
	while (scan_word(s, LIST_SEPARATORS, &word)) {
		if (read_layer(word, layer, alias, &ignored) != STATUS_OK)
			continue;
		if (alias->kind != ALIAS_NUMBER || alias->labelled ||
		    alias->len == NUMBER_LENGTH)
			return true;

		/*
		 * Any word of 8 letters is base32, so a bare short number
		 * counts only if it is in capitals and has a digit.
		 */
		if (str_find(word, alias_value(alias)) < word.len &&
		    strpbrk(alias->value, "234567") != NULL)
			return true;
	}
	return false;
}

static bool
differ(unsigned a, unsigned b)
{
	return a != 0 && b != 0 && a != b;
}

/*
 * If other names the same paper as alias, merges it in.  Otherwise fails with a
 * message that names both.
 */
static enum status
merge(struct alias *alias, const struct alias *other, struct error *err)
{
	struct str a = alias_value(alias), b = alias_value(other);
	struct buf both = { 0 };

	if (alias->kind == other->kind &&
	    !differ(alias->version, other->version) &&
	    !differ(alias->year, other->year) &&
	    (alias->kind == ALIAS_NUMBER ? str_starts(a, b) : str_eq(a, b))) {
		alias->version |= other->version;
		alias->year |= other->year;
		return STATUS_OK;
	}
	alias_format(alias, &both);
	buf_add(&both, STR(" and "));
	alias_format(other, &both);
	error_set(err, STATUS_INVALID,
	    "holds more than one identifier, %.*s; give one at a time",
	    STR_ARG(buf_str(&both)));
	buf_free(&both);
	return STATUS_INVALID;
}

/* Fails if a word of s names a paper other than alias. */
static enum status
merge_words(
    struct str s, struct layer layer, struct alias *alias, struct error *err)
{
	struct alias other;

	while (next_identifier(&s, layer, &other))
		if (merge(alias, &other, err) != STATUS_OK)
			return STATUS_INVALID;
	return STATUS_OK;
}

/* Splits what stripping leaves of [caption](link) or \href{link}{caption}. */
static bool
split_caption(struct str s, struct str *link, struct str *caption)
{
	*link = s;
	*caption = scan_count(link, str_find(s, STR("](")));
	if (str_take_ci(link, "]("))
		return link_is(*link) &&
		    str_find(*link, STR("](")) == link->len;
	*link = scan_count(&s, str_find(s, STR("}{")));
	*caption = s;
	return str_take_ci(caption, "}{") && link_is(*link) &&
	    str_find(*caption, STR("}{")) == caption->len;
}

/* Whether s starts with an identifier that is plain to see with no label. */
static bool
starts_bare(struct str s)
{
	struct str rest = s;

	return doi_starts(s) || arxiv_id_starts(s) ||
	    scan_letters(&rest, "234567").len == NUMBER_LENGTH;
}

/*
 * Finds a second identifier joined on with no space.  A DOI or a link's query
 * would otherwise swallow it.  After a mere bracket, it needs a label to count.
 */
static bool
find_joined(struct str s, struct str *second)
{
	static const char *const starts[] = { "arxiv:", "arxiv.org/",
		"doi:", "doi.org/", "http://", "https://", "pith:" };

	while (s.len > 0) {
		struct str gap;

		scan_until(&s, ",;|()[]{}");
		gap = scan_while(&s, ",;|()[]{}<>\"'");
		*second = s;
		scan_until(&gap, LIST_SEPARATORS);
		if (gap.len > 0 && starts_bare(s))
			return true;
		for (size_t i = 0; i < COUNT(starts); i++)
			if (str_starts_ci(s, starts[i]))
				return true;
	}
	return false;
}

static enum status
read_link(
    struct str s, struct layer layer, struct alias *alias, struct error *err)
{
	struct buf inner = { 0 };
	enum status status;

	if (str_find_byte(s, ' ') < s.len)
		return error_set(err, STATUS_INVALID,
		    "the link has a space in it or text after it; give the link alone");
	status = link_read(s, !layer.decoded, &inner, &layer.label, err);
	if (status == STATUS_OK) {
		layer.decoded = true;
		status = read_layer(buf_str(&inner), layer, alias, err);
		if (status != STATUS_OK && layer.label == LABEL_ARXIV &&
		    !arxiv_id_starts(buf_str(&inner)))
			error_prefix(err, "the link holds no arXiv id");
	} else if (link_unwrap(s, &inner)) {
		status = read_layer(buf_str(&inner), layer, alias, err);
	}
	buf_free(&inner);
	return status;
}

static enum status
read_encoded(
    struct str s, struct layer layer, struct alias *alias, struct error *err)
{
	struct buf inner = { 0 };
	enum status status;

	text_add_unpercent(&inner, s);
	layer.decoded = true;
	status = read_layer(buf_str(&inner), layer, alias, err);
	buf_free(&inner);
	return status;
}

static enum status
refuse_unknown(struct str s, struct error *err)
{
	error_set(err, STATUS_INVALID,
	    "not an arXiv id (2502.04063), a DOI (10.1145/abc), a Pith Number (8, 12, 16 or 26 characters) or a link to one");

	/*
	 * Text that looks like an identifier may hold a letter from another
	 * alphabet.
	 */
	while (s.len > 0) {
		int32_t c = text_next(&s);

		if (c >= 0x80)
			return error_append(err,
			    "; it holds U+%04X, which is not ASCII",
			    (unsigned)c);
	}
	return STATUS_INVALID;
}

static enum status
read_identifier(
    struct str s, enum label label, struct alias *alias, struct error *err)
{
	bool registry = label == LABEL_REGISTRY;

	if (label == LABEL_NUMBER)
		return number_text_read(s, true, alias)
		    ? STATUS_OK
		    : number_text_explain(s, err);
	if (label == LABEL_ARXIV && !str_starts_ci(s, DOI_ARXIV_PREFIX "/"))
		return arxiv_id_read(s, alias, err);
	if (label == LABEL_DOI || label == LABEL_DOI_URN ||
	    doi_prefix_length(s) > 0 || str_starts_ci(s, "10/"))
		return doi_read(s, label == LABEL_DOI_URN, alias, err);
	if (number_text_read(s, registry, alias))
		return STATUS_OK;
	if (arxiv_id_is_attempted(s))
		return arxiv_id_read(s, alias, err);
	if (number_text_is_attempted(s))
		return number_text_explain(s, err);
	return refuse_unknown(s, err);
}

static enum status
read_stripped(
    struct str s, struct layer layer, struct alias *alias, struct error *err)
{
	struct str link, other;

	if (s.len == 0)
		return error_set(err, STATUS_INVALID,
		    "holds only a label or punctuation, and no identifier");
	if (split_caption(s, &link, &other))
		return read_layer(link, layer, alias, err) == STATUS_OK
		    ? merge_words(other, layer, alias, err)
		    : STATUS_INVALID;
	if (find_joined(s, &other))
		return error_set(err, STATUS_INVALID,
		    "another identifier starts at \"%.*s\"; give one at a time",
		    STR_ARG(other));
	if (link_is(s))
		return read_link(s, layer, alias, err);
	if (!layer.decoded && str_find_byte(s, '%') < s.len &&
	    str_find_byte(s, '/') == s.len)
		return read_encoded(s, layer, alias, err);
	return read_identifier(s, layer.label, alias, err);
}

/*
 * If refused text names several papers, replaces err with a message saying so.
 */
static void
explain_list(struct str s, struct layer layer, struct error *err)
{
	struct alias first;

	if (next_identifier(&s, layer, &first))
		merge_words(s, layer, &first, err);
}

static enum status
read_layer(
    struct str text, struct layer layer, struct alias *alias, struct error *err)
{
	struct buf clean = { 0 };
	enum status status;

	if (++layer.depth > MAX_LAYERS)
		return error_set(err, STATUS_INVALID,
		    "links are nested more than %d deep; give the innermost",
		    MAX_LAYERS);
	status = clean_text(text, &clean, layer.repaired, err);
	if (status == STATUS_OK) {
		struct str s = wrap_strip(buf_str(&clean), &layer.label);

		status = read_stripped(s, layer, alias, err);
		if (status != STATUS_OK && layer.depth == 1)
			explain_list(buf_str(&clean), layer, err);
	}
	buf_free(&clean);
	return status;
}

/*
 * A letter of another alphabet may look just like a digit or a Latin letter.
 * If refused text has one in a word with digits, err is replaced to name it.
 */
static void
explain_look_alike(struct str text, struct error *err)
{
	for (struct str word; scan_word(&text, " ", &word);) {
		struct str rest = word;

		scan_until(&rest, "0123456789");
		if (rest.len == 0)
			continue;
		for (rest = word; rest.len > 0;) {
			const char *at = rest.ptr;
			int32_t c = text_next(&rest);
			const char *category = c >= 0x80 && c < 0x2000
			    ? utf8proc_category_string(c)
			    : "";

			if (category[0] != 'L' && strcmp(category, "Nd") != 0)
				continue;
			error_set(err, STATUS_INVALID,
			    "\"%.*s\" holds %.*s (U+%04X), which is not ASCII, though it may look so; type that character again",
			    STR_ARG(word), (int)(rest.ptr - at), at,
			    (unsigned)c);
			return;
		}
	}
}

enum status
alias_parse(struct str text, struct alias *alias, struct error *err)
{
	bool repaired = false;

	if (text.len > LIMIT_ALIAS_BYTES)
		return error_set(err, STATUS_INVALID,
		    "%zu bytes is over the limit of %zu KiB for an alias",
		    text.len, LIMIT_ALIAS_BYTES / KIB);
	if (read_plain(text, alias))
		return STATUS_OK;
	if (read_layer(text, (struct layer){ .repaired = &repaired }, alias,
		err) != STATUS_OK) {
		if (!link_is(text) || str_find_ci(text, "arxiv") < text.len)
			explain_look_alike(text, err);
		return STATUS_INVALID;
	}

	/*
	 * Report a repair only if it changed the identifier, not what surrounds
	 * it.
	 */
	alias->repaired =
	    repaired && str_find_ci(text, alias->value) == text.len;
	return STATUS_OK;
}

bool
alias_is_blank(struct str text)
{
	while (text.len > 0)
		if (!clean_is_blank(text_next(&text)))
			return false;
	return true;
}

void
alias_format(const struct alias *alias, struct buf *out)
{
	buf_add(out,
	    alias->kind == ALIAS_ARXIV     ? STR("arxiv:")
		: alias->kind == ALIAS_DOI ? STR("doi:")
					   : STR("pith:"));
	if (alias->year != 0) {
		buf_add_uint(out, alias->year);
		buf_add_byte(out, ':');
	}
	buf_add(out, alias_value(alias));
	if (alias->version != 0) {
		buf_add_byte(out, 'v');
		buf_add_uint(out, alias->version);
	}
}
