/* The commands, each in a file of its own. */

#ifndef PITH_CLI_COMMAND_H
#define PITH_CLI_COMMAND_H

#include "cli/options.h"

/* One run of one command. */
struct call {
	struct settings *settings;
	struct store *store;
	char **args;
	size_t count;
};

struct command {
	const char *name;
	const char *arguments;
	const char *summary;
	const char *examples;                /* lines, without "pith " */
	size_t least, most;                  /* arguments */
	int (*run)(const struct call *call); /* gives the exit code */
};

extern const struct command command_resolve, command_fetch, command_show,
    command_cite, command_check, command_search, command_list, command_verify,
    command_import, command_pack, command_export, command_sync, command_index,
    command_cache, command_keys, command_doctor;

/* Ends in NULL. */
extern const struct command *const commands[];

/* NULL, with err set, if there is none. */
const struct command *command_find(const char *name, struct error *err);

/* Says what is wrong with how a command was called, and gives the exit code. */
int command_misused(const struct command *command, const char *problem);

/* The help for one command, or if it is NULL, for all. */
void help_print(const struct command *command);

/*
 * Answers "pith --complete WORD...", which the scripts in src/completion run
 * with the words of a command line up to the one being typed.
 *
 * The first line printed is "files" or "folders" if the shell should find those
 * itself, "items" for words that no space should follow, or else "words".  Each
 * further line is a whole word, a tab, and a description, which may be empty.
 */
void completion_print(char **words, size_t count);

#endif
