/* Follows an OAI-PMH list page by page, saving a bookmark after each. */
#include <stdlib.h>

#include "arxiv/oai.h"
#include "base/limits.h"
#include "base/pack.h"
#include "base/timestamp.h"
#include "index/harvest.h"
#include "net/url.h"

/* A page takes arXiv far longer to make than a record does. */
#define TIMEOUT_FACTOR 10
#define MAX_RESTARTS 3

/* Sorts before every date. */
#define NOTHING "0"

/* The bookmark, kept for each set.  Dates are YYYY-MM-DD, or empty. */
struct position {
	struct buf complete; /* the index holds every change before this date */
	struct buf from;     /* what the unfinished list was asked for */
	struct buf began;    /* and the day on which it was begun */
	struct buf token;    /* empty if no list is unfinished */
};

struct run {
	struct harvest *harvest;
	struct index_load *load;
	struct net *net;
	struct transfer transfer;
	struct buf name; /* of the bookmark */
	struct position at;
	uint64_t papers;
	unsigned restarts;
	struct error failure; /* of the load */
};

static enum status
position_load(struct run *run, struct index *index, struct error *err)
{
	struct index_stats stats = { 0 };
	struct buf value = { 0 };
	enum status status =
	    index_bookmark(index, buf_str(&run->name), &value, err);
	struct unpack in = { buf_str(&value), false };

	if (status == STATUS_OK)
		status = index_stats(index, &stats, err);

	buf_set(&run->at.complete, unpack_str(&in));
	buf_set(&run->at.from, unpack_str(&in));
	buf_set(&run->at.began, unpack_str(&in));
	buf_set(&run->at.token, unpack_str(&in));
	/*
	 * A first harvest is taken to follow a snapshot, unless the index is
	 * empty.
	 */
	if (value.len == 0 && stats.papers == 0)
		buf_set(&run->at.complete, STR(NOTHING));
	buf_free(&value);
	return status;
}

static enum status
position_save(struct run *run, struct error *err)
{
	struct buf value = { 0 };
	enum status status;

	pack_str(&value, buf_str(&run->at.complete));
	pack_str(&value, buf_str(&run->at.from));
	pack_str(&value, buf_str(&run->at.began));
	pack_str(&value, buf_str(&run->at.token));
	status = index_load_checkpoint(
	    run->load, buf_str(&run->name), buf_str(&value), err);
	buf_free(&value);
	return status;
}

/* Resumes an unfinished list, unless the user has asked for another. */
static void
position_choose(struct run *run)
{
	struct position *at = &run->at;
	const char *from = run->harvest->from;

	if (at->token.len > 0 &&
	    (from == NULL || str_is(buf_str(&at->from), from))) {
		run->harvest->note("resuming the last harvest");
		return;
	}
	at->token.len = 0;
	buf_set(&at->from,
	    from != NULL || str_is(buf_str(&at->complete), NOTHING)
		? str_from(from)
		: buf_str(&at->complete));
	if (from == NULL && at->from.len > 0) {
		char *text = xasprintf(
		    "asking for changes since %s; give --from to go further back",
		    buf_cstr(&at->from));

		run->harvest->note(text);
		free(text);
	}
}

static void
position_advance(struct position *at, const struct oai_page *page)
{
	char date[TIMESTAMP_SIZE];

	if (at->token.len == 0)
		buf_set(&at->began,
		    str_make(timestamp_format(page->response_date > 0
				     ? page->response_date
				     : timestamp_now(),
				 date),
			DATE_LENGTH));
	buf_set(&at->token, buf_str(&page->token));
	/*
	 * A list from a later date leaves a gap, which the next harvest must
	 * still cover.
	 */
	if (at->token.len == 0 &&
	    (at->complete.len == 0 ||
		str_compare(buf_str(&at->from), buf_str(&at->complete)) <= 0))
		buf_set(&at->complete, buf_str(&at->began));
}

static void
record_visit(const struct paper *paper, const struct error *why, void *arg)
{
	struct run *run = arg;

	if (paper == NULL) {
		run->harvest->skipped++;
		run->harvest->note(why->text);
	} else if (run->failure.status == STATUS_OK) {
		run->failure.status =
		    index_load_add(run->load, paper, &run->failure);
		run->papers++;
	}
}

static void
request_make(struct run *run)
{
	struct transfer *t = &run->transfer;
	const char *base = run->harvest->url;

	t->url.len = t->etag.len = 0;
	t->limit = LIMIT_OAI_PAGE_BYTES;
	t->policy = run->harvest->policy;
	if (run->at.token.len > 0)
		oai_url_resume(&t->url, base, buf_str(&run->at.token));
	else
		oai_url_list(&t->url, base, run->harvest->set,
		    run->at.from.len > 0 ? buf_cstr(&run->at.from) : NULL);
}

/*
 * The order of a list is not promised, so only its start is a safe place to go
 * back to.
 */
static enum status
list_restart(struct run *run, struct error *err)
{
	if (run->at.token.len == 0 || ++run->restarts > MAX_RESTARTS)
		return error_set(err, STATUS_NETWORK,
		    "arXiv keeps refusing its own resumption token");
	run->harvest->note(
	    "the resumption token has expired; starting the list again");
	run->at.token.len = 0;
	run->papers = 0;
	return STATUS_OK;
}

static enum status
page_take(struct run *run, bool *finished, struct error *err)
{
	struct oai_page page = { 0 };
	enum status status;

	if (run->transfer.outcome == TRANSFER_REFUSED)
		status = error_set(err, STATUS_NETWORK,
		    "HTTP %ld; check --arxiv", run->transfer.code);
	else if (run->transfer.outcome != TRANSFER_BODY)
		status = error_set(
		    err, STATUS_NETWORK, "%s", run->transfer.error.text);
	else
		status = oai_read(buf_str(&run->transfer.body), &page,
		    record_visit, run, err);
	if (run->failure.status != STATUS_OK) {
		*err = run->failure;
		status = err->status;
	} else if (status == STATUS_OK && page.outcome == OAI_BAD_TOKEN) {
		status = list_restart(run, err);
	} else if (status == STATUS_OK && page.token.len > 0 &&
	    str_eq(buf_str(&page.token), buf_str(&run->at.token))) {
		status = error_set(err, STATUS_NETWORK,
		    "arXiv gave the same resumption token twice");
	} else if (status == STATUS_OK) {
		position_advance(&run->at, &page);
		*finished = page.token.len == 0;
		status = position_save(run, err);
		run->harvest->progress(
		    run->papers, page.list_size, run->harvest->arg);
	}
	buf_free(&page.token);
	return status;
}

enum status
harvest_run(struct harvest *harvest, const struct net_options *options,
    struct index *index, struct index_load *load, struct error *err)
{
	struct run run = { .harvest = harvest, .load = load };
	struct net_options patient = *options;
	bool finished = false;
	enum status status;

	patient.timeout *= TIMEOUT_FACTOR;
	run.net = net_new(&patient);
	buf_printf(
	    &run.name, "harvest %s", harvest->set != NULL ? harvest->set : "");
	if ((status = position_load(&run, index, err)) == STATUS_OK)
		position_choose(&run);
	while (status == STATUS_OK && !finished) {
		request_make(&run);
		if (!net_get(run.net, &run.transfer, harvest->stop))
			break;
		status = page_take(&run, &finished, err);
	}
	if (status == STATUS_NETWORK) {
		error_prefix(
		    err, "%.*s", STR_ARG(url_host(str_from(harvest->url))));
		error_append(err, "; the same command carries on from here");
	}
	net_free(run.net);
	transfer_free(&run.transfer);
	buf_free(&run.name);
	buf_free(&run.at.complete);
	buf_free(&run.at.from);
	buf_free(&run.at.began);
	buf_free(&run.at.token);
	return status;
}
