/* Reads the command line, opens the store, and runs one command. */

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/settings.h"
#include "db/db.h"

/*
 * If standard output were closed, a cache file could be given its descriptor,
 * and results would be written into the cache.
 */
static void
standard_files_ensure(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
			exit(status_exit_code(STATUS_STORAGE));
}

static int
command_run(const struct command *command, struct settings *settings,
    const struct list *words)
{
	struct store store;
	struct call call = { settings, &store, words->items + 1,
		words->count - 1 };
	struct error err;
	int exit_code;

	if (settings_complete(settings, command->name, &err) != STATUS_OK)
		return say_error(&err);
	if (call.count < command->least || call.count > command->most)
		return command_misused(command,
		    call.count < command->least ? "an argument is missing"
						: "too many arguments");
	output_set_quiet(settings->quiet);
	report_hooks.tracing = settings->verbose;
	report_hooks.progress = progress_update;
	store_init(&store, settings->resolver.sources.cache, &settings->keys);
	exit_code = command->run(&call);
	store_free(&store);
	return exit_code;
}

static int
dispatch(struct settings *settings, const struct list *words)
{
	bool asks_help =
	    words->count > 0 && strcmp(words->items[0], "help") == 0;
	const struct command *command = NULL;
	struct error err;

	if (settings->version) {
		buf_add(&out, STR("pith " PACKAGE_VERSION "\n"));
		return 0;
	}
	if (words->count > asks_help &&
	    (command = command_find(words->items[asks_help], &err)) == NULL)
		return say_error(&err);
	if (asks_help || settings->help) {
		help_print(command);
		return 0;
	}
	if (command != NULL)
		return command_run(command, settings, words);
	say("usage: pith COMMAND [ARGUMENT...]; try 'pith resolve 2502.04063', or 'pith --help'");
	return status_exit_code(STATUS_INVALID);
}

int
main(int argc, char **argv)
{
	struct settings settings;
	struct list words = { 0 };
	struct error err;
	int exit_code;

	standard_files_ensure();
	output_init();
	if (argc > 2 && strcmp(argv[1], "--complete") == 0) {
		completion_print(argv + 2, (size_t)argc - 2);
		return output_finish(0);
	}
	if (settings_from_flags(&settings, argc, argv, &words, &err) ==
	    STATUS_OK)
		exit_code = dispatch(&settings, &words);
	else
		exit_code = say_error(&err);
	settings_free(&settings);
	free(words.items);
	return output_finish(exit_code);
}
