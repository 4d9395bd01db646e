/* Turns TeX, and text with HTML tags, into plain Unicode text. */

#include "base/text.h"
#include "tex/private.h"

static void
decode_children(struct buf *out, const struct tex_node *node)
{
	TEX_EACH_CHILD (child, node)
		tex_node_decode(out, child);
}

/* The length of the first character of s, with its combining marks. */
static size_t
cluster_length(struct str s)
{
	struct str rest = s, after;

	text_next(&rest);
	for (after = rest; after.len > 0 && char_is_mark(text_next(&after));)
		rest = after;
	return s.len - rest.len;
}

/* Appends text, in braces if it is several characters, as in "1/{2n}". */
static void
add_operand(struct buf *out, struct str text)
{
	bool several = text.len > 0 && cluster_length(text) < text.len;

	buf_add_cstr(out, several ? "{" : "");
	buf_add(out, text);
	buf_add_cstr(out, several ? "}" : "");
}

static void
decode_operand(struct buf *out, const struct tex_node *argument)
{
	struct buf text = { 0 };

	decode_children(&text, argument);
	add_operand(out, str_trim(buf_str(&text)));
	buf_free(&text);
}

/* Appends text in raised or lowered characters, if all of it has them. */
static bool
add_shifted(struct buf *out, struct str text, int32_t shift)
{
	size_t start = out->len;

	while (text.len > 0) {
		int32_t c = char_shifted(text_next(&text), shift);

		if (c == 0) {
			out->len = start;
			return false;
		}
		text_add_char(out, c);
	}
	return true;
}

static void
decode_script(struct buf *out, const struct tex_node *argument, int32_t shift)
{
	struct buf decoded = { 0 };
	struct str text;

	decode_children(&decoded, argument);
	text = str_trim(buf_str(&decoded));
	if (shift == '^' && str_is(text, "\u2218")) {
		buf_add(out, STR("\u00b0"));
	} else if (shift == '^' && str_is(text, "\u2032")) {
		buf_add(out, text);
	} else if (text.len == 0 || !add_shifted(out, text, shift)) {
		text_add_char(out, shift);
		add_operand(out, text);
	}
	buf_free(&decoded);
}

/* The mark goes on the argument's first character. */
static void
decode_accent(struct buf *out, const struct tex_node *argument, int32_t mark)
{
	struct buf decoded = { 0 };
	struct str text;

	decode_children(&decoded, argument);
	text = str_trim(buf_str(&decoded));
	if (text.len > 0) {
		size_t len = cluster_length(text);
		struct str marks = str_head(text, len);
		int32_t c = text_next(&marks);

		if (c == CHAR_DOTLESS_I || c == CHAR_DOTLESS_J)
			c = c == CHAR_DOTLESS_I ? 'i' : 'j';
		text_add_char(out, c);
		buf_add(out, marks);
		text_add_char(out, mark);
		buf_add(out, str_skip(text, len));
	}
	buf_free(&decoded);
}

static void
decode_command(struct buf *out, const struct tex_node *node)
{
	const struct tex_command *command = node->command;
	const struct tex_node *first = node + 1;

	switch (command->kind) {
	case TEX_SYMBOL:
		text_add_char(out, command->code);
		break;
	case TEX_FUNCTION:
	case TEX_LOGO:
		if (out->len > 0 && ascii_is_alnum(out->ptr[out->len - 1]))
			buf_add_byte(out, ' ');
		buf_add_cstr(out, command->name);
		break;
	case TEX_ACCENT:
	case TEX_MATH_ACCENT:
		decode_accent(out, first, command->code);
		break;
	case TEX_FRACTION:
	case TEX_ROOT:
		if (command->kind == TEX_FRACTION)
			decode_operand(out, first);
		else if (first->size > 1)
			decode_script(out, first, '^');
		text_add_char(out, command->code);
		decode_operand(out, first + first->size);
		break;
	default:
		if (command->code != 0)
			decode_script(out, first, command->code);
		else
			decode_children(out, first);
	}
}

void
tex_node_decode(struct buf *out, const struct tex_node *node)
{
	if (node->kind == NODE_TEXT)
		buf_add(out, node->text);
	else if (node->kind == NODE_COMMAND)
		decode_command(out, node);
	else if (node->kind == NODE_SCRIPT)
		decode_script(out, node + 1, node->shift);
	else if (node->shift == 0)
		decode_children(out, node);
	else
		decode_operand(out, node);
}

void
tex_decode(struct buf *out, struct str source)
{
	struct tex_tree tree;

	tex_parse(&tree, source);
	tex_node_decode(out, tree.nodes);
	tex_tree_free(&tree);
}

void
tex_to_unicode(struct buf *out, struct str source)
{
	struct buf decoded = { 0 }, composed = { 0 };

	tex_decode(&decoded, source);
	tex_normalize(&composed, buf_str(&decoded), true);
	text_collapse(out, buf_str(&composed));
	buf_free(&decoded);
	buf_free(&composed);
}

size_t
markup_tag_length(struct str s)
{
	size_t n = 1;

	if (s.len < 3 || s.ptr[0] != '<')
		return 0;
	n += s.ptr[n] == '/' || s.ptr[n] == '?' || s.ptr[n] == '!';
	if (!ascii_is_alpha(s.ptr[n]))
		return 0;
	while (n < s.len && s.ptr[n] != '>' && s.ptr[n] != '<')
		n++;
	return n < s.len && s.ptr[n] == '>' ? n + 1 : 0;
}

/* Whether tag is one that only changes the look of text, as <i> does. */
static bool
tag_is_formatting(struct str tag)
{
	struct str name = str_make(tag.ptr + 1, tag.len - 2);

	return str_starts_ci(name, "span ") ||
	    str_is_among(name, "i b em strong sub sup sc scp span");
}

void
markup_replace(struct buf *out, struct str text, const char *replacement)
{
	/* Where no tag closes, <n> is more likely an average than a tag. */
	bool is_markup = str_find(text, STR("</")) < text.len, hidden = false;

	while (text.len > 0) {
		struct str tag = str_head(text, markup_tag_length(text));

		if (tag.len > 0 && !is_markup && !tag_is_formatting(tag))
			tag.len = 0;
		/* In MathML, an annotation repeats the formula. */
		if (str_find(tag, STR("annotation")) < tag.len)
			hidden = tag.ptr[1] != '/';
		if (!hidden && tag.len == 0)
			buf_add_byte(out, text.ptr[0]);
		else if (!hidden && is_markup)
			buf_add_cstr(out, replacement);
		text = str_skip(text, tag.len > 0 ? tag.len : 1);
	}
}
