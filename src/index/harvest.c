/*
 * Reading arXiv's OAI-PMH lists: a harvest, which takes hours and so saves its
 * position after each page, and the short list of recent changes.
 */

#include "index/harvest.h"
#include "alias/alias.h"
#include "arxiv/arxiv.h"
#include "base/codec.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/task.h"
#include "base/timestamp.h"
#include "net/url.h"

/* A page takes arXiv far longer to make than a record does. */
#define TIMEOUT_FACTOR 10
#define MAX_RESTARTS 3

/* While arXiv throttles, the waits double from a minute: two hours in all. */
#define FIRST_WAIT (60 * SECOND)
#define MAX_WAITS 7
#define LONGEST_WAIT (FIRST_WAIT << (MAX_WAITS - 1))

/* arXiv dates no record earlier, so a list from here is complete. */
#define FIRST_DATE "2005-09-16"

/* arXiv changes a few thousand records a day, and lists 1,300 to a page. */
#define PAGES_A_DAY 2

/*
 * The bookmark of a harvest, one for each set.  Dates are YYYY-MM-DD, or empty.
 */
struct position {
	struct buf complete; /* where the next harvest starts */
	struct buf from;  /* the date that the unfinished list was asked from */
	struct buf began; /* the day on which it was begun */
	struct buf token; /* empty if no list is unfinished */
};

/* One list, as it is read. */
struct reading {
	struct harvest *harvest;
	struct changes *changes; /* NULL in a harvest */
	struct index *index;
	struct index_load *load; /* NULL if the list is not being stored */
	struct coverage coverage;
	struct net *net;
	struct transfer transfer;
	struct buf name; /* of the bookmark */
	struct position at;
	int64_t began; /* at.began, to the second unless the list was resumed */
	bool finished;
	uint64_t papers, total;
	unsigned restarts, waits;
	struct error failure; /* of the load */
};

static enum status
position_load(struct reading *run, struct error *err)
{
	struct position *at = &run->at;
	struct buf value = { 0 };
	enum status status =
	    index_bookmark(run->index, buf_str(&run->name), &value, err);
	struct decoder in = { buf_str(&value), false };

	buf_set(&at->complete, decode_str(&in));
	buf_set(&at->from, decode_str(&in));
	buf_set(&at->began, decode_str(&in));
	buf_set(&at->token, decode_str(&in));
	buf_free(&value);
	if (at->complete.len != DATE_LENGTH)
		at->complete.len = 0;
	timestamp_parse(buf_str(&at->began), &run->began);
	return status;
}

/*
 * For a first harvest with --from.  If a snapshot was loaded, we take it to
 * hold the older papers, so later harvests can go on from this one.  Otherwise
 * the next harvest without --from must still fetch them all.
 */
static enum status
position_follow(struct reading *run, struct error *err)
{
	struct str from = str_from(run->harvest->from);
	struct buf end = { 0 };
	enum status status =
	    index_bookmark(run->index, SNAPSHOT_BOOKMARK, &end, err);

	if (end.len > 0)
		buf_set(&run->at.complete, from);
	if (end.len > 0 && str_compare(buf_str(&end), from) < 0)
		report_printf(REPORT_NOTE,
		    "the snapshot has no change after %s; to leave no gap, give that date to --from",
		    buf_cstr(&end));
	buf_free(&end);
	return status;
}

/* Stores the papers so far, and what they prove once the list has ended. */
static enum status
reading_store(struct reading *run, struct error *err)
{
	int64_t from = 0;

	if (str_compare(buf_str(&run->at.from), STR(FIRST_DATE)) > 0)
		timestamp_parse(buf_str(&run->at.from), &from);
	if (run->finished)
		coverage_add_list(&run->coverage, str_from(run->harvest->set),
		    from, run->began);
	run->coverage.mirror = 0;
	return coverage_save(&run->coverage, run->load, err);
}

static enum status
position_save(struct reading *run, struct error *err)
{
	struct buf value = { 0 };
	enum status status;

	if ((run->finished || run->harvest->skipped > 0 ||
		run->coverage.mirror != 0) &&
	    reading_store(run, err) != STATUS_OK)
		return err->status;
	encode_str(&value, buf_str(&run->at.complete));
	encode_str(&value, buf_str(&run->at.from));
	encode_str(&value, buf_str(&run->at.began));
	encode_str(&value, buf_str(&run->at.token));
	status = index_load_checkpoint(
	    run->load, buf_str(&run->name), buf_str(&value), err);
	buf_free(&value);
	return status;
}

/* Resumes an unfinished list, unless the user has asked for another. */
static void
position_choose(struct reading *run)
{
	struct position *at = &run->at;
	const char *from = run->harvest->from;

	if (at->token.len > 0 &&
	    (from == NULL || str_is(buf_str(&at->from), from))) {
		report_printf(REPORT_NOTE, "resuming the last harvest");
		return;
	}
	at->token.len = 0;
	buf_set(
	    &at->from, from != NULL ? str_from(from) : buf_str(&at->complete));
	if (from == NULL && at->from.len > 0)
		report_printf(REPORT_NOTE,
		    "asking for changes since %s; give --from to go further back",
		    buf_cstr(&at->from));
}

static void
position_advance(struct reading *run, const struct oai_page *page)
{
	struct position *at = &run->at;
	char date[TIMESTAMP_SIZE];

	if (at->token.len == 0) {
		int64_t now = timestamp_now(), theirs = page->response_date;

		buf_set(&at->began,
		    str_make(timestamp_format(theirs > 0 ? theirs : now, date),
			DATE_LENGTH));
		run->began = theirs > 0 && theirs < now ? theirs : now;
	}
	run->finished = page->token.len == 0;
	run->total = page->list_size;
	buf_set(&at->token, buf_str(&page->token));
	/*
	 * A list from a later date leaves a gap, which the next harvest must
	 * still cover.
	 */
	if (at->token.len == 0 &&
	    (str_compare(buf_str(&at->from), STR(FIRST_DATE)) <= 0 ||
		str_compare(buf_str(&at->from), buf_str(&at->complete)) <= 0))
		buf_set(&at->complete, buf_str(&at->began));
}

static void
record_visit(const struct paper *paper, const struct error *why, void *arg)
{
	struct reading *run = arg;
	const struct changes *changes = run->changes;
	bool named = arxiv_id_is_normal(paper->id);
	bool wanted = changes != NULL && named &&
	    changes->visit(paper->id, why == NULL ? paper : NULL, changes->arg);

	if (why != NULL) {
		run->harvest->skipped++;
		report_printf(changes == NULL ? REPORT_NOTE : REPORT_TRACE,
		    "%s; skipped", why->text);
		if (named)
			coverage_add_unreadable(&run->coverage, paper->id);
	} else if (run->load == NULL && wanted) {
		struct paper asked = *paper;
		struct error ignored;

		asked.asked = timestamp_now();
		index_put(run->index, &asked, &ignored);
	} else if (run->load != NULL && run->failure.status == STATUS_OK) {
		run->failure.status =
		    index_load_add(run->load, paper, &run->failure);
		run->papers++;
	}
}

static void
request_make(struct reading *run)
{
	struct transfer *t = &run->transfer;
	const char *base = run->harvest->url;

	t->url.len = t->etag.len = 0;
	t->limit = LIMIT_OAI_PAGE_BYTES;
	t->timeout_factor = TIMEOUT_FACTOR;
	t->policy = run->harvest->policy;
	if (run->at.token.len > 0)
		oai_url_resume(&t->url, base, buf_str(&run->at.token));
	else
		oai_url_list(&t->url, base, run->harvest->set,
		    run->at.from.len > 0 ? buf_cstr(&run->at.from) : NULL);
}

/*
 * After a token has expired.  arXiv promises no order within a list, so the
 * only safe place to go back to is its start.
 */
static enum status
list_restart(struct reading *run, struct error *err)
{
	if (run->at.token.len == 0 || ++run->restarts > MAX_RESTARTS)
		return error_set(err, STATUS_NETWORK,
		    "arXiv keeps refusing its own resumption token");
	report_printf(REPORT_NOTE,
	    "the resumption token has expired; starting the list again");
	run->at.token.len = 0;
	run->papers = 0;
	return STATUS_OK;
}

static bool
is_throttled(const struct transfer *t)
{
	return t->outcome != TRANSFER_BODY &&
	    (t->code == 429 || t->code == 503 || t->code == 403 ||
		t->code == 406);
}

/* Waits once the net's own retries have failed.  False to give up. */
static bool
throttling_wait(struct reading *run, const struct net_options *options)
{
	int64_t wait = run->transfer.retry_after;

	if (options->retries == 0 || run->waits == MAX_WAITS ||
	    wait > LONGEST_WAIT)
		return false;
	if (wait <= 0)
		wait = FIRST_WAIT << run->waits;
	run->waits++;
	report_printf(REPORT_NOTE,
	    "arXiv is throttling requests; waiting %" PRId64
	    " s before asking again",
	    (wait + SECOND - 1) / SECOND);
	task_sleep(wait);
	net_forgive(
	    run->net, buf_str(&run->transfer.url), run->harvest->policy);
	return true;
}

static enum status
page_read(struct reading *run, struct oai_page *page, struct error *err)
{
	struct transfer *t = &run->transfer;

	if (t->outcome == TRANSFER_BODY) {
		oai_drop_malformed(&t->body, record_visit, run);
		if (oai_read(buf_str(&t->body), page, record_visit, run, err) ==
		    STATUS_OK)
			return STATUS_OK;
	} else if (t->outcome == TRANSFER_REFUSED) {
		error_set(
		    err, STATUS_NETWORK, "HTTP %ld; check --arxiv", t->code);
	} else {
		error_set(err, STATUS_NETWORK, "%s", t->error.text);
	}
	if ((page->outcome != OAI_BAD_ARGUMENT && t->code != 400) ||
	    run->at.token.len > 0 || run->changes != NULL ||
	    (run->harvest->set == NULL && run->harvest->from == NULL))
		return err->status;
	error_prefix(err, "arXiv refuses --set or --from");
	error_append(err,
	    "; a set is spelled like cs, cs:cs:AI or physics:hep-th, and the earliest date is " FIRST_DATE);
	return err->status = STATUS_INVALID;
}

/* Visits the records of the page that has arrived, and moves past it. */
static enum status
page_process(struct reading *run, struct error *err)
{
	struct oai_page page = { 0 };
	enum status status = page_read(run, &page, err);

	if (status == STATUS_OK && page.outcome == OAI_BAD_TOKEN)
		status = list_restart(run, err);
	else if (status == STATUS_OK && page.token.len > 0 &&
	    str_eq(buf_str(&page.token), buf_str(&run->at.token)))
		status = error_set(err, STATUS_NETWORK,
		    "arXiv gave the same resumption token twice");
	else if (status == STATUS_OK)
		position_advance(run, &page);
	buf_free(&page.token);
	if (status == STATUS_NETWORK)
		error_prefix(err, "%.*s",
		    STR_ARG(url_host(str_from(run->harvest->url))));
	return status;
}

static void
reading_free(struct reading *run)
{
	coverage_free(&run->coverage);
	transfer_free(&run->transfer);
	buf_free(&run->name);
	buf_free(&run->at.complete);
	buf_free(&run->at.from);
	buf_free(&run->at.began);
	buf_free(&run->at.token);
}

static enum status
harvest_pages(
    struct reading *run, const struct net_options *options, struct error *err)
{
	while (!run->finished && !stop_requested()) {
		request_make(run);
		if (!net_get(run->net, &run->transfer))
			break;
		if (is_throttled(&run->transfer) &&
		    throttling_wait(run, options))
			continue;
		run->waits = 0;
		if (page_process(run, err) != STATUS_OK)
			return err->status;
		if (run->failure.status != STATUS_OK) {
			*err = run->failure;
			return err->status;
		}
		if (position_save(run, err) != STATUS_OK)
			return err->status;
		report_progress(run->papers, run->papers, run->total);
	}
	return STATUS_OK;
}

enum status
harvest_run(struct harvest *harvest, const struct net_options *options,
    struct index *index, struct index_load *load, struct error *err)
{
	struct reading run = {
		.harvest = harvest, .index = index, .load = load
	};
	enum status status;

	run.net = net_new(options);
	coverage_read(index, &run.coverage);
	buf_printf(
	    &run.name, "harvest %s", harvest->set != NULL ? harvest->set : "");
	status = position_load(&run, err);
	if (status == STATUS_OK && harvest->from != NULL &&
	    run.at.complete.len == 0)
		status = position_follow(&run, err);
	if (status == STATUS_OK) {
		position_choose(&run);
		status = harvest_pages(&run, options, err);
	}
	if (status == STATUS_NETWORK)
		error_append(err, "; the same command carries on from here");
	net_free(run.net);
	reading_free(&run);
	return status;
}

enum status
harvest_changes(struct changes *changes, struct net *net, struct index *index,
    struct error *err)
{
	struct harvest harvest = { .url = changes->url,
		.policy = changes->policy };
	struct reading run = {
		.harvest = &harvest, .changes = changes, .index = index
	};
	enum status status = STATUS_OK;
	char date[TIMESTAMP_SIZE];
	struct error ignored;

	buf_set(&run.at.from,
	    str_make(timestamp_format(changes->since, date), DATE_LENGTH));
	if (str_compare(buf_str(&run.at.from), STR(FIRST_DATE)) < 0)
		run.at.from.len = 0;
	if (index_is_loaded(index) &&
	    index_load_begin(index, &run.load, &ignored) == STATUS_OK)
		coverage_read(index, &run.coverage);
	for (unsigned pages = 0; status == STATUS_OK && !run.finished &&
	     (pages < changes->max_pages || changes->max_pages == 0);
	     pages++) {
		request_make(&run);
		if (stop_requested() || !net_get(net, &run.transfer))
			break;
		status = page_process(&run, err);
	}
	changes->until = run.finished ? run.began : 0;
	if (run.load != NULL) {
		reading_store(&run, &ignored);
		index_load_end(run.load, NULL, &ignored);
	}
	reading_free(&run);
	return status;
}

uint64_t
harvest_pages_since(int64_t since)
{
	int64_t age = timestamp_now() - since;

	return 1 + (uint64_t)(age > 0 ? age : 0) / DAY * PAGES_A_DAY;
}
