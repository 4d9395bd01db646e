/* The table of commands, their --help, and what to say of a wrong call. */
#include "cli/command.h"
#include "cli/output.h"
#include "cli/suggest.h"

#define HELP_COLUMN 26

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

static void
column_print(size_t start, const char *text)
{
	size_t width = out.len - start;

	buf_printf(&out, "%*s%s\n",
	    width + 2 < HELP_COLUMN ? (int)(HELP_COLUMN - width) : 2, "", text);
}

/* Those of one command alone, or if it is NULL, those of all. */
static void
options_print(const struct command *command)
{
	const char *heading = command != NULL
	    ? "\nOptions:\n"
	    : "\nOptions, before or after the command:\n";

	for (const struct option_spec *option = options;
	     option < options + option_count; option++) {
		size_t start;

		if (command != NULL ? option->commands == NULL ||
			    !option_applies(option, command->name)
				    : option->commands != NULL)
			continue;
		buf_add_cstr(&out, heading);
		heading = "";
		start = out.len;
		buf_add(&out, STR("  "));
		if (option->letter != '\0')
			buf_printf(&out, "-%c, ", option->letter);
		buf_printf(&out, "--%s %s", option->name,
		    option->value != NULL ? option->value : "");
		column_print(start, option->help);
	}
}

static void
examples_print(const char *examples)
{
	buf_add(&out, STR("\nExamples:\n"));
	for (struct str rest = str_from(examples); rest.len > 0;) {
		struct str line = str_cut(&rest, '\n');

		buf_printf(&out, "  pith %.*s\n", STR_ARG(line));
	}
}

static void
overview_print(void)
{
	buf_add(&out,
	    STR("usage: pith COMMAND [OPTION...] [ARGUMENT...]\n\n"
		"Looks papers up in the Pith Number registry, verifies what it is told,\n"
		"and keeps it for offline use.\n\nCommands:\n"));
	for (const struct command *const *command = commands; *command != NULL;
	     command++)
		buf_printf(
		    &out, "  %-9s%s\n", (*command)->name, (*command)->summary);
	options_print(NULL);
	examples_print("resolve 2502.04063\n"
		       "fetch reading-list.txt\n"
		       "cite 2502.04063 >> refs.bib\n"
		       "check refs.bib");
	buf_add(&out, STR("\nSee 'pith COMMAND --help', and 'man pith'.\n"));
}

void
help_print(const struct command *command)
{
	if (command == NULL) {
		overview_print();
		return;
	}
	buf_printf(&out, "usage: pith %s [OPTION...]%s%s\n\n%c%s.\n",
	    command->name, command->arguments[0] != '\0' ? " " : "",
	    command->arguments, ascii_upper(command->summary[0]),
	    command->summary + 1);
	options_print(command);
	examples_print(command->examples);
	buf_add(&out,
	    STR("\nSee 'pith --help' for the options of every command, and 'man pith'.\n"));
}
