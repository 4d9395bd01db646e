/* The table of commands, and the messages for calling one wrongly. */
#include "cli/command.h"
#include "cli/output.h"
#include "cli/suggest.h"

const struct command *const commands[] = {
	&command_resolve,
	&command_fetch,
	&command_show,
	&command_cite,
	&command_check,
	&command_search,
	&command_list,
	&command_verify,
	&command_import,
	&command_pack,
	&command_export,
	&command_sync,
	&command_index,
	&command_cache,
	&command_keys,
	&command_doctor,
	NULL,
};

const struct command *
command_find(const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = str_from(name) };
	struct alias alias;

	for (const struct command *const *command = commands; *command != NULL;
	     command++)
		if (strcmp((*command)->name, name) == 0)
			return *command;
	for (const struct command *const *command = commands; *command != NULL;
	     command++)
		suggestion_offer(&suggestion, (*command)->name);
	if (suggestion.best != NULL)
		error_set(err, STATUS_INVALID,
		    "unknown command '%.60s'; did you mean 'pith %s'?", name,
		    suggestion.best);
	else if (alias_parse(suggestion.typed, &alias, err) == STATUS_OK &&
	    (alias.kind != ALIAS_NUMBER || alias.len > 8 || alias.labelled))
		error_set(err, STATUS_INVALID,
		    "a command comes first; did you mean 'pith resolve %s'?",
		    name);
	else
		error_set(err, STATUS_INVALID,
		    "unknown command '%.60s'; 'pith --help' lists them", name);
	return NULL;
}

int
command_misused(const struct command *command, const char *problem)
{
	say("%s; usage: pith %s%s%s", problem, command->name,
	    command->arguments[0] != '\0' ? " " : "", command->arguments);
	return status_exit_code(STATUS_INVALID);
}
