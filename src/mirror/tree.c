#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "mirror/tree.h"
#include "record/canon.h"
#include "record/merge.h"
#include "record/paths.h"

static const char *const level_paths[] = {
	[LEVEL_RECORD] = PATH_RECORD, [LEVEL_BUNDLE] = PATH_BUNDLE
};

void
tree_free(struct tree *tree)
{
	buf_free(&tree->path);
	buf_free(&tree->scratch);
	buf_free(&tree->primary);
	buf_free(&tree->text);
}

static const char *
path_set(struct tree *tree, const char *pattern, struct str name)
{
	buf_set(&tree->path, str_from(tree->dir));
	path_add(&tree->path, pattern, name);
	return buf_cstr(&tree->path);
}

static enum status
outcome(const struct tree *tree, int rc, struct error *err)
{
	if (rc == 0)
		return STATUS_OK;
	return error_set(err, STATUS_STORAGE,
	    "cannot write %.*s: %s; fix that and export again",
	    STR_ARG(buf_str(&tree->path)),
	    rc == ELOOP ? "a folder on the way is a symbolic link"
			: strerror(rc));
}

/*
 * Whether a folder on the way from the tree's top to path is a symbolic link.
 */
static bool
leads_outside(const struct tree *tree, const char *path)
{
	char *prefix = xstrdup(path), *slash = prefix + strlen(tree->dir);
	struct stat st = { 0 };
	bool exists = true;

	while (exists && !S_ISLNK(st.st_mode) &&
	    (slash = strchr(slash + 1, '/')) != NULL) {
		*slash = '\0';
		exists = lstat(prefix, &st) == 0;
		*slash = '/';
	}
	free(prefix);
	return exists && S_ISLNK(st.st_mode);
}

static bool
file_holds(struct tree *tree, const char *path, struct str text)
{
	return file_read(path, LIMIT_DOCUMENT_BYTES, &tree->scratch) == 0 &&
	    str_eq(buf_str(&tree->scratch), text);
}

static int
file_put(struct tree *tree, const char *path, struct str text)
{
	int rc;

	if (leads_outside(tree, path))
		return ELOOP;
	if (file_holds(tree, path, text))
		return 0;
	if ((rc = file_make_parent(path)) == 0 &&
	    (rc = file_replace(path, text)) == 0)
		tree->written++;
	return rc;
}

static bool
same_file(const char *a, const char *b)
{
	struct stat x, y;

	return stat(a, &x) == 0 && stat(b, &y) == 0 && x.st_dev == y.st_dev &&
	    x.st_ino == y.st_ino;
}

/*
 * Gives the last record another name: a hard link if that can be had, or else a
 * copy.
 */
static int
file_share(struct tree *tree, const char *path)
{
	const char *primary = buf_cstr(&tree->primary);
	char *temp;
	bool linked;

	if (same_file(primary, path))
		return 0;
	if (leads_outside(tree, path))
		return ELOOP;
	file_make_parent(path);
	linked = link(primary, path) == 0;
	if (!linked && errno == EEXIST) {
		temp = file_temp_name(path);
		unlink(temp);
		linked = link(primary, temp) == 0 && rename(temp, path) == 0;
		unlink(temp);
		free(temp);
	}
	tree->written += linked;
	return linked ? 0 : file_put(tree, path, buf_str(&tree->text));
}

static enum status
file_remove(
    struct tree *tree, enum level level, struct str name, struct error *err)
{
	const char *path = path_set(tree, level_paths[level], name);

	if (access(path, F_OK) == 0 && leads_outside(tree, path))
		return outcome(tree, ELOOP, err);
	if (unlink(path) != 0)
		return outcome(tree,
		    errno == ENOENT || errno == ENOTDIR || errno == EISDIR ||
			    errno == ENAMETOOLONG
			? 0
			: errno,
		    err);
	tree->removed++;
	if (level == LEVEL_BUNDLE)
		rmdir(path_set(tree, "/pith/%s", name));
	return STATUS_OK;
}

static void
pattern_write(struct buf *out, const char *field, struct str base_url,
    const char *pattern)
{
	struct buf url = { 0 };

	buf_add(&url, base_url);
	path_add(&url, pattern, STR("{suffix}"));
	buf_printf(out, ",\"%s\":", field);
	text_add_json(out, buf_str(&url));
	buf_free(&url);
}

enum status
tree_add_manifest(struct tree *tree, struct str base_url, struct error *err)
{
	struct buf *out = &tree->text;

	buf_set(out,
	    STR("{\"manifest_type\":\"pith_mirror_manifest\","
		"\"manifest_version\":\"1.0\","
		"\"merge_version\":\"" MERGE_VERSION "\","
		"\"mirrors\":[{\"name\":\"pith export\","
		"\"mirror_type\":\"https\",\"status\":\"mirror\","
		"\"base_url\":"));
	text_add_json(out, base_url);
	pattern_write(out, "bundle_pattern", base_url, PATH_BUNDLE);
	pattern_write(out, "state_pattern", base_url, PATH_STATE);
	pattern_write(out, "well_known_pattern", base_url, PATH_WELL_KNOWN);
	buf_add(out, STR("}]}\n"));
	return outcome(tree,
	    file_put(
		tree, path_set(tree, "%s", STR(PATH_MANIFEST)), buf_str(out)),
	    err);
}

/*
 * Verifies what the tree has at a path, into scratch.  NULL if that is text
 * itself, or nothing sound.
 */
static struct verified *
rival_load(
    struct tree *tree, enum level level, struct str name, struct str text)
{
	struct verdict verdict = { 0 };
	struct error ignored;

	if (file_read(path_set(tree, level_paths[level], name),
		LIMIT_DOCUMENT_BYTES, &tree->scratch) == 0 &&
	    !str_eq(buf_str(&tree->scratch), text))
		document_verify(buf_str(&tree->scratch), tree->keys, NULL,
		    &verdict, &ignored);
	return verdict.verified;
}

/* Several caches may export to one tree, and none may set it back. */
static bool
tree_has_better(struct tree *tree, const struct record *record,
    struct str number, struct str text)
{
	struct verified *rival = rival_load(tree, LEVEL_BUNDLE, number, text);
	const struct record *theirs =
	    rival != NULL ? verified_record(rival) : NULL;
	bool better = theirs != NULL &&
	    digest_eq(&theirs->digest, &record->digest) &&
	    theirs->level == LEVEL_BUNDLE &&
	    record_compare_copies(theirs, record) > 0;

	verified_free(rival);
	return better;
}

enum rivalry {
	RIVAL_NONE,
	RIVAL_LATER, /* another version of the paper, and a later one */
	RIVAL_SHARED /* another record, whose number starts the same */
};

/* What an earlier export, perhaps of another cache, has left under an alias. */
static enum rivalry
alias_rivalry(struct tree *tree, const struct record *record, struct str name,
    bool any_version)
{
	enum rivalry rivalry = RIVAL_NONE;

	for (enum level level = LEVEL_RECORD; level <= LEVEL_BUNDLE; level++) {
		struct verified *rival =
		    rival_load(tree, level, name, buf_str(&tree->text));
		const struct record *theirs =
		    rival != NULL ? verified_record(rival) : record;

		if (!digest_eq(&theirs->digest, &record->digest)) {
			if (number_has_prefix(&theirs->digest, name))
				rivalry = RIVAL_SHARED;
			else if (any_version &&
			    record_same_paper(theirs, record) &&
			    record_compare_versions(theirs, record) > 0)
				rivalry = RIVAL_LATER;
		}
		verified_free(rival);
	}
	return rivalry;
}

static enum status
state_add(struct tree *tree, struct str number, struct error *err)
{
	struct buf state = { 0 };
	enum status status =
	    canon_write_member(&state, buf_str(&tree->text), "state", err);

	if (status == STATUS_OK)
		status = outcome(tree,
		    file_put(tree, path_set(tree, PATH_STATE, number),
			buf_str(&state)),
		    err);
	buf_free(&state);
	return status;
}

enum status
tree_add_record(struct tree *tree, const struct record *record, struct str text,
    struct error *err)
{
	char digits[NUMBER_SIZE];
	struct str number =
	    str_from(number_from_digest(&record->digest, digits));
	bool keep = tree_has_better(tree, record, number, text);

	tree->level = keep ? LEVEL_BUNDLE : record->level;
	buf_set(&tree->text, keep ? buf_str(&tree->scratch) : text);
	buf_set(&tree->primary,
	    str_from(path_set(tree, level_paths[tree->level], number)));
	if (outcome(tree,
		file_put(tree, buf_cstr(&tree->primary), buf_str(&tree->text)),
		err) != STATUS_OK)
		return STATUS_STORAGE;
	if (tree->level == LEVEL_RECORD)
		return STATUS_OK;
	if (state_add(tree, number, err) != STATUS_OK ||
	    outcome(tree,
		file_share(tree, path_set(tree, PATH_WELL_KNOWN, number)),
		err) != STATUS_OK)
		return err->status;
	return file_remove(tree, LEVEL_RECORD, number, err);
}

enum status
tree_add_alias(struct tree *tree, const struct record *record, struct str name,
    bool any_version, struct error *err)
{
	int rc = ENAMETOOLONG;

	if (path_name_is_safe(name)) {
		enum rivalry rivalry =
		    alias_rivalry(tree, record, name, any_version);

		if (rivalry != RIVAL_NONE)
			return rivalry == RIVAL_SHARED
			    ? tree_remove_alias(tree, name, err)
			    : STATUS_OK;
		rc = file_share(
		    tree, path_set(tree, level_paths[tree->level], name));
	}
	/* One DOI's file can be in the way of another's folder. */
	if (rc == ENAMETOOLONG || rc == ENOTDIR || rc == EISDIR)
		return error_set(err, STATUS_INVALID,
		    "the alias %.*s cannot be a path, and is left out",
		    STR_ARG(name));
	if (rc != 0)
		return outcome(tree, rc, err);
	/*
	 * The alias may have belonged to an earlier version, at the other
	 * level.
	 */
	return file_remove(tree,
	    tree->level == LEVEL_BUNDLE ? LEVEL_RECORD : LEVEL_BUNDLE, name,
	    err);
}

enum status
tree_remove_alias(struct tree *tree, struct str name, struct error *err)
{
	if (!path_name_is_safe(name))
		return STATUS_OK;
	if (file_remove(tree, LEVEL_BUNDLE, name, err) != STATUS_OK)
		return STATUS_STORAGE;
	return file_remove(tree, LEVEL_RECORD, name, err);
}
