/* Runs the steps of identify.h for a request, in its task. */

#include "resolve/identify.h"
#include "resolve/private.h"

bool
identify_is_needed(
    const struct result *result, const struct resolver_options *options)
{
	(void)options;
	return result->error.status == STATUS_NOT_CACHED &&
	    !result->lookup.indexed;
}

void
identify_forget(struct request *request)
{
	identify_free(request->identify);
	request->identify = NULL;
	request->result.identity = (struct identity){ 0 };
}

static void
on_woken(void *arg)
{
	task_wake_all(&((struct request *)arg)->catalog_awaited);
}

/* The next step that is no wait. */
static enum identify_step
step_await(struct request *request)
{
	enum identify_step step;

	while ((step = identify_next(request->identify)) == IDENTIFY_WAIT)
		if (!task_wait(&request->catalog_awaited, TASK_FOREVER))
			return IDENTIFY_END;
	return step;
}

/* Returns whether that settles it. */
static bool
doi_get(struct request *request, unsigned flags, struct error *failure)
{
	struct result *result = &request->result;
	enum status status =
	    request_get(request, &result->reference.alias, flags);

	if (status == STATUS_OK)
		identify_forget(request);
	if (status == STATUS_OK || status == STATUS_STORAGE)
		return true;
	if (!request->cut_short && failure_outranks(status, failure->status))
		*failure = result->error;
	request_clear(request);
	return false;
}

static bool
candidate_get(struct request *request, struct error *failure)
{
	struct result *result = &request->result;
	struct lookup *lookup = &result->lookup;
	struct alias id;
	bool ok, accepted;

	alias_set(&id, ALIAS_ARXIV, result->identity.arxiv);
	ok = request_get(request, &id, 0) == STATUS_OK;
	if (ok && result->origin.len > 0)
		identifier_add(
		    request_identifier(request), &lookup->cached->record);
	accepted = identify_accept(request->identify,
	    ok ? &lookup->cached->record : NULL,
	    lookup->indexed ? &lookup->paper : NULL);
	if (!ok)
		error_prefix(&result->error, "it %s arXiv:%s",
		    accepted ? "is" : "may be", id.value);
	if (accepted) {
		lookup->match = result->identity.match;
		return true;
	}
	if (result->error.status > STATUS_NOT_FOUND &&
	    failure_outranks(result->error.status, failure->status))
		*failure = result->error;
	request_clear(request);
	return false;
}

/* An outage is never a miss, so a fetch's failure outranks the identifier's. */
static void
failure_explain(struct request *request, const struct error *failure)
{
	struct result *result = &request->result;
	enum status status =
	    identify_failure(request->identify, &result->error);

	if (failure->status > STATUS_NOT_FOUND ||
	    (failure->status >= status && status == STATUS_NOT_CACHED &&
		result->identity.doi_title.ptr == NULL))
		result->error = *failure;
	else if (status <= STATUS_NOT_FOUND &&
	    result->reference.kind == REFERENCE_NO_IDENTIFIER)
		error_set(&result->error, result->reference.error.status,
		    "%s, and no paper was found by its title",
		    result->reference.error.text);
	else
		result->error.status = status_worse(status, failure->status);
}

void
identify_paper(struct identifier *identifier, struct request *request)
{
	struct result *result = &request->result;
	struct error failure = { STATUS_OK, "" };
	enum identify_step step;
	bool doi_owed = false;

	request->identify = identify_begin(identifier, &result->reference,
	    &result->identity, on_woken, request);
	while ((step = step_await(request)) != IDENTIFY_END) {
		if (step == IDENTIFY_CANDIDATE) {
			if (candidate_get(request, &failure))
				return;
			continue;
		}
		if (doi_get(request,
			identify_can_ask(request->identify, QUESTION_DOI)
			    ? GET_BRIEFLY
			    : 0,
			&failure))
			return;
		doi_owed = request->cut_short;
	}
	if (!doi_owed || !doi_get(request, 0, &failure))
		failure_explain(request, &failure);
}

void
identify_check(struct identifier *identifier, struct request *request)
{
	struct result *result = &request->result;

	request->identify = identify_review(identifier, &result->reference,
	    result->error.status == STATUS_OK ? &result->lookup.cached->record
					      : NULL,
	    &result->identity, on_woken, request);
	step_await(request);
}
