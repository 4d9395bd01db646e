/* Gathers the settings: a flag beats the environment, which beats the file. */

#ifndef PITH_CLI_SETTINGS_H
#define PITH_CLI_SETTINGS_H

#include "cli/options.h"

/* Sets the defaults, and reads the flags.  What is not a flag goes to words. */
enum status settings_from_flags(struct settings *settings, int argc,
    char **argv, struct list *words, struct error *err);

/*
 * Fails if a flag was given that command does not take; then fills in the rest.
 */
enum status settings_complete(
    struct settings *settings, const char *command, struct error *err);

void settings_free(struct settings *settings);

/* A cursor in the settings file.  Set rest to its text; zero the others. */
struct config {
	struct str rest;
	unsigned long line; /* of the last setting or error */
	struct str name, value;
};

/*
 * Moves to the next "name = value".  At the end, gives STATUS_OK with name
 * absent.  A line that is no setting is STATUS_INVALID.
 */
enum status config_next(struct config *config, struct error *err);

#endif
