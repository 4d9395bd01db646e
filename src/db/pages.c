/*
 * Checks on LMDB's own pages, for damage that leaves every entry sound: an
 * earlier copy of a page in its place, or a header that names an earlier
 * commit.  LMDB's interface cannot show those, so this file, and no other,
 * knows the layouts of versions 0.9 and 1.0.  With any other version it checks
 * nothing, and the checksums and key order of table.c stand alone.
 */
#include <fcntl.h>
#include <unistd.h>

#include "db/private.h"

#if MDB_VERSION_FULL < MDB_VERINT(0, 9, 70)
#define LAYOUT 1 /* LMDB's number for it */
#elif MDB_VERSION_MAJOR == 1 && MDB_VERSION_MINOR == 0
#define LAYOUT 3
#else
#define LAYOUT 0
#endif

#define MAGIC 0xbeefc0de
#define PAGE_BRANCH 1
#define PAGE_LEAF 2
#define MAX_DEPTH 32

/* Where the offsets within a page count from. */
#define PAGE_BASE (LAYOUT == 3 ? sizeof(struct page) : 0)

struct page {
	size_t number;
#if LAYOUT == 3
	size_t txn_id;
#endif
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

	if (LAYOUT == 0)
		return true;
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

/* In every version, the layout's number follows the magic number. */
bool
db_is_from_other_lmdb(const struct db *db)
{
	uint32_t words[12] = { 0 };
	int fd = open(db->path, O_RDONLY | O_CLOEXEC);
	bool whole = read(fd, words, sizeof(words)) == sizeof(words);

	if (fd >= 0)
		close(fd);
	for (size_t i = 0; whole && i + 1 < COUNT(words); i++)
		if (words[i] == MAGIC)
			return words[i + 1] != LAYOUT;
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
	uintptr_t at = (uintptr_t)within;
	const char *start;

	mdb_env_info(db->env, &info);
	db->map = NULL;
	/* Larger pages need not be aligned in memory. */
	if (LAYOUT == 0 || db->page_size > (size_t)sysconf(_SC_PAGESIZE)) {
		db->map_start = at > info.me_mapsize ? at - info.me_mapsize : 0;
		db->map_end = at + info.me_mapsize;
		return true;
	}
	start = page_of(db, within, &page);
	if (page.number >= info.me_mapsize / db->page_size)
		return false;
	db->map = start - page.number * db->page_size;
	db->map_start = (uintptr_t)db->map;
	db->map_end = db->map_start + info.me_mapsize;
	return true;
}

bool
db_value_is_in_place(const struct db_txn *txn, MDB_val value)
{
	const struct db *db = txn->db;
	uintptr_t at = (uintptr_t)value.mv_data;
	struct page page;

	/* A write works on copies of pages, which lie outside the map. */
	if (at < db->map_start || at >= db->map_end)
		return txn->write;
	if (value.mv_size > db->map_end - at)
		return false;
	if (db->map == NULL)
		return true;
	at = (uintptr_t)page_of(db, value.mv_data, &page);
	return at - db->map_start == page.number * db->page_size;
}

/*
 * A branch page has a slot for each child.  Gives the least key under that
 * child; LMDB ignores the key in the first slot.
 */
static struct str
slot_read(const char *start, size_t slot, size_t *child)
{
	struct branch_node node;
	uint16_t offset;

	memcpy(&offset, start + sizeof(struct page) + slot * sizeof(offset),
	    sizeof(offset));
	start += PAGE_BASE + offset;
	memcpy(&node, start, sizeof(node));
	*child = (size_t)(node.child_low | (uint64_t)node.child_high << 32);
	return str_make(start + sizeof(node), node.key_size);
}

/* Whether a slot's key is above the one before it. */
static bool
slot_is_in_order(const char *start, size_t slot, size_t count)
{
	size_t first, child;

	if (str_compare(slot_read(start, slot - 1, &first),
		slot_read(start, slot, &child)) < 0)
		return true;
	if (slot > 1)
		return false;
	/* The first slot may keep any key, but it cannot share its child. */
	while (slot < count && child != first)
		slot_read(start, slot++, &child);
	return child != first;
}

/*
 * The child of a branch under which key belongs, or SIZE_MAX for damage.  If
 * one slot has been made to point at another's node, its own child is hidden,
 * and the keys are out of order near where the search ends.
 */
static size_t
child_find(const char *start, const struct page *page, struct str key)
{
	size_t count =
	    (page->slots_end + PAGE_BASE - sizeof(*page)) / sizeof(uint16_t);
	size_t low = 0, high = count, child;

	while (high - low > 1) {
		size_t middle = (low + high) / 2;

		if (str_compare(slot_read(start, middle, &child), key) <= 0)
			low = middle;
		else
			high = middle;
	}
	for (size_t i = low > 0 ? low : 1; i <= low + 2 && i < count; i++)
		if (!slot_is_in_order(start, i, count))
			return SIZE_MAX;
	slot_read(start, low, &child);
	return child;
}

/*
 * In a write this follows the tree as last committed, whose pages stay in the
 * map until the next commit.  So a bad page is found before LMDB changes a copy
 * of it.
 */
bool
db_path_is_sound(const struct db_txn *txn, unsigned table, struct str key)
{
	const struct db *db = txn->db;
	const char *name = db->schema->tables[table];
	/* Layout 3 stores a table's name with its NUL. */
	MDB_val wanted = { strlen(name) + (LAYOUT == 3), (void *)name }, found;
	struct table tree;
	size_t number;

	if (db->map == NULL)
		return true;
	if (mdb_get(txn->mdb, db->unnamed, &wanted, &found) != 0 ||
	    found.mv_size != sizeof(tree))
		return false;
	memcpy(&tree, found.mv_data, sizeof(tree));
	number = tree.root;
	for (unsigned level = tree.depth; level > 0; level--) {
		struct page page;
		const char *start;

		if (level > MAX_DEPTH ||
		    number >= (db->map_end - db->map_start) / db->page_size)
			return false;
		start = page_of(db, db->map + number * db->page_size, &page);
		if (page.number != number ||
		    page.flags != (level > 1 ? PAGE_BRANCH : PAGE_LEAF) ||
		    page.slots_end + PAGE_BASE <= sizeof(page) ||
		    page.slots_end > page.nodes_start ||
		    page.nodes_start + PAGE_BASE > db->page_size)
			return false;
		if (level > 1)
			number = child_find(start, &page, key);
	}
	return true;
}
