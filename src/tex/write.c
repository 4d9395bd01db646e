/*
 * Writes TeX that is sure to compile.  The first half of the file writes
 * literal Unicode text; the second uses it to write a tree from parse.c.
 */

#include <stdio.h>
#include <utf8proc.h>

#include "base/text.h"
#include "tex/private.h"

/* The most accents on one letter.  Further marks are written as [U+XXXX]. */
#define MAX_ACCENTS 3

/* The state of one piece of TeX output. */
struct tex_writer {
	struct buf *out;
	struct buf *preamble;
	size_t start;     /* where the piece begins in out */
	bool math;        /* the mode that TeX is in */
	bool utf8;        /* as in struct tex_output */
	bool in_name;     /* every command needs braces of its own */
	bool exact;       /* in a script or accent: no look-alikes */
	bool after_word;  /* a letter would lengthen the last command's name */
	bool raised;      /* the last atom has a superscript */
	bool lowered;     /* the last atom has a subscript */
	unsigned accents; /* how many were written in mathematics */
};

static void writer_text(struct tex_writer *w, struct str text);

/* The byte written `back` bytes ago; a space before the start. */
static char
written(const struct tex_writer *w, size_t back)
{
	return w->out->len - w->start >= back ? w->out->ptr[w->out->len - back]
					      : ' ';
}

/* Whether next would form a ligature, or a [U+XXXX], with what precedes it. */
static bool
would_join(const struct tex_writer *w, char next)
{
	char last = written(w, 1);

	if (next == '+')
		return ascii_upper(last) == 'U' && written(w, 2) == '[';
	if (w->math)
		return false;
	if (next == '`')
		return last == '`' || last == '!' || last == '?';
	return next == last && (next == '-' || next == '\'');
}

/* Writes tex, after a space or {} if it would run into what precedes it. */
static void
writer_put(struct tex_writer *w, const char *tex)
{
	if (w->after_word && ascii_is_alpha(tex[0]))
		buf_add_byte(w->out, ' ');
	else if (would_join(w, tex[0]))
		buf_add(w->out, STR("{}"));
	buf_add_cstr(w->out, tex);
	w->after_word = false;
	if (tex[0] != ' ')
		w->raised = w->lowered = false;
}

/* Adds to the preamble, once, a line that defines command if LaTeX lacks it. */
static void
preamble_provide(struct buf *preamble, const struct tex_command *command)
{
	const char *name = command->name, *body = command->substitute;
	struct buf line = { 0 };

	if (strcmp(body, TEX_FROM_T1) == 0)
		buf_printf(&line,
		    "\\ProvideTextCommandDefault{\\%s}{\\UseText%s{T1}{\\%s}}"
		    "\n",
		    name, command->kind == TEX_ACCENT ? "Accent" : "Symbol",
		    name);
	else
		buf_printf(&line, "\\providecommand{\\%s}%s{%s}\n", name,
		    strstr(body, "#2") != NULL ? "[2]" : "", body);
	if (str_find(buf_str(preamble), buf_str(&line)) == preamble->len)
		buf_add(preamble, buf_str(&line));
	buf_free(&line);
}

static void
writer_command(struct tex_writer *w, const struct tex_command *command)
{
	writer_put(w, "\\");
	buf_add_cstr(w->out, command->name);
	w->after_word = ascii_is_alpha(command->name[0]);
	if (command->substitute != NULL)
		preamble_provide(w->preamble, command);
}

/* Writes ^, _ or '.  TeX refuses a second on one atom, so that gets a {}. */
static void
writer_script(struct tex_writer *w, char sign)
{
	bool *taken = sign == '_' ? &w->lowered : &w->raised;

	/* Primes merge with a superscript that follows at once. */
	if (*taken && (sign == '_' || written(w, 1) != '\''))
		writer_put(w, "{}");
	buf_add_byte(w->out, sign);
	w->after_word = false;
	*taken = true;
}

static void
writer_open_math(struct tex_writer *w)
{
	writer_put(w, w->in_name ? "{\\ensuremath{" : "$");
	w->math = true;
}

static void
writer_close_math(struct tex_writer *w)
{
	/*
	 * Put {} before the closing $ if the formula is empty, as "$$" starts a
	 * display, or ends in a space, as we would read "$5 $1" as two prices.
	 */
	if (written(w, 1) == ' ' ||
	    (written(w, 1) == '$' && written(w, 2) != '\\'))
		writer_put(w, "{}");
	writer_put(w, w->in_name ? "}}" : "$");
	w->math = false;
}

/* The way to write c in the current mode without a named command, or NULL. */
static const char *
char_spelling(const struct tex_writer *w, int32_t c)
{
	if (c == CHAR_TIE)
		return "~";
	if (w->math)
		return c == CHAR_MINUS ? "-" : NULL;
	switch (c) {
	case CHAR_EN_DASH:
		return "--";
	case CHAR_EM_DASH:
		return "---";
	case '`':
	case CHAR_OPEN_QUOTE:
		return "`";
	case CHAR_CLOSE_QUOTE:
		return "'";
	case CHAR_OPEN_QUOTES:
		return "``";
	case CHAR_CLOSE_QUOTES:
		return "''";
	case '"': /* a command in several of babel's languages */
		return strchr(" (", written(w, 1)) != NULL ? "``" : "''";
	default:
		return NULL;
	}
}

/* Whether c stands for itself in the current mode. */
static bool
char_is_plain(const struct tex_writer *w, int32_t c)
{
	return c >= ' ' && c < 0x7f &&
	    strchr(w->math ? "\\{}^~\"`'" : "\\{}^~\"`<>|", c) == NULL;
}

static void
write_plain(struct tex_writer *w, char c)
{
	char tex[] = { '\\', c, '\0' };
	bool special = strchr("&%#_$", c) != NULL;

	if (c == ' ' && written(w, 1) == ' ')
		return;
	/* natbib puts names in \bibitem[...], and ends them at a "(". */
	if (w->in_name && (special || strchr("[]()", c) != NULL))
		buf_printf(w->out, "{%s}", special ? tex : tex + 1);
	else
		writer_put(w, special ? tex : tex + 1);
}

/* Whether c is ASCII, or some command gives it. */
static bool
char_is_known(int32_t c)
{
	return c < 0x7f || c == CHAR_MINUS ||
	    tex_command_for(TEX_CHAR, c) != NULL ||
	    tex_command_for(TEX_SYMBOL, c) != NULL;
}

/* The digit or sign of which c is the raised or lowered form, or 0. */
static char
char_unshifted(int32_t c)
{
	for (const char *base = "0123456789+-"; *base != '\0'; base++)
		if (char_shifted(*base, char_shift(c)) == c)
			return *base;
	return 0;
}

static bool
char_is_math(int32_t c)
{
	return c == CHAR_MINUS || char_unshifted(c) != 0 ||
	    tex_command_for(TEX_SYMBOL, c) != NULL;
}

static void
write_math_char(struct tex_writer *w, int32_t c)
{
	if (c == CHAR_MINUS) {
		writer_put(w, "-");
	} else if (c == CHAR_PRIME) {
		writer_script(w, '\'');
	} else if (char_unshifted(c) != 0) {
		writer_script(w, char_shift(c));
		buf_add_byte(w->out, char_unshifted(c));
	} else {
		writer_command(w, tex_command_for(TEX_SYMBOL, c));
	}
}

/* Writes a ligature, a styled letter or the like as the plain characters. */
static bool
write_look_alike(struct tex_writer *w, int32_t c)
{
	int32_t parts[CHAR_PARTS];
	size_t count = char_decompose(c, UTF8PROC_COMPAT, parts);
	struct buf text = { 0 };
	bool known = !w->exact && char_shift(c) == 0;

	for (size_t i = 0; known && i < count; i++) {
		known = char_is_known(parts[i]);
		text_add_char(&text, parts[i]);
	}
	if (known)
		writer_text(w, buf_str(&text));
	buf_free(&text);
	return known;
}

/* pdfLaTeX stops at a character that it lacks, so we write its number. */
static void
write_number(struct tex_writer *w, int32_t c)
{
	char tex[sizeof("{[U+FFFFFFFF]}")];

	snprintf(tex, sizeof(tex), "{[U+%04X]}", (unsigned)c);
	writer_put(w, tex);
}

/* Opens braces, within which TeX is in text mode.  Returns the mode outside. */
static bool
text_open(struct tex_writer *w)
{
	bool math = w->math;

	writer_put(w, math ? "\\mbox{" : "{");
	w->math = false;
	return math;
}

static void
text_close(struct tex_writer *w, bool math)
{
	writer_put(w, "}");
	w->math = math;
}

static void
write_char(struct tex_writer *w, int32_t c)
{
	const char *spelling = char_spelling(w, c);
	const struct tex_command *command;

	if (spelling != NULL) {
		writer_put(w, spelling);
	} else if (char_is_plain(w, c)) {
		write_plain(w, (char)c);
	} else if (w->math && char_is_math(c)) {
		write_math_char(w, c);
	} else if ((command = tex_command_for(TEX_CHAR, c)) != NULL ||
	    c == '`') {
		bool math = text_open(w);

		if (command != NULL && c != '"')
			writer_command(w, command);
		else
			write_char(w, c);
		text_close(w, math);
	} else if (char_is_math(c)) {
		writer_open_math(w);
		write_math_char(w, c);
		writer_close_math(w);
	} else if (!write_look_alike(w, c)) {
		write_number(w, c);
	}
}

/*
 * biber turns a letter and its accents into one character, and pdfLaTeX stops
 * at those that it does not know.  It knows Latin-1, Latin Extended-A, and
 * Romanian's four.
 */
static bool
letter_is_common(const int32_t *parts, size_t count)
{
	int32_t pair[] = { parts[0], parts[1] };

	return count == 2 &&
	    utf8proc_normalize_utf32(pair, 2, UTF8PROC_COMPOSE) == 1 &&
	    (pair[0] < 0x180 || (pair[0] >= 0x218 && pair[0] <= 0x21b));
}

/*
 * Writes the letter parts[0] with the marks that follow it: \'e, or \d{\^e} for
 * two.  For biber's sake an i keeps its dot, as it cannot compose \'{\i}; LaTeX
 * takes the dot off.  And a rare letter gets an empty group, as in \~{y{}}, so
 * that biber does not compose it; that fails with an accent such as \d.
 */
static void
write_accents(struct tex_writer *w, const int32_t *parts, size_t count)
{
	const struct tex_command *letter = tex_command_for(TEX_CHAR, parts[0]);
	bool braces, rare;

	writer_command(w, tex_command_for(TEX_ACCENT, parts[count - 1]));
	rare = !w->after_word && !letter_is_common(parts, count) &&
	    (letter != NULL || ascii_is_alpha(parts[0]));
	braces =
	    rare || count > 2 || w->after_word || !ascii_is_alpha(parts[0]);
	if (braces)
		writer_put(w, "{");
	if (count > 2)
		write_accents(w, parts, count - 1);
	else if (letter != NULL)
		writer_command(w, letter);
	else
		write_char(w, parts[0]);
	if (braces)
		writer_put(w, rare ? "{}}" : "}");
}

static bool
char_is_letter(int32_t c)
{
	return utf8proc_category(c) == UTF8PROC_CATEGORY_LU ||
	    utf8proc_category(c) == UTF8PROC_CATEGORY_LL;
}

/* Writes c with the marks that start *rest, if TeX has accents for them. */
static bool
write_accented(struct tex_writer *w, int32_t c, struct str *rest)
{
	int32_t parts[CHAR_PARTS];
	size_t count = char_decompose(c, 0, parts);
	struct str after = *rest;
	bool math, in_name = w->in_name;

	if (!char_is_letter(parts[0]) || !char_is_known(parts[0]))
		return false;
	for (size_t i = 1; i < count; i++)
		if (tex_command_for(TEX_ACCENT, parts[i]) == NULL)
			return false;
	while (count <= MAX_ACCENTS && after.len > 0) {
		parts[count] = text_next(&after);
		if (!char_is_mark(parts[count]) ||
		    tex_command_for(TEX_ACCENT, parts[count]) == NULL)
			break;
		count++;
		*rest = after;
	}
	if (count == 1)
		return false;
	math = text_open(w);
	/* These braces are enough, and an accent cannot take a second pair. */
	w->in_name = false;
	write_accents(w, parts, count);
	w->in_name = in_name;
	text_close(w, math);
	return true;
}

static void
write_raw(struct tex_writer *w, int32_t c)
{
	writer_put(w, w->after_word ? "{}" : "");
	text_add_char(w->out, c);
}

static void
writer_text(struct tex_writer *w, struct str text)
{
	bool raw = w->utf8 && !w->math;

	while (text.len > 0) {
		int32_t c = text_next(&text);

		if (c < ' ' || c == 0x7f)
			continue;
		if (raw && c > CHAR_TIE)
			write_raw(w, c);
		else if (raw || !write_accented(w, c, &text))
			write_char(w, c);
	}
}

static struct tex_writer
writer_make(struct tex_output *output)
{
	return (struct tex_writer){ .out = &output->text,
		.preamble = &output->preamble,
		.start = output->text.len,
		.utf8 = output->utf8 };
}

void
tex_escape(struct tex_output *output, struct str text)
{
	struct tex_writer w = writer_make(output);

	w.in_name = true;
	writer_text(&w, text);
}

/*
 * Deeper nodes are written as text.  Each level can gain braces on the way
 * out, and the result must stay within what both TeX and tex_parse can nest.
 */
#define MAX_DEPTH (TEX_MAX_DEPTH / 5)

static void write_node(
    struct tex_writer *w, const struct tex_node *node, unsigned depth);

static void
write_children(
    struct tex_writer *w, const struct tex_node *node, unsigned depth)
{
	TEX_EACH_CHILD (child, node)
		write_node(w, child, depth + 1);
}

static void
write_decoded(struct tex_writer *w, const struct tex_node *node)
{
	struct buf text = { 0 };

	tex_node_decode(&text, node);
	writer_text(w, buf_str(&text));
	buf_free(&text);
}

/* Writes group in braces, within which TeX is in the given mode. */
static void
write_braced(struct tex_writer *w, const struct tex_node *group, bool math,
    unsigned depth)
{
	struct tex_writer outer = *w, inner;

	writer_put(w, "{");
	w->math = math;
	write_children(w, group, depth);
	inner = *w;
	writer_put(w, "}");
	w->math = outer.math;
	/*
	 * TeX drops the braces of {\hat x^2}, so a ^ after them would be a
	 * second superscript.  Keep the inner state, so that writer_script adds
	 * {}.
	 */
	if (w->accents != outer.accents) {
		w->raised = inner.raised;
		w->lowered = inner.lowered;
	}
}

/* Whether argument is one token that TeX takes as a script without braces. */
static bool
is_token(const struct tex_node *argument)
{
	const struct tex_node *only = argument + 1;
	int32_t c;

	if (!argument->bare || argument->size != 2)
		return false;
	if (only->kind == NODE_TEXT) {
		struct str text = only->text;

		c = text_next(&text);
		return text.len == 0 &&
		    (c < 0x80 ? ascii_is_alnum(c) || c == '+' || c == '*'
			      : c == CHAR_MINUS);
	}
	if (only->kind != NODE_COMMAND || only->command->kind != TEX_SYMBOL ||
	    only->command->substitute != NULL)
		return false;
	/* Greek letters, plus-minus, infinity and the ring. */
	c = only->command->code;
	return (c >= 0x391 && c <= 0x3f5) || c == 0xb1 || c == 0x221e ||
	    c == 0x2218;
}

static void
write_script(struct tex_writer *w, const struct tex_node *node, unsigned depth)
{
	struct tex_writer outer;

	writer_script(w, node->shift);
	outer = *w;
	w->exact = true;
	if (is_token(node + 1))
		write_children(w, node + 1, depth + 1);
	else
		write_braced(w, node + 1, true, depth + 1);
	w->exact = outer.exact;
	w->raised = outer.raised;
	w->lowered = outer.lowered;
}

/* Whether node is like \not=, where braces would move the stroke off the =. */
static bool
is_negated_symbol(const struct tex_node *node)
{
	const struct tex_node *only = node + 2;

	return strcmp(node->command->name, "not") == 0 && node->size == 3 &&
	    (only->kind == NODE_TEXT ? str_is(only->text, "=")
				     : only->kind == NODE_COMMAND &&
			only->command->code >= 0x2200);
}

/* Writes a command and its arguments; TeX is in a mode that allows it. */
static void
write_call(struct tex_writer *w, const struct tex_node *node, unsigned depth)
{
	const struct tex_command *command = node->command;
	const struct tex_node *argument = node + 1;
	bool exact = w->exact;

	writer_command(w, command);
	if (command->kind == TEX_ROOT) {
		if (argument->size > 1)
			buf_printf(w->out, "[%.*s]", (int)argument[1].text.len,
			    argument[1].text.ptr);
		argument += argument->size;
	}
	w->exact |= command->code != 0;
	for (; argument < node + node->size; argument += argument->size) {
		if (is_negated_symbol(node))
			write_children(w, argument, depth + 1);
		else
			write_braced(
			    w, argument, command->kind != TEX_STYLE, depth + 1);
	}
	w->exact = exact;
	w->accents += command->kind == TEX_MATH_ACCENT;
}

static void
write_command(struct tex_writer *w, const struct tex_node *node, unsigned depth)
{
	enum tex_kind kind = node->command->kind;

	if (kind == TEX_ACCENT) {
		write_decoded(w, node);
	} else if (kind == TEX_LOGO) {
		writer_put(w, w->math ? "\\mbox{" : "{");
		writer_command(w, node->command);
		writer_put(w, "}");
	} else if (kind == TEX_STYLE || w->math) {
		write_call(w, node, depth);
	} else {
		writer_open_math(w);
		write_call(w, node, depth);
		writer_close_math(w);
	}
}

/* Whether group is just one letter that is written in braces of its own. */
static bool
is_letter(const struct tex_node *group)
{
	const struct tex_node *only = group + 1;
	struct str text;

	if (group->size == 1 || only->size != group->size - 1)
		return false;
	if (only->kind != NODE_TEXT)
		return only->kind == NODE_COMMAND &&
		    (only->command->kind == TEX_ACCENT ||
			only->command->kind == TEX_LOGO);
	text = only->text;
	return tex_command_for(TEX_CHAR, text_next(&text)) != NULL &&
	    text.len == 0;
}

static void
write_node(struct tex_writer *w, const struct tex_node *node, unsigned depth)
{
	if (node->kind == NODE_TEXT) {
		writer_text(w, node->text);
	} else if (depth > MAX_DEPTH) {
		write_decoded(w, node);
	} else if (node->kind == NODE_COMMAND) {
		write_command(w, node, depth);
	} else if (node->kind == NODE_SCRIPT) {
		write_script(w, node, depth);
	} else if (node->kind == NODE_MATH && !w->math) {
		writer_open_math(w);
		write_children(w, node, depth);
		writer_close_math(w);
	} else if (!w->math && is_letter(node)) {
		write_children(w, node, depth);
	} else {
		write_braced(w, node, w->math, depth);
	}
}

void
tex_rewrite(struct tex_output *output, struct str source)
{
	struct tex_writer w = writer_make(output);
	struct tex_tree tree;

	tex_parse(&tree, source);
	write_children(&w, tree.nodes, 0);
	tex_tree_free(&tree);
	if (w.out->len > w.start && written(&w, 1) == ' ')
		w.out->len--;
}
