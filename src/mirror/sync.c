/*
 * Packs stream from the net through the reader into the importer, on one
 * thread; the importer blocks the transfer when it has enough to do.
 *
 * What has been imported is recorded inside records.mdb and index.mdb, so that
 * it is forgotten whenever the records are lost.  For packs it is a list of
 * spans, each a pair of marks (see private.h).  A span is recorded only once
 * every document of its pack has verified and been committed.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/str.h"
#include "base/timestamp.h"
#include "index/harvest.h"
#include "mirror/packfile.h"
#include "mirror/private.h"
#include "net/url.h"

#define SPAN_SIZE ((size_t)2 * MARK_LENGTH)
#define POLL_INTERVAL (50 * MILLISECOND)

/* How often to start again, if an export replaces files while we read. */
#define RESTARTS 3

static const struct policy unpaced;

/* One mirror's sync. */
struct session {
	struct sync *sync;
	const char *base;
	char key[DIGEST_HEX_SIZE]; /* of this mirror's bookmarks */
	struct net *net;
	struct importer *importer;
	struct manifest manifest;
	struct buf manifest_text, bookmark;
	uint64_t stored, refused; /* documents of the pack being reported */
	uint64_t identity; /* of the cache that the first of them went to */
	bool halted; /* the cache has failed, so no other file is worth getting
		      */
	/* The first listed file that the mirror lacked. */
	struct buf missing;
	struct error missing_error;

	/* The file being received. */
	struct transfer transfer;
	struct buf url; /* without any password */
	struct digester *digester;
	uint64_t size;
	struct packfile_reader *reader; /* for a pack */
	int fd;                         /* for the index */
	struct error error;
};

static bool
going(const struct session *s)
{
	return !s->halted && !stop_requested();
}

/* Runs the transfer, while what has been verified goes on being committed. */
static enum status
transfer_run(struct session *s, const char *name, struct error *err)
{
	struct transfer *t = &s->transfer;

	t->url.len = t->etag.len = s->url.len = 0;
	buf_printf(&t->url, "%s" PATH_PACKS "%s", s->base, name);
	url_add_public(&s->url, buf_str(&t->url));
	t->policy = &unpaced;
	t->owner = s;
	net_start(s->net, t);
	while (!t->finished && !stop_requested()) {
		net_wait(s->net, NULL, 0, POLL_INTERVAL, 0);
		if (s->importer != NULL)
			importer_poll(s->importer);
	}
	if (!t->finished)
		return error_set(err, STATUS_NETWORK, "interrupted");
	if (t->outcome == TRANSFER_BODY)
		return STATUS_OK;
	*err = t->error;
	/* An object store answers 403 for a file that it does not have. */
	if (t->outcome == TRANSFER_REFUSED && t->code != 401 && t->code != 407)
		return err->status = STATUS_NOT_FOUND;
	return err->status = t->outcome == TRANSFER_TOO_LARGE ? STATUS_REJECTED
							      : STATUS_NETWORK;
}

static bool
file_sink(struct transfer *transfer, struct str bytes)
{
	struct session *s = transfer->owner;
	int rc;

	digester_add(s->digester, bytes);
	s->size += bytes.len;
	if (s->reader != NULL) {
		s->sync->bytes += bytes.len;
		s->error.status =
		    packfile_reader_add(s->reader, bytes, &s->error);
	} else if ((rc = file_write_all(s->fd, bytes)) != 0) {
		error_set(&s->error, STATUS_STORAGE,
		    "cannot write a temporary file in %s: %s", s->sync->dir,
		    strerror(rc));
	}
	return s->error.status == STATUS_OK && going(s);
}

/* Receives a listed file, and checks it against the manifest. */
static enum status
file_receive(
    struct session *s, const struct manifest_file *file, struct error *err)
{
	struct digest digest;
	enum status status;

	s->transfer.sink = file_sink;
	s->transfer.json = false;
	s->transfer.limit =
	    file->size < SIZE_MAX ? (size_t)file->size : SIZE_MAX;
	s->digester = digester_new();
	s->size = 0;
	s->error.status = STATUS_OK;
	status = transfer_run(s, file->name, err);
	digester_finish(s->digester, &digest);
	if (s->error.status != STATUS_OK)
		return (*err = s->error).status;
	if (status == STATUS_REJECTED)
		return error_set(err, status,
		    "it is longer than the %" PRIu64
		    " bytes that the manifest gives; the mirror's owner should export again",
		    file->size);
	if (status == STATUS_OK && s->size < file->size)
		return error_set(err, STATUS_REJECTED,
		    "it is cut short, at %" PRIu64 " of %" PRIu64
		    " bytes; the mirror's owner should export again",
		    s->size, file->size);
	if (status == STATUS_OK && !digest_is(&digest, str_from(file->sha256)))
		return error_set(err, STATUS_REJECTED,
		    "its SHA-256 digest is not the one in the manifest; the mirror's owner should export again");
	return status;
}

/* Reports how a file went, unless that is the consequence of a halt. */
static void
file_failed(struct session *s, const char *url, const struct error *err)
{
	if (!going(s))
		return;
	if (err->status != STATUS_NOT_FOUND) {
		s->sync->problem(url, err, s->sync->arg);
		s->halted = err->status == STATUS_STORAGE;
	} else if (s->missing.len == 0) {
		buf_add_cstr(&s->missing, url);
		s->missing_error = *err;
	}
}

/* Saves nothing if the cache was replaced while the pack was being stored. */
static enum status
span_save(struct session *s, struct str span, struct error *err)
{
	struct cache *cache = s->sync->store->cache;
	uint64_t identity;

	cache_recheck(cache);
	if (cache_identity(cache, &identity, err) != STATUS_OK ||
	    cache_bookmark_get(cache, str_from(s->key), &s->bookmark, err) !=
		STATUS_OK)
		return err->status;
	if (identity != s->identity)
		return STATUS_OK;
	buf_add(&s->bookmark, span);
	return cache_bookmark_put(
	    cache, str_from(s->key), buf_str(&s->bookmark), err);
}

/* A pack's documents are followed by an item whose data is its span. */
static void
item_report(const struct import_item *item, void *arg)
{
	struct session *s = arg;
	struct error err = item->job.error;

	if (item->data.len == 0) {
		if (err.status != STATUS_OK)
			s->refused++;
		else if (s->stored++ == 0)
			cache_identity(s->sync->store->cache, &s->identity,
			    &(struct error){ 0 });
		s->halted |= err.status == STATUS_STORAGE;
		s->sync->report(item, s->sync->arg);
		return;
	}
	if (err.status == STATUS_OK && s->refused > 0)
		error_set(&err, STATUS_REJECTED,
		    "%" PRIu64
		    " of its documents did not verify, so the next sync gets it again",
		    s->refused);
	s->stored = s->refused = 0;
	if (err.status != STATUS_OK ||
	    span_save(s, buf_str(&item->data), &err) != STATUS_OK)
		file_failed(s, item->name, &err);
}

static void
document_add(struct str text, unsigned long number, void *arg)
{
	struct session *s = arg;
	struct import_item *item = import_item_new(buf_cstr(&s->url), number);

	buf_set(&item->job.text, text);
	importer_add(s->importer, item);
}

static void
span_add(struct buf *to, const struct manifest *manifest, size_t at)
{
	buf_add_cstr(to, manifest_mark_before(manifest, at));
	buf_add_cstr(to, manifest->packs.files[at].mark);
}

static void
pack_import(struct session *s, size_t at)
{
	struct error err = { STATUS_OK, "" };
	struct import_item *end;

	s->reader = packfile_reader_new(document_add, s);
	if ((err.status = file_receive(
		 s, &s->manifest.packs.files[at], &err)) == STATUS_OK)
		err.status = packfile_reader_end(s->reader, &err);
	packfile_reader_free(s->reader);
	s->reader = NULL;
	end = import_item_new(buf_cstr(&s->url), 0);
	end->job.error = err;
	end->done = true;
	span_add(&end->data, &s->manifest, at);
	importer_add(s->importer, end);
}

/* Whether the spans in next, at most steps of them, join two marks. */
static bool
spans_join(
    const struct strmap *next, size_t steps, const char *from, const char *to)
{
	while (steps-- > 0 &&
	    (from = strmap_get(next, str_from(from)).ptr) != NULL)
		if (strcmp(from, to) == 0)
			return true;
	return false;
}

/* Sets wanted[] for each pack, and cuts the bookmark down to the listed ones.
 */
static enum status
packs_choose(struct session *s, bool *wanted, struct error *err)
{
	const struct manifest_list *packs = &s->manifest.packs;
	struct cache *cache = s->sync->store->cache;
	enum status status =
	    cache_bookmark_get(cache, str_from(s->key), &s->bookmark, err);
	size_t spans = status == STATUS_OK && !s->sync->again
	    ? s->bookmark.len / SPAN_SIZE
	    : 0;
	struct strmap next = { 0 };
	struct buf imported = { 0 };

	for (size_t i = 0; i < spans; i++) {
		const char *span = s->bookmark.ptr + i * SPAN_SIZE;

		strmap_put(&next, str_make(span, MARK_LENGTH),
		    str_make(span + MARK_LENGTH, MARK_LENGTH));
	}
	for (size_t i = 0; i < packs->count; i++) {
		wanted[i] = !spans_join(&next, spans,
		    manifest_mark_before(&s->manifest, i),
		    packs->files[i].mark);
		if (wanted[i])
			s->sync->bytes_wanted += packs->files[i].size;
		else
			span_add(&imported, &s->manifest, i);
	}
	if (status == STATUS_OK && imported.len != s->bookmark.len)
		status = cache_bookmark_put(
		    cache, str_from(s->key), buf_str(&imported), err);
	strmap_free(&next);
	buf_free(&imported);
	return status;
}

static void
packs_sync(struct session *s)
{
	bool *wanted = xcalloc(s->manifest.packs.count + 1, sizeof(*wanted));
	struct error err;

	if (packs_choose(s, wanted, &err) != STATUS_OK)
		file_failed(s, buf_cstr(&s->url), &err);
	s->importer = importer_new(s->sync->store->cache,
	    cache_keys(s->sync->store->cache), item_report, s);
	for (size_t i = 0; i < s->manifest.packs.count && going(s); i++)
		if (wanted[i])
			pack_import(s, i);
	importer_free(s->importer);
	s->importer = NULL;
	free(wanted);
}

/* The index is unsigned, so none of a file is used until its digest is checked.
 */
static enum status
index_file_load(struct session *s, const struct manifest_file *file,
    struct index_import *import, struct error *err)
{
	char *beside = xasprintf("%s/index", s->sync->dir), *temp;
	int rc = file_temp(beside, &temp, &s->fd);
	enum status status;

	free(beside);
	if (rc != 0)
		return error_set(err, STATUS_STORAGE,
		    "cannot make a temporary file in %s: %s", s->sync->dir,
		    strerror(rc));
	unlink(temp);
	free(temp);
	if (file->size > (uint64_t)LIMIT_INDEX_FILE_GIB << 30)
		status = error_set(err, STATUS_REJECTED,
		    "%s is over the limit of %d GiB for a file of the index",
		    file->name, LIMIT_INDEX_FILE_GIB);
	else if ((status = file_receive(s, file, err)) == STATUS_OK) {
		lseek(s->fd, 0, SEEK_SET);
		status = index_file_read(s->fd, import, err);
	}
	close(s->fd);
	return status;
}

/*
 * The index's bookmark lists the digests of the files loaded.  It is saved
 * after the load has ended, since only then are the papers found by number and
 * DOI.
 */
static enum status
bookmark_save(struct session *s, struct str loaded, struct error *err)
{
	struct index_load *load;

	if (index_load_begin(s->sync->store->index, &load, err) != STATUS_OK)
		return err->status;
	index_load_checkpoint(load, str_from(s->key), loaded, err);
	return index_load_end(load, NULL, err);
}

static enum status
load_finish(struct session *s, struct index_load *load, struct error *err)
{
	struct index_tally tally, *total = &s->sync->papers;

	if (index_load_end(load, &tally, err) != STATUS_OK)
		return err->status;
	total->added += tally.added;
	total->updated += tally.updated;
	total->removed += tally.removed;
	total->unchanged += tally.unchanged + tally.outdated;
	return STATUS_OK;
}

static struct str
file_digest(const struct manifest_file *file)
{
	return str_make(file->sha256, DIGEST_HEX_SIZE - 1);
}

static bool
index_file_is_wanted(const struct session *s, const struct manifest_file *file)
{
	return s->sync->again ||
	    str_find(buf_str(&s->bookmark), file_digest(file)) ==
	    s->bookmark.len;
}

/*
 * Loads the wanted files in order, up to the first that fails, and appends to
 * loaded the digest of each that the index now has.  The mirror's coverage
 * counts here only once all have come.
 */
static enum status
index_files_load(struct session *s, struct index_load *load, struct buf *loaded,
    struct error *err)
{
	const struct manifest_list *list = &s->manifest.index;
	struct index *index = s->sync->store->index;
	struct mirror_entries entries = { .epoch = mark_number(
					      &list->files[0], 0, EPOCH_DIGITS),
		.join_others = index_is_loaded(index) };
	struct coverage own;
	struct buf theirs = { 0 };
	enum status status = STATUS_OK;
	struct error ignored; /* the end of the load reports it */

	coverage_read(index, &own);
	for (size_t i = 0; status == STATUS_OK && i < list->count; i++) {
		struct index_import import = {
			.index = index, .load = load, .snapshot = own.snapshot
		};

		if (index_file_is_wanted(s, &list->files[i])) {
			status =
			    index_file_load(s, &list->files[i], &import, err);
			s->sync->index_files += status == STATUS_OK;
		}
		if (status == STATUS_OK)
			buf_add(loaded, file_digest(&list->files[i]));
		if (import.coverage.len > 0)
			buf_set(&theirs, buf_str(&import.coverage));
		entries.add_older |= import.adds_older;
		buf_free(&import.coverage);
	}
	entries.coverage = status == STATUS_OK ? buf_str(&theirs) : STR("");
	coverage_import(&own, &entries, load, &ignored);
	coverage_free(&own);
	buf_free(&theirs);
	return status;
}

static void
index_sync(struct session *s)
{
	const struct manifest_list *list = &s->manifest.index;
	struct index *index = s->sync->store->index;
	struct index_load *load;
	struct buf loaded = { 0 };
	bool wanted = false;
	struct error err;
	enum status status =
	    index_bookmark(index, str_from(s->key), &s->bookmark, &err);

	if (list->count == 0)
		report_printf(REPORT_WARNING,
		    "the mirror has no index; its owner can run 'pith index', and export again");
	for (size_t i = 0; status == STATUS_OK && i < list->count; i++)
		wanted |= index_file_is_wanted(s, &list->files[i]);
	if (wanted &&
	    (status = index_load_begin(index, &load, &err)) == STATUS_OK) {
		if (index_files_load(s, load, &loaded, &err) != STATUS_OK)
			file_failed(s, buf_cstr(&s->url), &err);
		if ((status = load_finish(s, load, &err)) == STATUS_OK)
			status = bookmark_save(s, buf_str(&loaded), &err);
	}
	if (status != STATUS_OK)
		file_failed(s, buf_cstr(&s->url), &err);
	buf_free(&loaded);
}

/* Sets *changed to whether it differs from the last one. */
static enum status
manifest_get(struct session *s, bool *changed, struct error *err)
{
	struct transfer *t = &s->transfer;
	enum status status;

	t->sink = NULL;
	t->json = true;
	t->limit = LIMIT_MANIFEST_BYTES;
	status = transfer_run(s, MANIFEST_NAME, err);
	if (status == STATUS_NOT_FOUND)
		error_append(err,
		    "; check the address, or have the mirror's owner run 'pith export --packs'; a mirror with no packs serves only 'pith fetch --mirror' and 'pith import'");
	if (status == STATUS_REJECTED)
		error_set(err, status,
		    "it is over the limit of %zu MiB for a manifest",
		    LIMIT_MANIFEST_BYTES / MIB);
	if (status == STATUS_OK) {
		*changed =
		    !str_eq(buf_str(&t->body), buf_str(&s->manifest_text));
		buf_set(&s->manifest_text, buf_str(&t->body));
		manifest_free(&s->manifest);
		status = manifest_parse(&s->manifest, buf_str(&t->body), err);
	}
	return status == STATUS_OK ? status
				   : error_prefix(err, "%s", buf_cstr(&s->url));
}

enum status
sync_run(struct sync *sync, const char *base, struct error *err)
{
	struct session s = {
		.sync = sync, .base = base, .net = net_new(sync->net)
	};
	struct digest digest;
	enum status status;
	bool changed = false;

	url_add_public(&s.url, str_from(base));
	digest_compute(buf_str(&s.url), &digest);
	digest_hex(&digest, s.key);
	status = manifest_get(&s, &changed, err);
	for (int round = 0; status == STATUS_OK && changed && round <= RESTARTS;
	     round++) {
		s.missing.len = 0;
		packs_sync(&s);
		if (sync->index && going(&s))
			index_sync(&s);
		if (s.missing.len == 0 || !going(&s))
			break;
		status = manifest_get(&s, &changed, err);
	}
	if (s.missing.len > 0) {
		error_append(&s.missing_error,
		    "; the manifest lists it, so the mirror is incomplete");
		sync->problem(
		    buf_cstr(&s.missing), &s.missing_error, sync->arg);
	}
	net_free(s.net);
	transfer_free(&s.transfer);
	manifest_free(&s.manifest);
	buf_free(&s.manifest_text);
	buf_free(&s.bookmark);
	buf_free(&s.missing);
	buf_free(&s.url);
	return status;
}
