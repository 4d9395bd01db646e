/* Reads TeX as authors write it in titles, which is often not TeX at all. */

#include <stdlib.h>
#include <utf8proc.h>

#include "base/scan.h"
#include "base/text.h"
#include "tex/private.h"

/*
 * Each $ that nothing closes costs a scan of the rest of the text.  After this
 * many, we stop looking for mathematics, which keeps the time linear.
 */
#define MAX_MISSES 64

struct parser {
	struct tex_tree *tree;
	struct str source;
	char *text_end; /* where the next literal character goes */
	size_t growing; /* the text node that further text joins, or 0 */
	unsigned depth;
	unsigned misses; /* openers of mathematics that nothing closed */
};

static void parse_item(struct parser *p, struct str *s, bool math);

static size_t
node_add(struct parser *p, struct tex_node node)
{
	struct tex_tree *tree = p->tree;

	if (tree->count == tree->cap) {
		tree->cap = tree->cap == 0 ? 16 : 2 * tree->cap;
		tree->nodes =
		    xreallocarray(tree->nodes, tree->cap, sizeof(node));
	}
	node.size = 1;
	tree->nodes[tree->count] = node;
	p->growing = 0;
	return tree->count++;
}

/* The nodes added from here until node_close are its descendants. */
static size_t
node_open(struct parser *p, struct tex_node node)
{
	p->depth++;
	return node_add(p, node);
}

static void
node_close(struct parser *p, size_t index)
{
	p->tree->nodes[index].size = p->tree->count - index;
	p->growing = 0;
	p->depth--;
}

static void
add_text(struct parser *p, struct str text)
{
	if (p->growing == 0)
		p->growing = node_add(p,
		    (struct tex_node){
			.kind = NODE_TEXT, .text = str_make(p->text_end, 0) });
	memcpy(p->text_end, text.ptr, text.len);
	p->text_end += text.len;
	p->tree->nodes[p->growing].text.len += text.len;
}

static void
add_char(struct parser *p, int32_t c)
{
	uint8_t bytes[4];

	if (c != 0)
		add_text(
		    p, str_make(bytes, (size_t)utf8proc_encode_char(c, bytes)));
}

static int
peek(struct str s, size_t i)
{
	return i < s.len ? (unsigned char)s.ptr[i] : 0;
}

static bool
consume(struct str *s, const char *prefix)
{
	return peek(*s, 0) == prefix[0] && str_take_ci(s, prefix);
}

/* Skips white space, and the controls that might hide among it. */
static void
skip_blanks(struct str *s)
{
	while (s->len > 0 && (peek(*s, 0) <= ' ' || peek(*s, 0) == 0x7f))
		*s = str_skip(*s, 1);
}

/* The offset of closer outside any braces, or s.len. */
static size_t
find_closer(struct str s, const char *closer)
{
	size_t depth = 0;

	for (size_t i = 0; i < s.len; i++) {
		if (depth == 0 && s.ptr[i] == closer[0] &&
		    str_starts_ci(str_skip(s, i), closer))
			return i;
		if (s.ptr[i] == '\\')
			i++;
		else if (s.ptr[i] == '{')
			depth++;
		else if (s.ptr[i] == '}' && depth > 0)
			depth--;
	}
	return s.len;
}

/* A shortcut: adds the plain words that *s starts with as one piece of text. */
static void
parse_words(struct parser *p, struct str *s)
{
	struct str words = scan_letters(s, "0123456789 ,.");

	if (words.len > 0)
		add_text(p, words);
}

/* Adds node, with all of s as its children. */
static void
parse_list(struct parser *p, struct tex_node node, struct str s, bool math)
{
	size_t index = node_open(p, node);

	for (parse_words(p, &s); s.len > 0; parse_words(p, &s))
		parse_item(p, &s, math);
	node_close(p, index);
}

/* *s follows an opening brace.  An unclosed group runs to the end. */
static void
parse_group(struct parser *p, struct str *s, bool math, char shift)
{
	size_t len = find_closer(*s, "}");

	parse_list(p, (struct tex_node){ .kind = NODE_GROUP, .shift = shift },
	    str_head(*s, len), math);
	*s = str_skip(*s, len < s->len ? len + 1 : len);
}

static void
parse_argument(struct parser *p, struct str *s, bool math)
{
	size_t index;

	skip_blanks(s);
	if (consume(s, "{")) {
		parse_group(p, s, math, 0);
		return;
	}
	index =
	    node_open(p, (struct tex_node){ .kind = NODE_GROUP, .bare = true });
	if (s->len > 0)
		parse_item(p, s, math);
	node_close(p, index);
}

/* Reads mathematics if *s starts with opener and has closer further on. */
static bool
parse_math(
    struct parser *p, struct str *s, const char *opener, const char *closer)
{
	struct str rest = *s;
	size_t len;

	if (p->misses >= MAX_MISSES || !consume(&rest, opener))
		return false;
	len = find_closer(rest, closer);
	p->misses += len == rest.len;
	/* "$5 or $10" is money. */
	if (len == rest.len ||
	    (ascii_is_digit(peek(rest, 0)) && rest.ptr[len - 1] == ' ' &&
		ascii_is_digit(peek(rest, len + 1))))
		return false;
	parse_list(p, (struct tex_node){ .kind = NODE_MATH },
	    str_head(rest, len), true);
	*s = str_skip(rest, len + strlen(closer));
	return true;
}

/* Reads the [n] of \sqrt[n]{x}.  Anything but one plain word gives none. */
static void
parse_index(struct parser *p, struct str *s)
{
	struct str index = STR("");
	size_t end = 1;

	while (peek(*s, 0) == '[' && ascii_is_alnum(peek(*s, end)))
		end++;
	if (end > 1 && peek(*s, end) == ']') {
		index = str_make(s->ptr + 1, end - 1);
		*s = str_skip(*s, end + 1);
	}
	parse_list(p, (struct tex_node){ .kind = NODE_GROUP }, index, true);
}

/* Adds command with the arguments that it takes from *s. */
static void
parse_call(struct parser *p, struct str *s, const struct tex_command *command)
{
	enum tex_kind kind = command->kind;
	size_t index = node_open(
	    p, (struct tex_node){ .kind = NODE_COMMAND, .command = command });

	if (kind == TEX_ROOT)
		parse_index(p, s);
	if (kind == TEX_FRACTION)
		parse_argument(p, s, true);
	if (kind != TEX_SYMBOL && kind != TEX_FUNCTION && kind != TEX_LOGO)
		parse_argument(p, s, kind != TEX_ACCENT && kind != TEX_STYLE);
	node_close(p, index);
}

/* Turns "\bf x" into \textbf{x} or \mathbf{x}, as some classes refuse \bf. */
static void
parse_switch(struct parser *p, struct str *s, const char *style, bool math)
{
	struct tex_node node = { .kind = NODE_COMMAND };
	struct buf name = { 0 };
	size_t index;

	buf_printf(&name, "%s%s", math ? "math" : "text", style);
	node.command = tex_command_named(buf_str(&name));
	buf_free(&name);
	skip_blanks(s);
	if (node.command == NULL)
		return;
	index = node_open(p, node);
	parse_list(p, (struct tex_node){ .kind = NODE_GROUP }, *s, math);
	node_close(p, index);
	*s = str_skip(*s, s->len);
}

/* Whether s, after \^ or \~, has something to put an accent on. */
static bool
has_base(struct str s)
{
	skip_blanks(&s);
	return ascii_is_alpha(peek(s, 0)) || peek(s, 0) == '\\' ||
	    peek(s, 0) >= 0x80 || (peek(s, 0) == '{' && peek(s, 1) != '}');
}

static void
parse_known(struct parser *p, struct str *s, const struct tex_command *command,
    bool math)
{
	const char *name = command->name;

	if (command->kind == TEX_IGNORED) {
		if (strcmp(name, "left") == 0 || strcmp(name, "right") == 0)
			consume(s, ".");
	} else if (command->kind == TEX_CHAR) {
		add_char(p, command->code);
		skip_blanks(s);
	} else if ((name[0] == '^' || name[0] == '~') && !has_base(*s)) {
		add_char(p, name[0]);
	} else if (p->depth >= TEX_MAX_DEPTH ||
	    (command->kind == TEX_SYMBOL && command->code < 0x80 && !math)) {
		add_char(p, command->code);
	} else if (command->kind == TEX_SWITCH) {
		parse_switch(p, s, command->substitute, math);
	} else {
		parse_call(p, s, command);
	}
}

/* Looks name up, taking the likes of \textalpha and \upalpha for \alpha. */
static const struct tex_command *
command_find(struct str name)
{
	const struct tex_command *command = tex_command_named(name);

	if (command != NULL ||
	    !(consume(&name, "text") || consume(&name, "up") ||
		consume(&name, "var")))
		return command;
	command = tex_command_named(name);
	return command != NULL && command->kind == TEX_SYMBOL ? command : NULL;
}

/*
 * An unknown command becomes text.  In mathematics its name is usually what
 * the author's macro printed, as with \Q or \Spec, so the backslash goes.
 */
static void
parse_unknown(struct parser *p, struct str *s, struct str name, bool math)
{
	if (!math)
		add_char(p, '\\');
	add_text(p, name);
	if (peek(*s, 0) == '{' && peek(*s, 1) != '}')
		add_char(p, ' ');
}

/* Removes an argument in the given brackets, and returns what it held. */
static struct str
argument_cut(struct str *s, const char *opener, const char *closer)
{
	struct str inside;

	skip_blanks(s);
	if (!consume(s, opener))
		return STR("");
	inside = str_head(*s, find_closer(*s, closer));
	*s = str_skip(*s, inside.len < s->len ? inside.len + 1 : s->len);
	return inside;
}

/* Whether name is a command whose first argument is not text. */
static bool
command_is_layout(struct str name)
{
	return str_is_among(
	    name, "color hspace raisebox textcolor unicode vspace");
}

bool
tex_is_known(struct str name)
{
	return name.len > 0 &&
	    (command_find(name) != NULL || command_is_layout(name) ||
		str_is(name, "ensuremath"));
}

static void
parse_layout(struct parser *p, struct str *s, struct str name)
{
	struct str argument;

	consume(s, "*");
	argument_cut(s, "[", "]");
	argument = argument_cut(s, "{", "}");
	if (str_is(name, "hspace"))
		add_char(p, ' ');
	else if (str_is(name, "unicode"))
		add_char(p, char_numbered(argument));
}

/* Reads a command.  *s follows its backslash. */
static void
parse_command(struct parser *p, struct str *s, bool math)
{
	const struct tex_command *command;
	struct str name = str_head(*s, 0);
	int first = peek(*s, 0);

	while (ascii_is_alpha(peek(*s, name.len)))
		name.len++;
	if (name.len == 0 && s->len > 0)
		name.len = 1;
	command = command_find(ascii_is_space(first) ? STR(" ") : name);
	if (command == NULL && !ascii_is_alpha(first)) {
		if (first != 0 && strchr("&%#_${}", first) != NULL)
			add_char(p, text_next(s));
		else
			add_char(p, '\\');
		return;
	}
	*s = str_skip(*s, name.len);
	if (command != NULL) {
		parse_known(p, s, command, math);
	} else if (command_is_layout(name)) {
		parse_layout(p, s, name);
	} else if (!str_is(name, "ensuremath")) {
		parse_unknown(p, s, name, math);
	} else if (p->depth < TEX_MAX_DEPTH && consume(s, "{")) {
		size_t index = p->tree->count;

		parse_group(p, s, true, 0);
		p->tree->nodes[index].kind = NODE_MATH;
	}
}

/* Whether the tilde at the start of s means "about", as in "at z~2". */
static bool
tilde_is_sign(const struct parser *p, struct str s)
{
	size_t at = (size_t)(s.ptr - p->source.ptr);
	int before = at > 0 ? peek(p->source, at - 1) : ' ';

	if (!ascii_is_alnum(before))
		return strchr(" \n(=<>/", before) != NULL;
	return (ascii_is_digit(peek(s, 1)) || peek(s, 1) == ' ') &&
	    (at < 2 || !ascii_is_alnum(peek(p->source, at - 2)));
}

/* Removes one character of text, which TeX may spell with several. */
static int32_t
text_char_next(const struct parser *p, struct str *s)
{
	struct str after = *s;

	if (peek(*s, 0) == '~' && !tilde_is_sign(p, *s) && consume(s, "~"))
		return CHAR_TIE;
	/* The hyphens of an arrow, "-->", are not a dash. */
	if (consume(&after, "--")) {
		int32_t dash =
		    consume(&after, "-") ? CHAR_EM_DASH : CHAR_EN_DASH;

		if (peek(after, 0) != '>') {
			*s = after;
			return dash;
		}
	}
	if (consume(s, "``"))
		return CHAR_OPEN_QUOTES;
	if (consume(s, "''"))
		return CHAR_CLOSE_QUOTES;
	return consume(s, "`") ? CHAR_OPEN_QUOTE : char_next(s);
}

static int32_t
math_char_next(struct str *s)
{
	if (consume(s, "-"))
		return CHAR_MINUS;
	if (consume(s, "'"))
		return CHAR_PRIME;
	return consume(s, "~") ? CHAR_TIE : char_next(s);
}

static void
parse_script(struct parser *p, struct str *s, bool math)
{
	char shift = (char)text_next(s);

	if (math) {
		size_t index = node_open(p,
		    (struct tex_node){ .kind = NODE_SCRIPT, .shift = shift });

		parse_argument(p, s, true);
		node_close(p, index);
		return;
	}
	add_char(p, shift);
	if (consume(s, "{"))
		parse_group(p, s, false, shift);
}

/* Reads what opens a group, a script or mathematics, if *s starts with that. */
static bool
parse_nested(struct parser *p, struct str *s, bool math)
{
	switch (s->ptr[0]) {
	case '{':
		*s = str_skip(*s, 1);
		parse_group(p, s, math, 0);
		return true;
	case '^':
	case '_':
		parse_script(p, s, math);
		return true;
	case '$':
		return parse_math(p, s, "$$", "$$") ||
		    parse_math(p, s, "$", "$");
	case '\\':
		return parse_math(p, s, "\\(", "\\)") ||
		    parse_math(p, s, "\\[", "\\]");
	default:
		return false;
	}
}

/* Reads one character, command or group: at least one byte of *s. */
static void
parse_item(struct parser *p, struct str *s, bool math)
{
	if (p->depth < TEX_MAX_DEPTH && parse_nested(p, s, math))
		return;
	if (consume(s, "\\"))
		parse_command(p, s, math);
	else if (!consume(s, "{") && !consume(s, "}"))
		add_char(p, math ? math_char_next(s) : text_char_next(p, s));
}

void
tex_parse(struct tex_tree *tree, struct str source)
{
	struct parser p = { .tree = tree, .source = source };

	/* Nodes point into the text, so size it for 3 bytes from each 1. */
	p.text_end = xreallocarray(NULL, source.len + 1, 3);
	*tree = (struct tex_tree){ .text = p.text_end };
	parse_list(&p, (struct tex_node){ .kind = NODE_GROUP }, source, false);
}

void
tex_tree_free(struct tex_tree *tree)
{
	free(tree->nodes);
	free(tree->text);
}
