/*
 * Puts an entry together from its fields, whatever the format, and chooses its
 * identifier from among those that they give.
 */

#include "reflist/private.h"

/* The fields of BibTeX and the variables of CSL. */
static const char *const field_names[ROLE_COUNT] = {
	[ROLE_ARXIV] = "arxiv arxivid arxiv_id",
	[ROLE_DOI] = "doi",
	[ROLE_NUMBER] = "pith pith_number",
	[ROLE_EPRINT] = "eprint",
	[ROLE_LINK] = "url ee link pdf",
	[ROLE_JOURNAL] = "journal journaltitle booktitle container-title venue",
	[ROLE_WHERE] = "howpublished archive archive_location",
	[ROLE_PUBLISHER] = "publisher school institution",
	[ROLE_VOLUME] = "volume",
	[ROLE_ISSUE] = "number issue",
	[ROLE_ARTICLE_NUMBER] = "eid articleno article-number",
	[ROLE_PAGES] = "pages page",
	[ROLE_NOTE] = "note addendum",
	[ROLE_TITLE] = "title",
	[ROLE_SUBTITLE] = "subtitle",
	[ROLE_AUTHORS] = "author authors",
	[ROLE_YEAR] = "year date issued",
	[ROLE_EDITORS] = "editor editors",
	[ROLE_TYPE] = "type itemtype",
	[ROLE_IGNORED] = "pithignore",
};

bool
field_is_foreign(struct str name)
{
	return !str_is_ci(name, "data") && !text_has(name, "metadata") &&
	    text_has_any(name,
		"abstract|annot|author|cit|code|comment|container|data|errat|funder|journal|licen|orig|ref|relat|summary|supp|update|venue");
}

enum role
role_of_field(struct str name)
{
	enum role role = LIST_FIND(field_names, name);

	if (role == ROLE_NONE &&
	    text_has_any(
		name, "arxiv|doi|html|link|paper|pdf|print|source|uri|url") &&
	    !field_is_foreign(name))
		return ROLE_OTHER;
	return role;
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
	fields->opening.len = 0;
	text_add_opening(&fields->opening, text);
}

void
fields_start(struct fields *fields, unsigned long line, struct str text)
{
	fields->line = line;
	fields->ids.len = fields->year = 0;
	for (size_t i = 0; i < ROLE_COUNT; i++)
		fields->values[i].len = 0;
	fields->venue_is_arxiv = fields->published = fields->has_link = false;
	fields->links_to_paper = false;
	fields_name(fields, text);
	for (size_t i = 0; i < RANK_COUNT; i++)
		fields->ids_by_rank[i].text.len =
		    fields->ids_by_rank[i].rival.len = 0;
}

void
fields_free(struct fields *fields)
{
	buf_free(&fields->opening);
	buf_free(&fields->value);
	for (size_t i = 0; i < ROLE_COUNT; i++)
		buf_free(&fields->values[i]);
	buf_free(&fields->ids);
	for (size_t i = 0; i < RANK_COUNT; i++) {
		buf_free(&fields->ids_by_rank[i].text);
		buf_free(&fields->ids_by_rank[i].rival);
		buf_free(&fields->ids_by_rank[i].field);
	}
}

static void
damage_record(struct fields *fields, enum rank rank, struct str text,
    const struct error *err)
{
	struct field_id *f = &fields->ids_by_rank[rank];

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

/* Whether alias should replace f: it is a longer Pith Number, or gives a
 * version that f lacks or has from a less trusted field. */
static bool
improves(const struct field_id *f, enum role role, const struct alias *alias)
{
	return alias->len > f->alias.len ||
	    (alias->version != 0 && (f->alias.version == 0 || role < f->role));
}

static void
alias_record(struct fields *fields, enum rank rank, enum role role,
    struct str text, const struct alias *alias)
{
	struct field_id *f = &fields->ids_by_rank[rank];

	if (role < ROLE_NOTE && rank != RANK_ARXIV_BARE) {
		reference_add_id(&fields->ids, fields->name, alias);
		fields->published |= alias->kind == ALIAS_DOI;
	}
	if (f->text.len > 0 && !same_paper(&f->alias, alias)) {
		/* Links to a paper's data or errata have DOIs of their own. */
		if (rank != RANK_DOI_LINKED && rank != RANK_OTHER)
			buf_set(&f->rival, text);
	} else if (f->text.len == 0 || improves(f, role, alias)) {
		buf_set(&f->text, text);
		buf_set(&f->field, fields->name);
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

/* What comes before a note starts to speak of other papers. */
static struct str
note_about_itself(struct str note)
{
	static const char *const cues[] = { "admin note", "overlap", "see also",
		"cf.", "supersede", "extends", "extension of", "builds on",
		"based on", "comment on", "reply to", "response to",
		"companion", "follow-up", "sequel", "continuation of",
		"erratum", "related", "cited by", "cites" };

	for (size_t i = 0; i < COUNT(cues); i++)
		note.len = str_find_ci(note, cues[i]);
	return note;
}

static void
prose_offer(struct fields *fields, enum role role, struct str text)
{
	struct text_ids ids = {
		.rest = role == ROLE_NOTE ? note_about_itself(text) : text
	};

	while (text_ids_next(&ids)) {
		struct str word = buf_str(&ids.word);
		enum rank rank;

		if (ids.kind == TEXT_ID_DAMAGED)
			damage_record(fields,
			    text_claims_arxiv(word) || text_is_id_shaped(word)
				? RANK_ARXIV_DAMAGED
				: RANK_DAMAGED,
			    word, &ids.error);
		if (ids.kind != TEXT_ID_PROVEN)
			continue;
		rank = alias_rank(&ids.alias, role);
		if (rank == RANK_ARXIV && role == ROLE_NOTE)
			rank = RANK_ARXIV_NOTED;
		alias_record(fields, rank, role, word, &ids.alias);
	}
}

static bool
is_place(enum role role)
{
	return role >= ROLE_JOURNAL && role <= ROLE_WHERE;
}

/* Offers a value that is one alias from end to end. */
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
	if (rank == RANK_ARXIV && is_place(role) && text_is_id_shaped(text))
		rank = RANK_ARXIV_BARE;
	else if (role == ROLE_OTHER)
		rank = RANK_OTHER;
	alias_record(fields, rank, role, text, alias);
}

/* Whether text is a number in any of the forms that a spreadsheet writes. */
static bool
is_numeric(struct str text)
{
	return text_digits(scan_while(&text, "0123456789.,' Ee+v")) >= 3 &&
	    text.len == 0;
}

/* A DOI field may list a paper and then its errata, as INSPIRE's do. */
static bool
first_doi_offer(struct fields *fields, struct str text)
{
	struct str first = scan_until(&text, ",; "), second;
	struct alias alias;
	struct error err;

	if (!scan_word(&text, ",; ", &second) ||
	    alias_parse(second, &alias, &err) != STATUS_OK ||
	    alias.kind != ALIAS_DOI ||
	    alias_parse(first, &alias, &err) != STATUS_OK)
		return false;
	whole_offer(fields, ROLE_DOI, first, &alias);
	return true;
}

/* Offers a value that should have been one alias, and was refused with err. */
static void
refused_offer(struct fields *fields, enum role role, struct str text,
    const struct error *err)
{
	size_t digits = text_digits(text);
	bool numeric = is_numeric(text) &&
	    (role == ROLE_ARXIV ||
		(role == ROLE_EPRINT && text_has(text, "e") &&
		    text_has(text, ".")));
	bool archive_lost = digits == 7 && text.len == 7;

	if (role == ROLE_DOI && first_doi_offer(fields, text))
		return;
	if ((numeric && !archive_lost) ||
	    (role == ROLE_NUMBER && digits > 0 && !text_is_link(text)) ||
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

/* Whether a place names arXiv or a preprint, and so no published work. */
static bool
place_is_preprint(struct fields *fields, enum role role, struct str value)
{
	bool arxiv =
	    text_has_any(value, "arxiv|computing research repository") ||
	    str_is_ci(value, "corr");

	fields->venue_is_arxiv |= arxiv;
	return arxiv || text_has_any(value, "preprint|abs/") ||
	    (role == ROLE_PUBLISHER && text_has(value, "cornell"));
}

void
fields_describe(struct fields *fields, enum role role, struct str value)
{
	struct buf *said = &fields->values[role];

	if (str_trim(value).len == 0 ||
	    (is_place(role) && place_is_preprint(fields, role, value)))
		return;
	fields->published |= role == ROLE_JOURNAL || role == ROLE_PUBLISHER;
	if (role == ROLE_YEAR) {
		if (fields->year == 0)
			fields->year = text_next_year(&value);
	} else if (said->len == 0) {
		text_collapse(said, value);
	} else if (role_names_people(role)) {
		buf_add(said, STR(" and "));
		text_collapse(said, value);
	}
}

/* RIS and CSL have no field for a Pith Number, so it is a line of the note. */
static void
noted_pin_offer(struct fields *fields, struct str name, struct str note)
{
	struct alias alias;
	struct error err;

	while (note.len > 0) {
		struct str line = str_trim(str_cut(&note, '\n'));

		fields->name = name;
		if (str_starts_ci(line, "pith:") &&
		    alias_parse(line, &alias, &err) == STATUS_OK)
			whole_offer(fields, ROLE_NUMBER, line, &alias);
	}
}

void
fields_offer(
    struct fields *fields, struct str name, enum role role, struct str value)
{
	struct alias alias;
	struct error err;

	if (role == ROLE_NONE)
		return;
	if (role == ROLE_NOTE)
		noted_pin_offer(fields, name, value);
	fields->value.len = 0;
	text_collapse(&fields->value, value);
	value = buf_str(&fields->value);

	if (role >= ROLE_TITLE) {
		fields_describe(fields, role, value);
		return;
	}

	/* In the list that --failed writes, "#" would start a comment. */
	while (str_take_ci(&value, "#"))
		value = str_trim(value);
	if (value.len == 0)
		return;
	fields->name = name;
	fields->has_link |= text_is_link(value);
	fields->links_to_paper |=
	    text_has_any(value, ".pdf|openreview.|/paper|proceedings");
	if (is_place(role))
		fields_describe(fields, role, value);
	if (alias_parse(value, &alias, &err) == STATUS_OK)
		whole_offer(fields, role, value, &alias);
	else if (role < ROLE_LINK)
		refused_offer(fields, role, value, &err);
	else if (role == ROLE_LINK && text_is_id_shaped(value))
		damage_record(fields, RANK_ARXIV_DAMAGED, value, &err);
	else if (role != ROLE_OTHER)
		prose_offer(fields, role, value);
}

void
fields_offer_names(struct fields *fields, enum role role, struct str line)
{
	struct str rest = line, first = str_cut(&rest, ',');
	char separator = ';';

	/* "Ada Example, Bo Sample", but not "van Example, Ada B.". */
	if (!text_has(line, ";") && text_words(first) > 1 &&
	    ascii_upper(first.ptr[0]) == first.ptr[0] &&
	    (text_words(str_cut(&rest, ',')) > 1 || rest.len > 0))
		separator = ',';
	while (line.len > 0) {
		struct str name = str_trim(str_cut(&line, separator));

		if (!str_take_ci(&name, "and "))
			str_take_ci(&name, "& ");
		fields_offer(fields, STR(""), role, name);
	}
}

void
person_end(struct fields *fields, struct person *person)
{
	struct buf name = { 0 }, plain = { 0 };

	buf_add(&name, person->family);
	if (person->family.len > 0 && person->given.len > 0)
		buf_add(&name, STR(", "));
	buf_add(&name, person->given);
	markup_remove(&plain, buf_str(&name));
	fields_describe(fields, person->role, buf_str(&plain));
	buf_free(&name);
	buf_free(&plain);
	person->family = person->given = STR_NONE;
}

bool
person_offer(struct fields *fields, struct person *person, struct str label,
    struct str value)
{
	if (str_is_among(
		label, "family family-names keyname last lastname surname")) {
		if (person->family.len > 0)
			person_end(fields, person);
		person->family = value;
	} else if (
	    str_is_among(label,
		"first firstname forename forenames given given-names")) {
		/* A second given name may have a label of its own. */
		if (person->given.len > 0 && person->family.len > 0)
			person_end(fields, person);
		if (person->given.len == 0)
			person->given = value;
	} else {
		return false;
	}
	return true;
}

static struct str
optional(const struct buf *buf)
{
	return buf->len > 0 ? buf_str(buf) : STR_NONE;
}

/*
 * Plain BibTeX has only @misc for programs, data and web pages, so their
 * addresses tell them from papers.  Reference managers, for their part, often
 * file a preprint as a web page.
 */
static enum work_type
type_choose(const struct fields *fields)
{
	struct str name = buf_str(&fields->values[ROLE_TYPE]);
	struct str journal = buf_str(&fields->values[ROLE_JOURNAL]);
	enum work_type type = work_type_named(name);

	if (type == WORK_BOOK && fields->values[ROLE_AUTHORS].len == 0 &&
	    fields->values[ROLE_EDITORS].len > 0)
		return WORK_EDITED_BOOK;
	if (fields->venue_is_arxiv ||
	    fields->ids_by_rank[RANK_ARXIV].text.len > 0)
		return type == WORK_WEB_PAGE ? WORK_UNKNOWN : type;
	if (!str_is_ci(name, "misc") ||
	    (journal.len > 0 && !text_has(journal, "repository")))
		return type;
	if (text_has_any(buf_str(&fields->ids), "/zenodo.|/dryad.|.figshare."))
		return WORK_DATASET;
	return fields->has_link && !fields->links_to_paper &&
		fields->ids.len == 0
	    ? WORK_WEB_PAGE
	    : type;
}

static void
entry_fill(
    struct fields *fields, struct reference *entry, enum reference_kind kind)
{
	struct buf *said = fields->values, *title = &said[ROLE_TITLE];
	struct buf *subtitle = &said[ROLE_SUBTITLE];

	reference_init(entry, kind, STR_NONE);
	entry->line = fields->line;
	entry->key = optional(&fields->values[ROLE_KEY]);
	if (title->len > 0 && subtitle->len > 0 &&
	    !str_ends_ci(buf_str(title), buf_cstr(subtitle))) {
		buf_add(title, STR(": "));
		buf_add(title, buf_str(subtitle));
	}
	entry->title = optional(title);
	entry->authors = optional(&said[ROLE_AUTHORS]);
	entry->editors = optional(&said[ROLE_EDITORS]);
	entry->container = optional(&said[ROLE_JOURNAL]);
	entry->volume = optional(&said[ROLE_VOLUME]);
	entry->issue = optional(&said[ROLE_ISSUE]);
	entry->pages = optional(
	    &said[said[ROLE_PAGES].len > 0 ? ROLE_PAGES : ROLE_ARTICLE_NUMBER]);
	entry->publisher = optional(&said[ROLE_PUBLISHER]);
	entry->ignored = optional(&said[ROLE_IGNORED]);
	entry->ids = optional(&fields->ids);
	entry->year = fields->year;
	entry->has_link = fields->has_link;
	entry->type = type_choose(fields);
	entry->type_name = optional(&fields->values[ROLE_TYPE]);
	if (fields->values[ROLE_KEY].len > 0 || title->len > 0)
		fields_name(fields,
		    fields->values[ROLE_KEY].len > 0 ? entry->key
						     : entry->title);
	entry->input = buf_str(&fields->opening);
}

/* Lets a weaker field that names the same paper supply its version. */
static void
version_adopt(struct fields *fields, enum rank rank)
{
	const struct field_id *own = &fields->ids_by_rank[RANK_ARXIV];
	const struct field_id *weak = &fields->ids_by_rank[rank];

	if (own->text.len > 0 && weak->text.len > 0 &&
	    same_paper(&own->alias, &weak->alias)) {
		fields->name = buf_str(&weak->field);
		alias_record(fields, RANK_ARXIV, weak->role,
		    buf_str(&weak->text), &weak->alias);
	}
}

static const struct field_id *
id_choose(const struct fields *fields)
{
	for (size_t i = 0; i < RANK_COUNT; i++)
		if (fields->ids_by_rank[i].text.len > 0 &&
		    (i != RANK_ARXIV_BARE || fields->venue_is_arxiv))
			return &fields->ids_by_rank[i];
	return NULL;
}

bool
fields_have_id(const struct fields *fields)
{
	return id_choose(fields) != NULL;
}

void
fields_finish(struct fields *fields, struct reference *entry)
{
	const struct field_id *f;
	bool sound;

	version_adopt(fields, RANK_ARXIV_BARE);
	version_adopt(fields, RANK_ARXIV_NOTED);
	f = id_choose(fields);
	sound = f != NULL && f->error.status == STATUS_OK;
	if (sound &&
	    (f->role >= ROLE_NOTE ||
		f == &fields->ids_by_rank[RANK_ARXIV_BARE]))
		reference_add_id(&fields->ids, buf_str(&f->field), &f->alias);
	entry_fill(fields, entry, REFERENCE_BROKEN);
	if (fields->published)
		entry->venue = VENUE_PUBLISHED;
	else if (fields->venue_is_arxiv ||
	    (sound && f->alias.kind != ALIAS_DOI))
		entry->venue = VENUE_PREPRINT;
	if (f == NULL) {
		entry->kind = REFERENCE_NO_IDENTIFIER;
		error_set(&entry->error, STATUS_INVALID, NO_IDENTIFIER);
	} else if (f->rival.len > 0) {
		entry->conflict = true;
		error_set(&entry->error, STATUS_INVALID,
		    "two different papers are named, %.*s and %.*s; keep the right one",
		    STR_ARG(buf_str(&f->text)), STR_ARG(buf_str(&f->rival)));
	} else if (!sound) {
		entry->input = buf_str(&f->text);
		entry->error = f->error;
	} else {
		entry->kind = REFERENCE_ALIAS;
		entry->input = buf_str(&f->text);
		alias_copy(&entry->alias, &f->alias);
	}
}

void
fields_fail(struct fields *fields, struct reference *entry, const char *why)
{
	entry_fill(fields, entry, REFERENCE_BROKEN);
	error_set(&entry->error, STATUS_INVALID, "%s", why);
}

bool
fields_fail_large(struct fields *fields, struct reference *entry, size_t size)
{
	if (size <= LIMIT_ENTRY_BYTES)
		return false;
	fields_fail(fields, entry, "");
	error_append(&entry->error,
	    "longer than the limit of %zu MiB for one entry; is a closing quote or brace missing?",
	    LIMIT_ENTRY_BYTES / MIB);
	return true;
}
