/*
 * pith doctor: tries every route of every source with one alias, and then every
 * catalog.  It prints each trial as it ends, says what to change, and stores
 * nothing.  Unlike a fetch, it does not stop at the first answer.
 */

#include <stdlib.h>

#include "alias/alias.h"
#include "base/error.h"
#include "base/timestamp.h"
#include "cli/card.h"
#include "cli/command.h"
#include "net/url.h"
#include "record/verify.h"
#include "resolve/sources.h"

/* A paper that the registry is known to have. */
#define SAMPLE_ID "2502.04063"
#define SAMPLE_NUMBER "S7LOMCDFFAOHA62OLKBMD5VKGG"

enum trial_outcome {
	TRIAL_VERIFIED,
	TRIAL_ANSWERED, /* with a number or an id, which is only a candidate */
	TRIAL_FAILED,   /* the error's status says how */
	TRIAL_SKIPPED
};

/* One request, to a source or to a catalog. */
struct trial {
	const char *source; /* its kind, or a catalog's name */
	struct str base;
	const char *route;
	bool confirmed, by_number, is_catalog;
	struct str url; /* empty if skipped */
	enum trial_outcome outcome;
	struct error error; /* its text describes any outcome */
};

/* How far a number is to be believed, from least to most. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_LINKED,   /* a page links to it */
	EVIDENCE_GIVEN,    /* the index has it, or it is the sample's */
	EVIDENCE_COMPUTED, /* from what arXiv has just said */
	EVIDENCE_NAMED,    /* in an unsigned answer for the alias */
	EVIDENCE_PROVEN
};

struct examination {
	const struct call *call;
	const struct alias *given;
	const struct alias *alias; /* that answers must bind to */
	struct lookup lookup;      /* of the given one */
	struct sources *sources;
	bool *dead; /* for each source: it gave no answer at all */
	struct net *net;
	struct transfer transfer;
	struct trial trial;
	struct buf url;

	/* What the routes are asked with, as far as that is known yet. */
	struct buf name, id;
	char number[NUMBER_SIZE];
	enum evidence evidence;

	/* What the trials so far have shown. */
	const char *last_base;
	bool verified, finds_numbers, lacks_number, catalog_failed;
	enum status worst; /* among the sources */
};

/* Reporting. */

static const char *
outcome_name(const struct trial *trial)
{
	static const char *const names[] = { [TRIAL_VERIFIED] = "verified",
		[TRIAL_ANSWERED] = "answered",
		[TRIAL_SKIPPED] = "skipped" };

	return trial->outcome == TRIAL_FAILED ? status_name(trial->error.status)
					      : names[trial->outcome];
}

static bool
trial_succeeded(const struct trial *trial)
{
	return trial->outcome == TRIAL_VERIFIED ||
	    trial->outcome == TRIAL_ANSWERED;
}

static void
trial_print_json(const struct trial *trial)
{
	struct json_writer *json = row_begin();

	json_put_cstr(json, "source", trial->source);
	json_put_cstr(json, "route", trial->route);
	json_put_bool(json, "confirmed", trial->confirmed);
	json_put_cstr(json, "outcome", outcome_name(trial));
	json_put_str(json, "url", trial->url.len > 0 ? trial->url : STR_NONE);
	json_put_cstr(json, "detail", trial->error.text);
	row_close();
}

static void
trial_print(struct examination *e, const struct trial *trial)
{
	struct buf base = { 0 };

	url_add_public(&base, trial->base);
	if (trial->base.ptr != e->last_base) {
		output_style(STYLE_BOLD);
		output_printf("%s %s", trial->source, buf_cstr(&base));
		output_style(STYLE_PLAIN);
		card_end();
	}
	e->last_base = trial->base.ptr;
	output_style(trial_succeeded(trial)              ? STYLE_GOOD
		: trial->error.status > STATUS_NOT_FOUND ? STYLE_BAD
							 : STYLE_DIM);
	buf_printf(&out, "  %-14s", outcome_name(trial));
	output_style(STYLE_PLAIN);
	output_printf("%s", trial->route);
	if (!trial->is_catalog)
		output_printf(
		    " (%s route)", trial->confirmed ? "confirmed" : "inferred");
	if (trial->url.len > base.len)
		output_printf(" %.*s", STR_ARG(str_skip(trial->url, base.len)));
	buf_printf(&out, "\n  %-14s", "");
	output_printf("%s", trial->error.text);
	card_end();
	buf_free(&base);
}

static void
trial_report(struct examination *e)
{
	const struct trial *trial = &e->trial;
	enum status status = trial->error.status;

	if (stop_requested())
		return;
	if (trial->is_catalog) {
		e->catalog_failed |= status > STATUS_NOT_FOUND;
	} else {
		e->verified |= trial->outcome == TRIAL_VERIFIED;
		e->finds_numbers |= trial_succeeded(trial) && !trial->by_number;
		e->lacks_number |=
		    trial->outcome == TRIAL_SKIPPED && trial->by_number;
		if (failure_outranks(status, e->worst))
			e->worst = status;
	}
	if (e->call->settings->json)
		trial_print_json(trial);
	else
		trial_print(e, trial);
	output_flush();
}

/* Trying. */

static void
number_offer(struct examination *e, const char *number, enum evidence evidence)
{
	if (evidence > e->evidence) {
		memcpy(e->number, number, NUMBER_SIZE);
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
	struct error *err = &e->trial.error;
	const struct record *record;
	struct verdict verdict;
	char number[NUMBER_FULL_SIZE];

	if (document_verify(buf_str(&e->transfer.body),
		&e->call->settings->keys, NULL, &verdict, err) != STATUS_OK) {
		if (verdict.only_names && verdict.names[0] != '\0')
			trial_answered(e, "unsigned; names", verdict.names,
			    EVIDENCE_NAMED);
		return;
	}
	record = verified_record(verdict.verified);
	if (binding_check(e->alias, buf_str(&e->lookup.via), record) ==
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
	if (answer->short_number[0] != '\0') {
		e->trial.outcome = TRIAL_ANSWERED;
		error_set(&e->trial.error, STATUS_OK, "names pith:%s",
		    answer->short_number);
	}
	for (size_t i = 0; i < answer->number_count; i++)
		if (i == 0 || strcmp(answer->numbers[i], e->number) == 0)
			trial_answered(
			    e, "links to", answer->numbers[i], EVIDENCE_LINKED);
	if (answer->has_paper)
		trial_answered(e, "computed",
		    number_from_digest(&answer->paper.digest, number),
		    lookup_has_computed(&computed, e->given) ? EVIDENCE_COMPUTED
							     : EVIDENCE_NONE);
}

static struct str
route_name(const struct examination *e, const struct route *route)
{
	if (route->key == BY_NUMBER)
		return str_from(e->number);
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
	trial_report(e);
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
catalog_try(struct examination *e, struct inquirer *inquirer,
    enum catalog_id id, struct str url)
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
	if (inquirer_try(inquirer, id, &e->trial.error) == STATUS_OK) {
		e->trial.outcome = TRIAL_ANSWERED;
		error_append(&e->trial.error, "; %.1f s",
		    (double)(monotonic_now() - started) / SECOND);
	}
	trial_report(e);
}

/* Starts from the best number that is known without asking anyone. */
static void
number_seed(struct examination *e)
{
	const struct lookup *lookup = &e->lookup;
	bool computed = lookup_has_computed(lookup, e->given);
	char number[NUMBER_SIZE];

	if (e->call->count == 0)
		number_offer(e, SAMPLE_NUMBER, EVIDENCE_GIVEN);
	if (alias_is_full_number(e->given))
		number_offer(e, e->given->value, EVIDENCE_PROVEN);
	else if (lookup->cached != NULL)
		number_offer(e,
		    number_from_digest(&lookup->cached->record.digest, number),
		    EVIDENCE_PROVEN);
	else if (computed)
		number_offer(e,
		    number_from_digest(&lookup->paper.digest, number),
		    EVIDENCE_GIVEN);
	/* With an index, the number that it computes is a route too. */
	e->finds_numbers = computed && index_is_loaded(e->call->store->index);
}

/*
 * The routes by alias and those by number may each give what the others are
 * asked with, so the half that can be asked at once goes first.
 */
static void
sources_try(struct examination *e)
{
	struct alias id;

	buf_set(&e->id, lookup_arxiv_id(&e->lookup, e->given));
	number_seed(e);
	if (!alias_is_full_number(e->given)) {
		alias_path_name(e->given, &e->name);
		alias_routes_try(e);
		number_routes_try(e);
		return;
	}
	number_routes_try(e);
	if (arxiv_id_is_normal(buf_str(&e->id))) {
		alias_set(&id, ALIAS_ARXIV, buf_str(&e->id));
		alias_path_name(e->alias = &id, &e->name);
	}
	alias_routes_try(e);
	e->alias = e->given;
}

/* Advising. */

/* Appends the ways of finding a number that are not in use yet. */
static void
ways_add(struct buf *to, const struct call *call)
{
	buf_add_cstr(to, "give full numbers");
	if (call->settings->resolver.sources.arxiv == NULL)
		buf_add_cstr(to, ", or turn --arxiv on");
	if (!index_is_loaded(call->store->index))
		buf_add_cstr(to, ", or run 'pith index'");
	buf_add_byte(to, '.');
}

static void
advice_add(struct buf *to, const struct examination *e)
{
	if (e->sources->named_count == 0) {
		buf_printf(to, "No source can be asked: %s.",
		    e->call->settings->resolver.sources.offline
			? "leave out --offline, or add a file:// --mirror"
			: "set --registry or --mirror");
	} else if (e->verified && e->finds_numbers) {
		buf_printf(to, "Aliases resolve from here%s",
		    e->catalog_failed ? "." : "; nothing needs to change.");
	} else if (e->verified) {
		buf_add_cstr(to,
		    "Full numbers resolve, but no route leads to one from an alias: ");
		ways_add(to, e->call);
	} else if (e->worst == STATUS_REJECTED) {
		buf_add_cstr(to,
		    "Documents arrive, but none verifies: see the reasons above, and try another --mirror.");
	} else if (e->worst == STATUS_NETWORK) {
		buf_add_cstr(to,
		    "No source could be asked: check the network, any proxy, --registry and --cacert, or add a --mirror.");
	} else if (e->lacks_number) {
		buf_add_cstr(to, "Its number could not be found: ");
		ways_add(to, e->call);
	} else {
		buf_add_cstr(to,
		    "No source has this paper: try 'pith doctor' with a full number that exists, or check --registry.");
	}
	if (e->catalog_failed)
		buf_add_cstr(to,
		    " A catalog failed, so some titles and publishers' DOIs may not resolve: try later, or turn it off.");
}

static void
examine(struct examination *e)
{
	const struct resolver_options *setup = &e->call->settings->resolver;
	struct inquirer *inquirer;
	struct buf advice = { 0 };

	e->sources = sources_new(&setup->sources);
	e->net = net_new(&setup->net);
	/* arXiv lies just after the named sources. */
	e->dead = xcalloc(e->sources->named_count + 1, sizeof(*e->dead));
	inquirer = inquirer_new(&setup->catalogs, e->call->store->index, e->net,
	    &e->sources->arxiv_pace, -1);
	sources_try(e);
	for (enum catalog_id i = 0; i < CATALOG_COUNT && !stop_requested(); i++)
		if (setup->catalogs.urls[i] != NULL)
			catalog_try(
			    e, inquirer, i, str_from(setup->catalogs.urls[i]));
	advice_add(&advice, e);
	if (e->call->settings->json)
		note("%s", buf_cstr(&advice));
	else if (!stop_requested())
		buf_printf(&out, "\n%s\n", buf_cstr(&advice));
	buf_free(&advice);
	net_free(e->net);
	inquirer_free(inquirer);
	sources_free(e->sources);
	free(e->dead);
}

static int
run(const struct call *call)
{
	const char *text = call->count > 0 ? call->args[0] : SAMPLE_ID;
	struct alias alias;
	struct examination e = { .call = call,
		.given = &alias,
		.alias = &alias,
		.worst = STATUS_NOT_FOUND };
	struct error err;

	if (alias_parse(str_from(text), &alias, &err) != STATUS_OK) {
		error_prefix(&err, "%s", text);
		return say_error(&err);
	}
	if (lookup_run(&e.lookup, call->store, &alias, &err) >
	    STATUS_NOT_CACHED)
		say("warning: %s", err.text);
	examine(&e);
	lookup_free(&e.lookup);
	transfer_free(&e.transfer);
	buf_free(&e.name);
	buf_free(&e.id);
	buf_free(&e.url);
	return e.verified ? 0 : status_exit_code(e.worst);
}

const struct command command_doctor = {
	.name = "doctor",
	.arguments = "[ALIAS]",
	.summary = "try each source, route and catalog, and say what to change",
	.examples = "doctor\ndoctor 2301.13062",
	.most = 1,
	.run = run,
};
