/*
 * Puts an entry together from its fields, whatever the format, and chooses its
 * identifier from among those that they give.
 */

#include "reflist/fields.h"
#include "base/text.h"
#include "reflist/text_ids.h"

#define OPENING_BYTES 60

static const struct {
	const char *name;
	enum role role;
} field_roles[] = {
	{ "arxiv", ROLE_ARXIV },
	{ "arxivid", ROLE_ARXIV },
	{ "arxiv_id", ROLE_ARXIV },
	{ "doi", ROLE_DOI },
	{ "pith", ROLE_NUMBER },
	{ "pith_number", ROLE_NUMBER },
	{ "eprint", ROLE_EPRINT },
	{ "url", ROLE_LINK },
	{ "ee", ROLE_LINK },
	{ "link", ROLE_LINK },
	{ "pdf", ROLE_LINK },
	{ "journal", ROLE_VENUE },
	{ "journaltitle", ROLE_VENUE },
	{ "booktitle", ROLE_VENUE },
	{ "container-title", ROLE_VENUE },
	{ "howpublished", ROLE_VENUE },
	{ "publisher", ROLE_VENUE },
	{ "archive", ROLE_VENUE },
	{ "archive_location", ROLE_VENUE },
	{ "volume", ROLE_VENUE },
	{ "number", ROLE_VENUE },
	{ "eid", ROLE_VENUE },
	{ "pages", ROLE_VENUE },
	{ "page", ROLE_VENUE },
	{ "note", ROLE_NOTE },
};

enum role
role_of_field(struct str name)
{
	for (size_t i = 0; i < COUNT(field_roles); i++)
		if (str_is_ci(name, field_roles[i].name))
			return field_roles[i].role;
	return ROLE_NONE;
}

bool
alias_needs_label(const struct alias *alias)
{
	return alias->kind == ALIAS_NUMBER && !alias->labelled &&
	    alias->len < NUMBER_LENGTH;
}

void
fields_name(struct fields *fields, struct str text)
{
	struct str rest = text;

	while (rest.len > 0 && text.len - rest.len < OPENING_BYTES)
		text_next(&rest);
	fields->opening.len = 0;
	text_collapse(&fields->opening, str_head(text, text.len - rest.len));
}

void
fields_start(struct fields *fields, unsigned long line, struct str text)
{
	fields->line = line;
	fields->key.len = fields->title.len = 0;
	fields->venue_is_arxiv = false;
	fields_name(fields, text);
	for (size_t i = 0; i < RANK_COUNT; i++)
		fields->findings[i].text.len = fields->findings[i].rival.len =
		    0;
}

void
fields_free(struct fields *fields)
{
	buf_free(&fields->key);
	buf_free(&fields->title);
	buf_free(&fields->opening);
	buf_free(&fields->value);
	buf_free(&fields->words);
	for (size_t i = 0; i < RANK_COUNT; i++) {
		buf_free(&fields->findings[i].text);
		buf_free(&fields->findings[i].rival);
	}
}

static void
damage_record(struct fields *fields, enum rank rank, struct str text,
    const struct error *err)
{
	struct finding *f = &fields->findings[rank];

	if (f->text.len == 0) {
		buf_set(&f->text, text);
		f->error = *err;
	}
}

static bool
same_paper(const struct alias *a, const struct alias *b)
{
	if (a->kind == ALIAS_NUMBER)
		return memcmp(a->value, b->value,
			   a->len < b->len ? a->len : b->len) == 0;
	return str_eq(alias_value(a), alias_value(b));
}

/* Whether alias names the paper of f more exactly, or with more authority. */
static bool
improves(const struct finding *f, enum role role, const struct alias *alias)
{
	return alias->len > f->alias.len ||
	    (alias->version != 0 && (f->alias.version == 0 || role < f->role));
}

static void
alias_record(struct fields *fields, enum rank rank, enum role role,
    struct str text, const struct alias *alias)
{
	struct finding *f = &fields->findings[rank];

	if (f->text.len > 0 && !same_paper(&f->alias, alias)) {
		/* Links to a paper's data or errata have DOIs of their own. */
		if (rank != RANK_DOI_LINKED)
			buf_set(&f->rival, text);
	} else if (f->text.len == 0 || improves(f, role, alias)) {
		buf_set(&f->text, text);
		f->role = role;
		f->error.status = STATUS_OK;
		alias_copy(&f->alias, alias);
	}
}

static enum rank
alias_rank(const struct alias *alias, enum role role)
{
	if (alias->kind == ALIAS_NUMBER)
		return RANK_NUMBER;
	if (alias->kind == ALIAS_DOI)
		return role < ROLE_EPRINT ? RANK_DOI : RANK_DOI_LINKED;
	return RANK_ARXIV;
}

static void
word_offer(struct fields *fields, enum role role, const struct text_id *m)
{
	struct alias alias;
	struct error err;
	enum rank rank;

	if (alias_parse(m->word, &alias, &err) != STATUS_OK) {
		if (text_claims_arxiv(m->word) ||
		    (m->as_arxiv && text_is_id_shaped(m->word)))
			damage_record(
			    fields, RANK_ARXIV_DAMAGED, m->word, &err);
		else if (str_starts_ci(m->word, "pith:"))
			damage_record(fields, RANK_DAMAGED, m->word, &err);
		return;
	}
	if (alias.kind == ALIAS_NUMBER && !alias.labelled && !m->as_pith)
		return;
	rank = alias_rank(&alias, role);
	if (rank == RANK_ARXIV && !m->as_arxiv && !text_has(m->word, "arxiv") &&
	    !text_has(m->word, "/"))
		return;
	if (rank == RANK_ARXIV && role == ROLE_NOTE)
		rank = RANK_ARXIV_NOTED;
	alias_record(fields, rank, role, m->word, &alias);
}

static void
prose_offer(struct fields *fields, enum role role, struct str text)
{
	struct text_id id;

	fields->words.len = 0;
	text_ids_prepare(
	    &fields->words, role == ROLE_NOTE ? text_ids_own_part(text) : text);
	text = buf_str(&fields->words);
	while (text_ids_next(&text, &id))
		word_offer(fields, role, &id);
}

/* Takes a value that is one alias from end to end. */
static void
whole_offer(struct fields *fields, enum role role, struct str text,
    const struct alias *alias)
{
	enum rank rank = alias_rank(alias, role);
	struct error err;

	if (alias_needs_label(alias) && role != ROLE_NUMBER) {
		if (role != ROLE_ALIAS)
			return;
		error_set(&err, STATUS_INVALID,
		    "\"%.*s\" could be a word or a key; if it is a Pith Number, write pith:%s or name the column \"pith\"",
		    STR_ARG(text), alias->value);
		damage_record(fields, RANK_DAMAGED, text, &err);
		return;
	}
	if (rank == RANK_ARXIV && role == ROLE_VENUE && text_is_id_shaped(text))
		rank = RANK_ARXIV_BARE;
	alias_record(fields, rank, role, text, alias);
}

/* Takes a value that should have been one alias, and was refused with err. */
static void
refused_offer(struct fields *fields, enum role role, struct str text,
    const struct error *err)
{
	size_t digits = text_digits(text);
	bool numeric = role == ROLE_ARXIV && text_is_numeric(text);
	bool archive_lost = digits == 7 && text.len == 7;

	if ((numeric && !archive_lost) ||
	    (role != ROLE_DOI && role != ROLE_NUMBER &&
		text_is_id_shaped(text)))
		damage_record(fields, RANK_MANGLED, text, err);
	else if (numeric || text_claims_arxiv(text))
		damage_record(fields, RANK_ARXIV_DAMAGED, text, err);
	else if (role == ROLE_EPRINT ||
	    (text_is_link(text) && !text_has(text, "doi.org/")))
		prose_offer(fields, ROLE_LINK, text);
	else if (digits > 0) /* and so not "n/a", or the like */
		damage_record(fields, RANK_DAMAGED, text, err);
}

void
fields_offer(struct fields *fields, enum role role, struct str value)
{
	struct alias alias;
	struct error err;

	if (role == ROLE_NONE)
		return;
	fields->value.len = 0;
	text_collapse(&fields->value, value);
	value = buf_str(&fields->value);

	/* No list could take back a value that reads as a comment. */
	while (str_take_ci(&value, "#"))
		value = str_trim(value);
	if (value.len == 0)
		return;
	if (role == ROLE_VENUE &&
	    (text_has(value, "arxiv") || str_is_ci(value, "corr")))
		fields->venue_is_arxiv = true;
	if (alias_parse(value, &alias, &err) == STATUS_OK)
		whole_offer(fields, role, value, &alias);
	else if (role < ROLE_LINK)
		refused_offer(fields, role, value, &err);
	else if (role == ROLE_LINK && text_is_id_shaped(value))
		damage_record(fields, RANK_ARXIV_DAMAGED, value, &err);
	else
		prose_offer(fields, role, value);
}

static struct str
optional(const struct buf *buf)
{
	return buf->len > 0 ? buf_str(buf) : STR_NONE;
}

static void
entry_fill(
    struct fields *fields, struct reference *entry, enum reference_kind kind)
{
	reference_init(entry, kind, STR_NONE);
	entry->line = fields->line;
	entry->key = optional(&fields->key);
	entry->title = optional(&fields->title);
	if (fields->key.len > 0 || fields->title.len > 0)
		fields_name(
		    fields, fields->key.len > 0 ? entry->key : entry->title);
	entry->input = buf_str(&fields->opening);
}

/* Lets a weaker field that names the same paper supply its version. */
static void
version_adopt(struct fields *fields, enum rank rank)
{
	const struct finding *own = &fields->findings[RANK_ARXIV];
	const struct finding *weak = &fields->findings[rank];

	if (own->text.len > 0 && weak->text.len > 0 &&
	    same_paper(&own->alias, &weak->alias))
		alias_record(fields, RANK_ARXIV, weak->role,
		    buf_str(&weak->text), &weak->alias);
}

static const struct finding *
finding_choose(struct fields *fields)
{
	version_adopt(fields, RANK_ARXIV_BARE);
	version_adopt(fields, RANK_ARXIV_NOTED);
	for (size_t i = 0; i < RANK_COUNT; i++)
		if (fields->findings[i].text.len > 0 &&
		    (i != RANK_ARXIV_BARE || fields->venue_is_arxiv))
			return &fields->findings[i];
	return NULL;
}

enum reader_result
fields_finish(struct fields *fields, struct reference *entry)
{
	const struct finding *f = finding_choose(fields);

	entry_fill(fields, entry, REFERENCE_BROKEN);
	if (f == NULL) {
		entry->kind = REFERENCE_NO_IDENTIFIER;
		error_set(&entry->error, STATUS_INVALID,
		    "no arXiv id, DOI or Pith Number to look up");
	} else if (f->rival.len > 0) {
		error_set(&entry->error, STATUS_INVALID,
		    "two different papers are named, %.*s and %.*s; keep the right one",
		    STR_ARG(buf_str(&f->text)), STR_ARG(buf_str(&f->rival)));
	} else if (f->error.status != STATUS_OK) {
		entry->input = buf_str(&f->text);
		entry->error = f->error;
	} else {
		entry->kind = REFERENCE_ALIAS;
		entry->input = buf_str(&f->text);
		alias_copy(&entry->alias, &f->alias);
	}
	return READER_ENTRY;
}

enum reader_result
fields_fail(struct fields *fields, struct reference *entry, const char *why)
{
	entry_fill(fields, entry, REFERENCE_BROKEN);
	error_set(&entry->error, STATUS_INVALID, "%s", why);
	return READER_ENTRY;
}

enum reader_result
fields_fail_large(struct fields *fields, struct reference *entry)
{
	fields_fail(fields, entry, "longer than the limit");
	error_append(&entry->error,
	    " of %zu MiB for one entry; is a closing quote or brace missing?",
	    LIMIT_ENTRY_BYTES / MIB);
	return READER_ENTRY;
}
