/* Resolves the items of pack and export from the cache alone. */
#include <stdlib.h>

#include "cli/chosen.h"
#include "cli/output.h"
#include "cli/row.h"

#define SORT_BYTES (2 * MIB)

struct choice {
	struct sorter *digests;
	bool json;
	uint64_t count;
	struct error error;
};

void
chosen_resolve(struct batch *batch, const struct call *call)
{
	struct resolver_options *resolver = &call->settings->resolver;
	struct call items = *call;

	items.args++;
	items.count--;
	resolver->sources.offline = true;
	resolver->sources.mirror_count = 0;
	resolver->max_age = -1;
	resolver->advice = "; get it with 'pith fetch' first";
	batch_run(batch, &items);
}

static void
result_choose(const struct result *result, void *arg)
{
	struct choice *choice = arg;
	struct row row = row_from_result(result);

	if (result_report(result) && choice->error.status == STATUS_OK) {
		choice->count++;
		choice->error.status = sorter_add(choice->digests,
		    digest_str(&row.record->digest), STR(""), &choice->error);
	}
	if (choice->json)
		row_print(&row);
}

void
chosen_free(struct selection *selection)
{
	if (selection->named != NULL)
		sorter_free(selection->named);
}

bool
chosen_select(struct selection *selection, enum inputs_kind kind,
    const struct call *call, enum status *worst)
{
	struct choice choice = { .json = call->settings->json };
	struct batch batch = {
		.kind = kind, .visit = result_choose, .arg = &choice
	};
	const char *dir = getenv("TMPDIR");

	*selection = (struct selection){ .cache = call->store->cache };
	*worst = STATUS_OK;
	if (call->count == 1)
		return true;
	selection->named = choice.digests = sorter_new(
	    dir != NULL && dir[0] != '\0' ? dir : "/tmp", SORT_BYTES);
	chosen_resolve(&batch, call);
	*worst = status_worse(batch.worst, choice.error.status);
	if (choice.error.status != STATUS_OK) {
		say_error(&choice.error);
	} else if (choice.count == 0 && !interrupted()) {
		say("%s: not written, as the arguments name no cached record",
		    call->args[0]);
		*worst = status_worse(*worst, STATUS_NOT_CACHED);
	}
	return choice.count > 0 && *worst != STATUS_STORAGE && !interrupted();
}
