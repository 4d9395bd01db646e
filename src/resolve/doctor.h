/*
 * The doctor tries every route of every source with one alias, and keeps
 * nothing.
 */

#ifndef PITH_RESOLVE_DOCTOR_H
#define PITH_RESOLVE_DOCTOR_H

#include "resolve/resolver.h"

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

struct doctor {
	const struct resolver_options *options;
	const struct alias *alias;
	const struct lookup *lookup; /* of alias */
	const struct keyring *keys;
	char number[NUMBER_SIZE]; /* to use if nobody gives one; may be empty */
	void (*report)(const struct trial *trial, void *arg);
	void *arg;
};

/* Returns whether there was a mirror or a registry to ask. */
bool doctor_run(struct doctor *doctor);

#endif
