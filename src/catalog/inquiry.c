/*
 * Keeps the catalogs' answers, and runs the requests for those that are not
 * known.  An answer is stored as the catalog gave it, one link for each work,
 * and so is judged afresh whenever it is used.
 */

#include <stdlib.h>

#include "base/timestamp.h"
#include "catalog/inquiry.h"
#include "index/links.h"
#include "match/words.h"

struct request {
	struct inquirer *inquirer;
	struct request *next, **link;
	struct buf key;
	struct transfer transfer;
	struct inquiry *waiting;
};

/* Spellings of one title share a key. */
static void
key_make(struct buf *key, const struct inquiry *inquiry, size_t work)
{
	key->len = 0;
	buf_printf(key, "%s %zu ", catalogs[inquiry->catalog]->name, work);
	if (inquiry->question == QUESTION_DOI) {
		buf_add(key, STR("doi:"));
		buf_add(key, inquiry->text);
	} else {
		buf_add(key, STR("title:"));
		words_fold_signs(key, inquiry->text, false);
	}
}

void
inquiry_recall(struct inquirer *inquirer, struct inquiry *inquiry)
{
	struct buf key = { 0 }, hold = { 0 };
	struct link link;
	struct error err;

	for (size_t i = 0, count = 1; i < count && i < LIMIT_WORKS; i++) {
		struct str authors;
		enum status status;

		key_make(&key, inquiry, i);
		status = index_link_get(
		    inquirer->index, buf_str(&key), &link, &hold, &err);
		if (status == STATUS_STORAGE)
			inquirer->index_error = err;
		if (status != STATUS_OK || link.time == 0) {
			/* A part of an answer could hide a rival. */
			listing_free(&inquiry->listing);
			inquiry->time = 0;
			break;
		}
		if (i == 0) {
			count = link.flags;
			inquiry->time = link.time;
			inquiry->listing.retracted = link.retracted;
		}
		authors = str_cut(&link.authors, '\t');
		listing_add(&inquiry->listing, link.arxiv, link.title, authors,
		    link.authors);
	}
	buf_free(&key);
	buf_free(&hold);
}

/*
 * A link's flags count the works, and a work's DOIs follow its authors after a
 * tab.  A miss is one empty link.
 */
static void
inquiry_keep(struct inquirer *inquirer, const struct inquiry *inquiry)
{
	const struct listing *listing = &inquiry->listing;
	struct buf key = { 0 }, rest = { 0 };
	struct link link = { .time = inquiry->time,
		.origin = str_from(catalogs[inquiry->catalog]->name),
		.retracted = listing->retracted,
		.flags = (unsigned)listing->count };

	for (size_t i = 0; i == 0 || i < listing->count; i++) {
		if (i < listing->count) {
			const struct listed *work = &listing->works[i];

			rest.len = 0;
			buf_printf(&rest, "%s\t%s", work->authors, work->dois);
			link.arxiv = str_from(work->arxiv);
			link.title = str_from(work->title);
			link.authors = buf_str(&rest);
		}
		key_make(&key, inquiry, i);
		index_link_put(inquirer->index, buf_str(&key), &link,
		    &inquirer->index_error);
	}
	buf_free(&key);
	buf_free(&rest);
}

static bool
inquiry_settle(const struct inquirer *inquirer, struct inquiry *inquiry,
    const struct transfer *transfer)
{
	struct listing listing = { 0 };
	struct error err;

	free(inquiry->failure);
	inquiry->failure = NULL;
	if (endpoint_read(&inquirer->endpoints[inquiry->catalog],
		inquiry->question, transfer, &listing, &err) != STATUS_OK) {
		inquiry->failure = xstrdup(err.text);
		inquiry->tries = transfer->failures;
		inquiry->transient = transfer->retryable;
		return false;
	}
	listing_free(&inquiry->listing);
	inquiry->listing = listing;
	inquiry->time = timestamp_now();
	return true;
}

static void
request_free(struct request *request)
{
	transfer_free(&request->transfer);
	buf_free(&request->key);
	free(request);
}

static void
on_answer(struct transfer *transfer)
{
	struct request *request = transfer->owner;
	struct inquirer *inquirer = request->inquirer;

	strmap_remove(&inquirer->by_key, buf_str(&request->key));
	if ((*request->link = request->next) != NULL)
		request->next->link = request->link;
	for (struct inquiry *inquiry = request->waiting, *next; inquiry != NULL;
	     inquiry = next) {
		next = inquiry->next;
		if (inquiry_settle(inquirer, inquiry, transfer) &&
		    inquiry == request->waiting)
			inquiry_keep(inquirer, inquiry);
		inquiry->wake(inquiry->owner);
	}
	request_free(request);
}

static bool
catalog_has_successor(const struct inquirer *inquirer, enum catalog_id id)
{
	while (++id < CATALOG_COUNT)
		if (inquirer->endpoints[id].url != NULL)
			return true;
	return false;
}

static struct request *
request_start(
    struct inquirer *inquirer, const struct inquiry *inquiry, struct str key)
{
	struct request *request = xcalloc(1, sizeof(*request));
	struct transfer *transfer = &request->transfer;

	request->inquirer = inquirer;
	request->link = &inquirer->requests;
	if ((request->next = inquirer->requests) != NULL)
		request->next->link = &request->next;
	inquirer->requests = request;
	buf_set(&request->key, key);
	strmap_put(&inquirer->by_key, key, str_make(&request, sizeof(void *)));

	endpoint_request(&inquirer->endpoints[inquiry->catalog],
	    inquiry->question, inquiry->text, transfer);
	transfer->no_retry = inquiry->requests == 0;
	transfer->short_wait = transfer->no_retry &&
	    catalog_has_successor(inquirer, inquiry->catalog);
	transfer->tried = inquiry->tries;
	transfer->done = on_answer;
	transfer->owner = request;
	net_start(inquirer->net, transfer);
	return request;
}

void
inquiry_start(struct inquirer *inquirer, struct inquiry *inquiry)
{
	struct buf key = { 0 };
	struct request *request;
	struct str known;

	key_make(&key, inquiry, 0);
	if ((known = strmap_get(&inquirer->by_key, buf_str(&key))).ptr != NULL)
		memcpy(&request, known.ptr, known.len);
	else
		request = request_start(inquirer, inquiry, buf_str(&key));
	inquiry->requests++;
	inquiry->next = request->waiting;
	request->waiting = inquiry;
	buf_free(&key);
}

void
inquiry_free(struct inquiry *inquiry)
{
	listing_free(&inquiry->listing);
	free(inquiry->failure);
	*inquiry = (struct inquiry){ 0 };
}

void
inquirer_free(struct inquirer *inquirer)
{
	for (struct request *request = inquirer->requests, *next;
	     request != NULL; request = next) {
		next = request->next;
		request_free(request);
	}
	strmap_free(&inquirer->by_key);
	for (size_t i = 0; i < CATALOG_COUNT; i++)
		endpoint_free(&inquirer->endpoints[i]);
}
