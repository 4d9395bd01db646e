/* Visits the documents that a pack, or a mirror of packs, is to hold. */
#include "mirror/selection.h"

struct chosen_scan {
	struct cache *cache;
	cache_document_visit *visit;
	void *arg;
	struct cache_entry cached;
	struct buf last, text;
	bool stopped;
};

static enum status
chosen_visit(struct str key, struct str value, void *arg, struct error *err)
{
	struct chosen_scan *scan = arg;
	struct digest digest;

	(void)value;
	if (scan->stopped || str_eq(key, buf_str(&scan->last)))
		return STATUS_OK;
	buf_set(&scan->last, key);
	memcpy(digest.bytes, key.ptr, DIGEST_SIZE);
	if (cache_document(scan->cache, &digest, &scan->cached, &scan->text,
		err) != STATUS_OK)
		return err->status;
	scan->stopped = !scan->visit(buf_str(&scan->text), scan->arg);
	return STATUS_OK;
}

enum status
selection_scan(struct export_selection *selection, cache_document_visit *visit,
    void *arg, struct error *err)
{
	struct chosen_scan scan = {
		.cache = selection->cache, .visit = visit, .arg = arg
	};
	enum status status;

	if (selection->chosen == NULL)
		return cache_scan_documents(selection->cache, 0, visit, arg,
		    &selection->untrusted, err);
	status = sorter_drain(selection->chosen, chosen_visit, &scan, err);
	buf_free(&scan.cached.bytes);
	buf_free(&scan.last);
	buf_free(&scan.text);
	return status;
}
