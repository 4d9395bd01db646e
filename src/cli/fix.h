/* check --fix: adds to BibTeX files the identifiers that are certain. */

#ifndef PITH_CLI_FIX_H
#define PITH_CLI_FIX_H

#include "cli/command.h"
#include "cli/problems.h"

struct fix;

/* Reads the call's files.  NULL, with err set, if one cannot be mended. */
struct fix *fix_new(const struct call *call, struct error *err);
void fix_free(struct fix *fix);

/* Plans what to add to the entry that judge has just judged. */
void fix_add(struct fix *fix, const struct checker *checker,
    const struct result *result);

/* Replaces each file that gains something, and says what happened. */
enum status fix_write(struct fix *fix);

#endif
