/*
 * An export locks the folder itself, so a mirror has no lock file to serve, and
 * a killed export leaves no lock behind.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/report.h"
#include "mirror/folder.h"

#define LOCK_RETRY_MS 50
#define OPEN_FOLDERS 16

/* The folder being swept.  nftw() passes no argument to its callback. */
static struct {
	struct export_folder *folder;
	folder_visit *visit;
	void *arg;
} sweep;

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

enum status
folder_open(struct export_folder *folder, struct error *err)
{
	int rc = file_make_dirs(folder->dir);
	bool noted = false;

	if (rc == 0 &&
	    (folder->lock =
		    open(folder->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
		rc = errno;
	if (rc != 0)
		return folder_status(folder->dir, rc, err);
	/* A file system that has no locks still takes one export at a time. */
	while (flock(folder->lock, LOCK_EX | LOCK_NB) != 0 &&
	    errno == EWOULDBLOCK) {
		if (stop_requested()) {
			folder_close(folder);
			return folder_status(folder->dir, EINTR, err);
		}
		if (!noted)
			report_printf(REPORT_NOTE,
			    "waiting for another export to this folder");
		noted = true;
		poll(NULL, 0, LOCK_RETRY_MS);
	}
	return STATUS_OK;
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
