/* Cuts the settings file into names and values. */

#include "cli/config.h"
#include "base/text.h"

/* Lines end in LF, CRLF or CR. */
static struct str
line_take(struct str *rest)
{
	struct str line = str_head(*rest, 0);

	while (line.len < rest->len && rest->ptr[line.len] != '\n' &&
	    rest->ptr[line.len] != '\r')
		line.len++;
	*rest = str_skip(*rest, line.len);
	str_take_ci(rest, "\r");
	str_take_ci(rest, "\n");
	return line;
}

/* A quoted value ends at its quote; another at a # that follows white space. */
static bool
value_read(struct str text, struct str *value)
{
	size_t end = 0;

	text = str_trim(text);
	if (str_starts(text, STR("\"")) || str_starts(text, STR("'"))) {
		struct str inner = str_skip(text, 1);

		*value = str_head(inner, str_find_byte(inner, text.ptr[0]));
		if (value->len == inner.len)
			return false;
		text = str_trim(str_skip(inner, value->len + 1));
		return text.len == 0 || text.ptr[0] == '#';
	}
	while (end < text.len &&
	    (text.ptr[end] != '#' ||
		(end > 0 && !ascii_is_space(text.ptr[end - 1]))))
		end++;
	*value = str_trim(str_head(text, end));
	return true;
}

enum status
config_next(struct config *config, struct error *err)
{
	struct str line;

	config->name = config->value = STR_NONE;
	if (config->line == 0)
		config->rest = text_skip_bom(config->rest);
	do {
		if (config->rest.len == 0)
			return STATUS_OK;
		config->line++;
		line = str_trim(line_take(&config->rest));
	} while (line.len == 0 || line.ptr[0] == '#');

	if (str_find_byte(line, '\0') < line.len)
		return error_set(err, STATUS_INVALID,
		    "it holds a NUL byte; save the file as UTF-8");
	if (str_find_byte(line, '=') == line.len || line.ptr[0] == '=')
		return error_set(err, STATUS_INVALID,
		    "'%.*s' is not a setting; write name = value",
		    STR_ARG(line));
	config->name = str_trim(str_cut(&line, '='));
	if (!value_read(line, &config->value))
		return error_set(err, STATUS_INVALID,
		    "the quotes round the value of %.*s do not enclose it",
		    STR_ARG(config->name));
	return STATUS_OK;
}
