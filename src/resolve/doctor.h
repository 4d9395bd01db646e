/* Tries every route of every source with one alias.  Stores nothing. */

#ifndef PITH_RESOLVE_DOCTOR_H
#define PITH_RESOLVE_DOCTOR_H

#include "resolve/lookup.h"
#include "resolve/sources.h"

enum probe_outcome {
	PROBE_VERIFIED,
	PROBE_ANSWERED, /* it gave a number, which is only a candidate */
	PROBE_FAILED,   /* the error's status says how */
	PROBE_SKIPPED
};

struct probe_result {
	const struct source *source;
	enum route route;
	struct str url; /* empty if skipped */
	enum probe_outcome outcome;
	struct error error; /* its text describes any outcome */
};

struct probe {
	const struct alias *alias;
	const struct lookup *lookup; /* of alias */
	const struct keyring *keys;
	char number[NUMBER_SIZE]; /* to use if nobody gives one; may be empty */
	void (*report)(const struct probe_result *result, void *arg);
	bool (*stop)(void);
	void *arg;
};

void probe_run(struct probe *probe, const struct sources *sources,
    const struct net_options *options);

#endif
