#include "mirror/export.h"
#include "alias/arxiv_id.h"

struct publisher {
	struct tree *tree;
	struct store *store;
	struct cache_entry cached;
	struct lookup lookup;
	struct buf name;
	struct error *err;
	struct alias alias;
};

/*
 * Files the record under the name of an alias, which is prefix and then its
 * value.
 */
static enum status
alias_publish(struct publisher *p, enum alias_kind kind, struct str value,
    unsigned version, const char *prefix)
{
	enum status status;

	if (value.len > LIMIT_ALIAS_BYTES)
		return STATUS_OK;
	alias_set(&p->alias, kind, value);
	p->alias.version = version;
	buf_set(&p->name, str_from(prefix));
	alias_path_name(&p->alias, &p->name);
	status = lookup_run(&p->lookup, p->store, &p->alias, p->err);
	if (status == STATUS_AMBIGUOUS)
		return tree_remove_alias(p->tree, buf_str(&p->name), p->err);
	if (status != STATUS_OK ||
	    !digest_eq(
		&p->lookup.cached->record.digest, &p->cached.record.digest))
		return status == STATUS_STORAGE ? status : STATUS_OK;
	status = tree_add_alias(p->tree, &p->cached.record, buf_str(&p->name),
	    kind != ALIAS_NUMBER && version == 0, p->err);
	if (status == STATUS_INVALID)
		p->store->warn(p->err->text);
	return status == STATUS_INVALID ? STATUS_OK : status;
}

static enum status
aliases_publish(struct publisher *p)
{
	static const size_t short_lengths[] = { 8, 12, 16 };
	const struct record *record = &p->cached.record;
	struct str id = record_arxiv_id(record), dois = record->dois, doi;
	enum status status = STATUS_OK;
	char number[NUMBER_SIZE];

	number_from_digest(&record->digest, number);
	for (size_t i = 0; status == STATUS_OK && i < COUNT(short_lengths); i++)
		status = alias_publish(
		    p, ALIAS_NUMBER, str_make(number, short_lengths[i]), 0, "");
	while (status == STATUS_OK && str_next_word(&dois, &doi))
		status = alias_publish(p, ALIAS_DOI, doi, 0, "");
	if (status != STATUS_OK || id.ptr == NULL || !arxiv_id_is_normal(id))
		return status;
	if (alias_publish(p, ALIAS_ARXIV, id, 0, "") != STATUS_OK ||
	    alias_publish(p, ALIAS_ARXIV, id, 0, ARXIV_DOI_PREFIX) != STATUS_OK)
		return STATUS_STORAGE;
	return alias_publish(p, ALIAS_ARXIV, id, record->version, "");
}

enum status
publish_record(struct tree *tree, struct store *store,
    const struct digest *digest, struct error *err)
{
	struct publisher p = { .tree = tree, .store = store, .err = err };
	struct buf text = { 0 };
	enum status status =
	    cache_document(store->cache, digest, &p.cached, &text, err);

	if (status == STATUS_OK)
		status = tree_add_record(
		    tree, &p.cached.record, buf_str(&text), err);
	if (status == STATUS_OK)
		status = aliases_publish(&p);
	buf_free(&text);
	buf_free(&p.cached.bytes);
	buf_free(&p.name);
	lookup_free(&p.lookup);
	return status;
}
