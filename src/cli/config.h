/* The syntax of the configuration file.  No I/O. */

#ifndef PITH_CLI_CONFIG_H
#define PITH_CLI_CONFIG_H

#include "base/error.h"
#include "base/str.h"

/* Set rest to the file's text, and zero the others. */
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
