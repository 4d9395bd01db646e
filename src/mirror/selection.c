/* Visits the documents that a pack, or a mirror of packs, is to hold. */
#include "mirror/selection.h"

struct document_scan {
	struct export_selection *selection;
	selection_visit *visit;
	void *arg;
	struct cache_entry cached;
	struct buf text;
	bool stopped;
	struct error error;
};

static bool
document_visit(struct document_scan *scan, const struct digest *digest)
{
	struct cache *cache = scan->selection->cache;
	const struct record *record = &scan->cached.record;
	struct error err;
	enum status status =
	    cache_document(cache, digest, &scan->cached, &scan->text, &err);

	/* In a scan of the whole cache, another process may remove records. */
	if (status == STATUS_NOT_CACHED && scan->selection->chosen == NULL)
		return true;
	if (status != STATUS_OK)
		scan->error = err;
	else if (!record_is_trusted(record, cache_keys(cache)))
		scan->selection->untrusted++;
	else
		return scan->visit(record, buf_str(&scan->text), scan->arg);
	return status == STATUS_OK;
}

static bool
cached_visit(const struct cache_entry *cached, void *arg)
{
	return document_visit(arg, &cached->record.digest);
}

/* A record that was named twice comes twice in a row. */
static enum status
chosen_visit(struct str key, struct str value, void *arg, struct error *err)
{
	struct document_scan *scan = arg;
	struct digest digest;

	(void)value;
	(void)err;
	memcpy(digest.bytes, key.ptr, DIGEST_SIZE);
	if (!scan->stopped && !digest_eq(&digest, &scan->cached.record.digest))
		scan->stopped = !document_visit(scan, &digest);
	return STATUS_OK;
}

enum status
selection_scan(struct export_selection *selection, uint64_t after,
    selection_visit *visit, void *arg, struct error *err)
{
	struct document_scan scan = { selection, visit, .arg = arg };
	enum status status = selection->chosen != NULL
	    ? sorter_drain(selection->chosen, chosen_visit, &scan, err)
	    : cache_scan_since(
		  selection->cache, after, cached_visit, &scan, err);

	buf_free(&scan.cached.bytes);
	buf_free(&scan.text);
	if (status == STATUS_OK && scan.error.status != STATUS_OK)
		return (*err = scan.error).status;
	return status;
}
