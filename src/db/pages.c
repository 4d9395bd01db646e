/*
 * Checks on LMDB's own pages, for damage that leaves every entry sound.  This
 * is the only file that knows their layout, which is that of LMDB's file
 * format 1.
 */
#include <unistd.h>

#include "db/private.h"

#define PAGE_BRANCH 1
#define MAX_DEPTH 32

struct page {
	size_t number;
	uint16_t pad, flags;
	uint16_t slots_end, nodes_start;
};

struct branch_node {
	uint32_t child_low;
	uint16_t child_high, key_size;
};

struct table {
	uint32_t pad;
	uint16_t flags, depth;
	size_t counts[4], root;
};

/* Pages 0 and 1.  Commits write them in turn. */
struct header {
	struct page page;
	uint32_t magic, version;
	size_t address, map_size;
	struct table tables[2];
	size_t last_page, txn_id;
};

static bool
headers_agree(const struct header pair[2])
{
	size_t later = pair[1].txn_id > pair[0].txn_id;

	return pair[0].page.number == 0 && pair[1].page.number == 1 &&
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

static const char *
page_of(const struct db *db, const void *within, struct page *page)
{
	const char *start =
	    (const char *)within - ((uintptr_t)within & (db->page_size - 1));

	memcpy(page, start, sizeof(*page));
	return start;
}

bool
db_map_locate(struct db *db, const void *within)
{
	MDB_envinfo info;
	struct page page;
	const char *start;

	db->map = NULL;
	/* Larger pages need not be aligned in memory. */
	if (db->page_size > (size_t)sysconf(_SC_PAGESIZE))
		return true;
	start = page_of(db, within, &page);
	mdb_env_info(db->env, &info);
	db->map_pages = info.me_mapsize / db->page_size;
	if (page.number >= db->map_pages)
		return false;
	db->map = start - page.number * db->page_size;
	return true;
}

/* A write works on copies of pages, which lie outside the map. */
static bool
can_check(const struct db_txn *txn)
{
	return !txn->write && txn->db->map != NULL;
}

bool
db_page_is_in_place(const struct db_txn *txn, const void *value)
{
	const struct db *db = txn->db;
	struct page page;
	const char *start;

	if (!can_check(txn))
		return true;
	start = page_of(db, value, &page);
	return (size_t)(start - db->map) == page.number * db->page_size;
}

/* The child of a branch under which key belongs.  The first has no key. */
static size_t
child_find(const char *start, const struct page *page, struct str key)
{
	size_t low = 0,
	       high = (page->slots_end - sizeof(*page)) / sizeof(uint16_t);

	for (;;) {
		size_t middle = (low + high) / 2;
		struct branch_node node;
		uint16_t offset;

		memcpy(&offset, start + sizeof(*page) + middle * sizeof(offset),
		    sizeof(offset));
		memcpy(&node, start + offset, sizeof(node));
		if (middle == low)
			return node.child_low |
			    (sizeof(size_t) > 4
				    ? (size_t)((uint64_t)node.child_high << 32)
				    : 0);
		if (str_compare(
			str_make(start + offset + sizeof(node), node.key_size),
			key) <= 0)
			low = middle;
		else
			high = middle;
	}
}

bool
db_path_is_sound(const struct db_txn *txn, unsigned table, struct str key)
{
	const struct db *db = txn->db;
	const char *name = db->schema->tables[table];
	MDB_val wanted = { strlen(name), (void *)name }, found;
	struct table tree;
	size_t number;

	if (!can_check(txn))
		return true;
	if (mdb_get(txn->mdb, db->unnamed, &wanted, &found) != 0 ||
	    found.mv_size != sizeof(tree))
		return false;
	memcpy(&tree, found.mv_data, sizeof(tree));
	number = tree.root;
	for (unsigned level = tree.depth; level > 0; level--) {
		struct page page;
		const char *start;

		if (level > MAX_DEPTH || number >= db->map_pages)
			return false;
		start = page_of(db, db->map + number * db->page_size, &page);
		if (page.number != number ||
		    (page.flags & PAGE_BRANCH) != (level > 1))
			return false;
		if (level > 1)
			number = child_find(start, &page, key);
	}
	return true;
}
