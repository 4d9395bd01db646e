/* --help, made from the tables of commands and options. */

#include "cli/command.h"
#include "cli/output.h"

#define HELP_COLUMN 26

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
