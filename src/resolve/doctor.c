/*
 * Unlike a fetch, the doctor does not stop at the first answer.  The routes by
 * alias and those by number each may give what the others are asked with, so
 * the half that can be asked at once goes first.
 */

#include <stdlib.h>

#include "alias/arxiv_id.h"
#include "base/report.h"
#include "base/timestamp.h"
#include "net/url.h"
#include "record/verify.h"
#include "resolve/doctor.h"
#include "resolve/routes.h"

/* How far a number is to be believed. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_LINKED,
	EVIDENCE_GIVEN,
	EVIDENCE_COMPUTED,
	EVIDENCE_NAMED,
	EVIDENCE_PROVEN
};

struct examination {
	struct doctor *doctor;
	const struct alias *alias; /* that answers must bind to */
	struct sources *sources;
	bool *dead; /* for each source: it gave no answer at all */
	struct net *net;
	struct inquirer *inquirer;
	struct transfer transfer;
	struct trial trial;
	enum evidence evidence; /* for the doctor's number */
	struct buf name, id, url;
};

static void
number_offer(struct examination *e, const char *number, enum evidence evidence)
{
	if (evidence > e->evidence) {
		memcpy(e->doctor->number, number, NUMBER_SIZE);
		e->evidence = evidence;
	}
}

static void
trial_answered(struct examination *e, const char *verb, const char *number,
    enum evidence evidence)
{
	e->trial.outcome = TRIAL_ANSWERED;
	error_set(&e->trial.error, STATUS_OK, "%s %s", verb, number);
	number_offer(e, number, evidence);
}

static void
document_judge(struct examination *e)
{
	const struct doctor *doctor = e->doctor;
	struct error *err = &e->trial.error;
	const struct record *record;
	struct verdict verdict;
	char number[NUMBER_FULL_SIZE];

	if (document_verify(buf_str(&e->transfer.body), doctor->keys, NULL,
		&verdict, err) != STATUS_OK) {
		if (verdict.only_names && verdict.names[0] != '\0')
			trial_answered(e, "unsigned; names", verdict.names,
			    EVIDENCE_NAMED);
		return;
	}
	record = verified_record(verdict.verified);
	if (binding_check(e->alias, buf_str(&doctor->lookup->via), record) ==
	    MATCH_NONE) {
		binding_error(e->alias, record, err);
	} else {
		e->trial.outcome = TRIAL_VERIFIED;
		error_set(err, STATUS_OK, "%s %s", level_name(record->level),
		    record_number(record, number));
		number_offer(e, number_from_digest(&record->digest, number),
		    EVIDENCE_PROVEN);
		buf_set(&e->id, record_arxiv_id(record));
	}
	verified_free(verdict.verified);
}

static void
leads_judge(struct examination *e, const struct route_answer *answer)
{
	const struct lookup computed = { .indexed = true,
		.paper = answer->paper };
	char number[NUMBER_SIZE];

	if (answer->id.len > 0) {
		if (e->id.len == 0)
			buf_set(&e->id, answer->id);
		e->trial.outcome = TRIAL_ANSWERED;
		error_set(&e->trial.error, STATUS_OK, "names arXiv:%.*s",
		    STR_ARG(answer->id));
	}
	for (size_t i = 0; i < answer->number_count; i++)
		if (i == 0 ||
		    strcmp(answer->numbers[i], e->doctor->number) == 0)
			trial_answered(
			    e, "links to", answer->numbers[i], EVIDENCE_LINKED);
	if (answer->has_paper)
		trial_answered(e, "computed",
		    number_from_digest(&answer->paper.digest, number),
		    lookup_has_computed(&computed, e->doctor->alias)
			? EVIDENCE_COMPUTED
			: EVIDENCE_NONE);
}

static struct str
route_name(const struct examination *e, const struct route *route)
{
	if (route->key == BY_NUMBER)
		return str_from(e->doctor->number);
	if (route->key == BY_PAGE && e->alias->kind == ALIAS_NUMBER)
		return str_head(alias_value(e->alias), NUMBER_SHORTEST);
	return buf_str(route->key == BY_ALIAS ? &e->name : &e->id);
}

static void
route_ask(struct examination *e, const struct route *route,
    const struct source *source, struct str name)
{
	struct transfer *t = &e->transfer;
	struct route_answer answer = { 0 };

	route_request(route, source, name, t);
	if (!net_get(e->net, t))
		return;
	url_add_public(&e->url, buf_str(&t->url));
	e->trial.outcome = TRIAL_FAILED;
	e->dead[source - e->sources->named] = t->outcome == TRANSFER_FAILED &&
	    !url_is_file(source->base) &&
	    (t->code == 0 || net_is_down(e->net, source->base, source->policy));
	if (route_read(route, source, name, t, &answer, &e->trial.error) !=
	    STATUS_OK)
		e->dead[source - e->sources->named] |=
		    url_is_file(source->base) &&
		    t->outcome == TRANSFER_REFUSED &&
		    e->trial.error.status == STATUS_NETWORK;
	else if (answer.is_document)
		document_judge(e);
	else
		leads_judge(e, &answer);
	buf_free(&answer.bytes);
}

static void
route_try(struct examination *e, const struct route *route,
    const struct source *source)
{
	struct str name = route_name(e, route);

	if (source == NULL || !(route->served_by & source->kind) ||
	    e->dead[source - e->sources->named] || stop_requested())
		return;
	e->trial = (struct trial){ .base = source->base,
		.source = source->kind == SOURCE_MIRROR ? "mirror"
		    : source->kind == SOURCE_REGISTRY   ? "registry"
							: "arxiv",
		.route = route->name,
		.confirmed = route->confirmed,
		.by_number = route->key == BY_NUMBER,
		.outcome = TRIAL_SKIPPED };
	e->url.len = 0;
	if (route_can_ask(source, name))
		route_ask(e, route, source, name);
	else
		error_set(&e->trial.error, STATUS_OK, "no %s to ask with",
		    route->key == BY_NUMBER ? "number" : "id");
	e->trial.url = buf_str(&e->url);
	if (!stop_requested())
		e->doctor->report(&e->trial, e->doctor->arg);
}

static void
number_routes_try(struct examination *e)
{
	for (size_t i = 0; i < e->sources->named_count; i++)
		for (size_t r = 0; routes_by_number[r] != NULL; r++)
			route_try(
			    e, routes_by_number[r], &e->sources->named[i]);
}

static void
alias_routes_try(struct examination *e)
{
	bool has_id = e->id.len > 0;

	if (has_id)
		route_try(e, &routes[ROUTE_ARXIV], e->sources->arxiv);
	for (size_t i = 0; i < e->sources->named_count; i++) {
		for (size_t r = 0; routes_by_alias[r] != NULL; r++)
			route_try(e, routes_by_alias[r], &e->sources->named[i]);
		route_try(e, &routes[ROUTE_PAPER_PAGE], &e->sources->named[i]);
	}
	if (!has_id)
		route_try(e, &routes[ROUTE_ARXIV], e->sources->arxiv);
}

static void
catalog_try(struct examination *e, enum catalog_id id, struct str url)
{
	int64_t started = monotonic_now();

	e->url.len = 0;
	url_add_public(&e->url, url);
	e->trial = (struct trial){ .source = catalogs[id]->name,
		.base = url,
		.route = "catalog",
		.confirmed = true,
		.is_catalog = true,
		.url = buf_str(&e->url),
		.outcome = TRIAL_FAILED };
	if (inquirer_try(e->inquirer, id, &e->trial.error) == STATUS_OK) {
		e->trial.outcome = TRIAL_ANSWERED;
		error_append(&e->trial.error, "; %.1f s",
		    (double)(monotonic_now() - started) / SECOND);
	}
	if (!stop_requested())
		e->doctor->report(&e->trial, e->doctor->arg);
}

static void
number_seed(struct examination *e)
{
	const struct doctor *doctor = e->doctor;
	const struct lookup *lookup = doctor->lookup;
	char number[NUMBER_SIZE];

	e->evidence =
	    doctor->number[0] != '\0' ? EVIDENCE_GIVEN : EVIDENCE_NONE;
	if (alias_is_full_number(doctor->alias))
		number_offer(e, doctor->alias->value, EVIDENCE_PROVEN);
	else if (lookup->cached != NULL)
		number_offer(e,
		    number_from_digest(&lookup->cached->record.digest, number),
		    EVIDENCE_PROVEN);
	else if (lookup_has_computed(lookup, doctor->alias))
		number_offer(e,
		    number_from_digest(&lookup->paper.digest, number),
		    EVIDENCE_GIVEN);
}

bool
doctor_run(struct doctor *doctor)
{
	struct examination e = { .doctor = doctor,
		.alias = doctor->alias,
		.sources = sources_new(&doctor->options->sources),
		.net = net_new(&doctor->options->net) };
	const struct catalog_options *catalog_options =
	    &doctor->options->catalogs;
	size_t count = e.sources->named_count;
	struct alias id;

	/* arXiv lies just after the named sources. */
	e.dead = xcalloc(count + 1, sizeof(*e.dead));
	buf_set(&e.id, lookup_arxiv_id(doctor->lookup, doctor->alias));
	number_seed(&e);
	if (alias_is_full_number(doctor->alias)) {
		number_routes_try(&e);
		if (arxiv_id_is_normal(buf_str(&e.id))) {
			alias_set(&id, ALIAS_ARXIV, buf_str(&e.id));
			alias_path_name(e.alias = &id, &e.name);
		}
		alias_routes_try(&e);
	} else {
		alias_path_name(doctor->alias, &e.name);
		alias_routes_try(&e);
		number_routes_try(&e);
	}
	e.inquirer = inquirer_new(
	    catalog_options, NULL, e.net, &e.sources->arxiv_pace, -1);
	for (enum catalog_id i = 0; i < CATALOG_COUNT && !stop_requested(); i++)
		if (catalog_options->urls[i] != NULL)
			catalog_try(&e, i, str_from(catalog_options->urls[i]));
	net_free(e.net);
	inquirer_free(e.inquirer);
	sources_free(e.sources);
	transfer_free(&e.transfer);
	buf_free(&e.name);
	buf_free(&e.id);
	buf_free(&e.url);
	free(e.dead);
	return count > 0;
}
