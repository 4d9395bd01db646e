#include "resolve/lookup.h"

/* The distinct records or papers that fit a short number or a DOI. */
struct fits {
	struct lookup *lookup;
	unsigned year; /* that was asked for, or 0 */
	size_t count;
	struct buf id; /* of the last one from the index */
};

void
store_init(struct store *store, const char *dir, const struct keyring *keys,
    void (*warn)(const char *text))
{
	*store =
	    (struct store){ cache_new(dir, keys), index_new(dir), warn, false };
}

void
store_free(struct store *store)
{
	cache_free(store->cache);
	index_free(store->index);
}

void
store_recheck(struct store *store)
{
	cache_recheck(store->cache);
	index_recheck(store->index);
}

void
store_index_failed(struct store *store, const struct error *err)
{
	if (!store->warned)
		store->warn(err->text);
	store->warned = true;
}

void
lookup_free(struct lookup *lookup)
{
	cache_entries_free(&lookup->entries);
	buf_free(&lookup->via);
	buf_free(&lookup->candidates);
	buf_free(&lookup->paper_bytes);
}

void
lookup_set_paper(struct lookup *l, const struct paper *paper)
{
	struct buf *bytes = &l->paper_bytes;

	bytes->len = 0;
	buf_reserve(bytes,
	    paper->id.len + paper->title.len + paper->authors.len +
		paper->dois.len);
	l->paper = *paper;
	l->paper.id = buf_keep(bytes, paper->id);
	l->paper.title = buf_keep(bytes, paper->title);
	l->paper.authors = buf_keep(bytes, paper->authors);
	l->paper.dois = buf_keep(bytes, paper->dois);
	l->indexed = true;
}

static void
lookup_paper(struct lookup *l, struct store *store, struct str id)
{
	enum status status = STATUS_NOT_CACHED;
	struct error err;

	if (id.len > 0)
		status = index_get(
		    store->index, id, &l->paper, &l->paper_bytes, &err);
	if (status == STATUS_STORAGE)
		store_index_failed(store, &err);
	l->indexed = status == STATUS_OK;
}

/* Adds a number to the candidates, unless it is there or of another year. */
static bool
fit_add(struct fits *fits, const struct digest *digest, unsigned year)
{
	struct buf *list = &fits->lookup->candidates;
	char number[NUMBER_FULL_SIZE];

	number_full(digest, year, number);
	if ((fits->year != 0 && year != fits->year) ||
	    str_find(buf_str(list), str_from(number)) < list->len)
		return false;
	if (fits->count++ > 0)
		buf_add_byte(list, ' ');
	buf_add_cstr(list, number);
	return true;
}

static bool
fit_visit(const struct paper *paper, void *arg)
{
	struct fits *fits = arg;

	if (fit_add(fits, &paper->digest, paper->year))
		buf_set(&fits->id, paper->id);
	return true;
}

static void
fits_from_index(
    struct fits *fits, struct store *store, const struct alias *alias)
{
	struct error err;

	if ((alias->kind == ALIAS_DOI ? index_find_doi : index_find_number)(
		store->index, alias_value(alias), fit_visit, fits, &err) !=
	    STATUS_OK)
		store_index_failed(store, &err);
}

/* Adds each paper among the holdings once, as its current record. */
static void
fits_from_papers(struct fits *fits)
{
	const struct cache_entries *entries = &fits->lookup->entries;

	for (size_t i = 0; i < entries->count; i++) {
		const struct record *record = &entries->items[i].record;
		bool current = true;

		for (size_t j = 0; j < entries->count; j++)
			if (record_same_paper(
				record, &entries->items[j].record) &&
			    record_compare_versions(
				&entries->items[j].record, record) > 0)
				current = false;
		if (current)
			fit_add(fits, &record->digest, record->year);
	}
}

static enum status
fits_of_doi(struct fits *fits, struct store *store, const struct alias *alias,
    struct error *err)
{
	struct lookup *l = fits->lookup;

	/* A signed alias outranks arXiv's word. */
	fits_from_papers(fits);
	if (fits->count == 0)
		fits_from_index(fits, store, alias);
	if (fits->count != 1 || fits->id.len == 0)
		return STATUS_OK;
	buf_set(&l->via, buf_str(&fits->id));
	return cache_find(
	    store->cache, ALIAS_ARXIV, buf_str(&l->via), &l->entries, err);
}

/* If one held record fits, it is left as the only holding. */
static enum status
fits_of_number(struct fits *fits, struct store *store,
    const struct alias *alias, struct error *err)
{
	struct cache_entries *entries = &fits->lookup->entries;

	for (size_t i = 0; i < entries->count; i++) {
		struct cache_entry *cached = &entries->items[i];

		if (!fit_add(
			fits, &cached->record.digest, cached->record.year)) {
			if (alias->len == NUMBER_LENGTH)
				return binding_error(
				    alias, &cached->record, err);
		} else if (i > 0) {
			struct cache_entry first = entries->items[0];

			entries->items[0] = *cached;
			*cached = first;
		}
	}
	entries->count = fits->count > 0;
	if (alias->len < NUMBER_LENGTH || fits->count == 0)
		fits_from_index(fits, store, alias);
	return STATUS_OK;
}

/* Looks up an alias that could fit several papers. */
static enum status
shared_alias_run(struct lookup *l, struct store *store,
    const struct alias *alias, struct error *err)
{
	struct fits fits = { .lookup = l, .year = alias->year };
	enum status status;

	if (alias->kind == ALIAS_DOI)
		status = fits_of_doi(&fits, store, alias, err);
	else
		status = fits_of_number(&fits, store, alias, err);
	if (status == STATUS_OK && fits.count > 1)
		status = error_set(err, STATUS_AMBIGUOUS,
		    "it fits %zu records: %s; give one of these full numbers",
		    fits.count, buf_cstr(&l->candidates));
	else
		lookup_paper(l, store,
		    l->entries.count > 0
			? record_arxiv_id(&l->entries.items[0].record)
			: buf_str(&fits.id));
	buf_free(&fits.id);
	return status;
}

enum status
lookup_run(struct lookup *l, struct store *store, const struct alias *alias,
    struct error *err)
{
	l->cached = NULL;
	l->indexed = false;
	l->via.len = l->candidates.len = 0;
	if (cache_find(store->cache, alias->kind, alias_value(alias),
		&l->entries, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (alias->kind == ALIAS_ARXIV)
		lookup_paper(l, store, alias_value(alias));
	else if (shared_alias_run(l, store, alias, err) != STATUS_OK)
		return err->status;

	for (size_t i = 0; i < l->entries.count; i++) {
		const struct cache_entry *cached = &l->entries.items[i];
		enum match match =
		    binding_check(alias, buf_str(&l->via), &cached->record);

		if (match != MATCH_NONE &&
		    (l->cached == NULL ||
			record_compare_versions(
			    &cached->record, &l->cached->record) > 0)) {
			l->cached = cached;
			l->match = match;
		}
	}

	return l->cached != NULL ? STATUS_OK : STATUS_NOT_CACHED;
}

struct str
lookup_arxiv_id(const struct lookup *l, const struct alias *alias)
{
	if (alias->kind == ALIAS_ARXIV)
		return alias_value(alias);
	if (l->cached != NULL)
		return record_arxiv_id(&l->cached->record);
	return l->indexed ? l->paper.id : STR_NONE;
}

bool
lookup_has_computed(const struct lookup *l, const struct alias *alias)
{
	if (l->indexed && alias->kind == ALIAS_NUMBER)
		return number_has_prefix(&l->paper.digest, alias_value(alias));
	return l->indexed &&
	    (alias->version == 0 || alias->version == l->paper.version);
}

unsigned
lookup_latest_version(const struct lookup *l)
{
	unsigned latest = l->indexed ? l->paper.version : 0;

	for (size_t i = 0; i < l->entries.count; i++)
		if (l->entries.items[i].record.version > latest)
			latest = l->entries.items[i].record.version;
	return latest;
}

void
lookup_explain_versions(
    const struct lookup *l, unsigned asked, struct error *err)
{
	for (size_t i = 0; i < l->entries.count; i++)
		error_append(err, "%s v%u", i == 0 ? "; the cache holds" : ",",
		    l->entries.items[i].record.version);
	if (l->indexed && l->paper.version != asked)
		error_append(err, "; arXiv's latest is v%u", l->paper.version);
}
