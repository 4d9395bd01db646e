/* Standard output and standard error, and the signals that end a run early. */

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/output.h"

#define FLUSH_AT (60 * KIB)
#define WIPE_LINE "\r\033[K"

struct buf out;

static volatile sig_atomic_t caught;
static int write_error;
static bool is_quiet, is_terminal, has_colour, line_drawn;

static void
on_signal(int number)
{
	caught = number;
}

static void
on_no_memory(void)
{
	file_write_all(STDERR_FILENO,
	    STR("pith: out of memory; what was stored is kept\n"));
	_exit(status_exit_code(STATUS_STORAGE));
}

static bool
terminal_is_capable(void)
{
	return !str_is(str_from(getenv("TERM")), "dumb");
}

/* The first Ctrl-C lets verified work be committed; a second does not wait. */
static void
signal_catch(int number)
{
	struct sigaction action = { .sa_flags = (int)SA_RESETHAND }, before;

	action.sa_handler = on_signal;
	sigemptyset(&action.sa_mask);
	if (sigaction(number, &action, &before) == 0 &&
	    before.sa_handler == SIG_IGN)
		sigaction(number, &before, NULL);
}

void
output_init(void)
{
	alloc_on_failure(on_no_memory);
	signal_catch(SIGINT);
	signal_catch(SIGTERM);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	is_terminal = isatty(STDOUT_FILENO);
	has_colour = is_terminal && terminal_is_capable() &&
	    str_from(getenv("NO_COLOR")).len == 0;
}

void
output_set_quiet(bool quiet)
{
	is_quiet = quiet;
}

static void
status_line_wipe(void)
{
	if (line_drawn)
		file_write_all(STDERR_FILENO, STR(WIPE_LINE));
	line_drawn = false;
}

void
output_flush(void)
{
	if (out.len > 0 && is_terminal)
		status_line_wipe();
	/*
	 * After a signal, a reader that has stopped reading is not waited for.
	 */
	for (struct str rest = buf_str(&out);
	     rest.len > 0 && write_error == 0;) {
		struct pollfd watched = { STDOUT_FILENO, POLLOUT, 0 };
		ssize_t n;

		if (caught != 0 && poll(&watched, 1, 200) <= 0)
			break;
		n = write(STDOUT_FILENO, rest.ptr,
		    caught != 0 && rest.len > PIPE_BUF ? PIPE_BUF : rest.len);
		if (n >= 0)
			rest = str_skip(rest, (size_t)n);
		else if (errno == EAGAIN)
			poll(&watched, 1, -1);
		else if (errno != EINTR)
			write_error = errno;
	}
	out.len = 0;
}

void
output_maybe_flush(void)
{
	if (out.len >= FLUSH_AT || is_terminal)
		output_flush();
}

static void PRINTF_LIKE(2, 0)
    escaped_add(struct buf *to, const char *fmt, va_list ap)
{
	char *text;

	if (vasprintf(&text, fmt, ap) < 0)
		alloc_fail();
	text_add_visible(to, str_from(text));
	free(text);
}

void
output_printf(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	escaped_add(&out, fmt, ap);
	va_end(ap);
}

void
output_style(enum style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "0",
		[STYLE_BOLD] = "1",
		[STYLE_DIM] = "2",
		[STYLE_GOOD] = "32",
		[STYLE_DOUBT] = "33",
		[STYLE_BAD] = "31",
	};

	if (has_colour)
		buf_printf(&out, "\033[%sm", codes[style]);
}

static void PRINTF_LIKE(1, 0) message(const char *fmt, va_list ap)
{
	struct buf line = { 0 };

	output_flush();
	status_line_wipe();
	buf_add(&line, STR("pith: "));
	escaped_add(&line, fmt, ap);
	buf_add_byte(&line, '\n');
	if (write_error != EPIPE)
		file_write_all(STDERR_FILENO, buf_str(&line));
	buf_free(&line);
}

void
say(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	message(fmt, ap);
	va_end(ap);
}

void
note(const char *fmt, ...)
{
	va_list ap;

	va_start(ap, fmt);
	if (!is_quiet)
		message(fmt, ap);
	va_end(ap);
}

void
say_text(const char *text)
{
	say("%s", text);
}

void
say_warning(const char *text)
{
	say("warning: %s", text);
}

void
note_text(const char *text)
{
	note("%s", text);
}

int
say_error(const struct error *err)
{
	say("%s", err->text);
	return status_exit_code(err->status);
}

bool
status_line_is_shown(void)
{
	return !is_quiet && terminal_is_capable() && isatty(STDERR_FILENO);
}

void
status_line_set(const char *text)
{
	dprintf(STDERR_FILENO, "\r%s\033[K", text);
	line_drawn = true;
}

bool
interrupted(void)
{
	return caught != 0 || write_error != 0;
}

int
output_finish(int exit_code)
{
	int fatal;

	output_flush();
	status_line_wipe();
	buf_free(&out);
	fatal = caught != 0 ? caught : write_error == EPIPE ? SIGPIPE : 0;
	if (fatal != 0) {
		signal(fatal, SIG_DFL);
		raise(fatal);
		return 128 + fatal;
	}
	if (write_error == 0)
		return exit_code;
	say("cannot write the results: %s", strerror(write_error));
	return status_exit_code(STATUS_STORAGE);
}
