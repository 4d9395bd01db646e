/*
 * Puts questions to the catalogs as seldom as possible.  An answer is kept in
 * the index as the catalog gave it, and so is judged afresh at each use; a
 * failure is never kept.  Tasks that ask the same thing share one request, and
 * DOIs go in batches to a catalog that takes them so.
 */

#include <stdlib.h>

#include "base/str.h"
#include "base/task.h"
#include "catalog/private.h"
#include "index/links.h"
#include "match/words.h"

/* How long an answer that led nowhere is believed. */
#define ANSWER_LIFETIME DAY

/* How long a batch waits for the DOIs of other tasks. */
#define GATHER_TIME (30 * MILLISECOND)

/* The longest DOI that may go in a batch, which bounds the URL. */
#define MAX_BATCH_DOI_BYTES 80

#define SAMPLE_DOI "10.1038/nature12373"
#define SAMPLE_TITLE "Attention is all you need"

/* A task whose DOI awaits a batch.  This lies on that task's stack. */
struct batch_member {
	struct answer *answer;
	struct batch_member *next;
	bool sent;    /* its batch has come back */
	bool settled; /* with an answer for it, or with an outage */
};

struct service {
	struct endpoint endpoint;
	/* Queries go one at a time, none before next_query. */
	bool querying;
	int64_t next_query;
	struct batch_member *queue;
};

struct inquirer {
	struct index *index;
	struct net *net;
	int64_t started, max_age;
	struct service services[CATALOG_COUNT];
	size_t enabled;          /* how many of those are on */
	struct strmap under_way; /* the keys of questions being asked */
	struct waiters waiters;  /* woken whenever a request ends */
	struct error index_error;
};

struct inquirer *
inquirer_new(const struct catalog_options *options, struct index *index,
    struct net *net, const struct policy *arxiv, int64_t max_age)
{
	struct inquirer *inquirer = xmalloc(sizeof(*inquirer));

	*inquirer = (struct inquirer){ .index = index,
		.net = net,
		.started = timestamp_now(),
		.max_age = max_age };
	for (enum catalog_id id = 0; id < CATALOG_COUNT; id++) {
		endpoint_init(
		    &inquirer->services[id].endpoint, id, options, arxiv);
		inquirer->enabled += options->urls[id] != NULL;
	}
	return inquirer;
}

void
inquirer_free(struct inquirer *inquirer)
{
	for (size_t i = 0; i < CATALOG_COUNT; i++)
		endpoint_free(&inquirer->services[i].endpoint);
	strmap_free(&inquirer->under_way);
	free(inquirer);
}

bool
inquirer_can_ask(
    const struct inquirer *inquirer, enum question question, bool for_arxiv)
{
	for (size_t id = 0; id < CATALOG_COUNT; id++)
		if (inquirer->services[id].endpoint.url != NULL &&
		    catalogs[id]->routes[question].path != NULL &&
		    (catalogs[id]->speaks_for_arxiv || !for_arxiv))
			return true;
	return false;
}

const struct error *
inquirer_index_error(const struct inquirer *inquirer)
{
	return inquirer->index_error.status == STATUS_STORAGE
	    ? &inquirer->index_error
	    : NULL;
}

/*
 * Remembering.  An answer is stored as one link for each of its works, all with
 * the same time, and with their count as flags.  A miss is one empty link.  The
 * link's authors hold a work's LINK_FIELDS and then its type, separated by
 * tabs; those of pith 0.2.0 end after the DOIs.
 */

#define LINK_FIELDS(w)                                                  \
	{                                                               \
		&(w).authors, &(w).dois, &(w).editors, &(w).container,  \
		    &(w).volume, &(w).issue, &(w).pages, &(w).publisher \
	}

static const char *const stored_types[] = { [WORK_UNKNOWN] = "",
	[WORK_ARTICLE] = "article",
	[WORK_CONFERENCE_PAPER] = "conference",
	[WORK_CHAPTER] = "chapter",
	[WORK_BOOK] = "book",
	[WORK_EDITED_BOOK] = "edited-book",
	[WORK_THESIS] = "thesis",
	[WORK_REPORT] = "report",
	[WORK_SOFTWARE] = "software",
	[WORK_DATASET] = "dataset",
	[WORK_WEB_PAGE] = "web-page" };

/* Spellings of one title share a key. */
static struct str
key_make(struct buf *key, const struct answer *answer, size_t part)
{
	static const char *const names[QUESTION_COUNT] = { "doi", "preprint",
		"agency", "title", "citation" };

	key->len = 0;
	buf_printf(key, "%s %zu %s:", catalogs[answer->id]->name, part,
	    names[answer->question]);
	if (answer->question < QUESTION_TITLE)
		buf_add(key, buf_str(&answer->text));
	else
		words_fold_signs(key, buf_str(&answer->text), false);
	return buf_str(key);
}

/* Adds a work to an answer, marked with who vouches for it. */
static void
answer_add(struct answer *answer, struct work work)
{
	work.catalog = catalogs[answer->id]->name;
	work.described_by =
	    catalogs[answer->id]->speaks_for_arxiv && work.arxiv.len > 0
	    ? DESCRIBED_BY_ARXIV
	    : DESCRIBED_BY_CATALOG;
	if (answer->listing.count < LIMIT_WORKS)
		listing_add(&answer->listing, &work);
}

static struct work
link_decode(const struct link *link)
{
	struct work work = { .arxiv = link->arxiv,
		.title = link->title,
		.year = link->year,
		.retracted = link->retracted };
	struct str *fields[] = LINK_FIELDS(work), rest = link->authors;

	for (size_t i = 0; i < COUNT(fields); i++)
		*fields[i] = str_cut(&rest, '\t');
	work.type = work_type_named(str_cut(&rest, '\t'));
	return work;
}

static void
link_encode(struct link *link, const struct work *work, struct buf *rest)
{
	const struct str *fields[] = LINK_FIELDS(*work);

	rest->len = 0;
	for (size_t i = 0; i < COUNT(fields); i++) {
		buf_add(rest, *fields[i]);
		buf_add_byte(rest, '\t');
	}
	buf_add_cstr(rest, stored_types[work->type]);
	link->arxiv = work->arxiv;
	link->title = work->title;
	link->authors = buf_str(rest);
	link->year = work->year;
	link->retracted = work->retracted;
}

/* An answer that lacks a part is not used, as that part could be a rival. */
static void
answer_recall(struct inquirer *inquirer, struct answer *answer)
{
	struct buf key = { 0 }, hold = { 0 };
	struct link link;
	struct error err;

	listing_free(&answer->listing);
	for (size_t i = 0, count = 1; i < count && i < LIMIT_WORKS; i++) {
		enum status status = index_link_get(inquirer->index,
		    key_make(&key, answer, i), &link, &hold, &err);

		if (status == STATUS_STORAGE)
			inquirer->index_error = err;
		if (status != STATUS_OK ||
		    (i > 0 && link.time != answer->time)) {
			listing_free(&answer->listing);
			answer->time = 0;
			break;
		}
		count = link.flags;
		answer->time = link.time;
		answer->has_paper = link.papers.len > 0;
		answer_add(answer, link_decode(&link));
	}
	buf_free(&key);
	buf_free(&hold);
}

/* about is the paper that it concerns, if it names none itself; or absent. */
static void
answer_store(struct inquirer *inquirer, struct answer *answer, struct str about,
    struct error *err)
{
	const struct listing *listing = &answer->listing;
	struct buf key = { 0 }, rest = { 0 }, papers = { 0 };
	struct link link = { .time = answer->time,
		.origin = str_from(catalogs[answer->id]->name),
		.flags = (unsigned)listing->count };

	for (size_t i = 0; i < listing->count; i++)
		if (listing->works[i]->arxiv.len > 0)
			buf_printf(&papers, "%s%.*s", papers.len > 0 ? " " : "",
			    STR_ARG(listing->works[i]->arxiv));
	link.papers = papers.len > 0 ? buf_str(&papers) : about;
	answer->has_paper = link.papers.len > 0;
	for (size_t i = 0; i == 0 || i < listing->count; i++) {
		if (i < listing->count)
			link_encode(&link, listing->works[i], &rest);
		index_link_put(
		    inquirer->index, key_make(&key, answer, i), &link, err);
	}
	buf_free(&key);
	buf_free(&rest);
	buf_free(&papers);
}

/* Asking. */

/* What came of one request. */
struct reply {
	struct listing listing;
	struct error error; /* STATUS_OK for an answer or a miss */
	unsigned tries;
	bool transient;
	bool unreachable; /* the fault lay with the catalog, not the question */
};

/*
 * A question's first request gets one try, waits out no pause and, if another
 * catalog could stand in, gets little time.  Its second is patient.
 */
static void
request_run(struct inquirer *inquirer, struct answer *answer,
    const struct catalog_route *route, struct str text, struct reply *reply)
{
	const struct endpoint *endpoint =
	    &inquirer->services[answer->id].endpoint;
	struct transfer transfer = { .no_retry = answer->requests == 0,
		.short_wait = answer->requests == 0 && inquirer->enabled > 1 &&
		    answer->question != QUESTION_CITATION,
		.tried = answer->tries };

	*reply = (struct reply){ .unreachable = true };
	endpoint_request(endpoint, route, text, &transfer);
	if (net_get(inquirer->net, &transfer)) {
		endpoint_read(
		    endpoint, route, &transfer, &reply->listing, &reply->error);
		reply->tries = transfer.failures;
		reply->transient = transfer.retryable;
		reply->unreachable = transfer.outcome == TRANSFER_FAILED;
	} else {
		error_set(&reply->error, STATUS_NETWORK, "interrupted");
	}
	transfer_free(&transfer);
}

/* Makes reply the answer, or the part of it about doi, if that is given. */
static void
answer_settle(struct inquirer *inquirer, struct answer *answer,
    const struct reply *reply, struct str doi)
{
	answer->requests++;
	free(answer->failure);
	answer->failure = NULL;
	if (reply->error.status != STATUS_OK) {
		answer->failure = xstrdup(reply->error.text);
		answer->tries = reply->tries;
		answer->transient = reply->transient;
		return;
	}
	listing_free(&answer->listing);
	for (size_t i = 0; i < reply->listing.count; i++)
		if (doi.len == 0 || work_has_doi(reply->listing.works[i], doi))
			answer_add(answer, *reply->listing.works[i]);
	answer->time = timestamp_now();
	answer_store(inquirer, answer, STR_NONE, &inquirer->index_error);
}

/* Claims the next query, which no other task may have, and waits its turn. */
static void
query_begin(struct service *service, int64_t least_wait)
{
	int64_t wait = service->next_query - monotonic_now();

	service->querying = true;
	task_sleep(wait > least_wait ? wait : least_wait);
}

static void
query_end(struct inquirer *inquirer, struct service *service, bool served)
{
	if (served)
		service->next_query =
		    monotonic_now() + service->endpoint.query_interval;
	service->querying = false;
	task_wake_all(&inquirer->waiters);
}

static void
ask_alone(struct inquirer *inquirer, struct answer *answer)
{
	struct service *service = &inquirer->services[answer->id];
	const struct catalog_route *route =
	    &catalogs[answer->id]->routes[answer->question];
	struct reply reply;

	if (route->is_query) {
		/* Batches go first, as each serves many references. */
		while ((service->querying || service->queue != NULL) &&
		    task_wait(&inquirer->waiters, -1))
			continue;
		query_begin(service, 0);
	}
	request_run(inquirer, answer, route, buf_str(&answer->text), &reply);
	if (route->is_query)
		query_end(inquirer, service, !reply.unreachable);
	answer_settle(inquirer, answer, &reply, STR_NONE);
	listing_free(&reply.listing);
}

static bool
listing_has_doi(const struct listing *listing, struct str doi)
{
	for (size_t i = 0; i < listing->count; i++)
		if (work_has_doi(listing->works[i], doi))
			return true;
	return false;
}

/*
 * Asks about the DOIs at the head of the queue.  One that is alone there, or
 * that the answer leaves out, is left to be asked about by itself: only that
 * follows a DOI which has been replaced, and only its 404 proves a miss.
 */
static void
batch_send(struct inquirer *inquirer, enum catalog_id id)
{
	struct service *service = &inquirer->services[id];
	struct batch_member *member;
	struct reply reply = { 0 };
	struct buf dois = { 0 };
	size_t count = 0;

	query_begin(service, GATHER_TIME);
	for (member = service->queue;
	     member != NULL && count < LIMIT_BATCH_DOIS;
	     member = member->next, count++)
		buf_printf(&dois, "%s ", buf_cstr(&member->answer->text));
	if (count > 1)
		request_run(inquirer, service->queue->answer,
		    &catalogs[id]->batch, buf_str(&dois), &reply);
	query_end(inquirer, service, count > 1 && !reply.unreachable);
	/* Once tasks are cancelled, the other members may have left. */
	while (count-- > 0 && !task_cancelled()) {
		struct str doi;

		member = service->queue;
		service->queue = member->next;
		doi = buf_str(&member->answer->text);
		member->sent = true;
		member->settled =
		    reply.unreachable || listing_has_doi(&reply.listing, doi);
		if (member->settled)
			answer_settle(inquirer, member->answer, &reply, doi);
	}
	listing_free(&reply.listing);
	buf_free(&dois);
}

/* Returns false if the question must still be asked alone. */
static bool
ask_in_batch(struct inquirer *inquirer, struct answer *answer)
{
	struct service *service = &inquirer->services[answer->id];
	struct batch_member self = { .answer = answer }, **end;

	/* A comma would end the DOI in a list of them. */
	if (answer->question != QUESTION_DOI ||
	    catalogs[answer->id]->batch.path == NULL ||
	    answer->text.len > MAX_BATCH_DOI_BYTES ||
	    strpbrk(buf_cstr(&answer->text), ", ") != NULL)
		return false;
	for (end = &service->queue; *end != NULL; end = &(*end)->next)
		continue;
	*end = &self;
	while (!self.sent && !task_cancelled())
		if (service->querying)
			task_wait(&inquirer->waiters, -1);
		else
			batch_send(inquirer, answer->id);
	if (!self.sent)
		service->queue = NULL;
	return self.settled;
}

/* Whether there is an answer, and it is recent enough for that effort. */
static bool
answer_is_fresh(const struct inquirer *inquirer, const struct answer *answer,
    enum effort effort)
{
	int64_t age = timestamp_now() - answer->time, limit = inquirer->max_age;

	if (answer->time == 0 || answer->requests > 0)
		return answer->time > 0 && answer->failure == NULL;
	if (effort > EFFORT_RECALL && (limit < 0 || limit > ANSWER_LIFETIME))
		limit = ANSWER_LIFETIME;
	/* A negative age means that the clock has been set back. */
	return limit < 0 ||
	    (age >= 0 && (age <= limit || answer->time >= inquirer->started));
}

/* If another task is asking the same thing, its answer will do. */
static void
answer_fetch(
    struct inquirer *inquirer, struct answer *answer, enum effort effort)
{
	struct buf storage = { 0 };
	struct str key = key_make(&storage, answer, 0);

	while (strmap_get(&inquirer->under_way, key).ptr != NULL &&
	    task_wait(&inquirer->waiters, -1))
		continue;
	answer_recall(inquirer, answer);
	if (!answer_is_fresh(inquirer, answer, effort)) {
		strmap_put(&inquirer->under_way, key, STR(""));
		if (!ask_in_batch(inquirer, answer))
			ask_alone(inquirer, answer);
		strmap_remove(&inquirer->under_way, key);
		task_wake_all(&inquirer->waiters);
	}
	buf_free(&storage);
}

/* The answer that the inquiry has so far, or else the remembered one. */
static struct answer *
answer_find(struct inquiry *inquiry, enum catalog_id id, enum question question,
    struct str text)
{
	struct answer **link = &inquiry->answers, *answer;

	for (; (answer = *link) != NULL; link = &answer->next)
		if (answer->id == id && answer->question == question &&
		    str_eq(buf_str(&answer->text), text))
			return answer;
	answer = *link = xmalloc(sizeof(*answer));
	*answer = (struct answer){ .id = id, .question = question };
	buf_add(&answer->text, text);
	answer_recall(inquiry->inquirer, answer);
	return answer;
}

const struct answer *
inquiry_ask(struct inquiry *inquiry, enum catalog_id id, enum question question,
    struct str text, enum effort effort)
{
	struct inquirer *inquirer = inquiry->inquirer;
	bool throttled = catalogs[id]->throttled;
	struct answer *answer;

	if (text.len == 0 || catalogs[id]->routes[question].path == NULL)
		return NULL;
	answer = answer_find(inquiry, id, question, text);
	if (inquirer->services[id].endpoint.url == NULL)
		return answer->time > 0 ? answer : NULL;
	if (answer->requests == 0 &&
	    effort >= (throttled ? EFFORT_THROTTLED : EFFORT_RELIABLE) &&
	    !answer_is_fresh(inquirer, answer, effort))
		answer_fetch(inquirer, answer, effort);
	if (answer->requests == 1 && effort == EFFORT_RETRY &&
	    answer->failure != NULL && answer->transient &&
	    !(throttled && inquiry_can_spare(inquiry, id)))
		answer_fetch(inquirer, answer, effort);
	return answer_is_fresh(inquirer, answer, effort) ||
		(effort == EFFORT_RETRY && answer->time > 0)
	    ? answer
	    : NULL;
}

void
inquiry_attach(struct inquiry *inquiry, struct str doi, struct str arxiv)
{
	struct error ignored; /* a read-only index exports nothing new anyway */

	for (struct answer *a = inquiry->answers; a != NULL; a = a->next)
		if (a->question == QUESTION_DOI && a->listing.count > 0 &&
		    !a->has_paper && str_eq(buf_str(&a->text), doi))
			answer_store(inquiry->inquirer, a, arxiv, &ignored);
}

bool
inquiry_can_spare(const struct inquiry *inquiry, enum catalog_id id)
{
	for (const struct answer *a = inquiry->answers; a != NULL; a = a->next)
		if (catalogs[a->id]->speaks_for_arxiv &&
		    !catalogs[a->id]->throttled && a->time > 0 &&
		    a->failure == NULL &&
		    (catalogs[id]->throttled || a->question == QUESTION_TITLE))
			return true;
	return false;
}

void
inquiry_free(struct inquiry *inquiry)
{
	for (struct answer *a = inquiry->answers, *next; a != NULL; a = next) {
		next = a->next;
		listing_free(&a->listing);
		buf_free(&a->text);
		free(a->failure);
		free(a);
	}
}

enum status
inquirer_try(
    struct inquirer *inquirer, enum catalog_id id, struct error *outcome)
{
	const struct catalog *catalog = catalogs[id];
	bool by_title = catalog->speaks_for_arxiv;
	const struct catalog_route *route =
	    &catalog->routes[by_title ? QUESTION_TITLE : QUESTION_DOI];
	const struct endpoint *endpoint = &inquirer->services[id].endpoint;
	struct transfer transfer = { .no_retry = true };
	struct listing listing = { 0 };

	endpoint_request(endpoint, route,
	    by_title ? STR(SAMPLE_TITLE) : STR(SAMPLE_DOI), &transfer);
	/* A mistyped URL may answer 404 too, so a miss is worth a word. */
	if (!net_get(inquirer->net, &transfer))
		error_set(outcome, STATUS_NETWORK, "interrupted");
	else if (endpoint_read(endpoint, route, &transfer, &listing, outcome) ==
	    STATUS_OK)
		error_set(outcome, STATUS_OK, "%s",
		    listing.count > 0
			? "it knows a well-known paper"
			: "it does not know a well-known paper; check the URL");
	transfer_free(&transfer);
	listing_free(&listing);
	return outcome->status;
}
