/* Looking aliases up in the cache and the index. */

#include "resolve/lookup.h"
#include "base/error.h"
#include "match/judge.h"
#include "search/search.h"

/* The distinct records or papers that fit a short number or a DOI. */
struct fits {
	struct lookup *lookup;
	unsigned year; /* that was asked for, or 0 */
	size_t count;
	struct buf id; /* of the last one from the index */
};

void
store_init(struct store *store, const char *dir, const struct keyring *keys)
{
	*store = (struct store){ .cache = cache_new(dir, keys),
		.index = index_new(dir) };
	store->search = search_new(store->cache, store->index);
}

void
store_free(struct store *store)
{
	search_free(store->search);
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
	if (!atomic_exchange(&store->warned, true))
		report_printf(REPORT_WARNING, "%s", err->text);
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
	paper_copy(&l->paper, paper, &l->paper_bytes);
	l->indexed = true;
}

void
lookup_read_paper(struct lookup *l, struct store *store, struct str id)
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

/* A comment, a reply or an erratum often lists the DOI of what it is about. */
static bool
doi_fit_visit(const struct paper *paper, void *arg)
{
	return title_is_comment(paper->title) || fit_visit(paper, arg);
}

static void
fits_from_index(
    struct fits *fits, struct store *store, const struct alias *alias)
{
	struct str value = alias_value(alias);
	struct error err;
	enum status status = alias->kind == ALIAS_DOI
	    ? index_find_doi(store->index, value, doi_fit_visit, fits, &err)
	    : index_find_number(store->index, value, fit_visit, fits, &err);

	if (status != STATUS_OK)
		store_index_failed(store, &err);
}

/* Adds each paper among the entries once, as its current record. */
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

/* If one cached record fits, it is left as the only entry. */
static enum status
fits_of_number(struct fits *fits, struct store *store,
    const struct alias *alias, struct error *err)
{
	struct cache_entries *entries = &fits->lookup->entries;

	/* A full number fits one record, so only its year can be wrong. */
	if (alias_is_full_number(alias) && entries->count > 0) {
		const struct record *record = &entries->items[0].record;

		return alias->year == 0 || alias->year == record->year
		    ? STATUS_OK
		    : binding_error(alias, record, err);
	}
	for (size_t i = 0; i < entries->count; i++) {
		struct cache_entry *cached = &entries->items[i];

		if (fit_add(
			fits, &cached->record.digest, cached->record.year) &&
		    i > 0) {
			struct cache_entry first = entries->items[0];

			entries->items[0] = *cached;
			*cached = first;
		}
	}
	entries->count = fits->count > 0;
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
		lookup_read_paper(l, store,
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
	l->index = store->index;
	l->indexed = false;
	l->via.len = l->candidates.len = 0;
	if (cache_find(store->cache, alias->kind, alias_value(alias),
		&l->entries, err) != STATUS_OK)
		return STATUS_STORAGE;
	if (alias->kind == ALIAS_ARXIV)
		lookup_read_paper(l, store, alias_value(alias));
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
	if (!l->indexed ||
	    (alias->kind == ALIAS_NUMBER && !lookup_has_computed(l, alias) &&
		!lookup_computed_fits(l, alias, &l->paper.unlicensed)))
		return STR_NONE;
	return l->paper.id;
}

bool
lookup_computed_fits(const struct lookup *l, const struct alias *alias,
    const struct digest *digest)
{
	static const struct digest unknown;

	if (!l->indexed || digest_eq(digest, &unknown))
		return false;
	if (alias->kind == ALIAS_NUMBER)
		return number_has_prefix(digest, alias_value(alias));
	return alias->version == 0 || alias->version == l->paper.version;
}

unsigned
lookup_latest_version(const struct lookup *l)
{
	unsigned latest = l->entries.latest_version;

	if (l->indexed && l->paper.version > latest)
		latest = l->paper.version;
	for (size_t i = 0; i < l->entries.count; i++)
		if (l->entries.items[i].record.version > latest)
			latest = l->entries.items[i].record.version;
	return latest;
}
