/*
 * Keeps the postings of the cache and of the index up to date, by one rule.  A
 * segment is stamped with the state of its source.  The documents that have
 * changed since are scanned into memory, and when they are too many the segment
 * is made again.  So storing a record costs nothing here, and a segment may be
 * deleted at any time.
 *
 * A small source has no segment: all of it is the tail.  If the cache's folder
 * cannot be written, a temporary segment serves for one run.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/codec.h"
#include "base/error.h"
#include "base/limits.h"
#include "search/private.h"

#define SEGMENT_FORMAT 2

/* The longest tail.  Scanning this many documents takes a few milliseconds. */
#define TAIL_DOCUMENTS INDEX_LOG_PAPERS
/* A scan of this many documents is slow enough to tell the user of it. */
#define SLOW_DOCUMENTS 500000

#define TABLE_BYTES (24 * MIB)
#define SORT_BYTES (8 * MIB)

/*
 * A record's authors are sorted by name, so its first author is unknown.  Up to
 * this many are each indexed as the first.
 */
#define RECORD_LEADERS 12

/* A scan of the documents that changed after one serial, up to another. */
struct scan {
	struct corpus *corpus;
	bool whole; /* of every document instead */
	uint64_t after, last;
	struct error failure;
};

static const struct db_schema records_schema = { "search.mdb", SEGMENT_FORMAT,
	"delete it", .tables = { "words" } };
static const struct db_schema papers_schema = { "search-index.mdb",
	SEGMENT_FORMAT, "delete it", .tables = { "words" } };

struct reading {
	struct corpus *corpus;
	struct pattern pattern;
	bool in_segment;
	corpus_visit *visit;
	void *arg;
};

struct counting {
	size_t count, most;
};

/* Returns whether to go on. */
static bool
scan_add(struct scan *scan, const struct document *document)
{
	struct corpus *c = scan->corpus;

	if (!scan->whole)
		postings_add(&c->changed, document->doc, 0);
	terms_add(&c->tail, document, &c->scratch);
	if (scan->whole && stop_requested())
		error_set(&scan->failure, STATUS_STORAGE,
		    "interrupted while indexing words");
	else if (c->sorter != NULL && c->tail.arena.len >= TABLE_BYTES)
		scan->failure.status =
		    segment_spill(&c->tail, c->sorter, &scan->failure);
	return scan->failure.status == STATUS_OK;
}

/* A record that is not arXiv's has more of its digest in place of a paper. */
uint64_t
record_doc(struct str arxiv_id, const struct digest *digest)
{
	uint64_t start = decode_be(digest->bytes, sizeof(start));
	uint64_t paper = doc_from_id(arxiv_id);

	if (paper == 0)
		paper = DOC_LIMIT + start % DOC_LIMIT;
	return paper << RECORD_BITS | start >> (64 - RECORD_BITS);
}

static bool
record_add(const struct cache_entry *cached, void *arg)
{
	struct scan *scan = arg;
	struct corpus *c = scan->corpus;
	const struct record *record = &cached->record;
	uint64_t doc = record_doc(record_arxiv_id(record), &record->digest);
	struct document document = { doc, record->title, record->authors,
		STR_NONE, record->dois, RECORD_LEADERS };

	if (cached->serial > scan->last)
		return true;
	c->covered.documents++;
	if (!record_is_trusted(record, cache_keys(c->search->cache))) {
		c->covered.untrusted++;
		return true;
	}
	table_add(&c->tail, ALL_TERM, doc, 0);
	return scan_add(scan, &document);
}

/* Only trusted records have terms, so other keys make another identity. */
static enum status
records_stamp(struct search *search, struct stamp *now, struct error *err)
{
	const struct keyring *ring = cache_keys(search->cache);

	cache_recheck(search->cache);
	if (cache_identity(search->cache, &now->identity, err) != STATUS_OK)
		return err->status;
	now->identity =
	    checksum(str_make(ring->keys, ring->count * sizeof(*ring->keys)),
		now->identity);
	return cache_mark(search->cache, &now->serial, &now->documents, err);
}

/* A deleted paper has no words, but hides those that the segment has for it. */
static bool
paper_add(const struct paper *paper, void *arg)
{
	struct scan *scan = arg;

	scan->corpus->covered.documents++;
	return scan_add(scan,
	    &(struct document){ doc_from_id(paper->id), paper->title,
		paper->authors, paper->journal_ref, paper->dois, 1 });
}

static enum status
scan_run(struct scan *scan, struct error *err)
{
	struct search *search = scan->corpus->search;

	if (scan->corpus == &search->records)
		return cache_scan_since(
		    search->cache, scan->after, record_add, scan, err);
	if (scan->whole)
		return index_scan(search->index, paper_add, scan, err);
	return index_scan_log(search->index, scan->after, paper_add, scan, err);
}

/* *unsettled says that a bulk load is changing the index. */
static enum status
papers_stamp(struct search *search, struct stamp *now, bool *unsettled,
    struct error *err)
{
	struct index_mark mark;

	index_recheck(search->index);
	if (index_mark(search->index, &mark, err) != STATUS_OK)
		return err->status;
	/* A load is under way if it keeps a repair from starting. */
	*unsettled = false;
	if ((mark.loading || mark.outdated) && !index_repair(search->index))
		*unsettled = mark.loading;
	/* A zero identity would be that of a missing segment. */
	*now = (struct stamp){ mark.log_identity + 1, mark.logged, mark.papers,
		0 };
	return STATUS_OK;
}

/* Forgets the tail, and starts from segment, which may be NULL. */
static void
corpus_reset(struct corpus *c, struct db *segment)
{
	if (c->segment != c->file && c->segment != segment)
		db_free(c->segment);
	table_free(&c->tail);
	postings_free(&c->changed);
	c->segment = segment;
	c->covered =
	    segment != NULL ? segment_stamp(segment) : (struct stamp){ 0 };
	c->failure.status = STATUS_OK;
	c->damaged = false;
}

/* After a reset, reads into the tail what the segment lacks, or everything. */
static enum status
tail_read(struct corpus *c, const struct stamp *now, struct error *err)
{
	struct scan scan = { c, c->segment == NULL, c->covered.serial,
		.last = now->serial };
	enum status status = scan_run(&scan, err);

	if (status == STATUS_OK && (status = scan.failure.status) != STATUS_OK)
		*err = scan.failure;
	postings_unite(&c->changed);
	c->covered.identity = now->identity;
	c->covered.serial = now->serial;
	return status;
}

/* The state to be covered is in c->covered. */
static enum status
segment_fill(struct db *fresh, void *arg, struct error *err)
{
	struct corpus *c = arg;
	struct stamp now = c->covered;

	corpus_reset(c, NULL);
	if (tail_read(c, &now, err) != STATUS_OK ||
	    segment_spill(&c->tail, c->sorter, err) != STATUS_OK)
		return err->status;
	return segment_write(fresh, c->sorter, &c->covered, err);
}

/* Whether a short tail leads from base to now. */
static bool
is_recent(const struct stamp *base, const struct stamp *now)
{
	return base->identity == now->identity && base->serial <= now->serial &&
	    now->serial - base->serial <= TAIL_DOCUMENTS;
}

/* Writes segment, which lies in dir.  Returns whether c now starts from it. */
static bool
segment_make(struct corpus *c, struct db *segment, const char *dir,
    const struct stamp *now)
{
	struct error err;
	enum status status;

	if (access(dir, W_OK) != 0)
		return false;
	c->covered = *now;
	c->sorter = sorter_new(dir, SORT_BYTES);
	status = db_rewrite(segment, segment_fill, c, &err);
	sorter_free(c->sorter);
	c->sorter = NULL;
	if (status != STATUS_OK && now->documents >= SLOW_DOCUMENTS)
		report_printf(REPORT_NOTE, "%s", err.text);
	corpus_reset(c, status == STATUS_OK ? segment : NULL);
	return is_recent(&c->covered, now);
}

/* Makes a segment in TMPDIR, and deletes its files once they are open. */
static bool
temporary_make(struct corpus *c, const struct stamp *now)
{
	const char *parent = getenv("TMPDIR");
	char *dir =
	    xasprintf("%s/pith-XXXXXX", parent != NULL ? parent : "/tmp");
	bool made = false;

	if (mkdtemp(dir) != NULL) {
		struct db *segment = db_new(dir, &papers_schema);
		char *lock = xasprintf("%s-lock", db_path(segment));

		made = segment_make(c, segment, dir, now);
		unlink(db_path(segment));
		unlink(lock);
		rmdir(dir);
		free(lock);
		if (c->segment != segment)
			db_free(segment);
	}
	free(dir);
	return made;
}

/* Scans the whole source: into a segment if that is worthwhile and possible. */
static enum status
corpus_rebuild(struct corpus *c, const struct stamp *now, struct error *err)
{
	if (now->documents >= SLOW_DOCUMENTS)
		report_printf(REPORT_NOTE,
		    "indexing the words of %" PRIu64 " papers", now->documents);
	if (now->documents > TAIL_DOCUMENTS &&
	    (segment_make(c, c->file, index_dir(c->search->index), now) ||
		temporary_make(c, now)))
		return STATUS_OK;
	corpus_reset(c, NULL);
	return tail_read(c, now, err);
}

/* Starts from the file as it is now: another run may have made it anew. */
static enum status
corpus_load(struct corpus *c, const struct stamp *now, bool unsettled,
    struct error *err)
{
	corpus_reset(c, c->file);
	if (is_recent(&c->covered, now))
		return c->covered.serial < now->serial ? tail_read(c, now, err)
						       : STATUS_OK;
	/* The old segment must do until the load ends, and makes a new one. */
	if (unsettled && c->covered.identity != 0)
		return STATUS_OK;
	return corpus_rebuild(c, now, err);
}

/*
 * The failure is remembered, so that later searches do not scan a damaged
 * source again.
 */
static enum status
corpus_update(struct corpus *c, bool exact, struct error *err)
{
	enum status status = c->failure.status;
	struct stamp now = { 0 };
	bool unsettled = false;

	if ((c == &c->search->records ? records_stamp(c->search, &now, err)
				      : papers_stamp(c->search, &now,
					    &unsettled, err)) != STATUS_OK)
		return err->status;
	if (c->damaged)
		status = corpus_rebuild(c, &now, err);
	else if (c->covered.identity != now.identity ||
	    c->covered.serial != now.serial)
		status = corpus_load(c, &now, unsettled, err);
	else if (status != STATUS_OK)
		*err = c->failure;
	/* The counts differ if a record has been removed or replaced. */
	if (status == STATUS_OK && exact &&
	    c->covered.documents != now.documents)
		status = corpus_rebuild(c, &now, err);
	if (status != STATUS_OK)
		c->failure = *err;
	return status;
}

/* If the segment proves damaged, it is made again and searched once more. */
enum status
corpus_search(struct corpus *c, bool exact, corpus_finder *find, void *arg,
    struct postings *hits, struct error *err)
{
	for (int tries = 0; tries < 2; tries++) {
		hits->count = 0;
		if (corpus_update(c, exact, err) != STATUS_OK)
			return err->status;
		find(c, arg, hits);
		if (!c->damaged)
			return STATUS_OK;
	}
	hits->count = 0;
	return db_damage(c->file, "a new one cannot be read", err);
}

static void
segment_visit(struct corpus *c, const struct pattern *pattern, run_visit *visit,
    void *arg)
{
	struct error ignored;

	if (c->segment != NULL && !c->damaged &&
	    segment_read(c->segment, pattern, visit, arg, &ignored) !=
		STATUS_OK)
		c->damaged = true;
}

static bool
run_count(const struct run *run, void *arg)
{
	struct counting *counting = arg;

	counting->count += run->count;
	return counting->count <= counting->most;
}

size_t
corpus_count(struct corpus *c, struct pattern pattern, size_t most)
{
	struct counting counting = { 0, most };

	segment_visit(c, &pattern, run_count, &counting);
	table_read(&c->tail, &pattern, run_count, &counting);
	return counting.count;
}

/* What the segment says of a document that has since changed is left out. */
static bool
run_deliver(const struct run *run, void *arg)
{
	struct reading *r = arg;
	struct postings *some = &r->corpus->decoded;
	const struct postings *changed = &r->corpus->changed;

	some->count = 0;
	run_decode(run->bytes, some);
	if (r->in_segment && changed->count > 0) {
		size_t kept = 0, cursor = 0;

		for (size_t i = 0; i < some->count; i++)
			if (postings_find(
				changed, some->items[i].doc, &cursor) == NULL)
				some->items[kept++] = some->items[i];
		some->count = kept;
	}
	r->visit(pattern_fit(&r->pattern, run->term), some, r->arg);
	return true;
}

void
corpus_read(
    struct corpus *c, struct pattern pattern, corpus_visit *visit, void *arg)
{
	struct reading r = { c, pattern, true, visit, arg };

	segment_visit(c, &pattern, run_deliver, &r);
	r.in_segment = false;
	table_read(&c->tail, &pattern, run_deliver, &r);
}

static void
postings_keep(enum fit fit, const struct postings *some, void *out)
{
	(void)fit;
	postings_append(out, some);
}

void
corpus_get(struct corpus *c, struct str term, struct postings *out)
{
	corpus_read(c, pattern_make(term, FIT_WHOLE), postings_keep, out);
}

void
corpus_get_hashed(struct corpus *c, struct hashed hashed, struct postings *out)
{
	size_t kept = out->count;

	corpus_get(c, str_make(hashed.term, sizeof(hashed.term)), out);
	for (size_t i = kept; i < out->count; i++)
		if (out->items[i].value == hashed.tag)
			out->items[kept++] = out->items[i];
	out->count = kept;
}

static void
corpus_free(struct corpus *c)
{
	corpus_reset(c, NULL);
	db_free(c->file);
	postings_free(&c->decoded);
	buf_free(&c->scratch);
}

struct search *
search_new(struct cache *cache, struct index *index)
{
	struct search *search = xcalloc(1, sizeof(*search));

	search->cache = cache;
	search->index = index;
	search->records.search = search->papers.search = search;
	search->records.file = db_new(index_dir(index), &records_schema);
	search->papers.file = db_new(index_dir(index), &papers_schema);
	return search;
}

void
search_free(struct search *search)
{
	if (search == NULL)
		return;
	corpus_free(&search->records);
	corpus_free(&search->papers);
	free(search);
}

void
search_prepare(struct search *search)
{
	struct corpus *c = &search->papers;
	struct stamp now = { 0 }, stored;
	struct error ignored;
	bool unsettled;

	if (stop_requested() ||
	    papers_stamp(search, &now, &unsettled, &ignored) != STATUS_OK)
		return;
	stored = segment_stamp(c->file);
	if (now.documents > TAIL_DOCUMENTS && !is_recent(&stored, &now))
		segment_make(c, c->file, index_dir(search->index), &now);
	else if (now.documents <= TAIL_DOCUMENTS && db_size(c->file) > 0)
		db_remove(c->file, &ignored);
	corpus_reset(c, NULL);
}
