#include "cli/card.h"
#include "cli/command.h"
#include "net/url.h"
#include "resolve/doctor.h"

/* A paper that the registry is known to hold. */
#define SAMPLE_ID "2502.04063"
#define SAMPLE_NUMBER "S7LOMCDFFAOHA62OLKBMD5VKGG"

struct doctor {
	bool json;
	const struct source *last;
	bool verified, finds_numbers, lacks_number;
	enum status worst;
};

static const char *const source_names[] = { [SOURCE_MIRROR] = "mirror",
	[SOURCE_REGISTRY] = "registry",
	[SOURCE_ARXIV] = "arxiv" };

static const char *
outcome_name(const struct probe_result *result)
{
	static const char *const names[] = { [PROBE_VERIFIED] = "verified",
		[PROBE_ANSWERED] = "answered",
		[PROBE_SKIPPED] = "skipped" };

	return result->outcome == PROBE_FAILED
	    ? status_name(result->error.status)
	    : names[result->outcome];
}

static void
result_print_json(const struct probe_result *result)
{
	buf_printf(&out,
	    "{\"source\":\"%s\",\"route\":\"%s\",\"confirmed\":%s,\"outcome\":"
	    "\"%s\"",
	    source_names[result->source->kind], routes[result->route].name,
	    routes[result->route].confirmed ? "true" : "false",
	    outcome_name(result));
	row_add("url", result->url.len > 0 ? result->url : STR_NONE);
	row_add("detail", str_from(result->error.text));
	row_close();
}

static void
result_print(struct doctor *doctor, const struct probe_result *result)
{
	const struct route_info *route = &routes[result->route];
	struct buf base = { 0 };

	url_add_public(&base, result->source->base);
	if (result->source != doctor->last) {
		output_style(STYLE_BOLD);
		output_printf("%s %s", source_names[result->source->kind],
		    buf_cstr(&base));
		output_style(STYLE_PLAIN);
		card_end();
	}
	doctor->last = result->source;
	output_style(result->outcome <= PROBE_ANSWERED    ? STYLE_GOOD
		: result->error.status > STATUS_NOT_FOUND ? STYLE_BAD
							  : STYLE_DIM);
	buf_printf(&out, "  %-14s", outcome_name(result));
	output_style(STYLE_PLAIN);
	output_printf("%s (%s)", route->name,
	    route->confirmed ? "confirmed route" : "inferred route");
	if (result->url.len > base.len)
		output_printf(
		    " %.*s", STR_ARG(str_skip(result->url, base.len)));
	buf_printf(&out, "\n  %-14s", "");
	output_printf("%s", result->error.text);
	card_end();
	buf_free(&base);
}

static void
result_note(const struct probe_result *result, void *arg)
{
	struct doctor *doctor = arg;

	doctor->verified |= result->outcome == PROBE_VERIFIED;
	doctor->finds_numbers |= result->outcome <= PROBE_ANSWERED &&
	    !routes[result->route].by_number;
	doctor->lacks_number |=
	    result->outcome == PROBE_SKIPPED && routes[result->route].by_number;
	if (doctor->worst != STATUS_REJECTED)
		doctor->worst = result->error.status == STATUS_REJECTED
		    ? STATUS_REJECTED
		    : status_worse(doctor->worst, result->error.status);
	if (doctor->json)
		result_print_json(result);
	else
		result_print(doctor, result);
	output_flush();
}

static const char *
advice(const struct doctor *doctor, const struct sources *sources)
{
	if (sources->named_count == 0)
		return "No source can be asked: leave out --offline, or set "
		       "--registry or --mirror.";
	if (doctor->verified && doctor->finds_numbers)
		return "Aliases resolve from here; nothing needs to change.";
	if (doctor->verified)
		return "Full numbers resolve, but no route leads to one from "
		       "an alias: turn --arxiv on, or run 'pith index'.";
	if (doctor->worst == STATUS_REJECTED)
		return "Documents arrive, but none verifies: see the reasons "
		       "above, and try another --mirror.";
	if (doctor->worst == STATUS_NETWORK)
		return "No source could be asked: check the network, any "
		       "proxy, --registry and --cacert, or add a --mirror.";
	if (doctor->lacks_number)
		return "Its number could not be found: turn --arxiv on, run "
		       "'pith index', or give a full number.";
	return "No source has this paper: try 'pith doctor' with a full number "
	       "that exists, or check --registry.";
}

static int
examine(const struct call *call, const struct alias *alias,
    const struct lookup *lookup)
{
	struct sources *sources =
	    sources_new(&call->settings->resolver.sources);
	struct doctor doctor = { .json = call->settings->json,
		.worst = STATUS_NOT_FOUND };
	struct probe probe = { alias, lookup, &call->settings->keys, "",
		result_note, interrupted, &doctor };

	if (call->count == 0)
		memcpy(probe.number, SAMPLE_NUMBER, NUMBER_SIZE);
	probe_run(&probe, sources, &call->settings->resolver.net);
	if (doctor.json)
		note("%s", advice(&doctor, sources));
	else if (!interrupted())
		buf_printf(&out, "\n%s\n", advice(&doctor, sources));
	sources_free(sources);
	return doctor.verified ? 0 : status_exit_code(doctor.worst);
}

static int
run(const struct call *call)
{
	const char *text = call->count > 0 ? call->args[0] : SAMPLE_ID;
	struct lookup lookup = { 0 };
	struct alias alias;
	struct error err;
	int exit_code;

	if (alias_parse(str_from(text), &alias, &err) != STATUS_OK) {
		error_prefix(&err, "%s", text);
		return say_error(&err);
	}
	if (lookup_run(&lookup, call->store, &alias, &err) > STATUS_NOT_CACHED)
		say_warning(err.text);
	exit_code = examine(call, &alias, &lookup);
	lookup_free(&lookup);
	return exit_code;
}

const struct command command_doctor = {
	.name = "doctor",
	.arguments = "[ALIAS]",
	.summary = "try each source and route, and say what to change",
	.examples = "doctor\ndoctor 2301.13062",
	.most = 1,
	.run = run,
};
