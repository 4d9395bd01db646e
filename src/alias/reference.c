/* Making and copying references, with no more work than their size needs. */

#include "alias/reference.h"

/* What BibTeX, RIS, CSL, Zotero and catalogs call each type, in letters only.
 */
static const char *const type_names[] = {
	[WORK_ARTICLE] = "article articlejournal ejour journalarticle jour",
	[WORK_CONFERENCE_PAPER] =
	    "conf conference conferencepaper cpaper inproceedings paperconference proceedingsarticle",
	[WORK_CHAPTER] =
	    "bookchapter booksection chap chapter inbook incollection",
	[WORK_BOOK] = "book booklet ebook monograph mvbook",
	[WORK_EDITED_BOOK] =
	    "collection conferenceproceeding edbook editedbook mvcollection mvproceedings periodical proceedings",
	[WORK_THESIS] = "dissertation mastersthesis phdthesis thes thesis",
	[WORK_REPORT] = "report rprt techreport",
	[WORK_SOFTWARE] =
	    "comp computerprogram manual pat patent software softwareversion",
	[WORK_DATASET] = "data dataset dbase",
	[WORK_WEB_PAGE] =
	    "blog blogpost elec electronic encyclopediaarticle entryencyclopedia motionpicture online post postweblog web webpage www",
};

enum work_type
work_type_named(struct str name)
{
	char letters[32];
	size_t len = 0;

	for (size_t i = 0; i < name.len && len < sizeof(letters); i++)
		if (ascii_is_alpha(name.ptr[i]))
			letters[len++] = name.ptr[i];
	for (enum work_type i = WORK_UNKNOWN + 1; i < COUNT(type_names); i++)
		if (str_is_among(str_make(letters, len), type_names[i]))
			return i;
	return WORK_UNKNOWN;
}

void
reference_init(
    struct reference *reference, enum reference_kind kind, struct str input)
{
	memset(reference, 0, offsetof(struct reference, error));
	reference->kind = kind;
	reference->input = input;
}

void
reference_copy(
    struct reference *to, const struct reference *from, struct buf *storage)
{
	struct str *strings[] = { &to->input, &to->key, &to->title,
		&to->authors, &to->editors, &to->container, &to->volume,
		&to->issue, &to->pages, &to->publisher, &to->ignored,
		&to->parent, &to->type_name, &to->text, &to->ids };

	memcpy(to, from, offsetof(struct reference, error));
	if (from->kind == REFERENCE_ALIAS)
		alias_copy(&to->alias, &from->alias);
	else if (from->kind != REFERENCE_TITLE)
		to->error = from->error;
	buf_keep_all(storage, strings, COUNT(strings));
}

/* The identifiers are lines of a field's name, a tab and a normal form. */
void
reference_add_id(struct buf *ids, struct str field, const struct alias *alias)
{
	for (size_t i = 0; i < field.len; i++)
		buf_add_byte(ids,
		    ascii_is_space(field.ptr[i]) ? ' '
						 : ascii_lower(field.ptr[i]));
	buf_add_byte(ids, '\t');
	alias_format(alias, ids);
	buf_add_byte(ids, '\n');
}

bool
reference_next_id(struct str *ids, struct str *field, struct alias *alias)
{
	struct error ignored;

	if (ids->len == 0)
		return false;
	*field = str_cut(ids, '\t');
	return alias_parse(str_cut(ids, '\n'), alias, &ignored) == STATUS_OK;
}

bool
reference_pin(const struct reference *reference, struct alias *pin)
{
	struct str ids = reference->ids, field;

	if (!reference_cites(reference, ALIAS_ARXIV))
		return false;
	while (reference_next_id(&ids, &field, pin))
		if (pin->kind == ALIAS_NUMBER)
			return true;
	return false;
}

enum status
reference_check_pin(const struct reference *reference, struct str arxiv,
    unsigned version, struct error *err)
{
	const struct alias *cited = &reference->alias;

	if (!str_eq(arxiv, alias_value(cited)))
		return error_set(err, STATUS_INVALID,
		    "the entry cites arXiv:%s, but its Pith Number is that of another paper, arXiv:%.*s; remove the wrong one",
		    cited->value, STR_ARG(arxiv));
	if (cited->version != 0 && cited->version != version)
		return error_set(err, STATUS_INVALID,
		    "the entry cites v%u, but its Pith Number is that of v%u; remove the wrong one",
		    cited->version, version);
	return STATUS_OK;
}

struct str
reference_fold_key(struct buf *out, struct str key)
{
	buf_set(out, key);
	for (size_t i = 0; i < key.len; i++)
		out->ptr[i] = ascii_lower(key.ptr[i]);
	return buf_str(out);
}
