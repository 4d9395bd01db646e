/* Standard output and standard error, and the signals that end a run early. */

#ifndef PITH_CLI_OUTPUT_H
#define PITH_CLI_OUTPUT_H

#include "base/buf.h"
#include "base/error.h"
#include "base/timestamp.h"

/* Results collect here.  Foreign text goes in through base/text.h. */
extern struct buf out;

void output_init(void);
void output_set_quiet(bool quiet);

/*
 * Call after each result: writes when enough has collected, or to a terminal.
 */
void output_maybe_flush(void);
void output_flush(void);

/* Appends formatted text to out, with every control character escaped. */
void output_printf(const char *fmt, ...) PRINTF_LIKE(1, 2);

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_GOOD,
	STYLE_DOUBT,
	STYLE_BAD
};

/* Does nothing unless standard output is a terminal that wants colour. */
void output_style(enum style style);

bool output_is_terminal(void);

/*
 * On a terminal, breaks the unfinished last line of out between words, and
 * indents the lines that this makes.  A word that is too long stays whole.
 */
void output_wrap(size_t indent);

/* One line on standard error, escaped.  --quiet drops notes. */
void say(const char *fmt, ...) PRINTF_LIKE(1, 2);
void note(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* Says err, and returns its exit code. */
int say_error(const struct error *err);

/* Replaces the line at the foot of the terminal, which other output wipes. */
void status_line_set(const char *text);
bool status_line_is_shown(void);

/* Whether to stop: after a signal, or when results can no longer be written. */
bool interrupted(void);

/*
 * Flushes, and gives the exit code.  After a signal or a closed pipe, dies of
 * that.
 */
int output_finish(int exit_code);

/* The progress line, which only a terminal gets. */

/* Begins the line.  unit is what is counted, such as "papers". */
void progress_start(const char *unit);

/* Whether progress_update would draw, for a caller whose figures cost time. */
bool progress_is_due(void);

/* Draws the line, a few times a second.  The figures are report_progress's. */
void progress_update(uint64_t count, uint64_t part, uint64_t whole);

/* The time since progress_start. */
double progress_seconds(void);

#define DURATION_SIZE 32

/* "40 seconds", "3 days". */
const char *duration_format(int64_t duration, char text[DURATION_SIZE]);

static inline const char *
plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
