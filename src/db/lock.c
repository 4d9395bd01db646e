/*
 * Keeping processes apart, and replacing a file under them.
 *
 * There are two locks, both flock():
 *  - on the folder, shared to open a file and exclusive to rename one, so that
 *    a data file is never paired with another's lock file;
 *  - on the data file, exclusive to write to it or to replace it.
 * LMDB's own lock file only records which commit each reader is using.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/vfs.h>
#else
#include <sys/mount.h>
#include <sys/param.h>
#endif

#include "base/error.h"
#include "base/file.h"
#include "base/timestamp.h"
#include "db/private.h"

/* A wait that is longer than this is reported, and can be given up. */
#define WAIT_PATIENCE SECOND
#define WAIT_POLL_MS 2

bool
db_is_at(const struct stat *file, const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && st.st_dev == file->st_dev &&
	    st.st_ino == file->st_ino;
}

/* STATUS_NOT_CACHED if another process holds the lock. */
static enum status
lock_try(int fd, int operation, const char *path, struct error *err)
{
	if (flock(fd, operation | LOCK_NB) == 0)
		return STATUS_OK;
	if (errno == EWOULDBLOCK || errno == EINTR)
		return error_set(err, STATUS_NOT_CACHED, "%s is busy", path);
	return error_set(err, STATUS_STORAGE,
	    "cannot lock %s: %s; choose a folder on a local file system", path,
	    strerror(errno));
}

/*
 * Polls for the lock: a blocking flock() on another thread would not notice a
 * signal, which goes to the main one.  A signal ends only a long wait, so that
 * verified work is still committed after Ctrl-C.
 */
enum status
lock_wait(int fd, int operation, const char *path, const char *holder,
    struct error *err)
{
	static atomic_bool gave_up;
	int64_t start = monotonic_now();
	bool reported = false;
	enum status status;

	while ((status = lock_try(fd, operation, path, err)) ==
	    STATUS_NOT_CACHED) {
		bool is_long = monotonic_now() - start > WAIT_PATIENCE;

		if ((is_long || gave_up) && stop_requested()) {
			gave_up = true;
			return error_set(err, STATUS_STORAGE,
			    "interrupted while waiting for the lock on %s",
			    path);
		}
		if (is_long && !reported)
			report_printf(REPORT_MESSAGE,
			    "waiting for another %s to release its lock on %s",
			    holder, path);
		reported = is_long;
		poll(NULL, 0, is_long ? 10 * WAIT_POLL_MS : WAIT_POLL_MS);
	}
	return status;
}

void
db_unlock(int fd)
{
	if (fd >= 0)
		close(fd);
}

enum status
db_lock_dir(const struct db *db, int operation, int *fd, struct error *err)
{
	*fd = open(db->dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd < 0)
		return db_failure(db, errno, err);
	return lock_wait(*fd, operation, db->dir, "process", err);
}

enum status
db_lock_file(struct db *db, bool wait, int *fd, struct error *err)
{
	struct stat st;

	for (*fd = -1;; db_unlock(*fd), *fd = -1) {
		if (db_file_create(db, err) != STATUS_OK)
			return err->status;
		/* NFS locks a file only if it is open for writing. */
		if ((*fd = open(db->path, O_RDWR | O_CLOEXEC)) < 0 &&
		    (*fd = open(db->path, O_RDONLY | O_CLOEXEC)) < 0) {
			if (errno == ENOENT)
				continue;
			return db_failure(db, errno, err);
		}
		if ((wait ? lock_wait(*fd, LOCK_EX, db->path, "process", err)
			  : lock_try(*fd, LOCK_EX, db->path, err)) != STATUS_OK)
			return err->status;
		/* It may have been replaced while we waited. */
		if (fstat(*fd, &st) != 0 || db_is_at(&st, db->path))
			return STATUS_OK;
	}
}

#ifdef __linux__
static bool
is_on_network(const struct statfs *fs)
{
	static const uint32_t types[] = {
		0x00006969, /* NFS */
		0x0000517b, /* SMB */
		0xfe534d42, /* SMB2 */
		0xff534d42, /* CIFS */
		0x5346414f, /* OpenAFS */
		0x6b414653, /* kAFS */
		0x01021997, /* 9P */
		0x00c36400, /* Ceph */
		0x0bd00bd0, /* Lustre */
		0x47504653, /* GPFS */
		0x19830326, /* BeeGFS */
	};

	for (size_t i = 0; i < COUNT(types); i++)
		if ((uint32_t)fs->f_type == types[i])
			return true;
	return false;
}
#else
static bool
is_on_network(const struct statfs *fs)
{
	return (fs->f_flags & MNT_LOCAL) == 0;
}
#endif

void
db_dir_check(const struct db *db)
{
	static atomic_flag checked = ATOMIC_FLAG_INIT;
	struct statfs fs;

	if (!atomic_flag_test_and_set(&checked) && statfs(db->dir, &fs) == 0 &&
	    is_on_network(&fs))
		report_printf(REPORT_WARNING,
		    "%s is on a network file system, where use from two machines can damage the cache; choose a local folder with --cache or PITH_CACHE, and share records with 'pith export --packs' and 'pith sync'",
		    db->dir);
}

/* Only root can set the owner, but a member of the group can set that. */
static void
owner_copy(const char *path, const struct stat *model)
{
	if (lchown(path, model->st_uid, model->st_gid) != 0 &&
	    lchown(path, (uid_t)-1, model->st_gid) != 0)
		report_printf(REPORT_WARNING,
		    "cannot give %s the owner and group that it had: %s", path,
		    strerror(errno));
}

/* Processes that have the old lock file open notice, and move to the new. */
int
db_lock_file_renew(const struct db *db)
{
	struct stat data, lock;
	int rc = file_replace(db->lock_path, STR(""));

	/* A lock file that root owned would keep the file's owner from writing.
	 */
	if (rc == 0 && geteuid() == 0 && stat(db->path, &data) == 0 &&
	    stat(db->lock_path, &lock) == 0 && lock.st_uid != data.st_uid)
		owner_copy(db->lock_path, &data);
	return rc;
}

/* Locks a file that may be damaged.  Fails if it is of a later format. */
static enum status
file_seize(struct db *db, int *fd, struct error *err)
{
	enum status status = db_lock_file(db, true, fd, err);

	if (status == STATUS_OK && db_file_open(db, false, err) != STATUS_OK &&
	    db->too_new)
		status = err->status;
	db_file_close(db);
	db_recheck(db);
	return status;
}

/* The lock file goes first: a crash must not pair it with the new data. */
static int
file_install(const struct db *db, const struct db *fresh)
{
	struct stat old;
	int rc;

	unlink(fresh->lock_path);
	if (stat(db->path, &old) == 0) {
		owner_copy(fresh->path, &old);
		chmod(fresh->path, old.st_mode & 0777);
	}
	if ((rc = db_lock_file_renew(db)) != 0)
		return rc;
	return rename(fresh->path, db->path) == 0 ? file_sync_dir(db->dir)
						  : errno;
}

static int
file_remove(const struct db *db)
{
	unlink(db->lock_path);
	return unlink(db->path) == 0 || errno == ENOENT ? 0 : errno;
}

/* Replaces db's file with fresh's, or if fresh is NULL, deletes it. */
static enum status
file_swap(struct db *db, const struct db *fresh, struct error *err)
{
	int dir, rc;
	enum status status = db_lock_dir(db, LOCK_EX, &dir, err);

	db_file_close(db);
	db_recheck(db);
	if (status == STATUS_OK &&
	    (rc = fresh != NULL ? file_install(db, fresh) : file_remove(db)) !=
		0)
		status = db_failure(db, rc, err);
	db_unlock(dir);
	return status;
}

/* The file in which db_rewrite works.  A run that was killed leaves it. */
#define FRESH_SUFFIX "-rebuilt"

static void
leftover_remove(const struct db *db)
{
	char *path = xasprintf("%s" FRESH_SUFFIX "-lock", db->path);

	unlink(path);
	path[strlen(path) - strlen("-lock")] = '\0';
	unlink(path);
	free(path);
}

enum status
db_remove(struct db *db, struct error *err)
{
	enum status status;
	int fd;

	if (access(db->path, F_OK) != 0 && errno == ENOENT)
		return STATUS_OK;
	if ((status = file_seize(db, &fd, err)) == STATUS_OK) {
		leftover_remove(db);
		status = file_swap(db, NULL, err);
	}
	db_unlock(fd);
	return status;
}

enum status
db_rewrite(struct db *db, db_fill *fill, void *arg, struct error *err)
{
	char *name = xasprintf("%s" FRESH_SUFFIX, db->schema->file);
	struct db_schema schema = *db->schema;
	struct db *fresh;
	enum status status;
	int fd;

	schema.file = name;
	fresh = db_new(db->dir, &schema);
	if ((status = file_seize(db, &fd, err)) != STATUS_OK)
		goto out;
	leftover_remove(db);
	if ((status = db_file_create(fresh, err)) == STATUS_OK)
		status = fill(fresh, arg, err);
	db_file_close(fresh);
	if (status == STATUS_OK)
		status = file_swap(db, fresh, err);
	if (status != STATUS_OK)
		leftover_remove(db);
out:
	db_unlock(fd);
	db_free(fresh);
	free(name);
	return status;
}
