/*
 * Checks on LMDB's own pages, for damage that leaves every entry sound.  This
 * is the only file that knows their layout, which is that of LMDB's file
 * format 1.
 */
#include <unistd.h>

#include "store/db_private.h"

/* Pages 0 and 1.  Commits write them in turn. */
struct header {
	size_t page_number;
	uint16_t page_fields[4];
	uint32_t magic, version;
	size_t address, map_size;
	struct {
		uint32_t pad;
		uint16_t flags, depth;
		size_t counts_and_root[5];
	} tables[2];
	size_t last_page, txn_id;
};

static bool
headers_agree(const struct header pair[2])
{
	size_t later = pair[1].txn_id > pair[0].txn_id;

	return pair[0].page_number == 0 && pair[1].page_number == 1 &&
	    pair[later].txn_id % 2 == later &&
	    pair[later].txn_id == pair[!later].txn_id + 1 &&
	    pair[later].last_page >= pair[!later].last_page;
}

bool
db_headers_are_sound(const struct db *db)
{
	struct header pair[2];
	int fd = -1;

	mdb_env_get_fd(db->env, &fd);
	/* A writer may commit between the two reads. */
	for (int tries = 0; tries < DB_MAX_TRIES; tries++)
		if (pread(fd, &pair[0], sizeof(*pair), 0) == sizeof(*pair) &&
		    pread(fd, &pair[1], sizeof(*pair), (off_t)db->page_size) ==
			sizeof(*pair) &&
		    headers_agree(pair))
			return true;
	return false;
}

uintptr_t
db_map_base(const struct db *db, const void *within_page)
{
	const char *page =
	    (const char *)within_page - (uintptr_t)within_page % db->page_size;
	size_t number;

	/* Larger pages need not be aligned in memory. */
	if (db->page_size > (size_t)sysconf(_SC_PAGESIZE))
		return 0;
	memcpy(&number, page, sizeof(number));
	return (uintptr_t)page - number * db->page_size;
}
