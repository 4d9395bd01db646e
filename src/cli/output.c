/* Standard output and standard error, and the signals that end a run early. */

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/output.h"

#define FLUSH_AT (60 * KIB)
#define WIPE_LINE "\r\033[K"

/* The width of a terminal that does not say, and the least room for words. */
#define USUAL_WIDTH 80
#define LEAST_ROOM 10

struct buf out;

static atomic_int caught, write_error; /* other threads ask too */
static bool is_quiet, is_terminal, has_colour;
static atomic_bool line_drawn;
static pthread_t main_thread;

static void on_report(enum report_level level, const char *text);

static void
on_signal(int number)
{
	caught = number;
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
	main_thread = pthread_self();
	report_hooks.message = on_report;
	report_hooks.stop = interrupted;
	signal_catch(SIGINT);
	signal_catch(SIGTERM);
	signal_catch(SIGHUP);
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
	if (atomic_exchange(&line_drawn, false))
		file_write_all(STDERR_FILENO, STR(WIPE_LINE));
}

/* The first lines of text that fit in PIPE_BUF, or one line that is longer. */
static struct str
lines_first(struct str text)
{
	size_t len = PIPE_BUF;

	if (text.len <= len)
		return text;
	while (len > 0 && text.ptr[len - 1] != '\n')
		len--;
	if (len == 0)
		len = str_find_byte(text, '\n') + 1;
	return len < text.len ? str_head(text, len) : text;
}

/* Some systems cannot lock a pipe.  There this fails at once, harmlessly. */
static void
pipe_lock(int fd, short type)
{
	struct flock lock = { .l_type = type, .l_whence = SEEK_SET };

	if (caught == 0 || type == F_UNLCK)
		(void)fcntl(fd, F_SETLKW, &lock);
}

/*
 * Processes may share a pipe, as under xargs -P.  The system keeps a write of
 * up to PIPE_BUF bytes in one piece, so each write is that many bytes of whole
 * lines.  The lock keeps other runs of pith out of a longer line.  After a
 * signal, a reader that has stopped reading is not waited for.  Returns errno.
 */
static int
lines_write(int fd, struct str text)
{
	struct stat st;
	bool is_pipe = fstat(fd, &st) == 0 &&
	    (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode));
	int error = 0;

	if (is_pipe)
		pipe_lock(fd, F_WRLCK);
	while (text.len > 0 && error == 0) {
		struct pollfd watched = { fd, POLLOUT, 0 };
		size_t len = is_pipe ? lines_first(text).len : text.len;
		ssize_t n;

		if (caught != 0 && poll(&watched, 1, 200) <= 0)
			break;
		n = write(fd, text.ptr,
		    caught != 0 && len > PIPE_BUF ? PIPE_BUF : len);
		if (n >= 0)
			text = str_skip(text, (size_t)n);
		else if (errno == EAGAIN)
			poll(&watched, 1, -1);
		else if (errno != EINTR)
			error = errno;
	}
	if (is_pipe)
		pipe_lock(fd, F_UNLCK);
	return error;
}

void
output_flush(void)
{
	if (out.len > 0 && is_terminal)
		status_line_wipe();
	if (out.len > 0 && write_error == 0)
		write_error = lines_write(STDOUT_FILENO, buf_str(&out));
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

bool
output_is_terminal(void)
{
	return is_terminal;
}

static size_t
terminal_width(void)
{
	struct winsize size;
	uint64_t columns;

	if (str_to_uint(str_from(getenv("COLUMNS")), INT_MAX, &columns) &&
	    columns > 0)
		return (size_t)columns;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
		return size.ws_col;
	return USUAL_WIDTH;
}

/*
 * Removes the spaces that *text starts with and the word after them, and
 * returns the columns that they take.  Scripts of wide characters have no
 * spaces, so each such character ends a word.
 */
static size_t
word_take(struct str *text)
{
	size_t columns = 0;
	int width = 0;

	for (; text->len > 0 && text->ptr[0] == ' '; columns++)
		text_next(text);
	while (text->len > 0 && text->ptr[0] != ' ' && width < 2) {
		int32_t c = text_next(text);

		width = c < ' ' ? 0 : utf8proc_charwidth(c);
		columns += (size_t)width;
		if (c == '\033') /* from output_style */
			str_cut(text, 'm');
	}
	return columns;
}

void
output_wrap(size_t indent)
{
	size_t start = out.len, column = 0, width;
	struct buf line = { 0 };

	if (!is_terminal || (width = terminal_width()) < indent + LEAST_ROOM)
		return;
	while (start > 0 && out.ptr[start - 1] != '\n')
		start--;
	buf_set(&line, str_skip(buf_str(&out), start));
	out.len = start;
	for (struct str rest = buf_str(&line); rest.len > 0;) {
		struct str word = rest;
		size_t columns = word_take(&rest);

		word.len -= rest.len;
		if (column > indent && column + columns > width) {
			for (; word.len > 0 && word.ptr[0] == ' '; columns--)
				text_next(&word);
			buf_printf(&out, "\n%*s", (int)indent, "");
			column = indent;
		}
		buf_add(&out, word);
		column += columns;
	}
	buf_free(&line);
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
		lines_write(STDERR_FILENO, buf_str(&line));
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

/*
 * Other threads may touch neither out nor lines_write, whose lock belongs to
 * the whole process.
 */
static void
say_from_thread(const char *label, const char *text)
{
	struct buf line = { 0 };

	status_line_wipe();
	buf_add(&line, STR("pith: "));
	buf_add_cstr(&line, label);
	text_add_visible(&line, str_from(text));
	buf_add_byte(&line, '\n');
	file_write_all(STDERR_FILENO, buf_str(&line));
	buf_free(&line);
}

/* Exits with 6, allocating and flushing nothing: the heap may be corrupt. */
static _Noreturn void
say_and_die(const char *text)
{
	char line[PIPE_BUF] = "pith: ";
	size_t len = strlen(line);

	for (; *text != '\0' && len < sizeof(line) - 1; text++)
		line[len++] = (char)((unsigned char)*text < ' ' ? '?' : *text);
	line[len++] = '\n';
	status_line_wipe();
	file_write_all(STDERR_FILENO, str_make(line, len));
	_exit(status_exit_code(STATUS_STORAGE));
}

static void
on_report(enum report_level level, const char *text)
{
	const char *label = level == REPORT_WARNING ? "warning: " : "";

	if (level == REPORT_FATAL)
		say_and_die(text);
	if (level == REPORT_NOTE && is_quiet)
		return;
	if (pthread_equal(pthread_self(), main_thread))
		say("%s%s", label, text);
	else
		say_from_thread(label, text);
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
