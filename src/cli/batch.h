/* Runs a command's inputs through the resolver, be they one or a million. */

#ifndef PITH_CLI_BATCH_H
#define PITH_CLI_BATCH_H

#include "cli/command.h"
#include "cli/inputs.h"

struct batch {
	enum inputs_kind kind;
	bool progress; /* draw a bar, on a terminal */
	void (*visit)(const struct result *result, void *arg);
	/*
	 * If set, an entry's further identifiers are looked up too, and come
	 * here just before it.  Their input is the name of their field.
	 */
	void (*visit_other)(const struct result *result, void *arg);
	/* If set, it is called when all is answered and input is awaited. */
	void (*idle)(void *arg);
	void *arg;

	/* Set by the run. */
	uint64_t count;
	enum status worst;
	bool complete; /* every input was read, and answered */
};

void batch_run(struct batch *batch, const struct call *call);

/*
 * Runs the arguments after the first, asking only the cache.  advice follows
 * "not in the cache".
 */
void batch_run_cached(
    struct batch *batch, const struct call *call, const char *advice);

/* Appends "FILE:LINE: " if it was read from one. */
void result_add_place(const struct result *result, struct buf *to);

/*
 * Says on standard error why a result failed, or what is doubtful in it.
 * Returns whether it is ok.
 */
bool result_report(const struct result *result);

#endif
