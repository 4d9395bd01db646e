#include "resolve/doctor.h"
#include "alias/arxiv_id.h"
#include "arxiv/oai.h"
#include "net/url.h"
#include "record/page.h"
#include "record/paths.h"

/* How far a number is to be believed. */
enum evidence {
	EVIDENCE_NONE,
	EVIDENCE_LINKED,
	EVIDENCE_GIVEN,
	EVIDENCE_COMPUTED,
	EVIDENCE_NAMED,
	EVIDENCE_PROVEN
};

struct run {
	struct probe *probe;
	const struct alias *alias; /* that answers must bind to */
	struct net *net;
	struct transfer transfer;
	struct probe_result result;
	enum evidence evidence;
	char computed[NUMBER_SIZE];
	struct buf name, id, url;
};

static void
number_offer(struct run *run, const char *number, enum evidence evidence)
{
	if (evidence > run->evidence) {
		memcpy(run->probe->number, number, NUMBER_SIZE);
		run->evidence = evidence;
	}
}

static void
answered(struct run *run, const char *verb, const char *number,
    enum evidence evidence)
{
	run->result.outcome = PROBE_ANSWERED;
	error_set(&run->result.error, STATUS_OK, "%s %s", verb, number);
	number_offer(run, number, evidence);
}

static void
paper_note(const struct paper *paper, void *arg)
{
	struct run *run = arg;
	unsigned version = run->probe->alias->version;

	number_from_digest(&paper->digest, run->computed);
	if (version == 0 || version == paper->version)
		number_offer(run, run->computed, EVIDENCE_COMPUTED);
}

static void
page_judge(struct run *run)
{
	struct str page = buf_str(&run->transfer.body);
	char number[NUMBER_SIZE];

	error_set(&run->result.error, STATUS_NOT_FOUND,
	    "the page links to no record");
	while (page_next_link(&page, number))
		if (run->result.outcome != PROBE_ANSWERED ||
		    strcmp(number, run->probe->number) == 0)
			answered(run, "links to", number, EVIDENCE_LINKED);
}

static void
document_judge(struct run *run)
{
	const struct probe *probe = run->probe;
	struct error *err = &run->result.error;
	const struct record *record;
	struct verdict verdict;
	char number[NUMBER_FULL_SIZE];

	if (document_verify(buf_str(&run->transfer.body), probe->keys, NULL,
		&verdict, err) != STATUS_OK) {
		if (verdict.only_names && verdict.names[0] != '\0')
			answered(run, "unsigned; names", verdict.names,
			    EVIDENCE_NAMED);
		return;
	}
	record = verified_record(verdict.verified);
	if (binding_check(run->alias, buf_str(&probe->lookup->via), record) ==
	    MATCH_NONE) {
		binding_error(run->alias, record, err);
	} else {
		run->result.outcome = PROBE_VERIFIED;
		error_set(err, STATUS_OK, "%s %s", level_name(record->level),
		    record_number(record, number));
		number_offer(run, number_from_digest(&record->digest, number),
		    EVIDENCE_PROVEN);
		buf_set(&run->id, record_arxiv_id(record));
	}
	verified_free(verdict.verified);
}

static void
answer_judge(struct run *run, struct str name)
{
	struct probe_result *result = &run->result;

	result->outcome = PROBE_FAILED;
	if (route_judge(result->route, result->source, &run->transfer,
		&result->error) != STATUS_OK)
		return;
	if (routes[result->route].json)
		document_judge(run);
	else if (result->route == ROUTE_PAPER_PAGE)
		page_judge(run);
	else if (oai_read_one(buf_str(&run->transfer.body), name, paper_note,
		     run, &result->error) == STATUS_OK)
		answered(run, "computed", run->computed, EVIDENCE_NONE);
}

static void
route_try(struct run *run, const struct source *source, enum route route)
{
	const struct probe *probe = run->probe;
	struct str name = buf_str(&run->name);

	if (routes[route].by_number)
		name = str_from(probe->number);
	else if (!routes[route].json)
		name = buf_str(&run->id);
	run->result = (struct probe_result){
		.source = source, .route = route, .outcome = PROBE_SKIPPED
	};
	run->url.len = 0;
	if (!path_name_is_safe(name)) {
		error_set(&run->result.error, STATUS_OK, "no %s to ask with",
		    routes[route].by_number ? "number" : "id");
	} else {
		route_request(route, source, name, &run->transfer);
		if (!net_get(run->net, &run->transfer, probe->stop))
			return;
		url_add_public(&run->url, buf_str(&run->transfer.url));
		answer_judge(run, name);
	}
	run->result.url = buf_str(&run->url);
	probe->report(&run->result, probe->arg);
}

static void
number_seed(struct run *run)
{
	const struct probe *probe = run->probe;
	const struct lookup *lookup = probe->lookup;
	char number[NUMBER_SIZE];

	run->evidence =
	    probe->number[0] != '\0' ? EVIDENCE_GIVEN : EVIDENCE_NONE;
	if (alias_is_full_number(probe->alias))
		number_offer(run, probe->alias->value, EVIDENCE_PROVEN);
	else if (lookup->cached != NULL)
		number_offer(run,
		    number_from_digest(&lookup->cached->record.digest, number),
		    EVIDENCE_PROVEN);
	else if (lookup_has_computed(lookup, probe->alias))
		number_offer(run,
		    number_from_digest(&lookup->paper.digest, number),
		    EVIDENCE_GIVEN);
}

static void
sources_try(struct run *run, const struct sources *sources, bool by_number)
{
	if (!by_number && sources->arxiv != NULL && !run->probe->stop())
		route_try(run, sources->arxiv, ROUTE_ARXIV);
	for (size_t i = 0; i < sources->named_count; i++)
		for (enum route route = 0;
		     route < ROUTE_COUNT && !run->probe->stop(); route++)
			if (routes[route].by_number == by_number &&
			    route != ROUTE_ARXIV &&
			    (route != ROUTE_PAPER_PAGE ||
				&sources->named[i] == sources->registry))
				route_try(run, &sources->named[i], route);
}

/* Each half of the routes may give what the other is asked with. */
void
probe_run(struct probe *probe, const struct sources *sources,
    const struct net_options *options)
{
	struct run run = {
		.probe = probe, .alias = probe->alias, .net = net_new(options)
	};
	bool has_number = alias_is_full_number(probe->alias);
	struct alias id;

	buf_set(&run.id, lookup_arxiv_id(probe->lookup, probe->alias));
	number_seed(&run);
	if (has_number) {
		sources_try(&run, sources, true);
		if (arxiv_id_is_normal(buf_str(&run.id))) {
			alias_set(&id, ALIAS_ARXIV, buf_str(&run.id));
			alias_path_name(run.alias = &id, &run.name);
		}
	} else {
		alias_path_name(probe->alias, &run.name);
		sources_try(&run, sources, false);
	}
	sources_try(&run, sources, !has_number);
	net_free(run.net);
	transfer_free(&run.transfer);
	buf_free(&run.name);
	buf_free(&run.id);
	buf_free(&run.url);
}
