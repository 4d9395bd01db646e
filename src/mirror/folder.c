/* What the kinds of export share: the records to write, and the folder. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "db/db.h"
#include "mirror/private.h"

#define OPEN_FOLDERS 16

/* The folder being swept.  nftw() passes no argument to its callback. */
static struct {
	struct export_folder *folder;
	folder_visit *visit;
	void *arg;
} sweep;

struct document_scan {
	struct selection *selection;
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
	if (status == STATUS_NOT_CACHED && scan->selection->named == NULL)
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
named_visit(struct str key, struct str value, void *arg, struct error *err)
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
selection_scan(struct selection *selection, uint64_t after,
    selection_visit *visit, void *arg, struct error *err)
{
	struct document_scan scan = { selection, visit, .arg = arg };
	enum status status = selection->named != NULL
	    ? sorter_drain(selection->named, named_visit, &scan, err)
	    : cache_scan_since(
		  selection->cache, after, cached_visit, &scan, err);

	buf_free(&scan.cached.bytes);
	buf_free(&scan.text);
	if (status == STATUS_OK && scan.error.status != STATUS_OK)
		return (*err = scan.error).status;
	return status;
}

enum status
folder_status(const char *path, int rc, struct error *err)
{
	if (rc == 0)
		return STATUS_OK;
	return error_set(err, STATUS_STORAGE,
	    "cannot write %.*s: %s; fix that and export again",
	    STR_ARG(str_from(path)),
	    rc == ELOOP ? "a folder on the way is a symbolic link"
			: strerror(rc));
}

/*
 * The lock is on the folder itself, so a mirror has no lock file to serve, and
 * a killed export leaves no lock behind.
 */
enum status
folder_open(struct export_folder *folder, struct error *err)
{
	int rc = file_make_dirs(folder->dir);

	if (rc == 0 &&
	    (folder->lock =
		    open(folder->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		rc = errno;
	if (rc != 0)
		return folder_status(folder->dir, rc, err);
	if (lock_wait(folder->lock, LOCK_EX, folder->dir, "export", err) ==
	    STATUS_OK)
		return STATUS_OK;
	folder_close(folder);
	return err->status;
}

void
folder_close(struct export_folder *folder)
{
	close(folder->lock);
}

static int
sweep_visit(const char *path, const struct stat *st, int type, struct FTW *ftw)
{
	(void)st;
	(void)ftw;
	if (type == FTW_F && file_is_temp(path))
		sweep.folder->removed += unlink(path) == 0;
	else if (type == FTW_F && sweep.visit != NULL &&
	    !sweep.visit(path + strlen(sweep.folder->dir), sweep.arg))
		return 1;
	return stop_requested();
}

void
folder_sweep(struct export_folder *folder, const char *below,
    folder_visit *visit, void *arg)
{
	char *top = xasprintf("%s%s", folder->dir, below);

	sweep.folder = folder;
	sweep.visit = visit;
	sweep.arg = arg;
	nftw(top, sweep_visit, OPEN_FOLDERS, FTW_PHYS);
	free(top);
}
